//! How EC2 treats a server, and what is handed to one.

use base64::Engine;

use crate::support::*;

fn server(keys: &str) -> String {
    let role = |name| {
        format!(
            "{{name: {name}, can_assume: [{{entity_type: service, entity_id: ec2.amazonaws.com}}]}}"
        )
    };
    format!("roles: [{}, {}]\nservers: [{{name: web, {keys}}}]", role("one"), role("two"))
}

fn error_once(world: &World, action: &str, code: &str, message: &str) {
    world.cloud.fault(json!({"do": "error", "action": action, "code": code, "message": message}));
}

#[test]
fn a_stopped_server_takes_a_new_role_type_and_volume_and_waits_its_turn_to_grow() {
    let world = World::with(&server("size: t3.micro, iam_role: one"));
    world.cloud.calm();
    world.ok("power TRIAL stop web --yes");
    let keys = |size| format!("size: t3.small, iam_role: two, storage: [{{size: {size}}}]");
    let refusal = "LaunchPlan instance type does not match attribute value t3.small";
    error_once(&world, "ec2:StartInstances", "InvalidParameterValue", refusal);
    world.groom_to(&server(&keys(5)), "").exits(0);
    let listed = world.cloud.ask("ec2:DescribeInstances", json!({}));
    let instance = &listed["Reservations"][0]["Instances"][0];
    assert!(text(&instance["IamInstanceProfile"]["Arn"]).ends_with("TWO"), "{instance}");
    assert_eq!(instance["State"]["Name"], "running");

    error_once(&world, "ec2:ModifyVolume", "IncorrectModificationState", "it is OPTIMIZING");
    world.groom_to(&server(&keys(9)), "").exits(1).says("it is OPTIMIZING").says("mudeck retry");

    world
        .cloud
        .fault(json!({"do": "answer", "action": "ec2:DescribeImages", "result": {}, "times": -1}));
    let (mark, moved) = (world.cloud.mark(), format!("{}, associate_public_ip: false", keys(5)));
    world
        .groom_to(&server(&moved), "--allow-replace")
        .exits(1)
        .says("no longer has")
        .says("`image_id`");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    world.cloud.mend();

    // As a spot instance answers.
    let id = world.id("server/web");
    world.cloud.ask(
        "ec2:ModifyInstanceAttribute",
        json!({"InstanceId": id, "DisableApiTermination": {"Value": false}}),
    );
    world.cloud.refuse("ec2:ModifyInstanceAttribute", "UnsupportedOperation", "");
    world.assert_cleans_up();
}

#[test]
fn a_server_that_dies_as_it_starts_gives_the_reason() {
    let world = World::new();
    world.cloud.set(json!({"launch_failure": "Client.InvalidKMSKey.InvalidState"}));
    // The tag is for its role, which takes `name` and `Name` for one key.
    let basket = "servers: [{name: web, size: t3.micro, tags: [{key: name, value: shop}]}]";
    world.deploy(basket, "").exits(1).says("terminated it as it started: Client.InvalidKMSKey");
    world.assert_cleans_up();
}

#[test]
fn an_image_is_not_begun_where_it_could_not_be_made_public_and_red_hat_is_sought_by_partition() {
    let mut world = World::new();
    world.make_unusual();
    let public = "size: t3.micro, create_image: {public: true}, storage: [{device: /dev/sda1, \
    size: 20, encrypted: false}]";
    world.deploy(&server(public), "").exits(2).says("blocks public images");
    world.move_to_region("us-gov-west-1");
    world.deploy(&server("size: t3.micro, platform: rhel9"), "--noop");
    assert!(json!(world.cloud.accepted("ec2:DescribeImages")).to_string().contains("219670896067"));
}

#[test]
fn a_boot_script_reaches_cloud_init_as_it_was_written() {
    const SCRIPT: &str = "#!/bin/sh\necho 'café — 5 € \\u20ac'\n";
    const PARSE: &str = "import sys
from cloudinit import helpers, safeyaml, user_data, util
message = user_data.UserDataProcessor(helpers.Paths({})).process(open('user-data', 'rb').read())
script, keys = (util.fully_decoded_payload(part) for part in message.get_payload())
sys.stdout.buffer.write(util.encode_text(script + safeyaml.load(keys)['ssh_authorized_keys'][0]))";
    let world = World::new();
    world.write("boot.sh", SCRIPT);
    world.write("parse.py", PARSE);
    let key = world.run_shell("ssh-keygen -q -t ed25519 -N '' -C '' -f key && cat key.pub").out;
    let admins =
        format!("admins: [{{name: ops, email: ops@example.com, public_key: '{}'}}]", key.trim());
    world
        .deploy(
            &format!(
                "{admins}\nservers: [{{name: web, size: t3.micro, userdata_script: \
    {{path: boot.sh}}}}]"
            ),
            "",
        )
        .exits(0);
    let sent = world.cloud.accepted("ec2:RunInstances")[0]["UserData"].take();
    world.write("user-data", base64::prelude::BASE64_STANDARD.decode(text(&sent)).unwrap());
    let library = tool("../cloud-init/usr/lib/python3/dist-packages");
    let line = format!("PYTHONPATH={} {} parse.py", library.display(), tool("python").display());
    world.run_shell(&line).exits(0).says(&format!("{SCRIPT}{}", key.trim()));
}
