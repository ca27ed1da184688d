//! What `check` can tell from a template that it has: its parameters and its outputs.

use mudeck_model::text::quoted;
use serde_yaml::Value as Yaml;

use super::stack::{Stack, is_same_version};
use crate::support::declaring::*;

pub struct Template(Yaml);

fn as_text(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) => Some(text.clone()),
        Yaml::Number(number) => Some(number.to_string()),
        Yaml::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

impl Template {
    /// None if it cannot be read here, and is for CloudFormation to judge.
    pub fn parse(text: &str) -> Option<Self> {
        let parsed = serde_json::from_str(text).ok().or_else(|| serde_yaml::from_str(text).ok());
        parsed.filter(Yaml::is_mapping).map(Self)
    }

    fn section(&self, name: &str) -> impl Iterator<Item = (&str, &Yaml)> {
        let entries = self.0[name].as_mapping().into_iter().flatten();
        entries.filter_map(|(key, value)| Some((key.as_str()?, value)))
    }

    /// None if a macro may add more.
    pub fn outputs(&self) -> Option<Vec<String>> {
        let names: Vec<_> = self.section("Outputs").map(|(name, _)| name.to_owned()).collect();
        let has_macro = !self.0["Transform"].is_null() || names.iter().any(|it| it.contains("::"));
        (!has_macro).then_some(names)
    }

    pub fn check_parameters(&self, scope: &mut Scope, stack: &Stack<Expr>) {
        let (spec, given) = (scope.spec.clone(), stack.parameters.exposed());
        let mut mistakes = Vec::new();
        let named = spec.list("parameters").iter().map(|each| each.get("parameter_key"));
        for node in named.chain([spec.get("pass_deploy_key_as")]) {
            let Some(name) = node.as_text().filter(|name| self.0["Parameters"][*name].is_null())
            else {
                continue;
            };
            let hint = suggestion(name, self.section("Parameters").map(|(name, _)| name));
            mistakes.push((node, format!("the template has no parameter {}{hint}", quoted(name))));
        }
        for (name, declared) in self.section("Parameters") {
            let is_misspelt = mistakes.iter().any(|(_, it)| it.ends_with(&format!("`{name}`?")));
            if given.get(name).is_none() && declared.get("Default").is_none() && !is_misspelt {
                let complaint =
                    format!("the template needs the parameter `{name}`, which has no default");
                mistakes.push((spec.get("name"), complaint));
            }
        }
        for parameter in spec.list("parameters") {
            let (name, value) = (parameter.text("parameter_key"), parameter.get("parameter_value"));
            let (declared, text) =
                (&self.0["Parameters"][name], value.as_text().unwrap_or_default());
            let is_hidden =
                as_text(&declared["NoEcho"]).is_some_and(|it| it.eq_ignore_ascii_case("true"));
            if scope.holds_password(text) && !is_hidden && !declared.is_null() {
                scope.warn(
                    value,
                    format!("CloudFormation shows `{name}` to all unless it has `NoEcho: true`"),
                );
            }
            let rule = broken_rule(declared, text).filter(|_| !scope.holds_reference(text));
            mistakes.extend(
                rule.map(|rule| (value, format!("the template's `{name}` must be {rule}"))),
            );
        }
        let has_it = |deployed: &Stack| {
            is_same_version(&deployed.template, &stack.template)
                && is_same_version(&deployed.parameters, &stack.parameters)
        };
        for (node, complaint) in mistakes {
            scope.error_unless_deployed(&scope.address.clone(), has_it, node, complaint);
        }
    }
}

/// It never quotes the value, which may be a password.
fn broken_rule(declared: &Yaml, value: &str) -> Option<String> {
    const MOST_BYTES: usize = 4096;
    if value.len() > MOST_BYTES {
        return Some(format!("at most {MOST_BYTES} bytes, and this is {}", value.len()));
    }
    let class = declared["Type"].as_str().unwrap_or_default();
    let allowed = declared["AllowedValues"].as_sequence().into_iter().flatten();
    let allowed: Vec<_> = allowed.filter_map(as_text).collect();
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let items: Vec<_> = if class.contains("List") {
        value.split(',').map(str::trim).collect()
    } else {
        vec![value]
    };
    // YAML reads an unquoted `1.10` or `True` as a value that is spelt otherwise.
    let is_allowed = |item: &&str| {
        allowed.iter().any(|it| {
            it.eq_ignore_ascii_case(item) || number(it).is_some() && number(it) == number(item)
        })
    };
    if !allowed.is_empty() && !items.iter().all(is_allowed) {
        return Some(format!("one of {}", allowed.join(", ")));
    }
    let (size, [least, most], unit) = match class {
        "Number" if number(value).is_none() => return Some("a number".into()),
        "Number" => (number(value)?, ["MinValue", "MaxValue"], ""),
        "String" => (value.chars().count() as f64, ["MinLength", "MaxLength"], " characters"),
        _ => return None,
    };
    let bound = |key: &str| number(&as_text(&declared[key])?);
    let too_small =
        bound(least).filter(|least| size < *least).map(|it| format!("at least {it}{unit}"));
    too_small.or(bound(most).filter(|most| size > *most).map(|it| format!("at most {it}{unit}")))
}
