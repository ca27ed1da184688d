//! Files that go up in pieces, and logs that arrive late.

use crate::support::*;

const BUCKET: &str =
    "buckets: [{name: files, upload: [{source: large.bin, destination: large.bin}]}]";

/// A little over one piece.
fn write_large(world: &World, filler: u8) -> usize {
    let content = [vec![filler; 8 << 20], b"the end".to_vec()].concat();
    world.write("large.bin", &content);
    content.len()
}

#[test]
fn an_upload_outlasts_a_calls_deadline_on_a_slow_link_and_a_killed_one_leaves_no_parts() {
    let world = World::new();
    world.cloud.calm();
    let size = write_large(&world, 1);
    // The first part needs 23 s, and a call's deadline is 20 s here.
    world.cloud.set(json!({"link_rate": 360_000}));
    world.deploy(BUCKET, "").exits(0);
    world.cloud.set(json!({"link_rate": 0}));
    assert_eq!(world.cloud.writes(0).iter().filter(|it| *it == "s3:UploadPart").count(), 2);
    let bucket = json!({"Bucket": world.output("bucket/files", "name")});
    assert_eq!(world.cloud.ask("s3:ListObjectsV2", bucket.clone())["Contents"][0]["Size"], size);
    world.assert_settled();

    write_large(&world, 2);
    world.freeze_after("s3:UploadPart");
    world.ok("groom TRIAL --yes --detach");
    world.kill_at_freeze();
    let unfinished =
        || items(&world.cloud.ask("s3:ListMultipartUploads", bucket.clone())["Uploads"]).len();
    assert_eq!(unfinished(), 1);
    world.ok("resume TRIAL");
    assert_eq!(unfinished(), 0);
    world.assert_cleans_up();
}

#[test]
fn a_large_file_reaches_google_whole() {
    let world = World::new();
    write_large(&world, 1);
    world.deploy(&format!("cloud: Google\nproject: trial-project\n{BUCKET}"), "").exits(0);
    let insert = &world.cloud.accepted("google:storage.objects.insert")[0];
    assert_eq!(insert["query"]["uploadType"], "resumable");
    // The fake works out the digest that this compares from what it was sent.
    world.assert_settled();
    world.assert_cleans_up();
}

#[test]
fn an_event_that_arrives_a_quarter_of_an_hour_late_is_followed() {
    let world = World::with("logs: [{name: app}]");
    world.cloud.calm();
    let (group, mark) = (world.output("log/app", "name"), world.cloud.mark());
    let mut follower =
        world.shell("exec \"$MUDECK\" logs TRIAL app --follow --since 1h >seen").spawn().unwrap();
    assert!(eventually(|| world.cloud.mark() > mark + 12));
    let at = chrono::Utc::now().timestamp_millis() - 15 * 60_000;
    let events = [json!({"timestamp": at, "message": "at last"})];
    world.cloud.ask(
        "logs:PutLogEvents",
        json!({"logGroupName": group, "logStreamName": group, "logEvents": events}),
    );
    let was_shown = eventually(|| world.run_shell("grep -q 'at last' seen").status == 0);
    follower.kill().and_then(|()| follower.wait()).unwrap();
    assert!(was_shown);
}
