//! Google Cloud, against the fake in `tests/strict/google` and, in the sandbox, against drongo.

mod adoption;
mod credentials;
mod images;
mod refusals;
mod windows;

use crate::support::*;

const TOP: &str = "cloud: Google\nproject: trial-project\n";
const PROJECT: &str = "projects/trial-project";
const TWO_CLOUDS: &str = "deploy \"$PROJECT/baskets/two-clouds.yaml\" --id TRIAL --yes";
const SERVER: &str = "name: web, size: e2-small, availability_zone: us-central1-b";
const WEB: &str = "projects/trial-project/zones/us-central1-b/instances/trial-web";
const FUNCTION: &str = "name: relay, runtime: python, handler: relay";

fn with(resources: &str) -> World {
    World::with(&format!("{TOP}{resources}"))
}

fn groom(world: &World, resources: &str, flags: &str) -> Said {
    world.groom_to(&format!("{TOP}{resources}"), flags)
}

/// The first object whose path begins so, from the fake's own state.
fn look(world: &World, link: &str) -> Json {
    world.cloud.ask("google:look", json!({"link": link}))[0].clone()
}

/// A call by somebody other than mudeck.
fn post(world: &World, link: &str, body: Json) {
    world.cloud.ask("google:call", json!({"link": link, "body": body}));
}

fn set_metadata(world: &World, key: &str, value: &str) {
    let mut metadata = look(world, WEB)["metadata"].clone();
    let others = items(&metadata["items"]).iter().filter(|item| item["key"] != key).cloned();
    metadata["items"] = others.chain([json!({"key": key, "value": value})]).collect();
    post(world, &format!("/compute/v1/{WEB}/setMetadata"), metadata);
}

fn metadata(world: &World, key: &str) -> String {
    let instance = look(world, WEB);
    items(&instance["metadata"]["items"])
        .iter()
        .find(|item| item["key"] == key)
        .map_or("", |item| text(&item["value"]))
        .to_owned()
}

#[test]
fn one_tree_spans_both_clouds_and_is_found_again_by_its_tags() {
    let mut world = World::new();
    world.ok(TWO_CLOUDS).says(
        "gcloud container clusters get-credentials trial-apps --location us-central1-b --project \
         trial-project",
    );
    let function = look(&world, &format!("{PROJECT}/locations/us-central1/functions/trial-relay"));
    assert_eq!(
        function["serviceConfig"]["environmentVariables"]["QUEUE_URL"],
        world.output("msg_queue/jobs", "url")
    );
    assert_eq!(function["labels"]["mu-id"], "trial");
    assert_eq!(world.added("Queues"), ["TRIAL-JOBS"]);
    world.assert_settled();
    world.ok("groom TRIAL --yes --ttl 2h");
    world.assert_settled();
    world.ok("logs TRIAL server/web").says("trial-web login:");
    let policy = world.ok("policy \"$PROJECT/baskets/two-clouds.yaml\"").json();
    assert!(!policy["Statement"][0].to_string().contains("lambda"));

    let elsewhere = world.path("elsewhere");
    world.set("MUDECK_HOME", elsewhere.display());
    let search = "--clouds AWS,Google --project trial-project";
    let found = world.ok(&format!("list --discover --json {search}")).json();
    assert_eq!(items(&found["deploys"]).len(), 1, "{found:#}");
    assert!(found["deploys"][0]["expires_at"].is_string());
    world.run(&format!("cleanup TRIAL --yes {search}")).exits(2).says("--ignoremaster");
    world.ok(&format!("cleanup TRIAL --yes --ignoremaster {search}"));
    world.assert_as_before();
}

#[test]
fn check_says_what_google_would_refuse() {
    let operator = Operator::new();
    operator.write("code/app.py", "");
    for (resources, complaint) in [
        ("logs: [{name: app}]", "does not offer `logs` on Google"),
        ("buckets: [{name: a, region: us-east-1}]", "not a region of Google's"),
        ("buckets: [{name: a, storage_class: GLACIER}]", "ARCHIVE"),
        (
            "buckets: [{name: a, bucket_wide_acls: true, upload: [{source: code, destination: /, \
             acl: public-read}]}]",
            "no ACL",
        ),
        (
            "buckets: [{name: a, tags: [{key: Team, value: a}, {key: tEam, value: b}]}]",
            "same label",
        ),
        (
            "functions: [{name: a, runtime: python37, handler: a, code: {path: code}}]",
            "use `python313`",
        ),
        (
            "functions: [{name: a, runtime: python, handler: a, code: {path: code}}]",
            "has no main.py",
        ),
        ("servers: [{name: a, size: e2-small, platform: centos7}]", "no stock image"),
        ("servers: [{name: a, size: e2-small, iam_role: a}]", "unknown key `iam_role`"),
        (
            "vpcs: [{name: a}]\nservers: [{name: a, size: e2-small, region: europe-west1, vpc: a}]",
            "no subnet in europe-west1",
        ),
        (
            "vpcs: [{name: a}]\nservers: [{name: a, size: t3.micro, cloud: AWS, vpc: {name: a}}]",
            "vpc/a is on Google",
        ),
        (
            "firewall_rules: [{name: a, rules: [{source_tags: [a], target_service_accounts: \
             [a@b.c]}]}]",
            "never both",
        ),
        (
            "container_clusters: [{name: a, instance_type: e2-small, ip_aliases: false, \
             private_cluster: {}}]",
            "needs `ip_aliases`",
        ),
        (
            "container_clusters: [{name: a, instance_type: e2-small, master_user: admin}]",
            "removed passwords",
        ),
    ] {
        operator.write("basket.yaml", format!("appname: trial\n{TOP}{resources}"));
        operator.run("check basket.yaml").exits(2).says(complaint);
    }
}

#[test]
fn a_boot_disk_is_as_large_as_its_image_and_a_groom_keeps_what_others_added() {
    let server = |keys: &str| format!("servers: [{{{SERVER}, platform: rocky9, {keys}}}]");
    let world = with(&server(
        "metadata: [{key: old, value: a}, {key: ssh-keys, value: \"builder:ssh-rsa B\\nci:ssh-rsa \
         C\\n\"}]",
    ));
    assert_eq!(look(&world, WEB)["disks"][0]["diskSizeGb"], "20");
    set_metadata(&world, "theirs", "kept");
    set_metadata(
        &world,
        "ssh-keys",
        &format!("{}\nadmin:ssh-ed25519 AAAA admin", metadata(&world, "ssh-keys")),
    );
    world.assert_settled();

    let changed = server(
        "metadata: [{key: new, value: b}, {key: ssh-keys, value: 'ci:ssh-rsa C'}], ssh_user: ops, \
         scopes: [cloud-platform], associate_public_ip: false, disk_type: pd-standard",
    );
    let id = world.id("server/web");
    groom(&world, &changed.replace("e2-small", "e2-medium"), "").exits(0);
    assert_eq!(["old", "new", "theirs"].map(|key| metadata(&world, key)), ["", "b", "kept"]);
    let logins: Vec<_> = metadata(&world, "ssh-keys")
        .lines()
        .map(|line| line.split(':').next().unwrap().to_owned())
        .collect();
    assert_eq!(logins, ["admin", "ci", "ops"]);
    let instance = look(&world, WEB);
    assert!(text(&instance["machineType"]).ends_with("e2-medium"));
    assert_eq!([&instance["id"], &instance["status"]], [&id, "RUNNING"]);
    assert_eq!(instance["networkInterfaces"][0]["accessConfigs"], json!([]));
    world.ok("power TRIAL stop web --yes");
    assert_eq!(look(&world, WEB)["status"], "TERMINATED");

    groom(&world, &changed.replace("rocky9", "debian"), "").exits(2).says("--allow-replace");
    groom(
        &world,
        &changed.replace("rocky9", "debian").replace("1-b", "1-c").replace("pd-standard", "pd-ssd"),
        "--allow-replace",
    )
    .exits(0);
    assert_eq!(world.added("google.instances").len(), 1);
    assert_ne!(world.id("server/web"), id);
    assert!(text(&look(&world, &world.added("google.disks")[0])["type"]).ends_with("/pd-ssd"));
    world.assert_cleans_up();
}

#[test]
fn a_windows_password_is_the_answer_to_our_own_key_and_is_only_in_the_vault() {
    let server = |keys: &str| format!("servers: [{{{SERVER}, platform: windows, {keys}}}]");
    let world = with(&server("windows_admin_username: first"));
    let theirs = metadata(&world, "windows-keys").replace("mudeck", "admin@example.com");
    set_metadata(&world, "windows-keys", &theirs);
    let said = groom(&world, &server("windows_admin_username: second"), "").exits(0);
    assert!(metadata(&world, "windows-keys").starts_with(&theirs));
    assert!(metadata(&world, "ssh-keys").contains("mudeck-deploy"));
    assert_eq!(metadata(&world, "enable-windows-ssh"), "TRUE");
    let password = text(&look(&world, WEB)["_password"]).to_owned();
    assert_eq!(world.ok("secret get TRIAL web/windows_credentials").out.trim(), password);
    assert!(!(said.out + &said.errors).contains(&password));
    world.write("needle", &password);
    assert_eq!(world.run_shell("grep -rlFf needle \"$MUDECK_HOME\"").out, "");
}

#[test]
fn a_private_server_is_groomed_through_a_jump_host_that_is_made_for_it() {
    let (mut world, hop, server) = (World::new(), Sshd::start(), Sshd::start());
    world.write("ssh_config", hop.entry("trial-main-natstion") + &server.entry("trial-web"));
    world.write(".config/mudeck/settings.yaml", "admin_cidrs: [198.51.100.0/24]");
    world.write(
        "roles/app/tasks/main.yml",
        "- copy: {dest: \"{{ out }}/id\", content: \"{{ mu_deployment.deploy_id }}\"}",
    );
    let (config, out) = (world.path("ssh_config"), server.path("").display().to_string());
    world.set("MUDECK_SSH_CONFIG", config.display());
    let variables = format!(
        "out: {out}, ansible_become: false, ansible_remote_tmp: {out}tmp, \
         ansible_python_interpreter: /usr/bin/python3"
    );
    let keys = format!(
        "vpc: {{name: main, subnet_pref: private}}, run_list: [app], ansible_vars: {{{variables}}}"
    );
    world
        .deploy(
            &format!("{TOP}vpcs: [{{name: main}}]\nservers: [{{{SERVER}, {keys}}}]"),
            "--detach",
        )
        .exits(0);
    world.await_status("waiting for SSH");
    let key = metadata(&world, "ssh-keys");
    [&hop, &server].iter().for_each(|sshd| sshd.admit(key.strip_prefix("muadmin:").unwrap()));
    world.ok("watch TRIAL");
    assert_eq!(server.read("id"), "TRIAL");
    world.ok("ssh-config TRIAL").says("ProxyJump trial-main-natstion");
    world.ok("ssh TRIAL web -- echo in").says("in");

    let rules =
        world.cloud.ask("google:look", json!({"link": format!("{PROJECT}/global/firewalls/")}));
    let for_ssh: Vec<_> =
        items(&rules).iter().filter(|rule| rule["allowed"][0]["ports"] == json!(["22"])).collect();
    assert_eq!(for_ssh.len(), 2);
    assert_eq!(for_ssh[0]["sourceRanges"], json!(["198.51.100.0/24"]));
    assert_eq!(
        [&for_ssh[1]["sourceTags"], &for_ssh[1]["targetTags"]],
        [&for_ssh[0]["targetTags"], &look(&world, WEB)["tags"]["items"]]
    );

    world.set("MUDECK_INSTANCE_ID", "trial-web");
    world
        .run("cleanup TRIAL --yes")
        .exits(1)
        .says("server/web is the machine that mudeck is running on");
    world.variables.remove("MUDECK_INSTANCE_ID");
    world.assert_cleans_up();
}

#[test]
fn what_a_stranger_has_is_left_alone() {
    let mut world = World::new();
    post(&world, "/storage/v1/b?project=trial-project", json!({"name": "trial-theirs"}));
    post(
        &world,
        &format!("/compute/v1/{PROJECT}/global/networks"),
        json!({"name": "trial-theirs", "autoCreateSubnetworks": false}),
    );
    world.take_stock();
    for plural in ["buckets", "vpcs"] {
        world
            .deploy(&format!("{TOP}{plural}: [{{name: theirs}}]"), "")
            .exits(1)
            .says("belongs to someone else");
    }
    // Between our read of the policy and our write, somebody else changes it.
    world.cloud.fault(
        json!({"do": "error", "action": "google:.*setIamPolicy", "code": "ABORTED", "status": 409}),
    );
    world
        .deploy(
            &format!(
                "{TOP}users: [{{name: robot, roles: [roles/logging.logWriter]}}]\nbuckets: \
                 [{{name: own}}]"
            ),
            "",
        )
        .exits(0);
    let bindings = look(&world, PROJECT)["_policy"]["bindings"].clone();
    assert_eq!(
        bindings[0]["members"],
        json!([
            "user:stranger@example.com",
            format!("serviceAccount:{}", world.output("user/robot", "email"))
        ])
    );
    assert_eq!(bindings[1]["condition"]["title"], "soon");

    post(&world, "/storage/v1/b/trial-own/o", json!({"name": "theirs.txt"}));
    world.run("cleanup TRIAL --yes").exits(1).says("bucket/own will stay: it holds 1 object");
    world.ok("cleanup TRIAL --yes --empty-buckets");
    world.assert_as_before();
}

#[test]
fn a_failed_build_says_why_and_code_is_sent_only_when_it_changes() {
    let (world, resources) = (
        World::new(),
        format!("functions: [{{{FUNCTION}, code: {{path: code}}, allow_unauthenticated: true}}]"),
    );
    world.write("code/main.py", "syntax error");
    world.deploy(&format!("{TOP}{resources}"), "").exits(1).says("Build failed: syntax error");
    world.write("code/main.py", "pass");
    groom(&world, &resources, "").exits(0);
    assert_eq!(
        look(&world, &format!("{PROJECT}/locations/us-central1/services/"))["_policy"]["bindings"]
            [0]["members"],
        json!(["allUsers"])
    );
    let uploads =
        || world.cloud.ask("google:look", json!({"link": "b/gcf-"})).as_array().unwrap().len();
    let before = uploads();
    groom(&world, &resources.replace("allow_unauthenticated: true", "memory: 1024"), "").exits(0);
    assert_eq!(uploads(), before);
    assert_eq!(
        look(&world, &world.id("function/relay"))["serviceConfig"]["availableMemory"],
        "1024Mi"
    );
    assert!(!world.added("google.bindings").concat().contains("allUsers"));
    world.write("code/main.py", "pass  # newer");
    groom(&world, &resources, "").exits(0);
    assert_eq!(uploads(), before + 1);
    world.assert_cleans_up();
}

#[test]
fn a_cluster_changes_its_pools_beside_the_old_and_applies_its_manifests() {
    let cluster = |keys: &str| {
        format!("container_clusters: [{{name: apps, instance_type: e2-small, {keys}}}]")
    };
    let mut world = with(&cluster("kubernetes: {version: 1.32}"));
    let link = world.id("container_cluster/apps");
    world.cloud.ask(
        "google:edit",
        json!({
            "link": link,
            "set": {"currentMasterVersion": "1.33.1-gke.7", "endpoint": "127.0.0.1"},
        }),
    );
    world.assert_settled();

    world.write("bin/kubectl", "#!/bin/sh\ncat - \"$KUBECONFIG\" > \"$HOME/applied\"");
    world.run_shell("chmod +x bin/kubectl").exits(0);
    let path = format!("{}:/usr/bin:/bin", world.path("bin").display());
    world.set("PATH", path);
    let mark = world.cloud.mark();
    let keys = "kubernetes: {version: 1.34}, preemptible: true, kubernetes_resources: [{kind: \
                Namespace, spec: {replicas: 2}}], ssh_user: ops, \
                metadata: [{key: ssh-keys, value: 'admin:ssh-rsa A'}]";
    groom(&world, &cluster(keys), "").exits(0);
    let mut of_pools: Vec<_> = world
        .cloud
        .writes(mark)
        .iter()
        .filter_map(|write| Some(write.split_once("nodePools.")?.1.to_owned()))
        .collect();
    of_pools.dedup();
    assert_eq!(of_pools, ["create", "update", "delete"], "the old pool is set to drain, and goes");
    assert!(text(&look(&world, &link)["currentMasterVersion"]).starts_with("1.34"));
    world.run_shell("cat applied").says(r#""replicas":2"#).says(r#""server":"https://127.0.0.1""#);

    groom(&world, &cluster(&format!("{keys}, instance_count: 5, disk_size_gb: 50")), "").exits(0);
    let pool = look(&world, &format!("{link}/nodePools/"));
    assert_eq!(pool["config"]["diskSizeGb"], 50);
    assert!(text(&pool["config"]["metadata"]["ssh-keys"]).starts_with("admin:ssh-rsa A\nops:ssh-"));
    assert_eq!(look(&world, &world.added("google.instanceGroupManagers")[0])["targetSize"], 5);
    world.assert_cleans_up();
}

#[test]
fn the_sandbox_runs_buckets_and_functions_on_drongo_and_names_what_it_cannot() {
    let mut operator = Operator::new();
    operator.set("MUDECK_MOTO", tool("moto_server").display());
    operator.set("MUDECK_DRONGO", tool("drongo").display());
    operator.write("code/main.py", "pass");
    let bucket = "name: site, storage_class: ARCHIVE, web: true, policies: [{name: public}], \
                  upload: [{source: code, destination: /}]";
    operator.write(
        "basket.yaml",
        format!(
            "appname: trial\ncloud: Google\nbuckets: [{{{bucket}}}]\nfunctions: [{{{FUNCTION}, \
             code: {{path: code}}}}]"
        ),
    );
    let refused = operator.run(&format!("{TWO_CLOUDS} --sandbox"));
    let deployed = operator.run("deploy basket.yaml --id TRIAL --yes --sandbox");
    let read = |path: &str| {
        let state = operator.run_shell("find home -name google-emulator.json -exec cat {} +");
        let port = serde_json::from_str::<Json>(&state.out).ok()?["port"].clone();
        reqwest::blocking::Client::builder()
            .no_proxy()
            .build()
            .ok()?
            .get(format!("http://127.0.0.1:{port}/{path}"))
            .send()
            .ok()?
            .text()
            .ok()
    };
    let paths = [
        "storage/v1/b",
        "storage/v1/b/trial-site/o/main.py?alt=media",
        "v2/projects/sandbox/locations/us-central1/functions",
    ];
    let up = paths.map(read);
    let said =
        ["groom TRIAL --ttl 1d --yes", "groom TRIAL --noop --exit-code", "cleanup TRIAL --yes"]
            .map(|command| operator.run(&format!("{command} --sandbox")));
    let down = paths.map(read);
    operator.ok("sandbox stop");
    refused.exits(2).says("the sandbox cannot run server/web");
    deployed.exits(0).says("whose emulator drops it");
    said.into_iter().for_each(|each| _ = each.exits(0));
    for ((up, down), sign) in up.into_iter().zip(down).zip(["ARCHIVE", "pass", "python313"]) {
        assert!(up.unwrap().contains(sign) && !down.unwrap().contains(sign), "{sign}");
    }
    assert_eq!(read(paths[0]), None);
}
