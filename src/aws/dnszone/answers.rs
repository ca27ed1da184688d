//! What a record answers with: a value, or a resource's address or host name.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::record::Answer;
use super::{ParentZone, domain_of};
use crate::support::capabilities;
use crate::support::declaring::*;

/// How a record points at a resource of this type, if one can.
pub fn dns_target(singular: &str) -> Option<&'static DnsTarget> {
    capabilities::of_type(singular)?.dns_target.as_ref()
}

/// The record's type in Route 53, and what it answers with. `owner` is the resource that it is
/// written inside, if any.
pub fn answer<'a>(
    scope: &mut Scope,
    written: &'a Node,
    parent: &ParentZone,
    owner: Option<&Address>,
) -> Option<(&'a str, Answer<Expr>)> {
    let resource = match owner {
        Some(owner) => Some(owner.clone()),
        None if written.has("mu_type") => Some(named_resource(scope, written)?),
        None => None,
    };
    let target = resource.as_ref().and_then(|address| dns_target(address.type_name()));
    let record_type = written.get("type").as_text().unwrap_or(match (&resource, target) {
        (None, _) => "",
        (_, Some(DnsTarget::Host { .. })) => "A",
        (_, Some(DnsTarget::Name { .. })) => "CNAME",
        _ => "R53ALIAS",
    });
    let is_alias = record_type == "R53ALIAS"
        || record_type == "A" && matches!(target, Some(DnsTarget::Alias { .. }));
    let deploy = written.find("deploy_id").and_then(Node::as_text).map(str::to_uppercase);
    let output_of = |scope: &mut Scope, address: &Address, wanted: Output| match &deploy {
        Some(deploy) => {
            scope.output_elsewhere(written, deploy, address, wanted).unwrap_or_default().into()
        }
        None => output(address, wanted),
    };
    let (value, alias_zone) = match (&resource, target, record_type) {
        (Some(address), Some(DnsTarget::Alias { host, zone_id }), "A" | "R53ALIAS" | "CNAME") => {
            let value = output_of(scope, address, *host);
            (value, is_alias.then(|| output_of(scope, address, *zone_id)))
        }
        (
            Some(address),
            Some(DnsTarget::Host { public, private, static_address }),
            "A" | "CNAME",
        ) => {
            let target_type = written.get("target_type").as_text();
            let is_public = target_type.map_or(!parent.is_private, |word| word == "public");
            let outputs = if is_public { public } else { private };
            let wanted = if record_type == "A" { outputs.address } else { outputs.name };
            let may_be_static = is_public && record_type == "A" && deploy.is_none();
            let fixed = may_be_static.then(|| static_address(scope, address)).flatten();
            (fixed.unwrap_or_else(|| output_of(scope, address, wanted)), None)
        }
        (Some(address), Some(DnsTarget::Name { host }), "CNAME") => {
            (output_of(scope, address, *host), None)
        }
        (Some(_), ..) => {
            scope.error(
                written.get("type").or(written),
                "a record for a balancer is an alias or a CNAME, one for a server is an A or a \
                 CNAME, one for a database or a cache is a CNAME, and other types have none",
            );
            return None;
        }
        (None, ..) => {
            scope.forbid(written, &["deploy_id", "target_type"], "needs `mu_type`");
            let value = literal(scope, written, record_type).into();
            let zone = written.get("alias_zone").as_text().map_or(parent.id.clone(), Expr::from);
            (value, is_alias.then_some(zone))
        }
    };
    if is_alias && written.has("ttl") {
        scope.warn(written.get("ttl"), "`ttl` has no effect on an alias");
    }
    let ttl = (!is_alias).then(|| written.get("ttl").as_int().unwrap_or(7200));
    let answer = Answer { values: [value].into(), ttl, alias_zone };
    Some((if is_alias { "A" } else { record_type }, answer))
}

/// The resource that `mu_type` and `target` name, in this basket or in `deploy_id`.
fn named_resource(scope: &mut Scope, written: &Node) -> Option<Address> {
    let singular = scope.type_named(written.get("mu_type"))?;
    if written.has("deploy_id") {
        Some(Address::new(singular, written.text("target")))
    } else {
        scope.sibling_named(singular, written.get("target"))
    }
}

/// Checks a target that is no resource, and spells it as Route 53 does.
fn literal(scope: &mut Scope, written: &Node, record_type: &str) -> String {
    let target = written.text("target");
    let words: Vec<_> = target.split_whitespace().collect();
    let numbers_then_host = |count: usize| {
        words.len() == count + 1 && words[..count].iter().all(|word| word.parse::<u16>().is_ok())
    };
    let (is_valid, rule) = match record_type {
        "" => (false, "given a `type`"),
        "A" => (target.parse::<Ipv4Addr>().is_ok(), "an IPv4 address"),
        "AAAA" => (target.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
        "MX" => {
            (numbers_then_host(1), "a priority up to 65535 and a host, as in `10 mail.example.com`")
        }
        "SRV" => {
            (numbers_then_host(3), "a priority, a weight and a port, each up to 65535, and a host")
        }
        "TXT" | "SPF" => {
            (target.is_ascii() && target.len() <= 3900, "at most 3,900 ASCII characters")
        }
        _ => (numbers_then_host(0), "one host name, with no space"),
    };
    let is_unknown = scope.holds_reference(target) && !record_type.is_empty();
    if !is_valid && !is_unknown && !written.get("type").is_invalid() {
        let shown = mudeck_model::text::quoted(target);
        scope.error(written.get("target"), format!("this target is {shown}, and must be {rule}"));
    }
    if record_type != "R53ALIAS" {
        scope.forbid(written, &["alias_zone"], "needs `type: R53ALIAS`");
    }
    let quoted = |piece: &[u8]| {
        format!("\"{}\"", String::from_utf8_lossy(piece).replace('\\', "\\\\").replace('"', "\\\""))
    };
    match record_type {
        "TXT" | "SPF" if is_unknown && !target.starts_with('"') => quoted(target.as_bytes()),
        _ if is_unknown => target.to_owned(),
        "TXT" | "SPF" if !target.starts_with('"') => {
            target.as_bytes().chunks(255).map(quoted).collect::<Vec<_>>().join(" ")
        }
        "R53ALIAS" => domain_of(target),
        _ => target.to_owned(),
    }
}
