//! The cloud's rules for text that may also be a reference, which a key's shape cannot hold.

use mudeck_basket::Node;
use mudeck_model::Address;
use mudeck_model::text::fit;
use mudeck_provider::compile::Scope;
use serde_json::json;

/// Refuses each text of a key that breaks the rule, unless `part` is deployed with that text.
pub fn require(
    scope: &mut Scope,
    part: &Address,
    (map, key): (&Node, &str),
    holds: impl Fn(&str) -> bool,
    rule: &str,
) {
    let written = map.get(key);
    let verb = if written.items().is_empty() { "is" } else { "has an item that is" };
    for node in std::iter::once(written).chain(written.items()) {
        let Some(text) = node.as_text().filter(|text| !holds(text)) else { continue };
        if scope.holds_reference(text) {
            continue;
        }
        let message = format!("`{key}` {verb} `{}`, and must be {rule}", fit(text, 80));
        let record = scope.record(part).filter(|record| record.was_ready());
        let quoted = json!(text).to_string();
        if record.is_some_and(|it| it.want.to_string().contains(&quoted[1..quoted.len() - 1])) {
            scope.warn(node, message);
        } else {
            scope.error(node, message);
        }
    }
}

/// The same, for a rule that is only a number of characters.
pub fn require_length(scope: &mut Scope, part: &Address, written: (&Node, &str), most: usize) {
    let fits = |text: &str| (1..=most).contains(&text.chars().count());
    require(scope, part, written, fits, &format!("1 to {most} characters long"));
}

/// Refuses something about a part that no one text shows, unless the part is deployed. If that
/// value is a change, the cloud then judges it.
pub fn refuse_if_new(scope: &mut Scope, part: &Address, node: &Node, message: impl Into<String>) {
    if scope.record(part).is_some_and(|record| record.was_ready()) {
        scope.warn(node, message);
    } else {
        scope.error(node, message);
    }
}
