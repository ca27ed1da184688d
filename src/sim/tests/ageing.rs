//! A deploy that is groomed for years costs little more than a new one.

use mudeck_app::report::events::event_views;
use mudeck_app::report::json;
use mudeck_app::status::{DeployState, Follower, Status};
use mudeck_model::{DeployId, RowState};
use mudeck_store::Store;

use super::scenario::*;
use crate::{Command, ID};

fn many_tables(count: usize) -> String {
    let tables: Vec<_> = (0..count).map(|number| format!("{{name: t{number}}}")).collect();
    format!("appname: trial\ntables: [{}]", tables.join(", "))
}

#[test]
fn a_groom_with_no_change_adds_under_2_kb_however_big_the_deploy() {
    in_calm(async |sim| {
        sim.run(&Command::Deploy(many_tables(100))).await.unwrap();
        for _ in 0..3 {
            let (before, writes) = (sim.world.store.bytes(), sim.cloud().writes.len());
            sim.run(&Command::Groom(many_tables(100))).await.unwrap();
            assert_state(sim, DeployState::Ready).await;
            assert!(
                sim.world.store.bytes() - before < 2000,
                "{}",
                sim.world.store.bytes() - before
            );
            assert_eq!(sim.cloud().writes.len(), writes);
        }
    });
}

#[test]
fn viewers_still_get_a_numbered_event_for_each_row_of_such_a_groom() {
    in_calm(async |sim| {
        sim.run(&Command::Deploy(many_tables(3))).await.unwrap();
        let (mut follower, mut status) =
            Follower::open(&sim.backend(), &DeployId::from_stored(ID)).await.unwrap();
        let (last, mut events) = (status.ledger.seq, Vec::new());
        sim.run(&Command::Groom(many_tables(3))).await.unwrap();
        follower
            .update(&mut status, |before, entry| events.extend(event_views(before, entry)))
            .await
            .unwrap();
        let events = serde_json::json!(events);
        let field = |name: &str| {
            events.as_array().unwrap().iter().map(|event| event[name].clone()).collect::<Vec<_>>()
        };
        assert_eq!(field("seq"), (last + 1..=last + 6).collect::<Vec<_>>());
        assert_eq!(field("part")[1..5], ["grant/tables", "table/t0", "table/t1", "table/t2"]);
        assert_eq!((status.progress(), status.ledger.run.approval.revision), ((4, 4), 2));
    });
}

#[test]
fn such_a_groom_still_fails_on_what_it_finds_changed_and_can_be_retried() {
    in_calm(async |sim| {
        run_and_check(sim, 0).await;
        let (backend, groom) = (sim.backend(), Command::Groom(FIRST.into()));
        let proposal = sim.plan(&groom).await.unwrap();
        sim.cloud()
            .change("table", "TRIAL-SPARE", |table| table.settings["capacity"] = 9.into())
            .unwrap();
        let launch = mudeck_app::worker::Launch::Foreground;
        let started = mudeck_app::worker::start(&backend, proposal, launch).await.unwrap();
        started.foreground.unwrap().await.unwrap().unwrap();
        let status = sim.status().await.unwrap();
        assert_eq!(status.rows["table/spare"].state, RowState::Failed);
        assert_eq!(status.rows["table/orders"].state, RowState::Ready);

        sim.cloud()
            .change("table", "TRIAL-SPARE", |table| table.settings["capacity"] = 1.into())
            .unwrap();
        sim.run(&Command::Retry).await.unwrap();
        check(sim, 0).await;
    });
}

#[test]
fn an_old_deploys_status_is_read_from_a_checkpoint_and_is_the_same() {
    in_calm(async |sim| {
        sim.run(&Command::Deploy(many_tables(200))).await.unwrap();
        for _ in 0..60 {
            sim.run(&Command::Groom(many_tables(200))).await.unwrap();
        }
        let (backend, id) = (sim.backend(), DeployId::from_stored(ID));
        let (_, checkpointed) = Follower::new(&backend, &id).await;
        assert!(checkpointed.ledger.seq > 5000);
        let shown =
            async || json::status(&Status::read(&backend, &id).await.unwrap(), backend.now());
        let from_checkpoint = shown().await;
        sim.world.store.erase("deploys/TRIAL/checkpoints").await.unwrap();
        assert_eq!(from_checkpoint, shown().await);
    });
}
