//! Turns chosen objects into a basket. It calls nothing.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_model::Output;
use mudeck_model::outputs::NAME;
use mudeck_model::{Address, Choices, Site, tags};
use serde_json::{Value as Json, json};

use super::yaml::{self, Document};
use super::{Inventory, Object};
use crate::compile::escaped;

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
    pub resources: BTreeMap<Address, Json>,
    /// The index of the object that each part stands for, by the part's address.
    pub claims: BTreeMap<Address, usize>,
    pub choices: Choices,
    pub notes: Vec<String>,
    /// By their paths from the basket.
    pub files: BTreeMap<String, Content>,
}

pub struct Writer<'a> {
    pub inventory: &'a Inventory,
    appname: &'a str,
    /// The basket's name for each chosen object.
    names: BTreeMap<usize, String>,
    /// What another resource would make by itself, with that resource.
    absorbed: BTreeMap<usize, usize>,
    address: Address,
    /// The texts that are meant as references. All others are data.
    references: BTreeSet<String>,
    written: Written,
}

/// What a person could choose to adopt.
pub fn adoptable(inventory: &Inventory) -> impl Iterator<Item = &Object> {
    inventory.objects.iter().filter(|object| {
        let managed = inventory.catalogue.cloud_or_default(&object.site.cloud).managed_tags();
        object.is_resource && !managed.iter().any(|key| object.seen.tags.contains_key(*key))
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
        let shown = self.of_type.adopter.display_name(self);
        let shown = shown.filter(|name| name.contains(|it: char| it.is_ascii_alphanumeric()));
        let name = own
            .or(by_mus_rule)
            .or(shown.map(str::to_owned))
            .unwrap_or(label.trim_end_matches(self.of_type.adopter.name_suffix()).to_owned());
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
    fn new(inventory: &'a Inventory, chosen: &[usize], appname: &'a str) -> Self {
        let is_chosen: BTreeSet<_> = chosen.iter().collect();
        let absorbed = inventory.objects.iter().filter(|it| it.is_resource).filter_map(|object| {
            let owner = object.of_type.adopter.absorbed_by(inventory, object)?;
            is_chosen.contains(&owner.index).then_some((object.index, owner.index))
        });
        let (names, address, references, written) = Default::default();
        Self {
            inventory,
            appname,
            names,
            absorbed: absorbed.collect(),
            address,
            references,
            written,
        }
    }

    /// None unless it is in this basket.
    pub fn name_of(&self, object: &Object) -> Option<String> {
        self.names.get(&object.index).cloned()
    }

    /// The type and name of the resource of this basket that has this handle.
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
        self.absorbed.get(&object.index) == Some(&by.index)
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// Says which object one of the resource's lesser parts is.
    pub fn claim(&mut self, label: &str, object: &Object) {
        self.claim_at(self.address.child(label), object);
    }

    pub fn claim_at(&mut self, address: Address, object: &Object) {
        object.notes.iter().for_each(|setting| self.lacks(setting));
        self.written.claims.insert(address, object.index);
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

    /// The text that stands for an output of another resource.
    pub fn refer_to(&mut self, resource: &Address, output: Output) -> String {
        let text = match output.info.name {
            name if name == NAME.info.name => format!("{{{{{resource}}}}}"),
            name => format!("{{{{{resource}.{name}}}}}"),
        };
        self.references.insert(text.clone());
        text
    }

    /// What was found is text, whatever it looks like.
    fn as_data(&self, value: &Json) -> Json {
        match value {
            Json::String(text) if !self.references.contains(text) => {
                escaped(self.inventory.catalogue, text).into()
            }
            Json::Array(items) => items.iter().map(|item| self.as_data(item)).collect(),
            Json::Object(fields) => {
                fields.iter().map(|(key, item)| (key.clone(), self.as_data(item))).collect()
            }
            other => other.clone(),
        }
    }

    /// The `userdata_script` that gives a server exactly this script.
    pub fn boot_script(&mut self, script: &str) -> Json {
        let text = Content::Text(escaped(self.inventory.catalogue, script));
        json!({"path": self.file("userdata", text), "use_erb": !script.contains("<%")})
    }

    fn name_all(&mut self, chosen: &[&Object]) {
        let mut taken = BTreeSet::new();
        // What a basket has named keeps its name, whatever has appeared since.
        let (named, others): (Vec<&Object>, Vec<_>) =
            chosen.iter().partition(|object| object.seen.tag(tags::PART).is_some());
        for object in named.into_iter().chain(others) {
            let stem = object.plain_name(object.of_type.adopter.longest_name());
            let mut names = (1..)
                .map(|count| if count == 1 { stem.clone() } else { format!("{stem}-{count}") });
            self.names.extend(
                names
                    .find(|name| taken.insert((object.of_type.singular, name.to_lowercase())))
                    .map(|name| (object.index, name)),
            );
        }
    }

    fn keys_of(&mut self, object: &Object) -> Json {
        let name = self.name_of(object).unwrap_or_default();
        self.address = Address::new(object.of_type.singular, &name);
        let mut keys = object.of_type.adopter.basket_keys(self, object);
        if object.of_type.adopter.has_main_part(&keys) {
            self.claim_at(self.address.clone(), object);
        }
        let is_own = |key: &str| {
            !key.to_uppercase().starts_with(tags::RESERVED_PREFIX)
                && !self.inventory.catalogue.clouds.iter().any(|cloud| cloud.is_reserved_tag(key))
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

/// One object as a resource of this name, with its claims and choices, and no text.
pub fn describe(inventory: &Inventory, object: &Object, name: &str) -> Written {
    let mut writer = Writer::new(inventory, &[object.index], "");
    writer.names.insert(object.index, name.to_owned());
    let keys = writer.keys_of(object);
    Written { resources: [(writer.address, keys)].into(), ..writer.written }
}

/// `top` has the settings that every resource shares besides the region. With `protects`, each is
/// protected.
pub fn write(
    inventory: &Inventory,
    chosen: &[usize],
    appname: &str,
    top: &[(&str, Json)],
    protects: bool,
) -> Written {
    let mut objects: Vec<_> = chosen.iter().map(|index| &inventory.objects[*index]).collect();
    let mut writer = Writer::new(inventory, chosen, appname);
    objects.retain(|object| !writer.absorbed.contains_key(&object.index));
    writer.name_all(&objects);

    // The top of the basket speaks for the default cloud, unless there is nothing of that cloud's.
    let catalogue = inventory.catalogue;
    let default = catalogue.default_cloud().name();
    let in_default = objects.iter().find(|object| object.site.cloud == default);
    let top_cloud = in_default.or(objects.first()).map_or(default, |object| &object.site.cloud);
    let is_regional =
        |object: &Object| !object.of_type.adopter.is_global() && object.site.region != Site::GLOBAL;
    let regional =
        || objects.iter().filter(|object| is_regional(object) && object.site.cloud == top_cloud);
    let mut counts = BTreeMap::<_, usize>::new();
    regional().for_each(|object| *counts.entry(&object.site.region).or_default() += 1);
    let commonest =
        counts.into_iter().rev().max_by_key(|(_, count)| *count).map(|(region, _)| region);
    let region = commonest.or(in_default.map(|object| &object.site.region));
    let project = objects
        .iter()
        .find(|object| !object.site.project.is_empty())
        .map(|object| &object.site.project);
    let mut lines = vec![yaml::setting("appname", &appname.into())];
    lines.extend((top_cloud != default).then(|| yaml::setting("cloud", &top_cloud.into())));
    lines.extend(project.map(|project| yaml::setting("project", &json!(project))));
    let top = top.iter().filter(|(key, _)| top_cloud == default || *key != "credentials");
    lines.extend(
        region
            .map(|region| yaml::setting("region", &json!(region)))
            .into_iter()
            .chain(top.map(|(key, value)| yaml::setting(key, value))),
    );
    for entry in catalogue.distinct() {
        let singular = entry.definition.singular;
        let mut own: Vec<_> =
            objects.iter().filter(|object| object.of_type.singular == singular).collect();
        own.sort_by_key(|object| writer.name_of(object));
        let mut documents = Vec::new();
        for object in own {
            let mut keys = writer.keys_of(object);
            // Left out, the region of a resource in a VPC would be that VPC's, which is the same.
            keys["region"] = json!(
                Some(&object.site.region).filter(|own| Some(*own) != region && is_regional(object))
            );
            if object.site.cloud != top_cloud {
                keys["cloud"] = json!(object.site.cloud);
            }
            writer.written.resources.insert(writer.address.clone(), keys.clone());
            keys["protect"] = protects.into();
            documents.extend(yaml::tidy(
                &writer.as_data(&keys),
                catalogue.find_in(&object.site.cloud, singular).unwrap_or(entry).shape(),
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
