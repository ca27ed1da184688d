//! Charges with their prices.

use indexmap::IndexMap;
use mudeck_engine::charges::{Billed, Charges};
use mudeck_model::clock::Time;
use mudeck_model::{Address, Charge};
use mudeck_provider::Catalogue;
use serde::Serialize;

use super::prices::Prices;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Item {
    pub what: String,
    /// In dollars, to the cent. None if it is unknown.
    pub monthly: Option<f64>,
}

/// Of one resource.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cost {
    pub items: Vec<Item>,
    pub by_use: Vec<&'static str>,
}

#[derive(Clone, Debug, Default)]
pub struct Bill {
    pub resources: IndexMap<Address, Cost>,
    /// The sum of the resources whose cost is known. None if that is nothing and some are unknown.
    pub monthly: Option<f64>,
    /// Something is unknown, or is billed by use.
    pub is_partial: bool,
    /// When its oldest price was read.
    pub priced_at: Option<Time>,
}

/// Adding zero makes a negative zero plain.
pub(super) fn to_the_cent(dollars: f64) -> f64 {
    (dollars * 100.0).round() / 100.0 + 0.0
}

impl Cost {
    pub fn is_free(&self) -> bool {
        self.items.is_empty() && self.by_use.is_empty()
    }

    pub fn is_unknown(&self) -> bool {
        self.items.iter().any(|item| item.monthly.is_none())
    }

    /// None if any of it is unknown, or if it is billed only by use.
    pub fn monthly(&self) -> Option<f64> {
        let sum: Option<f64> = self.items.iter().map(|item| item.monthly).sum();
        sum.filter(|_| !self.items.is_empty() || self.is_free()).map(to_the_cent)
    }
}

impl Bill {
    pub fn new(catalogue: &Catalogue, charges: &Charges, prices: &Prices) -> Self {
        let mut bill = Self::default();
        for (resource, billed) in charges {
            let cost = bill.price(catalogue, billed, prices);
            // A shared address would keep its page of the ledger's memory for as long as the bill.
            bill.resources.insert(Address::from_stored(resource), cost);
        }
        let sum = to_the_cent(bill.resources.values().filter_map(Cost::monthly).sum());
        let has_unknown = bill.unknown().next().is_some();
        bill.monthly = Some(sum).filter(|sum| *sum > 0.0 || !has_unknown);
        bill.is_partial = has_unknown || bill.by_use().next().is_some();
        bill
    }

    fn price(&mut self, catalogue: &Catalogue, billed: &Billed, prices: &Prices) -> Cost {
        let (mut cost, cloud) = (Cost::default(), &billed.site.cloud);
        let has_prices = catalogue.cloud(cloud).is_some_and(|cloud| cloud.price_list().is_some());
        if billed.site.is_in_a_cloud() && !has_prices {
            cost.items.push(Item { what: format!("anything on {cloud}"), monthly: None });
        }
        for charge in &billed.charges {
            match charge {
                Charge::Fixed { what, product, quantity, .. } => {
                    let price = prices.get(product).filter(|price| price.monthly.is_some());
                    self.priced_at = self.priced_at.into_iter().chain(price.map(|it| it.at)).min();
                    let monthly = price.and_then(|it| Some(to_the_cent(it.monthly? * quantity)));
                    cost.items.push(Item { what: what.clone(), monthly });
                }
                Charge::Unknown(what) => {
                    cost.items.push(Item { what: what.clone(), monthly: None })
                }
                Charge::ByUse(what) if !cost.by_use.contains(what) => cost.by_use.push(what),
                Charge::ByUse(_) => {}
            }
        }
        cost
    }

    /// The resources that the total leaves out.
    pub fn unknown(&self) -> impl Iterator<Item = &Address> {
        self.resources.iter().filter(|(_, cost)| cost.is_unknown()).map(|(resource, _)| resource)
    }

    /// The resources that are billed by use, wholly or besides.
    pub fn by_use(&self) -> impl Iterator<Item = &Address> {
        let used = self.resources.iter().filter(|(_, cost)| !cost.by_use.is_empty());
        used.map(|(resource, _)| resource)
    }
}
