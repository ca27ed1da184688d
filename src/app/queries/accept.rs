//! The edit to a basket that would accept a resource's drift.
//!
//! Adoption already writes an object down in a basket's words. So the deploy is written twice, as
//! the cloud has it and with the drift undone, and the edit is what differs between the two.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_model::{Address, DeployId, Drift, Ledger, Record, Site, Subject, tags};
use mudeck_provider::ResourceType;
use mudeck_provider::adoption::{self, Candidate, Inventory, Purpose, Search, adoptable};
use serde_json::Value as Json;

use crate::Backend;

/// One resource's keys that differ, as lines of YAML.
pub struct Edit {
    pub resource: Address,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

pub struct Acceptance {
    pub edits: Vec<Edit>,
    /// What a basket cannot express, or what could not be read.
    pub obstacles: Vec<String>,
}

/// `drifts` are by part. An edit may be to another resource, if that implies the one that drifted.
pub async fn edits(
    backend: &Backend,
    id: &DeployId,
    drifts: &[(Address, Drift)],
) -> Result<Acceptance> {
    let ledger = backend.stored(id).ledger().await?;
    let mut inventory = scan(backend, &ledger).await;
    let ours = adoptable(&inventory).filter(|it| it.seen.tag(tags::DEPLOY) == Some(id.as_str()));
    let chosen: Vec<_> = ours.map(|object| object.index).collect();
    let write = |inventory: &Inventory| {
        adoption::write(inventory, &chosen, &ledger.deploy.appname, &[], false)
    };
    let in_the_cloud = write(&inventory);
    for (part, drift) in drifts {
        if let Some(record) = ledger.current(part) {
            undo(&mut inventory, record, drift);
        }
    }
    let undone = write(&inventory);
    let mut obstacles = in_the_cloud.notes;
    obstacles.retain(|note| !undone.notes.contains(note));
    let edit = |(resource, new): (&Address, &Json)| {
        // Adoption leaves out what it cannot express, so that edit would delete it.
        if obstacles.iter().any(|note| note.starts_with(&format!("{resource}: "))) {
            return None;
        }
        let cloud = ledger.current(resource).map_or("", |record| &record.site.cloud);
        let catalogue = backend.catalogue;
        let entry = catalogue.find_in(cloud, resource.type_name());
        let shape = entry.or(catalogue.find(resource.type_name()))?.shape();
        let [old, new] = differing(undone.resources.get(resource)?, new)?
            .map(|keys| adoption::lines_of_keys(&keys, shape));
        (old != new).then(|| Edit { resource: resource.clone(), old, new })
    };
    let edits = Vec::from_iter(in_the_cloud.resources.iter().filter_map(edit));
    // A read that failed may be of any resource, so it matters only if there is no edit to show.
    if edits.is_empty() {
        obstacles.extend(inventory.gaps_in_words());
    }
    Ok(Acceptance { edits, obstacles })
}

/// The deploy's types at its sites, without the resources that are not its own.
async fn scan(backend: &Backend, ledger: &Ledger) -> Inventory {
    let in_clouds = || ledger.present().filter(|record| record.site.is_in_a_cloud());
    let own_types = in_clouds().filter_map(|record| backend.catalogue.type_of(record));
    let own_types: BTreeMap<_, _> = own_types.map(|it| ((it.cloud, it.singular), it)).collect();
    let is_needed = |other: &&ResourceType| {
        let mut of_its_cloud = own_types.values().filter(|own| own.cloud == other.cloud);
        of_its_cloud.any(|own| {
            own.singular == other.singular || own.adopter.needs().contains(&other.singular)
        })
    };
    let names = in_clouds().flat_map(|record| [record.name.as_str(), record.label()]);
    let names: BTreeSet<_> = names.filter(|it| !it.is_empty()).map(str::to_lowercase).collect();
    let is_strangers = |candidate: &Candidate| {
        let mut own = candidate.id.iter().chain([&candidate.name]);
        candidate.is_resource && !own.any(|name| names.contains(&name.to_lowercase()))
    };
    // A project is searched whole.
    let place = |record: &Record| match record.site.project.is_empty() {
        true => record.site.clone(),
        false => Site { region: Site::GLOBAL.into(), ..record.site.clone() },
    };
    adoption::scan(&Search {
        catalogue: backend.catalogue,
        session: backend.session(),
        sites: BTreeSet::from_iter(in_clouds().map(place)).into_iter().collect(),
        types: backend.catalogue.types().filter(is_needed).collect(),
        purpose: Purpose::Adoption { with_rows: false },
        is_known: &is_strangers,
        progress: &drop,
    })
    .await
}

/// Secrets are left as they are, so that no edit shows one.
fn undo(inventory: &mut Inventory, record: &Record, drift: &Drift) {
    let Drift::Changed(changes) = drift else { return };
    let objects = inventory.objects.iter_mut();
    for object in objects.filter(|it| record.kind == it.kind.name && it.id() == record.label()) {
        for change in changes {
            let tag = change.field.split_once(' ').map_or("", |(_, key)| key).to_owned();
            match (change.subject, change.to.as_str()) {
                (Subject::Tag, Some(value)) => _ = object.seen.tags.insert(tag, value.to_owned()),
                (Subject::Tag, None) => _ = object.seen.tags.remove(&tag),
                (Subject::Setting, _) => {
                    if let Some(setting) = object.seen.spec.get_mut(&change.field) {
                        *setting = change.to.clone();
                    }
                }
                (Subject::Secret, _) => {}
            }
        }
    }
}

/// Each side with only the keys that differ. None if none does.
fn differing(old: &Json, new: &Json) -> Option<[Json; 2]> {
    let only_differing = |side: &Json| {
        let keys = side.as_object().into_iter().flatten();
        keys.filter(|(key, _)| old[key] != new[key]).map(|(key, it)| (key, it.clone())).collect()
    };
    (old != new).then(|| [old, new].map(only_differing))
}
