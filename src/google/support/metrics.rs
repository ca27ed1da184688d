//! Names Cloud Monitoring's metrics, and reads them, with one call for all the objects of each.

use std::collections::BTreeMap;

use mudeck_model::clock::{Time, seconds};
use mudeck_model::metric::{Readings, Window};

use super::prelude::*;

/// What a filter's `one_of` takes.
const MOST_OBJECTS: usize = 100;

/// One object, as Cloud Monitoring knows it.
pub struct Measured<'a> {
    pub resource_type: &'static str,
    /// The label that tells one from another, and this one's value.
    pub label: (&'static str, &'a str),
}

impl Measured<'_> {
    /// `statistic` is how the values of one period are joined, and then how those of the object's
    /// several series are, as in `MEAN SUM`.
    pub fn metric(&self, statistic: &str, title: &str, name: &str, unit: Unit) -> Metric {
        Metric {
            title: title.into(),
            unit,
            namespace: self.resource_type.into(),
            name: name.into(),
            dimensions: [(self.label.0.into(), self.label.1.into())].into(),
            statistic: statistic.into(),
            least_period: 60,
            total_per: None,
            threshold: None,
        }
    }
}

fn label_of(metric: &Metric) -> (&str, &str) {
    metric.dimensions.first_key_value().map_or(("", ""), |(label, value)| (label, value))
}

fn request(google: &Google, metric: &Metric, window: Window, objects: &[&str]) -> ApiRequest {
    let (label, _) = label_of(metric);
    let (aligner, reducer) = metric.statistic.split_once(' ').unwrap_or_default();
    let quoted: Vec<_> = objects.iter().map(|object| json!(object).to_string()).collect();
    let filter = format!(
        r#"metric.type = "{}" AND resource.type = "{}" AND resource.labels.{label} = one_of({})"#,
        metric.name,
        metric.namespace,
        quoted.join(", ")
    );
    Api::Monitoring
        .get(format!("projects/{}/timeSeries", google.cx.site.project))
        .with("filter", filter)
        .with("interval.startTime", window.start.format("%FT%TZ"))
        .with("interval.endTime", window.end().format("%FT%TZ"))
        .with("aggregation.alignmentPeriod", format!("{}s", window.period))
        .with("aggregation.perSeriesAligner", format!("ALIGN_{aligner}"))
        .with("aggregation.crossSeriesReducer", format!("REDUCE_{reducer}"))
        .with("aggregation.groupByFields", format!("resource.labels.{label}"))
}

/// Google dates a point by the end of its period, and writes a whole number as text.
fn reading(point: &Json) -> Option<(Time, f64)> {
    let end: Time = point.text("interval/endTime").parse().ok()?;
    let whole = || point.text("value/int64Value").parse().ok();
    Some((end - seconds(1), point.at("value/doubleValue").as_f64().or_else(whole)?))
}

pub async fn read(google: &Google, wanted: &[(&Metric, Window)]) -> Result<Vec<Readings>> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for (index, (metric, window)) in wanted.iter().enumerate() {
        alike.entry((&metric.name, &metric.statistic, window)).or_default().push(index);
    }
    let mut readings = vec![Vec::new(); wanted.len()];
    for batch in alike.values().flat_map(|indexes| indexes.chunks(MOST_OBJECTS)) {
        let (metric, window) = wanted[batch[0]];
        let objects: Vec<_> = batch.iter().map(|index| label_of(wanted[*index].0).1).collect();
        for series in google.list(request(google, metric, window, &objects), "timeSeries").await? {
            let object = &series["resource"]["labels"][label_of(metric).0];
            for (index, _) in batch.iter().zip(&objects).filter(|(_, own)| object == *own) {
                readings[*index].extend(series.items("points").iter().filter_map(reading));
            }
        }
    }
    Ok(readings)
}
