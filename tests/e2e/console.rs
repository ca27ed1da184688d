//! The console, in a pseudo-terminal. The numbers are those in docs/recovery.md.

use nix::sys::signal::{Signal, kill};

use crate::logs::{HOSTILE, put};
use crate::support::*;

const ESCAPE: &str = "\x1b";
const SMALL: &str = "logs: [{name: app}]\nmsg_queues: [{name: jobs}]";

#[test]
fn from_plan_to_teardown() {
    let world = World::new();
    world.cloud.set(json!({"creation_seconds": 200}));
    let mut terminal = Terminal::open(
        &world,
        &format!("deploy {} --id TRIAL", project("baskets/shop.yaml").display()),
    );
    terminal.shows("Plan to deploy TRIAL").shows("32 to create");
    assert_eq!(world.cloud.writes(0), [""; 0]);
    terminal
        .press("y")
        .shows("deploying")
        .shows("AWS is creating the nodes")
        .shows("deploy done")
        .shows("_dashboards");
    assert_eq!(world.added("Instances").len(), 1);

    terminal
        .press("/catalog\r")
        .drops("✓ vpc/main")
        .press(":go search_domain/catalog\rc")
        .shows("Copied kibana");
    let kibana = world.output("search_domain/catalog", "kibana");
    let encoded = base64::Engine::encode(&base64::prelude::BASE64_STANDARD, &kibana);
    assert!(
        terminal.bytes().contains(&format!("\x1b]52;c;{encoded}"))
            && terminal.bytes().contains(&format!("\x1b]8;;{kibana}"))
    );

    put(&world, "web", 0, &["GET /health 200"]);
    terminal.press(":logs log/app\r").shows("GET /health 200");
    terminal
        .press("x:go log/app\r]]")
        .shows("retention_period: 7")
        .press("]")
        .shows("retention_days: 7");
    assert!(!terminal.screen().contains("MU-TOKEN") && !terminal.screen().contains("settings"));
    terminal.press("?").shows("Keys").press("q").closes("Keys");

    world.cloud.ask(
        "logs:PutRetentionPolicy",
        json!({"logGroupName": "TRIAL-APP", "retentionInDays": 365}),
    );
    terminal.press("R").shows("365 -> 7").press("y").shows("groom done");
    terminal
        .press("gX")
        .shows("Type shop to confirm")
        .shows("stopped and a final snapshot")
        .press("\x14")
        .shows("its volumes will be lost");
    terminal.drops("Planning").press("shop\r").shows("cleanup done").press("q");
    assert_eq!(terminal.exit_status(), 0);
    assert!(terminal.shows("TRIAL is cleaned").is_restored());
    world.assert_as_before();
}

#[test]
fn a_deploy_is_started_and_edited_from_the_console() {
    let world = World::new();
    world.basket(
        "parameters: [{name: days, default: 7, valid_values: [7, 30]}]\nlogs:\n- name: app\n  \
         retention_period: <%= days %>",
    );
    let mut terminal = Terminal::open(&world, "");
    terminal
        .shows("No deploys yet")
        .press("D")
        .shows("basket.yaml")
        .press("\r")
        .shows("days")
        .press("\t\t\x1b[C\r");
    terminal.shows("1 to create").press("y").shows("deploy done");
    let groups = || world.cloud.ask("logs:DescribeLogGroups", json!({}))["logGroups"].clone();
    assert_eq!(groups()[0]["retentionInDays"], 30);
    terminal
        .press("e")
        .shows("No mistakes")
        .press(&"\x1b[B".repeat(5))
        .press("- {nmae: more}")
        .shows("did you mean `name`?");
    terminal
        .press(&"\x7f".repeat(11))
        .press("name: more}")
        .shows("No mistakes")
        .press("\x13")
        .shows("Plan to groom")
        .shows("esc cancel")
        .press("y")
        .shows("groom done");
    assert_eq!(items(&groups()).len(), 2);
}

#[test]
fn the_operators_own_editor_is_a_key_away() {
    let mut world = World::with(SMALL);
    world.set("EDITOR", "sed -i s/jobs/tasks/");
    Terminal::open(&world, "")
        .shows("msg_queue/jobs")
        .press("e")
        .shows("name: jobs")
        .press("\x0f")
        .shows("name: tasks");
}

#[test]
fn a_failed_row_is_found_and_retried() {
    let world = World::new();
    world.cloud.refuse("sqs:CreateQueue", "OverLimit", "too many queues");
    world.deploy(SMALL, "").exits(1);
    world.cloud.mend();
    Terminal::open(&world, "").shows("too many queues").press("nr").shows("deploy done");
    assert_eq!(world.added("Queues").len(), 1);
}

#[test]
fn a_finished_run_is_replayed() {
    let world = World::with(SMALL);
    let mark = world.cloud.mark();
    assert_eq!(
        Terminal::open(&world, "watch TRIAL --replay")
            .shows("replay")
            .shows("deploy done")
            .press("q")
            .exit_status(),
        0
    );
    assert_eq!(world.cloud.mark(), mark);
}

#[test]
fn hazard_21_log_text_stays_text_on_the_screen() {
    let world = World::with(SMALL);
    put(&world, "web", 0, &[&"日本".repeat(30_000), HOSTILE]);
    let mut terminal = Terminal::open(&world, "");
    terminal
        .shows("log/app")
        .press("l")
        .shows("\\e[2J")
        .shows("more bytes")
        .shows("msg_queue/jobs");
    assert!(!terminal.bytes().contains("\x1b]52") && !terminal.bytes().contains(['\0', '\t']));
}

#[test]
fn hazard_22_a_hang_up_ends_the_viewer_and_not_the_run() {
    for sends_signal in [true, false] {
        let world = World::new();
        world.basket(SMALL);
        world.cloud.refuse("sqs:CreateQueue", "QueueDeletedRecently", "wait");
        let mut first =
            Terminal::open_as(&world, "deploy basket.yaml --id TRIAL --yes", sends_signal);
        first.shows("not ready for this yet").hang_up();
        assert_ne!(first.exit_status(), 101, "it panicked");
        let mut second = Terminal::open(&world, "watch TRIAL");
        second.shows("deploying");
        world.cloud.mend();
        assert_eq!(second.shows("deploy done").press("q").exit_status(), 0);
        assert!(second.bytes().contains("\x1b]9;"), "the end is announced");
        assert_eq!(world.added("Queues").len(), 1);
    }
}

#[test]
fn hazard_23_rapid_resizing_is_safe() {
    let world = World::with(SMALL);
    let mut terminal = Terminal::open(&world, "");
    terminal.shows("log/app");
    for (columns, rows) in [(0, 0), (1, 1), (20, 5), (300, 2), (2, 100), (160, 48)].repeat(5) {
        terminal.resize(columns, rows);
        terminal.press("j\t");
    }
    terminal.press("?");
    // crossterm holds back a key that comes in the same instant as a resize, until the next key.
    assert!(eventually(|| terminal.press("k").screen().contains("Keys")), "{}", terminal.screen());
    assert_eq!(terminal.press("q").closes("Keys").press("q").exit_status(), 0);
}

#[test]
fn hazard_24_sigterm_gives_the_terminal_back() {
    let world = World::with(SMALL);
    let mut terminal = Terminal::open(&world, "");
    assert!(!terminal.shows("log/app").is_restored());
    kill(terminal.pid(), Signal::SIGTERM).unwrap();
    assert_eq!(terminal.exit_status(), 1);
    assert!(terminal.shows("SIGTERM").is_restored());
}

#[test]
fn hazard_25_a_log_with_no_news_writes_nothing() {
    let world = World::with(SMALL);
    put(&world, "web", 0, &["the only line"]);
    let mut terminal = Terminal::open(&world, "");
    terminal.shows("log/app").press("l").shows("the only line");
    let after_polls = |count| {
        let mark = world.cloud.mark();
        assert!(eventually(|| world.cloud.mark() > mark + count));
        terminal.bytes().len()
    };
    // The first figures are news, and so is a new minute.
    assert!(eventually(|| after_polls(2) == after_polls(10)));
}

#[test]
fn hazard_26_only_the_typed_name_deletes() {
    let world = World::with(SMALL);
    let mark = world.cloud.mark();
    let mut terminal = Terminal::open(&world, "");
    terminal.shows("log/app").press("X").shows("Type trial to confirm");
    terminal
        .press("\r\t\r\x1b[200~trial\r\x1b[201~\ry\r")
        .shows("Not confirmed")
        .press(ESCAPE)
        .closes("to confirm");
    assert_eq!(world.cloud.writes(mark), [""; 0]);

    terminal.press("X").shows("Type trial to confirm");
    world.ok("deploy basket.yaml --id OTHER --yes");
    terminal.shows("OTHER").press("trial\r").shows("TRIAL: cleanup done");
    assert_eq!(world.added("Queues"), ["OTHER-JOBS"]);
}

#[test]
fn a_journal_that_cannot_be_read_does_not_stop_the_news_of_others() {
    let world = World::with(SMALL);
    std::fs::create_dir_all(world.path("home/deploys/UNREADABLE/journal.jsonl")).unwrap();
    let mut terminal = Terminal::open(&world, "");
    terminal.shows("cannot read").shows("msg_queue/jobs");
    world.groom_to(&format!("{SMALL}\nnotifiers: [{{name: news}}]"), "").exits(0);
    terminal.shows("notifier/news");
}
