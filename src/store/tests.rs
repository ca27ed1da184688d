//! What every store must do, tried on each, and what the local one does with damage.

use std::sync::Arc;

use mudeck_model::clock::Time;
use mudeck_model::{Deploy, DeployId, Event, Record, RunStart, System, Token};
use serde_json::json;
use tempfile::TempDir;

use crate::*;

struct FixedSystem;

impl System for FixedSystem {
    fn now(&self) -> Time {
        Time::default()
    }

    fn fill_random(&self, bytes: &mut [u8]) {
        bytes.fill(7);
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

fn in_store(store: impl Store + 'static) -> StoredDeploy {
    StoredDeploy { store: Arc::new(store), id: DeployId::from_stored("TRIAL") }
}

fn on_disk(folder: &TempDir) -> StoredDeploy {
    in_store(LocalStore { home: Home::isolated(folder.path()) })
}

fn in_each_store(folder: &TempDir) -> [StoredDeploy; 2] {
    [on_disk(folder), in_store(MemoryStore::default())]
}

async fn open(deploy: &StoredDeploy) -> Journal {
    let lease = deploy.lease().await.unwrap().unwrap();
    Journal::open(deploy, lease, Arc::new(FixedSystem)).await.unwrap()
}

/// Journals a run that records this many more objects.
async fn run_with_records(deploy: &StoredDeploy, count: usize) {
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

fn edit_journal(folder: &TempDir, edit: impl FnOnce(&mut Vec<String>)) {
    let path = folder.path().join("deploys/TRIAL/journal.jsonl");
    let text = std::fs::read_to_string(&path).unwrap();
    let mut lines = text.split_inclusive('\n').map(str::to_owned).collect();
    edit(&mut lines);
    std::fs::write(path, lines.concat()).unwrap();
}

#[tokio::test]
async fn a_lease_has_one_holder_until_its_journal_is_closed() {
    for deploy in in_each_store(&TempDir::new().unwrap()) {
        let journal = open(&deploy).await;
        assert!(deploy.has_worker().await.unwrap());
        assert!(deploy.lease().await.unwrap().is_none());
        journal.close().await;
        assert!(!deploy.has_worker().await.unwrap());
        assert!(deploy.lease().await.unwrap().is_some());
    }
}

#[tokio::test]
async fn a_journal_is_read_from_a_sequence_number_and_then_followed() {
    for deploy in in_each_store(&TempDir::new().unwrap()) {
        run_with_records(&deploy, 3).await;
        let (mut reader, mut numbers) = (JournalReader::after(deploy.clone(), 3), Vec::new());
        reader.read(|entry| numbers.push(entry.seq)).await.unwrap();
        assert!(!reader.has_news().await.unwrap());
        run_with_records(&deploy, 1).await;
        assert!(reader.has_news().await.unwrap());
        reader.read(|entry| numbers.push(entry.seq)).await.unwrap();
        assert_eq!(numbers, [4, 5, 6, 7]);
        assert_eq!(deploy.store.deploy_ids().await.unwrap(), [deploy.id]);
    }
}

#[tokio::test]
async fn an_impossible_event_breaks_the_journal_and_is_not_stored() {
    for deploy in in_each_store(&TempDir::new().unwrap()) {
        run_with_records(&deploy, 0).await;
        let journal = open(&deploy).await;
        let stray = Event::Identified { token: Token::from_stored("unknown"), id: "x".into() };
        assert!(journal.commit(stray).await.is_err());
        assert!(journal.commit(Event::Released).await.is_err());
        assert!(deploy.has_worker().await.unwrap(), "calls may still be out");
        assert_eq!(deploy.ledger().await.unwrap().seq, 2);
    }
}

#[tokio::test]
async fn a_checkpoint_gives_the_same_ledger_as_the_whole_journal() {
    for deploy in in_each_store(&TempDir::new().unwrap()) {
        run_with_records(&deploy, 1500).await;
        deploy.checkpoint_ledger().await.unwrap();
        assert!(deploy.checkpoint::<mudeck_model::Ledger>("ledger").await.is_some());
        run_with_records(&deploy, 2).await;
        let from_checkpoint = deploy.ledger().await.unwrap();
        deploy.store.erase("deploys/TRIAL/checkpoints").await.unwrap();
        assert_eq!(from_checkpoint, deploy.ledger().await.unwrap());
        assert_eq!(from_checkpoint.records().count(), 1502);
    }
}

#[tokio::test]
async fn a_checkpoint_spares_reading_what_it_covers_and_is_ignored_for_an_older_journal() {
    let folder = TempDir::new().unwrap();
    let deploy = on_disk(&folder);
    run_with_records(&deploy, 1500).await;
    deploy.checkpoint_ledger().await.unwrap();
    edit_journal(&folder, |lines| lines[100].replace_range(..1, "#"));
    assert_eq!(deploy.ledger().await.unwrap().records().count(), 1500);
    edit_journal(&folder, |lines| lines.truncate(12));
    assert_eq!(deploy.ledger().await.unwrap().records().count(), 10);
}

#[tokio::test]
async fn a_torn_last_line_is_dropped_by_the_next_writer() {
    let folder = TempDir::new().unwrap();
    let deploy = on_disk(&folder);
    run_with_records(&deploy, 1).await;
    edit_journal(&folder, |lines| lines.push(r#"{"v":2,"seq":4,"#.into()));
    run_with_records(&deploy, 1).await;
    assert_eq!(deploy.ledger().await.unwrap().seq, 5);
}

#[tokio::test]
async fn damage_is_refused_without_advice_to_remove_a_line() {
    let folder = TempDir::new().unwrap();
    let deploy = on_disk(&folder);
    run_with_records(&deploy, 3).await;
    edit_journal(&folder, |lines| lines[2] = "garbage\n".into());
    let complaint = deploy.ledger().await.unwrap_err().to_string();
    assert!(complaint.contains("line 3 of") && complaint.contains("remove no line"), "{complaint}");
    edit_journal(&folder, |lines| drop(lines.remove(2)));
    let complaint = deploy.ledger().await.unwrap_err().to_string();
    assert!(complaint.contains("entry 4 stands where entry 3 should"), "{complaint}");
}

#[tokio::test]
async fn a_journal_of_format_1_with_a_gap_goes_on_in_format_2() {
    let folder = TempDir::new().unwrap();
    let deploy = on_disk(&folder);
    run_with_records(&deploy, 3).await;
    edit_journal(&folder, |lines| {
        lines.remove(2);
        lines.iter_mut().for_each(|line| *line = line.replace(r#""v":2"#, r#""v":1"#));
    });
    run_with_records(&deploy, 1).await;
    let ledger = deploy.ledger().await.unwrap();
    assert_eq!(ledger.records().count(), 3);
    assert!(ledger.warning().is_some());
}

#[tokio::test]
async fn signals_and_documents_are_kept_until_they_are_erased() {
    for StoredDeploy { store, id } in in_each_store(&TempDir::new().unwrap()) {
        store.send_signal(&id, &Signal::Pause).await.unwrap();
        store.send_signal(&id, &Signal::Cancel).await.unwrap();
        assert_eq!(store.signals(&id).await.unwrap(), [Signal::Pause, Signal::Cancel]);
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
}

#[tokio::test]
async fn a_secret_is_stored_only_encrypted() {
    let deploy = in_store(MemoryStore::default());
    deploy.secrets().set("db", json!("hunter2"), &FixedSystem).await.unwrap();
    let stored = deploy.store.get("deploys/TRIAL/keys/secrets/db.sealed").await.unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("hunter2"));
    assert_eq!(deploy.secrets().get("db").await.unwrap().unwrap().value.exposed(), "hunter2");
}

#[tokio::test]
async fn a_revision_that_repeats_is_stored_once_and_read_under_each_number() {
    let store = MemoryStore::default();
    let deploy = in_store(store.clone());
    let mut revision =
        Revision { secrecy: mudeck_model::Secrecy::ERASED_BY_CLEANUP, ..Revision::default() };
    revision.files.texts.insert("basket.yaml".into(), "#".repeat(10_000).into());
    for number in 1..=3 {
        deploy.save_revision(number, &revision).await.unwrap();
    }
    assert_eq!(deploy.revision(3).await.unwrap(), revision);
    assert!(store.bytes() < 11_000);
}
