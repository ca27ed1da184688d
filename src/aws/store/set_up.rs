//! Plans what a place needs to be a store, and does it. It can be killed and repeated.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};
use aws_sdk_s3::types::CreateBucketConfiguration;
use mudeck_model::System;
use mudeck_model::failure::usage;
use mudeck_store::team::{Manifest, Objects, PROBES, SetUp};
use mudeck_store::{Cipher, KEY_VARIABLE, Unreachable};

use super::connection::{DEADLINE, NOT_IMPLEMENTED, code_of, unless};
use super::objects::S3Objects;
use super::policies::Policies;
use super::settings::{Setting, on_bucket, store_tag};

const NO_BUCKET: &str = "NoSuchBucket";

/// What is to wrap the store's data keys.
#[derive(Clone, Debug, PartialEq)]
pub enum KeyChoice {
    /// The key that the store has, or else a new one.
    Own,
    /// By its id, ARN or alias.
    Given(String),
    /// The key in the operators' variable.
    NoKms,
}

pub struct SetUpPlan {
    /// In words, in order.
    pub changes: Vec<String>,
    /// What the service cannot do.
    pub warnings: Vec<String>,
    has_bucket: bool,
    manifest: Option<Manifest>,
    key: KeyChoice,
}

pub struct StoreSetUp {
    objects: Arc<S3Objects>,
    store: SetUp,
}

fn unsupported(setting: Setting) -> String {
    format!("this service gives no way to {}; see to that yourself", setting.purpose())
}

impl StoreSetUp {
    pub fn new(objects: Arc<S3Objects>, system: Arc<dyn System>) -> Self {
        Self { store: SetUp::new(objects.clone(), system), objects }
    }

    /// None if the service lacks the setting.
    async fn has(&self, setting: Setting) -> Result<Option<bool>> {
        unless(self.store.retry(|| self.objects.has(setting)).await, &[NOT_IMPLEMENTED])
    }

    /// It only reads.
    pub async fn plan(&self, key: KeyChoice, operators_key: Option<&Cipher>) -> Result<SetUpPlan> {
        let (objects, location) = (&self.objects, &self.objects.location);
        let has_bucket = unless(self.has(Setting::Versioned).await, &[NO_BUCKET])?.is_some();
        let manifest = if has_bucket { self.store.manifest().await? } else { None };
        if has_bucket && manifest.is_none() {
            self.require_empty().await?;
        }
        let (mut changes, mut warnings) = (Vec::new(), Vec::new());
        let region = objects.connection.clients().await?.region.clone();
        if !has_bucket {
            changes.push(format!("create the bucket {} in {region}", location.bucket));
        }
        for setting in Setting::ALL {
            match if has_bucket { self.has(setting).await? } else { Some(false) } {
                Some(true) => {}
                Some(false) => changes.push(setting.purpose().to_owned()),
                None => warnings.push(unsupported(setting)),
            }
        }
        let key = match key {
            KeyChoice::Given(id) => {
                KeyChoice::Given(self.store.retry(|| objects.usable_key(&id)).await?)
            }
            other => other,
        };
        match (&manifest, &key) {
            (Some(manifest), _) => require_same_key(manifest, &key)?,
            (None, KeyChoice::Own) => {
                changes.push(format!("create a KMS key in {region}, for about $1 a month"));
            }
            (None, KeyChoice::NoKms) if operators_key.is_none() => {
                return Err(usage(format!(
                    "with --no-kms the team's secrets need a key; set {KEY_VARIABLE} to 32 random \
                     characters or more, and give that to everyone who steers"
                )));
            }
            (None, _) => {}
        }
        changes.extend(manifest.is_none().then(|| format!("make {location} a store")));
        Ok(SetUpPlan { changes, warnings, has_bucket, manifest, key })
    }

    /// Fails if a store's bucket has lost a setting. Returns what its service cannot do.
    pub async fn check(&self) -> Result<Vec<String>> {
        let (mut missing, mut warnings) = (Vec::new(), Vec::new());
        for setting in Setting::ALL {
            match self.has(setting).await? {
                Some(true) => {}
                // AWS encrypts every bucket, so one that is not is on a server that cannot.
                Some(false) if setting != Setting::Encrypted => missing.push(setting.purpose()),
                _ => warnings.push(unsupported(setting)),
            }
        }
        let (location, changes) = (&self.objects.location, missing.join("; "));
        ensure!(
            missing.is_empty(),
            "its bucket needs `mudeck store init {location}`, to {changes}"
        );
        Ok(warnings)
    }

    /// The store's rules would expire a stranger's old versions too.
    async fn require_empty(&self) -> Result<()> {
        let found = self.store.retry(|| self.objects.first_keys()).await?;
        match found.iter().find(|key| !key.is_empty() && !key.starts_with(PROBES)) {
            Some(key) => bail!(
                "{} is no store, and is not empty: it has {}; choose an empty prefix",
                self.objects.location,
                self.objects.locate(key)
            ),
            None => Ok(()),
        }
    }

    /// Returns the policies for the store's users, and what the service could not do.
    pub async fn apply(
        &self,
        plan: SetUpPlan,
        operators_key: Option<&Cipher>,
    ) -> Result<(Policies, Vec<String>)> {
        if !plan.has_bucket {
            self.store.retry(|| self.create_bucket()).await?;
        }
        // This comes first, so that a bucket which cannot be a store is left as it was.
        self.store.prove_conditional_writes().await?;
        let mut warnings = Vec::new();
        for setting in Setting::ALL {
            let is_given = match self.has(setting).await? {
                Some(false) => {
                    let given = self.store.retry(|| self.objects.give(setting)).await;
                    unless(given, &[NOT_IMPLEMENTED])?.is_some()
                }
                found => found.is_some(),
            };
            warnings.extend((!is_given).then(|| unsupported(setting)));
        }
        if plan.manifest.is_none() {
            let key = match plan.key {
                KeyChoice::Own => Some(self.own_key(plan.has_bucket).await?),
                KeyChoice::Given(key) => Some(key),
                KeyChoice::NoKms => None,
            };
            self.store.create_manifest(key, operators_key).await?;
        }
        let key = self.store.manifest().await?.and_then(|manifest| manifest.wrapping_key);
        let region = &self.objects.connection.clients().await?.region;
        Ok((Policies::of(&self.objects.location, region, key.as_deref()), warnings))
    }

    pub async fn prove_conditional_writes(&self) -> Result<()> {
        self.store.prove_conditional_writes().await
    }

    /// Returns once the bucket answers, which a new one may not do at once.
    async fn create_bucket(&self) -> Result<()> {
        let (objects, region) = (&self.objects, &self.objects.connection.clients().await?.region);
        let settings = CreateBucketConfiguration::builder()
            .set_location_constraint((region != "us-east-1").then(|| region.as_str().into()))
            .tags(store_tag()?)
            .build();
        let create = on_bucket!(
            objects,
            "s3:CreateBucket",
            create_bucket,
            create_bucket_configuration = settings.clone()
        );
        unless(create.await, &["BucketAlreadyOwnedByYou"])?;
        match objects.has(Setting::Versioned).await {
            Err(error) if code_of(&error) == NO_BUCKET => {
                Err(Unreachable(error.to_string()).into())
            }
            _ => Ok(()),
        }
    }

    /// The bucket is made before the key, so with a new bucket no earlier attempt made one.
    async fn own_key(&self, may_exist: bool) -> Result<String> {
        let may_exist = AtomicBool::new(may_exist);
        let find_or_create = || async {
            if may_exist.swap(true, Ordering::Relaxed)
                && let Some(key) = self.objects.find_key().await?
            {
                return Ok(key);
            }
            self.objects.create_key().await
        };
        let key = self.store.retry(find_or_create).await?;
        self.store.retry(|| self.objects.name_key(&key)).await.map(|()| key)
    }
}

fn require_same_key(manifest: &Manifest, choice: &KeyChoice) -> Result<()> {
    let own = manifest.wrapping_key.as_deref();
    let is_same = match choice {
        KeyChoice::Own => true,
        KeyChoice::Given(key) => own == Some(key),
        KeyChoice::NoKms => own.is_none(),
    };
    let own = own.unwrap_or(KEY_VARIABLE);
    ensure!(is_same, usage(format!("this store's secrets use {own}, and that cannot be changed")));
    Ok(())
}
