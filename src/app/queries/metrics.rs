//! Which metrics a resource has, and their values.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use mudeck_engine::{Context, Kinds, Session};
use mudeck_model::metric::{Metric, Series, Window};
use mudeck_model::{Record, Site};
use mudeck_provider::Catalogue;

use crate::Backend;
use crate::status::{Resource, Status};

/// A metric over a range that ends now.
#[derive(Clone, Debug, PartialEq)]
pub struct Chart {
    pub site: Site,
    pub metric: Metric,
    pub range: Duration,
}

impl Chart {
    /// The same for two charts that have the same values.
    pub fn key(&self) -> String {
        let Metric { namespace, name, dimensions, statistic, least_period, total_per, .. } =
            &self.metric;
        format!(
            "{:?}",
            (
                &self.site,
                namespace,
                name,
                dimensions,
                statistic,
                least_period,
                total_per,
                self.range
            )
        )
    }
}

/// The main part comes first.
fn ready_records<'a>(resource: Resource<'a>) -> impl Iterator<Item = &'a Record> {
    let (main, lesser) = (resource.records(), resource.records());
    let all = main.filter(|it| it.is_main()).chain(lesser.filter(|it| !it.is_main()));
    all.filter(|record| record.was_ready())
}

fn own_metrics(catalogue: &Catalogue, resource: Resource, record: &Record) -> Vec<Metric> {
    let declared = catalogue.kind(&record.kind).map(|kind| kind.metrics(record));
    let sighting = || resource.sightings().find(|sighting| sighting.part == record.address);
    match declared.filter(|metrics| !metrics.is_empty()) {
        Some(metrics) => metrics,
        None => Vec::from_iter(sighting().and_then(|it| it.watched_metric.as_deref().cloned())),
    }
}

/// The one figure that matters most.
pub fn headline(catalogue: &Catalogue, resource: Resource, range: Duration) -> Option<Chart> {
    ready_records(resource).find_map(|record| {
        let metric = own_metrics(catalogue, resource, record).into_iter().next()?;
        Some(Chart { site: record.site.clone(), metric, range })
    })
}

/// Those that the deploy's alarms watch come first, as the alarms see them.
pub fn charts(
    catalogue: &Catalogue,
    status: &Status,
    resource: Resource,
    range: Duration,
) -> Vec<Chart> {
    let mut charts = Vec::new();
    for record in ready_records(resource) {
        let own = own_metrics(catalogue, resource, record);
        let Some(first) = own.first() else { continue };
        let is_about_it = |it: &&Metric| first.threshold.is_none() && it.is_of_same_object(first);
        let with_unit = |watched: &Metric| {
            let same = own.iter().find(|it| it.name == watched.name && it.total_per.is_none());
            let unit = same.filter(|_| watched.total_per.is_none()).map(|it| it.unit);
            Metric { unit: unit.unwrap_or(watched.unit), ..watched.clone() }
        };
        let watched: Vec<_> = status.watched_metrics().filter(is_about_it).map(with_unit).collect();
        let is_unwatched = |it: &&Metric| watched.iter().all(|watched| watched.name != it.name);
        for mut metric in watched.iter().chain(own.iter().filter(is_unwatched)).cloned() {
            if let Some(label) = record.address.label() {
                metric.title = format!("{label}: {}", metric.title);
            }
            charts.push(Chart { site: record.site.clone(), metric, range });
        }
    }
    charts
}

/// An answer for each chart, in the same order. Those of one site are read together.
pub async fn read(
    backend: &Backend,
    session: &Arc<Session>,
    charts: &[&Chart],
) -> Vec<Result<Series, String>> {
    let (mut by_site, now) = (BTreeMap::<_, Vec<_>>::new(), backend.now());
    for (index, chart) in charts.iter().enumerate() {
        by_site.entry(&chart.site).or_default().push(index);
    }
    let mut answers = vec![Err("mudeck cannot read this cloud's metrics".to_owned()); charts.len()];
    for (site, indexes) in by_site {
        let cloud = backend.catalogue.cloud_at(site).ok();
        let Some(monitoring) = cloud.and_then(|cloud| cloud.monitoring()) else { continue };
        let mut wanted = Vec::new();
        for Chart { metric, range, .. } in indexes.iter().map(|index| charts[*index]) {
            wanted.push((metric, Window::of(metric, *range, now)));
        }
        match monitoring.read(&Context::query(session, site), &wanted).await {
            Ok(all) => {
                for ((index, (metric, window)), readings) in indexes.iter().zip(wanted).zip(all) {
                    answers[*index] = Ok(Series::new(metric, window, &readings));
                }
            }
            Err(fault) => indexes.iter().for_each(|index| answers[*index] = Err(fault.to_string())),
        }
    }
    answers
}
