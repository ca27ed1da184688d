//! Names CloudWatch's metrics, and reads them in batches.

use std::collections::BTreeMap;
use std::time::Duration;

use aws_sdk_cloudwatch::types::{self, Dimension, MetricDataQuery, MetricStat, StatusCode};
use aws_smithy_types::DateTime;
use mudeck_model::clock::Time;
use mudeck_model::metric::{Readings, Window};

use super::prelude::*;

/// What one `GetMetricData` takes.
const MOST_QUERIES: usize = 500;

/// One object, as CloudWatch knows it.
pub struct Measured {
    namespace: &'static str,
    dimensions: BTreeMap<String, String>,
    least_period: u32,
}

impl Measured {
    pub fn new(namespace: &'static str, dimension: &str, value: &str) -> Self {
        Self { namespace, dimensions: BTreeMap::new(), least_period: 60 }.and(dimension, value)
    }

    pub fn and(mut self, dimension: &str, value: &str) -> Self {
        self.dimensions.insert(dimension.into(), value.into());
        self
    }

    /// For metrics that come less often than once a minute.
    pub fn every(self, seconds: u32) -> Self {
        Self { least_period: seconds, ..self }
    }

    pub fn metric(&self, statistic: &str, title: &str, name: &str, unit: Unit) -> Metric {
        Metric {
            title: title.into(),
            unit,
            namespace: self.namespace.into(),
            name: name.into(),
            dimensions: self.dimensions.clone(),
            statistic: statistic.into(),
            least_period: self.least_period,
            total_per: None,
            threshold: None,
        }
    }

    pub fn average(&self, title: &str, name: &str, unit: Unit) -> Metric {
        self.metric("Average", title, name, unit)
    }

    pub fn per_second(&self, title: &str, name: &str, unit: Unit) -> Metric {
        Metric { total_per: Some(1), ..self.metric("Sum", title, name, unit) }
    }

    pub fn per_minute(&self, title: &str, name: &str, unit: &'static str) -> Metric {
        Metric { total_per: Some(60), ..self.metric("Sum", title, name, Unit::Count(unit)) }
    }

    pub fn cpu(&self) -> Metric {
        self.average("CPU", "CPUUtilization", Unit::Percent)
    }
}

fn query(index: usize, metric: &Metric, window: Window) -> MetricDataQuery {
    let dimension = |(name, value)| Dimension::builder().name(name).value(value).build();
    let named = types::Metric::builder()
        .namespace(&metric.namespace)
        .metric_name(&metric.name)
        .set_dimensions(Some(metric.dimensions.iter().map(dimension).collect()));
    let period = window.period.try_into().unwrap_or(i32::MAX);
    let statistic = MetricStat::builder().metric(named.build()).stat(&metric.statistic);
    let query = MetricDataQuery::builder().id(format!("m{index}"));
    query.metric_stat(statistic.period(period).build()).build()
}

/// One metric's values over the time that has just passed, in any order.
pub async fn latest(aws: &Aws, metric: &Metric, range: Duration) -> Result<Vec<f64>> {
    let readings = read(aws, &[(metric, Window::of(metric, range, aws.cx.system().now()))]).await?;
    Ok(readings.into_iter().flatten().map(|(_, value)| value).collect())
}

pub async fn read(aws: &Aws, wanted: &[(&Metric, Window)]) -> Result<Vec<Readings>> {
    // A call has one start and one end.
    let mut by_span = BTreeMap::<_, Vec<_>>::new();
    for (index, (metric, window)) in wanted.iter().enumerate() {
        let span = [window.start, window.end()].map(|time| time.timestamp());
        by_span.entry(span).or_default().push(query(index, metric, *window));
    }
    let mut readings = vec![Vec::new(); wanted.len()];
    for ([start, end], queries) in by_span {
        for batch in queries.chunks(MOST_QUERIES) {
            let request = aws
                .cloudwatch()
                .get_metric_data()
                .start_time(DateTime::from_secs(start))
                .end_time(DateTime::from_secs(end))
                .set_metric_data_queries(Some(batch.into()));
            for result in aws.pages(request, |page| page.metric_data_results()).await? {
                if let Some(status @ (StatusCode::Forbidden | StatusCode::InternalError)) =
                    result.status_code()
                {
                    return Err(Fault::Failed(format!("cloudwatch:GetMetricData: {status}")));
                }
                let index = result.id().and_then(|id| id.strip_prefix('m')?.parse::<usize>().ok());
                let Some(own) = index.and_then(|index| readings.get_mut(index)) else { continue };
                let times = result.timestamps().iter().map(|at| Time::from_timestamp(at.secs(), 0));
                own.extend(times.zip(result.values()).filter_map(|(at, it)| Some((at?, *it))));
            }
        }
    }
    Ok(readings)
}
