//! Reading what exists: for adoption, and for deploys that have no record here.

mod inventory;
mod naming;
mod pairing;
mod scan;
mod writer;
mod yaml;

use async_trait::async_trait;
use mudeck_engine::{Context, Fault, Kind, KindInfo, Result};
use mudeck_model::Tags;
use serde_json::Value as Json;

pub use inventory::{Gap, Inventory, Object};
pub use naming::names_record;
pub use pairing::Pairing;
pub use scan::{Search, scan};
pub use writer::{Content, Writer, Written, adoptable, describe, write};
pub use yaml::{bare_number, lines_of_keys};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Adoption {
        with_rows: bool,
    },
    /// Only what carries a deploy's tags.
    Discovery,
    /// Only what carries one deploy's id.
    Sweep,
    /// One deploy's objects, and the entries in them.
    Cleanup,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Group {
    People,
    Network,
    Storage,
    Services,
}

impl Group {
    pub const ALL: [Self; 4] = [Self::People, Self::Network, Self::Storage, Self::Services];

    /// What its basket's appname ends with.
    pub fn word(self) -> &'static str {
        match self {
            Self::People => "people",
            Self::Network => "network",
            Self::Storage => "storage",
            Self::Services => "services",
        }
    }
}

/// What a listing says of an object: enough for its kind to observe it.
#[derive(Clone)]
pub struct Candidate {
    pub kind: &'static KindInfo,
    pub name: String,
    pub id: Option<String>,
    /// Where the listing has them.
    pub tags: Option<Tags>,
    /// The settings that an entry is found by.
    pub spec: Json,
    /// It stands for a whole resource, and is not the cloud's own.
    pub is_resource: bool,
    /// What its type will want to know that its kind does not observe.
    pub extra: Json,
    /// Its settings that a basket cannot express.
    pub notes: Vec<String>,
}

impl Candidate {
    /// An entry, given by the settings that it is found by.
    pub fn entry<K: Kind>(spec: K) -> Self {
        Self::new(K::INFO, serde_json::json!(spec))
    }

    /// Gives it the settings that its kind needs to find it.
    pub fn found_by<K: Kind>(self, spec: K) -> Self {
        Self { spec: serde_json::json!(spec), ..self }
    }

    fn new(kind: &'static KindInfo, spec: Json) -> Self {
        let (name, id, tags, is_resource, extra, notes) = Default::default();
        Self { kind, name, id, tags, spec, is_resource, extra, notes }
    }

    pub fn part<'a>(kind: &'static KindInfo, name: impl Into<Option<&'a str>>) -> Self {
        Self {
            name: name.into().unwrap_or_default().to_owned(),
            ..Self::new(kind, serde_json::json!({}))
        }
    }

    pub fn resource<'a>(kind: &'static KindInfo, name: impl Into<Option<&'a str>>) -> Self {
        Self { is_resource: true, ..Self::part(kind, name) }
    }

    pub fn noting(self, settings: &[(bool, &str)]) -> Self {
        Self { notes: present(settings), ..self }
    }
}

/// Of the settings that a basket cannot express, those that an object has.
pub fn present(settings: &[(bool, &str)]) -> Vec<String> {
    settings
        .iter()
        .filter(|(is_set, _)| *is_set)
        .map(|(_, setting)| (*setting).to_owned())
        .collect()
}

/// How a resource type finds what exists, and writes it down as a basket.
#[async_trait]
pub trait Adopter: Sync {
    /// The permissions that `list` and `inside` need, beyond those of the type's kinds.
    fn permissions(&self) -> &'static str {
        ""
    }

    /// The permissions that list the type's objects and read their tags. Every cleanup uses them,
    /// whichever types its deploy has.
    fn sweep_permissions(&self) -> &'static str {
        self.permissions()
    }

    /// The other types that it must see to describe one of its own.
    fn needs(&self) -> &'static [&'static str] {
        &[]
    }

    /// Every region lists the same objects.
    fn is_global(&self) -> bool {
        false
    }

    /// The basket that `--grouping logical` puts it in.
    fn group(&self) -> Group {
        Group::Services
    }

    /// The most characters of an object's name that its resource's name keeps.
    fn longest_name(&self) -> usize {
        56
    }

    /// An ending that the service adds to some names, and that a basket leaves out.
    fn name_suffix(&self) -> &'static str {
        ""
    }

    /// What an object is shown as, which makes a better name for its resource than its own.
    fn display_name<'a>(&self, _object: &'a Object) -> Option<&'a str> {
        None
    }

    /// Whether a resource with these keys has the described object as its main part.
    fn has_main_part(&self, _keys: &Json) -> bool {
        true
    }

    /// Groups of the keys that others follow from, such as its subnets or its image. A resource
    /// with a `cloud_id` takes from its object each group of which it writes no key. They are
    /// journalled, so none may hold a secret.
    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[]
    }

    /// Every object of the type's kinds at the site, but for entries. It fails rather than give a
    /// partial list, and never writes.
    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>>;

    /// The entries in an object. It may add to the object's `extra` and `notes`.
    async fn inside(
        &self,
        _cx: &Context,
        _object: &mut Object,
        _purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        Ok(Vec::new())
    }

    /// The resource that would make this one by itself.
    fn absorbed_by<'a>(&self, _inventory: &'a Inventory, _object: &Object) -> Option<&'a Object> {
        None
    }

    /// Its own keys, as a basket writes them. Defaults are left out later.
    fn basket_keys(&self, writer: &mut Writer, object: &Object) -> Json;

    /// A file that `basket_keys` asked for.
    async fn download(&self, _cx: &Context, _object: &Object) -> Result<Vec<u8>> {
        Err(Fault::Failed("it has nothing to download".into()))
    }
}
