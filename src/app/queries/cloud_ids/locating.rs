//! Finds the object that each `cloud_id` names, and the objects that belong to it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_engine::Ownership;
use mudeck_model::text::count;
use mudeck_model::{Address, DeployId, Part, Site, tags};
use mudeck_provider::adoption::{
    self, Inventory, Object, Pairing, Purpose, Search, Written, adoptable, describe,
};
use mudeck_provider::compile::{Adopted, CloudId};
use mudeck_provider::{CompileInput, Compiled, ResourceType};
use serde_json::json;

use crate::Backend;

/// The most objects that a message lists.
const MOST_LISTED: usize = 8;

pub struct Located<'a> {
    named: &'a CloudId,
    inventory: &'a Inventory,
    object: &'a Object,
    /// As `adopt` would write it.
    described: Written,
}

/// A project is searched whole.
fn searched_site(named: &CloudId) -> Site {
    match named.site.project.is_empty() {
        true => named.site.clone(),
        false => Site { region: Site::GLOBAL.into(), ..named.site.clone() },
    }
}

/// Whole types are read, since only that shows what an object shares with others.
pub async fn scan(backend: &Backend, all: &[CloudId]) -> BTreeMap<Site, Inventory> {
    let mut scans = BTreeMap::new();
    for site in BTreeSet::from_iter(all.iter().map(searched_site)) {
        let here = || all.iter().filter(|named| searched_site(named) == site).map(|it| it.of_type);
        let is_needed = |other: &&ResourceType| {
            here().any(|own| {
                own.singular == other.singular || own.adopter.needs().contains(&other.singular)
            })
        };
        let search = Search {
            catalogue: backend.catalogue,
            session: backend.session(),
            sites: vec![site.clone()],
            types: backend.catalogue.types().filter(is_needed).collect(),
            purpose: Purpose::Adoption { with_rows: false },
            is_known: &|_| false,
            progress: &drop,
        };
        let inventory = adoption::scan(&search).await;
        scans.insert(site, inventory);
    }
    scans
}

fn in_words(object: &Object) -> String {
    format!("the {} {}", object.kind.noun, object.id())
}

fn listed<'a>(objects: impl ExactSizeIterator<Item = &'a Object>) -> String {
    let more = objects.len().checked_sub(MOST_LISTED).filter(|more| *more > 0);
    let words = objects.take(MOST_LISTED).map(in_words);
    Vec::from_iter(words.chain(more.map(|more| count(more, "other")))).join(", ")
}

/// Reports each `cloud_id` that names nothing to adopt as a mistake in the basket.
pub async fn locate<'a>(
    backend: &Backend,
    scans: &'a BTreeMap<Site, Inventory>,
    all: &'a [CloudId],
    input: &CompileInput,
    compiled: &mut Compiled,
) -> Result<Vec<Located<'a>>> {
    let (mut located, mut holders) = (Vec::new(), BTreeMap::new());
    for named in all {
        let Some(inventory) = scans.get(&searched_site(named)) else { continue };
        let found = only_object(named, inventory);
        // What could not be listed may be the object, or a part of it that would be made again.
        if let Some(gap) = inventory.gaps.iter().find(|gap| gap.is_listing || found.is_err()) {
            anyhow::bail!(
                "{} cannot be adopted until all can be read: {}",
                named.resource,
                gap.message
            );
        }
        let complaint = match found {
            Err(complaint) => complaint,
            Ok(object) => match holders.insert(identity(object), &named.resource) {
                Some(other) => format!(
                    "{other} is {} too, and an object can be only one resource",
                    in_words(object)
                ),
                None => match foreign_owner(object, &named.resource, input) {
                    Some(complaint) => complaint + &way_back(backend, object, input).await?,
                    None => {
                        let described = describe(inventory, object, named.resource.name());
                        located.push(Located { named, inventory, object, described });
                        continue;
                    }
                },
            },
        };
        compiled.basket.diagnostics.error(named.span, complaint);
    }
    Ok(located)
}

fn identity(object: &Object) -> (&'static str, Site, &str) {
    let mut site = object.site.clone();
    if object.kind.is_global {
        site.region.clear();
    }
    (object.kind.name, site, object.id())
}

fn only_object<'a>(named: &CloudId, inventory: &'a Inventory) -> Result<&'a Object, String> {
    let CloudId { resource, of_type, site, id, .. } = named;
    let is_it = |it: &&Object| std::ptr::eq(it.of_type, *of_type) && it.is_named_by(id);
    let object = match Vec::from_iter(adoptable(inventory).filter(is_it))[..] {
        [only] => only,
        [] => {
            let place = if site.project.is_empty() { &site.region } else { &site.project };
            return Err(match inventory.objects.iter().find(is_it) {
                Some(other) => format!(
                    "{} cannot be adopted as {resource}: it is part of something else, is the \
                     cloud's own, or is not ready; refer to it by its `id` instead",
                    in_words(other)
                ),
                None => format!(
                    "{place} has no {} `{id}` to adopt; correct `cloud_id` or the resource's \
                     place, or remove the key to have a new one made",
                    of_type.singular
                ),
            });
        }
        ref several => {
            return Err(format!(
                "`{id}` could be {}; give its id",
                listed(several.iter().copied())
            ));
        }
    };
    let region = &object.site.region;
    let is_regional = !of_type.adopter.is_global() && region != Site::GLOBAL;
    match object.extra["obstacle"].as_str() {
        Some(obstacle) => Err(format!(
            "{} cannot be adopted: {obstacle}; take {resource} out of the basket",
            in_words(object)
        )),
        None if is_regional && *region != site.region && site.region != Site::GLOBAL => {
            Err(format!("{} is in {region}; give {resource} `region: {region}`", in_words(object)))
        }
        None => Ok(object),
    }
}

/// A complaint, if the object is another deploy's, or another resource's.
fn foreign_owner(object: &Object, resource: &Address, input: &CompileInput) -> Option<String> {
    let (deploy, subject) = (&input.deploy, in_words(object));
    let mut records = input.ledger.present();
    let holder = records.find(|it| {
        it.kind == object.kind.name
            && it.id() == Some(object.id())
            && (object.kind.is_global
                || [&it.site.region, Site::GLOBAL].contains(&&*object.site.region))
    });
    if let Some(other) = holder.map(|it| &it.resource).filter(|other| *other != resource) {
        return Some(format!(
            "this deploy has {subject} as {other} already; `renamed_from` gives that another name"
        ));
    }
    let id = object.seen.tag(tags::DEPLOY)?;
    let is_own = deploy.id == id && object.seen.tag(tags::OWNER) == Some(&deploy.owner);
    (!is_own).then(|| {
        format!(
            "{subject} belongs to the deploy {id}; refer to it by its `id` instead, or if that \
             deploy is to give it up, take its `{}*` tags off first",
            tags::RESERVED_PREFIX
        )
    })
}

/// A cleanup or a rollback may have kept the object for an earlier deploy of the same app.
async fn way_back(backend: &Backend, object: &Object, input: &CompileInput) -> Result<String> {
    let tagged = object.seen.tag(tags::DEPLOY).and_then(|id| DeployId::parse(id).ok());
    let Some(id) = tagged.filter(|id| *id != input.deploy.id) else { return Ok(String::new()) };
    let stored = backend.stored(&id);
    if !stored.exists().await? {
        return Ok(String::new());
    }
    let ledger = stored.ledger().await?;
    let flag = if ledger.cleanup_begun { " --revive" } else { "" };
    Ok(match ledger.deploy.appname.eq_ignore_ascii_case(&input.deploy.appname) {
        true => format!("; `mudeck groom {id}{flag} --basket FILE` goes on with that deploy"),
        false => String::new(),
    })
}

impl Located<'_> {
    /// Replaces whatever was chosen for the resource with what the object has.
    pub fn choose(&self, input: &mut CompileInput) {
        let (resource, of_type) = (&self.named.resource, self.named.of_type);
        for choices in [&mut input.choices, &mut input.earlier_choices] {
            choices.retain(|key, _| key.split(' ').next() != Some(resource.as_str()));
        }
        let layout_keys = of_type.adopter.layout_keys().iter().copied().flatten();
        let keys = self.described.resources.get(resource).cloned().unwrap_or_default();
        let layout = layout_keys.map(|key| ((*key).to_owned(), keys[key].clone()));
        let layout = layout.filter(|(_, value)| !value.is_null()).collect();
        let adopted = Adopted { name: self.object.name.clone(), is_protected: true, layout };
        input.choices.extend(self.described.choices.clone());
        input.choices.insert(Adopted::key(resource), json!(adopted));
    }

    /// A complaint, if the basket describes something that the object can never be.
    fn misfit(&self, pairing: &Pairing, compiled: &Compiled) -> Option<String> {
        let (resource, object) = (&self.named.resource, self.object);
        let (subject, kind) = (in_words(object), object.kind);
        let advice = format!("`mudeck adopt --types {}s` writes its keys", object.of_type.singular);
        if !pairing.pairs.values().any(|paired| paired.index == object.index) {
            return Some(format!("{resource} describes no such object as {subject}; {advice}"));
        }
        let main = compiled.parts.iter().find(|part| part.address == *resource)?;
        // With `scrub_mu_isms` every name is bare, though the basket only labels the resource.
        let is_scrubbed = compiled.declared.get(resource)?.flag("scrub_mu_isms");
        let is_asked = main.name.bare && (!is_scrubbed || kind.ownership == Ownership::Tagged);
        let name = main.name.first();
        (is_asked && !object.name.is_empty() && kind.folded(&name) != kind.folded(&object.name))
            .then(|| format!("{subject} is called `{}`, and not `{name}`; {advice}", object.name))
    }
}

/// The object of each part that has one, and a notice of the objects that no part has.
pub fn pair(
    located: &[Located],
    input: &CompileInput,
    compiled: &mut Compiled,
) -> (BTreeMap<Address, Object>, Vec<String>) {
    let (mut objects, mut notices, mut complaints) = (BTreeMap::new(), Vec::new(), Vec::new());
    let mut taken: BTreeSet<_> = located.iter().map(|each| identity(each.object)).collect();
    let mut parts_of = BTreeMap::<_, Vec<&Part>>::new();
    compiled.parts.iter().for_each(|part| parts_of.entry(&part.resource).or_default().push(part));
    for each in located {
        let Located { named, inventory, object, described } = each;
        let family = compiled.cloud_ids.iter().filter(|it| it.resource == named.resource);
        let family = family.flat_map(|it| it.written.keys());
        let mut parts: Vec<_> =
            family.filter_map(|it| parts_of.get(it)).flatten().copied().collect();
        parts.retain(|part| {
            part.resource == named.resource || input.ledger.current(&part.address).is_none()
        });
        let claims = described.claims.iter().map(|(at, it)| (at.clone(), &inventory.objects[*it]));
        let is_free = |it: &Object| it.index == object.index || !taken.contains(&identity(it));
        let spare = claims.filter(|(_, it)| is_free(it)).collect();
        let pairing = Pairing::of(inventory, parts, spare).with_sole_part_for(object);
        let foreign = pairing
            .pairs
            .iter()
            .find_map(|(address, paired)| foreign_owner(paired, &address.resource(), input));
        let complaint = each.misfit(&pairing, compiled).or(foreign);
        complaints.extend(complaint.map(|complaint| (named.span, complaint)));
        let left = Vec::from_iter(pairing.spare.into_values().filter(|it| it.kind.is_tagged()));
        notices.extend((!left.is_empty()).then(|| {
            let left = listed(left.into_iter());
            format!("{} is adopted without what the basket does not list: {left}", named.resource)
        }));
        taken.extend(pairing.pairs.values().map(|paired| identity(paired)));
        objects.extend(pairing.pairs.into_iter().map(|(address, it)| (address, it.clone())));
    }
    for (span, complaint) in complaints {
        compiled.basket.diagnostics.error(span, complaint);
    }
    (objects, notices)
}
