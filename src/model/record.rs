//! What the journal knows of one cloud object: enough to find and delete it with no basket.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::part::{Outputs, Site};
use super::tags::Tags;
use crate::clock::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The object at its address, or the intent to make it.
    #[default]
    Current,
    /// Another has taken its address, and it awaits deletion.
    Replaced,
    /// It vanished, but left something behind that holds data.
    Remains,
    Gone,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// Names this object alone, from before its create call. It is the record's key.
    pub token: String,
    pub address: String,
    pub resource: String,
    pub kind: String,
    pub site: Site,
    pub name: String,
    /// The name that the basket asked for, which a replacement's own name differs from.
    pub asked_name: String,
    pub bare_name: bool,
    pub id: Option<String>,
    /// With references resolved and secrets concealed.
    pub want: Json,
    pub outputs: Outputs,
    pub after: Vec<String>,
    /// The token of the object that this one lives inside.
    pub parent: Option<String>,
    /// The tags that we set, so that we remove only our own.
    pub tags: Tags,
    pub protect: bool,
    /// Left on purpose by a cleanup.
    pub retained: bool,
    pub standing: Standing,
    /// It has been seen ready and as wanted.
    pub settled: bool,
    /// How many times its create was sent with no outcome known, and so might have made a twin.
    pub doubts: u32,
    #[serde(skip)]
    pub written_at: Option<Time>,
}

impl Record {
    pub fn is_gone(&self) -> bool {
        self.standing == Standing::Gone
    }

    pub fn is_server(&self) -> bool {
        self.address == self.resource && self.resource.starts_with("server/") && self.id.is_some()
    }

    pub fn label(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.name)
    }
}
