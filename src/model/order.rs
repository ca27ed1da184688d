//! What a worker is handed: an approved plan and all that it needs to carry it out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::clock::Time;
use crate::{Accounts, Address, Deploy, DeployId, Expr, Part, Plan, Record};

/// Names, zones, images and versions, which are chosen once.
pub type Choices = BTreeMap<String, Json>;

/// A resource of this deploy uses a cloud object that it did not make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Reliance {
    pub resource: Address,
    pub id: String,
    /// The deploy that has it, where that is known and may be in another account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deploy_id: Option<DeployId>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Consent {
    pub skip_snapshots: bool,
    /// Delete the contents of an object that would otherwise stay because it holds some.
    #[serde(rename = "empty_buckets")]
    pub delete_contents: bool,
    /// Forget the records, and call no cloud.
    pub skip_cloud: bool,
    pub keep_keys: bool,
    pub cleanup_on_failure: bool,
    /// The resources whose protection is lifted for this plan.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unprotected: Vec<Address>,
}

/// The half of an order that is journalled.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approval {
    pub plan: Plan,
    pub revision: u32,
    pub user: String,
    /// The cloud identity that made the plan.
    pub identity: String,
    /// The account of each profile; the caller's own is under the empty name.
    pub accounts: Accounts,
    pub regions: Vec<String>,
    pub choices: Choices,
    /// What those choices were before a change that has yet to be seen through, for going back.
    #[serde(skip_serializing_if = "Choices::is_empty")]
    pub earlier_choices: Choices,
    /// The basket's `outputs`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub outputs: BTreeMap<String, Expr>,
    /// Each implicit resource, with the resource of the basket that it is made for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub made_for: BTreeMap<Address, Address>,
    pub relies_on: Vec<Reliance>,
    /// What the basket no longer relies on. Each counts while a record still mentions it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relied_on: Vec<Reliance>,
    /// The resources that the basket protects, whether or not their records say so yet.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub protected: Vec<Address>,
    /// The imports of the deploy that have changed it, in order. The last is in its tags.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writers: Vec<String>,
    pub expires: Option<Time>,
    pub consent: Consent,
    /// The cloud is on loopback, so the addresses that it gives are invented.
    pub is_emulated: bool,
    /// What an adoption selected and found, for `adopt --diff`.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub adoption: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    pub deploy: Deploy,
    pub approval: Approval,
    /// These may hold user data, and so stay out of the journal.
    pub parts: Vec<Part>,
    /// Records of what exists already, which the run begins by journalling.
    pub found: Vec<Record>,
    #[serde(flatten)]
    pub secrecy: Secrecy,
}

/// How a document that may hold secrets is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrecy {
    /// It is stored only encrypted.
    pub is_sealed: bool,
    /// Its secrets are only settings of cloud objects, so a cleanup does not erase it with the
    /// deploy's keys, and the deploy can be revived.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub outlasts_cleanup: bool,
}

impl Secrecy {
    pub const ENCRYPTED: Self = Self { is_sealed: true, outlasts_cleanup: true };
    pub const ERASED_BY_CLEANUP: Self = Self { is_sealed: true, outlasts_cleanup: false };

    /// The stricter of the two.
    pub fn and(self, other: Self) -> Self {
        match (self.is_sealed, other.is_sealed) {
            (true, true) if self != other => Self::ERASED_BY_CLEANUP,
            (true, _) => self,
            (false, _) => other,
        }
    }
}

/// All that is new in the approval of a groom that found nothing to change. Storing only this
/// keeps a deploy that is groomed every hour from growing by its whole plan each time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recheck {
    pub revision: u32,
    pub user: String,
    pub identity: String,
}

impl Order {
    /// The order of a later groom that finds the same parts as wanted.
    pub fn rechecked(self, recheck: &Recheck) -> Self {
        Self { approval: self.approval.rechecked(recheck), found: Vec::new(), ..self }
    }
}

impl Approval {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The approval of a later groom that finds nothing to change.
    pub fn rechecked(&self, recheck: &Recheck) -> Self {
        let Recheck { revision, user, identity } = recheck.clone();
        let (plan, consent) = (self.plan.rechecked(), Consent::default());
        Self { plan, revision, user, identity, consent, ..self.clone() }
    }

    /// The short form of this approval, if it follows from the earlier one.
    pub fn as_recheck_of(&self, earlier: &Self) -> Option<Recheck> {
        let (user, identity) = (self.user.clone(), self.identity.clone());
        let recheck = Recheck { revision: self.revision, user, identity };
        (self.plan.is_recheck() && earlier.rechecked(&recheck) == *self).then_some(recheck)
    }

    /// The account of the caller's own credentials, or else of the first profile.
    pub fn account(&self) -> &str {
        self.accounts.values().next().map_or("", String::as_str)
    }
}
