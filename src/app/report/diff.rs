//! The lines that differ between two texts.

use std::time::Duration;

use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, TextDiff};

use super::mask::Mask;

const CONTEXT: usize = 2;
/// After this, a longer diff than need be is good enough.
const PATIENCE: Duration = Duration::from_secs(2);

/// The real texts are compared and the masked ones shown, so a changed secret shows as a change.
/// Each hunk has its header, and its lines with their signs.
fn hunks(old: &str, new: &str, mask: &Mask) -> Vec<(String, Vec<(char, String)>)> {
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_slices(&Vec::from_iter(old.lines()), &Vec::from_iter(new.lines()))
        .grouped_ops(CONTEXT);
    let masked = [old, new].map(|text| mask.apply(text));
    let [old, new] = masked.each_ref().map(|text| Vec::from_iter(text.lines()));
    let hunk = |operations: &Vec<similar::DiffOp>| {
        let changes = operations.iter().flat_map(|operation| operation.iter_changes(&old, &new));
        let lines = changes.map(|change| {
            let sign = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            (sign, change.value().to_owned())
        });
        (UnifiedHunkHeader::new(operations).to_string(), lines.collect())
    };
    diff.iter().map(hunk).collect()
}

/// As `diff -u` writes it, without the names of the files.
pub fn unified_diff(old: &str, new: &str, mask: &Mask) -> Vec<String> {
    let lines = |(header, lines): (String, Vec<(char, String)>)| {
        std::iter::once(header).chain(lines.into_iter().map(|(sign, text)| format!("{sign}{text}")))
    };
    hunks(old, new, mask).into_iter().flat_map(lines).collect()
}

/// For a plan: a space after each sign, and dots between the hunks.
pub fn masked_diff(old: &str, new: &str, mask: &Mask) -> Vec<String> {
    let lines = |(_, lines): (String, Vec<(char, String)>)| {
        let lines = lines.into_iter().map(|(sign, text)| format!("{sign} {text}"));
        std::iter::once("  ...".to_owned()).chain(lines)
    };
    hunks(old, new, mask).into_iter().flat_map(lines).skip(1).collect()
}
