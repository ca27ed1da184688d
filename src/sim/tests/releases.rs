//! Releases behind a balancer, killed and seen through. The cloud's history shows how many targets
//! were healthy at every instant.

use std::collections::BTreeMap;
use std::time::Duration;

use mudeck_app::queries::{PlanRequest, PowerRequest};
use mudeck_app::status::DeployState;
use mudeck_model::{DeployId, Outcome, Power};
use tokio::time::{Instant, sleep};

use super::scenario::*;
use crate::{Command, Conditions, ID, Object, Simulation, simulate};

const MACHINES: [&str; 3] = ["one", "two", "three"];

fn basket(keys: &str) -> String {
    let machine = |name| format!("- {{name: {name}, network: main, balancer: front, {keys}}}\n");
    let machines = MACHINES.map(machine).concat();
    format!("appname: trial\nnetworks: [{{name: main}}]\nmachines:\n{machines}")
}

fn groom(keys: &str) -> Command {
    Command::Groom(basket(keys))
}

type Objects = BTreeMap<u32, Object>;

/// The machine of each target that is healthy.
fn serving(objects: &Objects, at: Instant) -> Vec<&Object> {
    let is_served_by = |machine: &&Object| {
        let mut targets = objects.values().filter(|it| it.kind == "target");
        targets.any(|it| it.settings["machine"] == *machine.id && it.is_healthy_target(machine, at))
    };
    objects.values().filter(is_served_by).collect()
}

/// Replays the history. Nothing may be stopped or deleted while it serves.
fn fewest_healthy(sim: &Simulation, since: Instant) -> usize {
    let (mut objects, mut fewest) = (Objects::new(), usize::MAX);
    for happening in &sim.cloud().history {
        if let Some(before) = &happening.before {
            let is_cut = happening.after.as_ref().is_none_or(|it| it.settings["running"] == false);
            let serves = serving(&objects, happening.at).iter().any(|it| it.id == before.id);
            assert!(!(is_cut && serves), "{} was not drained first", before.id);
            objects.remove(&before.serial);
        }
        objects.extend(happening.after.clone().map(|object| (object.serial, object)));
        if happening.at >= since {
            fewest = fewest.min(serving(&objects, happening.at).len());
        }
    }
    fewest
}

/// One setting of each machine that serves now.
fn served(sim: &Simulation, field: &str) -> Vec<String> {
    let objects = sim.cloud().existing().map(|it| (it.serial, it.clone())).collect();
    let setting = |machine: &Object| machine.settings[field].as_str().unwrap().to_owned();
    serving(&objects, Instant::now()).into_iter().map(setting).collect()
}

#[derive(Clone, Copy, Debug)]
enum Recovery {
    Resume,
    Groom,
}

struct Release {
    command: Command,
    /// What an operator runs after a kill, in place of `resume`.
    regroom: Command,
}

fn release_of(keys: &str) -> Release {
    Release { command: groom(keys), regroom: groom(keys) }
}

/// Kills a release, and sees it through. Returns whether it had such a point, and the fewest
/// targets that were ever healthy.
async fn kill_and_recover(
    sim: &Simulation,
    release: &Release,
    point: u32,
    recovery: Recovery,
) -> (bool, usize) {
    sim.run(&Command::Deploy(basket("script: first"))).await.unwrap();
    sleep(Duration::from_secs(60)).await;
    let began = Instant::now();
    let points = sim.run_until_killed(&release.command, Some(point)).await.unwrap();
    // A call that the killed process sent could still be on its way.
    sleep(Duration::from_secs(1)).await;
    let ledger = sim.status().await.unwrap().ledger;
    let next = match recovery {
        _ if ledger.run.run == 1 => &release.command,
        Recovery::Resume => &Command::Resume,
        Recovery::Groom => &release.regroom,
    };
    if ledger.run.run == 1 || ledger.outcome.is_none() {
        sim.run(next).await.unwrap();
    }
    sleep(Duration::from_secs(60)).await;
    (points > point, fewest_healthy(sim, began))
}

/// Takes one kill point in five, or with `MUDECK_KILLS=all` every one.
fn after_each_kill(release: &Release, judge: impl AsyncFn(&Simulation, usize)) {
    let stride = if std::env::var("MUDECK_KILLS").is_ok_and(|it| it == "all") { 1 } else { 5 };
    for recovery in [Recovery::Resume, Recovery::Groom] {
        for point in (0..).step_by(stride) {
            println!("killed at {point}, and then {recovery:?}");
            let trial = async |sim: &Simulation| {
                let (was_killed, fewest) = kill_and_recover(sim, release, point, recovery).await;
                judge(sim, fewest).await;
                was_killed
            };
            if !simulate(1, Conditions::ROUGH, trial).unwrap() {
                assert!(point > 10, "it has only {point} kill points");
                break;
            }
        }
    }
}

#[test]
fn a_resize_takes_out_one_at_a_time() {
    after_each_kill(&release_of("script: first, size: large"), async |sim, fewest| {
        assert_state(sim, DeployState::Ready).await;
        assert_eq!((fewest, served(sim, "size")), (2, vec!["large".to_owned(); 3]));
    });
}

#[test]
fn a_resize_takes_out_no_more_than_its_batch() {
    after_each_kill(&release_of("script: first, size: large, batch: 2"), async |sim, fewest| {
        assert!(fewest >= 1);
        assert_eq!(served(sim, "size"), ["large"; 3]);
    });
}

#[test]
fn a_replacement_takes_out_none() {
    after_each_kill(&release_of("script: second"), async |sim, fewest| {
        assert_state(sim, DeployState::Ready).await;
        assert_eq!((fewest, served(sim, "script")), (3, vec!["second".to_owned(); 3]));
    });
}

fn reboot() -> Command {
    let (id, resources) = (DeployId::from_stored(ID), MACHINES.map(String::from).into());
    let request = PowerRequest { id, resources, power: Power::Reboot };
    Command::Plan(Box::new(PlanRequest::Power(request)))
}

#[test]
fn a_reboot_takes_out_one_at_a_time() {
    let release = Release { command: reboot(), regroom: groom("script: first") };
    after_each_kill(&release, async |sim, fewest| {
        assert!(fewest >= 2, "only {fewest} were healthy");
        assert_eq!(served(sim, "size").len(), 3);
        // Only the reboot that was under way may be made again.
        let drains = sim.cloud().history.iter().filter(|it| it.after.is_none()).count();
        assert!(drains <= 4, "they were drained {drains} times");
    });
}

#[test]
fn a_rebooted_machine_has_time_to_go_down_before_it_is_put_back() {
    in_calm(async |sim| {
        sim.run(&Command::Deploy(basket("script: first"))).await.unwrap();
        sleep(Duration::from_secs(60)).await;
        sim.cloud().writes.clear();
        sim.run(&reboot()).await.unwrap();
        let writes = sim.cloud().writes.clone();
        let times_of = |wanted| writes.iter().filter(move |(_, it)| it == wanted).map(|it| it.0);
        let pairs = times_of("machine:Switch").zip(times_of("target:Register"));
        let pauses: Vec<_> = pairs.map(|(rebooted, back)| (back - rebooted).as_secs()).collect();
        assert!(pauses.len() == 3 && pauses.iter().all(|pause| *pause >= 30), "{pauses:?}");
    });
}

async fn assert_failed(sim: &Simulation) {
    assert_eq!(sim.status().await.unwrap().ledger.outcome, Some(Outcome::Failed));
}

#[test]
fn a_bad_resize_stops_at_its_first_batch_and_is_undone() {
    after_each_kill(&release_of("script: first, size: bad"), async |sim, fewest| {
        assert_failed(sim).await;
        assert_eq!((fewest, served(sim, "size")), (2, vec!["small".to_owned(); 2]));
        sim.run(&groom("script: first")).await.unwrap();
        sleep(Duration::from_secs(60)).await;
        assert_eq!(served(sim, "size"), ["small"; 3]);
    });
}

#[test]
fn a_bad_replacement_leaves_the_old_ones_serving_until_a_fix() {
    after_each_kill(&release_of("script: bad"), async |sim, fewest| {
        assert_failed(sim).await;
        assert_eq!((fewest, served(sim, "script")), (3, vec!["first".to_owned(); 3]));
        let began = Instant::now();
        sim.run(&groom("script: mended")).await.unwrap();
        assert_eq!(fewest_healthy(sim, began), 3);
        assert_eq!(served(sim, "script"), ["mended"; 3]);
    });
}
