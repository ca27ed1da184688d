//! Takes a whole deploy out of a remote store, or puts one in; and gives one up to a file.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail};
use futures::{StreamExt, TryStreamExt, stream};
use mudeck_model::{Entry, Event, Order, Secrecy};

use crate::bundle::Bundle;
use crate::checkpoint::Position;
use crate::cipher::Cipher;
use crate::contract::{EXPORTED, Lease, Line, Readers, write_lines};
use crate::deploy::{JOURNAL, StoredDeploy};
use crate::documents::Revision;
use crate::line_log::piece;
use crate::local::Disk;
use crate::reader::JournalReader;
use crate::vault::{KEYS, SEALED};

const CALLS_AT_ONCE: usize = 16;
/// The ending of a log's name. A remote store keeps its pieces under that name.
const LOG: &str = ".jsonl";
/// Copies of the files that a saved plan brought, which may hold anything.
pub const PLAN_FILES: &str = "plan-files";

/// How a store stands to a deploy that it is offered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlap {
    /// It has none of it, or only what it had before it exported it.
    Lacks,
    /// It has all of that history, and perhaps has gone on with it.
    Has,
}

fn entries_in(bundle: &Bundle) -> Result<Vec<Entry>> {
    let journal = bundle.files.get(JOURNAL).context("it has no journal")?;
    let lines = journal.split_inclusive(|byte| *byte == b'\n').filter(|it| it.ends_with(b"\n"));
    let entry = |line| match Line::parse(line) {
        Line::Entry(entry) => Ok(entry),
        Line::Unreadable { .. } => bail!("the journal of {} has a damaged line", bundle.id),
    };
    lines.map(entry).collect()
}

/// Format 1 stored some secrets in plain text, in its revisions and orders.
fn seal_format_1(files: &mut BTreeMap<String, Vec<u8>>, entries: &[Entry]) -> Result<()> {
    let secrecy = Secrecy::ENCRYPTED;
    for entry in entries.iter().filter(|entry| entry.v == 1) {
        let Event::RunStarted(start) = &entry.event else { continue };
        let (run, number) = (start.run, start.approval.revision);
        let name = format!("orders/{run}.json");
        let order = files.get(&name).and_then(|it| serde_json::from_slice::<Order>(it).ok());
        if let Some(order) = order.filter(|order| !order.secrecy.is_sealed) {
            let sealed = serde_json::to_vec(&Order { secrecy, ..order })?;
            files.insert(format!("sealed/order-{run}{SEALED}"), sealed);
            files.insert(name, serde_json::to_vec(&Order { secrecy, ..Order::default() })?);
        }
        let name = format!("revisions/{number}.json");
        let revision = files.get(&name).and_then(|it| serde_json::from_slice::<Revision>(it).ok());
        if let Some(revision) = revision.filter(|revision| !revision.secrecy.is_sealed) {
            let revision = Revision { secrecy, ..revision };
            files.insert(
                format!("sealed/revision-{number}{SEALED}"),
                serde_json::to_vec(&revision)?,
            );
            files.insert(name, serde_json::to_vec(&revision.without_secrets())?);
        }
    }
    Ok(())
}

/// Where a remote store keeps a file of a deploy's local folder.
fn remote_name(name: String) -> String {
    match () {
        () if name.starts_with(&format!("{KEYS}/")) && !name.ends_with(SEALED) => name + SEALED,
        () if name.ends_with(LOG) => piece(&name, 1),
        () => name,
    }
}

fn local_name(name: &str) -> &str {
    match name.rsplit_once('/') {
        Some((KEYS, _)) => name.trim_end_matches(SEALED),
        Some((log, _)) if log.ends_with(LOG) => log,
        _ => name,
    }
}

impl StoredDeploy {
    async fn entries(&self) -> Result<(Vec<Entry>, Position)> {
        let (mut reader, mut entries) = (JournalReader::new(self.clone()), Vec::new());
        reader.read(|entry| entries.push(entry)).await?;
        Ok((entries, reader.position()))
    }

    /// It fails if this store has another history under the same id.
    pub async fn overlap(&self, bundle: &Bundle) -> Result<Overlap> {
        let ((own, _), offered) = (self.entries().await?, entries_in(bundle)?);
        let is_same = |(one, other): (&Entry, &Entry)| (one.seq, one.at) == (other.seq, other.at);
        let agrees = own.iter().zip(&offered).all(is_same);
        match self.exported_to().await? {
            _ if own.is_empty() => Ok(Overlap::Lacks),
            Some(_) if agrees && own.len() <= offered.len() => Ok(Overlap::Lacks),
            None if agrees && own.len() >= offered.len() => Ok(Overlap::Has),
            _ => bail!(
                "{} has another history of {}, which this one would overwrite; use another store \
                 or prefix",
                self.store.location(),
                self.id
            ),
        }
    }

    /// Stores a deploy that this remote store lacks. The journal goes last and in one write, so
    /// that nobody ever sees a part of the deploy.
    pub async fn receive(&self, lease: &mut dyn Lease, mut bundle: Bundle) -> Result<()> {
        let (offered, (own, position)) = (entries_in(&bundle)?, self.entries().await?);
        bundle.files.retain(|name, _| name != JOURNAL && !name.starts_with(PLAN_FILES));
        seal_format_1(&mut bundle.files, &offered)?;
        let put = |(name, mut content): (String, Vec<u8>)| async move {
            if name.ends_with(LOG) {
                self.store.erase(&self.key(&name)).await?;
            }
            let name = remote_name(name);
            if name.ends_with(SEALED) {
                content = self.store.cipher(&self.scope()).await?.encrypt(content)?;
            }
            self.store.put(&self.key(&name), content, Readers::Team).await
        };
        stream::iter(bundle.files).map(put).buffered(CALLS_AT_ONCE).try_collect::<()>().await?;
        lease.append(position.end, offered.get(own.len()..).unwrap_or_default()).await?;
        self.store.erase(&self.key(EXPORTED)).await
    }

    /// All that a remote store has of the deploy.
    pub async fn remote_bundle(&self) -> Result<Bundle> {
        let remote = self.store.remote().context("the store is not remote")?;
        let prefix = self.key("");
        let get = |key: String| async move {
            let mut content = self.store.get(&key).await?.unwrap_or_default();
            if key.ends_with(SEALED) {
                content = self.store.cipher(&self.scope()).await?.decrypt(&content)?;
            }
            anyhow::Ok((key, content))
        };
        let keys = stream::iter(remote.keys_under(&self.scope()).await?);
        let found: Vec<_> = keys.map(get).buffered(CALLS_AT_ONCE).try_collect().await?;
        let mut files = BTreeMap::<_, Vec<u8>>::new();
        for (key, content) in found {
            let name = local_name(key.strip_prefix(&prefix).unwrap_or(&key));
            if name != EXPORTED && !name.starts_with("checkpoints/") {
                files.entry(name.to_owned()).or_default().extend(content);
            }
        }
        write_lines(files.entry(JOURNAL.to_owned()).or_default(), &self.entries().await?.0)?;
        Ok(Bundle { id: self.id.clone(), files })
    }

    /// Writes the deploy's bundle to a file, and gives the deploy up. The caller has the lease.
    pub async fn export(&self, bundle: Bundle, to: &Path, cipher: &Cipher) -> Result<()> {
        let (content, earlier) = (bundle.seal(cipher)?, self.exported_to().await?);
        if earlier.as_ref().is_some_and(|store| !store.is_empty()) {
            return self.require_not_exported().await;
        }
        // The mark comes first: after a crash there may be no file, but never two stores that may
        // write.
        self.mark_exported("").await?;
        let written = Disk::PRIVATE.write(&std::path::absolute(to)?, &content);
        if written.is_err() && earlier.is_none() {
            self.store.erase(&self.key(EXPORTED)).await.ok();
        }
        written
    }
}
