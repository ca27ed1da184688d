//! A log of JSON lines beside a deploy's journal. It is a file in the home folder's own store, and
//! numbered pieces in a remote one.

use std::fs::File;
use std::io::Write;

use anyhow::Result;
use futures::future::try_join_all;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use crate::contract::Readers;
use crate::deploy::StoredDeploy;
use crate::local::{DeployFolder, Tail};

const MOST_PIECES_AT_ONCE: usize = 64;

pub(crate) fn piece(name: &str, number: usize) -> String {
    format!("{name}/{number:08}")
}

pub struct LogWriter {
    /// None for a remote store.
    file: Option<File>,
    deploy: StoredDeploy,
    name: String,
    unsent: Mutex<Vec<u8>>,
    /// How many pieces the log has, once that is known.
    pieces: tokio::sync::Mutex<Option<usize>>,
}

impl LogWriter {
    pub fn open(deploy: StoredDeploy, folder: &DeployFolder, name: &str) -> Result<Self> {
        let file = deploy.store.remote().is_none().then(|| folder.open_to_append(name));
        let (file, name, (unsent, pieces)) = (file.transpose()?, name.into(), Default::default());
        Ok(Self { file, deploy, name, unsent, pieces })
    }

    /// A line that cannot be written is lost, since no run should fail for its log.
    pub fn add(&self, line: &str) {
        let line = format!("{line}\n");
        match self.file.as_ref() {
            Some(mut file) => drop(file.write_all(line.as_bytes())),
            None => self.unsent.lock().extend(line.bytes()),
        }
    }

    /// Sends a remote store the lines that have gathered. The caller has the deploy's lease.
    pub async fn flush(&self) -> Result<()> {
        let (mut pieces, store) = (self.pieces.lock().await, &self.deploy.store);
        let (lines, key) = (self.unsent.lock().clone(), self.deploy.key(&self.name));
        if lines.is_empty() {
            return Ok(());
        }
        let count = match *pieces {
            Some(count) => count,
            None => store.list(&key).await?.len(),
        };
        let length = lines.len();
        store.put(&piece(&key, count + 1), lines, Readers::Team).await?;
        self.unsent.lock().drain(..length);
        *pieces = Some(count + 1);
        Ok(())
    }
}

/// It passes over any line that it cannot parse.
pub enum LogReader<T> {
    File(Tail<T>),
    Pieces { deploy: StoredDeploy, key: String, read: usize },
}

impl<T: DeserializeOwned> LogReader<T> {
    pub fn new(deploy: StoredDeploy, folder: &DeployFolder, name: &str) -> Self {
        match deploy.store.remote() {
            Some(_) => Self::Pieces { key: deploy.key(name), deploy, read: 0 },
            None => Self::File(Tail::new(folder.path(name))),
        }
    }

    /// The lines that were added since the last call.
    pub async fn read(&mut self) -> Result<Vec<T>> {
        let (store, key, read) = match self {
            Self::File(tail) => return Ok(tail.read()?),
            Self::Pieces { deploy, key, read } => (&deploy.store, &*key, read),
        };
        let (mut pieces, mut at_once) = (Vec::new(), 1);
        loop {
            let (before, first) = (pieces.len(), *read + pieces.len() + 1);
            let get = |number| async move { store.get(&piece(key, number)).await };
            let found = try_join_all((first..first + at_once).map(get)).await?;
            pieces.extend(found.into_iter().map_while(|piece| piece));
            if pieces.len() < before + at_once {
                break;
            }
            at_once = (at_once * 4).min(MOST_PIECES_AT_ONCE);
        }
        *read += pieces.len();
        let lines = pieces.iter().flat_map(|piece| piece.split(|byte| *byte == b'\n'));
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }
}
