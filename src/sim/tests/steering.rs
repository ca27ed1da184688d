//! A second process steers a run that is under way.

use std::time::Duration;

use mudeck_app::status::DeployState;
use mudeck_model::{Event, Outcome};
use tokio::time::sleep;

use super::scenario::*;
use crate::{Command, Conditions, Simulation, simulate};

async fn wait_for_the_end(sim: &Simulation) {
    while sim.status().await.unwrap().is_live() {
        sleep(Duration::from_millis(100)).await;
    }
}

/// Deploys while the tables cannot be filled, and after `delay` mends that and retries. Returns
/// when the first run ended.
fn retry_after(delay: Duration) -> Duration {
    let test = async |sim: &Simulation| {
        sim.cloud().denied.push("table:Fill".into());
        let deploy = async {
            sim.run(&runs()[0]).await.unwrap();
            sim.world.began.elapsed()
        };
        let retry = async {
            sleep(delay).await;
            sim.cloud().denied.clear();
            sim.run(&Command::Retry).await.unwrap();
        };
        let (ended, ()) = tokio::join!(deploy, retry);
        wait_for_the_end(sim).await;
        check(sim, 0).await;
        ended
    };
    simulate(1, Conditions::CALM, test).unwrap()
}

#[test]
fn a_retry_takes_effect_however_close_it_comes_to_the_end_of_the_run() {
    let end = retry_after(Duration::from_secs(600));
    for early in (0..150).step_by(3) {
        retry_after(end - Duration::from_millis(early));
    }
}

#[test]
fn a_resume_of_a_live_run_tells_watchers_that_another_worker_follows() {
    let test = async |sim: &Simulation| {
        let resume = async {
            sleep(Duration::from_secs(2)).await;
            sim.run(&Command::Resume).await.unwrap();
        };
        let (deployed, ()) = tokio::join!(async { sim.run(&runs()[0]).await }, resume);
        deployed.unwrap();
        let ends = journal(sim).await.into_iter().filter_map(|entry| match entry.event {
            Event::RunEnded(end) => Some((end.outcome, end.handed_over)),
            _ => None,
        });
        assert_eq!(ends.collect::<Vec<_>>(), [(Outcome::Paused, true), (Outcome::Done, false)]);
        assert_state(sim, DeployState::Ready).await;
    };
    simulate(1, Conditions::CALM, test).unwrap();
}
