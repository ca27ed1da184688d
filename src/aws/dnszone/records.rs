//! Records as a basket writes them: in a zone's `records`, or in another resource's `dns_records`.

use std::net::{Ipv4Addr, Ipv6Addr};

use super::record::Record;
use super::{Place, domain_of, health_keys, zone};
use crate::support::declaring::*;

const ROUTING: [&str; 4] = ["weight", "region", "failover", "geo_location"];

pub fn record_keys(has_target: bool) -> Vec<Key> {
    const TYPES: &[&str] =
        &["A", "AAAA", "CNAME", "MX", "NS", "PTR", "SOA", "SPF", "SRV", "TXT", "R53ALIAS"];
    let geo = map([
        key(
            "continent_code",
            Shape::OneOf(&["AF", "AN", "AS", "EU", "OC", "NA", "SA"]),
            "A continent.",
        ),
        key(
            "country_code",
            pattern(r"[A-Z]{2}|\*", "two capital letters, or `*` for everywhere else"),
            "Or a country.",
        ),
        key("subdivision_code", text(), "A state of that country."),
    ]);
    let target = [
        key("target", text(), "The value; with `mu_type`, a resource's name.").required(),
        key("mu_type", text(), "`loadbalancer` or `server`."),
        key("deploy_id", text(), "The deploy that the resource is in."),
        key(
            "alias_zone",
            text(),
            "For an alias to a host name: that name's zone id. Without it, this zone.",
        ),
    ];
    let keys = [
        key(
            "name",
            pattern(r"@|(\*|[A-Za-z0-9_-]{1,63})(\.[A-Za-z0-9_-]{1,63})*\.?", "a DNS name"),
            "The zone's domain is added if it lacks it. Without it, the resource's name.",
        ),
        key("type", Shape::OneOf(TYPES), "Without it, an alias for a balancer and A for a server."),
        key(
            "ttl",
            Shape::Seconds(0, i32::MAX.into()),
            "How long it may be cached; 7200 if not given. An alias has none.",
        ),
        key(
            "target_type",
            Shape::OneOf(&["public", "private"]),
            "Which of a server's addresses. Without it, as the zone is.",
        ),
        key(
            "override_existing",
            Shape::Bool,
            "Take a record that a reused zone has already. Cleanup then deletes it.",
        )
        .default("false"),
        key("append_environment_name", Shape::Bool, "Put `.ENVIRONMENT` after the name.")
            .default("false"),
        key("weight", Shape::Int(0, 255), "Route by weight."),
        key("region", mudeck_provider::compile::region_shape(), "Or by latency to this region."),
        key("failover", Shape::OneOf(&["PRIMARY", "SECONDARY"]), "Or by health."),
        key("geo_location", geo, "Or by where the client is."),
        health_keys::checks_key(),
    ];
    keys.into_iter().chain(target.into_iter().filter(|_| has_target)).collect()
}

/// The key `dns_records` of another type.
pub fn inline_key() -> Key {
    let zone = vec![
        key("name", text(), "A zone of this basket, or one that exists."),
        key("id", text(), "Or its id."),
    ];
    let zone = key("zone", Shape::MapOrText(zone, "name"), "Where it goes.").required();
    key(
        "dns_records",
        list(map(record_keys(false).into_iter().chain([zone]))),
        "Records that point at it.",
    )
}

pub fn add_inline(scope: &mut Scope, owner: &str) {
    for written in scope.spec.clone().list("dns_records") {
        if let Some(place) = place_of(scope, written.get("zone")) {
            add(scope, &place, std::iter::once(written), Some(owner));
        }
    }
}

fn place_of(scope: &mut Scope, written: &Node) -> Option<Place> {
    let (site, domain, id) =
        (scope.site.clone(), domain_of(written.text("name")), written.text("id").to_owned());
    if written.has("name") == written.has("id") {
        scope.error(written, "a zone takes either a `name` or an `id`");
        return None;
    }
    if let Some((address, _)) = scope
        .siblings("dnszone")
        .into_iter()
        .find(|(_, zone)| domain_of(zone.text("name")) == domain)
    {
        return scope.published(&address);
    }
    scope.needs(zone::LOOKING);
    let (question, unknown) = (
        format!("zone {domain}{id}"),
        Place { id: "".into(), domain: domain.clone(), ..Place::default() },
    );
    let missing = format!("neither the basket nor the account has the zone `{domain}{id}`");
    let look = move |cx| async move {
        if id.is_empty() {
            zone::reusable(cx, domain, None).await
        } else {
            zone::by_id(cx, id).await
        }
    };
    let place = scope.ask(&site, &question, written, look).unwrap_or(Some(unknown));
    match &place {
        Some(place) => scope.rely_on(place.id.as_str().unwrap_or_default()),
        None => scope.error(written, missing),
    }
    place
}

/// `owner` is the resource that they point at, if they are written inside it.
pub fn add<'a>(
    scope: &mut Scope,
    place: &Place,
    records: impl Iterator<Item = &'a Node>,
    owner: Option<&str>,
) {
    for written in records {
        let name = full_name(scope, written, place);
        let Some((kind, answer)) = answer(scope, written, place, owner) else { continue };
        if name == place.domain && matches!(kind, "CNAME" | "NS") || kind == "SOA" {
            scope.error(
                written.get("type").or(written),
                format!("Route 53 keeps the SOA and NS records of {name} itself, and allows no CNAME there"),
            );
        }
        let (routing, label) = routing(scope, written);
        let address = scope
            .at(format!("record/{name}/{kind}/{}", label.replace(' ', "-")).trim_end_matches('/'));
        if let Some(earlier) =
            scope.existing_part(&address).map(|draft| &mut draft.part.want["answer"])
        {
            let can_join = kind != "CNAME"
                && label.is_empty()
                && answer["ttl"] == earlier["ttl"]
                && !answer["ttl"].is_null();
            match earlier["values"].as_array_mut().filter(|_| can_join) {
                Some(values) => values.push(answer["values"][0].clone()),
                None => scope.error(
                    written,
                    format!(
                        "there is another {kind} record for {name}, and the two cannot be one set"
                    ),
                ),
            }
            continue;
        }
        let zone = match (place.is_borrowed, written.flag("override_existing")) {
            (false, _) => "own",
            (true, false) => "borrowed",
            (true, true) => "overridden",
        };
        let set_id = if label.is_empty() {
            label
        } else {
            format!(
                "{label} {}",
                mudeck_model::text::fingerprint(format!("{} {address}", scope.deploy().id))
            )
        };
        let health_check = health_keys::add_checks(
            scope,
            written,
            &address,
            &answer["values"][0],
            !set_id.is_empty(),
        );
        let want = json!({"zone_id": place.id, "name": name, "type": kind, "set_id": set_id, "answer": answer, "routing": routing, "health_check": health_check, "zone": zone});
        // An alias within the zone needs its target to exist.
        let target = answer["values"][0]
            .as_str()
            .filter(|_| answer["alias_zone"] == place.id)
            .map(|host| scope.at(&format!("record/{host}/A")));
        scope.part(&address, Record::INFO, want).late().preferably_after(target);
    }
}

fn full_name(scope: &Scope, written: &Node, place: &Place) -> String {
    let name = domain_of(written.get("name").as_text().unwrap_or(&scope.name()));
    let own = if name == "@" || name == place.domain {
        ""
    } else {
        name.strip_suffix(&format!(".{}", place.domain)).unwrap_or(&name)
    };
    let environment = if written.flag("append_environment_name") {
        scope.deploy().environment.to_lowercase()
    } else {
        String::new()
    };
    [own, &environment, &place.domain]
        .into_iter()
        .filter(|label| !label.is_empty())
        .collect::<Vec<_>>()
        .join(".")
}

/// The record's type in Route 53, and what it answers with.
fn answer<'a>(
    scope: &mut Scope,
    written: &'a Node,
    place: &Place,
    owner: Option<&str>,
) -> Option<(&'a str, Json)> {
    let resource = match owner {
        Some(owner) => Some(owner.to_owned()),
        None if written.has("deploy_id") && written.has("mu_type") => Some(format!(
            "{}/{}",
            scope.type_named(written.get("mu_type"))?,
            written.text("target")
        )),
        None if written.has("mu_type") => Some(
            scope
                .type_named(written.get("mu_type"))
                .and_then(|singular| scope.sibling_named(singular, written.get("target")))?,
        ),
        None => None,
    };
    let singular = resource.as_deref().and_then(|address| address.split('/').next());
    let kind = written.get("type").as_text().unwrap_or(if singular == Some("server") {
        "A"
    } else {
        singular.map_or("", |_| "R53ALIAS")
    });
    let is_alias = kind == "R53ALIAS" || (singular, kind) == (Some("loadbalancer"), "A");
    let deploy = written.find("deploy_id").and_then(Node::as_text).map(str::to_uppercase);
    let told = |scope: &mut Scope, address: &str, what| match &deploy {
        Some(deploy) => {
            scope.output_elsewhere(written, deploy, address, what).unwrap_or_default().into()
        }
        None => output(address, what),
    };
    let (value, alias_zone) = match (resource.as_deref(), singular, kind) {
        (Some(balancer), Some("loadbalancer"), "A" | "R53ALIAS" | "CNAME") => {
            (told(scope, balancer, "endpoint"), is_alias.then(|| told(scope, balancer, "_zone_id")))
        }
        (Some(server), Some("server"), "A" | "CNAME") => {
            let is_public = written
                .get("target_type")
                .as_text()
                .map_or(!place.is_private, |word| word == "public");
            let has_static_ip = is_public
                && kind == "A"
                && deploy.is_none()
                && scope
                    .sibling(server)
                    .is_some_and(|(spec, _)| spec.get("static_ip").flag("assign_ip"));
            let what = [["_private_dns_name", "private_ip"], ["public_dns_name", "public_ip"]]
                [usize::from(is_public)][usize::from(kind == "A")];
            (
                if has_static_ip {
                    output(&format!("{server}/address-attachment"), "resource.public_ip")
                } else {
                    told(scope, server, what)
                },
                None,
            )
        }
        (Some(_), ..) => {
            scope.error(written.get("type").or(written), "a record for a balancer is an alias or a CNAME, one for a server is an A or a CNAME, and other types have none");
            return None;
        }
        (None, ..) => {
            scope.forbid(written, &["deploy_id", "target_type"], "needs `mu_type`");
            (
                literal(scope, written, kind).into(),
                is_alias.then(|| {
                    written.get("alias_zone").as_text().map_or(place.id.clone(), Json::from)
                }),
            )
        }
    };
    if is_alias && written.has("ttl") {
        scope.warn(written.get("ttl"), "`ttl` has no effect on an alias");
    }
    let ttl = (!is_alias).then(|| written.get("ttl").as_int().unwrap_or(7200));
    Some((
        if is_alias { "A" } else { kind },
        json!({"values": [value], "ttl": ttl, "alias_zone": alias_zone}),
    ))
}

fn literal(scope: &mut Scope, written: &Node, kind: &str) -> String {
    let target = written.text("target");
    let words: Vec<_> = target.split_whitespace().collect();
    let numbers_then_host = |count: usize| {
        words.len() == count + 1 && words[..count].iter().all(|word| word.parse::<u16>().is_ok())
    };
    let (is_valid, rule) = match kind {
        "" => (false, "given a `type`"),
        "A" => (target.parse::<Ipv4Addr>().is_ok(), "an IPv4 address"),
        "AAAA" => (target.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
        "MX" => (numbers_then_host(1), "a priority and a host, as in `10 mail.example.com`"),
        "SRV" => (numbers_then_host(3), "a priority, a weight, a port and a host"),
        "TXT" | "SPF" => {
            (target.is_ascii() && target.len() <= 3900, "at most 3,900 ASCII characters")
        }
        _ => (numbers_then_host(0), "a host name"),
    };
    if !is_valid && !written.get("type").is_invalid() {
        scope.error(written.get("target"), format!("this target must be {rule}"));
    }
    if kind != "R53ALIAS" {
        scope.forbid(written, &["alias_zone"], "needs `type: R53ALIAS`");
    }
    let quoted = |piece: &[u8]| {
        format!("\"{}\"", String::from_utf8_lossy(piece).replace('\\', "\\\\").replace('"', "\\\""))
    };
    match kind {
        "TXT" | "SPF" if !target.starts_with('"') => {
            target.as_bytes().chunks(255).map(quoted).collect::<Vec<_>>().join(" ")
        }
        "R53ALIAS" => domain_of(target),
        _ => target.to_owned(),
    }
}

/// The policy, and what tells this record from the others of its name: the policy's key and a word.
fn routing(scope: &mut Scope, written: &Node) -> (Json, String) {
    let (given, geo): (Vec<_>, _) =
        (ROUTING.into_iter().filter(|key| written.has(key)).collect(), written.get("geo_location"));
    if let [_, second, ..] = given[..] {
        scope.error(
            written.get(second),
            "a record takes at most one of `weight`, `region`, `failover` and `geo_location`",
        );
    }
    if geo.is_given()
        && (geo.has("continent_code") == geo.has("country_code")
            || geo.has("continent_code") && geo.has("subdivision_code"))
    {
        scope.error(geo, "a place is a continent, or a country and perhaps its subdivision");
    }
    let [continent, country, subdivision] =
        ["continent_code", "country_code", "subdivision_code"].map(|key| geo.get(key).as_text());
    let label = match given.first().copied() {
        None => String::new(),
        Some("weight") => format!(
            "weight {}",
            written
                .find("target")
                .and_then(Node::as_text)
                .unwrap_or("own")
                .chars()
                .take(80)
                .collect::<String>()
        ),
        Some("geo_location") => format!(
            "place {}",
            [continent.map(|_| "continent-"), continent, country, subdivision]
                .into_iter()
                .flatten()
                .collect::<String>()
        ),
        Some(key) => format!("{key} {}", written.text(key)),
    };
    let routing = json!({"weight": written.get("weight").as_int(), "region": written.get("region").as_text(), "failover": written.get("failover").as_text(),
        "continent": continent, "country": country, "subdivision": subdivision});
    (routing, label)
}
