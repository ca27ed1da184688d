//! A domain's cluster status and metrics.

use aws_sdk_opensearch::types::DomainHealth;
use mudeck_model::Record;

use crate::support::prelude::*;

pub async fn health(aws: &Aws, name: &str) -> Result<Health> {
    let reply = aws.read(aws.search().describe_domain_health().domain_name(name)).await?;
    Ok(match reply.cluster_health() {
        Some(DomainHealth::Green) => HealthState::Ok.because("green"),
        Some(DomainHealth::Yellow) => {
            HealthState::Degraded.because("yellow: some replica shards have no node")
        }
        Some(DomainHealth::Red) => {
            HealthState::Down.because("red: some primary shards have no node")
        }
        _ => HealthState::Unknown.because("AWS cannot tell its cluster's status"),
    })
}

pub fn metrics(record: &Record) -> Vec<Metric> {
    let Some(account) = record.outputs.text(ARN).and_then(|arn| arn.split(':').nth(4)) else {
        return Vec::new();
    };
    let domain = Measured::new("AWS/ES", "DomainName", &record.name).and("ClientId", account);
    vec![
        domain.metric("Minimum", "Free space, fullest node", "FreeStorageSpace", Unit::Mebibytes),
        domain.cpu(),
        domain.metric("Maximum", "Java's memory", "JVMMemoryPressure", Unit::Percent),
    ]
}
