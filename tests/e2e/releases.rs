//! Changes to what is behind a balancer, while the tests' own client watches its health.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

const BALANCER: &str = "
vpcs: [{name: main, zone_count: 2, create_nat_gateway: false}]
loadbalancers: [{name: front, vpc: main, listeners: [{lb_protocol: HTTP, lb_port: 80}]}]";
const BEHIND: &str = "vpc: {name: main, subnet_pref: public}, loadbalancers: [front]";
/// The strict layer fails the health checks of this type.
const BAD: &str = "t3.nano";
const REASON: &str = "Health checks failed with these codes: [502]";

fn servers(keys: &str) -> String {
    let server = |name| format!("{{name: {name}, {BEHIND}, rollout: {{timeout: 60}}, {keys}}}");
    format!("{BALANCER}\nservers: [{}, {}]", server("one"), server("two"))
}

fn pool(size: &str) -> String {
    format!(
        "{BALANCER}\nserver_pools: [{{name: web, size: {size}, min_size: 2, max_size: 4, {BEHIND}, \
         rollout: {{timeout: 60}}}}]"
    )
}

struct Site {
    world: World,
    group: Json,
}

impl Site {
    fn deploy(basket: &str) -> Self {
        let world = World::new();
        world.cloud.set(json!({"warm_up": 10, "failing": BAD}));
        world.deploy(basket, "").exits(0);
        let groups = world.cloud.ask("elbv2:DescribeTargetGroups", json!({}));
        let group = json!({"TargetGroupArn": groups["TargetGroups"][0]["TargetGroupArn"]});
        Self { world, group }
    }

    /// The ids of the targets that are in a state which satisfies the test.
    fn targets(&self, suits: fn(&str) -> bool) -> Vec<String> {
        let reply = self.world.cloud.ask("elbv2:DescribeTargetHealth", self.group.clone());
        let listed = items(&reply["TargetHealthDescriptions"]).iter();
        let suited = listed.filter(|each| suits(text(&each["TargetHealth"]["State"])));
        let mut ids: Vec<_> = suited.map(|each| text(&each["Target"]["Id"]).to_owned()).collect();
        ids.sort();
        ids
    }

    fn healthy(&self) -> Vec<String> {
        self.targets(|state| state == "healthy")
    }

    fn sizes(&self) -> Vec<String> {
        let ids = json!({"InstanceIds": self.targets(|_| true)});
        let reply = self.world.cloud.ask("ec2:DescribeInstances", ids);
        let instances = items(&reply["Reservations"]).iter().flat_map(|it| items(&it["Instances"]));
        instances.map(|instance| text(&instance["InstanceType"]).to_owned()).collect()
    }

    /// Runs a release, and holds that at least so many targets were healthy throughout. A target
    /// takes half a second to become healthy, so no gap falls between two looks.
    fn keeping(&self, least: usize, release: impl FnOnce(&World) -> Said) -> Said {
        assert!(eventually(|| self.healthy().len() >= least));
        let is_over = AtomicBool::new(false);
        std::thread::scope(|scope| {
            let watcher = scope.spawn(|| {
                let looks = std::iter::repeat_with(|| {
                    std::thread::sleep(std::time::Duration::from_millis(40));
                    self.healthy().len()
                });
                looks.take_while(|_| !is_over.load(Ordering::Relaxed)).min()
            });
            let said =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| release(&self.world)));
            is_over.store(true, Ordering::Relaxed);
            let fewest = watcher.join().unwrap();
            assert!(fewest >= Some(least), "only {fewest:?} were healthy: {said:?}");
            said.unwrap()
        })
    }
}

#[test]
fn servers_are_resized_replaced_and_rebooted_in_turn_and_a_bad_release_stops() {
    let site = Site::deploy(&servers("size: t3.micro"));
    let zones = site.world.cloud.accepted("ec2:RunInstances");
    assert_ne!(
        zones[0]["NetworkInterfaces"][0]["SubnetId"],
        zones[1]["NetworkInterfaces"][0]["SubnetId"]
    );
    assert!(eventually(|| site.healthy().len() == 2));

    let resized = servers("size: t3.small");
    site.keeping(1, |world| world.groom_to(&resized, "")).exits(0).says("batch 2 of 2");
    assert_eq!((site.sizes(), site.healthy().len()), (vec!["t3.small".to_owned(); 2], 2));
    site.keeping(1, |world| world.run("power TRIAL reboot one two --yes")).exits(0);

    let old = site.healthy();
    site.world.write("boot.sh", format!("#!/bin/sh\n# {BAD}"));
    let replaced = servers("size: t3.small, userdata_script: boot.sh");
    let release = |world: &World| world.groom_to(&replaced, "--allow-replace");
    site.keeping(2, release).exits(1).says(REASON);
    assert_eq!(site.targets(|_| true), old, "only the old ones are left in the balancer");

    site.world.write("boot.sh", "#!/bin/sh\n# mended");
    site.keeping(2, release).exits(0);
    assert!(site.healthy().iter().all(|id| !old.contains(id)));
    site.world.assert_settled();

    let bad_size = replaced.replace("t3.small", BAD);
    site.keeping(1, |world| world.groom_to(&bad_size, "")).exits(1).says(REASON);
    assert_eq!(site.sizes(), ["t3.small"]);
    site.keeping(1, |world| world.groom_to(&replaced, "")).exits(0);
    assert_eq!(site.healthy().len(), 2);
    site.world.assert_cleans_up_with_snapshots();
}

#[test]
fn servers_behind_a_classic_balancer_are_resized_in_turn() {
    let classic = |keys| servers(keys).replace("{name: front,", "{name: front, classic: true,");
    let world = World::with(&classic("size: t3.micro"));
    let mark = world.cloud.mark();
    world.groom_to(&classic("size: t3.small"), "").exits(0);
    let turn = [
        "elasticloadbalancing:DeregisterInstancesFromLoadBalancer",
        "ec2:StopInstances",
        "ec2:StartInstances",
        "elasticloadbalancing:RegisterInstancesWithLoadBalancer",
    ];
    let mut writes = world.cloud.writes(mark);
    writes.retain(|action| turn.contains(&action.as_str()));
    // A call that is throttled is sent again.
    writes.dedup();
    assert_eq!(writes, turn.repeat(2));
    world.assert_settled();
}

#[test]
fn a_pool_rolls_by_instance_refresh_and_a_bad_release_is_rolled_back() {
    let site = Site::deploy(&pool("t3.micro"));
    site.keeping(2, |world| world.groom_to(&pool("t3.small"), "")).exits(0);
    assert_eq!(site.sizes(), ["t3.small"; 2]);
    site.world.assert_settled();

    let old = site.healthy();
    let said = site.keeping(2, |world| world.groom_to(&pool(BAD), ""));
    said.exits(1).says(REASON).says("rolled back");
    assert_eq!(site.targets(|_| true), old);
    site.keeping(2, |world| world.groom_to(&pool("t3.small"), "")).exits(0);
    assert_eq!(site.healthy(), old, "going back replaces no member");
    site.world.assert_settled();

    site.world.freeze_after("autoscaling:StartInstanceRefresh");
    site.world.groom_to(&pool("t3.medium"), "--detach").exits(0);
    site.world.kill_at_freeze();
    site.keeping(2, |world| world.run("resume TRIAL")).exits(0);
    assert_eq!(site.sizes(), ["t3.medium"; 2]);
    assert_eq!(site.world.cloud.accepted("autoscaling:StartInstanceRefresh").len(), 3);
    site.world.assert_cleans_up();
}

#[test]
fn a_first_deploy_shows_unhealthy_targets_and_a_fix_ships_while_nothing_is_healthy() {
    each_of(&[servers(&format!("size: {BAD}")), pool(BAD)], 2, |basket| {
        let site = Site::deploy(basket);
        assert!(eventually(|| site.targets(|state| state == "unhealthy").len() == 2));
        site.world.groom_to(basket, "").exits(0);
        site.world.ok("status TRIAL --json").says(REASON);
        site.world.groom_to(&basket.replace(BAD, "t3.micro"), "").exits(0);
        assert!(eventually(|| site.healthy().len() == 2));
        site.world.assert_settled();
    });
}

#[test]
fn the_plan_warns_of_a_balancer_left_with_no_target_and_of_a_pair_in_one_zone() {
    let alone = |size| format!("{BALANCER}\nservers: [{{name: one, size: {size}, {BEHIND}}}]");
    let site = Site::deploy(&alone("t3.micro"));
    assert!(eventually(|| site.healthy().len() == 1));
    let warning = "its balancer is left with no healthy target";
    site.world.groom_to(&alone("t3.small"), "--noop").exits(0).says(warning);
    site.world.run("power TRIAL stop one").exits(2).says(warning);
    let together =
        servers("size: t3.micro").replace("subnet_pref: public", "subnet_name: Subnet0Internet");
    site.world.groom_to(&together, "--noop --allow-replace").says("are all in one zone");
}
