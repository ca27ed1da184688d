//! Google Cloud's credentials: where they come from, and what happens when they expire.

use super::*;

#[test]
fn expired_credentials_hold_the_run_until_they_work_again() {
    let world = World::new();
    world.cloud.fault(json!({
        "do": "error",
        "action": "google:storage.buckets.*",
        "skip": 1,
        "times": -1,
        "code": "ExpiredToken",
    }));
    world.cloud.calm();
    world.deploy(&format!("{TOP}buckets: [{{name: a}}]"), "--detach").exits(0);
    assert!(eventually(|| !world.journalled("held").is_empty()));
    world.ok("status TRIAL").says("the Google credentials have expired");
    world.cloud.mend();
    world.ok("watch TRIAL");
    assert_eq!(world.added("google.buckets"), ["b/trial-a"]);
}

/// A service account signs its own token, so this needs no server.
#[test]
fn a_key_file_gives_the_caller_and_the_project() {
    let mut operator = Operator::new();
    operator
        .variables
        .retain(|name, _| !name.contains("ACCESS_KEY") && *name != "MUDECK_GOOGLE_ENDPOINT");
    let key = operator
        .run_shell("ssh-keygen -q -t rsa -b 2048 -m PKCS8 -N '' -f key && cat key")
        .exits(0)
        .out;
    let file = |key: &str| {
        json!({
            "type": "service_account",
            "project_id": "from-file",
            "client_email": "ci@example.com",
            "private_key_id": "1",
            "private_key": key,
        })
        .to_string()
    };
    operator.write("key.json", file(&key));
    operator.set("GOOGLE_APPLICATION_CREDENTIALS", "key.json");
    operator.ok("doctor").says("ci@example.com, in from-file");
    operator.write("key.json", file("torn"));
    operator.run("doctor").exits(1).says("no Google credentials");

    operator.write(".config/mudeck/google/ci.json", file(&key).replace("from-file", "of-the-name"));
    operator.write(
        "basket.yaml",
        "appname: trial\ncloud: Google\nbuckets: [{name: a}, {name: b, credentials: ci}]",
    );
    let buckets = operator.ok("check basket.yaml --json").json()["buckets"].clone();
    assert_eq!([&buckets[0]["project"], &buckets[1]["project"]], ["from-file", "of-the-name"]);
}
