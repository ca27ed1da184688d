//! Writes an adopted policy's statements in Mu's short form.

use mudeck_provider::adoption::{Object, Writer};
use serde_json::{Value as Json, json};

use super::{entries, texts};
use crate::support::outputs::ARN;
use crate::support::statements::SELF;
use crate::support::{capabilities, one_or_many};

/// A statement in Mu's short form, if that can say all of it. `own_arn` is the resource that it is
/// on.
pub fn short_statement(
    writer: &Writer,
    name: &str,
    statement: &Json,
    on: &Object,
    own_arn: Option<&str>,
) -> Option<Json> {
    if entries(statement).any(|(key, _)| key.starts_with("Not"))
        || !statement["Principal"]["Federated"].is_null()
        || !statement["Principal"]["CanonicalUser"].is_null()
    {
        return None;
    }
    let resources: Vec<_> = texts(&statement["Resource"]).collect();
    let target = |arn: &str| {
        let (head, path) = arn.strip_suffix("/*").map_or((arn, ""), |head| (head, "*"));
        if Some(head) == own_arn {
            return Some(json!({"identifier": SELF, "path": path}));
        }
        let Some((other, name)) =
            writer.sibling(head, on).filter(|(other, _)| other.seen.get(ARN) == head)
        else {
            return Some(json!({"identifier": arn}));
        };
        // Named with no path, some types stand for their contents too.
        let brings_contents = capabilities::of_type(other.of_type.singular)
            .is_some_and(|each| each.policy_contents.is_some());
        match (brings_contents, path) {
            (true, "") if !resources.contains(&&*format!("{head}/*")) => {
                Some(json!({"identifier": arn}))
            }
            (true, "*") if resources.contains(&head) => None,
            _ => Some(json!({"identifier": name, "type": other.of_type.singular, "path": path})),
        }
    };
    let mut short = json!({
        "name": name,
        "flag": statement["Effect"].as_str()?.to_lowercase(),
        "permissions": one_or_many(&statement["Action"]),
        "targets": resources.iter().copied().filter_map(target).collect::<Json>(),
        "conditions": conditions(&statement["Condition"]),
    });
    let grantee = |who: &str| {
        writer.sibling(who, on).map_or(
            json!({"identifier": who}),
            |(other, name)| json!({"identifier": name, "type": other.of_type.singular}),
        )
    };
    if own_arn.is_some() {
        short["grant_to"] = entries(&statement["Principal"])
            .flat_map(|(_, who)| texts(who))
            .chain(statement["Principal"].as_str())
            .map(grantee)
            .collect();
    }
    Some(short)
}

/// A statement's `Condition`, as a basket's `conditions`.
fn conditions(condition: &Json) -> Json {
    let as_text = |value: &Json| value.as_str().map_or(value.to_string(), str::to_owned);
    let mut written = Vec::new();
    for (comparison, variables) in entries(condition) {
        for (variable, values) in entries(variables) {
            let values: Vec<_> = one_or_many(values).iter().map(as_text).collect();
            written.push(json!({"comparison": comparison, "variable": variable, "values": values}));
        }
    }
    written.into()
}
