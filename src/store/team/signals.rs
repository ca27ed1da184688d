//! Signals as numbered objects under the id of the lease's holder, so that no later worker hears
//! what was meant for an earlier one.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use mudeck_model::DeployId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::link::Link;
use super::objects::Condition;
use crate::contract::Signal;

#[derive(Serialize, Deserialize)]
struct Sent {
    /// It tells the sender's own write from another's that is alike.
    id: String,
    signal: Signal,
}

pub struct Signals {
    link: Arc<Link>,
    /// By the holder. One that cannot be read still takes its slot.
    heard: Mutex<BTreeMap<String, Vec<Option<Signal>>>>,
}

fn key(id: &DeployId, writer: &str, slot: usize) -> String {
    format!("signals/{id}/{writer}/{slot:06}.json")
}

impl Signals {
    pub fn new(link: &Arc<Link>) -> Self {
        Self { link: link.clone(), heard: Mutex::default() }
    }

    pub async fn send(&self, id: &DeployId, writer: &str, signal: &Signal) -> Result<()> {
        let sent = Sent { id: self.link.system.uuid().to_string(), signal: signal.clone() };
        let (content, mut slot) = (serde_json::to_vec(&sent)?, 1);
        while !self.link.put(&key(id, writer, slot), &content, Condition::Absent).await? {
            slot += 1;
        }
        Ok(())
    }

    pub async fn read(&self, id: &DeployId, writer: &str) -> Result<Vec<Signal>> {
        let mut heard = self.heard.lock().get(writer).cloned().unwrap_or_default();
        while let Some(object) = self.link.get(&key(id, writer, heard.len() + 1)).await? {
            heard.push(serde_json::from_slice::<Sent>(&object.content).ok().map(|it| it.signal));
        }
        self.heard.lock().insert(writer.to_owned(), heard.clone());
        Ok(heard.into_iter().flatten().collect())
    }
}
