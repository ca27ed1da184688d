//! Every cloud and resource type that this program has, and the shape of a whole basket.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use mudeck_basket::shape::{Shape, key, list, map};
use mudeck_engine::{AnyKind, Fault, Kinds, untagged};
use mudeck_model::{Record, Site};

use crate::compile::{common_keys, top_keys};
use crate::remote::{Play, SecretItem};
use crate::{Cloud, ResourceType};

/// Mu's own types, so that a basket is told which of them mudeck lacks.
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

pub struct Entry {
    pub definition: &'static ResourceType,
    pub plural: &'static str,
    shape: OnceLock<Shape>,
}

pub struct Catalogue {
    pub entries: Vec<Entry>,
    /// The first is the cloud of a resource that names none.
    pub clouds: Vec<&'static dyn Cloud>,
    kinds: BTreeMap<&'static str, &'static dyn AnyKind>,
}

impl Kinds for Catalogue {
    fn kind(&self, name: &str) -> Option<&'static dyn AnyKind> {
        self.kinds.get(name).copied()
    }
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
    pub fn new(default: &'static dyn Cloud, others: &[&'static dyn Cloud]) -> Self {
        let clouds = [&[default], others].concat();
        let types: Vec<_> = clouds.iter().flat_map(|cloud| cloud.types()).collect();
        // Any basket may have a secret or a play, whichever clouds it uses.
        let shared = [untagged::<SecretItem>(), untagged::<Play>()];
        let kinds = types
            .iter()
            .flat_map(|each| each.kinds)
            .chain(&shared)
            .map(|kind| (kind.info().name, *kind));
        let entry = |definition: &&'static ResourceType| Entry {
            definition,
            plural: format!("{}s", definition.singular).leak(),
            shape: OnceLock::new(),
        };
        Self { entries: types.iter().map(entry).collect(), kinds: kinds.collect(), clouds }
    }

    pub fn default_cloud(&self) -> &'static dyn Cloud {
        self.clouds[0]
    }

    /// By its name, in any letter case.
    pub fn cloud(&self, name: &str) -> Option<&'static dyn Cloud> {
        self.clouds.iter().copied().find(|cloud| cloud.name().eq_ignore_ascii_case(name))
    }

    pub fn cloud_or_default(&self, name: &str) -> &'static dyn Cloud {
        self.cloud(name).unwrap_or(self.default_cloud())
    }

    /// The cloud of a stored site.
    pub fn cloud_at(&self, site: &Site) -> Result<&'static dyn Cloud, Fault> {
        self.cloud(&site.cloud).ok_or_else(|| {
            let name = &site.cloud;
            Fault::Failed(format!("this mudeck does not know the cloud `{name}`; upgrade mudeck"))
        })
    }

    /// The cloud that a `project` is in.
    pub fn project_cloud(&self) -> Option<&'static dyn Cloud> {
        self.clouds.iter().copied().find(|cloud| cloud.has_projects())
    }

    pub fn types(&self) -> impl DoubleEndedIterator<Item = &'static ResourceType> {
        self.entries.iter().map(|entry| entry.definition)
    }

    /// The type of a record's resource. An implicit resource, such as a final snapshot, has none.
    pub fn type_of(&self, record: &Record) -> Option<&'static ResourceType> {
        Some(self.find_in(&record.site.cloud, record.resource.type_name())?.definition)
    }

    /// Whether resources with this type in their address can be logged in to.
    pub fn is_server_type(&self, singular: &str) -> bool {
        self.types().any(|each| each.singular == singular && (each.is_server || each.has_members))
    }

    /// What messages call each type that a tunnel can lead to, with servers last.
    pub fn tunnel_nouns(&self) -> Vec<&'static str> {
        let serving = self.types().rev().filter_map(|each| Some(each.tunnel.as_ref()?.noun));
        let servers = self.types().filter(|each| each.is_server).map(|each| each.singular);
        serving.chain(servers).collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// One entry for each key of a basket, whatever clouds have the type.
    pub fn distinct(&self) -> impl Iterator<Item = &Entry> {
        let is_first = |(index, entry): &(usize, &Entry)| {
            self.entries[..*index].iter().all(|other| other.plural != entry.plural)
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
        let remedy = "does not offer this type yet; take it out, or make it in a stack of \
                      `collections`";
        let lacking = lacking.map(|plural| key(plural, Shape::Free, "").lacking(remedy));
        map(top_keys().into_iter().chain(offered).chain(lacking))
    }
}

fn same_type(word: &str, plural: &str) -> bool {
    let plain = |word: &str| word.replace(['_', '-'], "").trim_end_matches('s').to_lowercase();
    word == plural || plural.strip_suffix('s') == Some(word) || plain(word) == plain(plural)
}
