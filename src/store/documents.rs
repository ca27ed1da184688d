//! What a deploy keeps beside its journal: its baskets, its orders and its notes.

use anyhow::{Context, Result};
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_model::Token;
use mudeck_model::text::fingerprint;
use mudeck_model::{Order, Recheck, Secrecy};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::deploy::StoredDeploy;

/// A basket as it was approved, with all that it was read with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    pub files: SavedFiles,
    pub inputs: Inputs,
    /// It applies to the files and the parameters.
    #[serde(flatten)]
    pub secrecy: Secrecy,
}

impl Revision {
    /// What is stored in plain text of one that is sealed.
    pub(crate) fn without_secrets(&self) -> Self {
        let (files, parameters, from_stacks) = Default::default();
        let inputs = Inputs { parameters, from_stacks, ..self.inputs.clone() };
        Self { files, inputs, secrecy: self.secrecy }
    }
}

/// Stored in place of a revision or an order that repeats an earlier one.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Repeat {
    /// The number of a document that is stored in full.
    repeats: u32,
    /// What is new in an order.
    #[serde(skip_serializing_if = "Option::is_none")]
    recheck: Option<Recheck>,
}

/// A numbered document, once any `Repeat` has been followed.
struct Followed<T> {
    document: T,
    /// The number under which it is stored in full.
    number: u32,
    recheck: Option<Recheck>,
}

/// A token may come from a tag, and so may hold anything.
fn note_name(token: &Token) -> String {
    format!("notes/{}.json", fingerprint(token.as_str()))
}

impl StoredDeploy {
    async fn follow<T: DeserializeOwned>(&self, folder: &str, number: u32) -> Result<Followed<T>> {
        let key = |number| self.key(&format!("{folder}/{number}.json"));
        let read = async {
            let get = async |number| self.store.get(&key(number)).await?.context("it is missing");
            let content = get(number).await?;
            let (content, number, recheck) = match serde_json::from_slice(&content) {
                Ok(Repeat { repeats, recheck }) => (get(repeats).await?, repeats, recheck),
                Err(_) => (content, number, None),
            };
            anyhow::Ok(Followed { document: serde_json::from_slice(&content)?, number, recheck })
        };
        read.await.with_context(|| format!("cannot read {}", self.store.locate(&key(number))))
    }

    async fn unseal<T: DeserializeOwned>(&self, secrecy: Secrecy, name: &str) -> Result<T> {
        let found = self.sealed_files(secrecy).read(name).await;
        found.and_then(|found| found.context("a cleanup erased it")).with_context(|| {
            format!(
                "the basket of {0} holds secrets, and its stored copy cannot be read (`mudeck \
                 groom {0} --basket FILE` needs none)",
                self.id
            )
        })
    }

    /// What anyone may read of a revision: all of it, unless it is sealed.
    pub async fn open_revision(&self, number: u32) -> Result<Revision> {
        Ok(self.follow("revisions", number).await?.document)
    }

    pub async fn revision(&self, number: u32) -> Result<Revision> {
        Ok(self.followed_revision(number).await?.document)
    }

    async fn followed_revision(&self, number: u32) -> Result<Followed<Revision>> {
        let mut found = self.follow::<Revision>("revisions", number).await?;
        let secrecy = found.document.secrecy;
        if secrecy.is_sealed {
            found.document = self.unseal(secrecy, &format!("revision-{}", found.number)).await?;
        }
        Ok(found)
    }

    pub async fn save_revision(&self, number: u32, revision: &Revision) -> Result<()> {
        let name = format!("revisions/{number}.json");
        if number > 1
            && let Ok(last) = self.followed_revision(number - 1).await
            && last.document == *revision
        {
            return self.put_json(&name, &Repeat { repeats: last.number, recheck: None }).await;
        }
        let secrecy = revision.secrecy;
        if !secrecy.is_sealed {
            return self.put_json(&name, revision).await;
        }
        self.sealed_files(secrecy).write(&format!("revision-{number}"), revision).await?;
        self.put_json(&name, &revision.without_secrets()).await
    }

    pub async fn order(&self, run: u32) -> Result<Order> {
        let Followed { document, recheck, .. } = self.followed_order(run).await?;
        Ok(match recheck {
            Some(recheck) => document.rechecked(&recheck),
            None => document,
        })
    }

    async fn followed_order(&self, run: u32) -> Result<Followed<Order>> {
        let mut found = self.follow::<Order>("orders", run).await?;
        let secrecy = found.document.secrecy;
        if secrecy.is_sealed {
            found.document = self.unseal(secrecy, &format!("order-{}", found.number)).await?;
        }
        Ok(found)
    }

    /// The short form of an order, if it follows from the one before.
    async fn as_repeat(&self, run: u32, order: &Order) -> Option<Repeat> {
        if !order.approval.plan.is_recheck() {
            return None;
        }
        let last = self.followed_order(run.saturating_sub(1)).await.ok()?;
        let recheck = order.approval.as_recheck_of(&last.document.approval)?;
        let is_same = last.document.rechecked(&recheck) == *order;
        is_same.then_some(Repeat { repeats: last.number, recheck: Some(recheck) })
    }

    pub async fn save_order(&self, run: u32, order: &Order) -> Result<()> {
        let name = format!("orders/{run}.json");
        if let Some(repeat) = self.as_repeat(run, order).await {
            return self.put_json(&name, &repeat).await;
        }
        let secrecy = order.secrecy;
        if !secrecy.is_sealed {
            return self.put_json(&name, order).await;
        }
        self.sealed_files(secrecy).write(&format!("order-{run}"), order).await?;
        self.put_json(&name, &Order { secrecy, ..Order::default() }).await
    }

    /// What a step must not forget if it is killed, and that the cloud would not tell it again.
    pub async fn note<T: DeserializeOwned>(&self, token: &Token) -> Result<Option<T>> {
        self.get_json(&note_name(token)).await
    }

    pub async fn save_note(&self, token: &Token, note: &(impl Serialize + Sync)) -> Result<()> {
        self.put_json(&note_name(token), note).await
    }

    pub async fn delete_note(&self, token: &Token) -> Result<()> {
        self.store.erase(&self.key(&note_name(token))).await
    }
}
