//! The calls that we make to Auto Scaling, and the errors that are worth another attempt.

use aws_sdk_autoscaling::types::{Activity, AutoScalingGroup};

use crate::support::errors::ErrorSigns;
use crate::support::prelude::*;

const ERRORS: ErrorSigns = ErrorSigns {
    busy: &[("ResourceContention", ""), ("ScalingActivityInProgress", "")],
    not_yet_visible: &[("ValidationError", "Invalid IAM Instance Profile")],
    ..ErrorSigns::NONE
};

service! {
    client: scaling_groups from aws_sdk_autoscaling,
    prefix: "autoscaling",
    errors: ERRORS,
    operations(Read): [describe_instance_refreshes, describe_scaling_activities],
    operations(Add): [
        attach_load_balancer_target_groups,
        attach_load_balancers,
        create_auto_scaling_group,
    ],
    operations(Change): [
        cancel_instance_refresh,
        create_or_update_tags,
        delete_tags,
        put_notification_configuration,
        put_scaling_policy,
        put_scheduled_update_group_action,
        set_instance_protection,
        update_auto_scaling_group,
    ],
    operations(Stop): [rollback_instance_refresh, start_instance_refresh],
    operations(Delete): [
        delete_auto_scaling_group,
        delete_notification_configuration,
        delete_policy,
        delete_scheduled_action,
        detach_load_balancer_target_groups,
        detach_load_balancers,
    ],
    paged(next_token => set_next_token): [
        describe_auto_scaling_groups,
        describe_load_balancer_target_groups,
        describe_load_balancers,
        describe_notification_configurations,
        describe_policies,
        describe_scheduled_actions,
    ],
}

/// The name is empty in a plan that does not know it yet.
pub async fn find(aws: &Aws, name: &str) -> Result<Option<AutoScalingGroup>> {
    if name.is_empty() {
        return Ok(None);
    }
    let request =
        aws.scaling_groups().describe_auto_scaling_groups().auto_scaling_group_names(name);
    Ok(aws.pages(request, |page| page.auto_scaling_groups()).await?.pop())
}

pub async fn require(aws: &Aws, name: &str) -> Result<AutoScalingGroup> {
    let gone = || Fault::Failed(format!("the pool {name} is gone; groom again to make it anew"));
    find(aws, name).await?.ok_or_else(gone)
}

/// Whether an entry's group can be asked about. A missing one is only a `ValidationError`.
pub async fn is_there(aws: &Aws, name: &str) -> Result<bool> {
    Ok(find(aws, name).await?.is_some())
}

/// The last hundred, newest first.
pub async fn activities(aws: &Aws, group: &str) -> Result<Vec<Activity>> {
    let request = aws.scaling_groups().describe_scaling_activities().auto_scaling_group_name(group);
    let (mut activities, mut token) = (Vec::new(), None);
    loop {
        let page = aws.read(request.clone().set_next_token(token)).await?;
        activities.extend(page.activities.unwrap_or_default());
        token = page.next_token.filter(|_| activities.len() < 100);
        if token.is_none() {
            break;
        }
    }
    activities.sort_by_key(|activity| std::cmp::Reverse(activity.start_time));
    Ok(activities)
}

/// The outcome of a delete. Auto Scaling has no code for what is gone already, and only says so.
pub fn unless_gone(outcome: Result<()>) -> Result<()> {
    match outcome {
        Err(Fault::Refused { code, message })
            if code == "ValidationError" && message.contains("not found") =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}
