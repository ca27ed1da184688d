//! A deploy, a groom and a cleanup, each killed at every one of its kill points.

use std::panic::{catch_unwind, resume_unwind};
use std::time::Duration;

use mudeck_app::status::DeployState;
use mudeck_model::Outcome;

use super::scenario::*;
use crate::{Command, Conditions, Simulation, simulate};

#[derive(Clone, Copy, Debug)]
enum Recovery {
    Resume,
    Cleanup,
}

async fn runs_before(sim: &Simulation, run: usize) {
    add_strangers(sim);
    for command in &runs()[..run] {
        sim.run(command).await.unwrap();
    }
}

/// What an operator does who wants the killed run to be seen through.
async fn resume(sim: &Simulation, run: usize) {
    let ledger = sim.status().await.unwrap().ledger;
    if ledger.run.run as usize <= run {
        sim.run(&runs()[run]).await.unwrap();
    } else if ledger.outcome != Some(Outcome::Done) {
        sim.run(&Command::Resume).await.unwrap();
    }
    check(sim, run).await;
}

async fn clean_up(sim: &Simulation) {
    if !journal(sim).await.is_empty() {
        sim.run(&Command::Cleanup).await.unwrap();
        assert_state(sim, DeployState::Cleaned).await;
    }
    // A call that the killed process sent could still have been on its way.
    tokio::time::sleep(Duration::from_secs(1)).await;
    let mut left = contents(sim);
    left.retain(|line| line != "grant" && !line.starts_with("snapshot"));
    assert_eq!(left, [""; 0]);
}

fn kill_at(seed: u64, run: usize, point: u32, recovery: Recovery) {
    let trial = async |sim: &Simulation| {
        runs_before(sim, run).await;
        assert_eq!(sim.run_until_killed(&runs()[run], Some(point)).await.unwrap(), point + 1);
        assert_nothing_is_unrecorded(sim).await;
        match recovery {
            Recovery::Resume => resume(sim, run).await,
            Recovery::Cleanup => clean_up(sim).await,
        }
        assert_eq!(strangers(sim), 2);
    };
    simulate(seed, Conditions::ROUGH, trial).unwrap();
}

fn kill_at_every_point(run: usize, recovery: Recovery) {
    for seed in seeds() {
        let unkilled = async |sim: &Simulation| {
            runs_before(sim, run).await;
            run_and_check(sim, run).await
        };
        let points = simulate(seed, Conditions::ROUGH, unkilled).unwrap();
        println!("seed {seed}: run {run} has {points} kill points");
        assert!(points > 50);
        for point in 0..points {
            if let Err(panic) = catch_unwind(|| kill_at(seed, run, point, recovery)) {
                println!("that was kill_at({seed}, {run}, {point}, Recovery::{recovery:?})");
                resume_unwind(panic);
            }
        }
    }
}

#[test]
fn a_killed_deploy_is_resumed() {
    kill_at_every_point(0, Recovery::Resume);
}

#[test]
fn a_killed_deploy_is_cleaned_up() {
    kill_at_every_point(0, Recovery::Cleanup);
}

#[test]
fn a_killed_groom_is_resumed() {
    kill_at_every_point(1, Recovery::Resume);
}

#[test]
fn a_killed_groom_is_cleaned_up() {
    kill_at_every_point(1, Recovery::Cleanup);
}

#[test]
fn a_killed_cleanup_is_resumed() {
    kill_at_every_point(2, Recovery::Resume);
}

#[test]
fn a_killed_cleanup_is_planned_again() {
    kill_at_every_point(2, Recovery::Cleanup);
}
