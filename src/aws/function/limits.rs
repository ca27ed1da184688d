//! What Lambda refuses of a function's settings.

use super::lambda::Network;
use crate::support::declaring::*;
use crate::support::refusing::{refuse_if_new, require, require_length};

/// The variables that Lambda sets itself.
const RESERVED: &str = "AWS_REGION AWS_DEFAULT_REGION AWS_EXECUTION_ENV AWS_ACCESS_KEY \
    AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_LAMBDA_FUNCTION_NAME \
    AWS_LAMBDA_FUNCTION_MEMORY_SIZE AWS_LAMBDA_FUNCTION_VERSION AWS_LAMBDA_INITIALIZATION_TYPE \
    AWS_LAMBDA_LOG_GROUP_NAME AWS_LAMBDA_LOG_STREAM_NAME AWS_LAMBDA_RUNTIME_API LAMBDA_TASK_ROOT \
    LAMBDA_RUNTIME_DIR";

pub fn check(scope: &mut Scope, spec: &Node, network: &Network<Expr>) {
    let function = scope.address.clone();
    let is_handler = |text: &str| {
        (1..=128).contains(&text.chars().count()) && !text.contains(char::is_whitespace)
    };
    require(scope, &function, (spec, "handler"), is_handler, "1 to 128 characters, with no space");
    for key in ["s3_key", "s3_object_version"] {
        require_length(scope, &function, (spec.get("code"), key), 1024);
    }
    for node in spec.list("environment_variable").iter().map(|variable| variable.get("key")) {
        let Some(name) = node.as_text() else { continue };
        if name.len() < 2 || name.starts_with('_') {
            scope.error(
                node,
                format!(
                    "Lambda takes no variable `{name}`: a name has at least two characters, and \
                     begins with a letter"
                ),
            );
        } else if RESERVED.split(' ').any(|reserved| reserved == name) {
            let message = format!("Lambda sets `{name}` itself; give this variable another name");
            refuse_if_new(scope, &function, node, message);
        }
    }
    let (subnets, groups) = (network.subnet_ids.len(), network.group_ids.len());
    if subnets > 16 {
        let message =
            format!("a function is in at most 16 subnets, and these are {subnets}; name fewer");
        refuse_if_new(scope, &function, spec.get("vpc"), message);
    }
    if groups > 5 {
        let message = format!(
            "a function has at most 5 security groups, its own among them, and these are {groups}"
        );
        refuse_if_new(scope, &function, spec.get("add_firewall_rules"), message);
    }
}
