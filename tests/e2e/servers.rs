//! Images, Windows passwords, power, and what a launch installs.

use crate::support::*;

fn state(world: &World) -> String {
    let listed =
        world.cloud.ask("ec2:DescribeInstances", json!({"InstanceIds": [world.id("server/web")]}));
    text(&listed["Reservations"][0]["Instances"][0]["State"]["Name"]).to_owned()
}

#[test]
fn a_server_is_stopped_started_and_rebooted() {
    let world = World::with("servers: [{name: web, size: t3.micro}]");
    world.ok("power TRIAL stop web --yes");
    assert_eq!(state(&world), "stopped");
    world.run("power TRIAL reboot web --yes").exits(1).says("it is stopped");
    world.ok("power TRIAL start web --yes");
    world.ok("power TRIAL reboot web --yes");
    assert_eq!(state(&world), "running");
    assert!(!world.cloud.accepted("ec2:RebootInstances").is_empty());
    world.assert_settled();
}

#[test]
fn an_image_is_published_copied_and_outlasts_its_server_and_the_cleanup() {
    let image = "create_image: {public: true, image_then_destroy: true, image_exclude_storage: \
                 true, copy_to_regions: [us-west-2]}";
    let basket = |root: &str| {
        format!(
            "servers: [{{name: web, size: t3.micro, storage: [{root}{{size: 1, device: \
             /dev/sdg}}], {image}}}]"
        )
    };
    let mut world = World::new();
    world.deploy(&basket(""), "").exits(2).says("AWS publishes no encrypted image");
    let unencrypted = basket(
        "{size: 20, device: /dev/xvda, encrypted: false}, {size: 20, device: /dev/sda1, \
         encrypted: false}, ",
    );
    world.deploy(&unencrypted, "").exits(0);
    assert!(world.cloud.accepted("ec2:CreateImage")[0].to_string().contains("/dev/sdg"));
    assert_eq!(world.added("Instances"), [""; 0]);
    world.assert_settled();
    let moved = "servers: [{name: web, size: t3.micro, region: eu-west-1, create_image: \
                 {image_then_destroy: true}}]";
    for flags in ["", "--allow-replace"] {
        world.groom_to(moved, flags).exits(2).says("changes the region of image/web");
    }
    let renamed = unencrypted.replace("name: web", "name: model, renamed_from: web");
    world.groom_to(&renamed, "--noop").exits(0).says("image/model");
    let id = world.id("image/web");
    world.groom_to(&renamed, "").exits(0);
    assert_eq!(world.id("image/model"), id);
    let renamed_back = unencrypted.replace("name: web", "name: web, renamed_from: model");
    world.groom_to(&renamed_back, "").exits(0);
    assert_eq!(world.id("image/web"), id);
    assert_eq!(world.cloud.accepted("ec2:RunInstances").len(), 1);
    world.ok("cleanup TRIAL --yes").says("--only image/web");
    let images = |world: &World| {
        world.cloud.ask(
            "ec2:DescribeImages",
            json!({"Filters": [{"Name": "tag:MU-ID", "Values": ["TRIAL"]}]}),
        )["Images"]
            .clone()
    };
    for region in ["us-west-2", "us-east-1"] {
        world.cloud.region = region;
        assert_eq!((items(&images(&world)).len(), &images(&world)[0]["Public"]), (1, &json!(true)));
    }
    world.ok("cleanup TRIAL --only image/web --yes");
    world.assert_as_before();
    world.cloud.region = "us-west-2";
    assert_eq!(images(&world), json!([]));
}

#[test]
fn a_windows_password_is_decrypted_stored_and_never_shown_unasked() {
    let mut world = World::with("servers: [{name: web, size: t3.micro, platform: windows}]");
    let password = format!("Pass&{}", world.id("server/web"));
    assert!(world.cloud.accepted("ec2:ImportKeyPair")[0].to_string().contains("ssh-rsa"));
    assert_eq!(world.ok("secret get TRIAL web/windows_credentials").out.trim(), password);
    assert_eq!(
        world.ok("secret get TRIAL web/windows_credentials --field username").out,
        "Administrator\n"
    );
    assert!(
        !world
            .ok("status TRIAL")
            .says("mudeck secret get TRIAL web/windows_credentials")
            .out
            .contains(&password)
    );
    world.run_shell("grep -r 'Pass&' home").exits(1);

    let mut terminal = Terminal::open(&world, "");
    terminal
        .shows("server/web")
        .press(":secret web/windows_credentials\r")
        .shows("Copied the secret");
    assert!(
        terminal.bytes().contains("\x1b]52;c;UGFzcyZp") && !terminal.bytes().contains(&password)
    );
    world.set("MUDECK_SECRETS_KEY", "somebody else's key, of enough length");
    world
        .run("secret get TRIAL web/windows_credentials")
        .exits(1)
        .says("only its maker can read it");
    world.assert_cleans_up();
}

#[test]
fn an_admins_key_is_installed_at_launch_beside_the_script() {
    let world = World::new();
    world.write("boot.sh", "#!/bin/sh\necho booted");
    let key =
        world.run_shell("ssh-keygen -q -t ed25519 -N '' -f admin && cat admin.pub").exits(0).out;
    let server = "servers: [{name: web, size: t3.micro, userdata_script: boot.sh}]";
    world
        .deploy(
            &format!(
                "admins: [{{name: ops, email: ops@example.com, public_key: '{}'}}]\n{server}",
                key.trim()
            ),
            "",
        )
        .exits(0);
    let sent = world.cloud.ask(
        "ec2:DescribeInstanceAttribute",
        json!({"InstanceId": world.id("server/web"), "Attribute": "userData"}),
    );
    world.write("sent", text(&sent["UserData"]["Value"]));
    let split = "import email, sys; [print(part.get_content_type(), repr(part.get_payload())) for \
                 part in email.message_from_file(sys.stdin).get_payload()]";
    let parts = world
        .run_shell(&format!("base64 -d sent | {} -c '{split}'", tool("python").display()))
        .exits(0);
    parts
        .says("text/plain '#!/bin/sh\\necho booted'")
        .says("text/cloud-config '#cloud-config")
        .says(key.split(' ').nth(1).unwrap());
    world.assert_settled();
    world.groom_to(server, "").exits(2).says("--allow-replace");
}

#[test]
fn existing_deploys_names_a_server_that_its_own_deploy_then_keeps() {
    let world = World::with("servers: [{name: db, size: t3.micro}]");
    world.write("roles/app/tasks/main.yml", "- ping:");
    let import = "existing_deploys: [{cloud_type: server, mu_name: TRIAL-DB, deploy_id: TRIAL}]";
    world.write(
        "guest.yaml",
        format!(
            "appname: guest\nservers: [{{name: app, size: t3.micro, run_list: [app], {import}}}]"
        ),
    );
    world.ok("deploy guest.yaml --id GUEST --yes");
    let order: Json = serde_json::from_slice(
        &std::fs::read(world.path("home/deploys/GUEST/orders/1.json")).unwrap(),
    )
    .unwrap();
    let play = items(&order["parts"]).iter().find(|part| part["kind"] == "local.play").unwrap();
    assert_eq!(
        play["want"]["run"]["more_data"]["servers"]["db"]["TRIAL-DB"]["private_ip_address"],
        world.output("server/db", "private_ip")
    );
    world.run("cleanup TRIAL --yes").exits(1).says("is used by server/app of the deploy GUEST");
}

#[test]
fn a_boot_script_knows_its_deploy_and_one_that_is_no_template_is_sent_as_it_is() {
    let world = World::new();
    world.write(
        "knows.sh",
        "<%= $mu.muID %> <%= $mu.muUser %>\n<%= $mu.deploySSHKey %> {{msg_queue/jobs.name}}",
    );
    world.write("crlf.sh", "#!/bin/sh\r\necho '<%= 1 %>'\r\n");
    world.run_shell("gzip -c crlf.sh >packed.gz").exits(0);
    let basket = "msg_queues: [{name: jobs}]\nservers:
- {name: knows, size: t3.micro, userdata_script: knows.sh}
- {name: crlf, size: t3.micro, userdata_script: {path: crlf.sh, use_erb: false}}
- {name: packed, size: t3.micro, userdata_script: {path: packed.gz, use_erb: false}}";
    let as_template = basket.replace("gz, use_erb: false", "gz");
    world.deploy(&as_template, "").exits(2).says("only a boot script with `use_erb: false`");
    world.deploy(basket, "").exits(0);
    let fetch = |name: &str| {
        let asked =
            json!({"InstanceId": world.id(&format!("server/{name}")), "Attribute": "userData"});
        let sent = world.cloud.ask("ec2:DescribeInstanceAttribute", asked);
        world.write("sent", text(&sent["UserData"]["Value"]));
    };
    for (name, file) in [("crlf", "crlf.sh"), ("packed", "packed.gz")] {
        fetch(name);
        world.run_shell(&format!("base64 -d sent | cmp - {file}")).exits(0);
    }
    fetch("knows");
    let key = world.run_shell("ssh-keygen -y -f home/deploys/TRIAL/keys/id_ed25519").exits(0).out;
    let user = &world.ok("history TRIAL --json").json()["runs"][0]["user"];
    assert_eq!(
        world.run_shell("base64 -d sent").out,
        format!("TRIAL {}\n{} TRIAL-JOBS", text(user), key.trim())
    );
    world.groom_to(basket, "").exits(0).says("No changes");
    world.run_shell("rm knows.sh crlf.sh packed.gz").exits(0);
    world.assert_settled();
}
