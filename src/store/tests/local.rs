//! The home folder and the store in memory, and what the first does with damage.

use std::sync::Arc;

use mudeck_model::DeployId;
use serde_json::json;
use tempfile::TempDir;

use super::any_store::{TestSystem, check_any_store, run_with_records};
use crate::*;

fn in_store(store: impl Store + 'static) -> StoredDeploy {
    StoredDeploy { store: Arc::new(store), id: DeployId::from_stored("TRIAL") }
}

fn on_disk(folder: &TempDir) -> StoredDeploy {
    in_store(LocalStore { home: Home::isolated(folder.path()) })
}

#[tokio::test]
async fn both_do_what_any_store_must() {
    let (folder, memory) = (TempDir::new().unwrap(), MemoryStore::default());
    check_any_store(&|| on_disk(&folder).store).await;
    check_any_store(&|| Arc::new(memory.clone())).await;
}

fn edit_journal(folder: &TempDir, edit: impl FnOnce(&mut Vec<String>)) {
    let path = folder.path().join("deploys/TRIAL/journal.jsonl");
    let text = std::fs::read_to_string(&path).unwrap();
    let mut lines = text.split_inclusive('\n').map(str::to_owned).collect();
    edit(&mut lines);
    std::fs::write(path, lines.concat()).unwrap();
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
async fn a_secret_is_stored_only_encrypted() {
    let deploy = in_store(MemoryStore::default());
    deploy.secrets().set("db", json!("hunter2"), &TestSystem).await.unwrap();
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
