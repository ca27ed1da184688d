//! What is particular to storage pools.

use crate::support::*;

const NETWORK: &str = "vpcs: [{name: main, zone_count: 2, create_nat_gateway: false}]";
const POOL: &str = "storage_pools: [{name: shared, vpc: {name: main, subnet_pref: all}, \
                    directory: /srv/shared}]";

fn mount_targets(world: &World) -> Json {
    let asked = json!({"FileSystemId": world.id("storage_pool/shared")});
    world.cloud.ask("efs:DescribeMountTargets", asked)["MountTargets"].take()
}

#[test]
fn a_server_that_mounts_it_is_let_in_and_starts_last_even_after_a_kill() {
    let world = World::new();
    let server = "servers: [{name: web, size: t3.micro, vpc: main, \
                  userdata_script: {path: boot.sh}}]";
    world.write("boot.sh", "#!/bin/sh\n{{storage_pool/shared.mount_command}}\n");
    world.freeze_after("elasticfilesystem:CreateMountTarget");
    world.deploy(&format!("{NETWORK}\n{POOL}\n{server}"), "--detach").exits(0);
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    world.assert_settled();

    let targets = mount_targets(&world);
    assert_eq!(items(&targets).len(), 2);
    let writes = world.cloud.writes(0);
    let last = |action: &str| writes.iter().rposition(|it| it.contains(action)).unwrap();
    assert!(last("CreateMountTarget") < last("RunInstances"), "{writes:?}");
    let own = json!({"GroupIds": [world.id("firewall_rule/storage_poolshared")]});
    let rules = world.cloud.ask("ec2:DescribeSecurityGroups", own)["SecurityGroups"][0].take();
    let admitted = items(&rules["IpPermissions"]).iter().find(|rule| rule["FromPort"] == 2049);
    assert!(admitted.unwrap().to_string().contains(&world.id("firewall_rule/serverweb")));
    let host = format!("{}.efs.us-east-1.amazonaws.com", world.id("storage_pool/shared"));
    let asked = json!({"InstanceId": world.id("server/web"), "Attribute": "userData"});
    let sent = world.cloud.ask("ec2:DescribeInstanceAttribute", asked);
    world.write("sent", text(&sent["UserData"]["Value"]));
    let command = world.run_shell("base64 -d sent | zcat -f").out;
    assert!(command.contains(&format!("{host}:/ /srv/shared nfs4")), "{command}");
    world.assert_cleans_up_with_snapshots();
}

#[test]
fn one_that_holds_files_or_was_lately_used_stays_with_its_mount_targets_until_it_may_be_emptied() {
    let world = World::with(&format!("{NETWORK}\n{POOL}"));
    world.cloud.set(json!({"metered_bytes": 50 * 1024}));
    world.run("cleanup TRIAL --yes").exits(1).says("holds 50 kilobytes").says("--empty-buckets");
    assert_eq!(items(&mount_targets(&world)).len(), 2);

    // The meter has not yet seen what was written ten minutes ago.
    world.cloud.set(json!({"metered_bytes": 6144}));
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let reading = json!({
        "MetricName": "MetadataIOBytes",
        "Dimensions": [{"Name": "FileSystemId", "Value": world.id("storage_pool/shared")}],
        "Timestamp": now - 600,
        "Value": 4096,
    });
    let put = json!({"Namespace": "AWS/EFS", "MetricData": [reading]});
    world.cloud.ask("cloudwatch:PutMetricData", put);
    world.run("cleanup TRIAL --yes").exits(1).says("holds at least 6 kilobytes");
    assert_eq!(items(&mount_targets(&world)).len(), 2);

    world.ok("cleanup TRIAL --yes --empty-buckets");
    assert_eq!(world.additions(), [""; 0]);
}
