//! A plan: the steps of a run, each of which is a row of the tree.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::{Address, KindName, Refusal, RefusalCause, Renames, Site, Token, Turn};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    #[default]
    Deploy,
    Groom,
    Cleanup,
}

impl RunKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Deploy => "deploy",
            Self::Groom => "groom",
            Self::Cleanup => "cleanup",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    #[default]
    None,
    /// Not ours to delete in this run: dropped from the basket, or kept by an earlier cleanup.
    Leave,
    /// Spared by this cleanup, and tagged to say so.
    Keep,
    /// Takes our tags off an object that is no longer ours.
    LetGo,
    Update,
    Create,
    /// Deletes an object once its replacement has its address.
    DeleteReplaced,
    Delete,
    Replace,
}

impl Action {
    pub fn word(self) -> &'static str {
        match self {
            Self::None => "unchanged",
            Self::Leave => "leave",
            Self::Keep => "keep",
            Self::Update | Self::LetGo => "update",
            Self::Create => "create",
            Self::Delete | Self::DeleteReplaced => "delete",
            Self::Replace => "replace",
        }
    }

    pub fn writes(self) -> bool {
        self > Self::Leave
    }

    pub fn deletes(self) -> bool {
        matches!(self, Self::Delete | Self::DeleteReplaced)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub field: String,
    pub from: Json,
    pub to: Json,
    pub replaces: bool,
    /// It deletes something inside the object.
    pub removes: bool,
    /// `to` is not known until another part exists.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unknown: bool,
    /// It serves whoever made the plan, and is not stored.
    #[serde(skip)]
    pub subject: Subject,
    /// None if the field's own name is the basket's word for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wording: Option<Box<Wording>>,
    /// What to show in place of a secret's two versions. It may hold a script, so it is not stored.
    #[serde(skip)]
    pub diff: Vec<String>,
}

/// How a field is spoken of to the author of a basket.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wording {
    /// The key that sets it. Empty if none does.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    /// What it is, or what to know of its value beside the key.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub about: String,
    /// The keys that set the fields inside it.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inner_keys: BTreeMap<String, String>,
    /// The basket's words for names inside its value, at any depth.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub spellings: BTreeMap<String, String>,
    /// Its value would mean nothing to the operator.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_internal: bool,
}

impl Change {
    /// The basket's key for it, or else what it is.
    pub fn label(&self) -> String {
        let Some(Wording { key, about, inner_keys, .. }) = self.wording.as_deref() else {
            return self.field.clone();
        };
        match (key.as_str(), about.as_str()) {
            ("", "") if !inner_keys.is_empty() => {
                Vec::from_iter(inner_keys.values().map(String::as_str)).join(", ")
            }
            ("", "") => self.field.clone(),
            ("", words) | (words, _) => words.to_owned(),
        }
    }
}

/// What a change is to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Subject {
    #[default]
    Setting,
    /// A setting of which only the versions are shown.
    Secret,
    Tag,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CautionKind {
    Data,
    Interrupts,
    Slow,
    Irreversible,
    Open,
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Caution {
    pub kind: CautionKind,
    pub text: String,
}

impl CautionKind {
    pub fn says(self, text: impl Into<String>) -> Caution {
        Caution { kind: self, text: text.into() }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Data => "holds data",
            Self::Interrupts => "interrupts service",
            Self::Slow => "slow",
            Self::Irreversible => "cannot be undone",
            Self::Open => "open to the world",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// The part's address, with a mark after it for an object that no longer holds that address.
    pub row: Address,
    pub resource: Address,
    /// Empty for a row that a step reports under its own.
    pub kind: KindName,
    pub noun: String,
    pub name: String,
    pub action: Action,
    /// The record to delete, keep or leave. None means the part at `row`.
    pub token: Option<Token>,
    pub after: Vec<Address>,
    pub changes: Vec<Change>,
    pub cautions: Vec<Caution>,
    /// How long such a step took before, in seconds.
    pub expected: Option<f64>,
    /// What an update of a record does to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub power: Option<Power>,
    /// The successor that it finishes, or the replaced object that it takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spare: Option<Token>,
    /// The operator has not agreed to lose what the object holds, so it goes only if it is empty.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub must_be_empty: bool,
    /// For what is left: the command and the flags that would delete it, without the deploy's id.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub removed_by: String,
    /// The id of the existing object that it takes under management.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub adopts: String,
    /// Its part in a release behind a balancer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turn: Option<Turn>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Power {
    Stop,
    Start,
    Reboot,
}

impl Power {
    pub fn word(self) -> &'static str {
        match self {
            Self::Stop => "stop",
            Self::Start => "start",
            Self::Reboot => "reboot",
        }
    }
}

impl Step {
    pub fn note(&mut self, text: impl Into<String>) {
        self.cautions.push(CautionKind::Note.says(text));
    }

    /// The same step in a later groom that finds nothing to change. None if it has no such step.
    pub fn rechecked(&self) -> Option<Self> {
        let (changes, adopts) = Default::default();
        let step = Self { changes, adopts, expected: None, turn: None, ..self.clone() };
        match self.action {
            Action::Leave => Some(step),
            _ if self.token.is_some() => None,
            _ => Some(Self { action: Action::None, cautions: Vec::new(), ..step }),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub kind: RunKind,
    /// It covers the deploy, not a selection from it.
    pub whole: bool,
    pub steps: Vec<Step>,
    /// The resources that take a new name. Their records change as the run starts.
    #[serde(skip_serializing_if = "Renames::is_empty")]
    pub renames: Renames,
    /// What changes among the deploy's own outputs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Change>,
    pub refusals: Vec<Refusal>,
    /// What the operator should know that belongs to no step.
    pub notices: Vec<String>,
    /// Notices that are of no use once the plan has been carried out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    /// The other imports of the deploy whose changes it saw, and undoes.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub other_writers: BTreeSet<String>,
    /// Something could not be listed or has to stay, so the run cannot end as done.
    pub is_incomplete: bool,
    /// Where a cleanup searches for the deploy's tag once more, before it calls it cleaned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sweep: Vec<Site>,
    /// The search left out types or regions, so the deploy may have more than it has records of.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_partial_search: bool,
}

impl Plan {
    /// All that is said beside the steps, to whoever is about to approve it.
    pub fn notes(&self) -> impl Iterator<Item = &String> {
        self.suggestions.iter().chain(&self.notices)
    }

    pub fn has_changes(&self) -> bool {
        self.steps.iter().any(|step| step.action.writes())
            || !self.renames.is_empty()
            || !self.outputs.is_empty()
    }

    /// Whether approving it takes the deploy's confirming word, typed out.
    pub fn destroys(&self) -> bool {
        self.kind == RunKind::Cleanup
            || self.steps.iter().any(|step| {
                step.action.deletes()
                    || step.changes.iter().any(|change| change.replaces || change.removes)
                        && step.action == Action::Update
            })
    }

    /// Whether it is a groom of the whole deploy that has nothing to change.
    pub fn is_recheck(&self) -> bool {
        self.kind == RunKind::Groom && self.whole && !self.has_changes()
    }

    /// The plan of a later groom that finds nothing to change.
    pub fn rechecked(&self) -> Self {
        let steps = self.steps.iter().filter_map(Step::rechecked).collect();
        let notices = self.notices.clone();
        Self { kind: RunKind::Groom, whole: true, steps, notices, ..Self::default() }
    }

    pub fn refuse(&mut self, cause: RefusalCause, message: String) {
        let refusal = Refusal { cause, message };
        if !self.refusals.contains(&refusal) {
            self.refusals.push(refusal);
        }
    }
}
