//! What each of a cloud's words for an object's state means to us.

use super::Phase;

/// What one state means. The text is what a row says while it waits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Ready,
    Pending(&'static str),
    Deleting(&'static str),
    /// See `Phase::Broken`. The engine deletes it unasked, so it must hold nothing.
    Broken,
    /// See `Phase::Stuck`.
    Stuck,
    /// It is still listed, but no longer exists.
    Gone,
}

/// Where the cloud lists every state, so that a test can hold the table against it.
#[derive(Clone, Copy)]
pub enum Vocabulary {
    /// The values of an enum in the cloud's SDK.
    Enum(fn() -> &'static [&'static str]),
    /// An enum in the API's published description, as `api Schema.field`.
    Schema(&'static str),
    /// Only the documentation lists them.
    Prose,
}

/// The table for one field that holds a state.
pub struct States {
    pub vocabulary: Vocabulary,
    /// The names that have each meaning, separated by white space. Letter case is ignored.
    pub meanings: &'static [(&'static str, Meaning)],
}

impl States {
    pub fn meaning(&self, state: &str) -> Option<Meaning> {
        let has = |names: &str| names.split_whitespace().any(|it| it.eq_ignore_ascii_case(state));
        self.meanings.iter().find(|(names, _)| has(names)).map(|(_, meaning)| *meaning)
    }

    /// None if the object is gone. `reason` is what the cloud says of a failure. A state that is
    /// newer than the table is waited out, since it may be neither ready nor safe to delete.
    pub fn phase(&self, state: &str, reason: &str) -> Option<Phase> {
        let bare = || format!("the cloud says that it is {state}");
        let failure = || if reason.is_empty() { bare() } else { format!("{reason} ({state})") };
        Some(match self.meaning(state) {
            Some(Meaning::Ready) => Phase::Ready,
            Some(Meaning::Pending(words)) => Phase::Pending(words.into()),
            Some(Meaning::Deleting(words)) => Phase::Deleting(words.into()),
            Some(Meaning::Broken) => Phase::Broken(failure()),
            Some(Meaning::Stuck) => Phase::Stuck(failure()),
            Some(Meaning::Gone) => return None,
            None if state.is_empty() => Phase::Ready,
            None => Phase::Pending(bare()),
        })
    }

    /// The same, for a state as an SDK gives it.
    pub fn phase_of(&self, state: Option<impl AsRef<str>>, reason: Option<&str>) -> Option<Phase> {
        self.phase(state.as_ref().map_or("", AsRef::as_ref), reason.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_state_that_the_table_lacks_is_neither_ready_nor_broken() {
        let meanings = &[("available", Meaning::Ready), ("failed error", Meaning::Broken)];
        let states = States { vocabulary: Vocabulary::Prose, meanings };
        assert_eq!(states.phase("Available", ""), Some(Phase::Ready));
        assert_eq!(states.phase("error", "no room"), Some(Phase::Broken("no room (error)".into())));
        let waits = Phase::Pending("the cloud says that it is migrating".into());
        assert_eq!(states.phase("migrating", ""), Some(waits));
    }
}
