//! Tags as Google holds them: as labels, or for what has none, as marks in its description.
//!
//! A label has only 63 lower-case letters, digits, `_` and `-`, so it is read back as the tag that
//! spells it.

use mudeck_engine::{Context, Observed, Target};
use mudeck_model::text::fingerprint;
use mudeck_model::{Tags, tags};
use parking_lot::Mutex;
use serde_json::{Map, Value as Json};

use super::outputs::LINK;
use super::values::Fields;

/// What a description carries. Most cannot be changed, so these are the tags that never do.
pub const MARKS: [&str; 4] = [tags::DEPLOY, tags::OWNER, tags::PART, tags::TOKEN];

/// Any text in the characters and length that a label allows.
fn label_text(text: &str) -> String {
    let plain =
        |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    let spelt: String = text.to_lowercase().replace('/', "__").chars().map(plain).collect();
    if spelt.len() <= 63 { spelt } else { format!("{}-{}", &spelt[..56], &fingerprint(text)[..6]) }
}

/// A tag's key as a label's, which must begin with a letter.
pub fn label_key(key: &str) -> String {
    label_text(&if key.starts_with(|first: char| first.is_ascii_alphabetic()) {
        key.to_owned()
    } else {
        format!("x{key}")
    })
}

/// These tags as labels.
pub fn of(tags: &Tags) -> Map<String, Json> {
    tags.iter().map(|(key, value)| (label_key(key), label_text(value).into())).collect()
}

/// What this run has set on an object, which its record does not say yet.
fn set_in_this_run(cx: &Context, id: &str) -> std::sync::Arc<Mutex<Tags>> {
    cx.session.shared(&format!("labels of {id}"))
}

/// All of an object's labels, after a change. Those of others stay.
pub fn changed(
    cx: &Context,
    id: &str,
    labels: &Json,
    set: &Tags,
    unset: &[String],
) -> Map<String, Json> {
    set_in_this_run(cx, id).lock().extend(set.clone());
    let mut labels = labels.as_object().cloned().unwrap_or_default();
    labels.retain(|label, value| {
        !value.is_null() && !unset.iter().any(|key| label_key(key) == *label)
    });
    labels.extend(of(set));
    labels
}

/// The tag that a label most likely spells, where no record says.
fn guess(cx: &Context, label: &str, value: &str) -> (String, String) {
    let key = match label {
        "name" => tags::NAME.to_owned(),
        _ if label.starts_with("mu-") => label.to_uppercase(),
        _ => label.to_owned(),
    };
    let value = match &*key {
        tags::DEPLOY | tags::APP | tags::ENVIRONMENT => value.to_uppercase(),
        tags::PART => value.replace("__", "/"),
        tags::EXPIRES => value.to_uppercase().replace('_', ":"),
        tags::OWNER => cx
            .session
            .access
            .store
            .known_owner()
            .filter(|own| label_text(own) == value)
            .unwrap_or(value.to_owned()),
        _ => value.to_owned(),
    };
    (key, value)
}

fn read<'a>(cx: &Context, known: &Tags, labels: impl Iterator<Item = (&'a str, &'a str)>) -> Tags {
    let tag = |(label, value)| match known.iter().find(|(key, _)| label_key(key) == label) {
        Some((key, exact)) if label_text(exact) == value => (key.clone(), exact.clone()),
        Some((key, _)) => (key.clone(), guess(cx, label, value).1),
        None => guess(cx, label, value),
    };
    labels.map(tag).collect()
}

/// Gives an object that has labels its tags.
pub fn with_tags<K>(
    cx: &Context,
    target: &Target<K>,
    observed: Observed<K>,
    labels: &Json,
) -> Observed<K> {
    let known = target
        .tags
        .clone()
        .into_iter()
        .chain(set_in_this_run(cx, &observed.id).lock().clone())
        .collect();
    let labels = labels
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(label, value)| Some((&**label, value.as_str()?)));
    observed.tagged(read(cx, &known, labels))
}

/// The marks, as a description begins with them.
pub fn description(tags: &Tags) -> String {
    MARKS
        .map(|key| {
            format!("{}={}", label_text(key), label_text(tags.get(key).map_or("", String::as_str)))
        })
        .join(" ")
}

/// Whether an object's description begins with marks.
pub fn is_marked(object: &Json) -> bool {
    object.text("description").starts_with("mu-id=")
}

/// The marks that an object's description begins with, and the rest of it.
pub fn marks<'a>(cx: &Context, known: &Tags, object: &'a Json) -> (Tags, &'a str) {
    let description = object.text("description");
    if !is_marked(object) {
        return (Tags::new(), description);
    }
    let mut words = description.splitn(MARKS.len() + 1, ' ');
    let pairs = words.by_ref().take(MARKS.len()).filter_map(|word| word.split_once('='));
    (read(cx, known, pairs), words.next().unwrap_or_default())
}

/// A description keeps the address that its object was made with, whatever that is renamed to.
fn follow_rename<K>(marks: &mut Tags, target: &Target<K>) {
    if marks.get(tags::TOKEN).is_some_and(|token| target.token == token.as_str()) {
        marks.insert(tags::PART.into(), tags::portable(&target.address));
    }
}

/// An object that has no labels. One that was adopted has no marks either, and is known by the
/// number that Google gave it.
pub fn observe_marked<K>(
    cx: &Context,
    target: &Target<K>,
    link: &str,
    object: &Json,
    spec: K,
) -> Observed<K> {
    let (mut tags, _) = marks(cx, &target.tags, object);
    follow_rename(&mut tags, target);
    let number = object["id"].as_str().unwrap_or(object.text("uniqueId"));
    let id = if tags.is_empty() { format!("{link}#{number}") } else { link.to_owned() };
    if tags.is_empty() && target.id.as_ref() == Some(&id) {
        tags = target.tags.clone();
    }
    tags.extend(
        target.tags.get_key_value(tags::NAME).map(|(key, name)| (key.clone(), name.clone())),
    );
    Observed::new(id, spec).tagged(tags).output(LINK, link)
}
