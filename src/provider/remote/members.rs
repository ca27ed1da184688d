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

    /// The id in a member's row.
    pub fn id_in(row: &Address) -> Option<&str> {
        row.label()?.strip_prefix(LABEL)
    }
}
