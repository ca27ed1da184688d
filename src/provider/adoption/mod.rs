//! Reading what exists: for adoption, and for deploys that have no record here.

mod inventory;
mod scan;
mod writer;
mod yaml;

use async_trait::async_trait;
use serde_json::Value as Json;

pub use inventory::{Inventory, Object};
pub use scan::{Search, scan};
pub use writer::{Content, Writer, Written, adoptable, write};
pub use yaml::bare_number;

use crate::engine::{Context, Fault, Result, Traits};
use crate::model::Tags;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Adoption {
        with_rows: bool,
    },
    /// Only what carries a deploy's tags.
    Discovery,
    /// One deploy's objects, and the entries in them.
    Cleanup,
}

/// What a listing says of an object: enough for its kind to observe it.
#[derive(Clone)]
pub struct Lead {
    pub kind: &'static Traits,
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

impl Lead {
    pub fn entry(kind: &'static Traits, spec: Json) -> Self {
        let (name, id, tags, is_resource, extra, notes) = Default::default();
        Self { kind, name, id, tags, spec, is_resource, extra, notes }
    }

    pub fn part<'a>(kind: &'static Traits, name: impl Into<Option<&'a str>>) -> Self {
        Self {
            name: name.into().unwrap_or_default().to_owned(),
            ..Self::entry(kind, serde_json::json!({}))
        }
    }

    pub fn resource<'a>(kind: &'static Traits, name: impl Into<Option<&'a str>>) -> Self {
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

/// A resource type's part in all this.
#[async_trait]
pub trait Adopter: Sync {
    /// The AWS permissions that `list` and `inside` need, beyond those of the type's kinds.
    fn permissions(&self) -> &'static str {
        ""
    }

    /// The other types that it must see to describe one of its own.
    fn needs(&self) -> &'static [&'static str] {
        &[]
    }

    /// Every region lists the same objects.
    fn is_global(&self) -> bool {
        false
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Lead>>;

    /// The entries in an object. It may add to the object's `extra` and `notes`.
    async fn inside(
        &self,
        _cx: &Context,
        _object: &mut Object,
        _purpose: Purpose,
    ) -> Result<Vec<Lead>> {
        Ok(Vec::new())
    }

    /// The resource that would make this one by itself.
    fn absorbed_by<'a>(&self, _inventory: &'a Inventory, _object: &Object) -> Option<&'a Object> {
        None
    }

    /// Its own keys, as a basket writes them. Defaults are left out later.
    fn describe(&self, writer: &mut Writer, object: &Object) -> Json;

    /// A file that `describe` asked for.
    async fn download(&self, _cx: &Context, _object: &Object) -> Result<Vec<u8>> {
        Err(Fault::Failed("it has nothing to download".into()))
    }
}
