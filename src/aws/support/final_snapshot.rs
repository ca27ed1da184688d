//! What the final snapshots of every type have in common.

use mudeck_engine::{Kind, Observed, Phase, Target};
use mudeck_model::{Address, Name, Part, Record, Tags, tags};
use serde_json::json;

use super::Aws;

const TYPE_NAME: &str = "snapshot";
/// Of the part that is the snapshot which a new store starts from.
pub const SOURCE_LABEL: &str = "source-snapshot";
/// The tags of its source that a snapshot must not keep.
pub const NOT_INHERITED: [&str; 2] = [tags::PROTECT, tags::EXPIRES];

/// It is in a resource of its own, so that `--only snapshot/NAME` can take it later.
pub fn part<K: Kind>(source: &Record, label: &str, settings: K) -> Part {
    let resource = Address::new(TYPE_NAME, source.resource.name());
    let mut tags = source.tags.clone();
    tags.retain(|key, _| !NOT_INHERITED.contains(&key.as_str()));
    tags.insert(tags::RETAIN.into(), "true".into());
    Part {
        address: resource.child(label),
        resource,
        kind: K::INFO.kind_name(),
        site: source.site.clone(),
        want: json!(settings),
        tags,
        ..Part::default()
    }
}

/// The name of the snapshot that AWS takes as it deletes an object. No other object has had the
/// token, so the name is never taken.
fn name(source_name: &str, token: &str) -> String {
    let mark: String = token.chars().take(8).collect();
    format!("{source_name}-final-{mark}")
}

/// That name, unless the object may go without.
pub fn name_if_owed<K>(aws: &Aws, target: &Target<K>, observed: &Observed<K>) -> Option<String> {
    let is_owed =
        aws.cx.owes_snapshot(&target.token) && !matches!(observed.phase, Phase::Broken(_));
    is_owed.then(|| name(&observed.id, &target.token))
}

/// The part for such a snapshot.
pub fn named_part<K: Kind>(source: &Record, settings: K) -> Part {
    let stem = name(source.label(), &source.token);
    let part = part(source, &stem, settings);
    Part { name: Name { stem, limit: 255, ..Name::default() }, ..part }
}

/// Whether a snapshot has tags of its own, and not just those that AWS copied from its source.
fn is_claimed(tags: &Tags) -> bool {
    tags.get(tags::PART).is_some_and(|part| Address::from_stored(part).type_name() == TYPE_NAME)
}

/// Whether `observe` shows a snapshot. A final one is not there until `create` has claimed it.
pub fn is_shown<K>(target: &Target<K>, is_final: bool, tags: &Tags) -> bool {
    !is_final || target.existence_only || is_claimed(tags)
}

/// Whether a listed snapshot is a deploy's. AWS copies a store's tags to anyone's snapshot of it.
pub fn is_a_deploys(tags: &Tags) -> bool {
    let is_source = |part: &String| Address::from_stored(part).label() == Some(SOURCE_LABEL);
    is_claimed(tags) || tags.get(tags::PART).is_some_and(is_source)
}
