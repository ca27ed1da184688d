//! What Google does in a new organization, and with objects that are in trouble.

use crate::support::*;

const GOOGLE: &str = "cloud: Google\nproject: trial-project\nregion: us-central1";

fn objects(world: &World, link: &str) -> Json {
    world.cloud.ask("google:find", json!({"link": link}))
}

fn edit(world: &World, link: &str, fields: Json) {
    world.cloud.ask("google:edit", json!({"link": link, "set": fields}));
}

#[test]
fn a_new_organizations_constraints_are_met_or_given_in_its_own_words() {
    let world = World::new();
    world.make_unusual();
    // The last accounts are asked for dozens of times, and a create stops at five lost replies.
    world.cloud.calm();
    world.write("page.html", "hello");
    let users: Vec<_> = (1..=32).map(|number| format!("{{name: worker{number}}}")).collect();
    let basket = |keys| {
        format!("{GOOGLE}\nusers: [{}]\nbuckets: [{{name: site, {keys}}}]", users.join(", "))
    };
    let deploy = world
        .deploy(&basket("policies: [{name: public}]"), "")
        .exits(1)
        .says("public access prevention is enforced");
    assert_eq!(world.added("google.serviceAccounts").len(), 32, "{}", deploy.out);
    let attempts = world.cloud.writes(0).into_iter().filter(|it| it.ends_with("setIamPolicy"));
    assert!(attempts.count() < 6);
    let upload = "upload: [{source: page.html, destination: /, acl: public-read}]";
    world.groom_to(&basket(upload), "").exits(1).says("public access prevention is enforced");
    world.assert_cleans_up();
}

#[test]
fn a_cluster_is_held_by_an_exclusion_and_its_pools_are_never_dropped_under_their_workloads() {
    let basket = |keys| {
        format!(
            "{GOOGLE}\ncontainer_clusters: [{{name: apps, instance_type: e2-medium, max_size: 9, \
             {keys}}}]"
        )
    };
    let world = World::new();
    world.make_unusual();
    world.deploy(&basket("auto_upgrade: false"), "").exits(0);
    let (cluster, pool) =
        (world.id("container_cluster/apps"), world.id("container_cluster/apps/pool/default"));
    let first = objects(&world, &pool)[0].take();
    assert_eq!(first["maintenancePolicy"]["exclusionUntilEndOfSupport"]["enabled"], true);
    world.assert_settled();

    for link in [&pool, &cluster] {
        edit(&world, link, json!({"status": "ERROR", "conditions": [{"message": "out of stock"}]}));
        let mark = world.cloud.mark();
        world.run("groom TRIAL --yes").exits(1).says("out of stock (ERROR)");
        assert_eq!(world.cloud.writes(mark), [""; 0]);
        edit(&world, link, json!({"status": "RUNNING", "conditions": []}));
    }

    let group = text(&first["instanceGroupUrls"][0]).split("/v1/").nth(1).unwrap();
    edit(&world, group, json!({"targetSize": 7}));
    world
        .groom_to(
            &basket("metadata: [{key: team, value: web}], disk_type: pd-standard"),
            "--allow-replace",
        )
        .exits(0);
    let of = |verb| {
        world
            .cloud
            .accepted(&format!("google:container.projects.locations.clusters.nodePools.{verb}"))
    };
    assert_eq!(of("create").last().unwrap()["body"]["nodePool"]["initialNodeCount"], 7);
    let draining = of("update").pop().unwrap();
    assert_eq!(draining["path"], pool);
    assert_eq!(draining["body"]["nodeDrainConfig"]["respectPdbDuringNodePoolDeletion"], true);
    world.ok("cleanup TRIAL --yes").says("persistent disks of container_cluster/apps stay");
    world.assert_as_before();
}

#[test]
fn a_function_takes_cloud_events_and_is_deployed_again_from_an_unknown_state() {
    let world = World::new();
    world.write("code/main.py", "");
    let trigger = "{event: google.cloud.pubsub.topic.v1.messagePublished, resource: news}";
    let function = format!(
        "name: relay, runtime: python, handler: relay, code: {{path: code}}, triggers: [{trigger}]"
    );
    world.deploy(&format!("{GOOGLE}\nfunctions: [{{{function}}}]"), "").exits(0);
    let link = world.id("function/relay");
    let variables = objects(&world, &link)[0]["serviceConfig"]["environmentVariables"].take();
    assert_eq!(variables["FUNCTION_SIGNATURE_TYPE"], "cloudevent");
    edit(&world, &link, json!({"state": "UNKNOWN"}));
    world.ok("groom TRIAL --yes");
    assert_eq!(objects(&world, &link)[0]["state"], "ACTIVE");
    world.assert_cleans_up();
}

#[test]
fn a_cleanup_by_id_takes_the_cluster_and_not_the_node_that_has_its_labels() {
    let mut world = World::new();
    world.set("MUDECK_OWNER", "ci");
    let basket =
        format!("{GOOGLE}\ncontainer_clusters: [{{name: apps, instance_type: e2-medium}}]");
    world.deploy(&basket, "").exits(0);
    let cluster = objects(&world, &world.id("container_cluster/apps"))[0].take();

    // GKE gives a cluster's labels to its nodes and their disks, and the fake makes no nodes.
    let (zone, labels) = ("projects/trial-project/zones/us-central1-b", &cluster["resourceLabels"]);
    let claimed = json!({"goog-k8s-cluster-name": cluster["name"], "goog-gke-volume": ""});
    let node = json!({
        "name": "gke-node",
        "machineType": format!("{zone}/machineTypes/e2-medium"),
        "labels": labels,
        "networkInterfaces": [{"network": cluster["networkConfig"]["network"]}],
        "disks": [
            {"boot": true, "initializeParams": {"labels": labels}},
            {"initializeParams": {"labels": claimed}},
        ],
    });
    let link = format!("/compute/v1/{zone}/instances");
    world.cloud.ask("google:call", json!({"link": link, "body": node}));

    world.move_to("fresh");
    world
        .ok("cleanup TRIAL --yes --project trial-project")
        .says("(gke-node-1) stay and are billed");
    assert_eq!(world.added("google.clusters"), [""; 0]);
    assert_eq!(world.added("google.instances").len(), 1);
}
