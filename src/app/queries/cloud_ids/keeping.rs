//! Pins what the basket does not write of an adopted object, so that no default changes it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use mudeck_engine::{Field, Kinds};
use mudeck_model::{Action, Address, Change, Order, Part, Step, Subject, expr};
use mudeck_provider::compile::{CloudId, WrittenKeys};
use mudeck_provider::{Catalogue, CompileInput, Compiled, Pins};
use serde_json::{Value as Json, json};

use crate::queries::take_over::{edit, secret_fields};

pub struct Keeper<'a> {
    catalogue: &'static Catalogue,
    declared: BTreeSet<&'a Address>,
    /// By each resource that is being adopted or is made for one that is: that one, and its keys.
    written: BTreeMap<&'a Address, (&'a Address, &'a WrittenKeys)>,
    /// Each field that has been pinned, with its resource and what to call it. One whose pin does
    /// not hold, since another resource needs it changed, is not pinned again.
    pinned: BTreeMap<(Address, String), (&'a Address, Option<String>)>,
    /// The same, for the parts that only a pinned field would have needed.
    spared: BTreeSet<Address>,
}

/// One plan's parts, each with its step.
type Planned<'a> = BTreeMap<&'a Address, (&'a Part, &'a Step)>;

fn planned(order: &Order) -> Planned<'_> {
    let steps = order.approval.plan.steps.iter().filter(|step| step.token.is_none());
    let steps: BTreeMap<_, _> = steps.map(|step| (&step.row, step)).collect();
    let with_steps = order.parts.iter().filter_map(|it| Some((it, *steps.get(&it.address)?)));
    with_steps.map(|(part, step)| (&part.address, (part, step))).collect()
}

impl<'a> Keeper<'a> {
    pub fn new(
        catalogue: &'static Catalogue,
        compiled: &'a Compiled,
        adopting: Vec<&'a CloudId>,
    ) -> Self {
        let written = adopting.into_iter().flat_map(|named| {
            named.written.iter().map(|(resource, keys)| (resource, (&named.resource, keys)))
        });
        let (pinned, spared) = Default::default();
        let declared = compiled.declared.keys().collect();
        Self { catalogue, declared, written: written.collect(), pinned, spared }
    }

    /// False if there was nothing new to pin.
    pub fn pin(&mut self, order: &Order, input: &mut CompileInput) -> bool {
        let (planned, before, mut unneeded) = (planned(order), self.pinned.len(), Vec::new());
        for &(part, step) in planned.values().filter(|(_, step)| step.action != Action::Create) {
            let Some(&(owner, keys)) = self.written.get(&part.resource) else { continue };
            let Some(kind) = self.catalogue.kind(&part.kind) else { continue };
            if part.resource != *owner && input.ledger.current(&part.address).is_some() {
                continue;
            }
            let secret = secret_fields(kind, part);
            for field in kind.fields() {
                let (asked, key) =
                    (&part.want[field.name], (part.address.clone(), field.name.into()));
                let change = step.changes.iter().find(|change| change.field == field.name);
                let sources = expr::sources(asked);
                let must_follow = |value: &Json| {
                    expr::sources(value).iter().any(|it| self.is_asked_for(it, owner, &planned))
                };
                let is_written = field.basket_keys().any(|(key, _)| keys.has(key));
                if self.pinned.contains_key(&key) || !is_written && must_follow(asked) {
                    continue;
                }
                let is_secret = secret.iter().any(|name| name == field.name);
                let is_spared = |source| self.spared.contains(source);
                let (value, left) = match change {
                    Some(change) if is_written => {
                        let inner = unwritten_inside(field, keys, change).into_iter();
                        let left = inner.filter(|name| !must_follow(&asked[name]));
                        (None, left.map(|name| format!("/{}/{name}", field.name)).collect())
                    }
                    // Pins are journalled, so they hold no secret.
                    Some(change) if is_secret || change.subject == Subject::Secret => {
                        (None, vec![format!("/{}", field.name)])
                    }
                    Some(change) => (Some(change.from.clone()), Vec::new()),
                    // The cloud does not show it, so only its reference is in the way.
                    None if !is_written && !is_secret && sources.iter().any(is_spared) => {
                        (Some(if asked.is_array() { json!([]) } else { json!("") }), Vec::new())
                    }
                    None => continue,
                };
                if value.is_none() && left.is_empty() {
                    continue;
                }
                unneeded.extend(sources.into_iter().filter(|_| value.is_some()));
                edit(&mut input.choices, &part.address, |pins| {
                    pins.yields_to_keys = true;
                    pins.fields
                        .extend(value.map(|it| (field.name.into(), (Pins::digest(asked), it))));
                    pins.ignored.extend(left);
                });
                let label = change.filter(|_| !field.is_internal && !is_written).map(Change::label);
                self.pinned.insert(key, (owner, label));
            }
        }
        let has_spared = self.spare(unneeded, &planned, input);
        self.pinned.len() > before || has_spared
    }

    /// Whether the basket's own words ask for a part, so that what refers to it must follow.
    fn is_asked_for(&self, address: &Address, owner: &Address, planned: &Planned) -> bool {
        let resource = address.resource();
        if resource != *owner && self.declared.contains(&resource) {
            return true;
        }
        let is_new = planned.get(address).is_some_and(|(_, step)| step.action == Action::Create);
        let Some((_, keys)) = self.written.get(&resource).filter(|_| is_new) else { return false };
        // An implicit resource is asked for as a whole. Fixed fields only say where a part is.
        let parts = parts_of(&resource, planned);
        let parts = parts.filter(|part| resource != *owner || part.address == *address);
        let kinds = parts.filter_map(|part| self.catalogue.kind(&part.kind));
        let fields = kinds.flat_map(|kind| kind.fields()).filter(|field| !field.is_fixed);
        fields.flat_map(Field::basket_keys).any(|(key, _)| keys.has(key))
    }

    /// Leaves these parts unmade, with what is theirs alone. The compiler brings back any that
    /// another part needs. False if all were spared already.
    fn spare(
        &mut self,
        mut parts: Vec<Address>,
        planned: &Planned,
        input: &mut CompileInput,
    ) -> bool {
        let before = self.spared.len();
        while let Some(address) = parts.pop() {
            let Some((part, step)) = planned.get(&address) else { continue };
            let is_declared = self.declared.contains(&part.resource);
            let is_new = step.action == Action::Create && input.ledger.current(&address).is_none();
            let is_anothers = is_declared && !self.written.contains_key(&part.resource);
            if !is_new || is_anothers || !self.spared.insert(address.clone()) {
                continue;
            }
            edit(&mut input.choices, &address, |it| it.absent_as = Some(Pins::digest(&part.want)));
            let with_it = parts_of(&part.resource, planned)
                .filter(|other| !is_declared || other.sources().contains(&address));
            let owner = self.written.get(&part.resource).map(|(owner, _)| *owner);
            let users = owner.into_iter().flat_map(|owner| parts_of(owner, planned));
            let users = users.filter(|other| other.sources().contains(&address));
            parts.extend(with_it.chain(users).map(|other| other.address.clone()));
            parts.extend(part.sources());
        }
        self.spared.len() > before
    }

    pub fn notices(&self, order: &Order) -> Vec<String> {
        let (planned, mut kept) = (planned(order), BTreeMap::<_, IndexSet<_>>::new());
        for ((part, field), (owner, label)) in &self.pinned {
            let changes = planned.get(part).into_iter().flat_map(|(_, step)| &step.changes);
            let holds = changes.into_iter().all(|change| change.field != *field);
            if let Some(label) = label.as_deref().filter(|_| holds) {
                kept.entry(owner).or_default().insert(label);
            }
        }
        let notice = |(owner, labels): (_, IndexSet<_>)| {
            let labels = Vec::from_iter(labels).join(", ");
            format!("{owner} keeps what the basket does not write: {labels}")
        };
        kept.into_iter().map(notice).collect()
    }
}

fn parts_of<'a>(resource: &'a Address, planned: &'a Planned) -> impl Iterator<Item = &'a Part> {
    let near = planned.range::<&Address, _>(resource..).map(|(_, (part, _))| *part);
    near.take_while(|part| part.address.starts_with(resource.as_str()))
        .filter(move |part| part.resource == *resource)
}

/// What would change inside a field, though the basket has no key for it.
fn unwritten_inside(field: &Field, keys: &WrittenKeys, change: &Change) -> Vec<&'static str> {
    let inner = field.basket_keys().filter_map(|(_, inner)| inner);
    let is_written = |name| {
        field.basket_keys().any(|(key, own)| own.is_none_or(|it| it == name) && keys.has(key))
    };
    let differs =
        |name: &str| change.from[name] != change.to[name] && change.from[name] != Json::Null;
    inner.filter(|name| !is_written(*name) && differs(name)).collect()
}
