//! The console does what the operator meant, in a pseudo-terminal of 80 by 24.

use crate::logs::put;
use crate::support::*;

const QUEUES: &str = "msg_queues: [{name: jobs}, {name: mail}]";

#[test]
fn a_teardown_of_a_row_takes_it_and_what_needs_it_and_no_more() {
    let world = World::with(
        "servers:\n- {name: web, size: t3.micro}\n- {name: other, size: t3.micro}\nmsg_queues:\n- \
         {name: jobs, dependencies: [{type: server, name: web}]}\n- {name: mail}",
    );
    let other = world.id("server/other");
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("t3.micro");
    assert!(!terminal.screen().contains("key_pair"), "what is implicit is folded away");
    terminal.press(":go server/web\rX").shows("Plan to tear down server/web and what needs it");
    terminal.shows("Deletes 2 resources from dev").press("trial\r").shows("cleanup done");
    assert_eq!(world.added("Queues"), ["TRIAL-MAIL"]);
    assert_eq!(world.added("Instances"), [other]);
}

#[test]
fn a_production_teardown_does_not_take_the_word_of_a_dev_one() {
    let world = World::new();
    world.deploy(QUEUES, "-e prod").exits(0);
    let (mark, mut terminal) = (world.cloud.mark(), Terminal::open_small(&world, ""));
    terminal.shows("PRODUCTION").press("X").shows("Deletes 2 resources from prod, 2 with data");
    terminal.press("trial\r").shows("Not confirmed. Type trial-prod");
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    terminal.press("-prod\r").shows("cleanup done");
    world.assert_as_before();
}

#[test]
fn what_is_typed_after_the_key_that_closes_a_dialog_is_not_run() {
    let mut world = World::with(QUEUES);
    // However busy the machine, these keys come before the typing counts as paused.
    world.set("MUDECK_TIME_SCALE", 100);
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("msg_queue/jobs").press("?").shows("Keys").press("quit tX\r");
    terminal.shows("that was ignored").press("\x1b[B").shows("› msg_queue/jobs");
    assert!(!terminal.bytes().contains("Theme") && !terminal.bytes().contains("tear down"));
    assert_eq!(terminal.press("\x03").exit_status(), 0);
}

#[test]
fn a_refusal_names_the_key_that_lifts_it() {
    let world = World::with("msg_queues: [{name: jobs, protect: true}]");
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("msg_queue/jobs").press("X").shows("press space on msg_queue/jobs");
    assert!(!terminal.screen().contains("--"), "{}", terminal.screen());
    terminal.press("\x10").shows("Deletes 1 resource").press("trial\r").shows("cleanup done");
    world.assert_as_before();
}

#[test]
fn a_groom_says_that_the_basket_on_disk_differs_and_a_key_uses_it() {
    let world = World::with(QUEUES);
    world.basket("msg_queues: [{name: jobs}, {name: mail}, {name: more}]");
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("msg_queue/jobs").press("R").shows("ctrl-f").shows("No changes");
    terminal.press("\x06").shows("+ create  msg_queue/more").press("y").shows("groom done");
    assert_eq!(world.added("Queues").len(), 3);
}

#[test]
fn a_plan_is_searched_and_unfolded_and_enter_does_not_approve_it() {
    let world = World::new();
    world.basket("logs: [{name: jobs-old}]\nmsg_queues: [{name: jobs}]");
    let mut terminal = Terminal::open_small(&world, "deploy basket.yaml --id TRIAL");
    terminal.shows("Plan to deploy TRIAL").shows("log/jobs-old").press("/queue\r");
    terminal.drops("log group").press("\x1b").shows("log group").drops("TRIAL-JOBS");
    terminal.press("\r").shows("TRIAL-JOBS");
    assert_eq!(world.cloud.writes(0), [""; 0]);
    terminal.press("y").shows("deploy done").press("/jobs").shows("› msg_queue/jobs");
}

#[test]
fn the_history_shows_what_changed_and_goes_back() {
    let basket = |days| format!("logs: [{{name: app, retention_period: {days}}}]");
    let world = World::with(&basket(30));
    world.groom_to(&basket(7), "").exits(0);
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("7 days").press("H").shows("rev 1").press("jv");
    terminal.shows("+logs: [{name: app, retention_period: 7}]").press("q").closes("From revision");
    terminal.press("b").shows("Plan to take TRIAL back to revision 1").shows("7 -> 30");
    terminal.press("y").shows("groom done").shows("rev 3").shows("30 days");
    let groups = world.cloud.ask("logs:DescribeLogGroups", json!({}));
    assert_eq!(groups["logGroups"][0]["retentionInDays"], 30);
}

#[test]
fn a_log_takes_the_focus_goes_back_in_time_and_hides_what_does_not_match() {
    let world = World::with("logs: [{name: app}]");
    put(&world, "web-1", 3 * 3600, &["the first timeout"]);
    put(&world, "web-2", 0, &["a timeout", "all is well"]);
    let mut terminal = Terminal::open_small(&world, "");
    terminal.shows("log/app").press("l").shows("web-2 all is well");
    assert!(!terminal.screen().contains("the first"));
    terminal.press("-").shows("web-1 the first timeout");
    terminal.press("/timeout\r").drops("all is well").shows("2 of 3");
}

#[test]
fn the_closing_report_fits_the_terminal() {
    let queues: Vec<_> = (0..30).map(|number| format!("{{name: queue-{number}}}")).collect();
    let site = "outputs: {site: \"https://shop.example.com\"}";
    let world = World::with(&format!("{site}\nmsg_queues: [{}]", queues.join(", ")));
    let mut terminal = Terminal::open_small(&world, "watch TRIAL");
    assert_eq!(terminal.shows("https://shop.example.com").press("q").exit_status(), 0);
    // The first line has not scrolled away, and the last is there.
    terminal.shows("TRIAL is ready").shows("https://shop.example.com");
    terminal.shows("more in `mudeck status TRIAL`").shows("mudeck cleanup TRIAL");
}
