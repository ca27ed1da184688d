//! Finds deploys by their tags, and rebuilds one's records from what is observed.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use mudeck_model::clock::Time;
use mudeck_model::secret::concealed;
use mudeck_model::{
    Address, Approval, Deploy, DeployId, Record, Site, Stage, Standing, State, System, Token, tags,
};
use mudeck_provider::adoption::{Inventory, Object, Purpose, Search, scan};
use serde_json::Value as Json;

use super::range::Range;
use crate::Backend;
use crate::status::Status;

/// What carries no tags, and is in nothing that does.
pub const UNFINDABLE: &str = "without its record, mudeck cannot find what it added to others' \
                              objects: records in a reused zone, statements in a bucket's policy, \
                              subscriptions to a topic, or where a trail delivered before";

/// A deploy as its tags tell it.
pub struct Discovered {
    pub deploy: Deploy,
    pub records: Vec<Record>,
    pub expires: Option<Time>,
}

pub(super) fn owner_of(object: &Object) -> String {
    let by_address =
        || format!("Mu at {}", object.seen.tag("MU-MASTER-IP").unwrap_or("an unknown address"));
    object.seen.tag(tags::OWNER).map_or_else(by_address, str::to_owned)
}

/// Every deploy that the tags name, and what could not be listed.
pub async fn discover(
    backend: &Backend,
    range: &Range,
    progress: &(dyn Fn(String) + Sync),
) -> Result<(Vec<Status>, Vec<String>)> {
    let session = backend.session();
    let search = Search {
        catalogue: backend.catalogue,
        sites: range.sites(backend, &session).await?,
        types: range.chosen_types(backend.catalogue)?,
        purpose: Purpose::Discovery,
        is_known: &|_| false,
        progress,
        session: session.clone(),
    };
    let mut accounts = BTreeMap::new();
    for site in &search.sites {
        accounts.insert(site.cloud.clone(), backend.identify(&session, site).await?.account);
    }
    // A remote store knows its owner only once it has been asked.
    if backend.access.store.remote().is_some() {
        backend.owner().await?;
    }
    let (inventory, own) = (scan(&search).await, backend.access.store.known_owner());
    let mut deploys = BTreeMap::<_, Vec<_>>::new();
    for object in inventory.objects.iter().filter(|object| !inventory.is_offspring(object)) {
        if let Some(id) = object
            .seen
            .tag(tags::DEPLOY)
            .filter(|id| DeployId::parse(id).is_ok_and(|parsed| parsed == *id))
        {
            deploys.entry((id, owner_of(object))).or_default().push(object);
        }
    }
    let as_status = |objects: Vec<&Object>| {
        let Discovered { deploy, records, expires } =
            rebuild(&inventory, &objects, &*backend.access.system);
        let regional = objects.iter().filter(|object| !object.of_type.adopter.is_global());
        let (regions, mut accounts) =
            (Site::regions(regional.map(|object| &object.site)), accounts.clone());
        accounts.retain(|cloud, _| objects.iter().any(|object| object.site.cloud == *cloud));
        let approval = Approval { accounts, regions, expires, ..Approval::default() };
        let is_ours = own.as_ref() == Some(&deploy.owner);
        Status::discovered(backend.catalogue, deploy, approval, records, is_ours)
    };
    Ok((deploys.into_values().map(as_status).collect(), inventory.gaps_in_words()))
}

/// The object that an entry is in.
pub(super) fn root<'a>(inventory: &'a Inventory, object: &'a Object) -> &'a Object {
    object.parent.map_or(object, |parent| root(inventory, &inventory.objects[parent]))
}

fn texts<'a>(value: &'a Json, found: &mut Vec<&'a str>) {
    match value {
        Json::String(text) => found.push(text),
        Json::Array(items) => items.iter().for_each(|item| texts(item, found)),
        Json::Object(map) => map.values().for_each(|item| texts(item, found)),
        _ => {}
    }
}

/// What an object cannot outlive, or would be made again by: whatever its settings mention.
fn needs<'a>(inventory: &'a Inventory, object: &'a Object) -> Vec<&'a Object> {
    let mut words = Vec::new();
    texts(&object.seen.spec, &mut words);
    let mut needs: Vec<_> = words
        .into_iter()
        .flat_map(|word| inventory.called(word.trim_end_matches(":*"), object))
        .collect();
    let cloud = inventory.catalogue.cloud_or_default(&object.site.cloud);
    needs.extend(cloud.implied_dependencies(inventory, object, &needs));
    needs.extend(object.parent.map(|parent| &inventory.objects[parent]));
    needs.retain(|need| need.index != object.index && !object.kind.outlives_dependencies);
    needs
}

/// The address that its tag gives, or else one made up from what it is.
fn address_of(object: &Object, parent: Option<&Record>) -> Address {
    match (parent, object.seen.tag(tags::PART)) {
        (Some(parent), _) if !object.name.is_empty() => parent.address.child(&object.name),
        (Some(parent), _) => {
            let id = object.id().rsplit('/').next().unwrap_or_default();
            parent.address.child(&format!("{} {id}", object.kind.noun))
        }
        (None, Some(address)) if address.contains('/') => Address::from_stored(address),
        (None, _) if object.is_resource => {
            Address::new(object.of_type.singular, &object.plain_name(100))
        }
        (None, _) => {
            let kind = object.kind.name;
            let cloud = format!("{}.", object.site.cloud.to_lowercase());
            Address::new(kind.strip_prefix(&cloud).unwrap_or(kind), &object.plain_name(100))
        }
    }
}

/// `objects` are in the inventory's order, and so each comes after its parent.
pub(super) fn rebuild(
    inventory: &Inventory,
    objects: &[&Object],
    system: &dyn System,
) -> Discovered {
    let (mut records, mut taken) = (indexmap::IndexMap::<usize, Record>::new(), BTreeSet::new());
    let mut tokens = BTreeSet::new();
    for object in objects {
        let (seen, parent) = (&object.seen, object.parent.and_then(|parent| records.get(&parent)));
        // Of several objects with one token, only the first record can have it.
        let token = seen.tag(tags::TOKEN).map(Token::from_stored);
        let token = token.filter(|token| tokens.insert(token.clone()));
        let token = token.unwrap_or_else(|| Token::generate(system));
        let address = address_of(object, parent);
        let is_first = taken.insert(address.clone());
        let cloud = inventory.catalogue.cloud_or_default(&object.site.cloud);
        let standing = if is_first { Standing::Current } else { Standing::Replaced };
        let has = |key| seen.tag(key).is_some();
        let record = Record {
            token,
            resource: address.resource(),
            address,
            kind: object.kind.kind_name(),
            site: object.site.clone(),
            name: object.label().to_owned(),
            asked_name: object.label().to_owned(),
            want: concealed(&seen.spec),
            outputs: seen.outputs.clone(),
            parent: parent.map(|parent| parent.token.clone()),
            tags: seen
                .tags
                .clone()
                .into_iter()
                .filter(|(key, _)| !cloud.is_reserved_tag(key))
                .collect(),
            protect: parent.map_or(has(tags::PROTECT), |parent| parent.protect),
            retained: parent.map_or(has(tags::RETAIN), |parent| parent.retained),
            state: State::new(standing, Stage::Ready(seen.id.clone())),
            ..Record::default()
        };
        records.insert(object.index, record);
    }
    for object in objects {
        let after = needs(inventory, object)
            .iter()
            .filter_map(|need| Some(records.get(&need.index)?.address.clone()))
            .collect();
        records.entry(object.index).and_modify(|record| record.after = after);
    }
    let tag = |key| objects.iter().find_map(|object| object.seen.tag(key)).unwrap_or_default();
    let (id, first_word) =
        (tag(tags::DEPLOY), |id: &str| id.split('-').next().unwrap_or_default().to_lowercase());
    let deploy = Deploy {
        id: DeployId::from_stored(id),
        appname: Some(tag(tags::APP).to_lowercase())
            .filter(|name| !name.is_empty())
            .unwrap_or(first_word(id)),
        environment: tag(tags::ENVIRONMENT).to_lowercase(),
        owner: objects.first().map(|object| owner_of(object)).unwrap_or_default(),
        created_by: tag(tags::USER).to_owned(),
        host: tag(tags::HOST).to_owned(),
    };
    let expires =
        objects.iter().filter_map(|object| object.seen.tag(tags::EXPIRES)?.parse().ok()).max();
    Discovered { deploy, records: records.into_values().collect(), expires }
}
