//! What is particular to databases and caches.

use std::collections::BTreeSet;

use crate::support::*;

const ORDERS: &str = "name: orders, engine: postgres, engine_version: 16";

fn instance(world: &World, address: &str) -> Json {
    let asked = json!({"DBInstanceIdentifier": world.id(address)});
    world.cloud.ask("rds:DescribeDBInstances", asked)["DBInstances"][0].take()
}

#[test]
fn a_database_is_private_and_its_clients_are_let_in_and_given_a_password_that_is_not_shown() {
    let world = World::new();
    let basket = format!(
        "vpcs: [{{name: main, zone_count: 2, create_nat_gateway: false}}]
databases: [{{{ORDERS}, size: db.t4g.micro, vpc: {{name: main, subnet_pref: all}}}}]
servers:
- {{name: web, size: t3.micro, vpc: main, dependencies: [{{type: database, name: orders}}]}}
functions:
- {{name: work, runtime: python3.13, handler: app.handle, code: {{path: code}}, vpc: main,
   dependencies: [{{type: database, name: orders}}]}}"
    );
    world.write("code/app.py", "def handle(event, context): pass\n");
    let said = world.deploy(&basket, "").exits(0);
    let made = instance(&world, "database/orders");
    assert_eq!([&made["PubliclyAccessible"], &made["StorageEncrypted"]], [false, true]);
    assert_eq!(made["EngineVersion"], "16.10");

    let arn = world.output("database/orders", "secret_arn");
    let secret = world.cloud.ask("secretsmanager:GetSecretValue", json!({"SecretId": arn}));
    let secret: Json = serde_json::from_str(text(&secret["SecretString"])).unwrap();
    let password = &world.cloud.accepted("rds:CreateDBInstance")[0]["MasterUserPassword"];
    assert_eq!((&secret["password"], &secret["host"]), (password, &made["Endpoint"]["Address"]));
    assert!(!format!("{said:?} {}", world.status()).contains(text(password)));
    world.write("needle", text(password));
    assert_eq!(world.run_shell("grep -rlFf needle \"$MUDECK_HOME\"").out, "");

    let grants = world.cloud.accepted("iam:PutRolePolicy");
    let readers = grants.iter().filter(|grant| grant.to_string().contains(&arn));
    assert_eq!(readers.map(|grant| text(&grant["RoleName"])).collect::<BTreeSet<_>>().len(), 2);
    let own = json!({"GroupIds": [made["VpcSecurityGroups"][0]["VpcSecurityGroupId"]]});
    let rules = world.cloud.ask("ec2:DescribeSecurityGroups", own)["SecurityGroups"][0].take();
    let admitted = items(&rules["IpPermissions"]).iter().find(|rule| rule["FromPort"] == 5432);
    for client in ["firewall_rule/serverweb", "firewall_rule/functionwork"] {
        assert!(admitted.unwrap().to_string().contains(&world.id(client)), "{rules}");
    }
    world.assert_cleans_up();
}

#[test]
fn a_change_waits_for_the_window_a_minor_upgrade_is_not_drift_and_the_snapshot_is_certain() {
    let basket = |keys: &str| format!("databases: [{{{ORDERS}, {keys}}}]");
    let world = World::with(&basket("size: db.t4g.micro"));
    world.ok("logs TRIAL orders").says("DB instance created");
    let name = world.id("database/orders");
    let upgrade = json!({"DBInstanceIdentifier": name, "EngineVersion": "16.11"});
    world.cloud.ask("rds:ModifyDBInstance", upgrade);
    world.assert_settled();

    world.groom_to(&basket("size: db.t4g.small"), "").exits(0).says("window");
    assert_eq!(instance(&world, "database/orders")["DBInstanceClass"], "db.t4g.micro");
    world.assert_settled();
    let now = basket("size: db.t4g.small, apply_immediately: true");
    world.groom_to(&now, "").exits(0).says("restart");
    assert_eq!(instance(&world, "database/orders")["DBInstanceClass"], "db.t4g.small");

    world.freeze_after("rds:DeleteDBInstance");
    world.ok("cleanup TRIAL --yes --detach");
    world.kill_at_freeze();
    world.ok("resume TRIAL");
    let [snapshot] = &world.added("DBSnapshots")[..] else { panic!("{:?}", world.additions()) };
    assert_eq!(world.additions().len(), 1);

    let restored =
        format!("size: db.t4g.micro, creation_style: existing_snapshot, source: {snapshot}");
    world.deploy(&basket(&restored), "").exits(0);
    let asked = world.cloud.accepted("rds:RestoreDBInstanceFromDBSnapshot");
    assert_eq!(text(&asked[0]["DBSnapshotIdentifier"]), snapshot);
    world.assert_settled();
}

#[test]
fn every_engine_and_every_sort_of_copy_is_made_and_left_alone() {
    let world = World::new();
    world.cloud.prepare("us-west-2");
    let basket = format!(
        "databases:
- {{{ORDERS}, size: db.t4g.micro, create_read_replica: true, read_replica_region: us-west-2}}
- {{name: was, engine: postgres, size: db.t3.micro, creation_style: point_in_time, source: orders}}
- {{name: copy, engine: postgres, size: db.t4g.micro, creation_style: new_snapshot, source: orders}}
- {{name: maria, engine: mariadb, size: db.t4g.micro, manage_master_user_password: true}}
- {{name: ora, engine: oracle, size: db.t3.small, cloudwatch_logs: [alert]}}
- {{name: sql, engine: sqlserver-ex, size: db.t3.small}}
- {{name: aurora, engine: aurora-mysql, size: db.r6g.large}}"
    );
    world.deploy(&basket, "").exits(0);
    assert_eq!(world.added("DBInstances").len(), 8);
    assert!(world.cloud.elsewhere().iter().any(|line| line.starts_with("DBInstances")));
    let managed = &instance(&world, "database/maria")["MasterUserSecret"]["SecretArn"];
    assert_eq!(world.output("database/maria", "secret_arn"), text(managed));
    world.assert_settled();
    world.assert_cleans_up();
    world.assert_policy_allows_every_call("basket.yaml");
}

#[test]
fn a_replica_across_govcloud_regions_is_refused() {
    let world = World::new();
    let keys = "size: db.t4g.micro, create_read_replica: true, read_replica_region";
    for (region, status) in [("us-gov-east-1", 2), ("us-gov-west-1", 0)] {
        world.write(
            "basket.yaml",
            format!("appname: a\ndatabases: [{{{ORDERS}, {keys}: {region}}}]"),
        );
        let said = world.run("check basket.yaml -r us-gov-west-1").exits(status);
        assert_eq!(format!("{said:?}").contains("across regions in GovCloud"), status != 0);
    }
}

#[test]
fn a_cache_is_encrypted_gains_and_loses_replicas_and_leaves_a_snapshot() {
    let basket = |count| {
        format!(
            "cache_clusters: [{{name: hot, engine: redis, size: cache.t4g.micro, \
             node_count: {count}}}]"
        )
    };
    let world = World::with(&basket(1));
    let group = || {
        let mut reply = world.cloud.ask("elasticache:DescribeReplicationGroups", json!({}));
        reply["ReplicationGroups"][0].take()
    };
    assert_eq!(
        [&group()["TransitEncryptionEnabled"], &group()["AtRestEncryptionEnabled"]],
        [true; 2]
    );
    world.ok("logs TRIAL hot").says("Cache cluster created");
    for (count, failover) in [(3, "enabled"), (1, "disabled")] {
        world.groom_to(&basket(count), "").exits(0);
        assert_eq!(items(&group()["MemberClusters"]).len(), count);
        assert_eq!(group()["AutomaticFailover"], failover);
    }
    world.ok("cleanup TRIAL --yes");
    assert_eq!(world.census(), [("CacheSnapshots".to_owned(), 1)].into());
}
