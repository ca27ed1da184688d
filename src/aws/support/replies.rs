//! A service's whole reply as JSON, which the SDK's own types cannot be turned into.

use std::sync::Arc;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::{Intercept, context};
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::config_bag::ConfigBag;
use heck::ToSnakeCase;
use parking_lot::Mutex;
use serde_json::Value as Json;

/// Keeps the last reply to a client that speaks JSON. A clone keeps it in the same place.
#[derive(Clone, Debug, Default)]
pub struct LastReply(Arc<Mutex<Json>>);

impl LastReply {
    /// One of its fields, with names as Mu has them. The keys of the fields in `maps` are data, and
    /// stay as they are.
    pub fn in_snake_case(&self, field: &str, maps: &[&str]) -> Json {
        snake_case(&self.0.lock()[field], maps, false)
    }
}

fn snake_case(value: &Json, maps: &[&str], is_map: bool) -> Json {
    let respell = |(name, item): (&String, &Json)| {
        let item = snake_case(item, maps, maps.contains(&name.as_str()));
        (if is_map { name.clone() } else { name.to_snake_case() }, item)
    };
    match value {
        Json::Object(fields) => fields.iter().map(respell).collect(),
        Json::Array(items) => items.iter().map(|item| snake_case(item, maps, false)).collect(),
        other => other.clone(),
    }
}

impl Intercept for LastReply {
    fn name(&self) -> &'static str {
        "LastReply"
    }

    fn read_after_deserialization(
        &self,
        context: &context::AfterDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let body = context.response().body().bytes().unwrap_or_default();
        *self.0.lock() = serde_json::from_slice(body).unwrap_or_default();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_are_respelt_and_the_keys_of_maps_are_not() {
        let reply = json!({
            "ARN": "KeptAsItIs",
            "VPCOptions": {"VPCId": 1},
            "EndpointV2": [{"KMSMasterKeyArn": 2}],
            "Logs": {"INDEX_SLOW_LOGS": {"CloudWatchLogsLogGroupArn": 3}},
        });
        let respelt = json!({
            "arn": "KeptAsItIs",
            "vpc_options": {"vpc_id": 1},
            "endpoint_v2": [{"kms_master_key_arn": 2}],
            "logs": {"INDEX_SLOW_LOGS": {"cloud_watch_logs_log_group_arn": 3}},
        });
        assert_eq!(snake_case(&reply, &["Logs"], false), respelt);
    }
}
