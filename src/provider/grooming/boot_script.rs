//! A server's `userdata_script`.

use mudeck_basket::{Node, verbatim};
use mudeck_model::expr::{id_of, join};
use mudeck_model::secret::concealed;
use mudeck_model::text::fingerprint;
use mudeck_model::{Address, Expr, Secret};
use serde_json::json;

use crate::compile::Scope;
use crate::remote::DeployKey;

/// It stands for the deploy's public key, which is made only once the plan is approved.
const KEY_MARK: &str = "\u{f8f2}";
/// The choice that holds the digest of a script that was deployed with its line endings changed.
const CHANGED_ENDINGS: &str = "boot script with changed line endings";

#[derive(Default)]
pub struct BootScript {
    /// Its text, or what `verbatim::bytes_of` makes bytes of.
    pub content: Expr,
    /// The same with something as long in the place of the deploy's key, for checking it.
    pub sample: String,
}

/// `part` is what has the script as its `user_data`. `has_rsa_key` says which of the deploy's keys
/// opens the server.
pub fn read(scope: &mut Scope, part: &Address, has_rsa_key: bool) -> BootScript {
    let written = scope.spec.get("userdata_script").clone();
    if !written.is_given() {
        return BootScript::default();
    }
    let (path, deploy) = (written.get("path"), scope.deploy());
    if !written.flag("use_erb") {
        let sample = as_it_is(scope, path, part).unwrap_or_default();
        return BootScript { content: sample.as_str().into(), sample };
    }
    let values =
        [("muID", &*deploy.id), ("muUser", &deploy.created_by), ("deploySSHKey", KEY_MARK)];
    let text = scope.rendered_script(path, &values).unwrap_or_default();
    if !text.contains(KEY_MARK) {
        return BootScript { content: text.as_str().into(), sample: text };
    }
    let key = scope.at("public-key");
    scope.part(&key, DeployKey { is_rsa: has_rsa_key });
    let pieces = text.split(KEY_MARK).flat_map(|piece| [id_of(&key), piece.into()]);
    let key_length = if has_rsa_key { 380 } else { 80 };
    BootScript {
        content: join(pieces.skip(1)),
        sample: text.replace(KEY_MARK, &"k".repeat(key_length)),
    }
}

/// Earlier releases changed a script's line endings. A new script replaces its server, so one that
/// they deployed stays as it was sent until it is edited.
fn as_it_is(scope: &mut Scope, path: &Node, part: &Address) -> Option<String> {
    let script = scope.verbatim_script(path)?;
    let changed = verbatim::with_unix_line_endings(&script);
    let (digest, no_script) = (fingerprint(&changed), concealed(&json!(Secret::new(""))));
    let had_one = scope.record(part).is_some_and(|record| record.want["user_data"] != no_script);
    let is_from_before =
        had_one && scope.chosen::<String>(&scope.address, CHANGED_ENDINGS).is_none();
    let first_choice = if is_from_before { digest.clone() } else { String::new() };
    let chosen = scope.choose(CHANGED_ENDINGS, |it| *it == digest, |_| Some(first_choice))?;
    if chosen.is_empty() || changed == script {
        return Some(script);
    }
    scope.warn(path, "this script is sent with Unix line endings, as it was, until it is edited");
    Some(changed)
}
