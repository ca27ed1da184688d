//! A service's task role and execution role.

use super::container_layout::Draft;
use super::implied;
use super::keys::{ServiceKeys, is_fargate};
use crate::role;
use crate::support::declaring::*;

/// A role's ARN, which is empty for none, and its address if it is this basket's.
fn resolve_role(
    scope: &mut Scope,
    written: Option<&Node>,
    own: Address,
) -> (Expr, Option<Address>) {
    match written {
        Some(written) => {
            let (arn, grants) = role::referred_to(scope, written);
            (arn, grants.map(|grants| grants.resource()))
        }
        None if scope.spec.flag("generate_iam_role") => (arn_of(&own), Some(own)),
        None => (Expr::default(), None),
    }
}

/// Gives the definition its roles, and those what the service needs. Returns their grants' parts.
pub fn give(scope: &mut Scope, service: &ServiceKeys, draft: &mut Draft) -> Vec<Address> {
    let (spec, cluster) = (scope.spec.clone(), scope.address.clone());
    let (named, executing) = (service.task_role(), service.execution_role(&spec));
    for other in service.containers.iter().map(|it| it.get("role")).filter(|it| it.is_given()) {
        if named.is_some_and(|first| first.to_json() != other.to_json()) {
            scope.error(other, "the containers of one service share one `role`");
        }
    }
    let (task_arn, task_role) = resolve_role(scope, named, implied::task_role(&cluster));
    let (execution_arn, execution_role) =
        resolve_role(scope, executing, implied::execution_role(&cluster));
    let owner = format!("{}-{}", scope.lasting_name(), service.name);
    // A role that the basket names has the policies that the basket gives it, and no more.
    if let Some(role) = execution_role.as_ref().filter(|_| executing.is_none()) {
        draft.secrets.grant(scope, role, &owner);
    }
    if let Some(role) = task_role.as_ref().filter(|_| named.is_none() && service.own.flag("exec")) {
        let channels =
            ["CreateControlChannel", "CreateDataChannel", "OpenControlChannel", "OpenDataChannel"];
        let actions = channels.map(|action| format!("ssmmessages:{action}"));
        role::grant(
            scope,
            role,
            "exec",
            json!({"Effect": "Allow", "Action": actions, "Resource": "*"}),
        );
    }
    if !spec.flag("generate_iam_role") {
        if named.is_none() {
            scope.forbid(service.own, &["exec"], "needs a `role` on one of its containers");
        }
        let mut containers = draft.definition.containers.values();
        let logs = is_fargate(&spec) && containers.any(|it| it.log_configuration.is_some());
        if executing.is_none() && (logs || !draft.secrets.is_empty()) {
            let message = format!("the service `{}` then needs an `execution_role`", service.name);
            scope.error(spec.get("generate_iam_role"), message);
        }
    }
    (draft.definition.task_role, draft.definition.execution_role) = (task_arn, execution_arn);
    task_role.iter().chain(&execution_role).map(role::grants_of).collect()
}
