//! Where an object is, and whose credentials reach it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

/// The account that each profile leads to. The caller's own is under the empty name.
pub type Accounts = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The cloud's name, as a basket writes it. Empty for what is only in the store.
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
    /// The region of what is in none.
    pub const GLOBAL: &str = "global";

    pub fn new(cloud: &str, region: impl Into<String>, profile: Option<String>) -> Self {
        Self { cloud: cloud.into(), region: region.into(), profile, project: String::new() }
    }

    /// A whole project, in no one region.
    pub fn of_project(cloud: &str, project: impl Into<String>) -> Self {
        Self { project: project.into(), ..Self::new(cloud, Self::GLOBAL, None) }
    }

    /// The regions that a deploy is said to be in.
    pub fn regions<'a>(sites: impl Iterator<Item = &'a Self>) -> Vec<String> {
        let in_clouds = sites.filter(|site| site.is_in_a_cloud());
        let mut regions: BTreeSet<_> = in_clouds.map(|site| &*site.region).collect();
        if regions.len() > 1 {
            regions.remove(Self::GLOBAL);
        }
        regions.into_iter().map(str::to_owned).collect()
    }

    /// Its project, or else the account that its credentials are known to lead to.
    pub fn account<'a>(&'a self, accounts: &'a Accounts) -> &'a str {
        if !self.project.is_empty() || !self.is_in_a_cloud() {
            return &self.project;
        }
        accounts.get(self.profile.as_deref().unwrap_or_default()).map_or("", String::as_str)
    }

    pub fn is_in_a_cloud(&self) -> bool {
        !self.cloud.is_empty()
    }
}
