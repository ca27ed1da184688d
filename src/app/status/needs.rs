//! How a deploy's resources hang together.

use indexmap::IndexSet;
use mudeck_model::Address;

use super::fold::{Row, Status};
use super::resources::Resource;

impl Status {
    /// Each resource with one that it needs. A pair may come several times.
    fn dependencies(&self) -> impl Iterator<Item = (&Address, &Address)> {
        let steps = self
            .rows
            .values()
            .flat_map(move |row| row.needs.iter().map(move |earlier| (row, &self.rows[*earlier])));
        let is_removal = |row: &Row| row.step.token.is_some() && row.step.power.is_none();
        steps.filter_map(move |(later, earlier)| {
            let pair = match (is_removal(later), is_removal(earlier)) {
                (false, false) => (&later.step.resource, &earlier.step.resource),
                // Things are deleted in the opposite order.
                (true, true) => (&earlier.step.resource, &later.step.resource),
                _ => return None,
            };
            (pair.0 != pair.1).then_some(pair)
        })
    }
}

impl<'a> Resource<'a> {
    /// What it needs directly.
    pub fn needs(self) -> Vec<Self> {
        let own = self.status.dependencies().filter(|(user, _)| *user == self.address);
        self.each_once(own.map(|(_, needed)| needed))
    }

    /// What needs it directly.
    pub fn users(self) -> Vec<Self> {
        let own = self.status.dependencies().filter(|(_, needed)| *needed == self.address);
        self.each_once(own.map(|(user, _)| user))
    }

    fn each_once(self, addresses: impl Iterator<Item = &'a Address>) -> Vec<Self> {
        let addresses: IndexSet<_> = addresses.collect();
        addresses.into_iter().filter_map(|address| self.status.resource(address)).collect()
    }

    /// The resource of the basket that this implicit one is made for, while that is there.
    pub fn made_for(self) -> Option<&'a Address> {
        let owner = self.status.ledger.run.approval.made_for.get(self.address)?;
        self.status.resources.contains_key(owner).then_some(owner)
    }

    /// The implicit resources that are made for it.
    pub fn implicit(self) -> impl Iterator<Item = Self> {
        let all = self.status.ledger.run.approval.made_for.iter();
        let own = all.filter(move |(_, owner)| *owner == self.address);
        own.filter_map(move |(address, _)| self.status.resource(address))
    }
}
