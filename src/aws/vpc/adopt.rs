//! Finds VPCs, and what is in them.

use mudeck_provider::adoption::Group;

use super::address::{Attachment, INSTANCE};
use super::dhcp::{DhcpOptions, DhcpUse};
use super::endpoint::Endpoint;
use super::flow_log::FlowLog;
use super::peering::Peering;
use super::{ElasticIp, InternetGateway, NatGateway, Route, RouteTable, Subnet, Vpc, writing};
use crate::support::describing::*;
use crate::support::ec2::{filter, text};
use crate::support::outputs::INTERFACE;

pub struct Networks;

/// Notes what the kinds do not read of a VPC: its main table, and its other blocks.
async fn read_more(aws: &Aws, vpc: &mut Object) -> Result<()> {
    let inside = filter("vpc-id", vpc.id());
    let whole = aws
        .pages(aws.ec2().describe_vpcs().filters(inside.clone()), |page| page.vpcs())
        .await?
        .pop();
    let lists = aws
        .pages(aws.ec2().describe_network_acls().filters(inside), |page| page.network_acls())
        .await?;
    vpc.notes = present(&[
        (
            whole.as_ref().is_some_and(|whole| whole.cidr_block_association_set().len() > 1),
            "its other address blocks, or the subnets in them",
        ),
        (
            whole.as_ref().is_some_and(|whole| !whole.ipv6_cidr_block_association_set().is_empty()),
            "its IPv6 addresses",
        ),
        (lists.iter().any(|list| list.is_default != Some(true)), "its network ACLs"),
    ]);
    vpc.extra = json!({"dhcp": whole.and_then(|whole| whole.dhcp_options_id)});
    Ok(())
}

#[async_trait]
impl Adopter for Networks {
    fn permissions(&self) -> &'static str {
        "ec2:DescribeVpcs ec2:DescribeSubnets ec2:DescribeRouteTables ec2:DescribeInternetGateways
         ec2:DescribeNatGateways ec2:DescribeAddresses ec2:DescribeVpcPeeringConnections
         ec2:DescribeVpcEndpoints ec2:DescribeDhcpOptions ec2:DescribeFlowLogs
         ec2:DescribeNetworkAcls"
    }

    fn group(&self) -> Group {
        Group::Network
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[
            &["ip_block"],
            &["create_internet_gateway"],
            &[
                "subnets",
                "route_tables",
                "create_standard_subnets",
                "availability_zones",
                "zone_count",
                "create_nat_gateway",
                "nat_gateway_multi_az",
            ],
        ]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = &Aws::connect(cx).await?;
        let listings: [futures::future::BoxFuture<_>; 10] = [
            Box::pin(listed::<Vpc>(aws, true)),
            Box::pin(listed::<Subnet>(aws, false)),
            Box::pin(listed::<RouteTable>(aws, false)),
            Box::pin(listed::<InternetGateway>(aws, false)),
            Box::pin(listed::<NatGateway>(aws, false)),
            Box::pin(listed::<ElasticIp>(aws, false)),
            Box::pin(listed::<Peering>(aws, false)),
            Box::pin(listed::<Endpoint>(aws, false)),
            Box::pin(listed::<DhcpOptions>(aws, false)),
            Box::pin(listed::<FlowLog>(aws, false)),
        ];
        Ok(futures::future::try_join_all(listings).await?.concat())
    }

    async fn inside(
        &self,
        cx: &Context,
        object: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        if object.is(Vpc::INFO) {
            read_more(&aws, object).await?;
            let using = Candidate::entry(DhcpUse {
                vpc_id: object.id().to_owned(),
                options_id: text(object.extra["dhcp"].as_str()),
            });
            return Ok(Vec::from_iter(
                (purpose == Purpose::Cleanup && object.extra["dhcp"] != "default").then_some(using),
            ));
        }
        if object.is(ElasticIp::INFO) && !object.seen.get(INSTANCE).is_empty() {
            return Ok(vec![Candidate::entry(Attachment {
                allocation_id: object.id().to_owned(),
                interface_id: object.seen.get(INTERFACE).to_owned(),
            })]);
        }
        if !object.is(RouteTable::INFO) && !object.is(Peering::INFO) {
            return Ok(Vec::new());
        }
        let tables = cx
            .shared_read("every table", async {
                aws.pages(aws.ec2().describe_route_tables(), |page| page.route_tables()).await
            })
            .await?;
        let mut candidates = Vec::new();
        for table in tables.iter() {
            let is_own = table.route_table_id() == Some(object.id());
            if is_own {
                let is_main = table.associations().iter().any(|link| link.main() == Some(true));
                object.extra = json!({"is_main": is_main});
            }
            for route in table.routes().iter().filter(|route| {
                route.gateway_id().is_none_or(|id| id != "local" && !id.starts_with("vpce-"))
            }) {
                let leads_here = purpose == Purpose::Cleanup
                    && route.vpc_peering_connection_id() == Some(object.id());
                match route.destination_cidr_block() {
                    Some(destination) if is_own || leads_here => {
                        candidates.push(Candidate::entry(Route {
                            table_id: text(table.route_table_id()),
                            destination: destination.to_owned(),
                            target: text(route.instance_id().or(route.vpc_peering_connection_id())),
                            is_borrowed: leads_here,
                        }))
                    }
                    None if is_own => {
                        object.notes.push("a route to an IPv6 block or a prefix list".into())
                    }
                    _ => {}
                }
            }
        }
        Ok(candidates)
    }

    fn basket_keys(&self, writer: &mut Writer, vpc: &Object) -> Json {
        writing::vpc_keys(writer, vpc)
    }
}
