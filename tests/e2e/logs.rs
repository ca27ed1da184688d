//! Following logs. The numbers are those in docs/recovery.md.

use crate::support::*;

/// Writes to a new stream of the deploy's log, dated this many seconds ago.
pub fn put(world: &World, stream: &str, age: i64, messages: &[&str]) {
    put_in(world, "TRIAL-APP", stream, age, messages);
}

fn put_in(world: &World, group: &str, stream: &str, age: i64, messages: &[&str]) {
    let at = chrono::Utc::now().timestamp_millis() - age * 1000;
    let events: Json =
        messages.iter().map(|message| json!({"timestamp": at, "message": message})).collect();
    world
        .cloud
        .ask("logs:CreateLogStream", json!({"logGroupName": group, "logStreamName": stream}));
    world.cloud.ask(
        "logs:PutLogEvents",
        json!({"logGroupName": group, "logStreamName": stream, "logEvents": events}),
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
    let flags = ["", "--since 2h", "--filter ERROR", "--since 2h --until 30m"];
    assert_eq!(flags.map(count), [2, 3, 1, 1]);
    world.run("logs TRIAL --until 30m").exits(2).says("--since must be further back");
}

#[test]
fn several_logs_merge_in_the_order_of_time_and_a_terminal_gets_streams_and_colours() {
    let world = World::with("logs: [{name: app}, {name: audit}, {name: other}]");
    for (age, group) in [(50, "APP"), (40, "AUDIT"), (30, "OTHER"), (20, "APP"), (10, "AUDIT")] {
        put_in(&world, &format!("TRIAL-{group}"), &format!("s{age}"), age, &[&format!("{age}")]);
    }
    let printed = world.ok("logs TRIAL audit app --streams").out;
    let lines: Vec<_> = printed.lines().map(|line| line.splitn(3, ' ').last().unwrap()).collect();
    assert_eq!(lines, ["log/app s50 50", "log/audit s40 40", "log/app s20 20", "log/audit s10 10"]);
    world.run("logs TRIAL app nothing").exits(2).says("nothing has no log");

    let line = r#"{"level": "error"}"#;
    put(&world, "web", 0, &[line]);
    let mut terminal = Terminal::open(&world, "logs TRIAL app");
    assert_eq!(terminal.exit_status(), 0);
    assert!(
        terminal.shows(&format!("log/app web {line}")).bytes().contains(&format!("[31m{line}"))
    );
    assert!(world.ok("logs TRIAL app").out.ends_with(&format!(" log/app {line}\n")));
}
