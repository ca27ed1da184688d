//! A part: one cloud object that the basket wants.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::tags::Tags;

/// What a part tells those that depend on it: `id`, and whatever its kind adds.
pub type Outputs = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub cloud: String,
    pub region: String,
    /// The basket's `credentials`. None means the caller's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// For a cloud whose credentials do not settle where things go.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub project: String,
}

impl Site {
    pub const AWS: &str = "AWS";
    pub const GOOGLE: &str = "Google";
    /// The region of what is in none.
    pub const GLOBAL: &str = "global";

    pub fn aws(region: impl Into<String>, profile: Option<String>) -> Self {
        Self { cloud: Self::AWS.into(), region: region.into(), profile, project: String::new() }
    }

    pub fn google(project: impl Into<String>) -> Self {
        Self {
            cloud: Self::GOOGLE.into(),
            region: Self::GLOBAL.into(),
            profile: None,
            project: project.into(),
        }
    }

    pub fn is_google(&self) -> bool {
        self.cloud == Self::GOOGLE
    }

    /// Google writes `us-east1`, where AWS writes `us-east-1`.
    pub fn is_google_region(region: &str) -> bool {
        let stem = region.trim_end_matches(|letter: char| letter.is_ascii_digit());
        stem != region && !stem.ends_with('-')
    }

    /// The regions that a deploy is said to be in.
    pub fn regions<'a>(sites: impl Iterator<Item = &'a Self>) -> Vec<String> {
        let mut regions: BTreeSet<_> =
            sites.filter(|site| site.is_in_a_cloud()).map(|site| &*site.region).collect();
        if regions.len() > 1 {
            regions.remove(Self::GLOBAL);
        }
        regions.into_iter().map(str::to_owned).collect()
    }

    /// False for what is only in the home folder.
    pub fn is_in_a_cloud(&self) -> bool {
        !self.cloud.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Name {
    pub stem: String,
    /// An ending that the service demands, such as `.fifo`.
    pub suffix: String,
    pub limit: usize,
    /// The operator's own word: a replacement cannot take another, and a stranger might take it.
    pub bare: bool,
}

impl Name {
    pub fn first(&self) -> String {
        format!("{}{}", self.stem, self.suffix)
    }

    /// The name for an object that must live beside the one that it replaces.
    pub fn beside(&self, token: &str) -> String {
        if self.bare || self.stem.is_empty() {
            return self.first();
        }
        let mark: String = token.chars().take(4).collect();
        let room = self.limit.saturating_sub(self.suffix.len() + mark.len() + 1);
        let stem = self.stem[..self.stem.floor_char_boundary(room)].trim_end_matches('-');
        format!("{stem}-{mark}{}", self.suffix)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Part {
    /// `vpc/main`, or `vpc/main/subnet/Subnet0Private`.
    pub address: String,
    pub resource: String,
    pub kind: String,
    pub site: Site,
    pub name: Name,
    /// The kind's settings, which may hold references to other parts' outputs.
    pub want: Json,
    pub after: Vec<String>,
    /// The part whose object this one lives inside, if it has no tags of its own.
    pub parent: Option<String>,
    pub tags: Tags,
    pub protect: bool,
    /// What it opens to the world.
    pub exposures: Vec<String>,
}

/// Whether the operator's `name` or `type/name` means this resource.
pub fn selects(selector: &str, resource: &str) -> bool {
    selector == resource || resource.split_once('/').is_some_and(|(_, name)| name == selector)
}
