//! Sorts Google's errors by what to do about them.

use mudeck_engine::{Fault, KindInfo, Result};
use mudeck_model::clock::minutes;
use serde_json::Value as Json;

use super::values::Fields;

const NOT_FOUND: &str = "not found";
/// Its fingerprint, etag or generation has changed since it was read.
pub const STALE: &str = "stale";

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
        (400 | 409, _)
            if says(&[
                "incompatible operation",
                "unable to queue",
                "try again once it is done",
            ]) =>
        {
            Fault::Busy(message)
        }
        (_, "resourceinusebyanotherresource") => {
            Fault::Blocked { by: said.clone(), timeout: minutes(5) }
        }
        (412, _) | (409, "aborted") => refused(STALE),
        (400, _) if says(&["fingerprint mismatch"]) => refused(STALE),
        // A new service account, and a new grant to one, take minutes to reach every service.
        (400 | 403, _)
            if says(&["service account", "service agent"])
                && says(&["does not exist", "not found", "propagat"]) =>
        {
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
