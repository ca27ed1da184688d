//! `collections`: a CloudFormation stack.

mod adopt;
mod change_set;
mod operations;
pub mod reads;
mod service;
mod stack;

use std::collections::BTreeMap;

use self::stack::Stack;
use super::server;
use super::support::declaring::*;

pub static TYPE: AwsType = AwsType::new(ResourceType {
    kinds: &[tagged::<Stack>()],
    passes_tags_on: true,
    logs: Some(&reads::StackEvents),
    ..ResourceType::new(AWS, "collection", "CloudFormation stacks.", keys, expand, &adopt::Stacks)
});

const MOST_TEMPLATE_BYTES: usize = 51_200;

fn keys() -> Vec<Key> {
    let parameter = map([
        key("parameter_key", text(), "Its name.").required(),
        key("parameter_value", text(), "Its value, which plans and journals never show.")
            .nullable()
            .required(),
    ]);
    vec![
        key(
            "template_file",
            text(),
            "A template, found as an include is. It may create IAM resources.",
        ),
        key(
            "template_url",
            pattern("https://.+", "an https URL in S3"),
            "Or one in S3. A change to it is seen only when the URL changes.",
        ),
        key("parameters", list(parameter), "The template's parameters."),
        key(
            "pass_deploy_key_as",
            text(),
            "A parameter that gets the name of the deploy's key pair.",
        ),
        key(
            "on_failure",
            Shape::OneOf(&["DO_NOTHING", "ROLLBACK", "DELETE"]),
            "What CloudFormation does if the stack cannot be created.",
        )
        .default("ROLLBACK"),
        key("timeout", Shape::Int(1, 600), "Minutes that creating it may take.").default("45"),
        key("pass_parent_parameters", Shape::Bool, "")
            .no_effect("mudeck writes no CloudFormation templates"),
        key("creation_style", text(), "").no_effect("mudeck writes no CloudFormation templates"),
    ]
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    let template = scope.script(spec.get("template_file"), false).unwrap_or_default();
    match (spec.has("template_file"), spec.has("template_url")) {
        (false, false) => scope
            .error(spec.get("name"), "a collection needs a `template_file` or a `template_url`"),
        (true, true) => scope
            .warn(spec.get("template_url"), "`template_url` has no effect beside `template_file`"),
        _ => {}
    }
    if template.len() > MOST_TEMPLATE_BYTES {
        scope.error(
            spec.get("template_file"),
            format!(
                "CloudFormation takes {MOST_TEMPLATE_BYTES} bytes directly, and this is {}; use \
                 `template_url`",
                template.len()
            ),
        );
    }
    for tag in spec.list("tags").iter().filter(|tag| tag.get("value").as_text() == Some("")) {
        scope.error(tag.get("key"), "a stack's tags must have values");
    }
    let mut parameters = BTreeMap::new();
    for parameter in spec.list("parameters") {
        let value = Expr::from(parameter.text("parameter_value"));
        if parameters.insert(parameter.text("parameter_key"), value).is_some() {
            scope.error(parameter.get("parameter_key"), "this parameter is given twice");
        }
    }
    if let Some(name) = spec.get("pass_deploy_key_as").as_text() {
        scope.needs("ec2:CreateTags ec2:DeleteTags");
        parameters.insert(name, server::deploy_key(scope, false));
    }
    let name = scope.cloud_name(Naming::within(128, ""));
    if !name.stem.starts_with(char::is_alphabetic) {
        scope.error(
            spec.get("name"),
            format!("a stack's name begins with a letter, and this one would be `{}`", name.stem),
        );
    }
    let url = if spec.has("template_file") { "" } else { spec.text("template_url") };
    let stack = Stack {
        template: Secret::new(template.into()),
        url: url.into(),
        parameters: Secret::new(json!(parameters)),
        creation: (spec.text("on_failure").into(), spec.int("timeout") as i32),
    };
    scope.main_part(stack).named(name).holds_secrets(spec.has("parameters"));
}
