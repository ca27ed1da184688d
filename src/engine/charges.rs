//! What a deploy's objects are billed for, as they are and as a plan would leave them. It calls
//! nothing.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use mudeck_model::expr::{self, Resolved};
use mudeck_model::{Action, Address, Charge, Choices, Ledger, Order, Part, Power, Record, Site};

use crate::kind::{Billable, Surroundings};
use crate::session::Kinds;

/// All that one resource is billed for.
#[derive(Clone, Debug, Default)]
pub struct Billed {
    pub site: Site,
    pub charges: Vec<Charge>,
}

pub type Charges = IndexMap<Address, Billed>;

/// Of what exists, or might. A stopped object counts as running.
pub fn of_ledger(kinds: &dyn Kinds, ledger: &Ledger) -> Charges {
    let objects = ledger.present().filter(|record| record.may_exist()).map(recorded);
    gather(kinds, objects.collect(), &ledger.run.approval.choices)
}

/// Of what a basket asks for.
pub fn of_parts(kinds: &dyn Kinds, ledger: &Ledger, parts: &[Part], choices: &Choices) -> Charges {
    gather(kinds, parts.iter().map(|part| wanted(ledger, part)).collect(), choices)
}

/// Of what exists before an order is carried out, and after.
pub fn around(kinds: &dyn Kinds, ledger: &Ledger, order: &Order) -> [Charges; 2] {
    let (mut before, mut after) = (of_ledger(kinds, ledger), left_by(kinds, ledger, order));
    for step in &order.approval.plan.steps {
        let stopped = match step.power {
            Some(Power::Stop) => after.get_mut(&step.resource),
            Some(Power::Start) => before.get_mut(&step.resource),
            _ => None,
        };
        if let Some(stopped) = stopped {
            stopped.charges.retain(|it| !matches!(it, Charge::Fixed { ends_on_stop: true, .. }));
        }
    }
    [before, after]
}

fn left_by(kinds: &dyn Kinds, ledger: &Ledger, order: &Order) -> Charges {
    // Forgetting a deploy deletes nothing.
    if order.approval.consent.skip_cloud {
        return of_ledger(kinds, ledger);
    }
    let steps = &order.approval.plan.steps;
    let parts: BTreeMap<_, _> = order.parts.iter().map(|part| (&part.address, part)).collect();
    let staying = steps.iter().filter(|step| matches!(step.action, Action::Leave | Action::Keep));
    let staying: BTreeSet<_> = staying.filter_map(|step| step.token.as_ref()).collect();
    let (mut ended, mut made, mut snapshotted) = (BTreeSet::new(), Vec::new(), Vec::new());
    for step in steps.iter().filter(|step| step.action.writes() && step.power.is_none()) {
        if let Some(token) = &step.token {
            ended.extend((step.action.deletes() || step.action == Action::LetGo).then_some(token));
            let has_snapshot = kinds.kind(&step.kind).is_some_and(|kind| kind.info().snapshots);
            if has_snapshot && step.action.deletes() && !order.approval.consent.skip_snapshots {
                snapshotted.extend(ledger.record(token));
            }
        } else if let Some(part) = parts.get(&step.row) {
            let old = ledger.current(&step.row).map(|record| &record.token);
            ended.extend(old.filter(|token| !staying.contains(token)));
            ended.extend(&step.spare);
            made.push(wanted(ledger, part));
        }
    }
    let left = ledger.present().filter(|it| it.may_exist() && !ended.contains(&it.token));
    let objects = left.map(recorded).chain(made).collect();
    let mut charges = gather(kinds, objects, &order.approval.choices);
    for record in snapshotted {
        let billed = charges.entry(record.resource.clone()).or_default();
        billed.site = record.site.clone();
        billed.charges.push(Charge::ByUse("final snapshots"));
    }
    charges
}

fn recorded(record: &Record) -> Billable<'_> {
    let Record { resource, kind, site, want, .. } = record;
    let id = record.id().unwrap_or(&record.address);
    Billable { resource, kind, site, id, settings: Cow::Borrowed(want) }
}

fn wanted<'a>(ledger: &'a Ledger, part: &'a Part) -> Billable<'a> {
    let output = |address: &Address, name: &str| {
        ledger.output_named(address, name).or_else(|| Some(address.to_string()))
    };
    let (Resolved::Known(mut settings) | Resolved::Unknown { shown: mut settings, .. }) =
        expr::resolve(&part.want, &output);
    let record = ledger.current(&part.address);
    for pointer in &part.ignored {
        let had = record.and_then(|record| record.want.pointer(pointer));
        if let Some((setting, had)) = settings.pointer_mut(pointer).zip(had) {
            *setting = had.clone();
        }
    }
    let Part { resource, kind, site, .. } = part;
    let id = record.and_then(Record::id).unwrap_or(&part.address);
    Billable { resource, kind, site, id, settings: Cow::Owned(settings) }
}

fn gather(kinds: &dyn Kinds, objects: Vec<Billable>, choices: &Choices) -> Charges {
    let by_id = &objects.iter().map(|object| (object.id, object)).collect();
    let mut by_resource = IndexMap::<_, Vec<_>>::new();
    objects.iter().for_each(|object| by_resource.entry(object.resource).or_default().push(object));
    let of_resource = |(resource, siblings): (&&Address, &Vec<&Billable>)| {
        let of_object = |own: &&Billable| {
            let surroundings = Surroundings { own, siblings, by_id, choices };
            let kind = kinds.kind(own.kind);
            let charges = kind.and_then(|kind| kind.charges(&own.settings, &surroundings).ok());
            charges.unwrap_or_else(|| vec![Charge::Unknown(format!("its {}", own.kind))])
        };
        let site = siblings.iter().map(|it| it.site).find(|site| site.is_in_a_cloud());
        let charges = siblings.iter().flat_map(of_object).collect();
        ((*resource).clone(), Billed { site: site.cloned().unwrap_or_default(), charges })
    };
    by_resource.iter().map(of_resource).collect()
}
