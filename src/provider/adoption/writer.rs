//! Turns chosen objects into a basket. It calls nothing.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value as Json, json};

use super::yaml::{self, Document};
use super::{Inventory, Object};
use crate::model::{Choices, Site, tags};
use crate::providers::CATALOGUE;

/// The tags of objects that another service makes and unmakes.
const MANAGED: [&str; 6] = [
    "aws:autoscaling:groupName",
    "aws:cloudformation:stack-id",
    "aws:ec2:fleet-id",
    "aws:eks:cluster-name",
    "elasticbeanstalk:environment-id",
    "goog-gke-node",
];

#[derive(Clone)]
pub enum Content {
    Text(String),
    /// To be fetched from the object at this place.
    Download(usize),
}

#[derive(Clone, Default)]
pub struct Written {
    pub text: String,
    /// Each resource's keys, by its address.
    pub resources: BTreeMap<String, Json>,
    /// The place of the object that each part stands for, by the part's address.
    pub claims: BTreeMap<String, usize>,
    pub choices: Choices,
    pub notes: Vec<String>,
    /// By their paths from the basket.
    pub files: BTreeMap<String, Content>,
}

pub struct Writer<'a> {
    pub inventory: &'a Inventory,
    appname: &'a str,
    /// The basket's name for each chosen object.
    names: HashMap<usize, String>,
    /// What another resource would make by itself, with that resource.
    absorbed: HashMap<usize, usize>,
    address: String,
    written: Written,
}

/// What a person could choose to adopt.
pub fn adoptable(inventory: &Inventory) -> impl Iterator<Item = &Object> {
    inventory.objects.iter().filter(|object| {
        object.is_resource && !MANAGED.iter().any(|key| object.seen.tags.contains_key(*key))
    })
}

impl Object {
    /// Its name in the basket that made it, if one did; else its own, less any deploy's id.
    pub fn plain_name(&self, longest: usize) -> String {
        let label = self.label();
        let deploy = self.seen.tag(tags::DEPLOY).map(|id| format!("{id}-").to_lowercase());
        let by_mus_rule =
            deploy.and_then(|lead| Some(label.to_lowercase().strip_prefix(&lead)?.to_owned()));
        let own = self
            .seen
            .tag(tags::PART)
            .and_then(|address| address.rsplit('/').next())
            .map(str::to_owned);
        let name = own.or(by_mus_rule).unwrap_or(label.trim_end_matches(".fifo").to_owned());
        let words: Vec<_> = name
            .split(|letter: char| !letter.is_ascii_alphanumeric() && !"_.".contains(letter))
            .filter(|word| !word.is_empty())
            .collect();
        let name: String =
            words.join("-").trim_start_matches(['_', '.']).chars().take(longest).collect();
        if name.is_empty() { self.of_type.singular.replace('_', "-") } else { name }
    }
}

impl<'a> Writer<'a> {
    /// None unless it is in this basket.
    pub fn name_of(&self, object: &Object) -> Option<String> {
        self.names.get(&object.place).cloned()
    }

    /// The type and name of the resource of this basket that has this id, ARN or address.
    pub fn sibling(&self, handle: &str, from: &Object) -> Option<(&'a Object, String)> {
        self.inventory
            .called(handle, from)
            .into_iter()
            .find_map(|object| Some((object, self.name_of(object)?)))
    }

    /// By name if it is in this basket, else by id.
    pub fn reference(&self, kind: &str, id: &str, from: &Object) -> Json {
        let name = self.inventory.find(kind, id, from).and_then(|object| self.name_of(object));
        name.map_or(json!({"id": id}), |name| json!({"name": name}))
    }

    pub fn is_absorbed(&self, object: &Object, by: &Object) -> bool {
        self.absorbed.get(&object.place) == Some(&by.place)
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// Says which object one of the resource's lesser parts is.
    pub fn claim(&mut self, label: &str, object: &Object) {
        self.claim_at(format!("{}/{label}", self.address), object);
    }

    pub fn claim_at(&mut self, address: String, object: &Object) {
        object.notes.iter().for_each(|setting| self.lacks(setting));
        self.written.claims.insert(address, object.place);
    }

    /// Makes one of the resource's choices ahead of the compiler.
    pub fn choose(&mut self, key: &str, choice: Json) {
        self.written.choices.insert(format!("{} {key}", self.address), choice);
    }

    pub fn lacks(&mut self, setting: impl std::fmt::Display) {
        self.written.notes.push(format!("{}: a basket cannot express {setting}", self.address));
    }

    /// Returns the path to write in the basket.
    pub fn file(&mut self, ending: &str, content: Content) -> String {
        let path = format!("{}-files/{}.{ending}", self.appname, self.address.replace('/', "-"));
        self.written.files.insert(path.clone(), content);
        path
    }

    fn name_all(&mut self, chosen: &[&Object]) {
        let mut taken = HashSet::new();
        // What a basket has named keeps its name, whatever has appeared since.
        let (named, others): (Vec<&Object>, Vec<_>) =
            chosen.iter().partition(|object| object.seen.tag(tags::PART).is_some());
        for object in named.into_iter().chain(others) {
            let stem =
                object.plain_name(if object.of_type.singular == "dnszone" { 253 } else { 56 });
            let mut names = (1..)
                .map(|count| if count == 1 { stem.clone() } else { format!("{stem}-{count}") });
            self.names.extend(
                names
                    .find(|name| taken.insert((object.of_type.singular, name.to_lowercase())))
                    .map(|name| (object.place, name)),
            );
        }
    }

    fn describe(&mut self, object: &Object) -> Json {
        let name = self.name_of(object).unwrap_or_default();
        self.address = format!("{}/{name}", object.of_type.singular);
        let mut keys = object.of_type.adopter.describe(self, object);
        if keys["bare_policies"] != true {
            self.claim_at(self.address.clone(), object);
        }
        let is_own = |key: &str| {
            !key.to_uppercase().starts_with(tags::RESERVED_PREFIX)
                && !key.starts_with("aws:")
                && !key.starts_with("goog-")
                && key != tags::NAME
        };
        keys["tags"] = object
            .seen
            .tags
            .iter()
            .filter(|(key, _)| is_own(key))
            .map(|(key, value)| json!({"key": key, "value": value}))
            .collect();
        keys["name"] = name.into();
        keys
    }
}

/// `top` has the settings that every resource shares besides the region. With `protects`, each is protected.
pub fn write(
    inventory: &Inventory,
    chosen: &[usize],
    appname: &str,
    top: &[(&str, Json)],
    protects: bool,
) -> Written {
    let mut objects: Vec<_> = chosen.iter().map(|place| &inventory.objects[*place]).collect();
    let is_chosen: HashSet<_> = chosen.iter().collect();
    let (names, absorbed, address, written) = Default::default();
    let mut writer = Writer { inventory, appname, names, absorbed, address, written };
    for object in inventory.objects.iter().filter(|object| object.is_resource) {
        let owner = object
            .of_type
            .adopter
            .absorbed_by(inventory, object)
            .filter(|owner| is_chosen.contains(&owner.place));
        writer.absorbed.extend(owner.map(|owner| (object.place, owner.place)));
    }
    objects.retain(|object| !writer.absorbed.contains_key(&object.place));
    writer.name_all(&objects);

    // The top of the basket speaks for AWS, unless there is nothing of AWS's.
    let is_google = !objects.is_empty() && objects.iter().all(|object| object.site.is_google());
    let is_regional =
        |object: &Object| !object.of_type.adopter.is_global() && object.site.region != Site::GLOBAL;
    let regional = || {
        objects.iter().filter(|object| is_regional(object) && object.site.is_google() == is_google)
    };
    let mut counts = BTreeMap::<_, usize>::new();
    regional().for_each(|object| *counts.entry(&object.site.region).or_default() += 1);
    let commonest =
        counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(region, _)| region);
    let region = commonest.or(objects
        .iter()
        .find(|object| !object.site.is_google())
        .map(|object| &object.site.region));
    let project =
        objects.iter().find(|object| object.site.is_google()).map(|object| &object.site.project);
    let mut lines = vec![yaml::setting("appname", &appname.into())];
    lines.extend(is_google.then(|| yaml::setting("cloud", &Site::GOOGLE.into())));
    lines.extend(project.map(|project| yaml::setting("project", &json!(project))));
    let top = top.iter().filter(|(key, _)| !is_google || *key != "credentials");
    lines.extend(
        region
            .map(|region| yaml::setting("region", &json!(region)))
            .into_iter()
            .chain(top.map(|(key, value)| yaml::setting(key, value))),
    );
    for entry in CATALOGUE.distinct() {
        let singular = entry.definition.singular;
        let mut own: Vec<_> =
            objects.iter().filter(|object| object.of_type.singular == singular).collect();
        own.sort_by_key(|object| writer.name_of(object));
        let mut documents = Vec::new();
        for object in own {
            let mut keys = writer.describe(object);
            // Left out, the region of a resource in a VPC would be that VPC's, which is the same.
            keys["region"] = json!(
                Some(&object.site.region).filter(|own| Some(*own) != region && is_regional(object))
            );
            if object.site.is_google() != is_google {
                keys["cloud"] = json!(object.site.cloud);
            }
            writer.written.resources.insert(writer.address.clone(), keys.clone());
            keys["protect"] = protects.into();
            documents.extend(yaml::tidy(
                &keys,
                CATALOGUE.find_in(&object.site.cloud, singular).unwrap_or(entry).shape(),
            ));
        }
        if !documents.is_empty() {
            lines.extend(
                [String::new(), format!("{}:", entry.plural)]
                    .into_iter()
                    .chain(Document::List(documents).lines(0)),
            );
        }
    }
    Written { text: lines.join("\n") + "\n", ..writer.written }
}
