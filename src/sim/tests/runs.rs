//! Whole runs that nobody kills.

use mudeck_app::queries::{PlanRequest, PowerRequest};
use mudeck_app::status::DeployState;
use mudeck_model::{DeployId, Event, Power, RefusalCause};
use serde_json::json;

use super::scenario::*;
use crate::cloud::NewObject;
use crate::{Command, Conditions, ID, Simulation, simulate};

/// The journal and the cloud's calls of a whole life.
fn transcript(seed: u64) -> String {
    let life = async |sim: &Simulation| {
        for run in 0..3 {
            run_and_check(sim, run).await;
        }
        let journal = json!(journal(sim).await);
        format!("{journal} {:?}", sim.cloud().writes)
    };
    simulate(seed, Conditions::ROUGH, life).unwrap()
}

#[test]
fn the_same_seed_gives_the_same_run_and_no_secret_is_journalled() {
    for seed in 0..20 {
        let first = transcript(seed);
        assert!(first == transcript(seed), "seed {seed}");
        assert!(!first.contains("hunter"));
    }
    assert!(transcript(1) != transcript(2));
}

#[test]
fn rough_conditions_bring_throttling_lost_replies_and_lag() {
    let all: String = (0..10).map(transcript).collect();
    for sign in ["Throttled", "(no answer)", "waiting for it to become visible"] {
        assert!(all.contains(sign), "no `{sign}`");
    }
}

#[test]
fn a_strangers_object_blocks_a_deletion_and_is_named_and_left() {
    in_calm(async |sim| {
        run_and_check(sim, 0).await;
        let network =
            sim.cloud().existing().find(|object| object.kind == "network").unwrap().id.clone();
        let lodger = NewObject { kind: "lodger", uses: vec![network], ..NewObject::default() };
        let lodger = sim.cloud().create(lodger).unwrap();
        sim.run(&Command::Cleanup).await.unwrap();
        let status = sim.status().await.unwrap();
        assert_eq!(status.state(), DeployState::Failed);
        assert!(status.rows["network/main"].message.contains(&format!("blocked by {lodger}")));

        sim.cloud().delete("lodger", &lodger).unwrap();
        sim.run(&Command::Retry).await.unwrap();
        assert_eq!(contents(sim), ["grant", "snapshot jobs", "snapshot web"]);
    });
}

#[test]
fn a_name_that_a_stranger_has_is_refused_by_the_plan() {
    in_calm(async |sim| {
        let id = Some("TRIAL-ORDERS".to_owned());
        let theirs = NewObject { kind: "table", id, settings: json!({}), ..NewObject::default() };
        sim.cloud().create(theirs).unwrap();
        let plan = sim.plan(&runs()[0]).await.unwrap().order.approval.plan;
        assert_eq!(plan.refusals[0].cause, RefusalCause::NameTaken);
        assert!(sim.run(&runs()[0]).await.is_err());
        assert!(sim.cloud().writes.is_empty());
    });
}

#[test]
fn nothing_is_sent_that_a_failed_append_kept_out_of_the_journal() {
    for appends in 1..15 {
        in_calm(async |sim| {
            *sim.world.appends_left.lock() = Some(appends);
            let error = sim.run(&runs()[0]).await.unwrap_err();
            assert!(error.to_string().contains("the store is full"), "{error}");
            let entries = journal(sim).await;
            let announced =
                entries.iter().filter(|entry| matches!(entry.event, Event::Writing { .. }));
            assert!(sim.cloud().writes.len() <= announced.count());

            *sim.world.appends_left.lock() = None;
            sim.run(&Command::Resume).await.unwrap();
            check(sim, 0).await;
        });
    }
}

#[test]
fn a_kind_that_declares_power_is_stopped_and_a_groom_starts_it() {
    in_calm(async |sim| {
        run_and_check(sim, 0).await;
        let stop = |name: &str| {
            let (id, resources) = (DeployId::from_stored(ID), vec![name.to_owned()]);
            Command::Plan(Box::new(PlanRequest::Power(PowerRequest {
                id,
                resources,
                power: Power::Stop,
            })))
        };
        assert!(sim.run(&stop("orders")).await.is_err());
        sim.run(&stop("jobs")).await.unwrap();
        assert!(
            contents(sim).contains(&"machine machine/jobs running=false size=small".to_owned())
        );
        sim.run(&Command::Groom(FIRST.into())).await.unwrap();
        check(sim, 0).await;
    });
}
