//! Kills the worker just before and just after each write, then resumes or cleans up.

use std::collections::BTreeMap;

use nix::sys::signal::Signal;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::support::*;

const SAMPLE: usize = 1;

/// A deploy, a groom that changes it, and its cleanup.
struct Life {
    runs: [&'static str; 3],
}

const SHOP: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/shop.yaml\" --id TRIAL",
        "groom TRIAL --basket \"$PROJECT/tests/baskets/shop-changed.yaml\" --prune --allow-replace",
        "cleanup TRIAL",
    ],
};

const THREE_TIER: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/three-tier.yaml\" --id TRIAL",
        "groom TRIAL -p size=t3.small -p readers=7",
        "cleanup TRIAL",
    ],
};

const SERVERLESS: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/serverless.yaml\" --id TRIAL",
        "groom TRIAL -p memory=256 --ttl 1d",
        "cleanup TRIAL",
    ],
};

const TWO_CLOUDS: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/two-clouds.yaml\" --id TRIAL",
        "groom TRIAL -p size=e2-medium -p nodes=5 -p port=8443 --ttl 1d",
        "cleanup TRIAL",
    ],
};

const WEBAPP: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/webapp.yaml\" --id TRIAL",
        "groom TRIAL -p size=t3.small --ttl 1d",
        "cleanup TRIAL",
    ],
};

const CONTAINERS: Life = Life {
    runs: [
        "deploy \"$PROJECT/baskets/containers.yaml\" --id TRIAL",
        "groom TRIAL -p release=1.28",
        "cleanup TRIAL",
    ],
};

/// What a run does when nothing kills it.
struct Reference {
    writes: usize,
    census: BTreeMap<String, usize>,
}

#[derive(Clone, Copy, Debug)]
struct Kill {
    run: usize,
    write: usize,
    moment: &'static str,
    resumes: bool,
}

fn world_with_strangers(seed: u64) -> World {
    let mut world = World::seeded(seed);
    world.cloud.calm();
    world.cloud.ask("logs:CreateLogGroup", json!({"logGroupName": "TRIAL-APP-of-a-stranger"}));
    world.cloud.ask("ec2:AllocateAddress", json!({"Domain": "vpc"}));
    world.cloud.ask("ec2:CreateVpc", json!({"CidrBlock": "10.20.0.0/16"}));
    world.take_stock();
    world
}

impl Life {
    fn references(&self) -> [Reference; 3] {
        let world = world_with_strangers(0);
        self.runs.map(|run| {
            let mark = world.cloud.mark();
            world.ok(&format!("{run} --yes"));
            let writes = world
                .cloud
                .calls(mark)
                .iter()
                .filter(|call| call["write"] == true && call["result"] == "ok")
                .count();
            Reference { writes, census: world.census() }
        })
    }

    fn survive(&self, kill: Kill, expected: &Reference) {
        let world = world_with_strangers(kill.write as u64);
        for run in &self.runs[..kill.run] {
            world.ok(&format!("{run} --yes"));
        }
        world.cloud.fault(json!({"do": kill.moment, "action": "write", "skip": kill.write}));
        world.ok(&format!("{} --yes --detach", self.runs[kill.run]));
        assert!(eventually(
            || world.cloud.is_frozen() || world.journalled("run_ended").len() > kill.run
        ));
        if !world.cloud.is_frozen() {
            // A change that is slow to show is sent again, so a run can have fewer writes than the
            // reference.
            println!("the run ended before {kill:?}; taking the write before it");
            assert_eq!(world.journalled("run_ended")[kill.run]["outcome"], "done");
            return self.survive(Kill { write: kill.write - 1, ..kill }, expected);
        }
        world.signal_worker(Signal::SIGKILL);
        world.cloud.mend();
        if kill.resumes {
            world.ok("resume TRIAL");
            assert_eq!(world.census(), expected.census);
        }
        if kill.resumes && kill.run < 2 {
            world.assert_settled();
        }
        world.assert_cleans_up_with_snapshots();
    }

    /// With `sample`, only that many seeded kills of each run.
    fn survive_kills(&self, sample: Option<usize>) {
        let (references, mut kills) = (self.references(), Vec::new());
        for (run, reference) in references.iter().enumerate() {
            let ways = [
                ("freeze_before", true),
                ("freeze_after", false),
                ("freeze_after", true),
                ("freeze_before", false),
            ];
            let mut writes: Vec<_> = (0..reference.writes).collect();
            writes.shuffle(&mut rand::rngs::StdRng::seed_from_u64(run as u64));
            let kill = |(write, (moment, resumes))| Kill { run, write, moment, resumes };
            match sample {
                Some(count) => {
                    // Each run begins with another way.
                    let ways = ways.into_iter().cycle().skip(run);
                    kills.extend(writes.into_iter().zip(ways).take(count).map(kill));
                }
                None => kills.extend(
                    writes.into_iter().flat_map(|write| ways.map(|way| (write, way))).map(kill),
                ),
            }
        }
        println!(
            "writes: {:?}; kills: {}",
            references.each_ref().map(|each| each.writes),
            kills.len()
        );
        each_of(&kills, 3, |kill| self.survive(*kill, &references[kill.run]));
    }
}

fn sample() -> Option<usize> {
    (!is_exhaustive()).then_some(SAMPLE)
}

#[test]
fn the_shop_survives_kills() {
    SHOP.survive_kills(sample());
}

#[test]
fn the_three_tier_application_survives_kills() {
    THREE_TIER.survive_kills(sample());
}

#[test]
fn the_application_in_two_clouds_survives_kills() {
    TWO_CLOUDS.survive_kills(sample());
}

#[test]
fn the_serverless_application_survives_kills() {
    SERVERLESS.survive_kills(sample());
}

#[test]
fn the_web_application_survives_kills() {
    WEBAPP.survive_kills(sample());
}

#[test]
fn the_application_in_containers_survives_kills() {
    CONTAINERS.survive_kills(sample());
}
