//! Shows what changes inside a setting that a record knows only by its digest: a script's lines, or
//! the names of a function's variables. The old value comes from the order that gave it.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_engine::{Kinds, Passwords, Session};
use mudeck_model::expr::{self, Resolved};
use mudeck_model::secret::version_of;
use mudeck_model::{Address, Expr, Ledger, Order, Part, Plan, Record, Subject};
use serde::Deserialize;
use serde_json::Value as Json;

use super::secrets::secrets_of;
use crate::Backend;
use crate::report::diff::masked_diff;
use crate::report::mask::Mask;

/// How many runs back to look for the order that gave an object its value.
const MOST_ORDERS: usize = 20;

struct Past<'a> {
    backend: &'a Backend,
    session: &'a Session,
    /// As it was before any rename.
    ledger: &'a Ledger,
    /// None for an order that cannot be read, such as another operator's sealed one.
    orders: BTreeMap<u32, Option<Order>>,
    /// By revision.
    secrets: BTreeMap<u32, BTreeSet<String>>,
}

/// `secrets` are those of the basket that the parts come from.
pub(super) async fn add_diffs(
    backend: &Backend,
    session: &Session,
    ledger: &Ledger,
    parts: &[Part],
    secrets: &BTreeSet<String>,
    plan: &mut Plan,
) {
    let mut past =
        Past { backend, session, ledger, orders: BTreeMap::new(), secrets: BTreeMap::new() };
    let parts: BTreeMap<_, _> = parts.iter().map(|part| (&part.address, part)).collect();
    let back = plan.renames.reversed();
    for step in &mut plan.steps {
        let Some((part, kind)) = parts.get(&step.row).zip(backend.catalogue.kind(&step.kind))
        else {
            continue;
        };
        for change in step.changes.iter_mut().filter(|change| change.subject == Subject::Secret) {
            let new = &part.want[&change.field];
            let is_document =
                kind.fields().iter().any(|it| it.name == change.field && it.is_document);
            let Some(record) =
                ledger.current(&back.address(&step.row)).filter(|_| !change.from.is_null())
            else {
                change.diff =
                    if is_document { Vec::new() } else { changed_names(&Json::Null, new) };
                continue;
            };
            if record.want[&change.field] == change.to {
                change.diff = vec!["  it was changed outside mudeck, and is set back".into()];
                continue;
            }
            let Some((old, number)) = past.value_given(record, &change.field).await else {
                continue;
            };
            let old = plan.renames.json(&old);
            change.diff = if old == *new {
                vec!["  a value that it refers to changes".into()]
            } else if is_document {
                // Without the old basket there is no telling which of its words are secrets.
                let Some(earlier) = past.secrets_of(number).await else { continue };
                let mask = Mask::new(&(earlier | secrets));
                masked_diff(&as_written(&old), &as_written(new), &mask)
            } else {
                changed_names(&old, new)
            };
        }
    }
}

impl Past<'_> {
    /// With the number of the revision that it came from.
    async fn value_given(&mut self, record: &Record, field: &str) -> Option<(Json, u32)> {
        let (ledger, stored) = (self.ledger, self.backend.stored(&self.ledger.deploy.id));
        for run in (1..=ledger.run.run).rev().take(MOST_ORDERS) {
            if !self.orders.contains_key(&run) {
                self.orders.entry(run).or_insert(stored.order(run).await.ok());
            }
            let Some(order) = &self.orders[&run] else { continue };
            let Some(part) = order.parts.iter().find(|part| part.address == record.address) else {
                continue;
            };
            let passwords = Passwords::read(self.session, &[part]).await.ok()?;
            let output = |address: &Address, name: &str| {
                passwords.get(address, name).or_else(|| ledger.output_named(address, name))
            };
            let Resolved::Known(value) = expr::resolve(&part.want[field], &output) else {
                continue;
            };
            if record.want[field] == version_of(&value) || record.want[field] == value {
                return Some((part.want[field].clone(), order.approval.revision));
            }
        }
        None
    }

    async fn secrets_of(&mut self, number: u32) -> Option<&BTreeSet<String>> {
        if !self.secrets.contains_key(&number) {
            let revision =
                self.backend.stored(&self.ledger.deploy.id).revision(number).await.ok()?;
            self.secrets.entry(number).or_insert(secrets_of(self.backend, &revision).await);
        }
        self.secrets.get(&number)
    }
}

fn as_written(value: &Json) -> String {
    Expr::deserialize(value).map(|expr| expr.as_written()).unwrap_or_default()
}

/// The keys of a map that differ, without their values.
fn changed_names(old: &Json, new: &Json) -> Vec<String> {
    let maps = [old, new].into_iter().filter(|side| Expr::reference_in(side).is_none());
    let names: BTreeSet<_> = maps.filter_map(Json::as_object).flat_map(|map| map.keys()).collect();
    let line = |name: &String| match (old.get(name), new.get(name)) {
        (None, _) => Some(format!("+ {name}")),
        (_, None) => Some(format!("- {name}")),
        (before, after) => (before != after).then(|| format!("~ {name}")),
    };
    names.into_iter().filter_map(line).collect()
}
