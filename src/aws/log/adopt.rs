//! Finds log groups, and writes them as a basket does.

use super::trail::TrailDelivery;
use super::{LogGroup, MetricFilter};
use crate::function::Function;
use crate::support::Tolerate;
use crate::support::describing::*;
use crate::support::ec2::text;

pub struct LogGroups;

const LONGEST_RETENTION: i64 = 3653;

#[async_trait]
impl Adopter for LogGroups {
    fn permissions(&self) -> &'static str {
        "logs:DescribeMetricFilters cloudtrail:DescribeTrails"
    }

    fn sweep_permissions(&self) -> &'static str {
        "logs:DescribeLogGroups logs:ListTagsForResource"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let candidate = |group: &aws_sdk_cloudwatchlogs::types::LogGroup| {
            Candidate::resource(LogGroup::INFO, group.log_group_name()).noting(&[(
                group.log_group_class().is_some_and(|class| class.as_str() != "STANDARD"),
                "its class",
            )])
        };
        Ok(aws
            .pages(aws.logs().describe_log_groups(), |page| page.log_groups())
            .await?
            .iter()
            .map(candidate)
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        group: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        if !group.is(LogGroup::INFO) {
            return Ok(Vec::new());
        }
        if purpose == Purpose::Cleanup {
            let arn = format!("{}:*", group.seen.get(ARN));
            // A role that may not see trails cannot have pointed one here.
            let trails =
                async { Ok(super::trail::trails(&aws).await.if_allowed()?.unwrap_or_default()) };
            let trails = cx.shared_read("trails", trails).await?;
            let delivering =
                trails.iter().filter(|trail| trail.cloud_watch_logs_log_group_arn() == Some(&arn));
            let delivery = |trail: &aws_sdk_cloudtrail::types::Trail| {
                Candidate::entry(TrailDelivery {
                    trail: text(trail.name()),
                    group: arn.clone(),
                    role: text(trail.cloud_watch_logs_role_arn()),
                    ..Default::default()
                })
            };
            return Ok(delivering.map(delivery).collect());
        }
        let filters = aws
            .pages(aws.logs().describe_metric_filters().log_group_name(&group.name), |page| {
                page.metric_filters()
            })
            .await?;
        Ok(filters
            .iter()
            .map(|filter| {
                Candidate::entry(MetricFilter {
                    group: group.name.clone(),
                    name: text(filter.filter_name()),
                    ..Default::default()
                })
            })
            .collect())
    }

    fn absorbed_by<'a>(&self, inventory: &'a Inventory, group: &Object) -> Option<&'a Object> {
        let is_plain = inventory.inside(group, MetricFilter::INFO.name).next().is_none();
        inventory
            .find(Function::INFO.name, group.name.strip_prefix("/aws/lambda/")?, group)
            .filter(|function| is_plain && function.site == group.site)
    }

    fn basket_keys(&self, writer: &mut Writer, group: &Object) -> Json {
        let filter = |each: &Object| {
            json!({
                "name": each["name"],
                "search_pattern": each["pattern"],
                "metric_name": each["metric"],
                "namespace": each["namespace"],
                "value": each["value"],
            })
        };
        let filters = writer.inventory.inside(group, MetricFilter::INFO.name).map(filter);
        let days =
            group["retention_days"].as_i64().filter(|days| *days > 0).unwrap_or(LONGEST_RETENTION);
        json!({
            "retention_period": days,
            "kms_key_id": group["kms_key"],
            "filters": filters.collect::<Json>(),
        })
    }
}
