//! A team's storage as one process reaches it: over a network that is slow, loses requests and
//! replies, delivers some late, and can be cut.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use async_trait::async_trait;
use mudeck_model::System;
use mudeck_store::Unreachable;
use mudeck_store::team::{Condition, Listed, MemoryObjects, Object, Objects};
use tokio::time::sleep;

use crate::process::Process;

/// How long a caller waits for a reply that never comes.
const DEADLINE: Duration = Duration::from_secs(10);
/// A request that is delivered late comes after its sender has given it up and sent it again.
const LATENESS: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Answered,
    Lost,
    ReplyLost,
    Late,
}

pub struct SimObjects(pub Arc<Process>);

impl SimObjects {
    fn memory(&self) -> MemoryObjects {
        self.0.world.objects.clone()
    }

    fn fate(&self) -> Fate {
        match self.0.random_below(150) {
            _ if self.0.is_cut_off() => Fate::Lost,
            _ if !*self.0.world.is_store_rough.lock() => Fate::Answered,
            0 => Fate::Lost,
            1 | 2 => Fate::ReplyLost,
            3 => Fate::Late,
            _ => Fate::Answered,
        }
    }

    /// A write that has been sent arrives even if its sender dies or freezes first.
    async fn send<T: Send + 'static>(
        &self,
        is_write: bool,
        request: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        let process = &self.0;
        process.pass(is_write).await;
        let (fate, latency) = (self.fate(), 10 + process.random_below(40) as u64);
        let in_flight = (fate != Fate::Lost).then(|| {
            tokio::spawn(async move {
                sleep(if fate == Fate::Late { LATENESS } else { Duration::from_millis(latency) })
                    .await;
                request.await
            })
        });
        let reply = match in_flight.filter(|_| fate == Fate::Answered) {
            Some(in_flight) => Some(in_flight.await?),
            None => {
                // Mostly the connection breaks, and the caller knows at once.
                let hangs = process.is_cut_off() || is_write && fate == Fate::Late;
                sleep(if hangs { DEADLINE } else { DEADLINE / 100 }).await;
                None
            }
        };
        process.pass(is_write).await;
        let Some(reply) = reply else { bail!(Unreachable("no answer".into())) };
        reply
    }
}

#[async_trait]
impl Objects for SimObjects {
    fn locate(&self, key: &str) -> String {
        self.memory().locate(key)
    }

    async fn get(&self, key: &str) -> Result<Option<Object>> {
        let (memory, key) = (self.memory(), key.to_owned());
        self.send(false, async move { memory.get(&key).await }).await
    }

    async fn put(
        &self,
        key: &str,
        content: &[u8],
        condition: &Condition,
    ) -> Result<Option<String>> {
        let (memory, process) = (self.memory(), self.0.clone());
        let (key, content, condition) = (key.to_owned(), content.to_vec(), condition.clone());
        // The storage may refuse a write for another that is under way, and then fails too.
        let is_crowded_out = *process.world.is_store_rough.lock() && process.random_below(100) == 0;
        let put = async move {
            if is_crowded_out {
                return Ok(None);
            }
            let tag = memory.put(&key, &content, &condition).await?;
            tag.iter().for_each(|_| process.note_write(&key));
            Ok(tag)
        };
        self.send(true, put).await
    }

    async fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let (memory, prefix) = (self.memory(), prefix.to_owned());
        self.send(false, async move { memory.list(&prefix).await }).await
    }

    async fn folders(&self, prefix: &str) -> Result<Vec<String>> {
        let (memory, prefix) = (self.memory(), prefix.to_owned());
        self.send(false, async move { memory.folders(&prefix).await }).await
    }

    /// Real storage is asked for each version by its id, so a late request erases nothing new.
    async fn erase(&self, key: &str) -> Result<()> {
        self.send(true, async { Ok(()) }).await?;
        self.0.note_write(key);
        self.memory().erase(key).await
    }

    async fn wrap(&self, wrapping_key: &str, scope: &str, data_key: &[u8]) -> Result<Vec<u8>> {
        self.memory().wrap(wrapping_key, scope, data_key).await
    }

    async fn unwrap(&self, wrapping_key: &str, scope: &str, wrapped: &[u8]) -> Result<Vec<u8>> {
        self.memory().unwrap(wrapping_key, scope, wrapped).await
    }
}
