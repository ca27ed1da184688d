//! Turns a zone's `records`, and another resource's `dns_records`, into parts.

use std::collections::BTreeMap;

use mudeck_model::text::fingerprint;

use super::answers::answer;
use super::record::{Answer, BORROWED, OVERRIDDEN, OWN, Record, Routing};
use super::{ParentZone, domain_of, health_keys, require_short, zone};
use crate::support::declaring::*;
use crate::support::refusing;

const ROUTING: [&str; 4] = ["weight", "region", "failover", "geo_location"];

/// Adds a resource's `dns_records`.
pub fn add_inline(scope: &mut Scope, owner: &Address) {
    for written in scope.spec.clone().list("dns_records") {
        if let Some(parent) = parent_zone(scope, written.get("zone")) {
            add(scope, &parent, std::iter::once(written), Some(owner));
        }
    }
}

/// The id of the public zone that a name belongs in: the one that `written` names, or else the
/// closest in the basket, or else the closest in the account.
pub fn public_zone_for(scope: &mut Scope, name: &str, written: &Node) -> Option<Expr> {
    let holds = |domain: &str| name == domain || name.ends_with(&format!(".{domain}"));
    if written.is_given() {
        let zone = parent_zone(scope, written)?;
        if zone.is_private {
            scope.error(written, "this zone is private, and so cannot be seen from the internet");
        }
        return (holds(&zone.domain) || zone.domain.is_empty()).then_some(zone.id);
    }
    let own =
        scope.siblings("dnszone").into_iter().filter_map(|(address, _)| scope.published(&address));
    let suited = own.filter(|zone: &ParentZone| !zone.is_private && holds(&zone.domain));
    if let Some(zone) = suited.max_by_key(|zone| zone.domain.len()) {
        return Some(zone.id);
    }
    scope.needs(zone::LOOKUP_PERMISSIONS);
    let (site, node, name) = (scope.site.clone(), scope.spec.get("name").clone(), name.to_owned());
    let question = format!("public zone for {name}");
    let look = |cx: mudeck_engine::Context| async move {
        for domain in std::iter::successors(Some(&*name), |it| Some(it.split_once('.')?.1)) {
            if let Some(zone) = zone::reusable(cx.clone(), domain.into(), Some(false)).await? {
                return Ok(Some(zone.id));
            }
        }
        Ok(None)
    };
    // In `check` there is taken to be one, so that a policy allows for its records.
    let id = scope.ask(&site, &question, &node, look).unwrap_or(Some(Expr::default()))?;
    id.as_literal().filter(|id| !id.is_empty()).into_iter().for_each(|id| scope.rely_on(id));
    Some(id)
}

fn parent_zone(scope: &mut Scope, written: &Node) -> Option<ParentZone> {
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
    scope.needs(zone::LOOKUP_PERMISSIONS);
    let (question, unknown) = (
        format!("zone {domain}{id}"),
        ParentZone { id: "".into(), domain: domain.clone(), ..ParentZone::default() },
    );
    let missing = format!("neither the basket nor the account has the zone `{domain}{id}`");
    let look = move |cx| async move {
        if id.is_empty() {
            zone::reusable(cx, domain, None).await
        } else {
            zone::by_id(cx, id).await
        }
    };
    let parent = scope.ask(&site, &question, written, look).unwrap_or(Some(unknown));
    match &parent {
        Some(parent) => scope.rely_on(parent.id.as_literal().unwrap_or_default()),
        None => scope.error(written, missing),
    }
    parent
}

/// `owner` is the resource that they point at, if they are written inside it.
pub fn add<'a>(
    scope: &mut Scope,
    parent: &ParentZone,
    records: impl Iterator<Item = &'a Node>,
    owner: Option<&Address>,
) {
    let mut sets: Sets =
        scope.all_settings::<Record<Expr>>().map(|it| (set_key(&it), it)).collect();
    for written in records {
        let name = full_name(scope, written, parent);
        let Some((record_type, answer)) = answer(scope, written, parent, owner) else { continue };
        if name == parent.domain && matches!(record_type, "CNAME" | "NS") || record_type == "SOA" {
            scope.error(
                written.get("type").or(written),
                format!(
                    "Route 53 keeps the SOA and NS records of {name} itself, and allows no CNAME \
                     there"
                ),
            );
        }
        let (routing, label) = routing(scope, written);
        let address = scope.at(format!("record/{name}/{record_type}/{}", label.replace(' ', "-"))
            .trim_end_matches('/'));
        require_short(scope, &address, written.get("name").or(written), &name);
        check_lengths(scope, &address, written, record_type, &answer);
        if let Some(earlier) = scope.existing_part(&address) {
            let mut is_merged = false;
            if record_type != "CNAME" && label.is_empty() {
                earlier.edit(|record: &mut Record<Expr>| {
                    is_merged = merge(&mut record.answer, answer)
                });
            }
            if !is_merged {
                scope.error(
                    written,
                    format!(
                        "there is another {record_type} record for {name}, and the two cannot be \
                         one set"
                    ),
                );
            }
            continue;
        }
        let zone = match (parent.is_borrowed, written.flag("override_existing")) {
            (false, _) => OWN,
            (true, false) => BORROWED,
            (true, true) => OVERRIDDEN,
        };
        let set_id = set_id(scope, &address, &label);
        let value = answer.values.first().cloned().unwrap_or_default();
        let health_check =
            health_keys::add_checks(scope, written, &address, &value, !set_id.is_empty());
        // An alias within the zone needs its target to exist.
        let target = value
            .as_literal()
            .filter(|_| answer.alias_zone.as_ref() == Some(&parent.id))
            .map(|host| scope.at(&format!("record/{host}/A")));
        let record = Record {
            zone_id: parent.id.clone(),
            name: name.into(),
            r#type: record_type.into(),
            set_id: set_id.into(),
            answer,
            routing,
            health_check,
            zone: zone.to_owned(),
        };
        require_agreement(scope, written, &address, &record, &mut sets);
        let quoted_field = matches!(record_type, "TXT" | "SPF").then_some("answer");
        scope
            .part(&address, record)
            .late()
            .preferably_after(target)
            .escapes_references_in(quoted_field);
    }
}

fn check_lengths(
    scope: &mut Scope,
    part: &Address,
    written: &Node,
    record_type: &str,
    answer: &Answer<Expr>,
) {
    let code = pattern("[A-Za-z0-9]{1,3}", "1 to 3 letters and digits, such as WA");
    refusing::require_shape(scope, part, (written.get("geo_location"), "subdivision_code"), &code);
    let Some(target) = written.find("target") else { return };
    let zone_id = pattern(".{1,32}", "a zone's id, of at most 32 characters");
    refusing::require_shape(scope, part, (written, "alias_zone"), &zone_id);
    let value = answer.values.first().and_then(Expr::as_literal).unwrap_or_default();
    let is_text = matches!(record_type, "TXT" | "SPF") && !scope.holds_reference(value);
    if let Some(message) = text_flaw(value).filter(|_| is_text) {
        let has_it = |deployed: &Record| deployed.answer.values.contains(value);
        scope.error_unless_deployed(part, has_it, target, message);
    }
}

/// What Route 53 would refuse the quoted value of a TXT record for.
fn text_flaw(value: &str) -> Option<String> {
    let (mut characters, mut open_for, mut longest) = (value.chars().peekable(), None, 0);
    while let Some(character) = characters.next() {
        if character == '\\' {
            // An escape is three octal digits, or else one character.
            let is_octal = characters.next().is_some_and(|it| it.is_digit(8));
            (0..2).for_each(|_| _ = characters.next_if(|it| is_octal && it.is_digit(8)));
        }
        open_for = match (character, open_for) {
            ('"', None) => Some(0),
            ('"', Some(_)) => None,
            (_, length) => length.map(|length| length + 1),
        };
        longest = longest.max(open_for.unwrap_or(0));
    }
    if longest > 255 {
        Some(format!(
            "a quoted string takes 255 characters, and one here has {longest}; leave the quotes \
             out, and mudeck splits it"
        ))
    } else if open_for.is_some() {
        Some("this target opens a quote that it does not close".to_owned())
    } else {
        let length = value.len();
        (length > 4000).then(|| format!("quoted, this has {length} characters, and 4000 fit"))
    }
}

/// What tells a routed record from the others of its name. A rename leaves it as it was.
fn set_id(scope: &Scope, record: &Address, label: &str) -> String {
    if label.is_empty() {
        return String::new();
    }
    let recorded = scope.recorded::<Record>(record).into_iter().next().map(|it| it.set_id);
    let source = format!("{} {}", scope.deploy().id, scope.lasting_address(record));
    // The id must not change with what a reference stands for.
    let label = label.replace(['{', '}'], "");
    recorded.unwrap_or_else(|| format!("{label} {}", fingerprint(source)))
}

/// One record of each zone, name and type.
type Sets = BTreeMap<[Expr; 3], Record<Expr>>;

fn set_key(record: &Record<Expr>) -> [Expr; 3] {
    [&record.zone_id, &record.name, &record.r#type].map(Expr::clone)
}

/// The records of one name and type share a routing policy, and weighted ones a TTL.
fn require_agreement(
    scope: &mut Scope,
    written: &Node,
    address: &Address,
    record: &Record<Expr>,
    sets: &mut Sets,
) {
    let other = sets.entry(set_key(record)).or_insert_with(|| record.clone());
    let policy = |it: &Record<Expr>| it.set_id.as_literal()?.split(' ').next().map(str::to_owned);
    let ttls = record.answer.ttl.zip(other.answer.ttl);
    let complaint = if policy(record) != policy(other) {
        "the records of one name and type must all be routed in the same way"
    } else if record.routing.weight.is_some() && ttls.is_some_and(|(own, other)| own != other) {
        "the weighted records of one name and type must have the same `ttl`"
    } else {
        return;
    };
    let has_it = |deployed: &Record| deployed.answer.ttl == record.answer.ttl;
    scope.error_unless_deployed(address, has_it, written, complaint);
}

/// Adds a record's values to an earlier set, and returns whether the two can be one.
fn merge(earlier: &mut Answer<Expr>, later: Answer<Expr>) -> bool {
    let can_merge = later.ttl.is_some() && later.ttl == earlier.ttl;
    if can_merge {
        earlier.values.extend(later.values);
    }
    can_merge
}

fn full_name(scope: &Scope, written: &Node, parent: &ParentZone) -> String {
    let name = domain_of(written.get("name").as_text().unwrap_or(&scope.first_name()));
    let own = if name == "@" || name == parent.domain {
        ""
    } else {
        name.strip_suffix(&format!(".{}", parent.domain)).unwrap_or(&name)
    };
    let environment = if written.flag("append_environment_name") {
        scope.deploy().environment.to_lowercase()
    } else {
        String::new()
    };
    [own, &environment, &parent.domain]
        .into_iter()
        .filter(|label| !label.is_empty())
        .collect::<Vec<_>>()
        .join(".")
}

/// The policy, and what tells this record from the others of its name: the policy's key and a word.
fn routing(scope: &mut Scope, written: &Node) -> (Routing<Expr>, String) {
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
    let routing = Routing {
        weight: written.get("weight").as_int(),
        region: written.get("region").as_text().map(Expr::from),
        failover: written.get("failover").as_text().map(Expr::from),
        continent: continent.map(Expr::from),
        country: country.map(Expr::from),
        subdivision: subdivision.map(Expr::from),
    };
    (routing, label)
}
