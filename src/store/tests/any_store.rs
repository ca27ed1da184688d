//! What every store must do. The end-to-end tests include this file, to try it on a real server.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures::future::join_all;
use mudeck_model::clock::Time;
use mudeck_model::{Deploy, DeployId, Event, Record, RunStart, System, Token};
use mudeck_store::{Cursor, Journal, JournalReader, Readers, Signal, Store, StoredDeploy};
use serde_json::json;
use tokio::time::Instant;

/// Each call opens the same store again, as another process would.
pub type Opener<'a> = &'a dyn Fn() -> Arc<dyn Store>;

pub struct TestSystem;

impl System for TestSystem {
    fn now(&self) -> Time {
        Time::default()
    }

    fn set_clock(&self, _: Time) {}

    fn uptime(&self) -> Duration {
        static BEGAN: LazyLock<Instant> = LazyLock::new(Instant::now);
        BEGAN.elapsed()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        aws_lc_rs::rand::fill(bytes).unwrap();
    }

    fn user(&self) -> String {
        "ops".into()
    }

    fn host(&self) -> String {
        "bastion".into()
    }

    fn pid(&self) -> u32 {
        1
    }
}

pub async fn open(deploy: &StoredDeploy) -> Journal {
    let lease = deploy.lease().await.unwrap().unwrap();
    Journal::open(deploy, lease, Arc::new(TestSystem)).await.unwrap()
}

/// Journals a run that records this many more objects.
pub async fn run_with_records(deploy: &StoredDeploy, count: usize) {
    let journal = open(deploy).await;
    if journal.ledger().seq == 0 {
        journal.append(Event::Created(Deploy::default()));
    }
    journal.append(Event::RunStarted(Box::new(RunStart { run: 1, ..RunStart::default() })));
    for _ in 0..count {
        let token = Token::from_stored(&format!("t{}", journal.ledger().seq));
        journal.append(Event::record(Record { token, ..Record::default() }));
    }
    journal.close().await;
}

pub fn deploy_in(open: Opener, id: &str) -> StoredDeploy {
    StoredDeploy { store: open(), id: DeployId::from_stored(id) }
}

pub async fn check_any_store(open: Opener<'_>) {
    a_lease_has_one_holder_until_its_journal_is_closed(deploy_in(open, "TRIAL-0")).await;
    a_journal_is_read_from_a_sequence_number_and_then_followed(deploy_in(open, "TRIAL-1")).await;
    an_impossible_event_breaks_the_journal_and_is_not_stored(deploy_in(open, "TRIAL-2")).await;
    a_checkpoint_gives_the_same_ledger_as_the_whole_journal(deploy_in(open, "TRIAL-3")).await;
    signals_and_documents_are_kept_until_they_are_erased(deploy_in(open, "TRIAL-4")).await;
    of_those_who_race_one_gets_the_lease_and_one_the_swap(open).await;
    a_lock_has_one_holder_at_a_time(open).await;
    a_long_journal_is_read_whole_and_from_any_place(open).await;
}

pub async fn check_remote_store(open: Opener<'_>) {
    check_any_store(open).await;
    of_two_who_think_that_they_have_the_lease_one_is_stopped(open).await;
    another_process_reads_a_secret_until_it_is_erased(open).await;
    a_summary_lasts_until_the_journal_grows(open).await;
}

async fn a_lease_has_one_holder_until_its_journal_is_closed(deploy: StoredDeploy) {
    let journal = open(&deploy).await;
    assert!(deploy.has_worker().await.unwrap());
    assert!(deploy.lease().await.unwrap().is_none());
    journal.close().await;
    assert!(!deploy.has_worker().await.unwrap());
    assert!(deploy.lease().await.unwrap().is_some());
}

async fn a_journal_is_read_from_a_sequence_number_and_then_followed(deploy: StoredDeploy) {
    run_with_records(&deploy, 3).await;
    let (mut reader, mut numbers) = (JournalReader::after(deploy.clone(), 3), Vec::new());
    reader.read(|entry| numbers.push(entry.seq)).await.unwrap();
    assert_eq!(deploy.journal_size().await.unwrap(), reader.position().end.offset);
    run_with_records(&deploy, 1).await;
    assert!(deploy.journal_size().await.unwrap() > reader.position().end.offset);
    reader.read(|entry| numbers.push(entry.seq)).await.unwrap();
    assert_eq!(numbers, [4, 5, 6, 7]);
    assert!(deploy.store.deploy_ids().await.unwrap().contains(&deploy.id));
}

async fn an_impossible_event_breaks_the_journal_and_is_not_stored(deploy: StoredDeploy) {
    run_with_records(&deploy, 0).await;
    let journal = open(&deploy).await;
    let stray = Event::Identified { token: Token::from_stored("unknown"), id: "x".into() };
    assert!(journal.commit(stray).await.is_err());
    assert!(journal.commit(Event::Released).await.is_err());
    assert!(deploy.has_worker().await.unwrap(), "calls may still be out");
    assert_eq!(deploy.ledger().await.unwrap().seq, 2);
}

async fn a_checkpoint_gives_the_same_ledger_as_the_whole_journal(deploy: StoredDeploy) {
    run_with_records(&deploy, 1500).await;
    deploy.checkpoint_ledger().await.unwrap();
    assert!(deploy.checkpoint::<mudeck_model::Ledger>("ledger").await.is_some());
    run_with_records(&deploy, 2).await;
    let from_checkpoint = deploy.ledger().await.unwrap();
    deploy.store.erase("deploys/TRIAL/checkpoints").await.unwrap();
    assert_eq!(from_checkpoint, deploy.ledger().await.unwrap());
    assert_eq!(from_checkpoint.records().count(), 1502);
}

async fn signals_and_documents_are_kept_until_they_are_erased(
    StoredDeploy { store, id }: StoredDeploy,
) {
    let lease = store.try_lease(&id).await.unwrap().unwrap();
    store.send_signal(&id, &Signal::Pause).await.unwrap();
    store.send_signal(&id, &Signal::Cancel).await.unwrap();
    assert_eq!(store.signals(&id).await.unwrap(), [Signal::Pause, Signal::Cancel]);
    lease.release().await;
    let _next = store.try_lease(&id).await.unwrap().unwrap();
    store.clear_signals(&id).await.unwrap();
    assert_eq!(store.signals(&id).await.unwrap(), []);

    for key in ["shelf/b", "shelf/a", "shelves"] {
        store.put(key, key.into(), Readers::Team).await.unwrap();
    }
    assert_eq!(store.list("shelf").await.unwrap(), ["a", "b"]);
    store.erase("shelf").await.unwrap();
    store.erase("shelf").await.unwrap();
    assert_eq!(store.get("shelf/a").await.unwrap(), None);
    assert_eq!(store.get("shelves").await.unwrap().unwrap(), b"shelves");
}

async fn of_those_who_race_one_gets_the_lease_and_one_the_swap(open: Opener<'_>) {
    let rivals: Vec<_> = (0..8).map(|_| deploy_in(open, "RACE")).collect();
    let leases = join_all(rivals.iter().map(|it| it.store.try_lease(&it.id))).await;
    assert_eq!(leases.iter().filter(|lease| lease.as_ref().unwrap().is_some()).count(), 1);
    for round in 0..3 {
        let seen = open().get("prize").await.unwrap();
        let swap = |(number, rival): (u8, &StoredDeploy)| {
            let (store, seen) = (rival.store.clone(), seen.clone());
            async move { store.swap("prize", seen.as_deref(), vec![round, number]).await.unwrap() }
        };
        let results = join_all((0..).zip(&rivals).map(swap)).await;
        assert_eq!(results.iter().filter(|has_won| **has_won).count(), 1);
    }
}

async fn a_lock_has_one_holder_at_a_time(open: Opener<'_>) {
    let add_one = |store: Arc<dyn Store>| async move {
        let _lock = store.lock("tally").await.unwrap();
        let tally = store.get("tally").await.unwrap().unwrap_or_default();
        store.put("tally", [&tally[..], b"x"].concat(), Readers::Team).await.unwrap();
    };
    join_all((0..4).map(|_| add_one(open()))).await;
    assert_eq!(open().get("tally").await.unwrap().unwrap(), b"xxxx");
}

/// Journals a run in this many writes, of two entries each.
pub async fn run_in_writes(deploy: &StoredDeploy, count: usize) {
    run_with_records(deploy, 0).await;
    let journal = open(deploy).await;
    for _ in 0..count {
        journal.append(Event::Held { reason: "a test".into() });
        journal.commit(Event::Released).await.unwrap();
    }
    journal.close().await;
}

async fn a_long_journal_is_read_whole_and_from_any_place(open: Opener<'_>) {
    run_in_writes(&deploy_in(open, "LONG"), 140).await;
    for stop in [0, 1, 3, 127, 128, 281, 282] {
        let (mut reader, mut numbers) = (JournalReader::new(deploy_in(open, "LONG")), Vec::new());
        reader.read_up_to(stop, |entry| numbers.push(entry.seq)).await.unwrap();
        let mut reader = JournalReader::resume(deploy_in(open, "LONG"), reader.position());
        reader.read(|entry| numbers.push(entry.seq)).await.unwrap();
        assert_eq!(numbers, Vec::from_iter(1..=282));
        assert_eq!(reader.position().end.line, 282);
    }
}

async fn of_two_who_think_that_they_have_the_lease_one_is_stopped(open: Opener<'_>) {
    let deploy = deploy_in(open, "FENCE");
    let mut file = deploy.lease().await.unwrap().unwrap().into_file().unwrap();
    let mut appends = Vec::new();
    for owner in ["one", "other"] {
        std::io::Seek::rewind(&mut file).unwrap();
        let store = open();
        let lease = store.inherit_lease(&deploy.id, file.try_clone().unwrap()).await.unwrap();
        let event = Event::Created(Deploy { owner: owner.into(), ..Deploy::default() });
        let entry = mudeck_model::Entry { v: 2, seq: 1, at: Time::default(), event };
        appends.push(async move {
            let mut lease = lease.unwrap();
            let has_appended = lease.append(Cursor::START, &[entry]).await.is_ok();
            let may_write = store.put(owner, Vec::new(), Readers::Team).await.is_ok();
            assert_eq!(may_write, has_appended);
            has_appended.then_some(owner)
        });
    }
    let winners: Vec<_> = join_all(appends).await.into_iter().flatten().collect();
    assert_eq!(winners, [deploy_in(open, "FENCE").ledger().await.unwrap().deploy.owner]);
}

async fn another_process_reads_a_secret_until_it_is_erased(open: Opener<'_>) {
    let (one, other) = (deploy_in(open, "SECRET"), deploy_in(open, "SECRET"));
    for value in ["hunter2", "hunter3"] {
        one.secrets().set("db", json!(value), &TestSystem).await.unwrap();
        assert_eq!(other.secrets().get("db").await.unwrap().unwrap().value.exposed(), value);
    }
    other.erase_keys().await.unwrap();
    assert!(one.secrets().get("db").await.unwrap().is_none());
}

async fn a_summary_lasts_until_the_journal_grows(open: Opener<'_>) {
    let (deploy, viewer) = (deploy_in(open, "SUMMARY"), open());
    run_with_records(&deploy, 1).await;
    let (lease, size) = (deploy.lease().await.unwrap().unwrap(), deploy.journal_size().await);
    deploy.store.keep_summary(&deploy.id, size.unwrap(), json!("ready")).await.unwrap();
    lease.release().await;
    deploy.lease().await.unwrap().unwrap().release().await;
    assert_eq!(viewer.summaries().await.unwrap()[&deploy.id], Some(json!("ready")));
    run_with_records(&deploy, 1).await;
    assert_eq!(viewer.summaries().await.unwrap()[&deploy.id], None);
}
