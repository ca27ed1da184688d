//! Finds alarms, and writes them as `alarms`.

use mudeck_provider::adoption::bare_number;

use super::{Alarm, dimensions};
use crate::support::describing::*;

pub struct MetricAlarms;

/// By name if it is about a resource of this basket, else by its value.
fn dimension_keys(writer: &Writer, alarm: &Object, dimension: &str, value: &Json) -> Json {
    let by_name = dimensions::type_of(dimension).and_then(|watched| {
        let outputs = [ID, NAME, watched.alarms.value];
        let is_it = |object: &&Object| {
            object.of_type.singular == watched.singular
                && object.site == alarm.site
                && outputs.iter().any(|output| value == object.seen.get(*output))
        };
        let mut matching = writer.inventory.objects.iter().filter(is_it);
        let name = matching.find_map(|object| writer.name_of(object))?;
        Some(json!({"cloud_class": watched.singular, "name": name}))
    });
    by_name.unwrap_or_else(|| json!({"cloud_class": dimension, "cloud_id": value}))
}

#[async_trait]
impl Adopter for MetricAlarms {
    fn permissions(&self) -> &'static str {
        "cloudwatch:DescribeAlarms"
    }

    fn sweep_permissions(&self) -> &'static str {
        "cloudwatch:DescribeAlarms cloudwatch:ListTagsForResource"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let candidate = |alarm: &aws_sdk_cloudwatch::types::MetricAlarm| {
            let candidate = Candidate::resource(Alarm::INFO, alarm.alarm_name()).noting(&[
                (
                    alarm
                        .datapoints_to_alarm()
                        .is_some_and(|count| Some(count) != alarm.evaluation_periods()),
                    "how many of its periods must breach",
                ),
                (
                    alarm.alarm_description().is_some_and(|words| !words.is_empty()),
                    "its description",
                ),
            ]);
            // Auto Scaling owns its tracking alarms.
            let is_resource = !candidate.name.starts_with("TargetTracking-");
            let is_writable =
                |it| mudeck_basket::complaint(it, &super::statistic_shape()).is_none();
            let is_extended = alarm.extended_statistic().is_some_and(is_writable);
            let obstacle = (alarm.statistic().is_none() && !is_extended)
                .then_some("it uses metric math, or a statistic that a basket lacks");
            let extra = json!({"obstacle": obstacle});
            Candidate { is_resource, extra, ..candidate }
        };
        Ok(aws
            .pages(aws.cloudwatch().describe_alarms(), |page| page.metric_alarms())
            .await?
            .iter()
            .map(candidate)
            .collect())
    }

    fn basket_keys(&self, writer: &mut Writer, alarm: &Object) -> Json {
        let dimension =
            |(name, value): (&String, &Json)| dimension_keys(writer, alarm, name, value);
        let threshold = alarm["threshold"].as_f64().unwrap_or_default();
        let notifier = texts(&alarm["on_alarm"])
            .filter(|arn| texts(&alarm["on_ok"]).any(|other| other == *arn))
            .find_map(|arn| Some((arn, writer.sibling(arn, alarm)?.1)));
        let others = |field| {
            texts(&alarm[field])
                .filter(|arn| notifier.as_ref().is_none_or(|(own, _)| own != arn))
                .collect::<Json>()
        };
        json!({
            "metric_name": alarm["metric"],
            "namespace": alarm["namespace"],
            "statistic": alarm["statistic"],
            "treat_missing_data": unless(&alarm["missing_data"], "missing"),
            "period": alarm["period"],
            "evaluation_periods": alarm["periods"],
            "threshold": bare_number(&threshold.to_string()),
            "comparison_operator": alarm["comparison"],
            "unit": alarm["unit"],
            "dimensions": entries(&alarm["dimensions"]).map(dimension).collect::<Json>(),
            "alarm_actions": others("on_alarm"),
            "ok_actions": others("on_ok"),
            "no_data_actions": alarm["on_no_data"],
            "enable_notifications": notifier.is_some(),
            "notification_group": notifier.as_ref().map(|(_, name)| name),
        })
    }
}
