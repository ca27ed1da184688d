//! A worker that freezes, and a store that cannot be reached.

use nix::sys::signal::Signal;

use super::{CODE, FUNCTION};
use crate::support::*;

/// Stops the first operator's worker in the middle of a create, and has the colleague resume.
pub fn take_over_from_a_frozen_worker(world: &World, colleague: &Operator) {
    world.write("code/main.py", CODE);
    world.freeze_after("iam:CreateRole");
    world.deploy(&format!("{FUNCTION}\nmsg_queues: [{{name: jobs}}]"), "--detach").exits(0);
    world.cloud.await_freeze();
    world.signal_workers(Signal::SIGSTOP);
    world.cloud.mend();
    world.run_shell("rm -r code").exits(0);
    colleague.ok("resume TRIAL").says("Waiting").says("any call that it sent has arrived");
    assert_eq!((world.added("Roles").len(), world.added("Functions").len()), (1, 1));
}

pub fn wake_the_frozen_worker(world: &World) {
    let (mark, history) = (world.cloud.mark(), world.ok("history TRIAL --json").json());
    assert_eq!(world.workers().len(), 1);
    world.signal_workers(Signal::SIGCONT);
    world.await_no_worker();
    assert_eq!(world.cloud.writes(mark), [""; 0]);
    assert_eq!(world.ok("history TRIAL --json").json(), history);
    assert_eq!(world.status()["state"], "ready");
}

#[test]
fn a_frozen_worker_is_replaced_and_writes_nothing_when_it_wakes() {
    let team = Team::new();
    take_over_from_a_frozen_worker(&team, &team.colleague);
    team.colleague.await_no_worker();
    let before = team.versions();
    wake_the_frozen_worker(&team);
    assert_eq!(team.versions(), before);
    team.assert_settled();
    team.assert_cleans_up();
}

#[test]
fn a_cleanup_takes_over_from_a_dead_worker_and_finds_what_it_made() {
    let team = Team::new();
    team.freeze_after("ec2:CreateVpc");
    team.deploy("vpcs: [{name: main, availability_zones: [us-east-1a]}]", "--detach").exits(0);
    team.cloud.await_freeze();
    team.signal_workers(Signal::SIGKILL);
    team.cloud.mend();
    team.colleague.ok("cleanup TRIAL --yes").says("for a sign of life");
    team.assert_as_before();
}

#[test]
fn a_run_holds_while_its_store_cannot_be_reached() {
    let team = Team::new();
    team.basket("msg_queues: [{name: jobs}]\nlogs: [{name: app}]");
    team.storage.fault(json!({
        "do": "error",
        "action": "s3:PutObject",
        "holding": "journals/",
        "skip": 1,
        "times": -1,
        "code": "SlowDown",
        "status": 503,
    }));
    let line = "exec \"$MUDECK\" deploy basket.yaml --id TRIAL --yes --foreground >said 2>&1";
    let mut deploy = team.shell(line).spawn().unwrap();
    let said = || std::fs::read_to_string(team.path("said")).unwrap_or_default();
    let has_said = eventually(|| said().contains("the store cannot be reached"));
    let writes = team.cloud.writes(0);
    team.storage.mend();
    assert!(deploy.wait().unwrap().success() && has_said, "{}", said());
    assert_eq!(writes, [""; 0]);
    assert_eq!(team.added("Queues").len(), 1);
    team.colleague.ok("watch TRIAL").says("the run holds");
}
