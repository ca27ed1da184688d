//! The prices that have been read, each with its date. Losing them only costs a few calls.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use mudeck_engine::charges::Charges;
use mudeck_engine::{Context, Fault, Session};
use mudeck_model::clock::{Time, between, minutes};
use mudeck_model::{Charge, Product, Site};
use mudeck_store::Readers;
use serde::{Deserialize, Serialize};

use crate::Backend;

const KEY: &str = "prices.json";
/// An older price is read again, and is still used if that fails.
const FRESH_FOR: Duration = minutes(7 * 24 * 60);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Price {
    /// In dollars, for one unit. None if the list has no such price.
    pub monthly: Option<f64>,
    pub at: Time,
}

#[derive(Clone, Debug, Default)]
pub struct Prices {
    known: BTreeMap<String, Price>,
    has_news: bool,
    /// Why the first price that could not be read was not.
    pub trouble: Option<String>,
}

impl Prices {
    /// Says that they will soon be loaded.
    pub fn read_ahead(backend: &Backend) {
        backend.access.store.read_ahead(KEY);
    }

    pub async fn load(backend: &Backend) -> Self {
        let content = backend.access.store.get(KEY).await.ok().flatten();
        let known = content.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self { known: known.unwrap_or_default(), ..Self::default() }
    }

    pub(super) fn get(&self, product: &Product) -> Option<Price> {
        self.known.get(&product.to_string()).copied()
    }

    /// The products among these whose prices are missing or old.
    fn lacking<'a>(&self, all: &[&'a Charges], now: Time) -> BTreeMap<&'a Product, &'a Site> {
        let mut products = BTreeMap::new();
        for billed in all.iter().flat_map(|charges| charges.values()) {
            for charge in &billed.charges {
                if let Charge::Fixed { product, .. } = charge {
                    products.insert(product, &billed.site);
                }
            }
        }
        let is_fresh = |price: Price| between(price.at, now) < FRESH_FOR;
        products.retain(|product, _| !self.get(product).is_some_and(is_fresh));
        products
    }

    /// Reads the prices that these need. If it is dropped, it keeps those that have arrived.
    async fn read(&mut self, backend: &Backend, session: &Arc<Session>, all: &[&Charges]) {
        let mut reads = FuturesUnordered::new();
        for (product, site) in self.lacking(all, backend.now()) {
            let cloud = backend.catalogue.cloud_at(site).ok();
            let Some(list) = cloud.and_then(|cloud| cloud.price_list()) else { continue };
            let cx = Context::query(session, site);
            reads.push(async move { (product, list.monthly_price(&cx, product).await) });
        }
        while let Some((product, answer)) = reads.next().await {
            self.take(product, answer, backend.now());
        }
    }

    fn take(&mut self, product: &Product, answer: Result<Option<f64>, Fault>, at: Time) {
        match answer {
            Ok(monthly) => {
                self.known.insert(product.to_string(), Price { monthly, at });
                self.has_news = true;
            }
            Err(fault) => self.trouble = self.trouble.take().or(Some(fault.to_string())),
        }
    }

    /// Somebody who may only read the store keeps no prices.
    async fn save(&mut self, backend: &Backend) {
        if !std::mem::take(&mut self.has_news) {
            return;
        }
        let mut all = Self::load(backend).await.known;
        all.extend(self.known.clone());
        let content = serde_json::to_vec(&all).unwrap_or_default();
        backend.access.store.put(KEY, content, Readers::Team).await.ok();
    }

    /// Reads the prices that these need, and keeps them for next time.
    pub async fn complete(&mut self, backend: &Backend, session: &Arc<Session>, all: &[&Charges]) {
        self.read(backend, session, all).await;
        self.save(backend).await;
    }

    /// Reads prices for as long as some other work takes, and no longer.
    pub async fn beside<T>(
        backend: &Backend,
        session: &Arc<Session>,
        all: &[&Charges],
        work: impl Future<Output = T>,
    ) -> (Self, T) {
        let mut prices = Self::load(backend).await;
        let reading = async {
            prices.read(backend, session, all).await;
            std::future::pending().await
        };
        let done = tokio::select! { biased; never = reading => never, done = work => done };
        prices.save(backend).await;
        (prices, done)
    }
}
