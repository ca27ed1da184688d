//! The flow log of a VPC or a subnet.

use aws_sdk_ec2::types::{FlowLogsResourceType, LogDestinationType};
use mudeck_engine::Mode;

use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

/// A flow log. `of` is the id of the VPC or subnet whose traffic it records.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct FlowLog<T: Text = String> {
    #[effect(replaces)]
    pub of: T,
    #[effect(replaces)]
    pub traffic: T,
    /// A log group and the role that writes to it, or else a bucket.
    #[effect(replaces)]
    pub group: Option<T>,
    #[effect(replaces)]
    pub role: Option<T>,
    #[effect(replaces)]
    pub bucket: Option<T>,
}

#[async_trait]
impl Listed for FlowLog {
    const ID_FILTER: &str = "flow-log-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let logs = aws
            .pages(aws.ec2().describe_flow_logs().set_filter(filters), |page| page.flow_logs())
            .await?;
        let to_observed = |log: &aws_sdk_ec2::types::FlowLog| {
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
                .output(NOTE, trouble.as_deref())
        };
        Ok(logs.iter().map(to_observed).collect())
    }
}

#[async_trait]
impl Kind for FlowLog {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[ARN.info.unlisted(), NOTE.info],
        permissions: "ec2:DescribeFlowLogs ec2:CreateFlowLogs ec2:DeleteFlowLogs iam:PassRole
            logs:CreateLogDelivery logs:DeleteLogDelivery",
        ..KindInfo::new("aws.flow_log", "flow log", Ownership::Tagged)
    };

    /// EC2 may refuse a second one to the same destination, with `FlowLogAlreadyExists`.
    fn collides(&self, new: &Self) -> bool {
        (&self.of, &self.group, &self.bucket) == (&new.of, &new.group, &new.bucket)
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let Self { of, traffic, group, role, bucket } = target.spec.clone();
        let resource_type = if of.starts_with("vpc-") {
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
            .resource_type(resource_type)
            .resource_ids(of)
            .traffic_type(traffic.as_str().into())
            .log_destination_type(destination);
        let request = request
            .set_log_group_name(group)
            .set_deliver_logs_permission_arn(role)
            .set_log_destination(bucket)
            .client_token(target.token.as_str());
        let reply = aws
            .create(request.tag_specifications(ec2::tagged(ResourceType::VpcFlowLog, &target.tags)))
            .await?;
        ec2::each_succeeded(reply.unsuccessful())?;
        ec2::made(reply.flow_log_ids().first())
    }

    async fn update(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Err(Fault::Failed("no setting of the flow log can change in place".into()))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let reply = aws
            .send(Mode::Delete, aws.ec2().delete_flow_logs().flow_log_ids(&observed.id))
            .await
            .found()?;
        reply.map_or(Ok(()), |reply| ec2::each_succeeded(reply.unsuccessful()).found().map(drop))
    }
}

#[async_trait]
impl Tagged for FlowLog {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        ec2::retag(aws, &observed.id, set, unset).await
    }
}
