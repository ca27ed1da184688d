//! What the journal knows of one cloud object: enough to find and delete it with no basket.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::clock::Time;
use crate::{Address, KindName, Outputs, Site, Tags, Token};

/// How far an object got.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stage {
    /// We mean to create it. The call may have been sent, but we have no id.
    #[default]
    Intended,
    /// The cloud gave it this id, and it has yet to be seen ready and as wanted.
    Created(String),
    /// It has been seen ready and as wanted, at least once.
    Ready(String),
}

/// Where a record is in its life. docs/architecture.md has the transitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredState", into = "StoredState")]
pub enum State {
    /// It is the object at its address.
    Current(Stage),
    /// It is being made to replace the current object, and takes the address once it is ready.
    Successor(Stage),
    /// Another object has taken its address. It awaits deletion, and can still be taken back.
    Replaced(Stage),
    /// It vanished, but left something behind that holds data.
    Remains(Stage),
    /// It was deleted, or was never made.
    Gone(Stage),
    /// An adoption gave its address to another object. It is no longer ours, and is not deleted.
    Released,
}

/// The variants of `State` without their stage, as an event names them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    #[default]
    Current,
    Successor,
    Replaced,
    Remains,
    Gone,
}

impl Default for State {
    fn default() -> Self {
        Self::Current(Stage::Intended)
    }
}

impl State {
    pub fn new(standing: Standing, stage: Stage) -> Self {
        match standing {
            Standing::Current => Self::Current(stage),
            Standing::Successor => Self::Successor(stage),
            Standing::Replaced => Self::Replaced(stage),
            Standing::Remains => Self::Remains(stage),
            Standing::Gone => Self::Gone(stage),
        }
    }

    pub fn standing(&self) -> Standing {
        match self {
            Self::Current(_) => Standing::Current,
            Self::Successor(_) => Standing::Successor,
            Self::Replaced(_) => Standing::Replaced,
            Self::Remains(_) => Standing::Remains,
            Self::Gone(_) | Self::Released => Standing::Gone,
        }
    }

    fn stage(&self) -> Option<&Stage> {
        match self {
            Self::Current(stage)
            | Self::Successor(stage)
            | Self::Replaced(stage)
            | Self::Remains(stage)
            | Self::Gone(stage) => Some(stage),
            Self::Released => None,
        }
    }

    pub fn id(&self) -> Option<&str> {
        match self.stage()? {
            Stage::Intended => None,
            Stage::Created(id) | Stage::Ready(id) => Some(id),
        }
    }

    /// Whether it was ever seen ready and as wanted.
    pub fn was_ready(&self) -> bool {
        matches!(self.stage(), None | Some(Stage::Ready(_)))
    }

    pub fn with_standing(&self, standing: Standing) -> Self {
        self.stage().map_or(Self::Released, |stage| Self::new(standing, stage.clone()))
    }

    pub fn with_id(&self, id: &str) -> Self {
        let stage = if self.was_ready() { Stage::Ready } else { Stage::Created };
        Self::new(self.standing(), stage(id.to_owned()))
    }
}

/// The fields that a journal has for a state.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredState {
    id: Option<String>,
    standing: Standing,
    settled: bool,
}

impl From<StoredState> for State {
    fn from(stored: StoredState) -> Self {
        match (stored.id, stored.settled) {
            (None, true) if stored.standing == Standing::Gone => Self::Released,
            (None, _) => Self::new(stored.standing, Stage::Intended),
            (Some(id), false) => Self::new(stored.standing, Stage::Created(id)),
            (Some(id), true) => Self::new(stored.standing, Stage::Ready(id)),
        }
    }
}

impl From<State> for StoredState {
    fn from(state: State) -> Self {
        let id = state.id().map(str::to_owned);
        Self { id, standing: state.standing(), settled: state.was_ready() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub token: Token,
    pub address: Address,
    pub resource: Address,
    pub kind: KindName,
    pub site: Site,
    pub name: String,
    /// The name that the basket asked for, which a replacement's own name differs from.
    pub asked_name: String,
    pub bare_name: bool,
    #[serde(flatten)]
    pub state: State,
    /// The settings that it was last given, with references resolved and secrets concealed.
    pub want: Json,
    pub outputs: Outputs,
    pub after: Vec<Address>,
    /// The object that this one lives inside.
    pub parent: Option<Token>,
    /// The tags that we set, so that we remove only our own.
    pub tags: Tags,
    pub protect: bool,
    /// It is meant to outlast a cleanup.
    pub retained: bool,
    /// It is being adopted, and may not carry our tags yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_tags: bool,
    /// How many times its create was sent again with no outcome known, and so may have made a
    /// twin.
    #[serde(rename = "doubts")]
    pub unanswered_creates: u32,
    /// The settings of an update that was begun and has not been seen through, in the form of
    /// `want`. The object may have these instead.
    #[serde(skip_serializing_if = "Json::is_null")]
    pub pending_want: Json,
    /// When the last write for it was sent. The ledger works this out, and no event holds it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_at: Option<Time>,
}

impl Record {
    pub fn id(&self) -> Option<&str> {
        self.state.id()
    }

    pub fn is_current(&self) -> bool {
        self.state.standing() == Standing::Current
    }

    pub fn is_gone(&self) -> bool {
        self.state.standing() == Standing::Gone
    }

    pub fn was_ready(&self) -> bool {
        self.state.was_ready()
    }

    /// Whether we ever learnt which object is its own.
    pub fn was_seen(&self) -> bool {
        self.id().is_some() || self.was_ready()
    }

    /// Whether it could take its address, which it does not hold now.
    pub fn is_spare(&self) -> bool {
        matches!(self.state, State::Successor(_) | State::Replaced(_))
    }

    /// Whether another object with its token may be a twin. Once it has been ready, its twins have
    /// been deleted, and such an object is a copy that somebody made.
    pub fn may_have_twins(&self) -> bool {
        self.unanswered_creates > 0 && !self.was_ready()
    }

    pub fn with_standing(&self, standing: Standing) -> Self {
        Self { state: self.state.with_standing(standing), ..self.clone() }
    }

    /// Whether its create may have reached the cloud.
    pub fn may_exist(&self) -> bool {
        self.id().is_some() || self.written_at.is_some()
    }

    /// Whether it stands for its whole resource.
    pub fn is_main(&self) -> bool {
        self.address == self.resource
    }

    /// Its id, or its name until it has one.
    pub fn label(&self) -> &str {
        self.id().unwrap_or(&self.name)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_state_keeps_its_stored_fields() {
        let id = || "x-1".to_owned();
        for (state, stored) in [
            (State::Current(Stage::Intended), json!([null, "current", false])),
            (State::Current(Stage::Created(id())), json!(["x-1", "current", false])),
            (State::Successor(Stage::Intended), json!([null, "successor", false])),
            (State::Replaced(Stage::Ready(id())), json!(["x-1", "replaced", true])),
            (State::Remains(Stage::Ready(id())), json!(["x-1", "remains", true])),
            (State::Gone(Stage::Intended), json!([null, "gone", false])),
            (State::Released, json!([null, "gone", true])),
        ] {
            let record = Record { state, ..Record::default() };
            let written = json!(record);
            assert_eq!(json!([written["id"], written["standing"], written["settled"]]), stored);
            assert_eq!(Record::deserialize(&written).unwrap(), record);
        }
    }
}
