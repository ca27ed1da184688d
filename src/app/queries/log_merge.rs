//! Reads several logs as one, in the order of time.

use std::sync::Arc;

use futures::future::join_all;
use mudeck_engine::{Fault, Session};
use mudeck_model::Address;
use mudeck_provider::Catalogue;

use super::logs::{LogEvent, Reader, Source, Wanted};

pub struct Merged {
    /// Each with the time that it has reached, while it has more pages in this round.
    readers: Vec<(Reader, Option<i64>)>,
    /// Events that another log's next page could still come before.
    held_back: Vec<(Address, LogEvent)>,
}

#[derive(Default)]
pub struct Page {
    pub events: Vec<(Address, LogEvent)>,
    /// One log that cannot be read does not stop the others.
    faults: Vec<(Address, Fault)>,
}

impl Page {
    /// An error if any log could not be read.
    pub fn check(&self) -> anyhow::Result<()> {
        match self.faults.first() {
            Some((resource, fault)) => anyhow::bail!("cannot read the log of {resource}: {fault}"),
            None => Ok(()),
        }
    }
}

impl Merged {
    pub fn new(
        catalogue: &Catalogue,
        session: &Arc<Session>,
        sources: &[Source],
        wanted: &Wanted,
    ) -> Self {
        let reader =
            |it: &Source| Reader::new(catalogue, session.clone(), it.clone(), wanted.clone());
        Self {
            readers: sources.iter().map(|it| (reader(it), None)).collect(),
            held_back: Vec::new(),
        }
    }

    /// The time up to which every log has been read. None between rounds.
    fn reached(&self) -> Option<i64> {
        self.readers.iter().filter_map(|(_, reached)| *reached).min()
    }

    pub fn is_caught_up(&self) -> bool {
        self.reached().is_none()
    }

    /// Waits, if there is nothing more to read just now.
    pub async fn pace(&self) {
        if self.is_caught_up() {
            join_all(self.readers.iter().map(|(reader, _)| reader.pace())).await;
        }
    }

    /// Only the logs that are furthest behind are read on, so little is held back.
    pub async fn next(&mut self) -> Page {
        let (behind, mut page) = (self.reached(), Page::default());
        let due = self.readers.iter_mut().filter(|(_, reached)| *reached == behind);
        let reads = due.map(|(reader, reached)| async move {
            let read = reader.next().await;
            let last = read.as_ref().ok().and_then(|events| events.last()).map(|event| event.at);
            *reached = (!reader.is_caught_up()).then(|| last.or(*reached).unwrap_or(i64::MIN));
            (reader.source.resource.clone(), read)
        });
        for (resource, read) in join_all(reads.collect::<Vec<_>>()).await {
            match read {
                Ok(all) => self.held_back.extend(all.into_iter().map(|it| (resource.clone(), it))),
                Err(fault) => page.faults.push((resource, fault)),
            }
        }
        self.held_back.sort_by_key(|(_, event)| event.at);
        let reached = self.reached().unwrap_or(i64::MAX);
        let later =
            self.held_back.split_off(self.held_back.partition_point(|it| it.1.at <= reached));
        page.events = std::mem::replace(&mut self.held_back, later);
        page
    }
}
