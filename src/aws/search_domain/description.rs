//! All that AWS says of a domain, for the deploy data.

use aws_sdk_opensearch::Client;
use serde_json::{Value as Json, json};

use crate::support::prelude::*;
use crate::support::replies::LastReply;

const MAPS: [&str; 3] = ["AdvancedOptions", "Endpoints", "LogPublishingOptions"];

pub async fn read(aws: &Aws, name: &str) -> Result<Option<Json>> {
    let reply = LastReply::default();
    let client =
        Client::from_conf(aws.search().config().to_builder().interceptor(reply.clone()).build());
    let found = aws.read(client.describe_domain().domain_name(name)).await.found().if_allowed()?;
    let Some(status) = found.flatten().and_then(|found| found.domain_status) else {
        return Ok(None);
    };
    let mut description = reply.in_snake_case("DomainStatus", &MAPS);
    let listed = aws.read(aws.search().list_tags().arn(status.arn())).await.if_allowed()?;
    let tags = listed.and_then(|listed| listed.tag_list).into_iter().flatten();
    description["tags"] = tags.map(|tag| (tag.key, tag.value)).collect();

    // Mu asks the older Elasticsearch API, which spells these two otherwise.
    let engine = status.engine_version().unwrap_or_default();
    description["elasticsearch_version"] = json!(engine.trim_start_matches("Elasticsearch_"));
    let mut cluster = description["cluster_config"].clone();
    for value in cluster.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        if let Some(size) = value.as_str().and_then(|text| text.strip_suffix(".search")) {
            *value = json!(format!("{size}.elasticsearch"));
        }
    }
    description["elasticsearch_cluster_config"] = cluster;
    Ok(Some(description))
}
