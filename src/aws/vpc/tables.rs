//! A VPC's `route_tables`, as they are written or by default.

use mudeck_basket::Node;
use mudeck_model::Expr;
use mudeck_model::expr::id_of;
use mudeck_provider::compile::Scope;

use crate::support::network;

const EVERYWHERE: &str = "0.0.0.0/0";

#[derive(Clone)]
pub struct Table {
    pub name: String,
    /// The basket's name, which the copies for other zones share.
    pub written_name: String,
    pub routes: Vec<(String, NextHop)>,
    /// The subnet whose NAT gateway it uses.
    pub nat: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum NextHop {
    Internet,
    Nat,
    /// The id of a gateway, peering, interface or instance.
    Id(Expr),
}

impl Table {
    fn new(name: &str, routes: Vec<(String, NextHop)>) -> Self {
        Self { name: name.into(), written_name: name.into(), routes, nat: None }
    }

    /// Whether it routes to a gateway that the basket names by its id.
    pub fn has_outside_gateway(&self) -> bool {
        let is_gateway = |id: &Expr| id.as_literal().is_some_and(network::is_gateway);
        self.routes.iter().any(|(_, hop)| matches!(hop, NextHop::Id(id) if is_gateway(id)))
    }

    pub fn routes_to(&self, next_hop: &NextHop) -> bool {
        self.routes.iter().any(|(_, each)| each == next_hop)
    }
}

pub fn of_vpc(scope: &mut Scope, spec: &Node) -> Vec<Table> {
    let has_internet = spec.flag("create_internet_gateway");
    if !spec.has("route_tables") {
        let out = |name, next_hop| Table::new(name, vec![(EVERYWHERE.to_owned(), next_hop)]);
        let is_standard = has_internet && spec.flag("create_standard_subnets");
        return if is_standard {
            vec![out("internet", NextHop::Internet), out("private", NextHop::Nat)]
        } else {
            vec![Table::new("private", Vec::new())]
        };
    }
    let mut tables: Vec<Table> = Vec::new();
    for written in spec.list("route_tables") {
        let mut table = Table::new(written.text("name"), Vec::new());
        let mut destinations = std::collections::BTreeSet::new();
        for route in written.list("routes") {
            let destination = route.text("destination_network");
            if !destinations.insert(destination) {
                scope.error(
                    route.get("destination_network"),
                    format!("this table already has a route to {destination}"),
                );
            } else if destination.contains(':') {
                scope.error(
                    route.get("destination_network"),
                    "the VPC has no IPv6 addresses to route",
                );
            } else {
                table.routes.extend(
                    next_hop(scope, route, has_internet)
                        .map(|next_hop| (destination.to_owned(), next_hop)),
                );
            }
        }
        if tables.iter().any(|other| other.name.eq_ignore_ascii_case(&table.name)) {
            scope.error(
                written.get("name"),
                format!("another route table is called `{}`", table.name),
            );
        } else {
            tables.push(table);
        }
    }
    tables
}

/// None for a route that is denied, or mistaken.
fn next_hop(scope: &mut Scope, route: &Node, has_internet: bool) -> Option<NextHop> {
    let mut given = ["gateway", "peer_id", "interface", "nat_host_id", "nat_host_name"]
        .into_iter()
        .map(|key| route.get(key))
        .filter(|node| node.is_given());
    let target = given.next()?;
    if let Some(second) = given.next() {
        scope.error(
            second,
            "a route has one target; keep one of `gateway`, `peer_id`, `interface`, `nat_host_id` \
             and `nat_host_name`",
        );
    }
    if route.has("nat_host_name") {
        let server = scope.sibling_named("server", target)?;
        if scope.sibling(&server)?.0.flag("src_dst_check") {
            scope.error(
                target,
                format!(
                    "{server} would drop what it should forward; give it `src_dst_check: false`"
                ),
            );
        }
        return Some(NextHop::Id(id_of(&server)));
    }
    match target.as_text()? {
        "#DENY" => None,
        "#INTERNET" | "#NAT" if !has_internet => {
            scope.error(
                target,
                "this route needs the internet gateway, and `create_internet_gateway` is false",
            );
            None
        }
        "#INTERNET" => Some(NextHop::Internet),
        "#NAT" => Some(NextHop::Nat),
        id => {
            scope.rely_on(id);
            Some(NextHop::Id(id.into()))
        }
    }
}
