use aws_sdk_ec2::types::IpPermission;

use crate::providers::aws::support::blockers;
use crate::providers::aws::support::ec2::{self, Filter, Listed, ResourceType};
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Group {
    vpc_id: String,
    #[serde(skip)]
    pub inbound: Vec<IpPermission>,
    #[serde(skip)]
    pub outbound: Vec<IpPermission>,
}

#[async_trait]
impl Listed for Group {
    const ID_FILTER: &str = "group-id";

    async fn list(aws: &Aws<'_>, filters: Option<Vec<Filter>>) -> Result<Vec<Seen<Self>>> {
        let groups = pages!(
            aws,
            aws.ec2().describe_security_groups().set_filters(filters),
            security_groups
        )?;
        let see = |group: &aws_sdk_ec2::types::SecurityGroup| {
            let spec = Self {
                vpc_id: ec2::text(group.vpc_id()),
                inbound: group.ip_permissions().to_vec(),
                outbound: group.ip_permissions_egress().to_vec(),
            };
            ec2::seen(aws, "security-group", group.group_id(), group.tags(), spec)
                .output("_name", group.group_name())
                .output("_is_default", group.group_name().filter(|name| *name == "default"))
        };
        Ok(groups.iter().map(see).collect())
    }
}

#[async_trait]
impl AwsKind for Group {
    const TRAITS: &Traits = &Traits {
        fixed: &["vpc_id"],
        patience: blockers::PATIENCE,
        permissions:
            "ec2:DescribeSecurityGroups ec2:CreateSecurityGroup ec2:DeleteSecurityGroup ec2:CreateTags ec2:DeleteTags
            ec2:DescribeNetworkInterfaces",
        ..Traits::new("aws.security_group", "security group", Ownership::Tagged)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        let request =
            aws.ec2().create_security_group().group_name(&target.name).vpc_id(&target.spec.vpc_id);
        let request = request.description(format!("{} of {}", target.address, aws.deploy_id()));
        ec2::made(
            create!(
                aws,
                request.tag_specifications(ec2::tagged(ResourceType::SecurityGroup, &target.tags))
            )?
            .group_id,
        )
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        blockers::explain(
            aws,
            delete!(aws, aws.ec2().delete_security_group().group_id(&seen.id)),
            "group-id",
            &seen.id,
        )
        .await
    }
}
