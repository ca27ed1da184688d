//! Internet and NAT gateways.

use aws_sdk_ec2::types::NatGatewayState;

use crate::providers::aws::support::blockers;
use crate::providers::aws::support::ec2::{self, Filter, Listed, ResourceType};
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct InternetGateway {
    /// Empty while it is detached.
    vpc_id: String,
}

#[async_trait]
impl Listed for InternetGateway {
    const ID_FILTER: &str = "internet-gateway-id";

    async fn list(aws: &Aws<'_>, filters: Option<Vec<Filter>>) -> Result<Vec<Seen<Self>>> {
        let gateways = pages!(
            aws,
            aws.ec2().describe_internet_gateways().set_filters(filters),
            internet_gateways
        )?;
        let see = |gateway: &aws_sdk_ec2::types::InternetGateway| {
            let attachment = gateway.attachments().first();
            let phase = match attachment
                .and_then(|attachment| attachment.state())
                .map(|state| state.as_str())
            {
                Some(state @ ("attaching" | "detaching")) => {
                    Phase::Pending(format!("AWS is {state} it"))
                }
                _ => Phase::Ready,
            };
            let spec =
                Self { vpc_id: ec2::text(attachment.and_then(|attachment| attachment.vpc_id())) };
            ec2::seen(aws, "internet-gateway", gateway.internet_gateway_id(), gateway.tags(), spec)
                .in_phase(phase)
        };
        Ok(gateways.iter().map(see).collect())
    }
}

#[async_trait]
impl AwsKind for InternetGateway {
    const TRAITS: &Traits = &Traits {
        patience: blockers::PATIENCE,
        permissions:
            "ec2:DescribeInternetGateways ec2:CreateInternetGateway ec2:AttachInternetGateway ec2:DetachInternetGateway
            ec2:DeleteInternetGateway",
        ..Traits::new("aws.internet_gateway", "internet gateway", Ownership::Tagged)
    };

    fn effect(_: &str, have: &Self, _: &Self) -> Effect {
        // Moving it would cut the old VPC off while things still run there.
        if have.vpc_id.is_empty() { Effect::InPlace } else { Effect::Replace }
    }

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let request = aws
            .ec2()
            .create_internet_gateway()
            .tag_specifications(ec2::tagged(ResourceType::InternetGateway, &target.tags));
        ec2::made(
            create!(aws, request)?.internet_gateway.and_then(|gateway| gateway.internet_gateway_id),
        )
    }

    async fn update(aws: &Aws<'_>, target: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        let request = aws
            .ec2()
            .attach_internet_gateway()
            .internet_gateway_id(&seen.id)
            .vpc_id(&target.spec.vpc_id);
        change!(aws, request).unless("Resource.AlreadyAssociated").map(drop)
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        let vpc = &seen.spec.vpc_id;
        if !vpc.is_empty() {
            let detached = delete!(
                aws,
                aws.ec2().detach_internet_gateway().internet_gateway_id(&seen.id).vpc_id(vpc)
            );
            blockers::explain(aws, detached, "vpc-id", vpc).await?;
        }
        delete!(aws, aws.ec2().delete_internet_gateway().internet_gateway_id(&seen.id)).blocked(
            "DependencyViolation",
            "its attachment, which is going",
            minutes(20),
        )
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NatGateway {
    subnet_id: String,
    allocation_id: Option<String>,
}

#[async_trait]
impl Listed for NatGateway {
    const ID_FILTER: &str = "nat-gateway-id";

    async fn list(aws: &Aws<'_>, filters: Option<Vec<Filter>>) -> Result<Vec<Seen<Self>>> {
        let gateways =
            pages!(aws, aws.ec2().describe_nat_gateways().set_filter(filters), nat_gateways)?;
        let see = |gateway: &aws_sdk_ec2::types::NatGateway| {
            let phase = match gateway.state()? {
                NatGatewayState::Deleted => return None,
                NatGatewayState::Available => Phase::Ready,
                NatGatewayState::Deleting => Phase::Deleting("AWS is deleting it".into()),
                // AWS removes a failed gateway itself, within about an hour.
                NatGatewayState::Failed => Phase::Broken(format!(
                    "{}: {}",
                    ec2::text(gateway.failure_code()),
                    ec2::text(gateway.failure_message())
                )),
                _ => Phase::Pending("AWS is creating it".into()),
            };
            let address = gateway
                .nat_gateway_addresses()
                .iter()
                .find(|address| address.is_primary() != Some(false));
            let spec = Self {
                subnet_id: ec2::text(gateway.subnet_id()),
                allocation_id: address.and_then(|address| address.allocation_id.clone()),
            };
            let seen = ec2::seen(aws, "natgateway", gateway.nat_gateway_id(), gateway.tags(), spec);
            Some(
                seen.output("public_ip", address.and_then(|address| address.public_ip()))
                    .in_phase(phase),
            )
        };
        Ok(gateways.iter().filter_map(see).collect())
    }
}

#[async_trait]
impl AwsKind for NatGateway {
    const TRAITS: &Traits = &Traits {
        fixed: &["subnet_id", "allocation_id"],
        patience: minutes(30),
        slow: Some("takes a few minutes, and is billed by the hour"),
        permissions: "ec2:DescribeNatGateways ec2:CreateNatGateway ec2:DeleteNatGateway",
        ..Traits::new("aws.nat_gateway", "NAT gateway", Ownership::Tagged)
    };

    fn collides(&self, new: &Self) -> bool {
        self.allocation_id == new.allocation_id
    }

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let request = aws
            .ec2()
            .create_nat_gateway()
            .subnet_id(&target.spec.subnet_id)
            .set_allocation_id(target.spec.allocation_id.clone());
        let request = request
            .client_token(&target.token)
            .tag_specifications(ec2::tagged(ResourceType::Natgateway, &target.tags));
        ec2::made(create!(aws, request)?.nat_gateway.and_then(|gateway| gateway.nat_gateway_id))
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        delete!(aws, aws.ec2().delete_nat_gateway().nat_gateway_id(&seen.id))
    }
}
