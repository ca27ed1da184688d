//! The rows of a resource's members. They follow from its record, so a run journals none.

use mudeck_model::clock::Time;
use mudeck_model::{Address, RowState, Step};
use mudeck_provider::outputs::MEMBERS;
use mudeck_provider::remote::Member;

use super::fold::{Row, Status};

impl Status {
    pub(super) fn show_all_members(&mut self, at: Time) {
        let pools = self.ledger.present().filter(|record| record.outputs.has(MEMBERS));
        for resource in pools.map(|record| record.resource.clone()).collect::<Vec<_>>() {
            self.show_members(&resource, at);
        }
    }

    /// Gives the resource a row for each member that it was last seen with, and no other.
    pub(super) fn show_members(&mut self, resource: &Address, at: Time) {
        let listed = self.ledger.current(resource).and_then(|record| record.outputs.get(MEMBERS));
        let seen = self.sightings.get(resource).and_then(|sighting| sighting.members.clone());
        let members = seen.or(listed).unwrap_or_default().0;
        self.rows.retain(|address, row| {
            let has_gone = |id| members.iter().all(|member| member.id != id);
            row.step.resource != *resource || !Member::id_in(address).is_some_and(has_gone)
        });
        for member in members {
            let step = Step {
                row: member.row(resource),
                resource: resource.clone(),
                noun: "member".into(),
                name: member.id,
                ..Step::default()
            };
            let row = self.rows.entry(step.row.clone()).or_insert_with(|| Row::new(step, at));
            (row.state, row.message, row.is_current) = (RowState::Ready, member.note, false);
        }
        self.index();
    }
}
