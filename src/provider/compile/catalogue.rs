//! What a resource type declares, and the shape of a whole basket.

use std::sync::OnceLock;

use super::scope::Scope;
use crate::basket::parameter_shape;
use crate::basket::shape::{Key, Shape, key, list, map, pattern, text};
use crate::engine::Kind;
use crate::model::Site;
use crate::providers::adoption::Adopter;

pub struct ResourceType {
    pub cloud: &'static str,
    pub singular: &'static str,
    pub about: &'static str,
    /// Its own keys. One called `name` replaces the common one.
    pub keys: fn() -> Vec<Key>,
    /// Adds its implicit resources. Every explicit one is known by then.
    pub imply: fn(&mut Scope),
    /// Checks what a shape cannot, and adds its parts.
    pub expand: fn(&mut Scope),
    /// Adds the parts that must see every other resource expanded.
    pub link: fn(&mut Scope),
    pub kinds: &'static [&'static dyn Kind],
    pub adopter: &'static dyn Adopter,
    /// Its service takes any character in a tag.
    pub free_tags: bool,
}

impl ResourceType {
    pub const fn new(
        singular: &'static str,
        about: &'static str,
        keys: fn() -> Vec<Key>,
        expand: fn(&mut Scope),
        adopter: &'static dyn Adopter,
    ) -> Self {
        let (cloud, imply, link) = (Site::AWS, |_: &mut Scope| {}, |_: &mut Scope| {});
        Self {
            cloud,
            adopter,
            singular,
            about,
            keys,
            imply,
            expand,
            link,
            kinds: &[],
            free_tags: false,
        }
    }
}

const MU_TYPES: &[&str] = &[
    "alarms",
    "buckets",
    "cache_clusters",
    "cdns",
    "collections",
    "container_clusters",
    "databases",
    "dnszones",
    "endpoints",
    "firewall_rules",
    "folders",
    "functions",
    "groups",
    "habitats",
    "jobs",
    "loadbalancers",
    "logs",
    "msg_queues",
    "nosqldbs",
    "notifiers",
    "roles",
    "search_domains",
    "server_pools",
    "servers",
    "storage_pools",
    "users",
    "vpcs",
];

/// The keys that a resource takes from the top level unless it has its own.
pub const INHERITED: [&str; 5] = ["cloud", "region", "credentials", "project", "scrub_mu_isms"];

pub struct Entry {
    pub definition: &'static ResourceType,
    pub plural: &'static str,
    shape: OnceLock<Shape>,
}

pub struct Catalogue {
    pub entries: Vec<Entry>,
}

impl Entry {
    pub fn shape(&self) -> &Shape {
        self.shape.get_or_init(|| {
            let own = (self.definition.keys)();
            let common = common_keys()
                .into_iter()
                .filter(|common| !own.iter().any(|key| key.name == common.name));
            map(own.iter().cloned().chain(common))
        })
    }
}

impl Catalogue {
    pub fn new(types: &[&'static ResourceType]) -> Self {
        let entry = |definition: &&'static ResourceType| Entry {
            definition,
            plural: format!("{}s", definition.singular).leak(),
            shape: OnceLock::new(),
        };
        Self { entries: types.iter().map(entry).collect() }
    }

    /// One entry for each key of a basket, whatever clouds have the type.
    pub fn distinct(&self) -> impl Iterator<Item = &Entry> {
        let is_first = |(place, entry): &(usize, &Entry)| {
            self.entries[..*place].iter().all(|other| other.plural != entry.plural)
        };
        self.entries.iter().enumerate().filter(is_first).map(|(_, entry)| entry)
    }

    pub fn find_in(&self, cloud: &str, singular: &str) -> Option<&Entry> {
        self.entries
            .iter()
            .find(|entry| entry.definition.singular == singular && entry.definition.cloud == cloud)
    }

    /// By its singular, its plural, or Mu's class name, in any cloud.
    pub fn find(&self, word: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| same_type(word, entry.plural))
    }

    pub fn is_mu_type(word: &str) -> bool {
        MU_TYPES.iter().any(|plural| same_type(word, plural))
    }

    /// A whole basket, with each resource of the given shape.
    pub fn shape(&self, resource: impl Fn(&Entry) -> Shape) -> Shape {
        let offered = self
            .distinct()
            .map(|entry| key(entry.plural, list(resource(entry)), entry.definition.about));
        let lacking = MU_TYPES.iter().filter(|plural| self.find(plural).is_none());
        let lacking = lacking
            .map(|plural| key(plural, Shape::Free, "").lacking("does not offer this type yet"));
        map(top_keys().into_iter().chain(offered).chain(lacking))
    }
}

fn same_type(word: &str, plural: &str) -> bool {
    let plain = |word: &str| word.replace(['_', '-'], "").trim_end_matches('s').to_lowercase();
    word == plural || plural.strip_suffix('s') == Some(word) || plain(word) == plain(plural)
}

const PROJECT: &str = "([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]";

pub fn region_shape() -> Shape {
    pattern("[a-z]{2,16}(-[a-z]+)+-?[0-9]+", "a region, such as us-east-1")
}

fn inherited_keys() -> Vec<Key> {
    vec![
        key(
            "cloud",
            Shape::OneOf(&["AWS", "Google", "Azure", "CloudFormation"]),
            "The cloud: AWS or Google; else `--cloud`, else AWS.",
        ),
        key("region", region_shape(), "The region; else `-r`, else the profile's."),
        key(
            "credentials",
            text(),
            "An AWS profile, or the name of a [Google key file](../google.md#access).",
        ),
        key("scrub_mu_isms", Shape::Bool, "Use names as written, and leave out the optional tags."),
        key("us_only", Shape::Bool, "").no_effect("nothing here spans all regions"),
        key(
            "project",
            pattern(PROJECT, "a Google project's id"),
            "The Google project; else that of the credentials.",
        ),
        key("billing_acct", text(), "").no_effect("mudeck makes no Google projects"),
    ]
}

pub fn top_keys() -> Vec<Key> {
    let account = pattern(
        &format!("[0-9]{{12}}|{PROJECT}"),
        "an account id of 12 digits, or a Google project's id",
    );
    let mut keys = vec![
        key(
            "appname",
            pattern("[A-Za-z0-9][A-Za-z0-9_-]{0,39}", "at most 40 letters, digits, `_` and `-`"),
            "The first part of the deploy id.",
        )
        .required(),
        key("parameters", parameter_shape(), "Values that templates may use, set with `-p`."),
        key("allowed_accounts", list(account), "Refuse to run in any other account or project."),
        key("conditions", Shape::Free, "").no_effect("mudeck writes no CloudFormation templates"),
    ];
    keys.extend(inherited_keys().into_iter().chain(super::secrets::keys()));
    keys
}

pub fn common_keys() -> Vec<Key> {
    const PHASE: Shape = Shape::OneOf(&["create", "groom"]);
    let dependency = map([
        key("type", text(), "Its type.").required(),
        key("name", text(), "Its name.").required(),
        key(
            "my_phase",
            PHASE,
            "`create`: all of this resource waits. `groom`: only its rules, policies and subscriptions.",
        )
        .default("create"),
        key("their_phase", PHASE, "`create`: wait until it exists. `groom`: until all of it is done.")
            .alias(&["phase"]),
        key("no_create_wait", Shape::Bool, "The same as `my_phase: groom`."),
    ]);
    let tag = map([
        key("key", text(), "At most 127 characters.").required(),
        key("value", text(), "At most 256 characters.").nullable().required(),
    ]);
    let mut keys = vec![
        key(
            "name",
            pattern(
                "[A-Za-z0-9][A-Za-z0-9_.-]{0,99}",
                "at most 100 letters, digits, `_`, `.` and `-`",
            ),
            "Unique within its type.",
        )
        .required(),
        key("tags", list(tag), "Your own tags."),
        key(
            "optional_tags",
            Shape::Bool,
            "Add the tags `MU-HANDLE`, `MU-MASTER-NAME` and `MU-OWNER`.",
        )
        .default("true"),
        key("dependencies", list(dependency), "Other resources of the basket to wait for."),
        key("protect", Shape::Bool, "Never delete or replace it.").default("false"),
        key("virtual_name", text(), "").lacking("does not split resources"),
    ];
    keys.extend(inherited_keys());
    keys
}
