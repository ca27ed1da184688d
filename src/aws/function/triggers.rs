//! A function's `triggers`.

use super::events::{BucketNotice, Mapping};
use crate::notifier::Subscription;
use crate::support::arn;
use crate::support::callers::admit;
use crate::support::declaring::*;

/// A service, its type if a basket can declare one, its principal, and the ARN of a source called NAME.
const SERVICES: [(&str, &str, &str, (&str, &str)); 12] = [
    ("sns", "notifier", "sns", ("sns", "NAME")),
    ("s3", "bucket", "s3", ("s3", "NAME")),
    ("sqs", "msg_queue", "", ("sqs", "NAME")),
    ("dynamodb", "nosqldb", "", ("", "")),
    ("kinesis", "", "", ("kinesis", "stream/NAME")),
    ("apigateway", "", "apigateway", ("execute-api", "NAME/*")),
    ("events", "", "events", ("events", "rule/NAME")),
    ("ses", "", "ses", ("", "")),
    ("cognito", "", "cognito-idp", ("cognito-idp", "userpool/NAME")),
    ("alexa", "", "alexa-appkit", ("", "")),
    ("iot", "", "iot", ("iot", "rule/NAME")),
    ("lex", "", "lexv2", ("lex", "bot-alias/NAME/*")),
];

pub fn triggers_key() -> Key {
    const WORDS: &[&str] = &[
        "sns",
        "s3",
        "sqs",
        "dynamodb",
        "kinesis",
        "apigateway",
        "events",
        "ses",
        "cognito",
        "alexa",
        "iot",
        "lex",
    ];
    let trigger = map([
        key(
            "service",
            Shape::OneOf(WORDS),
            "The first five are connected to the function; the others only get permission to call it.",
        )
        .required(),
        key(
            "name",
            text(),
            "A notifier, bucket, queue or table of this basket; or the name or ARN of a source that exists.",
        ),
    ]);
    key("triggers", list(trigger), "What calls it. A bucket does so for each new object.")
}

pub fn add(scope: &mut Scope) {
    let (spec, function) = (scope.spec.clone(), scope.address.clone());
    for written in spec.list("triggers") {
        let Some(&(service, singular, principal, outside)) =
            SERVICES.iter().find(|(service, ..)| *service == written.text("service"))
        else {
            continue;
        };
        let (name, is_connected) =
            (written.text("name"), !singular.is_empty() || service == "kinesis");
        let sibling =
            Some(format!("{singular}/{name}")).filter(|address| scope.sibling(address).is_some());
        let source = match &sibling {
            Some(address) => Some(own_source(scope, written, address)),
            None => other_source(scope, written, outside),
        };
        if is_connected && source.is_none() {
            scope.error(
                written,
                format!(
                    "this trigger needs the `name` of a resource of this basket, or the ARN of its {service} source"
                ),
            );
            continue;
        }
        let label = sibling.clone().unwrap_or_else(|| format!("{service}/{name}"));
        let address = scope.at(&format!("trigger/{label}"));
        if principal.is_empty() {
            scope
                .part(
                    &address,
                    Mapping::INFO,
                    json!({"function": arn_of(&function), "source": source, "is_enabled": true}),
                )
                .within(&function)
                .late();
            continue;
        }
        let principal = format!(
            "{principal}.{}",
            if service == "alexa" { "amazon.com" } else { "amazonaws.com" }
        );
        let permission = admit(scope, &function, &label, &principal, source.clone());
        let (traits, want) = match service {
            // The notifier may list the function itself.
            "sns" if scope.existing_part(&format!("{label}/lambda/{}", scope.name())).is_some() => {
                continue;
            }
            "sns" => (
                Subscription::INFO,
                json!({"topic": source, "protocol": "lambda", "endpoint": arn_of(&function), "whole_endpoint": arn_of(&function)}),
            ),
            "s3" => {
                let bucket =
                    sibling.map_or(arn::last_word(name).into(), |bucket| output(&bucket, "name"));
                (
                    BucketNotice::INFO,
                    json!({"bucket": bucket, "id": format!("{} {function}", scope.deploy().id), "function": arn_of(&function)}),
                )
            }
            _ => {
                scope.warn(
                    written.get("service"),
                    format!("mudeck lets {service} call the function, but does not set it up to"),
                );
                continue;
            }
        };
        scope.part(&address, traits, want).within(&function).after([permission]).late();
    }
    // So that what it does when it is called can use them.
    let triggers: Vec<_> = spec
        .list("triggers")
        .iter()
        .map(|each| {
            format!(
                "{}/{}",
                SERVICES
                    .iter()
                    .find(|(word, ..)| *word == each.text("service"))
                    .map_or("", |found| found.1),
                each.text("name")
            )
        })
        .collect();
    scope.existing_part(&format!("{function}/invoke")).map(|call| {
        call.preferably_after(triggers.iter().map(|label| format!("{function}/trigger/{label}")))
    });
}

fn own_source(scope: &mut Scope, written: &Node, address: &str) -> Json {
    let (source, site) = scope.sibling(address).unwrap_or_default();
    scope.require_same_site(written.get("name"), address, &site);
    let is_shared = |(_, other): &(String, Node)| {
        other
            .list("triggers")
            .iter()
            .any(|each| each.text("service") == "s3" && each.text("name") == written.text("name"))
    };
    let complaint = match written.text("service") {
        "dynamodb" if !source.has("stream") => format!("{address} needs a `stream`"),
        "dynamodb" => return output(address, "stream_arn"),
        "sqs" if source.int("visibility_timeout") < scope.spec.int("timeout") => {
            format!(
                "the `visibility_timeout` of {address} must be at least this function's `timeout`"
            )
        }
        "s3" if scope.siblings("function").iter().any(is_shared) => {
            format!("S3 lets {address} trigger only one function")
        }
        _ => return arn_of(address),
    };
    scope.error(written.get("name"), complaint);
    json!("")
}

fn other_source(
    scope: &mut Scope,
    written: &Node,
    (service, pattern): (&str, &str),
) -> Option<Json> {
    let name = written.get("name").as_text()?;
    let source = match service {
        _ if name.starts_with("arn:") => name.to_owned(),
        "" => {
            scope.error(
                written.get("name"),
                "the basket has nothing of this name, and a source of this service is named by its ARN",
            );
            String::new()
        }
        "s3" => arn::build(service, &scope.site.region, "", name),
        _ => arn::here(scope, service, &pattern.replace("NAME", name)),
    };
    if !name.starts_with("arn:") && matches!(service, "sns" | "s3" | "sqs") {
        scope.warn(
            written.get("name"),
            format!("the basket has no `{name}` of that type, so one that exists is used"),
        );
    }
    scope.rely_on(&source);
    Some(source.into())
}
