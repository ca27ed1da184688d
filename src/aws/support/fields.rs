//! Settings as the SDK's `set_` methods take them.

use std::collections::BTreeSet;

/// Empty text is left out of a request.
pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// An empty set is sent, and so clears its setting.
pub fn as_list(set: &BTreeSet<String>) -> Option<Vec<String>> {
    Some(set.iter().cloned().collect())
}
