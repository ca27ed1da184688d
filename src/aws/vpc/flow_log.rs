//! The flow log of a VPC or a subnet.

use aws_sdk_ec2::types::{FlowLogsResourceType, LogDestinationType};

use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FlowLog {
    of: String,
    traffic: String,
    /// A log group and the role that writes to it, or else a bucket.
    group: Option<String>,
    role: Option<String>,
    bucket: Option<String>,
}

#[async_trait]
impl Listed for FlowLog {
    const ID_FILTER: &str = "flow-log-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let logs = aws.pages(aws.ec2().describe_flow_logs().set_filter(filters), |page| page.flow_logs()).await?;
        let see = |log: &aws_sdk_ec2::types::FlowLog| {
            let spec = Self {
                of: ec2::text(log.resource_id()),
                traffic: ec2::text(log.traffic_type().map(AsRef::as_ref)),
                group: Some(ec2::text(log.log_group_name())),
                role: Some(ec2::text(log.deliver_logs_permission_arn())),
                bucket: Some(ec2::text(log.log_destination())),
            };
            let trouble = (log.deliver_logs_status() == Some("FAILED")).then(|| {
                format!("not delivering: {}", ec2::text(log.deliver_logs_error_message()))
            });
            ec2::seen(aws, "vpc-flow-log", log.flow_log_id(), log.tags(), spec)
                .output("note", trouble.as_deref())
        };
        Ok(logs.iter().map(see).collect())
    }
}

#[async_trait]
impl Kind for FlowLog {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["of", "traffic", "group", "role", "bucket"],
        permissions: "ec2:DescribeFlowLogs ec2:CreateFlowLogs ec2:DeleteFlowLogs iam:PassRole logs:CreateLogDelivery logs:DeleteLogDelivery",
        ..KindInfo::new("aws.flow_log", "flow log", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { of, traffic, group, role, bucket } = target.spec.clone();
        let sort = if of.starts_with("vpc-") {
            FlowLogsResourceType::Vpc
        } else {
            FlowLogsResourceType::Subnet
        };
        let destination = if bucket.is_some() {
            LogDestinationType::S3
        } else {
            LogDestinationType::CloudWatchLogs
        };
        let request = aws
            .ec2()
            .create_flow_logs()
            .resource_type(sort)
            .resource_ids(of)
            .traffic_type(traffic.as_str().into())
            .log_destination_type(destination);
        let request = request
            .set_log_group_name(group)
            .set_deliver_logs_permission_arn(role)
            .set_log_destination(bucket)
            .client_token(&target.token);
        let reply = aws.create(request.tag_specifications(ec2::tagged(ResourceType::VpcFlowLog, &target.tags))).await?;
        ec2::each_succeeded(reply.unsuccessful())?;
        ec2::made(reply.flow_log_ids().first())
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        let reply =
            send!(Delete, aws, aws.ec2().delete_flow_logs().flow_log_ids(&seen.id)).found()?;
        reply.map_or(Ok(()), |reply| ec2::each_succeeded(reply.unsuccessful()).found().map(drop))
    }
}
