//! Merges `access_policies` and `policies` into the domain's one document.

use mudeck_basket::Node;
use mudeck_provider::compile::Scope;
use serde_json::{Value as Json, json};

use crate::support::statements::{SELF, document, grantees, is_open, statement};
use crate::support::{Policy, arn, policy_size};

/// The document, with `#SELF` for the domain's name, and what it opens to the world.
pub fn policy(scope: &mut Scope) -> (Policy, Vec<String>) {
    let spec = scope.spec.clone();
    let own = arn::here(scope, "es", &format!("domain/{SELF}"));
    let written = spec.get("access_policies");
    let mut merged = if written.entries().is_empty() {
        json!({"Statement": []})
    } else {
        document(scope, written, &["Principal"])
    };
    let raw = merged["Statement"].as_array().cloned().unwrap_or_default();
    let mut statements: Vec<(Json, &Node)> =
        raw.into_iter().map(|statement| (statement, written)).collect();
    for policy in spec.list("policies") {
        let mut statement = statement(scope, policy, Some(&own));
        statement["Principal"] =
            grantees(scope, policy).unwrap_or_else(|| json!({"AWS": arn::account(scope)}));
        statements.push((statement, policy));
    }
    let mut exposures = Vec::new();
    for (statement, node) in &mut statements {
        if statement.get("Resource").is_none() && statement.get("NotResource").is_none() {
            statement["Resource"] = format!("{own}/*").into();
        }
        let conditions = statement["Condition"].to_string();
        if spec.has("vpc") && conditions.to_lowercase().contains("aws:sourceip") {
            scope
                .error(node, "AWS refuses IP conditions on a domain in a VPC; use `ingress_rules`");
        } else if !spec.has("vpc") && is_open(statement) {
            scope.error(
                node,
                "AWS refuses a public domain that anyone may use; name a principal, add an IP \
                 condition, or put it in a `vpc`",
            );
        } else if !spec.has("vpc")
            && statement["Effect"] == "Allow"
            && conditions.contains("0.0.0.0/0")
        {
            exposures.push("its policy admits any address".to_owned());
        }
    }
    merged["Statement"] = statements.into_iter().map(|(statement, _)| statement).collect();
    let (policy, domain) = (Policy::from(merged), scope.address.clone());
    let written = written.or(spec.get("policies"));
    policy_size::require(scope, &domain, written, &policy, policy_size::OF_DOMAIN);
    (policy, exposures)
}
