//! The keys of a record: in a zone's `records`, or in another resource's `dns_records`.

use super::health_keys;
use crate::support::declaring::*;

/// A record inside another resource points at that, and so has no target.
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
        key("mu_type", text(), "`loadbalancer`, `cdn`, `server`, `database` or `cache_cluster`."),
        key(
            "alias_zone",
            text(),
            "For an alias to a host name: that name's zone id. Without it, this zone.",
        ),
    ];
    let keys = [
        key(
            "name",
            pattern(
                r"@|(\*|[A-Za-z0-9_-]{1,63})(\.[A-Za-z0-9_-]{1,63})*\.?",
                "`@`, or labels of 1 to 63 letters, digits, `_` and `-` with dots between them, of \
                 which the first may be `*`",
            ),
            "The zone's domain is added if it lacks it. Without it, the resource's name.",
        ),
        key(
            "type",
            Shape::OneOf(TYPES),
            "Without it, an alias for a balancer, A for a server, and otherwise CNAME.",
        ),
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
    keys.into_iter().chain(target.into_iter().chain(deploy_keys()).filter(|_| has_target)).collect()
}

/// A zone of this basket, or one that exists.
pub fn zone_key(about: &'static str) -> Key {
    let zone = vec![
        key("name", text(), "A zone of this basket, or one that exists."),
        key("id", text(), "Or its id."),
    ];
    key("zone", Shape::MapOrText(zone, "name"), about)
}

/// The key `dns_records` of another type.
pub fn inline_key() -> Key {
    let zone = zone_key("Where it goes.").required();
    key(
        "dns_records",
        list(map(record_keys(false).into_iter().chain([zone]))),
        "Records that point at it.",
    )
}
