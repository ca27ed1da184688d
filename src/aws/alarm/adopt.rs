use super::Alarm;
use crate::support::describing::*;

pub struct Alarms;

#[async_trait]
impl Adopter for Alarms {
    fn permissions(&self) -> &'static str {
        "cloudwatch:DescribeAlarms"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let candidate = |alarm: &aws_sdk_cloudwatch::types::MetricAlarm| {
            let candidate = Candidate::resource(Alarm::INFO, alarm.alarm_name()).noting(&[
                (
                    alarm.treat_missing_data().is_some_and(|how| how != "missing"),
                    "how it treats missing data",
                ),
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
            let extra = json!({"obstacle": alarm.statistic().is_none().then_some("it uses metric math or a percentile")});
            Candidate { is_resource, extra, ..candidate }
        };
        Ok(aws.pages(aws.cloudwatch().describe_alarms(), |page| page.metric_alarms()).await?
            .iter()
            .map(candidate)
            .collect())
    }

    fn basket_keys(&self, writer: &mut Writer, alarm: &Object) -> Json {
        let dimension = |(name, value): (&String, &Json)| {
            let singular = super::dimensions::type_of(name);
            let is_it = |object: &&Object| {
                object.of_type.singular == singular
                    && object.site == alarm.site
                    && ["id", "name", "_dimension"]
                        .iter()
                        .any(|output| value == object.seen.get(output))
            };
            let sibling = writer
                .inventory
                .objects
                .iter()
                .filter(is_it)
                .find_map(|object| writer.name_of(object));
            sibling.map_or(
                json!({"cloud_class": name, "cloud_id": value}),
                |name| json!({"cloud_class": singular, "name": name}),
            )
        };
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
            "period": alarm["period"],
            "evaluation_periods": alarm["periods"],
            "threshold": mudeck_provider::adoption::bare_number(&alarm["threshold"].as_f64().unwrap_or_default().to_string()),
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
