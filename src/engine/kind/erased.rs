//! Any kind behind one interface. Settings are JSON here, as they are in orders and journals, and
//! this is the only place where they turn into a kind's own struct and back.

use std::marker::PhantomData;

use async_trait::async_trait;
use futures::future::BoxFuture;
use mudeck_model::metric::Metric;
use mudeck_model::outputs::ID;
use mudeck_model::{Change, Charge, Health, Outline, Part, Power, Record, Tags};
use serde_json::{Value as Json, to_value};

use super::{Connect, Contents, Effect, Field, Kind, KindInfo, Observed, Tagged, Target, Traffic};
use super::{States, Surroundings};
use crate::context::Context;
use crate::fault::{Fault, Result};

/// Only `tagged` and `untagged` make one. A method with no comment has the contract of the one of
/// the same name in `Kind`, `Tagged` or `Spec`.
#[async_trait]
pub trait AnyKind: Sync {
    /// The kind's `Kind::INFO`.
    fn info(&self) -> &'static KindInfo;

    /// The kind's `Kind::STATES`.
    fn states(&self) -> &'static [States];

    /// The kind's `Spec::FIELDS`.
    fn fields(&self) -> &'static [Field];

    /// Wanted settings in the form in which they are observed, so that equal means equal. Their
    /// secrets are marked.
    fn normalise(&self, want: &Json) -> Result<Json>;

    fn effect(&self, field: &str, have: &Json, want: &Json) -> Result<Effect>;
    fn collides(&self, old: &Json, new: &Json) -> bool;
    fn why_irreplaceable(&self, want: &Json) -> Option<&'static str>;
    fn is_running(&self, observed: &Observed) -> bool;
    fn final_snapshots(&self, record: &Record, observed: &Observed) -> Result<Vec<Part>>;
    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>>;
    async fn preview(
        &self,
        cx: &Context,
        target: &Target,
        observed: &Observed,
    ) -> Result<Vec<Change>>;
    async fn contents(
        &self,
        cx: &Context,
        id: &str,
        entries: &[Record],
    ) -> Result<Option<Contents>>;
    async fn create(&self, cx: &Context, target: &Target) -> Result<String>;
    async fn after_create(&self, cx: &Context, target: &Target, id: &str) -> Result<()>;
    async fn update(&self, cx: &Context, target: &Target, observed: &Observed) -> Result<()>;
    async fn retag(
        &self,
        cx: &Context,
        observed: &Observed,
        set: &Tags,
        unset: &[String],
    ) -> Result<()>;
    async fn delete(&self, cx: &Context, target: &Target, observed: &Observed) -> Result<()>;
    async fn power(&self, cx: &Context, observed: &Observed, power: Power) -> Result<()>;
    async fn traffic(&self, cx: &Context, settings: &Json) -> Result<Traffic>;
    async fn health(&self, cx: &Context, observed: &Observed) -> Result<Option<Health>>;
    async fn description(&self, cx: &Context, record: &Record) -> Result<Option<Json>>;
    fn metrics(&self, record: &Record) -> Vec<Metric>;
    fn watched_metric(&self, settings: &Json) -> Option<Metric>;
    fn outline(&self, record: &Record) -> Outline;
    fn charges(&self, settings: &Json, surroundings: &Surroundings) -> Result<Vec<Charge>>;
}

/// Registers a kind whose objects carry our tags.
pub const fn tagged<K: Tagged>() -> &'static dyn AnyKind {
    const { assert!(K::INFO.is_tagged(), "its ownership has no tags; register it with `untagged`") }
    const { &Erased::<K> { retag: Some(retag_of::<K>), kind: PhantomData } }
}

/// Registers a kind whose objects carry no tags.
pub const fn untagged<K: Kind>() -> &'static dyn AnyKind {
    const { assert!(!K::INFO.is_tagged(), "implement `Tagged`, and register it with `tagged`") }
    const { &Erased::<K> { retag: None, kind: PhantomData } }
}

type Retag =
    for<'a> fn(&'a Context, &'a Observed, &'a Tags, &'a [String]) -> BoxFuture<'a, Result<()>>;

fn retag_of<'a, K: Tagged>(
    cx: &'a Context,
    observed: &'a Observed,
    set: &'a Tags,
    unset: &'a [String],
) -> BoxFuture<'a, Result<()>> {
    Box::pin(async move {
        K::retag(&K::Client::connect(cx).await?, &typed(observed)?, set, unset).await
    })
}

struct Erased<K> {
    retag: Option<Retag>,
    kind: PhantomData<fn() -> K>,
}

fn typed_target<K: Kind>(target: &Target) -> Result<Target<K>> {
    Ok(target.with(K::deserialize(&target.spec)?, K::deserialize(&target.last_want)?))
}

fn typed<K: Kind>(observed: &Observed) -> Result<Observed<K>> {
    Ok(observed.with(K::deserialize(&observed.spec)?))
}

/// An output that the kind gives but does not declare. Every kind's tests would meet it.
fn undeclared_output<'a>(info: &KindInfo, found: &'a [Observed]) -> Option<&'a str> {
    let mut names = found.iter().flat_map(|observed| observed.outputs.iter()).map(|(name, _)| name);
    names
        .find(|name| *name != ID.info.name && !info.has_open_outputs && info.output(name).is_none())
}

#[async_trait]
impl<K: Kind> AnyKind for Erased<K> {
    fn info(&self) -> &'static KindInfo {
        K::INFO
    }

    fn states(&self) -> &'static [States] {
        K::STATES
    }

    fn fields(&self) -> &'static [Field] {
        K::FIELDS
    }

    fn normalise(&self, want: &Json) -> Result<Json> {
        Ok(to_value(K::deserialize(want)?)?)
    }

    fn effect(&self, field: &str, have: &Json, want: &Json) -> Result<Effect> {
        let effect = K::effect(field, &K::deserialize(have)?, &K::deserialize(want)?);
        effect.ok_or_else(|| Fault::Failed(format!("a {} has no setting `{field}`", K::INFO.noun)))
    }

    fn collides(&self, old: &Json, new: &Json) -> bool {
        let settings = (K::deserialize(old), K::deserialize(new));
        matches!(settings, (Ok(old), Ok(new)) if old.collides(&new))
    }

    fn why_irreplaceable(&self, want: &Json) -> Option<&'static str> {
        K::deserialize(want).ok()?.why_irreplaceable()
    }

    fn is_running(&self, observed: &Observed) -> bool {
        K::deserialize(&observed.spec).is_ok_and(|spec| spec.is_running())
    }

    fn final_snapshots(&self, record: &Record, observed: &Observed) -> Result<Vec<Part>> {
        Ok(K::final_snapshots(record, &typed(observed)?))
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let found = K::observe(&K::Client::connect(cx).await?, &typed_target(target)?).await?;
        let erased = found.iter().map(|observed| Ok(observed.with(to_value(&observed.spec)?)));
        let erased = erased.collect::<Result<Vec<_>>>()?;
        debug_assert_eq!(undeclared_output(K::INFO, &erased), None, "in {}", K::INFO.name);
        Ok(erased)
    }

    async fn preview(
        &self,
        cx: &Context,
        target: &Target,
        observed: &Observed,
    ) -> Result<Vec<Change>> {
        K::preview(&K::Client::connect(cx).await?, &typed_target(target)?, &typed(observed)?).await
    }

    async fn contents(
        &self,
        cx: &Context,
        id: &str,
        entries: &[Record],
    ) -> Result<Option<Contents>> {
        K::contents(&K::Client::connect(cx).await?, id, entries).await
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        K::create(&K::Client::connect(cx).await?, &typed_target(target)?).await
    }

    async fn after_create(&self, cx: &Context, target: &Target, id: &str) -> Result<()> {
        K::after_create(&K::Client::connect(cx).await?, &typed_target(target)?, id).await
    }

    async fn update(&self, cx: &Context, target: &Target, observed: &Observed) -> Result<()> {
        K::update(&K::Client::connect(cx).await?, &typed_target(target)?, &typed(observed)?).await
    }

    async fn retag(
        &self,
        cx: &Context,
        observed: &Observed,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        match self.retag {
            Some(retag) => retag(cx, observed, set, unset).await,
            None => Err(Fault::Failed(format!("a {} has no tags", K::INFO.noun))),
        }
    }

    async fn delete(&self, cx: &Context, target: &Target, observed: &Observed) -> Result<()> {
        K::delete(&K::Client::connect(cx).await?, &typed_target(target)?, &typed(observed)?).await
    }

    async fn power(&self, cx: &Context, observed: &Observed, power: Power) -> Result<()> {
        K::power(&K::Client::connect(cx).await?, &typed(observed)?, power).await
    }

    async fn traffic(&self, cx: &Context, settings: &Json) -> Result<Traffic> {
        K::traffic(&K::Client::connect(cx).await?, &K::deserialize(settings)?).await
    }

    async fn health(&self, cx: &Context, observed: &Observed) -> Result<Option<Health>> {
        K::health(&K::Client::connect(cx).await?, &typed(observed)?).await
    }

    async fn description(&self, cx: &Context, record: &Record) -> Result<Option<Json>> {
        K::description(&K::Client::connect(cx).await?, record).await
    }

    fn metrics(&self, record: &Record) -> Vec<Metric> {
        K::metrics(record)
    }

    fn watched_metric(&self, settings: &Json) -> Option<Metric> {
        K::deserialize(settings).ok()?.watched_metric()
    }

    fn outline(&self, record: &Record) -> Outline {
        K::deserialize(&record.want).map(|it| it.outline(&record.outputs)).unwrap_or_default()
    }

    fn charges(&self, settings: &Json, surroundings: &Surroundings) -> Result<Vec<Charge>> {
        Ok(K::deserialize(settings)?.charges(surroundings))
    }
}
