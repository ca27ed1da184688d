//! Adopts firewall rules: each of somebody else's by itself, and those of a deploy as their set.

use mudeck_model::{Address, tags};

use super::rule::Rule;
use super::set::{self, Firewall};
use crate::support::network;
use crate::support::prelude::*;
use crate::support::values::sorted;

pub struct Firewalls;

/// A basket's rule has one protocol, so one of Google's may become several.
fn basket_rules(rule: &Rule) -> impl Iterator<Item = Json> {
    rule.traffic.iter().map(|traffic| {
        let (protocol, ports) = traffic.split_once(' ').unwrap_or((traffic, ""));
        json!({
            "proto": protocol,
            "port": ports.parse::<u16>().ok(),
            "port_range": Some(ports).filter(|ports| ports.contains('-')),
            "hosts": rule.hosts,
            "egress": rule.egress,
            "deny": rule.deny,
            "weight": rule.priority,
            "comment": rule.comment,
            "source_tags": rule.source_tags,
            "target_tags": rule.target_tags,
            "source_service_accounts": rule.source_accounts,
            "target_service_accounts": rule.target_accounts,
        })
    })
}

#[async_trait]
impl Adopter for Firewalls {
    fn needs(&self) -> &'static [&'static str] {
        &["vpc"]
    }

    fn group(&self) -> Group {
        Group::Network
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let all = set::all(&Google::connect(cx).await?).await?;
        let is_googles = |name: &str| {
            ["default-allow-", "gke-", "k8s-"].iter().any(|prefix| name.starts_with(prefix))
        };
        let candidate = |(name, token): (&str, Option<String>)| {
            let is_resource = token.is_some() || !is_googles(name);
            Candidate { is_resource, ..Candidate::part(Firewall::INFO, name) }
        };
        let token = |firewall| labels::marks(cx, &Tags::new(), firewall).0.remove(tags::TOKEN);
        Ok(sorted(all.iter().map(|firewall| (set::set_of(firewall), token(firewall))))
            .into_iter()
            .map(candidate)
            .collect())
    }

    async fn inside(&self, _: &Context, set: &mut Object, _: Purpose) -> Result<Vec<Candidate>> {
        if set.settings().is_some_and(|set: Firewall| set.rules.iter().any(|rule| rule.disabled)) {
            set.extra = json!({"obstacle": "it is disabled, and a basket would enable it"});
        }
        Ok(Vec::new())
    }

    /// A VPC's `NAME-rt`, or a server's `serverNAME`, in the deploy that made both.
    fn absorbed_by<'a>(&self, inventory: &'a Inventory, set: &Object) -> Option<&'a Object> {
        let address = Address::from_stored(set.seen.tag(tags::PART)?);
        let name = (address.type_name() == super::TYPE.singular).then(|| address.name())?;
        let owners = [
            name.strip_suffix("-rt").map(|vpc| Address::new("vpc", vpc)),
            name.strip_prefix("server").map(|server| Address::new("server", server)),
        ];
        owners.iter().flatten().find_map(|address| inventory.beside(set, address))
    }

    fn basket_keys(&self, writer: &mut Writer, set: &Object) -> Json {
        let firewall: Firewall = set.settings().unwrap_or_default();
        json!({
            "vpc": network::adopted_block(writer, set, &firewall.network, ""),
            "rules": firewall.rules.iter().flat_map(basket_rules).collect::<Json>(),
        })
    }
}

/// The rules of a server's own set, as its `ingress_rules`.
pub fn ingress_rules(set: &Object) -> Json {
    let mut rules = Vec::from_iter(set.settings::<Firewall>().unwrap_or_default().rules);
    rules.retain(|rule| {
        rule.comment != super::SSH_COMMENT && !(rule.deny && rule.priority == 65_535)
    });
    rules.iter_mut().for_each(|rule| rule.target_tags.clear());
    rules.iter().flat_map(basket_rules).collect()
}
