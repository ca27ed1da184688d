//! What to hide when a basket, or something made from it, is shown.

use std::collections::BTreeSet;

use mudeck_provider::Compiled;
use mudeck_store::Revision;

use super::check::check;
use crate::Backend;
use crate::report::mask::names_a_secret;

/// What the basket gives where secrets go, and the parameters that go there or are called secrets.
pub(super) fn secrets_in(compiled: &Compiled, revision: &Revision) -> BTreeSet<String> {
    let declared =
        compiled.basket.parameters.iter().filter_map(|it| Some((&it.name, it.value.as_ref()?)));
    let is_secret = |(name, value): &(&String, &String)| {
        names_a_secret(name) || compiled.secret_texts.iter().any(|text| text.contains(*value))
    };
    let parameters = declared.chain(&revision.inputs.parameters).filter(is_secret);
    parameters.map(|(_, value)| value).chain(&compiled.secret_texts).cloned().collect()
}

pub(super) async fn secrets_of(backend: &Backend, revision: &Revision) -> BTreeSet<String> {
    let (files, inputs) = (revision.files.clone(), revision.inputs.clone());
    secrets_in(&check(backend, files, inputs, Default::default()).await, revision)
}
