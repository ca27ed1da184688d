//! Instances from outside the deploy, such as the one that mudeck runs on.

use aws_sdk_ec2::types::Instance;
use mudeck_provider::compile::Selector;

use super::arn::last_word;
use super::ec2::{Filter, filter, filters, text};
use super::network::table_of;
use super::prelude::*;

/// Written by Nitro's firmware, and by cloud-init.
const ID_FILES: [&str; 2] =
    ["/sys/devices/virtual/dmi/id/board_asset_tag", "/var/lib/cloud/data/instance-id"];

/// Where this machine is in a VPC.
pub struct Position {
    pub private_ip: String,
    pub network: String,
    /// The VPCs that its subnet has a route to, through a peering.
    pub peers: Vec<String>,
}

impl Position {
    pub fn reaches(&self, network: &str) -> bool {
        self.network == network || self.peers.iter().any(|peer| peer == network)
    }
}

/// The running instances that pass the filters.
pub async fn running(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Instance>> {
    let request = aws
        .ec2()
        .describe_instances()
        .set_filters(filters)
        .filters(filter("instance-state-name", "running"));
    Ok(aws
        .pages(request, |page| page.reservations())
        .await?
        .into_iter()
        .flat_map(|reservation| reservation.instances.unwrap_or_default())
        .collect())
}

/// The instance with this id, in any state.
pub async fn described(aws: &Aws, id: &str) -> Result<Option<Instance>> {
    let reservations = aws
        .pages(aws.ec2().describe_instances().filters(filter("instance-id", id)), |page| {
            page.reservations()
        })
        .await?;
    Ok(reservations.into_iter().find_map(|reservation| reservation.instances?.pop()))
}

/// This machine, if it is in this region and account. The metadata service is not asked.
async fn itself(aws: &Aws) -> Result<Option<Instance>> {
    let from_files = ID_FILES.iter().filter_map(|path| std::fs::read_to_string(path).ok());
    // An instance's role names its session after the instance.
    let mut hints = std::env::var("MUDECK_INSTANCE_ID")
        .into_iter()
        .chain(from_files)
        .chain([last_word(aws.identity()).to_owned()]);
    let Some(id) = hints.find_map(|hint| hint.starts_with("i-").then(|| hint.trim().to_owned()))
    else {
        return Ok(None);
    };
    Ok(running(aws, Some(vec![filter("instance-id", &id)])).await?.pop())
}

/// The ids of this machine and of what it depends on.
pub async fn host_dependencies(cx: &Context) -> Result<Vec<String>> {
    let Some(instance) = itself(&Aws::connect(cx).await?).await? else { return Ok(Vec::new()) };
    let mut ids = Vec::from_iter(instance.instance_id());
    ids.extend(instance.iam_instance_profile().and_then(|profile| profile.arn()).map(last_word));
    for interface in instance.network_interfaces() {
        ids.extend([interface.vpc_id(), interface.subnet_id()].into_iter().flatten());
        ids.extend(interface.groups().iter().filter_map(|group| group.group_id()));
    }
    Ok(ids.into_iter().map(str::to_owned).collect())
}

/// The id of this machine's VPC, if it is an instance at the site.
pub async fn host_network(cx: &Context) -> Result<Option<String>> {
    Ok(itself(&Aws::connect(cx).await?).await?.and_then(|instance| instance.vpc_id))
}

/// None unless this machine is an instance at the site.
pub async fn position(cx: &Context) -> Result<Option<Position>> {
    let aws = Aws::connect(cx).await?;
    let Some(instance) = itself(&aws).await? else { return Ok(None) };
    let (network, mut peers) = (text(instance.vpc_id()), Vec::new());
    let tables = aws
        .pages(aws.ec2().describe_route_tables().filters(filter("vpc-id", &network)), |page| {
            page.route_tables()
        })
        .await?;
    let routes = table_of(&tables, instance.subnet_id().unwrap_or_default())
        .map_or(&[][..], |table| table.routes());
    for id in routes
        .iter()
        .filter_map(|route| route.vpc_peering_connection_id())
        .collect::<std::collections::BTreeSet<_>>()
    {
        let request = aws.ec2().describe_vpc_peering_connections().vpc_peering_connection_ids(id);
        for peering in aws
            .read(request)
            .await
            .found()?
            .iter()
            .flat_map(|reply| reply.vpc_peering_connections())
        {
            let is_active = peering
                .status()
                .and_then(|status| status.code())
                .is_some_and(|code| code.as_str() == "active");
            let ends =
                [peering.requester_vpc_info(), peering.accepter_vpc_info()].into_iter().flatten();
            peers.extend(ends.filter(|_| is_active).filter_map(|end| end.vpc_id.clone()));
        }
    }
    Ok(Some(Position { private_ip: text(instance.private_ip_address()), network, peers }))
}

/// The id of the one instance that has these tags.
pub async fn existing(cx: Context, selector: Selector) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let instances = running(&aws, filters(&selector, "instance-id")).await?;
    selector.only(
        "running instance",
        aws.region(),
        instances.into_iter().filter_map(|instance| instance.instance_id).collect(),
    )
}
