//! The reads that nobody asked for: health, drift, metrics and prices. They share one budget.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use mudeck_app::cost::Prices;
use mudeck_app::queries::cost::Unpriced;
use mudeck_app::queries::metrics::{self, Chart};
use mudeck_app::queries::survey::{Depth, Survey};
use mudeck_app::{Backend, memory};
use mudeck_engine::Budget;
use mudeck_model::DeployId;
use mudeck_model::clock::{minutes, scaled, seconds};
use mudeck_model::metric::Series;
use parking_lot::Mutex;
use tokio::sync::mpsc::Sender;
use tokio::time::{Instant, sleep};

use crate::messages::{Charts, Message, Schedule, Ticket};

const SIGHTINGS_AT_ONCE: usize = 100;
/// A cloud charges for each metric that is read, and has no newer figure sooner.
const METRICS_LAST: Duration = minutes(1);
/// Rows that only scroll past are not read.
const METRICS_SETTLE: Duration = Duration::from_millis(400);

type Reading = Result<Series, String>;

#[derive(Default)]
pub struct Polling {
    pub budget: Arc<Budget>,
    /// By each chart's key, so that a row which comes back on screen is not paid for again.
    readings: Mutex<BTreeMap<String, (Instant, Reading)>>,
    /// Deploys are billed in turn, so that a price is read once.
    billing: tokio::sync::Mutex<()>,
    reading_ledger: tokio::sync::Mutex<()>,
}

impl Polling {
    /// For work that holds a whole ledger for a moment, so that only one is held at a time.
    async fn in_turn<T>(&self, work: impl Future<Output = T>) -> T {
        let _turn = self.reading_ledger.lock().await;
        let result = work.await;
        memory::release_freed();
        result
    }

    /// It ends only if the journal cannot be read, which the task that follows journals tells of.
    pub async fn survey(
        &self,
        backend: &Backend,
        (ticket, id, schedule): (Ticket, &DeployId, Schedule),
        messages: &Sender<Message>,
    ) {
        let once = async |depth| -> Result<()> {
            let survey =
                self.in_turn(Survey::prepare(backend, id, depth, Some(&self.budget))).await?;
            let mut batches =
                std::pin::pin!(survey.sightings().await.ready_chunks(SIGHTINGS_AT_ONCE));
            while let Some(batch) = batches.next().await {
                messages.send(Message::Sighted(ticket, batch)).await?;
            }
            memory::release_freed();
            if depth == Depth::Whole || schedule.drift.is_none() {
                messages.send(Message::Surveyed(ticket)).await?;
            }
            Ok(())
        };
        let repeat = async |depth, rest: Option<Duration>, first_rest: Option<Duration>| {
            let Some(rest) = rest else { return };
            sleep(scaled(first_rest.unwrap_or_default())).await;
            while once(depth).await.is_ok() {
                sleep(scaled(rest)).await;
            }
        };
        // A whole survey begins with what a survey of health would read.
        let health_waits = schedule.drift.and(schedule.health);
        tokio::join!(
            repeat(Depth::Whole, schedule.drift, None),
            repeat(Depth::Health, schedule.health, health_waits)
        );
    }

    pub async fn measure(&self, backend: &Backend, all: &[Charts], messages: &Sender<Message>) {
        let keys = all.iter().flat_map(|each| &each.charts).map(Chart::key);
        let known = keys.filter_map(|key| {
            let (_, reading) = self.readings.lock().get(&key)?.clone();
            Some((key, reading))
        });
        messages.send(Message::Measured(known.collect())).await.ok();
        sleep(METRICS_SETTLE).await;
        loop {
            self.readings.lock().retain(|_, (at, _)| at.elapsed() < scaled(METRICS_LAST));
            for Charts { deploy, accounts, charts } in all {
                let mut due: BTreeMap<_, _> = charts.iter().map(|it| (it.key(), it)).collect();
                due.retain(|key, _| !self.readings.lock().contains_key(key));
                if due.is_empty() {
                    continue;
                }
                let session = backend.paced_session(deploy, accounts, Some(&self.budget));
                let read =
                    metrics::read(backend, &session, &Vec::from_iter(due.values().copied())).await;
                let (read, now): (Vec<_>, _) =
                    (due.into_keys().zip(read).collect(), Instant::now());
                self.readings.lock().extend(read.iter().cloned().map(|(key, it)| (key, (now, it))));
                messages.send(Message::Measured(read)).await.ok();
            }
            sleep(scaled(seconds(10))).await;
        }
    }

    pub async fn bill(&self, backend: &Backend, id: DeployId) -> Option<Message> {
        let _turn = self.billing.lock().await;
        let unpriced =
            self.in_turn(Unpriced::of_deploy(backend, &id, Some(&self.budget))).await.ok()?;
        let bill = unpriced.bill(backend, &mut Prices::load(backend).await).await;
        drop(unpriced);
        memory::release_freed();
        Some(Message::Billed(id, Box::new(bill)))
    }
}
