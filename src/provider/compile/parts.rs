//! Adding a resource's parts, and changing those that have been added.

use std::collections::BTreeSet;

use mudeck_basket::Span;
use mudeck_engine::{Kind, Unresolved};
use mudeck_model::secret::{holds_sealed, holds_secret, revealed};
use mudeck_model::{Address, Name, Part, Secrecy, tags};
use serde_json::json;

use super::scope::Scope;
use super::tagging;

/// A part that is still being put together.
#[derive(Default)]
pub struct Draft {
    pub part: Part,
    /// Parts to wait for too, unless that would close a cycle.
    pub(super) preferred: Vec<Address>,
    /// It belongs to what Mu calls the groom phase.
    pub(super) is_late: bool,
    /// How a basket or an order that holds its settings must be stored.
    pub(super) secrecy: Secrecy,
    pub(super) span: Span,
    /// The settings that are never shown, and so may hold a password.
    pub(super) secret_fields: BTreeSet<String>,
    /// The settings that hold references which the basket wrote as text.
    pub(super) wired_fields: BTreeSet<String>,
    pub(super) quoted_field: Option<&'static str>,
    pub(super) watching_field: Option<&'static str>,
    pub(super) open_outputs: Option<Vec<String>>,
}

impl Draft {
    pub fn named(&mut self, name: Name) -> &mut Self {
        self.part.name = name;
        self
    }

    pub fn after(&mut self, addresses: impl IntoIterator<Item = impl Into<Address>>) -> &mut Self {
        self.part.after.extend(addresses.into_iter().map(Into::into));
        self
    }

    /// Addresses that no part has are passed over.
    pub fn preferably_after(
        &mut self,
        addresses: impl IntoIterator<Item = impl Into<Address>>,
    ) -> &mut Self {
        self.preferred.extend(addresses.into_iter().map(Into::into));
        self
    }

    /// Says that its object lives inside another part's.
    pub fn within(&mut self, parent: &Address) -> &mut Self {
        self.part.parent = Some(parent.clone());
        self.after([parent])
    }

    pub fn late(&mut self) -> &mut Self {
        self.is_late = true;
        self
    }

    /// Has the basket stored only encrypted, if its settings hold what may be a password.
    pub fn holds_secrets(&mut self, it_does: bool) -> &mut Self {
        if it_does {
            self.secrecy = self.secrecy.and(Secrecy::ENCRYPTED);
        }
        self
    }

    /// Says that the references in this setting stand inside double quotes, as in JSON text.
    pub fn escapes_references_in(&mut self, field: Option<&'static str>) -> &mut Self {
        self.quoted_field = field;
        self
    }

    /// Adds what its references stand for to this list, for a kind that compares only that.
    pub fn watches_references_in(&mut self, field: &'static str) -> &mut Self {
        self.watching_field = Some(field);
        self
    }

    /// Names the outputs that the cloud will give it, where the basket's files tell.
    pub fn will_give(&mut self, outputs: Option<Vec<String>>) -> &mut Self {
        self.open_outputs = outputs;
        self
    }

    pub fn overrides(&mut self, it_may: bool) -> &mut Self {
        self.part.overrides = it_may;
        self
    }

    pub fn exposes(&mut self, exposures: impl IntoIterator<Item = String>) -> &mut Self {
        self.part.exposures.extend(exposures);
        self
    }

    /// Its settings, if it is of this kind.
    pub fn settings<W: Unresolved<Resolved: Kind>>(&self) -> Option<W> {
        (self.part.kind == W::kind_info().name).then(|| W::deserialize(&self.part.want).ok())?
    }

    /// Changes its settings, if it is of this kind.
    pub fn edit<W: Unresolved<Resolved: Kind>>(
        &mut self,
        change: impl FnOnce(&mut W),
    ) -> &mut Self {
        if let Some(mut settings) = self.settings() {
            change(&mut settings);
            self.set_settings(&settings);
        }
        self
    }

    fn set_settings(&mut self, settings: &impl Unresolved) {
        let marked = json!(settings);
        if holds_sealed(&marked) {
            self.secrecy = Secrecy::ERASED_BY_CLEANUP;
        }
        let fields = marked.as_object().into_iter().flatten();
        let secret = fields.filter(|(_, value)| holds_secret(value) || holds_sealed(value));
        self.secret_fields = secret.map(|(name, _)| name.clone()).collect();
        self.part.want = revealed(&marked);
    }
}

impl Scope<'_, '_> {
    /// The address of one of this resource's lesser parts.
    pub fn at(&self, label: &str) -> Address {
        self.address.child(label)
    }

    /// Adds the part that stands for the whole resource.
    pub fn main_part<W: Unresolved<Resolved: Kind>>(&mut self, settings: W) -> &mut Draft {
        self.part(&self.address.clone(), settings)
    }

    /// Adds a part of the kind that these settings are for.
    pub fn part<W: Unresolved<Resolved: Kind>>(
        &mut self,
        address: &Address,
        settings: W,
    ) -> &mut Draft {
        let draft = self.empty_part(address);
        draft.part.kind = W::kind_info().kind_name();
        draft.set_settings(&settings);
        draft
    }

    fn empty_part(&mut self, address: &Address) -> &mut Draft {
        let resource = address.resource();
        let own = (resource == self.address).then_some(&self.spec);
        let mut tags = tagging::standard(self.pass, own, &self.spec);
        let protect = own.is_some_and(|spec| spec.flag("protect"));
        if protect {
            tags.insert(tags::PROTECT.into(), "true".into());
        }
        let site = self.site.clone();
        let part =
            Part { address: address.clone(), resource, site, tags, protect, ..Part::default() };
        let draft = Draft { part, span: self.spec.get("name").span, ..Draft::default() };
        self.pass.drafts.entry(address.clone()).insert_entry(draft).into_mut()
    }

    /// A part that has been added already, by this resource or an earlier one.
    pub fn existing_part(&mut self, address: &Address) -> Option<&mut Draft> {
        self.pass.drafts.get_mut(address)
    }

    /// The settings of every part of one kind that has been added.
    pub fn all_settings<W: Unresolved<Resolved: Kind>>(&self) -> impl Iterator<Item = W> {
        self.pass.drafts.values().filter_map(Draft::settings)
    }

    /// The parts of one resource that have been added.
    pub fn parts_of(&self, resource: &Address) -> impl Iterator<Item = &Part> {
        let parts = self.pass.drafts.values().map(|draft| &draft.part);
        parts.filter(move |part| part.resource == *resource)
    }

    pub fn name_of_part(&self, address: &Address) -> String {
        self.pass.drafts.get(address).map(|draft| draft.part.name.first()).unwrap_or_default()
    }
}
