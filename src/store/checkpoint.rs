//! Folds of a journal, stored so that reading one does not cost more as it ages. A checkpoint is
//! only a cache: if it is missing, unreadable or of another journal, the journal is read whole.

use std::ops::ControlFlow;

use mudeck_model::FORMAT;
use mudeck_model::clock::Time;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::contract::{Cursor, Line};
use crate::deploy::StoredDeploy;

/// How far a reader has got, with enough about the last entry to recognise it later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub end: Cursor,
    pub(crate) before_last: Cursor,
    pub(crate) last_at: Time,
}

#[derive(Serialize, Deserialize)]
pub struct Checkpoint<Fold> {
    format: u32,
    pub position: Position,
    pub fold: Fold,
}

fn key(name: &str) -> String {
    format!("checkpoints/{name}.json")
}

impl StoredDeploy {
    pub async fn checkpoint<Fold>(&self, name: &str) -> Option<Checkpoint<Fold>>
    where
        Fold: DeserializeOwned + Send,
    {
        let checkpoint: Checkpoint<Fold> = self.get_json(&key(name)).await.ok()??;
        let is_usable = checkpoint.format == FORMAT && self.reaches(checkpoint.position).await;
        is_usable.then_some(checkpoint)
    }

    pub(crate) fn read_checkpoint_ahead(&self, name: &str) {
        self.store.read_ahead(&self.key(&key(name)));
    }

    /// A failure is only logged, since nothing depends on a checkpoint.
    pub async fn save_checkpoint<Fold>(&self, name: &str, position: Position, fold: &Fold)
    where
        Fold: Serialize + Sync,
    {
        let checkpoint = Checkpoint { format: FORMAT, position, fold };
        if let Err(error) = self.put_json(&key(name), &checkpoint).await {
            tracing::warn!("{error:#}");
        }
    }

    /// Whether the journal still has the same entry there. One that was restored or edited has not.
    async fn reaches(&self, position: Position) -> bool {
        let mut is_same = false;
        let mut visit = |line, end| {
            is_same = end == position.end
                && matches!(line, Line::Entry(entry) if entry.at == position.last_at);
            ControlFlow::Break(())
        };
        self.store.read_journal(&self.id, position.before_last, &mut visit).await.is_ok() && is_same
    }
}
