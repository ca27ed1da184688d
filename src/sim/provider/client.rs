//! A step's handle on the simulated cloud, and the calls that every kind makes alike.

use std::any::Any;

use async_trait::async_trait;
use mudeck_engine::{Connect, Context, Fault, Kind, Mode, Observed, Phase, Result, Target};
use mudeck_model::clock::minutes;
use mudeck_model::{Tags, tags};
use serde_json::json;
use tokio::time::Instant;

use crate::cloud::{ApiError, NewObject, Object, SimCloud};
use crate::process::Process;

const NOT_FOUND: &str = "NotFound";

pub struct Client {
    cx: Context,
}

#[async_trait]
impl Connect for Client {
    async fn connect(cx: &Context) -> Result<Self> {
        Ok(Self { cx: cx.clone() })
    }
}

fn classify(action: &str, error: ApiError) -> Fault {
    let message = format!("{action}: {error:?}");
    match error {
        ApiError::Throttled => Fault::Throttled(message),
        ApiError::NoReply => Fault::Uncertain(message),
        ApiError::NotFound(_) => Fault::NotYetVisible { code: NOT_FOUND.into(), message },
        ApiError::InUse(by) => Fault::Blocked { by, timeout: minutes(2) },
        ApiError::AlreadyExists(_) => Fault::Refused { code: "AlreadyExists".into(), message },
        ApiError::Denied => Fault::Refused { code: "Denied".into(), message },
    }
}

fn observed<K: Kind>(object: &Object) -> Result<Observed<K>> {
    let phase = match object.going_until {
        Some(_) => Phase::Deleting("it is going".into()),
        None if Instant::now() < object.ready_from => Phase::Pending("it is starting".into()),
        None => Phase::Ready,
    };
    let observed = Observed::new(&object.id, K::deserialize(&object.settings)?);
    Ok(observed.tagged(object.tags.clone()).in_phase(phase))
}

/// A create call for the target, which a kind then adds to.
pub fn new_object<K: Kind>(target: &Target<K>) -> NewObject {
    NewObject {
        kind: K::INFO.noun,
        name: target.name.clone(),
        tags: target.tags.clone(),
        settings: mudeck_model::secret::revealed(&json!(target.spec)),
        ..NewObject::default()
    }
}

impl Client {
    async fn call<Reply: Send + 'static>(
        &self,
        action: &str,
        mode: Mode,
        request: impl Fn(&mut SimCloud) -> std::result::Result<Reply, ApiError>
        + Clone
        + Send
        + Sync
        + 'static,
    ) -> Result<Reply> {
        let process = (self.cx.system() as &dyn Any).downcast_ref::<Process>();
        let process = process.ok_or_else(|| Fault::Failed("this is no simulation".into()))?;
        let send = || async {
            let reply = process.send(action, mode != Mode::Read, request.clone()).await;
            reply.map_err(|error| classify(action, error))
        };
        self.cx.call(action, mode, &(), send).await
    }

    /// The objects of a kind that match, from one listing for all the steps that wait for it.
    pub async fn find<K: Kind>(
        &self,
        is_match: impl Fn(&Object) -> bool + Send,
    ) -> Result<Vec<Observed<K>>> {
        let action = format!("{}:List", K::INFO.noun);
        let list = self.call(&action, Mode::Read, |cloud| Ok(cloud.list(K::INFO.noun)));
        let all = self.cx.shared_read(&action, list).await?;
        all.iter().filter(|object| is_match(object)).map(observed).collect()
    }

    /// What has the target's id, or our tags for its address.
    pub async fn find_by_tags<K: Kind>(&self, target: &Target<K>) -> Result<Vec<Observed<K>>> {
        let has = |object: &Object, key, value: &str| {
            object.tags.get(key).is_some_and(|own| own == value)
        };
        self.find(|object| {
            target.id.as_ref() == Some(&object.id)
                || has(object, tags::DEPLOY, &self.cx.session.deploy.id)
                    && has(object, tags::PART, &target.address)
        })
        .await
    }

    pub async fn create(&self, new: NewObject) -> Result<String> {
        let action = format!("{}:Create", new.kind);
        self.call(&action, Mode::Create, move |cloud| cloud.create(new.clone())).await
    }

    /// A write that is safe to repeat.
    pub async fn change(
        &self,
        action: &str,
        id: &str,
        change: impl Fn(&mut Object) + Clone + Send + Sync + 'static,
    ) -> Result<()> {
        let id = id.to_owned();
        self.call(action, Mode::Write, move |cloud| cloud.change(&id, change.clone())).await
    }

    /// Gives an object all of the target's settings.
    pub async fn update<K: Kind>(&self, target: &Target<K>, observed: &Observed<K>) -> Result<()> {
        let (action, settings) = (format!("{}:Update", K::INFO.noun), new_object(target).settings);
        self.change(&action, &observed.id, move |object| object.settings = settings.clone()).await
    }

    pub async fn retag<K: Kind>(
        &self,
        observed: &Observed<K>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let (set, unset) = (set.clone(), unset.to_vec());
        let retag = move |object: &mut Object| {
            object.tags.extend(set.clone());
            object.tags.retain(|key, _| !unset.contains(key));
        };
        self.change(&format!("{}:Tag", K::INFO.noun), &observed.id, retag).await
    }

    pub async fn delete<K: Kind>(&self, observed: &Observed<K>) -> Result<()> {
        let (action, id) = (format!("{}:Delete", K::INFO.noun), observed.id.clone());
        match self.call(&action, Mode::Delete, move |cloud| cloud.delete(&id)).await {
            Err(fault) if fault.code() == NOT_FOUND => Ok(()),
            other => other,
        }
    }
}

/// For the `update` of a kind whose fields are all fixed, or that has none.
pub fn nothing_to_update() -> Result<()> {
    Err(Fault::Failed("none of its settings can be changed".into()))
}
