//! The machines of a resource that has several, which the cloud adds and removes by itself.

use mudeck_model::{Address, OutputValue};
use serde::{Deserialize, Serialize};

const LABEL: &str = "member/";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    pub id: String,
    /// How it is doing, for its row.
    pub note: String,
    /// The cloud or a balancer finds fault with it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unhealthy: bool,
    pub private_ip: String,
    pub public_ip: String,
    pub zone: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Members(pub Vec<Member>);

impl OutputValue for Members {
    fn encode(&self) -> String {
        serde_json::json!(self.0).to_string()
    }

    fn decode(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().map(Self)
    }
}

impl Member {
    pub fn row(&self, resource: &Address) -> Address {
        resource.child(&format!("{LABEL}{}", self.id))
    }

    /// Its full name, given that of its resource.
    pub fn name(&self, resource_name: &str) -> String {
        format!("{resource_name}-{}", self.id)
    }

    /// What a selector names within a resource that has members with these ids. It is written as
    /// `RESOURCE/ID`, as a member's row, or as the id alone.
    pub fn selected<'a, 'i>(
        resource: &Address,
        mut ids: impl Iterator<Item = &'i str>,
        selector: &'a str,
    ) -> Option<&'a str> {
        match selector.rsplit_once('/') {
            Some((owner, id)) => resource.matches(owner.trim_end_matches("/member")).then_some(id),
            None => ids.any(|id| id == selector).then_some(selector),
        }
    }

    /// The id in a member's row.
    pub fn id_in(row: &Address) -> Option<&str> {
        row.label()?.strip_prefix(LABEL)
    }
}
