use super::kinds::{NETWORK, ROUTER, SUBNET};
use crate::support::prelude::*;

pub struct Networks;

#[async_trait]
impl Adopter for Networks {
    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = Google::connect(cx).await?;
        let (networks, subnets, routers) =
            tokio::try_join!(NETWORK.all(&google), SUBNET.all(&google), ROUTER.all(&google))?;
        let network = |network: &Json| {
            let candidate = NETWORK
                .candidate(network)
                .noting(&[(!network.items("peerings").is_empty(), "its peerings")]);
            Candidate { is_resource: network["name"] != "default", ..candidate }
        };
        let is_automatic = |subnet: &Json| {
            networks.iter().any(|network| {
                network["selfLink"] == subnet["network"] && network.flag("autoCreateSubnetworks")
            })
        };
        let subnet = |subnet: &Json| {
            SUBNET.candidate(subnet).noting(&[(
                !subnet.items("secondaryIpRanges").is_empty(),
                "a subnet's secondary ranges",
            )])
        };
        let subnets = subnets.iter().filter(|subnet| !is_automatic(subnet)).map(subnet);
        Ok(networks
            .iter()
            .map(network)
            .chain(subnets)
            .chain(routers.iter().map(|router| ROUTER.candidate(router)))
            .collect())
    }

    fn basket_keys(&self, writer: &mut Writer, vpc: &Object) -> Json {
        let (inventory, link, mut subnets) = (writer.inventory, vpc.seen.get("_link"), Vec::new());
        for subnet in inventory.having(SUBNET.traits.name, "network", link) {
            let name = subnet.plain_name(63);
            writer.claim(&format!("subnet/{name}"), subnet);
            subnets
                .push(json!({"name": name, "ip_block": subnet["ipCidrRange"], "availability_zone": subnet["region"]}));
        }
        let routers: Vec<_> = inventory
            .having(ROUTER.traits.name, "network", link)
            .filter(|router| router["nats"] != json!([]))
            .collect();
        routers
            .iter()
            .for_each(|router| writer.claim(&format!("nat/{}", router.text("region")), router));
        let is_automatic = vpc["autoCreateSubnetworks"] == true;
        json!({
            "auto_create_subnetworks": is_automatic,
            "regions": routers.iter().filter(|_| is_automatic).map(|router| router.text("region")).collect::<Json>(),
            "create_standard_subnets": is_automatic || !subnets.is_empty(),
            "subnets": subnets,
            "create_nat_gateway": !routers.is_empty(),
        })
    }
}
