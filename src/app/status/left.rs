//! What a deploy has left on purpose, and may still be billed for.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use mudeck_engine::Kinds;
use mudeck_model::{Action, Address, Record};
use serde::{Deserialize, Serialize};

use super::fold::Status;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Left {
    pub resource: Address,
    pub cloud_ids: Vec<String>,
    /// The command that deletes it.
    pub command: String,
}

impl Status {
    /// Final snapshots, images, and whatever was kept, dropped from the basket or replaced.
    pub fn left(&self) -> Vec<Left> {
        let left = self.rows.values().filter(|row| row.step.action == Action::Leave);
        let commands: BTreeMap<_, _> =
            left.filter_map(|row| Some((row.step.token.as_ref()?, &row.step.removed_by))).collect();
        let is_billed = |record: &&Record| {
            let kind = self.catalogue.and_then(|catalogue| catalogue.kind(&record.kind));
            kind.is_some_and(|kind| kind.info().is_tagged())
        };
        let (keepers, mut all) = (self.keepers(), IndexMap::<_, Left>::new());
        for record in self.ledger.present().filter(is_billed) {
            let arguments = match commands.get(&record.token) {
                _ if record.retained => self.cleanup_of(&record.resource, &keepers),
                Some(command) if !command.is_empty() => (*command).clone(),
                _ => continue,
            };
            let (verb, flags) = arguments.split_once(' ').unwrap_or((&arguments, ""));
            let command = format!("mudeck {verb} {} {flags}", self.id()).trim_end().to_owned();
            let (resource, cloud_ids) = (record.resource.clone(), Vec::new());
            let left = all.entry((&record.resource, command.clone()));
            left.or_insert(Left { resource, cloud_ids, command })
                .cloud_ids
                .extend(record.id().map(str::to_owned));
        }
        all.into_values().collect()
    }

    /// For each resource, the kept records of other resources that need it.
    fn keepers(&self) -> BTreeMap<Address, Vec<&Record>> {
        let mut keepers = BTreeMap::<_, Vec<_>>::new();
        for record in self.ledger.present().filter(|record| record.retained) {
            for needed in
                record.after.iter().map(Address::resource).chain([record.resource.clone()])
            {
                keepers.entry(needed).or_default().push(record);
            }
        }
        keepers
    }

    /// A kept resource goes only with those that need it.
    fn cleanup_of(&self, resource: &Address, keepers: &BTreeMap<Address, Vec<&Record>>) -> String {
        let (mut flags, mut stack) = (BTreeSet::new(), vec![resource]);
        while let Some(resource) = stack.pop() {
            if !flags.insert(format!("--only {resource}")) {
                continue;
            }
            for record in keepers.get(resource).into_iter().flatten() {
                stack.push(&record.resource);
                if record.protect || self.ledger.run.approval.protected.contains(&record.resource) {
                    flags.insert(format!("--unprotect {}", record.resource));
                }
            }
        }
        format!("cleanup {}", Vec::from_iter(flags).join(" "))
    }
}
