//! Lets a kind work with its own settings type and an AWS handle, where the engine has JSON.

use std::marker::PhantomData;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, from_value, to_value};

use super::connection::Aws;
use mudeck_engine::{Context, Effect, Fault, Kind, Result, Observed, Target, KindInfo};
use mudeck_model::{Change, Part, Power, Record, Tags};

/// Implemented by a kind's settings. The methods are those of [`Kind`].
#[async_trait]
pub trait Kind: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    const INFO: &'static KindInfo;
    const KIND: &'static dyn Kind = &Adapter::<Self>(PhantomData);

    fn effect(_field: &str, _have: &Self, _want: &Self) -> Effect {
        Effect::InPlace
    }

    fn collides(&self, _new: &Self) -> bool {
        false
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>>;

    async fn preview(
        _aws: &Aws,
        _target: &Target<Self>,
        _seen: &Observed<Self>,
    ) -> Result<Vec<Change>> {
        Ok(Vec::new())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String>;

    async fn after_create(_aws: &Aws, _target: &Target<Self>, _id: &str) -> Result<()> {
        Ok(())
    }

    /// By default as `create`, for the kinds whose one call overwrites.
    async fn update(aws: &Aws, target: &Target<Self>, _seen: &Observed<Self>) -> Result<()> {
        Self::create(aws, target).await.map(drop)
    }

    /// By default with EC2's calls, which serve most tagged kinds. Never called for an entry.
    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        super::ec2_tags::retag(aws, &seen.id, set, unset).await
    }

    async fn delete(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()>;

    async fn power(_aws: &Aws, _id: &str, _power: Power) -> Result<()> {
        Err(Fault::Failed("it cannot be stopped or started".into()))
    }

    fn final_snapshots(_record: &Record, _seen: &Observed) -> Vec<Part> {
        Vec::new()
    }
}

pub struct Adapter<K>(PhantomData<fn() -> K>);

fn aimed<K: Kind>(target: &Target) -> Result<Target<K>> {
    Ok(target.with(K::deserialize(&target.spec)?))
}

fn typed<K: Kind>(seen: &Observed) -> Result<Observed<K>> {
    Ok(seen.with(K::deserialize(&seen.spec)?))
}

#[async_trait]
impl<K: Kind> Kind for Adapter<K> {
    fn traits(&self) -> &'static KindInfo {
        K::INFO
    }

    fn normalise(&self, want: Json) -> Result<Json> {
        Ok(to_value(from_value::<K>(want)?)?)
    }

    fn effect(&self, field: &str, have: &Json, want: &Json) -> Result<Effect> {
        Ok(K::effect(field, &K::deserialize(have)?, &K::deserialize(want)?))
    }

    fn collides(&self, old: &Json, new: &Json) -> bool {
        matches!((K::deserialize(old), K::deserialize(new)), (Ok(old), Ok(new)) if old.collides(&new))
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let found = K::observe(&Aws::connect(cx).await?, &aimed(target)?).await?;
        found.iter().map(|seen| Ok(seen.with(to_value(&seen.spec)?))).collect()
    }

    async fn preview(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<Vec<Change>> {
        K::preview(&Aws::connect(cx).await?, &aimed(target)?, &typed(seen)?).await
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        K::create(&Aws::connect(cx).await?, &aimed(target)?).await
    }

    async fn after_create(&self, cx: &Context, target: &Target, id: &str) -> Result<()> {
        K::after_create(&Aws::connect(cx).await?, &aimed(target)?, id).await
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        K::update(&Aws::connect(cx).await?, &aimed(target)?, &typed(seen)?).await
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        K::retag(&Aws::connect(cx).await?, &typed(seen)?, set, unset).await
    }

    async fn delete(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        K::delete(&Aws::connect(cx).await?, &aimed(target)?, &typed(seen)?).await
    }

    async fn power(&self, cx: &Context, seen: &Observed, power: Power) -> Result<()> {
        K::power(&Aws::connect(cx).await?, &seen.id, power).await
    }

    fn final_snapshots(&self, record: &Record, seen: &Observed) -> Vec<Part> {
        K::final_snapshots(record, seen)
    }
}
