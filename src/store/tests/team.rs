//! A team's store on storage in memory.

use std::sync::Arc;

use mudeck_model::System;

use super::any_store::{TestSystem, check_remote_store, deploy_in, run_in_writes};
use crate::team::{Condition, MANIFEST, MemoryObjects, Objects, SetUp, TeamStore};
use crate::{Cipher, Store};

fn key(letter: &str) -> Cipher {
    Cipher::with_key(&letter.repeat(32), "the test").unwrap()
}

async fn storage() -> MemoryObjects {
    let objects = MemoryObjects::new(|| TestSystem.now());
    let set_up = SetUp::new(Arc::new(objects.clone()), Arc::new(TestSystem));
    set_up.prove_conditional_writes().await.unwrap();
    set_up.create_manifest(None, Some(&key("a"))).await.unwrap();
    objects
}

fn store_with(objects: &MemoryObjects, key: Option<Cipher>) -> Arc<dyn Store> {
    Arc::new(TeamStore::new(Arc::new(objects.clone()), Arc::new(TestSystem), key))
}

#[tokio::test]
async fn it_does_what_a_remote_store_must() {
    let objects = storage().await;
    check_remote_store(&|| store_with(&objects, Some(key("a")))).await;
}

#[tokio::test]
async fn a_pack_is_only_a_cache_and_a_missing_segment_is_never_taken_for_the_end() {
    let objects = storage().await;
    let deploy = || deploy_in(&|| store_with(&objects, None), "TRIAL");
    run_in_writes(&deploy(), 100).await;
    assert_eq!(objects.list("packs/").await.unwrap().len(), 1);
    objects.erase("packs").await.unwrap();
    assert_eq!(deploy().ledger().await.unwrap().seq, 202);
    objects.erase("journals/TRIAL/000000000070.jsonl").await.unwrap();
    let complaint = format!("{:#}", deploy().ledger().await.unwrap_err());
    assert!(complaint.contains("000000000070.jsonl is missing"), "{complaint}");
}

#[tokio::test]
async fn a_wrong_or_missing_key_encrypts_nothing() {
    let objects = storage().await;
    for (key, words) in [(None, "need the team's key"), (Some(key("b")), "is not the key")] {
        let complaint = store_with(&objects, key).cipher("vaults/team").await.err().unwrap();
        assert!(complaint.to_string().contains(words), "{complaint}");
    }
    assert!(objects.list("vaults/").await.unwrap().is_empty());
}

#[tokio::test]
async fn a_store_of_a_newer_format_is_neither_read_nor_written() {
    let objects = storage().await;
    objects.put(MANIFEST, br#"{"format": 2}"#, &Condition::Any).await.unwrap();
    let deploy = deploy_in(&|| store_with(&objects, None), "TRIAL");
    for complaint in [deploy.exists().await.err(), deploy.lease().await.err()] {
        assert!(complaint.unwrap().to_string().contains("upgrade mudeck"));
    }
    assert_eq!(objects.list("").await.unwrap().len(), 1);
}
