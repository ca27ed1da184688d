//! `renamed_from`: finds the records that a resource has under another name. The caller moves them
//! with `CompileInput::follow`, and compiles again.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mudeck_basket::Node;
use mudeck_model::renames::{former_addresses, former_names, names_key};
use mudeck_model::{Address, Record, Renames, expr};
use serde_json::Value as Json;

use super::pass::{CompileInput, Pass};
use super::scope::Scope;

/// The labels to try for one part. Only several renames that share a name give more than two.
const MOST_LABELS: usize = 32;

/// What the deploy has, as one pass needs to know it.
#[derive(Default)]
pub struct History {
    /// The resources that have an object.
    recorded: BTreeSet<Address>,
    former: Renames,
}

impl History {
    pub fn of(input: &CompileInput) -> Self {
        let recorded = input.ledger.present().map(|record| record.resource.clone()).collect();
        Self { recorded, former: former_addresses(&input.choices) }
    }
}

impl CompileInput {
    /// The files and folders that the basket sends to a cloud or a server.
    pub fn paths_read(&self) -> Vec<std::path::PathBuf> {
        self.files_read.lock().keys().map(|(_, path)| path.clone()).collect()
    }

    /// Gives the records and the choices their new addresses.
    pub fn follow(&mut self, renames: Renames) {
        let ledger = Arc::make_mut(&mut self.ledger);
        let moved: Vec<_> = ledger.present().map(|record| renames.record(record)).collect();
        ledger.assume(&moved);
        renames.carry(&mut ledger.run.approval);
        self.choices = renames.choices(&self.choices);
        self.earlier_choices = renames.choices(&self.earlier_choices);
        self.renames.0.extend(renames.0.into_iter().filter(|(old, _)| old.label().is_none()));
    }
}

fn stand_in_key(resource: &Address) -> String {
    format!("{resource} stand-in")
}

/// Looks at the resources that the basket itself declares. All of them must have been added.
pub fn find_explicit(pass: &mut Pass) {
    let mut claimed = BTreeSet::new();
    for index in 0..pass.resources.len() {
        let new = pass.resources.keys()[index].clone();
        let written = pass.resources[index].spec.get("renamed_from").clone();
        let Some(name) = written.as_text() else { continue };
        let old = Address::new(new.type_name(), name);
        let is_recorded = |address| pass.history.recorded.contains(address);
        let is_done = former_names(&pass.input.choices, &new).iter().any(|former| former == name);
        let complaint = if pass.resources.contains_key(&old) {
            format!("the basket still has {old}; rename it first, and use its name again later")
        } else if !claimed.insert(old.clone()) {
            format!("another resource is renamed from `{name}` too")
        } else if is_recorded(&old) && is_recorded(&new) && !is_done {
            format!(
                "the deploy has both {old} and {new}; `mudeck cleanup --only` deletes the one \
                 that is not wanted"
            )
        } else {
            let old = if is_recorded(&old) { old } else { pass.history.former.address(&old) };
            pass.rename_if_recorded(&old, &new, &written);
            continue;
        };
        pass.error(&written, complaint);
    }
    // A basket from before a rename has no key for it, and still means the same objects.
    for index in 0..pass.resources.len() {
        let new = pass.resources.keys()[index].clone();
        let written = pass.resources[index].spec.get("name").clone();
        pass.rename_if_recorded(&pass.history.former.address(&new), &new, &written);
    }
}

impl Pass<'_> {
    fn rename_if_recorded(&mut self, old: &Address, new: &Address, written: &Node) {
        let recorded = &self.history.recorded;
        let is_free = !self.resources.contains_key(old) && !self.renames.0.contains_key(old);
        let has_another = recorded.contains(new) || self.renames.0.values().any(|it| it == new);
        if !recorded.contains(old) || !is_free || has_another {
            return;
        }
        // Such an object can be found only by the address in its tags.
        let is_in_doubt = |record: &Record| {
            record.resource == *old
                && (record.may_have_twins() || record.id().is_none() && record.may_exist())
        };
        if self.input.ledger.present().any(is_in_doubt) {
            let advice = "groom it under its old name first";
            return self.error(written, format!("{old} was being made when a run ended; {advice}"));
        }
        self.renames.0.insert(old.clone(), new.clone());
    }

    /// The new name of a resource that the basket says it has renamed.
    pub(super) fn renamed_to(&self, old: &Address) -> Option<&str> {
        let mut of_type = self.resources.iter().filter(|(it, _)| it.type_name() == old.type_name());
        let renamed = of_type.find(|(_, other)| other.spec.text("renamed_from") == old.name());
        renamed.map(|(address, _)| address.name())
    }

    /// Carries over what the resource's cloud names come from.
    pub(super) fn keep_names(&mut self, resource: &Address, has_bare_names: bool) {
        for key in [names_key(resource), stand_in_key(resource)] {
            if let Some(choice) = self.input.choices.get(&key) {
                self.choices.insert(key, choice.clone());
            }
        }
        let History { recorded, former } = &self.history;
        // Another resource's objects are still called after this name.
        if former.0.contains_key(resource) && !recorded.contains(resource) && !has_bare_names {
            let is_free = |name: &String| {
                let address = Address::new(resource.type_name(), name);
                !recorded.contains(&address)
                    && !self.input.choices.values().any(|choice| choice == name)
            };
            let stand_in =
                (2..).map(|number| format!("{}-{number}", resource.name())).find(is_free);
            self.choices.entry(stand_in_key(resource)).or_insert(stand_in.into());
        }
    }
}

impl Scope<'_, '_> {
    /// Renames a resource that is called after this one, or after its network, along with it.
    pub fn rename_along(&mut self, implicit: &Address) {
        let network = self.pass.network_address(&self.spec);
        let (name, written) = (implicit.name(), self.spec.get("name").clone());
        for (old, new) in &self.pass.input.renames.0 {
            if *new != self.address && Some(new) != network.as_ref() {
                continue;
            }
            for (start, found) in name.match_indices(new.name()) {
                let former = [&name[..start], old.name(), &name[start + found.len()..]].concat();
                let former = Address::new(implicit.type_name(), &former);
                self.pass.rename_if_recorded(&former, implicit, &written);
            }
        }
    }

    /// The name that this resource was first deployed with.
    pub fn first_name(&self) -> String {
        let former = former_names(&self.pass.input.choices, &self.address);
        former.into_iter().next().unwrap_or_else(|| self.name())
    }

    /// What to make a cloud name or an id from, so that no rename changes it.
    pub fn lasting_name(&self) -> String {
        self.lasting_address(&self.address).name().to_owned()
    }

    /// The same, for the address of any resource or part.
    pub fn lasting_address(&self, address: &Address) -> Address {
        let resource = address.resource();
        let stand_in = self.pass.choices.get(&stand_in_key(&resource)).and_then(Json::as_str);
        let former = former_names(&self.pass.input.choices, &resource);
        let name = stand_in.or(former.first().map(String::as_str)).unwrap_or(resource.name());
        let lasting = Address::new(resource.type_name(), name);
        address.label().map_or(lasting.clone(), |label| lasting.child(label))
    }

    /// The same, for settings that refer to other parts.
    pub fn with_lasting_addresses(&self, settings: &Json) -> Json {
        let addresses = expr::references(settings).into_iter().map(|(address, _)| address);
        Renames(addresses.map(|it| (it.clone(), self.lasting_address(&it))).collect())
            .json(settings)
    }
}

/// Finds the parts whose labels hold the name of a renamed resource, as a peering's does.
pub fn find_relabelled(pass: &mut Pass) {
    let (input, mut former_of) = (pass.input, BTreeMap::<_, Vec<_>>::new());
    if input.renames.is_empty() || !pass.renames.is_empty() {
        return;
    }
    for (old, new) in &input.renames.0 {
        former_of.entry(new.name()).or_default().push(old.name());
    }
    let unrecorded = pass.drafts.keys().filter(|address| input.ledger.current(address).is_none());
    for address in unrecorded {
        let Some(label) = address.label() else { continue };
        let is_left = |old: &Address| {
            input.ledger.current(old).is_some()
                && !pass.drafts.contains_key(old)
                && !pass.renames.0.contains_key(old)
        };
        if let Some(old) =
            former_addresses_of(address.resource(), label, &former_of).into_iter().find(is_left)
        {
            pass.renames.0.insert(old, address.clone());
        }
    }
}

/// Every way to put old names back into a label's segments.
fn former_addresses_of(
    resource: Address,
    label: &str,
    former_of: &BTreeMap<&str, Vec<&str>>,
) -> Vec<Address> {
    label.split('/').fold(vec![resource], |parents, segment| {
        let starts = segment.match_indices('-').map(|(dash, _)| dash + 1).chain([0]);
        let respelt = starts.flat_map(|start| {
            let former = former_of.get(&segment[start..]).into_iter().flatten();
            former.map(move |name| format!("{}{name}", &segment[..start]))
        });
        let spellings: Vec<_> = respelt.chain([segment.to_owned()]).collect();
        let children =
            parents.iter().flat_map(|parent| spellings.iter().map(|it| parent.child(it)));
        children.take(MOST_LABELS).collect()
    })
}
