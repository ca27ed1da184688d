//! Costs. Each sum here is worked out apart from the code, from `tests/strict/prices.py`.

use crate::support::*;

const PRICES: &str = "pricing:GetProducts";
const NETWORK: &str = "vpcs: [{name: main, zone_count: 2}]";

fn monthly(bill: &Json, address: &str) -> Json {
    resource(bill, address)["monthly"].clone()
}

fn price_calls(world: &World, mark: u64) -> usize {
    world.cloud.count(mark, PRICES)
}

fn server(name: &str, size: &str) -> String {
    let vpc = "{name: main, subnet_pref: private}";
    let disk = "{device: /dev/xvda, size: 20, volume_type: gp3}";
    format!("{{name: {name}, size: {size}, vpc: {vpc}, storage: [{disk}]}}")
}

#[test]
fn a_basket_costs_what_its_parts_add_up_to() {
    let world = World::new();
    world.basket(
        "
vpcs: [{name: main, zone_count: 2}]
loadbalancers: [{name: front, vpc: main, listeners: [{lb_protocol: HTTP, lb_port: 80}]}]
servers:
- name: web
  size: t3.small
  vpc: {name: main, subnet_pref: public}
  static_ip: {assign_ip: true}
  storage:
  - {device: /dev/xvda, size: 30, volume_type: gp3, iops: 4000}
  - {device: /dev/xvdf, size: 100, volume_type: io2, iops: 500}
- {name: odd, size: m5.large, vpc: {name: main, subnet_pref: private}}
server_pools:
- name: app
  size: t3.micro
  min_size: 3
  max_size: 6
  vpc: {name: main, subnet_pref: private}
  storage: [{device: /dev/xvda, size: 20, volume_type: gp3}]
databases:
- {name: pg, engine: postgres, size: db.t4g.micro, storage: 50, multi_az: true, vpc: {name: main}}
- {name: aurora, engine: aurora-mysql, size: db.t4g.medium, vpc: {name: main}}
cache_clusters: [{name: hot, engine: valkey, size: cache.t4g.micro, node_count: 2, vpc: main}]
search_domains:
- {name: find, instance_type: t3.small.search, instance_count: 2, ebs_size: 10, ebs_type: gp3}
nosqldbs: [{name: carts, read_capacity: 10, write_capacity: 4, attributes: [{name: id, type: S}]}]
dnszones: [{name: shop.example.com, private: false}]
msg_queues: [{name: jobs}]
roles: [{name: idle, can_assume: [{entity_id: ec2.amazonaws.com, entity_type: service}]}]",
    );
    let bill = world.ok("cost basket.yaml --json").json();
    let expected = [
        // 0.045 x 730, and an address at 0.005 x 730.
        ("vpc/main", json!(36.5)),
        // 0.022 x 730, and two addresses.
        ("loadbalancer/front", json!(23.36)),
        // 16.79 + 30 x 0.08 + 1,000 x 0.005 + 100 x 0.125 + 500 x 0.065 + one address.
        ("server/web", json!(72.84)),
        // 3 x (0.011 x 730 + 20 x 0.08).
        ("server_pool/app", json!(28.89)),
        // 0.033 x 730 + 50 x 0.23 + a secret.
        ("database/pg", json!(35.99)),
        // 2 x 0.073 x 730 + a secret.
        ("database/aurora", json!(106.98)),
        // 2 x 0.013 x 730.
        ("cache_cluster/hot", json!(18.98)),
        // 2 x (0.036 x 730 + 10 x 0.122).
        ("search_domain/find", json!(55.0)),
        // 730 x (10 x 0.00013 + 4 x 0.00065), each to the cent.
        ("nosqldb/carts", json!(2.85)),
        ("dnszone/shop.example.com", json!(0.5)),
        ("role/idle", json!(0.0)),
        ("server/odd", Json::Null),
        ("msg_queue/jobs", Json::Null),
    ];
    assert_eq!(expected.clone().map(|(address, _)| (address, monthly(&bill, address))), expected);
    assert_eq!([&bill["currency"], &bill["monthly"]], [&json!("USD"), &json!(381.89)]);
    assert_eq!(world.cloud.writes(0), [""; 0]);

    let mark = world.cloud.mark();
    world
        .ok("cost basket.yaml")
        .says("$381.89 a month, at the on-demand prices of 20")
        .says("leaves out server/odd (no price), and what is billed by use for")
        .says("unknown  m5.large with Linux");
    assert_eq!(price_calls(&world, mark), 0, "prices are cached");
    world.ok("cost basket.yaml --refresh").says("$381.89");
    assert_ne!(price_calls(&world, mark), 0);
}

#[test]
fn every_plan_gives_its_change_and_none_waits_for_a_price() {
    let world = World::new();
    let basket =
        |size| format!("{NETWORK}\nservers: [{}, {}]", server("a", size), server("b", "t3.micro"));
    world.cloud.calm();
    world.cloud.fault(json!({"do": "hang", "action": PRICES, "times": -1}));
    world.deploy(&basket("t3.micro"), "").exits(0).says("Cost: an unknown amount.");
    world.cloud.mend();
    world.cloud.refuse(PRICES, "AccessDeniedException", "not allowed");
    let denied = world.ok("cost TRIAL --json").says("pricing:GetProducts is denied").json();
    assert_eq!([&denied["monthly"], &monthly(&denied, "server/a")], [&Json::Null; 2]);
    world.cloud.mend();

    // The NAT gateway is 36.50, and each server is 0.011 x 730 + 20 x 0.08.
    assert_eq!(world.ok("cost TRIAL --json").json()["monthly"], 55.76);
    world.run("cost TRIAL -e prod").exits(2);
    world.basket(&basket("t3.small"));
    world.ok("cost basket.yaml");
    // (0.023 - 0.011) x 730.
    world
        .ok("plan basket.yaml --id TRIAL --out saved")
        .says("Cost: +$8.76 a month, to $64.52 a month.");
    let saved = &world.ok("plan saved --json").json()["cost"];
    assert_eq!(
        json!([saved["before"], saved["after"], saved["change"]]),
        json!([55.76, 64.52, 8.76])
    );
    world.ok("plan basket.yaml --id TRIAL --markdown").says("+$8.76");
    world.basket(&basket("t3.small").replace("name: a,", "name: c, renamed_from: a,"));
    for plan in ["plan basket.yaml --id TRIAL --out renaming", "plan renaming"] {
        world.ok(plan).says("Cost: +$8.76 a month, to $64.52 a month.");
    }
    world.basket(&basket("t3.small"));
    let mut console = Terminal::open(&world, "watch TRIAL");
    console.shows("$56+/month").shows("$9.63+").press("X").shows("saves $55.76 a month");
    console.hang_up();
    world.ok("power TRIAL stop a --yes").says("Cost: -$8.03 a month");
    world
        .ok("cleanup TRIAL --keep server/b --noop")
        .says("Cost: saves $9.63 a month, and leaves $46.13 a month.");
    world
        .ok("cleanup TRIAL --yes --skipsnapshots")
        .says("Cost: saves $55.76 a month, and leaves nothing to pay.");
}

#[test]
fn an_old_price_is_read_again_and_is_still_used_if_that_fails() {
    let world = World::new();
    world.basket("dnszones: [{name: shop.example.com, private: false}]");
    world.ok("cost basket.yaml");
    let path = world.path("home/prices.json");
    let mut cache: Json = serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for price in cache.as_object_mut().unwrap().values_mut() {
        *price = json!({"monthly": 0.75, "at": "2020-02-03T00:00:00Z"});
    }
    std::fs::write(&path, cache.to_string()).unwrap();
    world.cloud.refuse(PRICES, "AccessDeniedException", "not allowed");
    world.ok("cost basket.yaml").says("$0.75 a month, at the on-demand prices of 2020-02-03");
    world.cloud.mend();
    world.ok("cost basket.yaml").says("$0.50 a month");
    std::fs::write(&path, "{torn").unwrap();
    world.ok("cost basket.yaml").says("$0.50 a month");
}

#[test]
fn what_is_on_google_has_an_unknown_cost() {
    let world = World::new();
    world.basket(
        "cloud: Google\nproject: trial-project\nregion: us-central1\nbuckets: [{name: files}]",
    );
    let bill = world.ok("cost basket.yaml --json").json();
    assert_eq!([&bill["monthly"], &monthly(&bill, "bucket/files")], [&Json::Null; 2]);
    assert_eq!(bill["resources"][0]["notes"], json!(["no price for anything on Google"]));
}
