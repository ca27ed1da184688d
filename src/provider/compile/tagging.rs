//! The tags that a part gets, and the rules for the operator's own.

use std::collections::BTreeSet;
use std::sync::Arc;

use mudeck_basket::{Node, Value};
use mudeck_model::{Tags, tags};

use super::pass::CompileInput;
use super::scope::Scope;
use crate::ResourceType;

/// An object takes 50, and mudeck may need 14 of them.
const MOST_TAGS: usize = 36;

/// `own` is absent for a part that one resource adds on behalf of another, or of the deploy.
pub fn standard(input: &CompileInput, own: Option<&Node>, spec: &Node) -> Tags {
    let deploy = &input.deploy;
    let mut pairs = vec![
        (tags::DEPLOY, deploy.id.to_string()),
        (tags::APP, deploy.appname.to_uppercase()),
        (tags::ENVIRONMENT, deploy.environment.to_uppercase()),
        (tags::OWNER, deploy.owner.clone()),
    ];
    if spec.flag("optional_tags") && !spec.flag("scrub_mu_isms") {
        pairs.extend([
            (tags::HANDLE, deploy.handle()),
            (tags::HOST, tags::portable(&deploy.host)),
            (tags::USER, tags::portable(&deploy.created_by)),
        ]);
    }
    pairs.extend(
        input
            .expires
            .map(|at| (tags::EXPIRES, at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true))),
    );
    pairs.extend(input.writer.clone().map(|writer| (tags::WRITER, writer)));
    let written = own
        .into_iter()
        .flat_map(|spec| spec.list("tags"))
        .map(|tag| (tag.text("key"), tag.text("value").to_owned()));
    pairs.into_iter().chain(written).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn is_portable(tag: &Node) -> bool {
    tag.text("key").chars().chain(tag.text("value").chars()).all(tags::is_portable)
}

/// The tags that an implicit resource can share.
pub fn inheritable(written: &Node, heir: &ResourceType) -> Node {
    let fits = |tag: &&Node| tag.text("key") != tags::NAME && (heir.free_tags || is_portable(tag));
    Node::new(
        Value::List(Arc::new(written.items().iter().filter(fits).cloned().collect())),
        written.span,
    )
}

pub fn check(scope: &mut Scope) {
    let written = scope.spec.get("tags").clone();
    let is_free = scope.pass.resources[&scope.address].entry.definition.free_tags;
    if written.items().len() > MOST_TAGS {
        scope.error(&written, format!("at most {MOST_TAGS} tags fit beside mudeck's own"));
    }
    let mut seen = BTreeSet::new();
    for tag in written.items() {
        let Some(key) = tag.get("key").as_text() else { continue };
        let folded = key.to_uppercase();
        let complaint = if folded.starts_with(tags::RESERVED_PREFIX) || folded.starts_with("AWS:") {
            "is reserved: no key may begin with `MU-` or `aws:`"
        } else if !(1..=127).contains(&key.chars().count())
            || tag.text("value").chars().count() > 256
        {
            "is too long or empty: a key has 1 to 127 characters, and a value at most 256"
        } else if !is_free && !is_portable(tag) {
            "may hold only letters, digits, spaces and _.:/=+-@ on this type"
        } else if !seen.insert(folded) {
            "is given twice"
        } else {
            continue;
        };
        scope.error(tag.get("key"), format!("the tag `{key}` {complaint}"));
    }
}
