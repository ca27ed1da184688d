//! Grooming with Chef, over real SSH. The client is the stand-in in `tests/servers`.

use super::*;

const SERVER: &str = "run_list: ['role[web]', 'app::extra'], secrets: {token: hunter2-token}, \
                      application_attributes: {tier: \"$(touch owned) #{1}\"}";

fn write_repository(operator: &Operator) {
    for (path, content) in [
        ("roles/web.json", r#"{"name": "web", "run_list": ["recipe[app]"]}"#),
        ("cookbooks/app/metadata.rb", "name 'app'\n%w[base].each { |it| depends it }\n# unused"),
        ("cookbooks/app/recipes/default.rb", ""),
        ("cookbooks/app/recipes/extra.rb", ""),
        ("cookbooks/chef-base/metadata.json", r#"{"name": "base"}"#),
        ("cookbooks/unused/metadata.rb", "name 'unused'\ndepends 'lacking'"),
        ("data_bags/users/ops.json", r#"{"id": "ops", "shell": "/bin/sh"}"#),
    ] {
        operator.write(path, content);
    }
}

impl Lab {
    pub(super) fn install_chef(&self) {
        self.install("cinc-client", &read("tests/servers/cinc-client"));
    }

    pub(super) fn handed_to_chef(&self) -> Json {
        serde_json::from_str(&self.server.read("handed.json")).unwrap()
    }

    fn have_chef(&self, outcomes: &str) {
        std::fs::write(self.server.path("outcomes"), outcomes).unwrap();
    }
}

#[test]
fn chef_is_handed_its_cookbooks_attributes_and_secrets_and_runs_again_only_on_change() {
    let lab = Lab::new();
    let world = &lab.world;
    write_repository(world);
    lab.install("sudo", "#!/bin/sh\nshift; exec \"$@\"");
    let basket = format!(
        "vpcs: [{{name: main, availability_zones: [us-east-1a]}}]\nservers: [{{{PRIVATE}, \
         {SERVER}}}]"
    );
    lab.deploy_groomed(&basket).exits(1).says("install one in its `userdata_script`");

    lab.install_chef();
    lab.have_chef("licence\ncompile error\nfail\nfail\nreboot\nhold\n");
    world.run("retry TRIAL").exits(1).says("needs Chef's licence to be accepted");
    world.run("retry TRIAL").exits(1).says("Chef failed: NoMethodError");
    let said = world.run("retry TRIAL").exits(1).says("task 1 execute[app] run: Mixlib");
    said.says("(2 attempts)").says("\"token\":\"(secret)\"");
    world.ok("retry TRIAL --detach");
    // A resource has its row while it is still running.
    assert!(eventually(|| lab.server.read("runs").lines().count() == 6));
    assert!(eventually(|| {
        world
            .journalled("row")
            .last()
            .is_some_and(|row| row.to_string().contains("execute[app] run"))
    }));
    std::fs::write(lab.server.path("released"), "").unwrap();
    world.ok("watch TRIAL");
    assert!(
        !world.ok("status TRIAL --json").says("2 execute[app::extra] run").out.contains("within")
    );
    world.ok("logs TRIAL web").says("a recipe is restarting it").says("Chef Client finished");

    let handed = lab.handed_to_chef();
    assert_eq!(handed["recipes"], json!(["app", "app::extra"]));
    assert_eq!(
        handed["files"],
        json!([
            "cookbooks/app/metadata.rb",
            "cookbooks/app/recipes/default.rb",
            "cookbooks/app/recipes/extra.rb",
            "cookbooks/base/metadata.json"
        ])
    );
    assert_eq!(
        handed["data_bags"],
        json!({"TRIAL-WEB/secrets": {"token": "hunter2-token"}, "users/ops": {"shell": "/bin/sh"}})
    );
    let node = &handed["node"];
    assert_eq!(node["application_attributes"]["tier"], "$(touch owned) #{1}");
    assert_eq!(
        node["deployment"]["servers"]["web"]["TRIAL-WEB"]["cloud_id"],
        world.id("server/web")
    );
    assert_eq!(
        (&handed["settings"]["node_name"], &handed["mode"]),
        (&json!("TRIAL-WEB"), &json!(0o700))
    );
    assert!(!node.to_string().contains("hunter2"));
    assert!(!std::path::Path::new(text(&handed["settings"]["chef_repo_path"])).exists());
    assert_eq!(lab.files_holding("hunter2-token"), "");

    world.write("cookbooks/unused/recipes/default.rb", "# No server needs it.");
    world.assert_settled();
    assert_eq!(lab.server.read("runs").lines().count(), 6);
    world.write("cookbooks/chef-base/recipes/default.rb", "");
    world.ok("plan basket.yaml --out saved.plan");
    world.run_shell("rm -r cookbooks roles data_bags").exits(0);
    world.ok("apply saved.plan --yes");
    assert_eq!(items(&lab.handed_to_chef()["files"]).len(), 5);
}

#[test]
fn a_run_list_that_chef_could_not_run_is_refused_with_its_remedy() {
    let operator = Operator::new();
    write_repository(&operator);
    operator.write("roles/old.rb", "name 'old'\nrun_list 'recipe[mu-tools::updates]'");
    operator.write("roles/broken.json", "{");
    let check = |keys: &str| {
        let basket = format!("appname: trial\nservers: [{{name: web, size: t3.micro, {keys}}}]");
        operator.write("basket.yaml", basket);
        operator.run("check basket.yaml")
    };
    check("groomer: Chef, run_list: [app]").exits(0);
    check("run_list: ['recipe[app::extra@1.0.0]']").exits(0);
    for (keys, complaint) in [
        (
            "run_list: ['recipe[mu-utility::nat]']",
            "`mu-utility` is one of Mu's own, and needs a Mu",
        ),
        ("run_list: ['role[mu-node]']", "needs a Mu master"),
        ("run_list: ['role[old]']", "`mu-tools`, which `old` needs, is one of Mu's own"),
        ("run_list: ['recipe[apq]']", "did you mean `app`"),
        ("run_list: ['recipe[unused]']", "`lacking`, which `unused` needs, is not in `cookbooks/`"),
        ("run_list: ['role[db]']", "`roles/db.json`"),
        ("run_list: ['role[broken]']", "broken.json is not JSON"),
        ("run_list: ['role[../x]']", "a name is at most 200"),
        ("run_list: [app]", "a Chef recipe is written `recipe[app]`"),
        ("run_list: [mu-elastic]", "does not come with Mu's own roles"),
        ("groomer: Ansible, run_list: ['recipe[app]']", "write `groomer: Chef`"),
    ] {
        check(keys).exits(2).says(complaint);
    }
}
