use aws_sdk_ec2::types::{AttributeBooleanValue, SubnetState};

use super::blocks::overlap;
use crate::providers::aws::support::blockers;
use crate::providers::aws::support::ec2::{self, Filter, Listed, ResourceType};
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subnet {
    vpc_id: String,
    ip_block: String,
    zone: String,
    map_public_ips: bool,
    /// Empty for the VPC's main table.
    table_id: String,
}

#[async_trait]
impl Listed for Subnet {
    const ID_FILTER: &str = "subnet-id";

    async fn list(aws: &Aws<'_>, filters: Option<Vec<Filter>>) -> Result<Vec<Seen<Self>>> {
        let subnets = pages!(aws, aws.ec2().describe_subnets().set_filters(filters), subnets)?;
        let see = |subnet: &aws_sdk_ec2::types::Subnet| {
            let spec = Self {
                vpc_id: ec2::text(subnet.vpc_id()),
                ip_block: ec2::text(subnet.cidr_block()),
                zone: ec2::text(subnet.availability_zone()),
                map_public_ips: subnet.map_public_ip_on_launch().unwrap_or_default(),
                table_id: String::new(),
            };
            let phase = if subnet.state() == Some(&SubnetState::Pending) {
                Phase::Pending("AWS is creating it".into())
            } else {
                Phase::Ready
            };
            ec2::seen(aws, "subnet", subnet.subnet_id(), subnet.tags(), spec).in_phase(phase)
        };
        Ok(subnets.iter().map(see).collect())
    }
}

#[async_trait]
impl AwsKind for Subnet {
    const TRAITS: &Traits = &Traits {
        fixed: &["vpc_id", "ip_block", "zone"],
        patience: blockers::PATIENCE,
        permissions:
            "ec2:DescribeSubnets ec2:CreateSubnet ec2:ModifySubnetAttribute ec2:DeleteSubnet ec2:DescribeRouteTables
            ec2:AssociateRouteTable ec2:ReplaceRouteTableAssociation ec2:DisassociateRouteTable",
        ..Traits::new("aws.subnet", "subnet", Ownership::Tagged)
    };

    fn collides(&self, new: &Self) -> bool {
        self.vpc_id == new.vpc_id
            && matches!((self.ip_block.parse(), new.ip_block.parse()), (Ok(old), Ok(new)) if overlap(&old, &new))
    }

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let mut found = ec2::find(aws, target).await?;
        for seen in found.iter_mut().filter(|_| !target.is_leaving) {
            let inside = ec2::filter("vpc-id", &seen.spec.vpc_id);
            let list = async {
                pages!(aws, aws.ec2().describe_route_tables().filters(inside), route_tables)
            };
            let tables = aws.cx.shared_read(&seen.spec.vpc_id, list).await?;
            if let Some(link) = tables
                .iter()
                .flat_map(|table| table.associations())
                .find(|link| link.subnet_id() == Some(&seen.id))
            {
                seen.spec.table_id = ec2::text(link.route_table_id());
                seen.outputs
                    .insert("_association".into(), ec2::text(link.route_table_association_id()));
            }
        }
        Ok(found)
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let Self { vpc_id, ip_block, zone, .. } = &target.spec;
        let request =
            aws.ec2().create_subnet().vpc_id(vpc_id).cidr_block(ip_block).availability_zone(zone);
        ec2::made(
            create!(
                aws,
                request.tag_specifications(ec2::tagged(ResourceType::Subnet, &target.tags))
            )?
            .subnet
            .and_then(|subnet| subnet.subnet_id),
        )
    }

    async fn update(aws: &Aws<'_>, target: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        let (want, have, ec2) = (&target.spec, &seen.spec, aws.ec2());
        if want.map_public_ips != have.map_public_ips {
            let flag = AttributeBooleanValue::builder().value(want.map_public_ips).build();
            change!(
                aws,
                ec2.modify_subnet_attribute().subnet_id(&seen.id).map_public_ip_on_launch(flag)
            )?;
        }
        match (seen.get("_association"), want.table_id.as_str()) {
            (_, table) if table == have.table_id => {}
            ("", table) => drop(
                change!(aws, ec2.associate_route_table().subnet_id(&seen.id).route_table_id(table))
                    .unless("Resource.AlreadyAssociated")?,
            ),
            (link, "") => delete!(aws, ec2.disassociate_route_table().association_id(link))?,
            // Its id changes, so a repeat finds none.
            (link, table) => delete!(
                aws,
                ec2.replace_route_table_association().association_id(link).route_table_id(table)
            )?,
        }
        Ok(())
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        blockers::explain(
            aws,
            delete!(aws, aws.ec2().delete_subnet().subnet_id(&seen.id)),
            "subnet-id",
            &seen.id,
        )
        .await
    }
}
