//! What a play is run with.

use std::path::PathBuf;

use mudeck_model::Address;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::chef::Repository;
use super::secret::StoredPassword;

/// What a run needs, and what never causes one.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub resource: Address,
    pub variables: Json,
    /// Added to the deploy data.
    pub more_data: Json,
    pub role_folders: Vec<PathBuf>,
    pub galaxy_roles: Vec<String>,
    /// With this, the groomer is Chef.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chef: Option<Repository>,
    /// The name of a Windows server's administrator, and the password to give it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub administrator: Option<(String, StoredPassword)>,
    pub grants: Vec<Grant>,
    pub timeout: u64,
    pub is_near: bool,
    pub scrubs: bool,
}

/// A secret that a server's roles may read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grant {
    /// Where a role finds it: `mu_vaults[vault][item]`.
    pub vault: String,
    pub item: String,
    /// Its name among the deploy's own secrets. Without it, it is in the named vault.
    pub own_item: Option<String>,
    /// Or else it is in no vault as a whole, and is put together from this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,
}

/// How to log in to a resource that a server depends on.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Credentials {
    pub fields: Json,
    pub password: Option<StoredPassword>,
}
