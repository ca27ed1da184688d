//! Refuses what AWS would refuse, where a key's shape cannot: the text may be a reference, or an
//! earlier release let it pass. A value that is deployed already gets only a warning.

use mudeck_basket::complaint;
use mudeck_model::text::quoted;
use mudeck_model::{Name, Record};

use super::declaring::*;

/// A key's text, or each text in its list, must keep the rule.
pub fn require(
    scope: &mut Scope,
    part: &Address,
    written: (&Node, &str),
    holds: impl Fn(&str) -> bool,
    rule: &str,
) {
    let broken = |text: &str| format!("is {}, and must be {rule}", quoted(text));
    check_each(scope, part, written, |text| (!holds(text)).then(|| broken(text)));
}

/// The same, for a rule that is a pattern.
pub fn require_shape(scope: &mut Scope, part: &Address, written: (&Node, &str), shape: &Shape) {
    check_each(scope, part, written, |text| complaint(text, shape));
}

/// The same, for a rule that is only a number of characters.
pub fn require_length(scope: &mut Scope, part: &Address, written: (&Node, &str), most: usize) {
    let fits = |text: &str| (1..=most).contains(&text.chars().count());
    require(scope, part, written, fits, &format!("1 to {most} characters long"));
}

fn check_each(
    scope: &mut Scope,
    part: &Address,
    (map, key): (&Node, &str),
    complaint: impl Fn(&str) -> Option<String>,
) {
    let written = map.get(key);
    let subject = if written.items().is_empty() { "" } else { " has an item that" };
    for node in std::iter::once(written).chain(written.items()) {
        let text = node.as_text().filter(|text| !scope.holds_reference(text));
        if let Some(complaint) = text.and_then(&complaint) {
            refuse_text(scope, part, node, format!("`{key}`{subject} {complaint}"));
        }
    }
}

/// Refuses a node's text, unless the part has that somewhere in its settings.
pub fn refuse_text(scope: &mut Scope, part: &Address, node: &Node, message: impl Into<String>) {
    // A domain is recorded in lower case, with or without its last dot.
    let text = json!(node.as_text().unwrap_or_default().trim_end_matches('.').to_lowercase());
    let text = text.to_string();
    let escaped = &text[1..text.len() - 1];
    let has_it = |record: &Record| record.want.to_string().to_lowercase().contains(escaped);
    scope.error_unless_recorded(part, has_it, node, message);
}

/// Refuses something about a part that no one text shows, unless the part is deployed. If that
/// value is a change, the cloud then judges it.
pub fn refuse_if_new(scope: &mut Scope, part: &Address, node: &Node, message: impl Into<String>) {
    scope.error_unless_recorded(part, |_| true, node, message);
}

/// EC2's rule for the names of images and launch templates.
pub fn require_three_characters(scope: &mut Scope, part: &Address, noun: &str, name: &Name) {
    let name = name.first();
    if (1..3).contains(&name.len()) {
        let message = format!("the name of {noun} has at least 3 characters, and this is `{name}`");
        refuse_if_new(scope, part, &scope.spec.get("name").clone(), message);
    }
}
