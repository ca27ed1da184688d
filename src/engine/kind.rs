//! What a kind of cloud object must say about itself. The engine does the rest.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value as Json;

use super::context::Context;
use super::fault::{Fault, Result};
use crate::clock::minutes;
use crate::model::{Caution, Outputs, Part, Power, Record, Tags};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ownership {
    /// It carries our tags, and the cloud gives it an id that nothing else will ever have.
    Tagged,
    /// It carries our tags, and its id comes from its name, which another could take after it.
    Named,
    /// It has no tags: it lives inside an object of ours, or is our entry in a shared one.
    Entry,
    /// We make it if it is missing, and never delete it.
    Ensured,
}

#[derive(Debug)]
pub struct Traits {
    /// Stored in journals.
    pub name: &'static str,
    pub noun: &'static str,
    pub ownership: Ownership,
    /// Fields that only a new object can change. An entry is found by them. Where one is observed
    /// as null, the journal says what it was made with.
    pub fixed: &'static [&'static str],
    /// Fields that never reach a journal or a screen.
    pub secret: &'static [&'static str],
    /// Secret fields that may be guessed from a digest. None is kept, and they are not compared.
    pub sealed: &'static [&'static str],
    /// A step that `groom --only` runs again, by approving a change to this field.
    pub rerun: Option<&'static str>,
    /// Once made, it needs nothing that it was made from.
    pub stands_alone: bool,
    /// The data that is lost with it.
    pub data: Option<&'static str>,
    /// It refuses to go while it holds data, unless the operator agrees to empty it.
    pub guards_data: bool,
    /// Pairs of fields: an update of the first that is cut short may leave the second wrong.
    pub disturbs: &'static [(&'static str, &'static str)],
    /// Outputs that a change to its settings may change too.
    pub volatile: &'static [&'static str],
    /// Its `note` changes by itself, and is worth reading again while somebody watches.
    pub has_pulse: bool,
    /// Its data is snapshotted before it is deleted.
    pub snapshots: bool,
    /// How long making or deleting one takes, if that is worth a warning.
    pub slow: Option<&'static str>,
    /// How long one step may take.
    pub patience: Duration,
    /// The permissions that its calls need, separated by white space.
    pub permissions: &'static str,
}

impl Traits {
    pub const fn new(name: &'static str, noun: &'static str, ownership: Ownership) -> Self {
        Self {
            name,
            noun,
            ownership,
            fixed: &[],
            secret: &[],
            sealed: &[],
            rerun: None,
            stands_alone: false,
            data: None,
            guards_data: false,
            disturbs: &[],
            volatile: &[],
            has_pulse: false,
            snapshots: false,
            slow: None,
            patience: minutes(10),
            permissions: "",
        }
    }

    pub fn is_tagged(&self) -> bool {
        matches!(self.ownership, Ownership::Tagged | Ownership::Named)
    }
}

/// The object that a call is about.
#[derive(Clone, Debug, Default)]
pub struct Target<Spec = Json> {
    pub address: String,
    pub token: String,
    pub id: Option<String>,
    pub name: String,
    pub tags: Tags,
    pub spec: Spec,
    /// Only whether it is there, and whose, matters: its settings need not be read.
    pub is_leaving: bool,
    /// We have sent its create, so what is found in its place may be ours.
    pub is_claimed: bool,
    /// The settings that it was last given.
    pub last_want: Json,
}

impl Target {
    pub fn of(record: &Record) -> Self {
        let Record { address, token, id, name, tags, want, .. } = record.clone();
        let is_claimed = id.is_some() || record.written_at.is_some();
        Self {
            address,
            token,
            id,
            name,
            tags,
            last_want: want.clone(),
            spec: want,
            is_leaving: false,
            is_claimed,
        }
    }
}

impl<Spec> Target<Spec> {
    pub fn with<Other>(&self, spec: Other) -> Target<Other> {
        let Self { address, token, id, name, tags, .. } = self;
        Target {
            address: address.clone(),
            token: token.clone(),
            id: id.clone(),
            name: name.clone(),
            tags: tags.clone(),
            spec,
            is_leaving: self.is_leaving,
            is_claimed: self.is_claimed,
            last_want: self.last_want.clone(),
        }
    }

    /// What to observe of a step, which leaves nothing to look at: it is done if the journal says so.
    /// Its fields are all fixed and are seen as null, so a change to any runs it again.
    pub fn as_step(&self) -> Vec<Seen<Spec>>
    where
        Spec: Default,
    {
        self.id
            .iter()
            .filter(|_| !self.is_leaving)
            .map(|id| Seen::new(id, Spec::default()))
            .collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Ready,
    /// As ready as we can make it. It cannot be deleted, and lapses by itself.
    Unconfirmed,
    /// The cloud is still at work on it, in these words.
    Pending(String),
    Deleting(String),
    /// It will never be ready, and holds nothing.
    Broken(String),
    /// It is gone, but what it left behind is ours to delete.
    Remains,
}

#[derive(Clone, Debug, Default)]
pub struct Seen<Spec = Json> {
    pub id: String,
    pub spec: Spec,
    pub tags: Tags,
    pub outputs: Outputs,
    pub phase: Phase,
}

impl<Spec> Seen<Spec> {
    pub fn new(id: impl Into<String>, spec: Spec) -> Self {
        let id = id.into();
        Self {
            outputs: [("id".to_owned(), id.clone())].into(),
            id,
            spec,
            tags: Tags::new(),
            phase: Phase::Ready,
        }
    }

    pub fn tagged(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }

    pub fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    /// Adds an output, unless it is absent or empty.
    pub fn output<'a>(mut self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        if let Some(value) = value.into().filter(|value| !value.is_empty()) {
            self.outputs.insert(name.to_owned(), value.to_owned());
        }
        self
    }

    pub fn get(&self, output: &str) -> &str {
        self.outputs.get(output).map_or("", String::as_str)
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }

    pub fn with<Other>(&self, spec: Other) -> Seen<Other> {
        Seen {
            id: self.id.clone(),
            spec,
            tags: self.tags.clone(),
            outputs: self.outputs.clone(),
            phase: self.phase.clone(),
        }
    }
}

/// What changing one field takes.
pub enum Effect {
    InPlace,
    Careful(Vec<Caution>),
    Replace,
}

#[async_trait]
pub trait Kind: Sync {
    fn traits(&self) -> &'static Traits;

    /// Wanted settings in the form in which they are observed, so that equal means equal.
    fn normalise(&self, want: Json) -> Result<Json> {
        Ok(want)
    }

    fn effect(&self, _field: &str, _have: &Json, _want: &Json) -> Result<Effect> {
        Ok(Effect::InPlace)
    }

    /// Whether the two cannot exist at once, so that the old must be deleted first.
    fn collides(&self, _old: &Json, _new: &Json) -> bool {
        false
    }

    /// Every object that could be the target: by id, by name or by our tags. The engine decides
    /// whose each is. Never writes.
    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Seen>>;

    /// What an update would do inside the object, where only the cloud can say.
    async fn preview(
        &self,
        _cx: &Context,
        _target: &Target,
        _seen: &Seen,
    ) -> Result<Vec<crate::model::Change>> {
        Ok(Vec::new())
    }

    /// Returns the id. What one call cannot set is left to `update`.
    async fn create(&self, cx: &Context, target: &Target) -> Result<String>;

    /// Sets, without a look in between, what every new object of this kind lacks.
    async fn furnish(&self, _cx: &Context, _target: &Target, _id: &str) -> Result<()> {
        Ok(())
    }

    async fn update(&self, cx: &Context, target: &Target, _seen: &Seen) -> Result<()> {
        self.create(cx, target).await.map(drop)
    }

    /// Never called for an entry.
    async fn retag(
        &self,
        _cx: &Context,
        _seen: &Seen,
        _set: &Tags,
        _unset: &[String],
    ) -> Result<()> {
        Ok(())
    }

    async fn delete(&self, cx: &Context, target: &Target, seen: &Seen) -> Result<()>;

    /// For a kind whose settings say whether it is `running`.
    async fn power(&self, _cx: &Context, _seen: &Seen, _power: Power) -> Result<()> {
        Err(Fault::Failed("it cannot be stopped or started".into()))
    }

    /// The final snapshots to make before this object is deleted.
    fn keepsakes(&self, _record: &Record, _seen: &Seen) -> Vec<Part> {
        Vec::new()
    }
}
