//! What a kind of cloud object must say about itself. The engine does the rest.

mod erased;
mod info;
mod object;
mod spec;
mod states;
mod surroundings;

use async_trait::async_trait;
use mudeck_model::metric::Metric;
use mudeck_model::{Change, Charge, Health, Outline, Outputs, Part, Power, Record, Tags};

pub use erased::{AnyKind, tagged, untagged};
pub use info::{KindInfo, Ownership};
pub use object::{Contents, Expected, Observed, Phase, Target, Traffic};
pub use spec::{Effect, Field, Spec, Unresolved};
pub use states::{Meaning, States, Vocabulary};
pub(crate) use surroundings::Billable;
pub use surroundings::Surroundings;

use crate::context::Context;
use crate::fault::{Fault, Result};

/// A step's handle on a cloud.
#[async_trait]
pub trait Connect: Sized + Send + Sync {
    /// Gives a handle for the context's site. It is called before every method of a kind, so
    /// whatever is slow to make should be kept in `Session::connection`.
    async fn connect(cx: &Context) -> Result<Self>;
}

/// For kinds that call no cloud.
#[async_trait]
impl Connect for Context {
    async fn connect(cx: &Context) -> Result<Self> {
        Ok(cx.clone())
    }
}

/// A kind of object, on any cloud. It is implemented by the struct of the kind's settings, which
/// holds both what is wanted and what is observed, so the engine can compare the two.
///
/// Every call to a cloud goes through `Context::call`. A run may be killed between any two calls,
/// and the next run then starts again from `observe`.
///
/// Implement its methods as plain `async fn`. With `async_trait`, the compiler would prove anew in
/// each of them that the SDK's types are `Send`, which is slow.
pub trait Kind: Spec {
    type Client: Connect;

    const INFO: &'static KindInfo;

    /// A table for each field in which the cloud gives its state. It is empty only if there is no
    /// such field.
    const STATES: &'static [States];

    /// Returns every object that could be the target: by id, by name or by our tags. The engine
    /// decides whose each one is. An object that is not there is an empty list, and a failure to
    /// read is an error. It never writes.
    ///
    /// In a plan, a setting of the target that is not known yet has its recorded value, or else
    /// its default.
    fn observe(
        client: &Self::Client,
        target: &Target<Self>,
    ) -> impl Future<Output = Result<Vec<Observed<Self>>>> + Send;

    /// Makes the object, with the target's tags in the same call, and returns its id. It need not
    /// wait for the object to be ready, and may leave to `update` what one call cannot set.
    /// `Fault::Uncertain` makes the engine look for the object before it tries again.
    fn create(
        client: &Self::Client,
        target: &Target<Self>,
    ) -> impl Future<Output = Result<String>> + Send;

    /// Sets what every new object of this kind lacks, straight after `create`. It only saves a
    /// round of `observe` and `update`, which must still be able to do the same.
    fn after_create(
        _client: &Self::Client,
        _target: &Target<Self>,
        _id: &str,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Moves a ready object towards the target's settings. It is called only if a field differs
    /// and none of those needs a new object, and again until none differs, so it must be safe to
    /// repeat. It leaves tags alone.
    fn update(
        client: &Self::Client,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Asks for the observed object to be deleted, and succeeds if it is gone already. It need not
    /// wait: the engine observes until the object is absent. `Fault::Blocked` names something in
    /// the way that may go by itself.
    fn delete(
        client: &Self::Client,
        target: &Target<Self>,
        observed: &Observed<Self>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Whether an object with these settings and one with the new cannot exist at once, so that
    /// the old must be deleted first. Text that is not known yet equals no real value.
    fn collides(&self, _new: &Self) -> bool {
        false
    }

    /// Why no new object can be made from these settings, and what to do. A plan that would replace
    /// the old one is then refused.
    fn why_irreplaceable(&self) -> Option<&'static str> {
        None
    }

    /// What an update would do inside the object, where only the cloud can say. It changes nothing.
    fn preview(
        _client: &Self::Client,
        _target: &Target<Self>,
        _observed: &Observed<Self>,
    ) -> impl Future<Output = Result<Vec<Change>>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Counts what the object with this id holds, besides what these entries of ours put there. It
    /// is None if that cannot be done cheaply. A plan may ask before it has seen that the object
    /// still exists. A kind that declares `KindInfo::emptied_by` implements it.
    fn contents(
        _client: &Self::Client,
        _id: &str,
        _entries: &[Record],
    ) -> impl Future<Output = Result<Option<Contents>>> + Send {
        async { Ok(None) }
    }

    /// Whether these observed settings say that it is switched on. A kind that declares
    /// `KindInfo::lost_on_stop` implements this and `power`.
    fn is_running(&self) -> bool {
        true
    }

    /// Asks for it to be stopped, started or rebooted. The engine waits for that to show.
    fn power(
        _client: &Self::Client,
        _observed: &Observed<Self>,
        _power: Power,
    ) -> impl Future<Output = Result<()>> + Send {
        async { Err(Fault::Failed("it cannot be stopped or started".into())) }
    }

    /// For a kind that declares `KindInfo::is_target`. The entry need not exist. It never writes.
    fn traffic(
        _client: &Self::Client,
        _settings: &Self,
    ) -> impl Future<Output = Result<Traffic>> + Send {
        async { Err(Fault::Failed("it is behind no balancer".into())) }
    }

    /// The parts that must be made before this object may be deleted, for a kind that declares
    /// `KindInfo::snapshots`. The object is stopped first, if it can be. The same object must give
    /// the same addresses each time.
    fn final_snapshots(_record: &Record, _observed: &Observed<Self>) -> Vec<Part> {
        Vec::new()
    }

    /// How an object that is ready, or that the cloud is changing, is doing. None leaves that to
    /// its phase. It never writes.
    fn health(
        _client: &Self::Client,
        _observed: &Observed<Self>,
    ) -> impl Future<Output = Result<Option<Health>>> + Send {
        async { Ok(None) }
    }

    /// All that the cloud says of the object now, for a kind that declares
    /// `KindInfo::has_description`. None if it has gone, or we may not ask. It is never stored.
    fn description(
        _client: &Self::Client,
        _record: &Record,
    ) -> impl Future<Output = Result<Option<serde_json::Value>>> + Send {
        async { Ok(None) }
    }

    /// What is worth a chart, with the figure that matters most first. A viewer's record has no
    /// settings and no tags.
    fn metrics(_record: &Record) -> Vec<Metric> {
        Vec::new()
    }

    /// For an alarm: the metric that it watches, with its threshold.
    fn watched_metric(&self) -> Option<Metric> {
        None
    }

    /// What a list shows of an object with these settings and outputs.
    fn outline(&self, _outputs: &Outputs) -> Outline {
        Outline::default()
    }

    /// What an object with these settings is billed for. With none, it is free.
    fn charges(&self, _surroundings: &Surroundings) -> Vec<Charge> {
        Vec::new()
    }
}

/// A kind whose objects carry our tags.
pub trait Tagged: Kind {
    /// Sets and removes these tags, and leaves all others. It must be safe to repeat.
    fn retag(
        client: &Self::Client,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> impl Future<Output = Result<()>> + Send;
}
