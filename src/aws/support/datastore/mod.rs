//! What databases and caches have in common: their place in a network, their names, their
//! parameters, their maintenance windows and their clients.

pub mod clients;
pub mod maintenance;
pub mod parameters;
pub mod versions;

use std::collections::BTreeSet;

use aws_smithy_types::DateTime;
use mudeck_engine::Context;
use mudeck_model::{Name, Record};
use mudeck_provider::logs::{LogEvent, LogPage};
use mudeck_provider::{Client, Endpoint};

use super::declaring::*;
use super::{groups, network};

pub const PORT: Output = Output::public("port").unlisted();
/// Where its replicas answer.
pub const READER_ENDPOINT: Output = Output::public("reader_endpoint");
pub const ENGINE: Output = Output::public("engine").unlisted();
pub const ENGINE_VERSION: Output = Output::public("engine_version").unlisted();

/// Where a store is. All but its groups are empty until its network is known.
#[derive(Default)]
pub struct Placement {
    pub vpc_id: Expr,
    pub subnet_ids: BTreeSet<Expr>,
    pub group_ids: BTreeSet<Expr>,
    /// Every one of its subnets has a way in from the internet.
    pub is_in_public_subnets: bool,
}

/// It is in every subnet that suits, which must be in at least so many zones.
pub fn place(scope: &mut Scope, least_zones: usize) -> Placement {
    let block = scope.spec.get("vpc").clone();
    let network = network::resolve(scope, &block);
    let groups = groups::attached(scope, network.as_ref().map(|network| &network.id));
    let group_ids = groups.ids.into_iter().collect();
    let Some(network) = network else {
        return Placement { group_ids, is_in_public_subnets: true, ..Placement::default() };
    };
    let subnets = match block.is_given() {
        true => network::candidates(scope, &block, &network),
        false => network.subnets.clone(),
    };
    let zones: BTreeSet<_> = subnets.iter().map(|subnet| &subnet.zone).collect();
    if (1..least_zones).contains(&zones.len()) {
        let owner = &scope.address;
        let message = format!("{owner} needs subnets in {least_zones} zones, and these are in one");
        scope.error(&block.or(scope.spec.get("name")).clone(), message);
    }
    Placement {
        vpc_id: network.id,
        is_in_public_subnets: subnets.iter().all(|subnet| subnet.is_public),
        subnet_ids: network::ids(&subnets).into_iter().collect(),
        group_ids,
    }
}

/// The name of one of the resource's objects, told from the others by its `ending`. Both services
/// take lower-case letters, digits and single hyphens, with a letter first and no hyphen last.
pub fn name(scope: &mut Scope, ending: &str, limit: usize) -> Name {
    let naming = Naming { lowercase: true, bare_as_written: true, ..Naming::within(limit, "") };
    let whole = format!("{}-{ending}", scope.lasting_name());
    let name = scope.cloud_name_for(&with_single_hyphens(&whole), naming);
    if !name.stem.starts_with(char::is_alphabetic) && name.bare {
        let message =
            format!("its name in AWS must begin with a letter, and would be `{}`", name.stem);
        scope.error(&scope.spec.get("name").clone(), message);
    }
    Name { stem: with_single_hyphens(&name.stem), ..name }
}

fn with_single_hyphens(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

/// Where a tunnel to the store leads.
pub fn endpoint(record: &Record, client: Client, path: String) -> Option<Endpoint> {
    let port = record.outputs.text(PORT)?.parse().ok();
    Some(Endpoint { port, path, client: Some(client), ..Endpoint::of(record)? })
}

/// The start of a search for events, in milliseconds. Both services refuse one over 14 days ago.
pub fn events_since(cx: &Context, start: i64) -> DateTime {
    const ALMOST_14_DAYS: i64 = (14 * 24 - 1) * 3_600_000;
    DateTime::from_millis(start.max(cx.system().now().timestamp_millis() - ALMOST_14_DAYS))
}

/// Those events as a log, given the time and the message of each.
pub fn event_page(events: impl Iterator<Item = (Option<DateTime>, Option<String>)>) -> LogPage {
    let event = |(date, message): (Option<DateTime>, Option<String>)| {
        let (at, message) = (date?.to_millis().ok()?, message?);
        Some(LogEvent { id: message.clone(), at, stream: "events".into(), message })
    };
    LogPage::Events { events: events.filter_map(event).collect(), next: None }
}

/// A key's whole number, where the SDK takes 32 bits.
pub fn number(spec: &Node, key: &str) -> Option<i32> {
    spec.get(key).as_int().and_then(|number| number.try_into().ok())
}

/// A key's text, if it is given.
pub fn word(spec: &Node, key: &str) -> Option<Expr> {
    spec.get(key).as_text().map(Expr::from)
}
