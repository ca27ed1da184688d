//! Sorts Google's errors by what to do about them.

use mudeck_engine::{Fault, KindInfo, Result};
use mudeck_model::clock::minutes;
use serde_json::Value as Json;

use super::values::Fields;

const NOT_FOUND: &str = "not found";
/// Its fingerprint, etag or generation may have changed since it was read. Storage refuses what an
/// organization forbids in the same way, so only a second read tells which it is.
pub const STALE: &str = "stale";

/// What is said while an object is at work on something else.
const BUSY: &[&str] = &["incompatible operation", "unable to queue", "try again once it is done"];

/// What is said of an account or a grant that has yet to reach every service, which takes minutes.
/// Each sign is words that must all occur.
const NOT_YET_VISIBLE: &[&[&str]] = &[
    &["service account", "does not exist"],
    &["of type 'serviceaccount' was not found"],
    &["service agent", "propagated"],
    &["eventarc.events.receiveevent", "denied"],
    &["storage.buckets.get", "eventarc"],
    &["cloud storage service account", "unable to publish"],
    &["missing permission on the build service account"],
];

/// The HTTP status that an operation's failure amounts to. Compute gives one, and the newer APIs
/// give a number of gRPC's.
pub fn status_of_operation(operation: &Json) -> u16 {
    match (operation.number("httpErrorStatusCode"), operation.number("error/code")) {
        (status @ 400..600, _) => status as u16,
        (_, 5) => 404,
        (_, 6 | 10) => 409,
        (_, 7) => 403,
        _ => 400,
    }
}

/// `error` is the body's `error`. Compute gives a `reason`, its operations a `code`, and the newer
/// APIs a `status`.
pub fn classify(action: &str, status: u16, error: &Json) -> Fault {
    let first =
        |paths: &[&str]| paths.iter().map(|path| error.text(path)).find(|text| !text.is_empty());
    let reason = first(&["errors/0/reason", "errors/0/code", "status"])
        .unwrap_or_default()
        .replace('_', "")
        .to_lowercase();
    let said = first(&["message", "errors/0/message"])
        .map_or_else(|| format!("HTTP status {status}"), str::to_owned);
    let says = |signs: &[&str]| signs.iter().any(|sign| said.to_lowercase().contains(sign));
    let message = format!("{action}: {}", said.trim().trim_end_matches('.'));
    let refused = |code: &str| Fault::Refused { code: code.to_owned(), message: message.clone() };
    match (status, &*reason) {
        (429, _) | (_, "ratelimitexceeded" | "userratelimitexceeded") => Fault::Throttled(message),
        (401, _) => Fault::Expired(message),
        (_, "resourcenotready") => Fault::Busy(message),
        (400 | 409, _) if says(BUSY) => Fault::Busy(message),
        (_, "resourceinusebyanotherresource") => {
            Fault::Blocked { by: said.clone(), timeout: minutes(5) }
        }
        (412, _) | (409, "aborted") => refused(STALE),
        (400, _) if says(&["fingerprint mismatch"]) => refused(STALE),
        (400 | 403, _) if NOT_YET_VISIBLE.iter().any(|sign| sign.iter().all(|it| says(&[it]))) => {
            Fault::NotYetVisible { code: reason, message }
        }
        (404, _) => refused(NOT_FOUND),
        (408 | 500.., _) => Fault::Uncertain(message),
        _ => refused(&reason),
    }
}

/// What `update` returns for a kind whose fields are all fixed. The engine never asks for that.
pub fn cannot_update(kind: &KindInfo) -> Fault {
    Fault::Failed(format!("a {} cannot be changed, only replaced", kind.noun))
}

/// For replies in which "not found" is an answer.
pub trait Tolerate<T> {
    /// None if the thing is not there.
    fn found(self) -> Result<Option<T>>;
}

impl<T> Tolerate<T> for Result<T> {
    fn found(self) -> Result<Option<T>> {
        match self {
            Err(fault) if fault.code() == NOT_FOUND => Ok(None),
            other => other.map(Some),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TABLE: &str = include_str!("../../../tests/clouds/errors/google.yaml");

    #[test]
    fn errors_are_sorted_as_the_table_says_and_every_sign_has_a_row() {
        let rows: Vec<Json> = serde_yaml::from_str(TABLE).unwrap();
        for row in &rows {
            let error = json!({"status": row["code"], "message": row["message"]});
            let meaning = match classify("action", row.number("status") as u16, &error) {
                Fault::Throttled(_) => "throttled",
                Fault::Expired(_) => "expired",
                Fault::Busy(_) => "busy",
                Fault::NotYetVisible { .. } => "not_yet_visible",
                Fault::Blocked { .. } => "blocked",
                fault if fault.code() == STALE => "stale",
                _ => "refused",
            };
            assert_eq!(
                (meaning, row.text("source").is_empty()),
                (row.text("means"), false),
                "{row}"
            );
        }
        for sign in NOT_YET_VISIBLE.iter().copied().chain(BUSY.chunks(1)) {
            let has_it =
                |row: &Json| sign.iter().all(|it| row.text("message").to_lowercase().contains(it));
            assert!(rows.iter().any(has_it), "no row says {sign:?}");
        }
    }
}
