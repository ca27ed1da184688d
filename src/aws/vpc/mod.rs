//! `vpcs`: a network with its subnets, route tables and gateways.

pub mod address;
mod adopt;
mod blocks;
mod dhcp;
mod endpoint;
mod flow_log;
mod gateways;
mod keys;
mod layout;
mod network;
mod peering;
mod peers;
mod routing;
mod services;
mod subnet;

use serde_json::{Value as Json, json};

use super::support::network::{Network, Subnet as Placed};
use super::support::{Kind, bastion};
use mudeck_model::expr::id_of;
use mudeck_model::{Name, tags};
use mudeck_provider::compile::{Naming, ResourceType, Scope};
use address::ElasticIp;
use gateways::{InternetGateway, NatGateway};
use layout::{Layout, Way};
use network::Vpc;
use routing::{Route, RouteTable};
use subnet::Subnet;

pub static TYPE: ResourceType = ResourceType {
    kinds: &[
        Vpc::KIND,
        InternetGateway::KIND,
        RouteTable::KIND,
        Route::KIND,
        Subnet::KIND,
        ElasticIp::KIND,
        NatGateway::KIND,
        peering::Peering::KIND,
        endpoint::Endpoint::KIND,
        dhcp::DhcpOptions::KIND,
        dhcp::DhcpUse::KIND,
        flow_log::FlowLog::KIND,
    ],
    imply,
    link: peers::add,
    free_tags: true,
    ..ResourceType::new(
        "vpc",
        "Networks, with their subnets, route tables and gateways.",
        keys::keys,
        expand,
        &adopt::Networks,
    )
};

fn imply(scope: &mut Scope) {
    services::imply(scope);
    if scope.spec.flag("create_bastion") {
        scope.forbid(
            &scope.spec.clone(),
            &["bastion"],
            "names a jump host, and `create_bastion` makes another; keep one",
        );
        bastion::imply(scope, &scope.name());
    }
}

fn expand(scope: &mut Scope) {
    let (written, layout) = (scope.spec.clone(), layout::lay_out(scope));
    let name = scope.cloud_name(Naming::within(200, "_."));
    let want = json!({
        "ip_block": layout.block.to_string(),
        "dns_support": scope.spec.flag("enable_dns_support"),
        "dns_hostnames": scope.spec.flag("enable_dns_hostnames"),
    });
    if scope.spec.flag("enable_dns_hostnames")
        && scope.spec.get("enable_dns_support").as_bool() == Some(false)
    {
        let node = scope.spec.get("enable_dns_support").clone();
        scope
            .error(&node, "DNS host names need DNS support; set `enable_dns_hostnames: false` too");
    }
    scope.main_part(Vpc::INFO, want).named(name.clone());
    let mut builder = Builder { vpc: id_of(&scope.address), name, layout: &layout, scope };
    if builder.scope.spec.flag("create_internet_gateway") {
        builder.add(
            "internet-gateway",
            InternetGateway::INFO,
            json!({"vpc_id": builder.vpc}),
            Vec::new(),
        );
    }
    builder.add_tables();
    let subnets = layout.subnets.iter().map(|subnet| builder.add_subnet(subnet)).collect();
    let (id, table) = (builder.vpc, |table: &layout::Table| {
        (table.name.clone(), id_of(&scope.at(&format!("table/{}", table.name))))
    });
    let tables = layout.tables.iter().map(table).collect();
    let bastion = bastion::of_vpc(scope, written.get("bastion"));
    let network = Network { id, ip_block: layout.block.to_string(), subnets, tables, bastion };
    services::add(scope, &written, &network);
    scope.publish(&network);
}

struct Builder<'a, 'w, 's> {
    scope: &'a mut Scope<'w, 's>,
    layout: &'a Layout,
    vpc: Json,
    name: Name,
}

impl Builder<'_, '_, '_> {
    /// Adds a tagged part. Its name is only a tag, and so is the same for a replacement.
    fn add(
        &mut self,
        label: &str,
        traits: &mudeck_engine::KindInfo,
        want: Json,
        after: Vec<String>,
    ) -> String {
        let address = self.scope.at(label);
        let shown =
            format!("{}-{}", self.name.stem, label.trim_start_matches("subnet/").replace('/', "-"));
        self.scope
            .part(&address, traits, want)
            .after(after)
            .part
            .tags
            .insert(tags::NAME.into(), shown);
        address
    }

    fn add_tables(&mut self) {
        for table in &self.layout.tables {
            let address = self.add(
                &format!("table/{}", table.name),
                RouteTable::INFO,
                json!({"vpc_id": self.vpc}),
                Vec::new(),
            );
            for (destination, way) in &table.routes {
                let target = match way {
                    Way::Internet => id_of(&self.scope.at("internet-gateway")),
                    Way::Nat => id_of(
                        &self
                            .scope
                            .at(&format!("nat/{}", table.nat.as_deref().unwrap_or_default())),
                    ),
                    Way::Through(id) => id.clone(),
                };
                let want = json!({"table_id": id_of(&address), "destination": destination, "target": target});
                self.scope
                    .part(&format!("{address}/route/{destination}"), Route::INFO, want)
                    .within(&address);
            }
        }
    }

    fn add_subnet(&mut self, subnet: &layout::Subnet) -> Placed {
        let table =
            self.layout.tables.iter().find(|table| Some(&table.name) == subnet.table.as_ref());
        let table_address = table.map(|table| self.scope.at(&format!("table/{}", table.name)));
        let want = json!({
            "vpc_id": self.vpc,
            "ip_block": subnet.block.to_string(),
            "zone": subnet.zone,
            "map_public_ips": subnet.map_public_ips,
            "table_id": table_address.as_deref().map_or(json!(""), id_of),
        });
        let address =
            self.add(&format!("subnet/{}", subnet.name), Subnet::INFO, want, Vec::new());
        let destinations =
            table.iter().flat_map(|table| &table.routes).map(|(destination, _)| destination);
        let routes: Vec<_> = destinations
            .filter_map(|destination| {
                Some(format!("{}/route/{destination}", table_address.as_ref()?))
            })
            .collect();
        if subnet.has_nat {
            let ip = self.add(
                &format!("nat-address/{}", subnet.name),
                ElasticIp::INFO,
                json!({}),
                Vec::new(),
            );
            let want = json!({"subnet_id": id_of(&address), "allocation_id": id_of(&ip)});
            self.add(
                &format!("nat/{}", subnet.name),
                NatGateway::INFO,
                want,
                vec![self.scope.at("internet-gateway")],
            );
        }
        Placed {
            name: subnet.name.clone(),
            id: id_of(&address),
            zone: subnet.zone.clone(),
            ip_block: subnet.block.to_string(),
            is_public: subnet.is_public,
            maps_public_ips: subnet.map_public_ips,
            table: table.map(|table| table.written_name.clone()).unwrap_or_default(),
            routes,
            ..Placed::default()
        }
    }
}
