//! What an object holds that would be lost with it.

use mudeck_model::{Ledger, Record};

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::kind::{Contents, KindInfo, Observed, Phase};

/// The records of our own entries in an object.
pub fn entries_in(ledger: &Ledger, parent: &Record) -> Vec<Record> {
    let is_inside = |entry: &&Record| entry.parent.as_ref() == Some(&parent.token);
    ledger.present().filter(is_inside).cloned().collect()
}

/// What is going, or has never worked, holds nothing to count.
pub fn is_countable(object: &Observed) -> bool {
    !matches!(object.phase, Phase::Deleting(_) | Phase::Broken(_) | Phase::Remains)
}

/// None if its kind cannot say.
pub async fn count(
    cx: &Context,
    record: &Record,
    object: &Observed,
    entries: &[Record],
) -> Result<Option<Contents>> {
    if !is_countable(object) {
        return Ok(None);
    }
    cx.session.kind(&record.kind)?.contents(cx, &object.id, entries).await
}

/// The flag that lets an object go with what it holds. An object of a kind with no flag of its own
/// stays only if it was being given up without `--allow-replace`.
pub fn flag_to_lose(info: &KindInfo) -> &'static str {
    info.emptied_by.unwrap_or("--allow-replace")
}

/// Fails if the object holds anything now.
pub async fn require_empty(cx: &Context, record: &Record, object: &Observed) -> Result<()> {
    let entries = entries_in(&cx.journal()?.ledger(), record);
    match count(cx, record, object, &entries).await? {
        Some(contents) if !contents.is_empty() => Err(Fault::Failed(format!(
            "{} holds {contents}, so it stays; pass {} to delete it all the same",
            object.id,
            flag_to_lose(cx.session.kind(&record.kind)?.info())
        ))),
        _ => Ok(()),
    }
}
