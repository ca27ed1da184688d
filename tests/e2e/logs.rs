//! Following logs. The numbers are those in docs/recovery.md.

use crate::support::*;

/// Writes to a new stream of the deploy's log, dated this many seconds ago.
pub fn put(world: &World, stream: &str, age: i64, messages: &[&str]) {
    let at = chrono::Utc::now().timestamp_millis() - age * 1000;
    let events: Json =
        messages.iter().map(|message| json!({"timestamp": at, "message": message})).collect();
    world
        .cloud
        .ask("logs:CreateLogStream", json!({"logGroupName": "TRIAL-APP", "logStreamName": stream}));
    world.cloud.ask(
        "logs:PutLogEvents",
        json!({"logGroupName": "TRIAL-APP", "logStreamName": stream, "logEvents": events}),
    );
}

pub const HOSTILE: &str = "\x1b[2J\x1b]52;c;ZXZpbA==\x07\ttab\rreturn\0 日本語 🦀 end";

#[test]
fn hazard_20_each_event_is_printed_once() {
    let world = World::with("logs: [{name: app}]");
    put(&world, "first", 1, &["twin", "twin"]);
    put(&world, "second", 0, &["third"]);
    let mut tail = world.shell("exec \"$MUDECK\" logs TRIAL --follow > tail.txt").spawn().unwrap();
    let printed = || std::fs::read_to_string(world.path("tail.txt")).unwrap_or_default();
    assert!(eventually(|| printed().contains("third")));
    put(&world, "slow", 30, &["late"]);
    assert!(eventually(|| printed().contains("late")));
    let mark = world.cloud.mark();
    assert!(eventually(|| world.cloud.mark() > mark + 12));
    tail.kill().unwrap();
    tail.wait().unwrap();
    assert_eq!(
        printed().lines().filter_map(|line| line.rsplit(' ').next()).collect::<Vec<_>>(),
        ["twin", "twin", "third", "late"]
    );
}

#[test]
fn hazard_21_log_text_stays_text_in_plain_output() {
    let world = World::with("logs: [{name: app}]");
    put(&world, "web", 0, &[HOSTILE, &"x".repeat(200_000)]);
    let printed = world.ok("logs TRIAL app").says("日本語 🦀 end").out;
    assert!(!printed.contains(|letter: char| letter.is_control() && letter != '\n'));
    assert_eq!(printed.lines().count(), 2);
    let first: Json =
        serde_json::from_str(world.ok("logs TRIAL --json").out.lines().next().unwrap()).unwrap();
    assert_eq!(first["message"], HOSTILE);
}

#[test]
fn since_and_filter_narrow_what_is_printed() {
    let world = World::with("logs: [{name: app}]");
    put(&world, "old", 3600, &["ERROR old"]);
    put(&world, "new", 0, &["ERROR new", "fine"]);
    let count = |flags: &str| world.ok(&format!("logs TRIAL {flags}")).out.lines().count();
    assert_eq!(["", "--since 2h", "--filter ERROR"].map(count), [2, 3, 1]);
}
