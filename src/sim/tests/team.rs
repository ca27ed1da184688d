//! Several machines with clocks that disagree share a team's store, over a network that fails.

use std::panic::{catch_unwind, resume_unwind};
use std::time::Duration;

use mudeck_app::queries::{DeployRequest, PlanRequest};
use mudeck_app::status::{DeployState, Follower, listings};
use mudeck_app::worker;
use mudeck_basket::Inputs;
use mudeck_model::clock::{minutes, seconds};
use mudeck_model::{DeployId, Event, Outcome};
use tokio::time::sleep;

use super::scenario::*;
use crate::provider::REGION;
use crate::simulation::files;
use crate::{Command, Conditions, ID, Mishap, Simulation, simulate};

fn in_team<T>(seed: u64, test: impl AsyncFnOnce(&Simulation) -> T) -> T {
    let in_team = async |sim: &Simulation| {
        sim.share_a_store().await.unwrap();
        add_strangers(sim);
        let result = test(sim).await;
        assert_eq!(strangers(sim), 2);
        result
    };
    simulate(seed, Conditions::ROUGH, in_team).unwrap()
}

/// Tries one of the three runs with each of its kill points, or a sample unless `MUDECK_KILLS=all`.
fn at_many_points(test: impl AsyncFn(&Simulation, usize, u32) + std::panic::RefUnwindSafe) {
    let stride = if std::env::var("MUDECK_KILLS").as_deref() == Ok("all") { 1 } else { 17 };
    for (seed, run) in seeds().flat_map(|seed| (0..3).map(move |run| (seed, run))) {
        let before = async |sim: &Simulation| {
            for command in &runs()[..run] {
                sim.run(command).await.unwrap();
            }
        };
        let points = in_team(seed, async |sim| {
            before(sim).await;
            run_and_check(sim, run).await
        });
        assert!(points > 50);
        for point in (seed as u32 % stride as u32..points).step_by(stride) {
            let trial = async |sim: &Simulation| {
                before(sim).await;
                test(sim, run, point).await;
            };
            if let Err(panic) = catch_unwind(std::panic::AssertUnwindSafe(|| in_team(seed, trial)))
            {
                println!("that was seed {seed}, run {run}, point {point}");
                resume_unwind(panic);
            }
        }
    }
}

/// What a colleague does who wants the run to be seen through.
async fn see_through(sim: &Simulation, run: usize) {
    let ledger = sim.status().await.unwrap().ledger;
    if ledger.run.run as usize <= run {
        sim.run(&runs()[run]).await.unwrap();
    } else if ledger.outcome != Some(Outcome::Done) {
        sim.run(&Command::Resume).await.unwrap();
    }
}

#[test]
fn a_colleague_sees_a_killed_run_through() {
    at_many_points(async |sim, run, point| {
        sim.run_until_killed(&runs()[run], Some(point)).await.unwrap();
        // A segment that it had sent may still be on its way.
        sleep(seconds(15)).await;
        assert_nothing_is_unrecorded(sim).await;
        see_through(sim, run).await;
        check(sim, run).await;
    });
}

#[test]
fn a_frozen_worker_that_wakes_during_its_successors_run_writes_nothing() {
    at_many_points(async |sim, run, point| {
        sim.run_with(&runs()[run], Some((point, Mishap::Frozen))).await.unwrap();
        sleep(seconds(15)).await;
        let first = sim.status().await.unwrap().ledger;
        if first.run.run as usize > run && first.outcome == Some(Outcome::Done) {
            return;
        }
        let wake = async {
            let (backend, id) = (sim.backend(), DeployId::from_stored(ID));
            let (mut follower, mut status) = Follower::open(&backend, &id).await.unwrap();
            while status.ledger.run.pid == first.run.pid {
                sleep(seconds(1)).await;
                follower.update(&mut status, |_, _| {}).await.unwrap();
            }
            sim.thaw();
        };
        tokio::join!(see_through(sim, run), wake);
        sleep(minutes(5)).await;
        assert_eq!(sim.late_writes(), [""; 0]);
        check(sim, run).await;
    });
}

#[test]
fn a_run_that_is_cut_off_from_the_store_holds_and_then_goes_on() {
    at_many_points(async |sim, run, point| {
        let watch = async {
            // By now a write that was journalled before the cut has been answered.
            while !sim.is_anyone_cut_off() && sim.world.began.elapsed() < minutes(30) {
                sleep(seconds(1)).await;
            }
            sleep(seconds(35)).await;
            let writes = sim.cloud().writes.len();
            sleep(minutes(8)).await;
            assert_eq!(sim.cloud().writes.len(), writes);
            assert_nothing_is_unrecorded(sim).await;
        };
        let command = &runs()[run];
        let cut = sim.run_with(command, Some((point, Mishap::CutOff(minutes(10)))));
        let (ran, ()) = tokio::join!(cut, watch);
        // Before it has the lease, a command gives up and says why.
        if let Err(error) = ran {
            assert!(format!("{error:#}").contains("cannot reach the store"), "{error:#}");
            sleep(minutes(2)).await;
            see_through(sim, run).await;
        }
        check(sim, run).await;
    });
}

#[test]
fn an_outage_is_told_in_the_journal_once_it_is_over() {
    in_team(1, async |sim| {
        sim.run_with(&runs()[0], Some((60, Mishap::CutOff(minutes(90))))).await.unwrap();
        check(sim, 0).await;
        let is_told = |event: &Event| match event {
            Event::Held { reason } => reason.contains("store cannot be reached"),
            _ => false,
        };
        assert!(journal(sim).await.iter().any(|entry| is_told(&entry.event)));
    });
}

#[test]
fn a_frozen_worker_that_nobody_replaced_goes_on() {
    in_team(1, async |sim| {
        sim.run_with(&runs()[0], Some((60, Mishap::Frozen))).await.unwrap();
        sleep(minutes(2)).await;
        assert_state(sim, DeployState::Interrupted).await;
        sim.thaw();
        sleep(minutes(10)).await;
        if sim.status().await.unwrap().state() == DeployState::Failed {
            sim.run(&Command::Retry).await.unwrap();
        }
        check(sim, 0).await;
    });
}

#[test]
fn a_living_worker_is_never_replaced_and_can_be_paused_from_elsewhere() {
    in_team(1, async |sim| {
        sim.cloud().denied.push("table:Fill".into());
        let (id, deploy) = (DeployId::from_stored(ID), &runs()[0]);
        let colleague = async {
            while !sim.status().await.unwrap().is_live() {
                sleep(Duration::from_millis(100)).await;
            }
            let backend = sim.backend();
            let store = &backend.access.store;
            assert!(store.try_lease(&id).await.unwrap().is_none());
            worker::pause(&backend, &id).await.unwrap()
        };
        let (ran, state) = tokio::join!(sim.run(deploy), colleague);
        assert_eq!((ran.is_ok(), state), (true, DeployState::Paused));
        sim.cloud().denied.clear();
        sim.run(&Command::Resume).await.unwrap();
        check(sim, 0).await;
    });
}

#[test]
fn the_journal_has_one_time_whatever_the_machines_clocks_say() {
    in_team(1, async |sim| {
        for run in 0..3 {
            run_and_check(sim, run).await;
        }
        let entries = journal(sim).await;
        assert!(entries.windows(2).all(|pair| pair[1].at + seconds(3) > pair[0].at));
        assert!(entries[entries.len() - 1].at < entries[0].at + sim.world.began.elapsed());
    });
}

#[test]
fn machines_that_deploy_one_app_at_once_make_one_deploy() {
    let inputs = Inputs { environment: "dev".into(), region: REGION.into(), ..Inputs::default() };
    let request = DeployRequest { files: files(FIRST), inputs, ..DeployRequest::default() };
    let deploy = &Command::Plan(Box::new(PlanRequest::Deploy(request)));
    for seed in 1..=30 {
        in_team(seed, async |sim| {
            let after = async |delay, mishap| {
                sleep(Duration::from_millis(delay)).await;
                sim.run_with(deploy, mishap).await.is_ok()
            };
            // In some, one of them dies with the claim in its hand.
            let mishap = (seed > 15).then(|| (seed as u32 - 15, Mishap::Killed));
            tokio::join!(after(0, mishap), after(seed * 10, None), after(seed * 40, None));
            let deploys = listings(&sim.backend()).await.unwrap();
            assert_eq!(deploys.len(), 1, "seed {seed}");
            assert!(mishap.is_some() || contents(sim) == AFTER[0], "seed {seed}");
        });
    }
}
