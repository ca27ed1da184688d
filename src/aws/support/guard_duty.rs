//! GuardDuty's Runtime Monitoring adds an endpoint and a group to any VPC that has a server, and
//! they keep the VPC from being deleted. They serve nothing else, so they go with it.

use aws_sdk_ec2::types::{NetworkInterface, Tag};
use mudeck_engine::Result;

use super::ec2::{filter, tags_of, text};
use super::{Aws, Tolerate};

fn is_managed(tags: &[Tag]) -> bool {
    tags_of(tags).get("GuardDutyManaged").is_some_and(|value| value == "true")
}

/// Takes GuardDuty out of a subnet or a VPC, as `by` says, and returns whether it was there.
pub async fn withdraw(
    aws: &Aws,
    by: &str,
    id: &str,
    interfaces: &[NetworkInterface],
) -> Result<bool> {
    let is_of_endpoint =
        |interface: &&NetworkInterface| text(interface.description()).starts_with("VPC Endpoint");
    let withdrawn = match interfaces.iter().find(is_of_endpoint) {
        _ if by == "vpc-id" => leave_network(aws, id).await,
        Some(interface) => leave_subnet(aws, &text(interface.vpc_id()), id).await,
        None => Ok(false),
    };
    Ok(withdrawn.if_allowed()?.unwrap_or_default())
}

async fn endpoints(aws: &Aws, vpc: &str) -> Result<Vec<aws_sdk_ec2::types::VpcEndpoint>> {
    let request = aws.ec2().describe_vpc_endpoints().filters(filter("vpc-id", vpc));
    let mut all = aws.pages(request, |page| page.vpc_endpoints()).await?;
    all.retain(|endpoint| {
        text(endpoint.service_name()).ends_with(".guardduty-data")
            && is_managed(endpoint.tags())
            && endpoint.state().is_some_and(|state| !state.as_str().eq_ignore_ascii_case("deleted"))
    });
    Ok(all)
}

async fn leave_subnet(aws: &Aws, vpc: &str, subnet: &str) -> Result<bool> {
    let mut all = endpoints(aws, vpc).await?;
    all.retain(|endpoint| endpoint.subnet_ids().iter().any(|each| each == subnet));
    for endpoint in &all {
        let request =
            aws.ec2().modify_vpc_endpoint().vpc_endpoint_id(text(endpoint.vpc_endpoint_id()));
        aws.delete(request.remove_subnet_ids(subnet)).await?;
    }
    Ok(!all.is_empty())
}

async fn leave_network(aws: &Aws, vpc: &str) -> Result<bool> {
    let (ec2, endpoints) = (aws.ec2(), endpoints(aws, vpc).await?);
    for endpoint in &endpoints {
        aws.delete(ec2.delete_vpc_endpoints().vpc_endpoint_ids(text(endpoint.vpc_endpoint_id())))
            .await?;
    }
    let named = filter("group-name", &format!("GuardDutyManagedSecurityGroup-{vpc}"));
    let request = ec2.describe_security_groups().filters(filter("vpc-id", vpc)).filters(named);
    let mut groups = aws.pages(request, |page| page.security_groups()).await?;
    groups.retain(|group| is_managed(group.tags()));
    for group in &groups {
        let request = ec2.delete_security_group().group_id(text(group.group_id()));
        aws.delete(request).await.unless("DependencyViolation")?;
    }
    Ok(!endpoints.is_empty() || !groups.is_empty())
}
