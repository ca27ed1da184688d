//! A basket as its author thinks of it, and the edits that they make.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

/// The parameter that a machine's password comes from.
pub const PASSWORD: &str = "<%= word %>";

#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub of_type: &'static str,
    pub name: String,
    pub keys: BTreeMap<&'static str, Json>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Basket {
    pub resources: Vec<Resource>,
    /// After that, a name in the basket no longer tells the name in the cloud.
    has_used_renamed_from: bool,
}

/// An edit of a resource that the basket lacks does nothing, so any step of a sequence can be cut.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Add(&'static str, String),
    Remove(String),
    Rename(String, String),
    /// The same, with `renamed_from`.
    RenameFrom(String, String),
    /// Null takes the key out.
    Set(String, &'static str, Json),
    /// Moves a machine's records to another machine.
    MoveRecords(String, String),
}

impl Resource {
    pub fn address(&self) -> String {
        format!("{}/{}", self.of_type, self.name)
    }

    pub fn get(&self, key: &str) -> &Json {
        self.keys.get(key).unwrap_or(&Json::Null)
    }

    pub fn has(&self, key: &str) -> bool {
        *self.get(key) == true
    }

    pub fn lists(&self, key: &str, item: &Json) -> bool {
        self.get(key).as_array().is_some_and(|items| items.contains(item))
    }
}

impl Basket {
    pub fn find(&self, name: &str) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.name == name)
    }

    fn find_mut(&mut self, name: &str) -> Option<&mut Resource> {
        self.resources.iter_mut().find(|resource| resource.name == name)
    }

    pub fn uses_password(&self) -> bool {
        self.resources.iter().any(|resource| resource.keys.contains_key("password"))
    }

    pub fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Add(of_type, name) => self.add(of_type, name),
            Edit::Remove(name) => self.remove(name),
            Edit::Rename(old, new) if self.find(new).is_none() => self.rename(old, new),
            Edit::RenameFrom(old, new) if self.find(new).is_none() => {
                self.rename(old, new);
                self.apply(&Edit::Set(new.clone(), "renamed_from", old.as_str().into()));
                self.has_used_renamed_from = true;
            }
            Edit::Rename(..) | Edit::RenameFrom(..) => {}
            Edit::Set(name, key, Json::Null) => {
                _ = self.find_mut(name).map(|it| it.keys.remove(key))
            }
            Edit::Set(name, key, value) => {
                _ = self.find_mut(name).map(|it| it.keys.insert(key, value.clone()))
            }
            Edit::MoveRecords(from, to) => {
                let records = self.find_mut(from).and_then(|it| it.keys.remove("records"));
                self.apply(&Edit::Set(to.clone(), "records", records.unwrap_or_default()));
            }
        }
        self.keep_sound();
    }

    fn add(&mut self, of_type: &'static str, name: &str) {
        if self.resources.iter().all(|other| !other.name.eq_ignore_ascii_case(name)) {
            self.resources.push(Resource { of_type, name: name.to_owned(), keys: BTreeMap::new() });
        }
    }

    /// A table that spilled into it goes on doing so by its name in the cloud.
    fn remove(&mut self, name: &str) {
        let Some(removed) = self.find(name).cloned() else { return };
        let id = if removed.has("scrub_mu_isms") {
            name.into()
        } else {
            format!("TRIAL-{name}").to_uppercase()
        };
        self.resources.retain(|resource| resource.name != name);
        for user in self.resources.iter_mut().filter(|it| *it.get("spill") == json!({"name": name}))
        {
            user.keys.remove("spill");
            user.keys.extend((!self.has_used_renamed_from).then(|| ("spill", json!({"id": id}))));
        }
    }

    fn rename(&mut self, old: &str, new: &str) {
        for resource in &mut self.resources {
            if resource.name == old {
                new.clone_into(&mut resource.name);
            }
            if *resource.get("spill") == json!({"name": old}) {
                resource.keys.insert("spill", json!({"name": new}));
            }
        }
    }

    /// Puts every machine in a network and at its site, and gives a name to one machine only.
    fn keep_sound(&mut self) {
        let has = |of_type| self.resources.iter().any(|resource| resource.of_type == of_type);
        if has("machine") && !has("network") {
            self.add("network", "main");
        }
        let Some(network) = self.resources.iter().find(|it| it.of_type == "network").cloned()
        else {
            return;
        };
        let mut has_records = false;
        for machine in self.resources.iter_mut().filter(|resource| resource.of_type == "machine") {
            machine.keys.insert("network", network.name.as_str().into());
            for key in ["region", "credentials"] {
                machine.keys.remove(key);
                machine.keys.extend(network.keys.get(key).map(|value| (key, value.clone())));
            }
            if has_records {
                machine.keys.remove("records");
            }
            has_records |= machine.keys.contains_key("records");
        }
    }

    pub fn text(&self, appname: &str) -> String {
        let mut by_type = BTreeMap::<_, Vec<_>>::new();
        for resource in &self.resources {
            let mut keys = json!(resource.keys);
            keys["name"] = resource.name.as_str().into();
            by_type.entry(resource.of_type).or_default().push(keys);
        }
        let lists = by_type.iter().map(|(of_type, all)| format!("{of_type}s: {}\n", json!(all)));
        let head = format!("appname: {appname}\nparameters: [{{name: word, default: none}}]\n");
        head + &lists.collect::<String>()
    }
}
