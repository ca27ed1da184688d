//! The tags of a zone that say which records are ours, for a cleanup that has no journal.

use mudeck_model::Tags;
use mudeck_model::text::fingerprint;

const KEY: &str = "MU-RECORDS";
const PER_TAG: usize = 36;
const MOST_TAGS: usize = 3;

/// A short digest of what identifies a record, which can have no tags of its own.
pub fn mark(name: &str, record_type: &str, set_id: &str) -> String {
    fingerprint(format!("{name} {record_type} {set_id}"))[..6].to_owned()
}

/// Marks beyond what the tags can hold are left out.
pub fn as_tags(mut marks: Vec<String>) -> Tags {
    marks.sort();
    marks
        .chunks(PER_TAG)
        .take(MOST_TAGS)
        .zip(1..)
        .map(|(some, number)| (format!("{KEY}-{number}"), some.join(" ")))
        .collect()
}

pub fn has(tags: &Tags, mark: &str) -> bool {
    tags.iter()
        .any(|(key, marks)| key.starts_with(KEY) && marks.split(' ').any(|each| each == mark))
}
