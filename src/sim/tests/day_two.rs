//! Renames and saved plans, with kills.

use std::sync::Arc;

use mudeck_app::queries::saved::SavedPlan;
use mudeck_app::queries::{GroomRequest, PlanRequest};
use mudeck_app::status::DeployState;
use mudeck_engine::plan::GroomScope;
use mudeck_model::{DeployId, Outcome, Refusal, RefusalCause};

use super::scenario::*;
use crate::simulation::files;
use crate::{Command, Conditions, ID, Object, Simulation, simulate};

/// `FIRST`, with a network, a machine and a table under new names.
const RENAMED: &str = "
appname: trial
networks: [{name: core, renamed_from: main, ports: [22, 80]}]
machines:
- {name: front, renamed_from: web, network: core, script: hunter2}
- {name: jobs, network: core}
tables:
- {name: sales, renamed_from: orders, rows: first}
- {name: spare}
generate_passwords: [{itemname: admin}]
";

fn serials(sim: &Simulation) -> Vec<u32> {
    sim.cloud().existing().map(|object| object.serial).collect()
}

fn renamed_contents() -> Vec<String> {
    let renamed = |line: &&str| {
        line.replace("/main", "/core").replace("/web", "/front").replace("/orders", "/sales")
    };
    let mut lines: Vec<_> = AFTER[0].iter().map(renamed).collect();
    lines.sort();
    lines
}

/// Kills a command that follows the first run at one in `stride` of its kill points.
fn after_each_kill(
    stride: usize,
    command: impl AsyncFn(&Simulation) -> Command,
    test: impl AsyncFn(&Simulation),
) {
    for point in (0..).step_by(stride) {
        let trial = async |sim: &Simulation| {
            add_strangers(sim);
            sim.run(&runs()[0]).await.unwrap();
            let points = sim.run_until_killed(&command(sim).await, Some(point)).await.unwrap();
            println!("killed at {point}");
            assert_nothing_is_unrecorded(sim).await;
            test(sim).await;
            assert_eq!(strangers(sim), 2);
            points > point
        };
        if !simulate(1, Conditions::ROUGH, trial).unwrap() {
            return assert!(point > 10, "it has only {point} kill points");
        }
    }
}

/// Resumes the second run, or starts it if it had not begun.
async fn see_through(sim: &Simulation, command: &Command) {
    let ledger = sim.status().await.unwrap().ledger;
    if ledger.run.run == 1 {
        sim.run(command).await.unwrap();
    } else if ledger.outcome != Some(Outcome::Done) {
        sim.run(&Command::Resume).await.unwrap();
    }
    assert_state(sim, DeployState::Ready).await;
}

fn rename() -> Command {
    Command::Groom(RENAMED.into())
}

#[test]
fn a_killed_rename_is_resumed_with_the_same_objects() {
    after_each_kill(
        1,
        async |_| rename(),
        async |sim| {
            let before = serials(sim);
            see_through(sim, &rename()).await;
            assert_eq!((serials(sim), contents(sim)), (before, renamed_contents()));
            assert!(!sim.plan(&rename()).await.unwrap().order.approval.plan.has_changes());
        },
    );
}

#[test]
fn a_killed_rename_is_undone_by_the_old_basket() {
    after_each_kill(
        1,
        async |_| rename(),
        async |sim| {
            let before = serials(sim);
            // A call that the killed process sent could still be on its way.
            tokio::time::sleep(std::time::Duration::from_secs(1)).await;
            sim.run(&Command::Groom(FIRST.into())).await.unwrap();
            check(sim, 0).await;
            assert_eq!(serials(sim), before);
        },
    );
}

#[test]
fn a_killed_rename_is_cleaned_up() {
    after_each_kill(
        1,
        async |_| rename(),
        async |sim| {
            sim.run(&Command::Cleanup).await.unwrap();
            assert_state(sim, DeployState::Cleaned).await;
            let kinds = contents(sim);
            let kinds: Vec<_> = kinds.iter().filter_map(|line| line.split(' ').next()).collect();
            assert_eq!(kinds, ["grant", "snapshot", "snapshot"]);
        },
    );
}

#[test]
fn a_new_name_does_not_lift_the_stored_baskets_protection() {
    let basket = |keys: &str| format!("appname: trial\ntables: [{{name: spare}}, {{{keys}}}]");
    for renamed in ["name: Audit", "name: trail, renamed_from: audit"] {
        in_calm(async |sim| {
            sim.run(&Command::Deploy(basket("name: audit"))).await.unwrap();
            // This stores the protection, and leaves the table's record and tags as they are.
            let request = GroomRequest {
                id: DeployId::from_stored(ID),
                files: Some(files(&basket("name: audit, protect: true"))),
                scope: GroomScope { only: vec!["spare".into()], ..GroomScope::default() },
                ..GroomRequest::default()
            };
            sim.run(&Command::Plan(Box::new(PlanRequest::Groom(request)))).await.unwrap();
            let replaced = Command::Groom(basket(&format!("{renamed}, key: date")));
            let refusals = sim.plan(&replaced).await.unwrap().order.approval.plan.refusals;
            assert_eq!(refusals[0].cause, RefusalCause::Protected);
        });
    }
}

/// The command that applies a plan which has been through its file.
async fn saved(sim: &Simulation, command: &Command) -> Command {
    let (backend, proposal) = (sim.backend(), sim.plan(command).await.unwrap());
    let file = SavedPlan::save(&backend, proposal).await.unwrap();
    assert!(!String::from_utf8_lossy(&file).contains("hunter"));
    let plan = SavedPlan::open(&sim.backend(), &file).await.unwrap();
    Command::Plan(Box::new(PlanRequest::Saved(Arc::new(plan))))
}

async fn assert_stale(sim: &Simulation, command: &Command, reason: &str) {
    let refusals = sim.plan(command).await.unwrap().order.approval.plan.refusals;
    let says_why = |it: &Refusal| it.cause == RefusalCause::Stale && it.message.contains(reason);
    assert!(refusals.iter().any(says_why), "{refusals:?}");
    let writes = sim.cloud().writes.len();
    assert!(sim.run(command).await.is_err());
    assert_eq!(sim.cloud().writes.len(), writes);
}

#[test]
fn a_saved_plan_that_is_killed_ends_as_the_groom_would() {
    // `kills.rs` tries every point of the same run.
    after_each_kill(
        7,
        async |sim| saved(sim, &runs()[1]).await,
        async |sim| {
            see_through(sim, &runs()[1]).await;
            check(sim, 1).await;
        },
    );
}

#[test]
fn a_saved_plan_is_applied_once() {
    for seed in 0..10 {
        let life = async |sim: &Simulation| {
            for run in 0..2 {
                let command = saved(sim, &runs()[run]).await;
                sim.run(&command).await.unwrap();
                check(sim, run).await;
                assert_stale(sim, &command, "has moved on").await;
            }
        };
        simulate(seed, Conditions::ROUGH, life).unwrap();
    }
}

#[test]
fn a_saved_rename_keeps_the_objects() {
    in_calm(async |sim| {
        run_and_check(sim, 0).await;
        let before = serials(sim);
        sim.run(&saved(sim, &rename()).await).await.unwrap();
        assert_eq!((serials(sim), contents(sim)), (before, renamed_contents()));
    });
}

#[test]
fn a_saved_plan_is_stale_after_drift_or_a_new_protection() {
    in_calm(async |sim| {
        run_and_check(sim, 0).await;
        let command = saved(sim, &runs()[1]).await;
        let is_jobs = |it: &&Object| it.tags.values().any(|tag| tag == "machine/jobs");
        let jobs = sim.cloud().existing().find(is_jobs).unwrap().id.clone();
        let resize = |size: &str| {
            sim.cloud().change("machine", &jobs, |it| it.settings["size"] = size.into()).unwrap()
        };
        resize("medium");
        assert_stale(sim, &command, "machine/jobs has drifted: size").await;
        resize("small");

        let protect = |it: &mut Object| drop(it.tags.insert("MU-PROTECT".into(), "true".into()));
        sim.cloud().change("table", "TRIAL-SPARE", protect).unwrap();
        assert_stale(sim, &command, "protected").await;
    });
}
