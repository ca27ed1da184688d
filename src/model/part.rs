//! A part: one cloud object that the basket wants.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Address, Expr, KindName, Site, Tags, Token, expr};

/// The name that an object is given in the cloud.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Name {
    pub stem: String,
    /// An ending that the service demands.
    pub suffix: String,
    /// The most characters that the service allows.
    pub limit: usize,
    /// The operator chose it, with no deploy id in it. So a replacement cannot take another name,
    /// and a stranger might take this one.
    pub bare: bool,
}

impl Name {
    /// The name of the part's first object.
    pub fn first(&self) -> String {
        format!("{}{}", self.stem, self.suffix)
    }

    /// The name for an object that must live beside the one that it replaces.
    pub fn beside(&self, token: &Token) -> String {
        if self.bare || self.stem.is_empty() {
            return self.first();
        }
        let mark = token.short();
        let room = self.limit.saturating_sub(self.suffix.len() + mark.len() + 1);
        let stem = self.stem[..self.stem.floor_char_boundary(room)].trim_end_matches('-');
        format!("{stem}-{mark}{}", self.suffix)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    pub address: Address,
    pub resource: Address,
    pub kind: KindName,
    pub site: Site,
    pub name: Name,
    /// The kind's settings, which may hold references to other parts' outputs.
    pub want: Json,
    /// The parts that must be ready first.
    pub after: Vec<Address>,
    /// The part whose object this one lives inside, if it has no tags of its own.
    pub parent: Option<Address>,
    pub tags: Tags,
    /// The tags whose values refer to other parts' outputs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub referring_tags: BTreeMap<String, Expr>,
    /// JSON pointers to the settings that are left to others once the object is ready.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// So are the operator's own tags.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ignores_tags: bool,
    pub protect: bool,
    /// The basket lets it overwrite what somebody else has written in its place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub overrides: bool,
    /// What it opens to the world.
    pub exposures: Vec<String>,
}

impl Part {
    /// The outputs that its settings and tags refer to, each with the part that has it.
    pub fn references(&self) -> Vec<(Address, String)> {
        let of_tags = self.referring_tags.values().map(|value| Json::from(value.clone()));
        let of_tags = of_tags.flat_map(|value| expr::references(&value));
        expr::references(&self.want).into_iter().chain(of_tags).collect()
    }

    /// The parts whose outputs it refers to.
    pub fn sources(&self) -> Vec<Address> {
        self.references().into_iter().map(|(address, _)| address).collect()
    }
}
