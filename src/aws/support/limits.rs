//! Refuses what AWS would refuse, where an earlier release let it pass. A value that is deployed
//! already gets only a warning.

use mudeck_basket::complaint;
use mudeck_model::Name;

use super::declaring::*;

/// A key's text, or each text in its list, must have this shape.
pub fn require(scope: &mut Scope, part: &Address, map: &Node, key: &str, shape: &Shape) {
    let written = map.get(key);
    for node in std::iter::once(written).chain(written.items()) {
        let text = node.as_text().filter(|text| !scope.holds_reference(text));
        if let Some(complaint) = text.and_then(|text| complaint(text, shape)) {
            refuse(scope, part, node, format!("`{key}` {complaint}"));
        }
    }
}

/// Refuses a node's text, unless the part has that somewhere in its settings.
pub fn refuse(scope: &mut Scope, part: &Address, node: &Node, message: impl Into<String>) {
    let text = node.as_text().unwrap_or_default().trim_end_matches('.');
    if scope.record(part).is_some_and(|record| record.was_ready() && holds(&record.want, text)) {
        scope.warn(node, message);
    } else {
        scope.error(node, message);
    }
}

fn holds(settings: &Json, text: &str) -> bool {
    let is_it = |other: &str| other.trim_end_matches('.').eq_ignore_ascii_case(text);
    match settings {
        Json::String(value) => is_it(value),
        Json::Array(items) => items.iter().any(|item| holds(item, text)),
        Json::Object(fields) => fields.iter().any(|(key, item)| is_it(key) || holds(item, text)),
        _ => false,
    }
}

/// Refuses a part that has yet to be made. It is for a rule about its name, or about its being
/// there at all.
pub fn refuse_new(scope: &mut Scope, part: &Address, node: &Node, message: impl Into<String>) {
    if scope.record(part).is_some_and(|record| record.was_ready()) {
        scope.warn(node, message);
    } else {
        scope.error(node, message);
    }
}

/// EC2's rule for the names of images and launch templates.
pub fn require_three_characters(scope: &mut Scope, part: &Address, noun: &str, name: &Name) {
    let name = name.first();
    if (1..3).contains(&name.len()) {
        let message = format!("the name of {noun} has at least 3 characters, and this is `{name}`");
        refuse_new(scope, part, &scope.spec.get("name").clone(), message);
    }
}
