//! What a plan does to a deploy's cost.

use std::sync::Arc;

use indexmap::IndexSet;
use mudeck_engine::Session;
use mudeck_engine::charges::{self, Charges};
use mudeck_model::{Address, Ledger, Order};
use mudeck_provider::Catalogue;

use super::bill::{Bill, Cost, Item, to_the_cent};
use super::prices::Prices;
use crate::Backend;

#[derive(Clone, Debug, Default)]
pub struct CostChange {
    pub before: Bill,
    pub after: Bill,
    /// Kept so that prices which come later can be put in.
    charges: Arc<[Charges; 2]>,
}

impl CostChange {
    pub fn of(catalogue: &Catalogue, ledger: &Ledger, order: &Order, prices: &Prices) -> Self {
        Self::priced(catalogue, Arc::new(charges::around(catalogue, ledger, order)), prices)
    }

    fn priced(catalogue: &Catalogue, charges: Arc<[Charges; 2]>, prices: &Prices) -> Self {
        let [before, after] = charges.each_ref().map(|each| Bill::new(catalogue, each, prices));
        Self { before, after, charges }
    }

    pub fn lacks_prices(&self) -> bool {
        self.before.unknown().chain(self.after.unknown()).next().is_some()
    }

    /// The same, once the prices that the plan did not wait for have been read.
    pub async fn completed(self, backend: &Backend, session: &Arc<Session>) -> Self {
        let mut prices = Prices::load(backend).await;
        prices.complete(backend, session, &self.charges.each_ref()).await;
        Self::priced(backend.catalogue, self.charges, &prices)
    }

    /// Each resource whose items change, and by how much, if that is known. An item that stays as
    /// it is needs no price.
    pub fn by_resource(&self) -> Vec<(&Address, Option<f64>)> {
        let all: IndexSet<_> =
            self.after.resources.keys().chain(self.before.resources.keys()).collect();
        let change = |resource| {
            let [old, new] = [&self.before, &self.after].map(|bill| bill.resources.get(resource));
            let (mut ended, mut begun) = (items_of(old), items_of(new));
            begun.retain(|item| {
                ended.iter().position(|it| it == item).map(|index| ended.remove(index)).is_none()
            });
            let sum = |items: &[&Item]| items.iter().map(|item| item.monthly).sum::<Option<f64>>();
            let change = sum(&begun).zip(sum(&ended)).map(|(new, old)| to_the_cent(new - old));
            (!begun.is_empty() || !ended.is_empty()).then_some((resource, change))
        };
        all.into_iter().filter_map(change).collect()
    }

    /// The sum of the changes that are known. None if there are changes, and none is known.
    pub fn monthly(&self) -> Option<f64> {
        let changes = self.by_resource();
        let known: Vec<_> = changes.iter().filter_map(|(_, change)| *change).collect();
        (changes.is_empty() || !known.is_empty()).then(|| to_the_cent(known.iter().sum()))
    }
}

fn items_of(cost: Option<&Cost>) -> Vec<&Item> {
    cost.iter().flat_map(|cost| &cost.items).collect()
}
