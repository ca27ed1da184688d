//! One deploy in a store: its ledger and its lease.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use mudeck_model::{DeployId, FORMAT, Ledger};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::checkpoint::Position;
use crate::contract::{EXPORTED, Lease, Readers, Store};
use crate::reader::{Damage, JournalReader};

pub(crate) const JOURNAL: &str = "journal.jsonl";
pub(crate) const IMPORTED: &str = "imported";
/// The owner in the tags of a deploy that was moved here by that owner.
pub(crate) const FORMER_OWNER: &str = "former-owner";
const LEDGER_CHECKPOINT: &str = "ledger";
/// Reading fewer entries than this takes no longer than reading a checkpoint.
const ENTRIES_PER_CHECKPOINT: u64 = 1000;
/// How often to ask for a lease whose run has ended, while its worker exits.
const LEASE_ATTEMPTS: u32 = 50;

#[derive(Clone)]
pub struct StoredDeploy {
    pub store: Arc<dyn Store>,
    pub id: DeployId,
}

impl StoredDeploy {
    pub fn new(store: &Arc<dyn Store>, id: &DeployId) -> Self {
        Self { store: store.clone(), id: id.clone() }
    }

    /// Every deploy in the store, in order of id.
    pub async fn all(store: &Arc<dyn Store>) -> Result<Vec<Self>> {
        Ok(store.deploy_ids().await?.iter().map(|id| Self::new(store, id)).collect())
    }

    /// The key that all its documents are under.
    pub(crate) fn scope(&self) -> String {
        format!("deploys/{}", self.id)
    }

    pub(crate) fn key(&self, name: &str) -> String {
        format!("deploys/{}/{name}", self.id)
    }

    pub(crate) fn journal_location(&self) -> String {
        self.store.locate(&self.key(JOURNAL))
    }

    pub async fn get_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let key = self.key(name);
        let content = self.store.get(&key).await?;
        let parsed = content.map(|bytes| serde_json::from_slice(&bytes)).transpose();
        parsed.with_context(|| format!("cannot read {}", self.store.locate(&key)))
    }

    pub async fn put_json(&self, name: &str, value: &(impl Serialize + Sync)) -> Result<()> {
        self.store.put(&self.key(name), serde_json::to_vec(value)?, Readers::Team).await
    }

    pub async fn journal_size(&self) -> Result<u64> {
        self.store.journal_size(&self.id).await
    }

    pub async fn exists(&self) -> Result<bool> {
        Ok(self.journal_size().await? > 0)
    }

    pub async fn has_worker(&self) -> Result<bool> {
        self.store.is_leased(&self.id).await
    }

    async fn mark(&self, name: &str) -> Result<Option<String>> {
        let mark = self.store.get(&self.key(name)).await?;
        Ok(mark.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The store that it was moved to, which is empty if it was exported to a file. None if it is
    /// still this store's.
    pub async fn exported_to(&self) -> Result<Option<String>> {
        self.mark(EXPORTED).await
    }

    /// From now on it cannot be changed here. The caller has the lease.
    pub async fn mark_exported(&self, to: &str) -> Result<()> {
        self.store.put(&self.key(EXPORTED), to.into(), Readers::Team).await
    }

    /// What tells this import of the deploy from any other. None if it was not imported, and empty
    /// if that was done in format 1.
    pub async fn import_id(&self) -> Result<Option<String>> {
        self.mark(IMPORTED).await
    }

    /// Whether its owner gave it to this store, by an export or a push.
    pub async fn was_handed_over(&self) -> Result<bool> {
        let (import, former) = futures::try_join!(self.import_id(), self.mark(FORMER_OWNER))?;
        Ok(import.or(former).is_some())
    }

    pub async fn require_not_exported(&self) -> Result<()> {
        let id = &self.id;
        match self.exported_to().await?.as_deref() {
            None => Ok(()),
            Some("") => bail!(
                "{id} was exported, so only the home folder that imported it may change it; \
                 `mudeck import FILE` brings it back"
            ),
            Some(store) => bail!(
                "{id} was moved to {store}, so this copy cannot be changed; pass `--store \
                 {store}`, or repeat `mudeck store push` if that did not finish"
            ),
        }
    }

    /// None if a run is under way. A worker whose run has just ended is given time to exit.
    pub async fn lease(&self) -> Result<Option<Box<dyn Lease>>> {
        for _ in 0..LEASE_ATTEMPTS {
            if let Some(lease) = self.store.try_lease(&self.id).await? {
                return Ok(Some(lease));
            }
            if self.ledger().await?.outcome.is_none() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(None)
    }

    /// The journal folded for those who will act on it, and who therefore may not skip a line.
    pub async fn ledger(&self) -> Result<Ledger> {
        Ok(self.ledger_with_position().await?.0)
    }

    pub async fn ledger_with_position(&self) -> Result<(Ledger, Position)> {
        // A remote store finds the journal's end meanwhile.
        let (checkpoint, _) = futures::join!(self.ledger_checkpoint(), self.journal_size());
        self.fold_from(checkpoint).await
    }

    /// Says that `checkpoint_ledger` will soon be called.
    pub fn read_ledger_checkpoint_ahead(&self) {
        self.read_checkpoint_ahead(LEDGER_CHECKPOINT);
    }

    async fn ledger_checkpoint(&self) -> (Ledger, Position) {
        let checkpoint = self.checkpoint(LEDGER_CHECKPOINT).await;
        checkpoint.map(|checkpoint| (checkpoint.fold, checkpoint.position)).unwrap_or_default()
    }

    /// Stores the ledger as a checkpoint, if enough has been journalled since the last one.
    pub async fn checkpoint_ledger(&self) -> Result<()> {
        let earlier = self.ledger_checkpoint().await;
        let earlier_line = earlier.1.end.line;
        let (ledger, position) = self.fold_from(earlier).await?;
        if position.end.line >= earlier_line + ENTRIES_PER_CHECKPOINT {
            self.save_checkpoint(LEDGER_CHECKPOINT, position, &ledger).await;
        }
        Ok(())
    }

    async fn fold_from(&self, start: (Ledger, Position)) -> Result<(Ledger, Position)> {
        let (mut ledger, position) = start;
        let (mut reader, mut history) = (JournalReader::resume(self.clone(), position), Ok(()));
        reader
            .read(|entry| {
                if history.is_ok() {
                    history = ledger.accept(&entry);
                }
            })
            .await?;
        let (id, journal) = (&self.id, self.journal_location());
        let remedy = format!(
            "restore it from a backup, and remove no line, since one may be the only record of an \
             object; or move the deploy's folder away, and `mudeck cleanup {id}` finds its \
             objects by their tags"
        );
        match (reader.damage, history) {
            (Some(Damage::NewerFormat(format)), _) => bail!(
                "{id} was written in format {format}, and this mudeck knows {FORMAT}; upgrade \
                 mudeck"
            ),
            (Some(Damage::Line(line)), _) => bail!("line {line} of {journal} is damaged; {remedy}"),
            (None, Err(cause)) => bail!("{journal} is damaged: {cause}; {remedy}"),
            (None, Ok(())) => Ok((ledger, reader.position())),
        }
    }
}
