//! The simulated cloud itself: its objects, its rules and its weather. It knows nothing of mudeck.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Duration;

use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::Value as Json;
use tokio::time::Instant;

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Conditions {
    /// The share of calls that are refused as too many.
    pub throttling: f64,
    /// The share of calls that get no reply. Half of those take effect.
    pub lost_replies: f64,
    /// The longest that a listing takes to show a new object, or to drop a deleted one.
    pub lag: Duration,
}

impl Conditions {
    pub const CALM: Self = Self { throttling: 0.0, lost_replies: 0.0, lag: Duration::ZERO };
    pub const ROUGH: Self =
        Self { throttling: 0.1, lost_replies: 0.1, lag: Duration::from_secs(5) };
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: &'static str,
    pub id: String,
    pub name: String,
    pub tags: Tags,
    pub settings: Json,
    /// The ids of the objects that cannot be deleted while this one exists.
    pub uses: Vec<String>,
    pub listed_from: Instant,
    pub ready_from: Instant,
    /// It has been deleted, and is listed as going until then.
    pub going_until: Option<Instant>,
}

/// A create call.
#[derive(Clone, Default)]
pub struct NewObject {
    pub kind: &'static str,
    /// Without one, the cloud makes one up, so a call that arrives twice makes two objects.
    pub id: Option<String>,
    pub name: String,
    pub tags: Tags,
    pub settings: Json,
    pub uses: Vec<String>,
    pub takes: Duration,
    /// Listings show it at once.
    pub is_consistent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ApiError {
    Throttled,
    NoReply,
    NotFound(String),
    AlreadyExists(String),
    /// The id of the object that is in the way.
    InUse(String),
    Denied,
}

/// What the weather does to one call.
pub struct Delivery {
    pub latency: Duration,
    pub takes_effect: bool,
    /// What the caller gets in place of the reply.
    pub error: Option<ApiError>,
}

pub struct SimCloud {
    pub conditions: Conditions,
    /// Calls of these actions are refused.
    pub denied: Vec<String>,
    /// Every write that was sent, in order, with the time since the simulation began.
    pub writes: Vec<(Duration, String)>,
    objects: Vec<Object>,
    random: StdRng,
    began: Instant,
    ids_made: u32,
}

impl SimCloud {
    pub fn new(random: StdRng, conditions: Conditions) -> Self {
        let (denied, writes, objects) = Default::default();
        Self { conditions, denied, writes, objects, random, began: Instant::now(), ids_made: 0 }
    }

    fn duration_in(&mut self, millis: Range<u64>) -> Duration {
        Duration::from_millis(self.random.random_range(millis))
    }

    fn lag(&mut self) -> Duration {
        self.duration_in(0..self.conditions.lag.as_millis() as u64 + 1)
    }

    pub fn deliver(&mut self, action: &str, is_write: bool) -> Delivery {
        if is_write {
            self.writes.push((self.began.elapsed(), action.to_owned()));
        }
        let (takes_effect, error) = if self.denied.iter().any(|denied| denied == action) {
            (false, Some(ApiError::Denied))
        } else if self.random.random_bool(self.conditions.throttling) {
            (false, Some(ApiError::Throttled))
        } else if self.random.random_bool(self.conditions.lost_replies) {
            (self.random.random_bool(0.5), Some(ApiError::NoReply))
        } else {
            (true, None)
        };
        Delivery { latency: self.duration_in(10..200), takes_effect, error }
    }

    /// The truth: what exists now, whatever listings say.
    pub fn existing(&self) -> impl Iterator<Item = &Object> {
        self.objects.iter().filter(|object| object.going_until.is_none())
    }

    fn existing_mut(&mut self, id: &str) -> Result<&mut Object, ApiError> {
        let is_it = |object: &&mut Object| object.id == id && object.going_until.is_none();
        self.objects.iter_mut().find(is_it).ok_or_else(|| ApiError::NotFound(id.to_owned()))
    }

    /// What a listing shows now.
    pub fn list(&self, kind: &str) -> Vec<Object> {
        let now = Instant::now();
        let is_listed = |object: &&Object| {
            object.listed_from <= now && object.going_until.is_none_or(|until| now < until)
        };
        self.objects
            .iter()
            .filter(|object| object.kind == kind)
            .filter(is_listed)
            .cloned()
            .collect()
    }

    pub fn create(&mut self, new: NewObject) -> Result<String, ApiError> {
        for used in &new.uses {
            self.existing_mut(used)?;
        }
        self.ids_made += 1;
        let id = new.id.unwrap_or_else(|| format!("{}-{}", new.kind, self.ids_made));
        if self.existing_mut(&id).is_ok() {
            return Err(ApiError::AlreadyExists(id));
        }
        self.objects.retain(|object| object.id != id);
        let (now, lag) =
            (Instant::now(), if new.is_consistent { Duration::ZERO } else { self.lag() });
        self.objects.push(Object {
            kind: new.kind,
            id: id.clone(),
            name: new.name,
            tags: new.tags,
            settings: new.settings,
            uses: new.uses,
            listed_from: now + lag,
            ready_from: now + new.takes,
            going_until: None,
        });
        Ok(id)
    }

    pub fn change(&mut self, id: &str, change: impl FnOnce(&mut Object)) -> Result<(), ApiError> {
        self.existing_mut(id).map(change)
    }

    /// An object that is still going holds on to what it uses.
    pub fn delete(&mut self, id: &str) -> Result<(), ApiError> {
        let now = Instant::now();
        let mut holders =
            self.objects.iter().filter(|other| other.going_until.is_none_or(|until| now < until));
        if let Some(user) = holders.find(|other| other.uses.iter().any(|used| used == id)) {
            return Err(ApiError::InUse(user.id.clone()));
        }
        let going_until = Some(now + self.lag());
        self.change(id, |object| object.going_until = going_until)
    }
}
