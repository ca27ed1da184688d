//! Records have no tags, so our zone's tags say which of them are ours, for a cleanup that has no journal.

use mudeck_model::Tags;
use mudeck_model::text::fingerprint;

const KEY: &str = "MU-RECORDS";
const PER_TAG: usize = 36;
const MOST_TAGS: usize = 3;

pub fn mark(name: &str, sort: &str, set_id: &str) -> String {
    fingerprint(format!("{name} {sort} {set_id}"))[..6].to_owned()
}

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
