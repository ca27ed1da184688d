//! Pairs the parts that a basket wants with the objects that an adopted resource has. The basket
//! may call each by another name than the cloud does.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_engine::{AnyKind, Kinds};
use mudeck_model::expr::{self, Resolved};
use mudeck_model::{Address, Expr, Part};
use serde_json::Value as Json;

use super::{Inventory, Object};

pub struct Pairing<'a> {
    inventory: &'a Inventory,
    parts: Vec<&'a Part>,
    /// The objects that no part has yet, each under the address that `adopt` would give it.
    pub spare: BTreeMap<Address, &'a Object>,
    pub pairs: BTreeMap<Address, &'a Object>,
}

type Rule<'a> = fn(&Pairing<'a>, &Part, &dyn AnyKind) -> Option<Address>;

impl<'a> Pairing<'a> {
    /// `parts` are those of one resource, and of what it makes for itself. `spare` has its objects.
    pub fn of(
        inventory: &'a Inventory,
        parts: Vec<&'a Part>,
        spare: BTreeMap<Address, &'a Object>,
    ) -> Self {
        let mut pairing = Self { inventory, parts, spare, pairs: BTreeMap::new() };
        // The surest rule goes first, and again whenever another has made a pair.
        let rules: [Rule<'a>; 4] =
            [Self::by_address, Self::by_place, Self::by_user, Self::by_fixed_fields];
        while rules.iter().any(|rule| pairing.apply(*rule)) {}
        pairing
    }

    /// Gives an object that has no part yet to the only part of its kind, if there is just one.
    pub fn with_sole_part_for(mut self, object: &'a Object) -> Self {
        let of_kind = self.parts.iter().filter(|part| part.kind == object.kind.name);
        if let [only] = Vec::from_iter(of_kind)[..]
            && !self.pairs.contains_key(&only.address)
        {
            self.spare.retain(|_, other| other.index != object.index);
            self.pairs.insert(only.address.clone(), object);
        }
        self
    }

    fn apply(&mut self, rule: Rule<'a>) -> bool {
        let before = self.pairs.len();
        for part in self.parts.clone() {
            let kind = self.inventory.catalogue.kind(&part.kind);
            let kind = kind.filter(|_| !self.pairs.contains_key(&part.address));
            let found = kind.and_then(|kind| rule(self, part, kind));
            let object = found.and_then(|address| self.spare.remove(&address));
            self.pairs.extend(object.map(|object| (part.address.clone(), object)));
        }
        self.pairs.len() > before
    }

    fn of_kind(&self, part: &Part) -> impl Iterator<Item = (&Address, &'a Object)> {
        let all = self.spare.iter().map(|(address, object)| (address, *object));
        all.filter(move |(_, it)| part.kind == it.kind.name && it.kind.is_tagged())
    }

    fn resolve(&self, value: &Json) -> Resolved {
        expr::resolve(value, &|address, name| {
            self.pairs.get(address)?.seen.outputs.by_name(name).map(str::to_owned)
        })
    }

    fn by_address(&self, part: &Part, _: &dyn AnyKind) -> Option<Address> {
        let object = self.spare.get(&part.address)?;
        (part.kind == object.kind.name).then(|| part.address.clone())
    }

    /// The object that stands where the part's own would have to, as a subnet with its block does.
    fn by_place(&self, part: &Part, kind: &dyn AnyKind) -> Option<Address> {
        let (Resolved::Known(want) | Resolved::Unknown { shown: want, .. }) =
            self.resolve(&part.want);
        let mut colliding =
            self.of_kind(part).filter(|(_, it)| kind.collides(&it.seen.spec, &want));
        colliding.next().map(|(address, _)| address.clone())
    }

    /// The object that a paired part's own refers to, in the field where the part refers to this.
    fn by_user(&self, part: &Part, _: &dyn AnyKind) -> Option<Address> {
        let is_reference = |value: &Json| {
            Expr::reference_in(value).is_some() && expr::sources(value) == [part.address.clone()]
        };
        let mut handles = BTreeSet::new();
        for user in &self.parts {
            let Some(object) = self.pairs.get(&user.address) else { continue };
            let fields = user.want.as_object().into_iter().flatten();
            let referring = fields.filter(|(_, value)| is_reference(value));
            handles.extend(referring.map(|(field, _)| object.text(field)));
        }
        let mut used = self.of_kind(part);
        let found = used.find(|(_, it)| it.handles().any(|handle| handles.contains(handle)));
        found.map(|(address, _)| address.clone())
    }

    /// The only object that has the part's fixed settings, if those say more than whose it is.
    fn by_fixed_fields(&self, part: &Part, kind: &dyn AnyKind) -> Option<Address> {
        let fixed = kind.fields().iter().filter(|field| field.is_fixed);
        let known = fixed.filter_map(|field| match self.resolve(&part.want[field.name]) {
            Resolved::Known(value) if !value.is_null() => Some((field.name, value)),
            _ => None,
        });
        let known: Vec<_> = known.collect();
        let is_telling = |field: &str| expr::sources(&part.want[field]) != [part.resource.clone()];
        let agrees = |object: &Object| known.iter().all(|(field, value)| object[*field] == *value);
        match Vec::from_iter(self.of_kind(part).filter(|(_, object)| agrees(object)))[..] {
            [(address, _)] if known.iter().any(|(field, _)| is_telling(field)) => {
                Some(address.clone())
            }
            _ => None,
        }
    }
}
