//! `ignore_changes`: from the basket's keys to the settings that they set.

use std::collections::BTreeSet;
use std::sync::Arc;

use mudeck_basket::{Node, Value};
use mudeck_engine::Kinds;
use mudeck_model::text::suggestion;

use super::pass::Pass;
use super::scope::Scope;

const KEY: &str = "ignore_changes";
const TAGS: &str = "tags";

/// Whether an item of the list means this key, or the map that it is in.
fn means(item: &Node, key: &str) -> bool {
    let written = item.as_text().unwrap_or_default().replace('-', "_");
    key.strip_prefix(&written).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Scope<'_, '_> {
    /// The `ignore_changes` of an implicit resource: the keys that it takes from ignored ones.
    pub(super) fn ignored_among(&mut self, handed_on: &[(&'static str, Node)]) -> Node {
        let mut ignored = Vec::new();
        for item in self.spec.list(KEY) {
            let own = self.spec.entries().iter().find(|entry| means(item, &entry.key));
            let own = own.filter(|entry| entry.node.is_given()).map(|entry| entry.node.span);
            let heirs =
                handed_on.iter().filter(|(_, node)| node.is_given() && Some(node.span) == own);
            for key in heirs.map(|(key, _)| *key).chain(means(item, TAGS).then_some(TAGS)) {
                ignored.push(Node::new(Value::Text(key.into()), item.span));
            }
        }
        Node::new(Value::List(Arc::new(ignored)), self.spec.span)
    }
}

pub fn apply(pass: &mut Pass) {
    // An implicit resource's items have the spans of those that they come from.
    let mut effective = BTreeSet::new();
    for draft in pass.drafts.values_mut() {
        let Some(resource) = pass.resources.get(&draft.part.resource) else { continue };
        let Some(kind) = pass.catalogue.kind(&draft.part.kind) else { continue };
        for item in resource.spec.list(KEY) {
            draft.part.ignores_tags |= means(item, TAGS);
            for field in kind.fields() {
                for (_, inner) in field.basket_keys().filter(|(key, _)| means(item, key)) {
                    let inner = inner.map(|inner| format!("/{inner}")).unwrap_or_default();
                    draft.part.ignored.push(format!("/{}{inner}", field.name));
                    effective.insert(item.span);
                }
            }
        }
    }
    for resource in pass.resources.values().filter(|resource| resource.written.is_given()) {
        let fields = resource.entry.definition.kinds.iter().flat_map(|kind| kind.fields());
        let keys = fields.flat_map(|field| field.basket_keys()).map(|(key, _)| key);
        let known: BTreeSet<_> = keys.chain([TAGS]).collect();
        for item in resource.spec.list(KEY).iter().filter(|item| !effective.contains(&item.span)) {
            let Some(written) = item.as_text() else { continue };
            if known.iter().any(|key| means(item, key)) {
                continue;
            }
            let hint = Some(suggestion(written, known.iter().copied())).filter(|it| !it.is_empty());
            let hint = hint.unwrap_or_else(|| {
                format!("; it takes {}", Vec::from_iter(known.iter().copied()).join(", "))
            });
            let complaint = format!("`{KEY}` cannot leave `{written}` to others{hint}");
            pass.basket.diagnostics.error(item.span, complaint);
        }
    }
}
