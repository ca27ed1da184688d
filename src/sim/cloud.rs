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

/// The kinds that are in no region.
const GLOBAL_KINDS: [&str; 2] = ["role", "record"];
/// The kind whose names are the same in any letter case.
const CASELESS_KIND: &str = "role";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub account: String,
    /// Empty for a global kind.
    pub region: String,
}

impl Place {
    pub const HOME_REGION: &str = "sim-north-1";

    /// The profile `far` leads to a second account, and any other to the first.
    pub fn new(profile: Option<&str>, region: &str) -> Self {
        let account = if profile == Some("far") { "2" } else { "1" };
        Self { account: account.into(), region: region.into() }
    }

    pub fn for_kind(&self, kind: &str) -> Self {
        let region = if GLOBAL_KINDS.contains(&kind) { "" } else { &self.region };
        Self { region: region.into(), ..self.clone() }
    }
}

/// Who is calling, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub place: Place,
    /// None for a stranger, an application or the cloud itself.
    pub pid: Option<u32>,
}

impl Default for Caller {
    fn default() -> Self {
        Self { place: Place::new(None, Place::HOME_REGION), pid: None }
    }
}

/// One thing that happened to one object.
#[derive(Clone, Debug)]
pub struct Happening {
    pub at: Instant,
    pub pid: Option<u32>,
    pub before: Option<Object>,
    pub after: Option<Object>,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// No other object has it, whatever its id.
    pub serial: u32,
    pub place: Place,
    /// How many writes it has taken. A snapshot has the number that its machine had.
    pub data: u32,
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

impl Object {
    /// A target has to pass its first checks, and a machine with a `bad` setting never does.
    pub fn is_healthy_target(&self, machine: &Object, at: Instant) -> bool {
        let is_bad = ["size", "script"].iter().any(|field| machine.settings[field] == "bad");
        self.ready_from <= at && machine.settings["running"] == true && !is_bad
    }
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
    pub data: u32,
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
    /// All that has happened, for whoever takes it.
    pub history: Vec<Happening>,
    caller: Caller,
    objects: Vec<Object>,
    random: StdRng,
    began: Instant,
    ids_made: u32,
}

impl SimCloud {
    pub fn new(random: StdRng, conditions: Conditions) -> Self {
        let (denied, writes, history, caller, objects) = Default::default();
        let began = Instant::now();
        Self { conditions, denied, writes, history, caller, objects, random, began, ids_made: 0 }
    }

    /// Makes calls as someone else than a stranger in the home region.
    pub fn as_caller<T>(&mut self, caller: Caller, calls: impl FnOnce(&mut Self) -> T) -> T {
        let earlier = std::mem::replace(&mut self.caller, caller);
        let result = calls(self);
        self.caller = earlier;
        result
    }

    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    fn note(&mut self, before: Option<Object>, after: Option<Object>) {
        self.history.push(Happening { at: Instant::now(), pid: self.caller.pid, before, after });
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

    /// Whether a call for this kind and id, from where the caller is, means the object.
    fn is_meant(&self, object: &Object, kind: &str, id: &str) -> bool {
        object.kind == kind
            && (object.id == id || kind == CASELESS_KIND && object.id.eq_ignore_ascii_case(id))
            && object.place == self.caller.place.for_kind(kind)
    }

    fn index_of(&self, kind: &str, id: &str) -> Result<usize, ApiError> {
        let is_it =
            |object: &Object| object.going_until.is_none() && self.is_meant(object, kind, id);
        self.objects.iter().position(is_it).ok_or_else(|| ApiError::NotFound(id.to_owned()))
    }

    pub fn get(&self, kind: &str, id: &str) -> Result<&Object, ApiError> {
        Ok(&self.objects[self.index_of(kind, id)?])
    }

    /// What a listing shows now.
    pub fn list(&self, kind: &str) -> Vec<Object> {
        let (now, place) = (Instant::now(), self.caller.place.for_kind(kind));
        let is_listed = |object: &&Object| {
            object.listed_from <= now && object.going_until.is_none_or(|until| now < until)
        };
        self.objects
            .iter()
            .filter(|object| object.kind == kind && object.place == place)
            .filter(is_listed)
            .cloned()
            .collect()
    }

    pub fn create(&mut self, new: NewObject) -> Result<String, ApiError> {
        let place = self.caller.place.for_kind(new.kind);
        let is_there = |id: &&String| self.existing().any(|it| it.id == **id && it.place == place);
        if let Some(missing) = new.uses.iter().find(|used| !is_there(used)) {
            return Err(ApiError::NotFound(missing.clone()));
        }
        self.ids_made += 1;
        let id = new.id.unwrap_or_else(|| format!("{}-{}", new.kind, self.ids_made));
        if self.get(new.kind, &id).is_ok() {
            return Err(ApiError::AlreadyExists(id));
        }
        let going = self.objects.iter().position(|object| self.is_meant(object, new.kind, &id));
        going.map(|index| self.objects.remove(index));
        let (now, lag) =
            (Instant::now(), if new.is_consistent { Duration::ZERO } else { self.lag() });
        self.objects.push(Object {
            serial: self.ids_made,
            place,
            data: new.data,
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
        self.note(None, self.objects.last().cloned());
        Ok(id)
    }

    pub fn change(
        &mut self,
        kind: &str,
        id: &str,
        change: impl FnOnce(&mut Object),
    ) -> Result<(), ApiError> {
        let index = self.index_of(kind, id)?;
        let before = self.objects[index].clone();
        change(&mut self.objects[index]);
        // A running machine is always writing to its disks.
        if before.settings["running"] == true {
            self.objects[index].data += 1;
        }
        self.note(Some(before), Some(self.objects[index].clone()));
        Ok(())
    }

    /// An object that is still going holds on to what it uses.
    pub fn delete(&mut self, kind: &str, id: &str) -> Result<(), ApiError> {
        let (now, index) = (Instant::now(), self.index_of(kind, id)?);
        let is_user = |other: &&Object| {
            other.going_until.is_none_or(|until| now < until)
                && other.place == self.objects[index].place
                && other.uses.iter().any(|used| used == id)
        };
        if let Some(user) = self.objects.iter().find(is_user) {
            return Err(ApiError::InUse(user.id.clone()));
        }
        self.note(Some(self.objects[index].clone()), None);
        self.objects[index].going_until = Some(now + self.lag());
        Ok(())
    }
}
