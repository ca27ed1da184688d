//! Reads that are begun early, so that their wait overlaps with other work.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use mudeck_model::clock::seconds;
use parking_lot::Mutex;
use tokio_util::task::AbortOnDropHandle;

use super::link::Link;
use super::objects::Object;

/// An older answer is not used.
const LONGEST_KEPT: Duration = seconds(10);

type Reading = AbortOnDropHandle<Result<Option<Object>>>;

pub struct ReadAhead {
    link: Arc<Link>,
    /// By key, each with when it began in `System::uptime`.
    begun: Mutex<BTreeMap<String, (Duration, Reading)>>,
}

impl ReadAhead {
    pub fn new(link: &Arc<Link>) -> Self {
        Self { link: link.clone(), begun: Mutex::default() }
    }

    pub fn begin(&self, key: &str) {
        let (link, own_key) = (self.link.clone(), key.to_owned());
        let reading = AbortOnDropHandle::new(tokio::spawn(async move { link.get(&own_key).await }));
        self.begun.lock().insert(key.to_owned(), (self.link.system.uptime(), reading));
    }

    /// Each early read serves one caller.
    pub async fn get(&self, key: &str) -> Result<Option<Object>> {
        let begun = self.begun.lock().remove(key);
        match begun.filter(|(at, _)| self.link.system.uptime() < *at + LONGEST_KEPT) {
            Some((_, reading)) => reading.await?,
            None => self.link.get(key).await,
        }
    }
}
