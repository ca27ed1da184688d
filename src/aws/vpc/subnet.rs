use aws_sdk_ec2::types::{AttributeBooleanValue, SubnetState};

use super::blocks::overlap;
use crate::support::blockers;
use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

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

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let subnets = aws.pages(aws.ec2().describe_subnets().set_filters(filters), |page| page.subnets()).await?;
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
impl Kind for Subnet {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["vpc_id", "ip_block", "zone"],
        timeout: blockers::TIMEOUT,
        permissions:
            "ec2:DescribeSubnets ec2:CreateSubnet ec2:ModifySubnetAttribute ec2:DeleteSubnet ec2:DescribeRouteTables
            ec2:AssociateRouteTable ec2:ReplaceRouteTableAssociation ec2:DisassociateRouteTable",
        ..KindInfo::new("aws.subnet", "subnet", Ownership::Tagged)
    };

    fn collides(&self, new: &Self) -> bool {
        self.vpc_id == new.vpc_id
            && matches!((self.ip_block.parse(), new.ip_block.parse()), (Ok(old), Ok(new)) if overlap(&old, &new))
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut found = ec2::find(aws, target).await?;
        for seen in found.iter_mut().filter(|_| !target.existence_only) {
            let inside = ec2::filter("vpc-id", &seen.spec.vpc_id);
            let list = async {
                aws.pages(aws.ec2().describe_route_tables().filters(inside), |page| page.route_tables()).await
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

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { vpc_id, ip_block, zone, .. } = &target.spec;
        let request =
            aws.ec2().create_subnet().vpc_id(vpc_id).cidr_block(ip_block).availability_zone(zone);
        ec2::made(
            aws.create(request.tag_specifications(ec2::tagged(ResourceType::Subnet, &target.tags))).await?
            .subnet
            .and_then(|subnet| subnet.subnet_id),
        )
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let (want, have, ec2) = (&target.spec, &seen.spec, aws.ec2());
        if want.map_public_ips != have.map_public_ips {
            let flag = AttributeBooleanValue::builder().value(want.map_public_ips).build();
            aws.change(ec2.modify_subnet_attribute().subnet_id(&seen.id).map_public_ip_on_launch(flag)).await?;
        }
        match (seen.get("_association"), want.table_id.as_str()) {
            (_, table) if table == have.table_id => {}
            ("", table) => drop(
                aws.change(ec2.associate_route_table().subnet_id(&seen.id).route_table_id(table)).await
                    .unless("Resource.AlreadyAssociated")?,
            ),
            (link, "") => aws.delete(ec2.disassociate_route_table().association_id(link)).await?,
            // Its id changes, so a repeat finds none.
            (link, table) => aws.delete(ec2.replace_route_table_association().association_id(link).route_table_id(table)).await?,
        }
        Ok(())
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        blockers::explain(
            aws,
            aws.delete(aws.ec2().delete_subnet().subnet_id(&seen.id)).await,
            "subnet-id",
            &seen.id,
        )
        .await
    }
}
