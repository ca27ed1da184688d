//! Works out a VPC's tables, subnets and NAT gateways from its keys.

use ipnet::Ipv4Net;
use mudeck_basket::Node;
use mudeck_model::text::{alternatives, fit, suggestion};
use mudeck_provider::compile::Scope;
use serde_json::{Value as Json, json};

use super::blocks;
use super::tables::{self, NextHop, Table};
use super::{Subnet as DeployedSubnet, Vpc};

/// AWS's quota for subnets in a VPC, and for its route tables.
const QUOTA: usize = 200;

pub struct Layout {
    pub block: Ipv4Net,
    pub tables: Vec<Table>,
    pub subnets: Vec<Subnet>,
}

pub struct Subnet {
    pub name: String,
    pub block: Ipv4Net,
    pub zone: String,
    pub table: Option<String>,
    pub map_public_ips: bool,
    pub reaches_internet: bool,
    /// What its `is_public` says, which outranks its routes.
    pub is_public: Option<bool>,
    pub has_nat: bool,
}

/// Checks the keys, and puts the subnets that it settles on into the expanded basket.
pub fn lay_out(scope: &mut Scope) -> Layout {
    let spec = scope.spec.clone();
    let mut layout =
        Layout { block: blocks::of_vpc(scope), tables: Vec::new(), subnets: Vec::new() };
    if let Some(long) =
        [spec.get("subnets"), spec.get("route_tables"), spec.get("availability_zones")]
            .into_iter()
            .find(|list| list.items().len() > QUOTA)
    {
        scope.error(long, format!("a VPC holds at most {QUOTA} of these"));
        return layout;
    }
    layout.tables = tables::of_vpc(scope, &spec);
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

impl Layout {
    /// Makes a subnet for each zone and table.
    fn generate(&mut self, scope: &mut Scope, zones: &[String]) {
        let count = zones.len() * self.tables.len();
        let Some(blocks) = blocks::split(self.block, count).filter(|_| count <= QUOTA) else {
            let node = scope.spec.get("ip_block").clone();
            return scope.error(
                &node,
                format!(
                    "{} is too small for {count} subnets of /28, or they are over {QUOTA}; list \
                     fewer `availability_zones`",
                    self.block
                ),
            );
        };
        let slots = zones
            .iter()
            .enumerate()
            .flat_map(|zone| self.tables.iter().map(move |table| (zone, table)));
        for (((number, zone), table), block) in slots.zip(blocks) {
            let (initial, rest) = table.name.split_at(table.name.len().min(1));
            let reaches_internet = table.routes_to(&NextHop::Internet);
            let name = format!("Subnet{number}{}{}", initial.to_uppercase(), rest.to_lowercase());
            self.subnets.push(Subnet {
                name,
                block,
                zone: zone.clone(),
                table: Some(table.name.clone()),
                map_public_ips: reaches_internet,
                reaches_internet,
                is_public: None,
                has_nat: false,
            });
        }
        self.avoid_deployed_blocks(scope);
    }

    /// A subnet cannot be made while its block is another's. So those that are deployed keep their
    /// blocks, and new ones take free blocks, if the VPC has room for that.
    fn avoid_deployed_blocks(&mut self, scope: &Scope) {
        let vpcs = scope.recorded::<Vpc>(&scope.address);
        if vpcs.first().is_none_or(|vpc| vpc.ip_block != self.block.to_string()) {
            return;
        }
        let all = scope.all_recorded::<DeployedSubnet>();
        let mut taken: Vec<Ipv4Net> = all.iter().flat_map(|it| it.ip_block.parse()).collect();
        let mut blocks = Vec::new();
        for subnet in &self.subnets {
            let own =
                scope.recorded::<DeployedSubnet>(&scope.at(&format!("subnet/{}", subnet.name)));
            let kept = own.iter().find(|own| own.zone == subnet.zone);
            let is_free = |block: &Ipv4Net| !taken.iter().any(|it| blocks::overlap(it, block));
            let free = || self.block.subnets(subnet.block.prefix_len()).ok()?.find(is_free);
            let Some(block) = kept.and_then(|own| own.ip_block.parse().ok()).or_else(free) else {
                return;
            };
            taken.push(block);
            blocks.push(block);
        }
        self.subnets.iter_mut().zip(blocks).for_each(|(subnet, block)| subnet.block = block);
    }

    fn add_written(&mut self, scope: &mut Scope, written: &Node, zones: &[String]) {
        let (name, table_name) = (written.text("name"), written.get("route_table").as_text());
        let table = self.tables.iter().find(|table| Some(table.name.as_str()) == table_name);
        if let (Some(typed), None) = (table_name, table) {
            let names: Vec<_> = self.tables.iter().map(|table| table.name.as_str()).collect();
            let hint = Some(suggestion(typed, names.iter().copied())).filter(|it| !it.is_empty());
            let hint =
                hint.unwrap_or_else(|| format!("; write {}", fit(&alternatives(&names), 200)));
            scope.error(
                written.get("route_table"),
                format!("the VPC has no route table `{typed}`{hint}"),
            );
        }
        if self.subnets.iter().any(|other| other.name == name) {
            scope.error(written.get("name"), format!("another subnet is called `{name}`"));
        }
        let Some(block) = blocks::parse(scope, written.get("ip_block")) else { return };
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
        let reaches_internet = table.is_some_and(|table| table.routes_to(&NextHop::Internet));
        let has_way_in = reaches_internet
            || table.is_some_and(|it| it.routes.iter().any(|(_, hop)| *hop != NextHop::Nat));
        if written.flag("is_public") && !has_way_in {
            scope.warn(
                written.get("is_public"),
                "nothing outside can reach this subnet; give it a `route_table` with an \
                 \"#INTERNET\" route",
            );
        }
        if !reaches_internet && (table.is_some() || table_name.is_none()) {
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
            Some(zone) => Some(blocks::full_zone_name(&scope.site.region, zone)),
            None => scope.choose(
                &format!("zone of {name}"),
                |zone| zones.contains(zone),
                |_| Some(in_turn.clone()),
            ),
        };
        let (map_public_ips, has_nat) = (
            written.flag("map_public_ips"),
            written.flag("create_nat_gateway") && reaches_internet,
        );
        self.subnets.push(Subnet {
            name: name.into(),
            block,
            zone: zone.unwrap_or_default(),
            table,
            map_public_ips,
            reaches_internet,
            is_public: written.get("is_public").as_bool(),
            has_nat,
        });
    }

    /// Chooses the subnets that get a NAT gateway, and the gateway that each table uses.
    fn place_nat_gateways(&mut self, scope: &mut Scope, spec: &Node) {
        let every_zone = spec.flag("nat_gateway_multi_az");
        if !every_zone
            && !spec.flag("create_nat_gateway")
            && !self.tables.iter().any(|table| table.routes_to(&NextHop::Nat))
        {
            return;
        }
        for index in 0..self.subnets.len() {
            let is_served = self.subnets.iter().any(|other| {
                other.has_nat && (!every_zone || other.zone == self.subnets[index].zone)
            });
            self.subnets[index].has_nat |= self.subnets[index].reaches_internet && !is_served;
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
                    "a NAT gateway needs a public subnet: one whose table has an \"#INTERNET\" \
                     route",
                );
            }
            return;
        };
        let mut copies: Vec<Table> = Vec::new();
        for table in self.tables.iter_mut().filter(|table| table.routes_to(&NextHop::Nat)) {
            for subnet in
                self.subnets.iter_mut().filter(|subnet| subnet.table.as_ref() == Some(&table.name))
            {
                let (zone, nearest) =
                    gateways.iter().find(|(zone, _)| *zone == subnet.zone).unwrap_or(first);
                if table.nat.get_or_insert_with(|| nearest.clone()) != nearest {
                    // A table has one default route, so each zone with a gateway needs its own
                    // table.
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
        let worked_out = |subnet: &Subnet| {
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
            [written.unwrap_or_default(), worked_out(subnet)]
                .iter()
                .filter_map(Json::as_object)
                .flat_map(Clone::clone)
                .collect::<Json>()
        };
        let shown = scope.node(&self.subnets.iter().map(with_written).collect());
        scope.show("subnets", shown);
    }
}
