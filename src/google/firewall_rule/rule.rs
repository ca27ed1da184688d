//! One firewall rule, as it is compared and as Google has it.

use mudeck_model::Expr;

use crate::support::declaring::literals;
use crate::support::prelude::*;
use crate::support::values::{is_unset, sorted};

/// One rule. Its JSON is digested for its name, and a set is sorted by its fields in this order.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule<T: Text = String> {
    #[serde(skip_serializing_if = "is_unset")]
    pub egress: bool,
    #[serde(skip_serializing_if = "is_unset")]
    pub deny: bool,
    pub priority: i64,
    /// Such as `icmp` or `tcp 80-89`.
    pub traffic: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub hosts: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub source_tags: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub target_tags: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub source_accounts: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub target_accounts: Vec<T>,
    #[serde(skip_serializing_if = "is_unset")]
    pub comment: T,
    #[serde(skip_serializing_if = "is_unset")]
    pub disabled: bool,
}

impl Rule {
    /// What it opens to the world, if anything.
    pub fn exposure(&self) -> Option<String> {
        let is_open =
            !self.egress && !self.deny && self.hosts.iter().any(|block| block.ends_with("/0"));
        is_open.then(|| format!("{} from any address", self.traffic.join(", ")))
    }

    /// Reads one of Google's rules. `comment` is its description, less any marks.
    pub fn read(firewall: &Json, comment: &str) -> Self {
        let traffic =
            firewall.items("allowed").iter().chain(firewall.items("denied")).flat_map(|each| {
                let (protocol, ports) = (each.text("IPProtocol"), each.texts("ports"));
                let bare = ports.is_empty().then(|| protocol.to_owned());
                ports.into_iter().map(move |ports| format!("{protocol} {ports}")).chain(bare)
            });
        let egress = firewall["direction"] == "EGRESS";
        let block = |host: String| {
            host.parse::<std::net::IpAddr>()
                .map_or(host, |address| ipnet::IpNet::from(address).to_string())
        };
        Self {
            egress,
            deny: !firewall.items("denied").is_empty(),
            priority: firewall.number("priority"),
            traffic: sorted(traffic),
            hosts: sorted(
                firewall
                    .strings(if egress { "destinationRanges" } else { "sourceRanges" })
                    .into_iter()
                    .map(block),
            ),
            source_tags: firewall.strings("sourceTags"),
            target_tags: firewall.strings("targetTags"),
            source_accounts: firewall.strings("sourceServiceAccounts"),
            target_accounts: firewall.strings("targetServiceAccounts"),
            comment: comment.trim().to_owned(),
            disabled: firewall.flag("disabled"),
        }
    }

    /// The body of the request that makes it. Its comment follows `marks` in its description.
    pub fn body(&self, name: &str, marks: &str, network: &str) -> Json {
        let traffic = self.traffic.iter().map(|each| match each.split_once(' ') {
            Some((protocol, ports)) => json!({"IPProtocol": protocol, "ports": [ports]}),
            None => json!({"IPProtocol": each}),
        });
        without_blanks(json!({
            "name": name,
            "description": format!("{marks} {}", self.comment).trim(),
            "network": network,
            "direction": if self.egress { "EGRESS" } else { "INGRESS" },
            "priority": self.priority,
            "disabled": self.disabled,
            (if self.deny { "denied" } else { "allowed" }): traffic.collect::<Json>(),
            (if self.egress { "destinationRanges" } else { "sourceRanges" }): self.hosts,
            "sourceTags": self.source_tags,
            "targetTags": self.target_tags,
            "sourceServiceAccounts": self.source_accounts,
            "targetServiceAccounts": self.target_accounts,
        }))
    }
}

impl From<Rule> for Rule<Expr> {
    fn from(rule: Rule) -> Self {
        Self {
            egress: rule.egress,
            deny: rule.deny,
            priority: rule.priority,
            traffic: literals(rule.traffic),
            hosts: literals(rule.hosts),
            source_tags: literals(rule.source_tags),
            target_tags: literals(rule.target_tags),
            source_accounts: literals(rule.source_accounts),
            target_accounts: literals(rule.target_accounts),
            comment: rule.comment.into(),
            disabled: rule.disabled,
        }
    }
}
