//! Adopts networks, with their subnets and NAT.

use super::kinds::{Network, Router, Subnet};
use crate::container_cluster::is_clusters_subnet;
use crate::support::plain;
use crate::support::prelude::*;

pub struct Networks;

#[async_trait]
impl Adopter for Networks {
    fn group(&self) -> Group {
        Group::Network
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[
            &["subnets", "regions", "create_standard_subnets", "auto_create_subnetworks"],
            &["create_nat_gateway"],
        ]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        let (networks, subnets, routers) = tokio::try_join!(
            plain::list::<Network>(&google),
            plain::list::<Subnet>(&google),
            plain::list::<Router>(&google)
        )?;
        let network = |network: &Json| {
            let candidate = plain::candidate::<Network>(network)
                .noting(&[(!network.items("peerings").is_empty(), "its peerings")]);
            Candidate { is_resource: network["name"] != "default", ..candidate }
        };
        let is_automatic = |subnet: &Json| {
            networks.iter().any(|network| {
                network["selfLink"] == subnet["network"] && network.flag("autoCreateSubnetworks")
            })
        };
        let subnet = |subnet: &Json| {
            let has_ranges = !subnet.items("secondaryIpRanges").is_empty();
            plain::candidate::<Subnet>(subnet)
                .noting(&[(has_ranges, "a subnet's secondary ranges")])
        };
        let subnets = subnets.iter().filter(|subnet| !is_automatic(subnet)).map(subnet);
        let routers = routers.iter().map(plain::candidate::<Router>);
        Ok(networks.iter().map(network).chain(subnets).chain(routers).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, vpc: &Object) -> Json {
        let (inventory, link) = (writer.inventory, vpc.seen.get(LINK));
        let (mut subnets, mut nat_regions) = (Vec::new(), Vec::new());
        let all = inventory.having(Subnet::INFO.name, "network", link);
        for object in all.filter(|subnet| !is_clusters_subnet(inventory, subnet.seen.get(LINK))) {
            let Subnet { block, region, .. } = object.settings::<Subnet>().unwrap_or_default();
            let name = object.plain_name(63);
            writer.claim(&format!("subnet/{name}"), object);
            subnets.push(json!({"name": name, "ip_block": block, "availability_zone": region}));
        }
        for object in inventory.having(Router::INFO.name, "network", link) {
            let router: Router = object.settings().unwrap_or_default();
            if !router.nats.is_empty() {
                writer.claim(&format!("nat/{}", router.region), object);
                nat_regions.push(router.region);
            }
        }
        let Network { is_automatic } = vpc.settings().unwrap_or_default();
        json!({
            "auto_create_subnetworks": is_automatic,
            "regions": if is_automatic { &nat_regions[..] } else { &[] },
            "create_standard_subnets": is_automatic || !subnets.is_empty(),
            "subnets": subnets,
            "create_nat_gateway": !nat_regions.is_empty(),
        })
    }
}
