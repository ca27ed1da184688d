//! Works out a VPC's tables, subnets and NAT gateways from its keys.

use ipnet::Ipv4Net;
use serde_json::{Value as Json, json};

use super::blocks;
use mudeck_basket::Node;
use mudeck_provider::compile::Scope;
use mudeck_model::text::suggestion;

/// AWS's quota for subnets in a VPC, and for its route tables.
const MOST: usize = 200;
const EVERYWHERE: &str = "0.0.0.0/0";

pub struct Layout {
    pub block: Ipv4Net,
    pub tables: Vec<Table>,
    pub subnets: Vec<Subnet>,
}

#[derive(Clone)]
pub struct Table {
    pub name: String,
    /// The basket's name, which the copies for other zones share.
    pub written_name: String,
    pub routes: Vec<(String, Way)>,
    /// The subnet whose NAT gateway it uses.
    pub nat: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Way {
    Internet,
    Nat,
    Through(Json),
}

pub struct Subnet {
    pub name: String,
    pub block: Ipv4Net,
    pub zone: String,
    pub table: Option<String>,
    pub map_public_ips: bool,
    pub is_public: bool,
    pub has_nat: bool,
}

impl Table {
    fn new(name: &str, routes: Vec<(String, Way)>) -> Self {
        Self { name: name.into(), written_name: name.into(), routes, nat: None }
    }

    fn goes(&self, way: &Way) -> bool {
        self.routes.iter().any(|(_, each)| each == way)
    }
}

pub fn lay_out(scope: &mut Scope) -> Layout {
    let spec = scope.spec.clone();
    let mut layout =
        Layout { block: blocks::of_vpc(scope), tables: Vec::new(), subnets: Vec::new() };
    if let Some(long) =
        [spec.get("subnets"), spec.get("route_tables"), spec.get("availability_zones")]
            .into_iter()
            .find(|list| list.items().len() > MOST)
    {
        scope.error(long, format!("a VPC holds at most {MOST} of these"));
        return layout;
    }
    layout.tables = tables(scope, &spec);
    let zones = blocks::zones(scope);
    if spec.has("subnets") {
        spec.list("subnets").iter().for_each(|subnet| layout.add_written(scope, subnet, &zones));
        if !spec.has("route_tables") {
            layout.tables.retain(|table| {
                layout.subnets.iter().any(|subnet| subnet.table.as_ref() == Some(&table.name))
            });
        }
    } else if spec.flag("create_standard_subnets") {
        layout.generate(scope, &zones);
    }
    layout.place_nat_gateways(scope, &spec);
    layout.show(scope);
    layout
}

fn tables(scope: &mut Scope, spec: &Node) -> Vec<Table> {
    let has_internet = spec.flag("create_internet_gateway");
    if !spec.has("route_tables") {
        let out = |name, way| Table::new(name, vec![(EVERYWHERE.to_owned(), way)]);
        let is_standard = has_internet && spec.flag("create_standard_subnets");
        return if is_standard {
            vec![out("internet", Way::Internet), out("private", Way::Nat)]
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
                    way(scope, route, has_internet).map(|way| (destination.to_owned(), way)),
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

fn way(scope: &mut Scope, route: &Node, has_internet: bool) -> Option<Way> {
    let mut given = ["gateway", "peer_id", "interface", "nat_host_id", "nat_host_name"]
        .into_iter()
        .map(|key| route.get(key))
        .filter(|node| node.is_given());
    let target = given.next()?;
    if let Some(second) = given.next() {
        scope.error(
            second,
            "a route has one target; keep one of `gateway`, `peer_id`, `interface`, `nat_host_id` and `nat_host_name`",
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
        return Some(Way::Through(mudeck_model::expr::id_of(&server)));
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
        "#INTERNET" => Some(Way::Internet),
        "#NAT" => Some(Way::Nat),
        id => {
            scope.rely_on(id);
            Some(Way::Through(id.into()))
        }
    }
}

impl Layout {
    fn generate(&mut self, scope: &mut Scope, zones: &[String]) {
        let count = zones.len() * self.tables.len();
        let Some(blocks) = blocks::split(self.block, count).filter(|_| count <= MOST) else {
            let node = scope.spec.get("ip_block").clone();
            return scope.error(&node, format!("{} is too small for {count} subnets of /28, or they are over {MOST}; list fewer `availability_zones`", self.block));
        };
        let places = zones
            .iter()
            .enumerate()
            .flat_map(|zone| self.tables.iter().map(move |table| (zone, table)));
        for (((number, zone), table), block) in places.zip(blocks) {
            let (initial, rest) = table.name.split_at(table.name.len().min(1));
            let is_public = table.goes(&Way::Internet);
            let name = format!("Subnet{number}{}{}", initial.to_uppercase(), rest.to_lowercase());
            self.subnets.push(Subnet {
                name,
                block,
                zone: zone.clone(),
                table: Some(table.name.clone()),
                map_public_ips: is_public,
                is_public,
                has_nat: false,
            });
        }
    }

    fn add_written(&mut self, scope: &mut Scope, written: &Node, zones: &[String]) {
        let (name, table_name) = (written.text("name"), written.get("route_table").as_text());
        let table = self.tables.iter().find(|table| Some(table.name.as_str()) == table_name);
        if let (Some(typed), None) = (table_name, table) {
            let hint = suggestion(typed, self.tables.iter().map(|table| table.name.as_str()));
            scope.error(
                written.get("route_table"),
                format!("the VPC has no route table `{typed}`{hint}"),
            );
        }
        if self.subnets.iter().any(|other| other.name == name) {
            scope.error(written.get("name"), format!("another subnet is called `{name}`"));
        }
        let Some(block) = blocks::written(scope, written.get("ip_block")) else { return };
        if !self.block.contains(&block) {
            scope.error(
                written.get("ip_block"),
                format!("{block} is not inside the VPC's {}", self.block),
            );
        } else if let Some(other) =
            self.subnets.iter().find(|other| blocks::overlap(&other.block, &block))
        {
            scope.error(
                written.get("ip_block"),
                format!("{block} overlaps {} of the subnet `{}`", other.block, other.name),
            );
        }
        let is_public = table.is_some_and(|table| table.goes(&Way::Internet));
        if !is_public && (table.is_some() || table_name.is_none()) {
            scope.forbid(
                written,
                &["create_nat_gateway"],
                "needs a public subnet: one whose table has an \"#INTERNET\" route",
            );
        }
        let table = table.map(|table| table.name.clone());
        // Each table's subnets take the zones in turn, so that every tier spans them.
        let in_turn =
            &zones[self.subnets.iter().filter(|other| other.table == table).count() % zones.len()];
        let zone = match written.get("availability_zone").as_text() {
            Some(zone) => Some(blocks::whole_zone(&scope.site.region, zone)),
            None => scope.choose(
                &format!("zone of {name}"),
                |zone| zones.contains(zone),
                |_| Some(in_turn.clone()),
            ),
        };
        let (map_public_ips, has_nat) =
            (written.flag("map_public_ips"), written.flag("create_nat_gateway") && is_public);
        self.subnets.push(Subnet {
            name: name.into(),
            block,
            zone: zone.unwrap_or_default(),
            table,
            map_public_ips,
            is_public,
            has_nat,
        });
    }

    fn place_nat_gateways(&mut self, scope: &mut Scope, spec: &Node) {
        let every_zone = spec.flag("nat_gateway_multi_az");
        if !every_zone
            && !spec.flag("create_nat_gateway")
            && !self.tables.iter().any(|table| table.goes(&Way::Nat))
        {
            return;
        }
        for place in 0..self.subnets.len() {
            let is_served = self.subnets.iter().any(|other| {
                other.has_nat && (!every_zone || other.zone == self.subnets[place].zone)
            });
            self.subnets[place].has_nat |= self.subnets[place].is_public && !is_served;
        }
        let gateways: Vec<_> = self
            .subnets
            .iter()
            .filter(|subnet| subnet.has_nat)
            .map(|subnet| (subnet.zone.clone(), subnet.name.clone()))
            .collect();
        let Some(first) = gateways.first() else {
            if !scope.has_mistakes() {
                scope.error(
                    spec.get("route_tables").or(spec.get("subnets")),
                    "a NAT gateway needs a public subnet: one whose table has an \"#INTERNET\" route",
                );
            }
            return;
        };
        let mut copies: Vec<Table> = Vec::new();
        for table in self.tables.iter_mut().filter(|table| table.goes(&Way::Nat)) {
            for subnet in
                self.subnets.iter_mut().filter(|subnet| subnet.table.as_ref() == Some(&table.name))
            {
                let (zone, nearest) =
                    gateways.iter().find(|(zone, _)| *zone == subnet.zone).unwrap_or(first);
                if table.nat.get_or_insert_with(|| nearest.clone()) != nearest {
                    // A table has one default route, so each zone with a gateway needs its own table.
                    let name = format!("{}@{zone}", table.name);
                    if !copies.iter().any(|copy| copy.name == name) {
                        copies.push(Table {
                            name: name.clone(),
                            nat: Some(nearest.clone()),
                            ..table.clone()
                        });
                    }
                    subnet.table = Some(name);
                }
            }
            table.nat.get_or_insert_with(|| first.1.clone());
        }
        self.tables.extend(copies);
    }

    fn show(&self, scope: &mut Scope) {
        scope.show("ip_block", scope.node(&self.block.to_string().into()));
        let describe = |subnet: &Subnet| {
            let table = self.tables.iter().find(|table| Some(&table.name) == subnet.table.as_ref());
            json!({
                "name": subnet.name,
                "ip_block": subnet.block.to_string(),
                "availability_zone": subnet.zone,
                "route_table": table.map(|table| &table.written_name),
                "map_public_ips": subnet.map_public_ips,
                "create_nat_gateway": subnet.has_nat,
            })
        };
        let with_written = |subnet: &Subnet| {
            let written = scope
                .spec
                .list("subnets")
                .iter()
                .find(|written| written.text("name") == subnet.name)
                .map(Node::to_json);
            [written.unwrap_or_default(), describe(subnet)]
                .iter()
                .filter_map(Json::as_object)
                .flat_map(Clone::clone)
                .collect::<Json>()
        };
        let shown = scope.node(&self.subnets.iter().map(with_written).collect());
        scope.show("subnets", shown);
    }
}
