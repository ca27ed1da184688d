//! A gateway endpoint.

use std::collections::BTreeSet;

use crate::support::Policy;
use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    vpc_id: String,
    service: String,
    table_ids: BTreeSet<String>,
    policy: Policy,
}

#[async_trait]
impl Listed for Endpoint {
    const ID_FILTER: &str = "vpc-endpoint-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let request = aws.ec2().describe_vpc_endpoints();
        let request = match filters.as_deref() {
            Some([only]) if only.name() == Some(Self::ID_FILTER) => {
                request.set_vpc_endpoint_ids(only.values.clone())
            }
            _ => request.set_filters(filters),
        };
        let endpoints = aws.pages(request, |page| page.vpc_endpoints()).await.found()?.unwrap_or_default();
        let see = |endpoint: &aws_sdk_ec2::types::VpcEndpoint| {
            let phase = match endpoint.state()?.as_str().to_lowercase().as_str() {
                "deleted" => return None,
                "available" => Phase::Ready,
                "deleting" => Phase::Deleting("AWS is deleting it".into()),
                "pending" => Phase::Pending("AWS is creating it".into()),
                other => Phase::Broken(format!("AWS says that it is {other}")),
            };
            let (vpc_id, service, table_ids) = (
                ec2::text(endpoint.vpc_id()),
                ec2::text(endpoint.service_name()),
                endpoint.route_table_ids().iter().cloned().collect(),
            );
            let spec = Self {
                vpc_id,
                service,
                table_ids,
                policy: Policy::parse(endpoint.policy_document()),
            };
            Some(
                ec2::seen(aws, "vpc-endpoint", endpoint.vpc_endpoint_id(), endpoint.tags(), spec)
                    .in_phase(phase),
            )
        };
        Ok(endpoints.iter().filter_map(see).collect())
    }
}

#[async_trait]
impl Kind for Endpoint {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["vpc_id", "service"],
        permissions: "ec2:DescribeVpcEndpoints ec2:CreateVpcEndpoint ec2:ModifyVpcEndpoint ec2:DeleteVpcEndpoints",
        ..KindInfo::new("aws.vpc_endpoint", "endpoint", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { vpc_id, service, table_ids, policy } = &target.spec;
        let request = aws
            .ec2()
            .create_vpc_endpoint()
            .vpc_endpoint_type(aws_sdk_ec2::types::VpcEndpointType::Gateway)
            .vpc_id(vpc_id)
            .service_name(service)
            .set_route_table_ids(as_list(table_ids));
        let request = request
            .policy_document(policy.text())
            .client_token(&target.token)
            .tag_specifications(ec2::tagged(ResourceType::VpcEndpoint, &target.tags));
        ec2::made(aws.create(request).await?.vpc_endpoint.and_then(|endpoint| endpoint.vpc_endpoint_id))
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let (want, have) = (&target.spec, &seen.spec);
        let [added, removed] =
            [&want.table_ids - &have.table_ids, &have.table_ids - &want.table_ids]
                .map(|ids| Some(ids.into_iter().collect::<Vec<_>>()).filter(|ids| !ids.is_empty()));
        let request = aws
            .ec2()
            .modify_vpc_endpoint()
            .vpc_endpoint_id(&seen.id)
            .policy_document(want.policy.text());
        aws.change(request.set_add_route_table_ids(added).set_remove_route_table_ids(removed)).await
            .unless("RouteAlreadyExists")
            .map(drop)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let reply = send!(Delete, aws, aws.ec2().delete_vpc_endpoints().vpc_endpoint_ids(&seen.id))
            .found()?;
        reply.map_or(Ok(()), |reply| ec2::each_succeeded(reply.unsuccessful()).found().map(drop))
    }
}
