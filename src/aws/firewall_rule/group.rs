use aws_sdk_ec2::types::IpPermission;

use crate::support::blockers;
use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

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

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let groups = aws.pages(aws.ec2().describe_security_groups().set_filters(filters), |page| page.security_groups()).await?;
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
impl Kind for Group {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["vpc_id"],
        timeout: blockers::TIMEOUT,
        permissions:
            "ec2:DescribeSecurityGroups ec2:CreateSecurityGroup ec2:DeleteSecurityGroup ec2:CreateTags ec2:DeleteTags
            ec2:DescribeNetworkInterfaces",
        ..KindInfo::new("aws.security_group", "security group", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let request =
            aws.ec2().create_security_group().group_name(&target.name).vpc_id(&target.spec.vpc_id);
        let request = request.description(format!("{} of {}", target.address, aws.deploy_id()));
        ec2::made(
            aws.create(request.tag_specifications(ec2::tagged(ResourceType::SecurityGroup, &target.tags))).await?
            .group_id,
        )
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        blockers::explain(
            aws,
            aws.delete(aws.ec2().delete_security_group().group_id(&seen.id)).await,
            "group-id",
            &seen.id,
        )
        .await
    }
}
