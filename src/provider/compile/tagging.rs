//! The tags that a part gets, and the rules for the operator's own.

use std::collections::BTreeSet;
use std::sync::Arc;

use mudeck_basket::{Node, Value, replace_braces};
use mudeck_model::{Tags, tags};

use super::pass::Pass;
use super::scope::Scope;
use crate::ResourceType;

/// An object takes 50, and mudeck may need 14 of them.
const MOST_TAGS: usize = 36;

/// `own` is absent for a part that one resource adds on behalf of another, or of the deploy.
pub fn standard(pass: &Pass, own: Option<&Node>, spec: &Node) -> Tags {
    let input = pass.input;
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
    let written = std::iter::once(&pass.top)
        .chain(own)
        .flat_map(|spec| spec.list("tags"))
        .map(|tag| (tag.text("key"), tag.text("value").to_owned()));
    pairs.into_iter().chain(written).map(|(key, value)| (key.to_owned(), value)).collect()
}

fn is_portable(tag: &Node) -> bool {
    let bare = replace_braces(tag.text("value"), |_| Some(String::new()));
    let value = bare.as_deref().unwrap_or(tag.text("value"));
    tag.text("key").chars().chain(value.chars()).all(tags::is_portable)
}

/// The tags that an implicit resource can share.
pub fn inheritable(written: &Node, heir: &ResourceType) -> Node {
    let fits = |tag: &&Node| tag.text("key") != tags::NAME && (heir.free_tags || is_portable(tag));
    Node::new(
        Value::List(Arc::new(written.items().iter().filter(fits).cloned().collect())),
        written.span,
    )
}

/// These go on every type, so they keep to what every service takes.
pub fn check_top(pass: &mut Pass) {
    let written = pass.top.get("tags").clone();
    check_each(pass, &written, false);
    for tag in written.items().iter().filter(|tag| tag.get("value").as_text() == Some("")) {
        pass.error(tag.get("key"), "a tag for every resource needs a value");
    }
}

pub fn check(scope: &mut Scope) {
    let (written, shared) = (scope.spec.get("tags").clone(), scope.top().get("tags").clone());
    let all = written.items().iter().chain(shared.items()).map(|tag| tag.text("key"));
    if all.collect::<BTreeSet<_>>().len() > MOST_TAGS {
        scope.error(
            written.or(&shared),
            format!("at most {MOST_TAGS} tags fit beside mudeck's own"),
        );
    }
    // Some services ignore a key's case, and others do not.
    for own in written.items().iter().map(|tag| tag.get("key")) {
        let key = own.as_text().unwrap_or_default();
        let mut others = shared.items().iter().map(|tag| tag.text("key"));
        if let Some(other) = others.find(|other| *other != key && other.eq_ignore_ascii_case(key)) {
            scope.error(
                own,
                format!("the top level writes this tag as `{other}`; write both alike"),
            );
        }
    }
    let is_free = scope.pass.resources[&scope.address].entry.definition.free_tags;
    check_each(scope.pass, &written, is_free);
}

fn check_each(pass: &mut Pass, written: &Node, is_free: bool) {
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
        pass.error(tag.get("key"), format!("the tag `{key}` {complaint}"));
    }
}
