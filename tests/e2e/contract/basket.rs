//! A contract basket, copied to where a test can edit it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::support::*;

/// Values by their JSON pointers.
pub type Edit = BTreeMap<String, Json>;

#[derive(Deserialize)]
pub struct TypeEdits {
    pub change: Edit,
    pub replace: Vec<Edit>,
}

/// `tests/contract/edits.yaml`.
#[derive(Deserialize)]
pub struct Edits {
    pub types: BTreeMap<String, TypeEdits>,
    pub never_changed: BTreeMap<String, String>,
    pub never_replaced: BTreeMap<String, String>,
}

impl Edits {
    pub fn read() -> Self {
        serde_yaml::from_str(&read("tests/contract/edits.yaml")).unwrap()
    }
}

#[derive(Clone)]
pub struct Basket {
    path: String,
    pub content: Json,
}

impl Basket {
    /// Copies the basket with the files that it names, and deploys it.
    pub fn deploy(world: &World, plural: &str) -> Self {
        let copy =
            r#"mkdir tests && cp -r "$PROJECT/tests/contract" tests && cp -r "$PROJECT/baskets" ."#;
        world.run_shell(copy).exits(0);
        let original = format!("tests/contract/{plural}.yaml");
        let content = serde_yaml::from_str(&read(&original)).unwrap();
        let basket = Self { path: original.replace(".yaml", "-edited.yaml"), content };
        world.ok(&format!("deploy {} --id TRIAL --yes", basket.saved(world)));
        basket
    }

    fn saved(&self, world: &World) -> &str {
        world.write(&self.path, serde_yaml::to_string(&self.content).unwrap());
        &self.path
    }

    pub fn with(&self, edit: &Edit) -> Self {
        let mut edited = self.clone();
        for (pointer, value) in edit {
            let (parent, key) = pointer.rsplit_once('/').unwrap();
            match edited.content.pointer_mut(parent).unwrap_or_else(|| panic!("no {parent}")) {
                Json::Array(list) if key == list.len().to_string() => list.push(value.clone()),
                Json::Array(list) => list[key.parse::<usize>().unwrap()] = value.clone(),
                map => map[key] = value.clone(),
            }
        }
        edited
    }

    pub fn groom(&self, world: &World, flags: &str) -> Said {
        world.run(&format!("groom TRIAL --basket {} --yes {flags}", self.saved(world)))
    }
}

/// The parts to which a plan, as `--noop --json` prints it, does this.
pub fn parts_to<'a>(action: &str, plan: &'a Json) -> Vec<&'a str> {
    let steps = items(&plan["steps"]).iter().filter(|step| step["action"] == action);
    steps.map(|step| text(&step["part"])).collect()
}
