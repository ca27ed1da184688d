//! Settings as the SDK's `set_` methods take them.

use std::collections::BTreeSet;

/// Empty text is left out of a request.
pub fn given(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// The wanted setting, if there is one and the object has another.
pub fn changed<T: Clone + PartialEq>(want: &Option<T>, have: &Option<T>) -> Option<T> {
    want.clone().filter(|_| want != have)
}

/// An empty set is sent, and so clears its setting.
pub fn as_list(set: &BTreeSet<String>) -> Option<Vec<String>> {
    Some(set.iter().cloned().collect())
}
