//! `dnszones`: a Route 53 zone, ours or reused, with its records and their health checks.

mod adopt;
mod health_check;
mod health_keys;
mod marks;
mod record;
mod records;
mod route53;
mod zone;

use serde::{Deserialize, Serialize};

pub use self::records::{add_inline, inline_key};
use self::zone::Zone;
use super::support::declaring::*;
use super::support::{network, regions};
use mudeck_model::{Name, Site};

pub static TYPE: ResourceType = ResourceType {
    link,
    kinds: &[Zone::KIND, record::Record::KIND, health_check::HealthCheck::KIND],
    ..ResourceType::new("dnszone", "Route 53 zones and records.", keys, expand, &adopt::Zones)
};

/// A zone that records can go in.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Place {
    id: Json,
    domain: String,
    is_private: bool,
    is_borrowed: bool,
}

fn keys() -> Vec<Key> {
    vec![
        key(
            "name",
            pattern(r"([A-Za-z0-9_-]{1,63}\.)*[A-Za-z0-9_-]{1,63}\.?", "a domain"),
            "A zone of this name that exists is reused: only our records in it are ours.",
        )
        .required(),
        key("private", Shape::Bool, "It answers only inside its VPCs.").default("true"),
        key("vpcs", list(network::network_key().shape), "The VPCs of a private zone."),
        key(
            "all_account_vpcs",
            Shape::Bool,
            "Also every VPC of the basket and of the account, in all its regions. True unless `vpcs` is given.",
        ),
        key(
            "records",
            list(map(records::record_keys(true))),
            "Its records. Those of one name and type, with no routing key, become one set.",
        ),
    ]
}

fn domain_of(written: &str) -> String {
    written.trim_end_matches('.').to_lowercase()
}

fn expand(scope: &mut Scope) {
    let (spec, site) = (scope.spec.clone(), scope.site.clone());
    let (domain, is_private) = (domain_of(spec.text("name")), spec.flag("private"));
    let (question, name) = (format!("zone {domain} {is_private}"), domain.clone());
    scope.needs(zone::LOOKING);
    let look = |scope: &mut Scope| {
        scope.ask(&site, &question, spec.get("name"), move |cx| {
            zone::reusable(cx, name, Some(is_private))
        })
    };
    let reused: Option<Place> = scope.choose(&question, |_| true, look).flatten();
    if !is_private {
        scope.forbid(&spec, &["vpcs", "all_account_vpcs"], "needs a private zone");
    }
    let place = reused.unwrap_or_else(|| Place {
        id: id_of(&scope.address),
        domain,
        is_private,
        is_borrowed: false,
    });
    if let Some(id) = place.id.as_str() {
        scope.rely_on(id);
        scope.warn(
            spec.get("name"),
            format!("the zone {id} exists and is reused, so its VPCs and tags stay as they are"),
        );
    } else {
        let (vpcs, exposure) = if is_private { networks(scope, &spec) } else { Default::default() };
        let name = Name { stem: place.domain.clone(), limit: 255, bare: true, ..Name::default() };
        scope
            .main_part(Zone::INFO, json!({"is_private": is_private, "vpcs": vpcs}))
            .named(name)
            .exposes(exposure);
    }
    scope.publish(&place);
}

/// Records come last, since they may point at any other resource.
fn link(scope: &mut Scope) {
    let (spec, place) = (scope.spec.clone(), scope.published(&scope.address).unwrap_or_default());
    records::add(scope, &place, spec.list("records").iter(), None);
    let mark = |want: &Json| {
        Some(marks::mark(want["name"].as_str()?, want["type"].as_str()?, want["set_id"].as_str()?))
    };
    let own = scope
        .wants_of(record::Record::INFO)
        .filter(|want| want["zone_id"] == place.id)
        .filter_map(mark)
        .collect();
    if let Some(zone) = scope.existing_part(&scope.address.clone()) {
        zone.part.tags.extend(marks::as_tags(own));
    }
}

/// Each VPC as its id and region, and a warning if they are not just those that were named.
fn networks(scope: &mut Scope, spec: &Node) -> (Vec<Json>, Option<String>) {
    let mut vpcs: Vec<_> = spec
        .list("vpcs")
        .iter()
        .filter_map(|block| network::anywhere(scope, block))
        .map(|(network, site)| json!([network.id, site.region]))
        .collect();
    let takes_all = spec.get("all_account_vpcs").as_bool().unwrap_or(!spec.has("vpcs"));
    if !takes_all {
        if !spec.has("vpcs") {
            scope.error(
                spec.get("all_account_vpcs"),
                "a private zone needs `vpcs`, or `all_account_vpcs`",
            );
        }
        return (vpcs, None);
    }
    let site = scope.site.clone();
    vpcs.extend(
        scope
            .siblings("vpc")
            .iter()
            .map(|(address, vpc)| json!([id_of(address), vpc.text("region")])),
    );
    for region in regions::enabled(scope, spec) {
        let there = Site { region, ..site.clone() };
        let others: Option<Vec<String>> =
            scope.ask(&there, "every vpc", spec, zone::other_networks);
        vpcs.extend(others.iter().flatten().map(|id| json!([id, there.region])));
    }
    if vpcs.is_empty() && scope.has_met_the_cloud() {
        scope.error(spec.get("name"), "a private zone needs a VPC, and the account has none");
    }
    (
        vpcs,
        Some(
            "it answers for this domain in every VPC of the account; `vpcs` narrows that"
                .to_owned(),
        ),
    )
}
