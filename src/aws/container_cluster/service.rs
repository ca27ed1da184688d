//! Our calls to ECS and Application Auto Scaling, and the errors that are worth another attempt.

use aws_sdk_ecs::types::Tag;

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("UpdateInProgressException", "")],
    not_yet_visible: &[
        ("InvalidParameterException", "does not have an associated load balancer"),
        ("InvalidParameterException", "ECS service role being passed has the proper permissions"),
        ("InvalidParameterException", "Unable to assume the service linked role"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: ecs from aws_sdk_ecs,
    prefix: "ecs",
    errors: ERRORS,
    operations(Read): [
        describe_clusters,
        describe_services,
        describe_task_definition,
        describe_tasks,
    ],
    operations(Add): [
        create_capacity_provider,
        create_cluster,
        create_service,
        register_task_definition,
    ],
    operations(Change): [
        put_cluster_capacity_providers,
        tag_resource,
        untag_resource,
        update_cluster_settings,
        update_service,
    ],
    operations(Delete): [
        delete_capacity_provider,
        delete_cluster,
        delete_service,
        delete_task_definitions,
        deregister_task_definition,
    ],
    paged(next_token => set_next_token): [
        describe_capacity_providers,
        list_clusters,
        list_services,
        list_task_definition_families,
        list_task_definitions,
        list_tasks,
    ],
}

const SCALING_ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("ConcurrentUpdateException", ""), ("FailedResourceAccessException", "")],
    not_yet_visible: &[
        ("ValidationException", "Unable to assume IAM role"),
        ("ValidationException", "ECS service doesn't exist"),
    ],
    ..ErrorSigns::NONE
};

service! {
    client: app_scaling from aws_sdk_applicationautoscaling,
    prefix: "application-autoscaling",
    errors: SCALING_ERRORS,
    operations(Add): [register_scalable_target],
    operations(Change): [delete_scaling_policy, put_scaling_policy],
    operations(Delete): [deregister_scalable_target],
    paged(next_token => set_next_token): [describe_scalable_targets, describe_scaling_policies],
}

/// None if the error has these words. ECS has no code for some things that are not there.
pub fn unless_said<T>(outcome: Result<T>, words: &str) -> Result<Option<T>> {
    match outcome {
        Err(fault) if fault.code() == "ClientException" && fault.to_string().contains(words) => {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

pub fn tag_list(tags: &Tags) -> Option<Vec<Tag>> {
    loose_tag_list!(Tag, tags)
}

pub async fn retag(aws: &Aws, arn: &str, set: &Tags, unset: &[String]) -> Result<()> {
    let tag = aws.ecs().tag_resource().resource_arn(arn).set_tags(tag_list(set));
    let untag = aws.ecs().untag_resource().resource_arn(arn).set_tag_keys(Some(unset.into()));
    aws.retag(set, tag, unset, untag).await
}
