//! One profile's credentials: loading them, proving whose they are, and renewing them in mid-run.

use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use aws_sdk_sts::operation::get_caller_identity::builders::GetCallerIdentityFluentBuilder;
use mudeck_engine::{Context, Fault, Mode, Result};
use mudeck_model::clock::{minutes, seconds};
use mudeck_model::text::root_cause;
use parking_lot::Mutex;

use super::{AWS, Operation};

pub struct Account {
    pub id: String,
    /// The caller's ARN.
    pub identity: String,
    /// What the SDK's own files and variables say, with our credentials and no retries.
    pub config: SdkConfig,
    keys: Keys,
    renewal: tokio::sync::Mutex<()>,
}

/// Credentials that can be swapped under the clients that use them.
#[derive(Clone, Debug)]
struct Keys(Arc<Mutex<Credentials>>);

impl ProvideCredentials for Keys {
    fn provide_credentials<'a>(&'a self) -> future::ProvideCredentials<'a>
    where
        Self: 'a,
    {
        future::ProvideCredentials::ready(Ok(self.0.lock().clone()))
    }
}

impl Account {
    /// Reads the SDK's files afresh, and refuses any account but the one that the deploy is in.
    pub async fn open(cx: &Context) -> Result<Self> {
        let (config, credentials) = cx.unless_stopped(load(cx)).await??;
        let keys = Keys(Arc::new(Mutex::new(credentials)));
        let config = config
            .into_builder()
            .credentials_provider(SharedCredentialsProvider::new(keys.clone()))
            .identity_cache(aws_config::identity::IdentityCache::no_cache())
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .build();
        let (id, identity) = identify(cx, &config).await?;
        let accounts = cx.session.accounts();
        let recorded = accounts.get(cx.site.profile.as_deref().unwrap_or_default());
        if let Some(recorded) = recorded.filter(|recorded| **recorded != id) {
            let deploy = &cx.session.deploy.id;
            return Err(Fault::Failed(format!(
                "{deploy} is in account {recorded}, and these credentials are for {id}; choose \
                 others with --profile"
            )));
        }
        Ok(Self { id, identity, config, keys, renewal: Default::default() })
    }

    /// What keeps the credentials fresh for the attempts of one call.
    pub fn credentials_for_call<'a>(&'a self, cx: &'a Context) -> CallCredentials<'a> {
        CallCredentials { account: self, cx, last_used: Mutex::new(self.keys.0.lock().clone()) }
    }

    /// The credentials that the next call will use, renewed first if they are about to lapse.
    async fn fresh_keys(&self, cx: &Context) -> Result<Credentials> {
        let keys = self.keys.0.lock().clone();
        let soon = SystemTime::from(cx.system().now()) + seconds(10);
        if keys.expiry().is_some_and(|expiry| expiry < soon) {
            self.renew(cx, &keys, "their time is up").await?;
            return Ok(self.keys.0.lock().clone());
        }
        Ok(keys)
    }

    /// Returns once there are credentials that work. One caller looks for them, and the rest wait.
    async fn renew(&self, cx: &Context, stale: &Credentials, cause: &str) -> Result<()> {
        let _lock = cx.unless_stopped(self.renewal.lock()).await?;
        if *self.keys.0.lock() != *stale {
            return Ok(());
        }
        let renewed = match self.reopen(cx).await {
            Ok(renewed) => renewed,
            Err(Fault::Stopped) => return Err(Fault::Stopped),
            Err(_) => {
                let deploy = &cx.session.deploy.id;
                let reason = format!(
                    "the AWS credentials have expired ({cause}); log in again, or run `mudeck \
                     resume {deploy}` from a shell with new keys"
                );
                cx.hold(reason, || self.reopen(cx)).await?
            }
        };
        *self.keys.0.lock() = renewed;
        Ok(())
    }

    async fn reopen(&self, cx: &Context) -> Result<Credentials> {
        let again = Self::open(cx).await?;
        if again.id != self.id {
            return Err(Fault::Failed(format!(
                "the new credentials are for account {}, not {}",
                again.id, self.id
            )));
        }
        Ok(again.keys.0.lock().clone())
    }
}

/// An account's credentials, as one call uses them.
pub struct CallCredentials<'a> {
    account: &'a Account,
    cx: &'a Context,
    /// Those of the latest attempt. If the account's differ, another call has renewed them.
    last_used: Mutex<Credentials>,
}

#[async_trait]
impl mudeck_engine::Credentials for CallCredentials<'_> {
    async fn before_attempt(&self) -> Result<()> {
        let keys = self.account.fresh_keys(self.cx).await?;
        *self.last_used.lock() = keys;
        Ok(())
    }

    async fn renew(&self, cause: &str) -> Result<()> {
        let stale = self.last_used.lock().clone();
        self.account.renew(self.cx, &stale, cause).await
    }
}

/// Credentials that were loaded a moment ago, so that loading them again would not help.
struct JustLoaded;

#[async_trait]
impl mudeck_engine::Credentials for JustLoaded {
    async fn renew(&self, cause: &str) -> Result<()> {
        Err(Fault::Failed(format!("AWS refuses the credentials ({cause}); log in again")))
    }
}

/// The SDK's settings and the credentials for the site's profile, or for the sandbox.
async fn load(cx: &Context) -> Result<(SdkConfig, Credentials)> {
    let region = Region::new(cx.site.region.clone());
    if let Some(sandbox) = &cx.session.access.sandbox {
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(region)
            .endpoint_url(sandbox.endpoint(AWS).await?)
            .build();
        return Ok((config, Credentials::new("sandbox", "sandbox", None, None, "sandbox")));
    }
    let mut loader = aws_config::defaults(BehaviorVersion::latest()).region(region);
    let profile = cx.site.profile.as_ref().or(cx.session.access.profile.as_ref());
    if let Some(profile) = profile {
        // As for the AWS CLI, a profile that is named outranks keys in the environment.
        let provider_config =
            ProviderConfig::default().with_region(Some(Region::new(cx.site.region.clone())));
        let own = ProfileFileCredentialsProvider::builder()
            .configure(&provider_config)
            .profile_name(profile)
            .build();
        loader = loader.profile_name(profile).credentials_provider(own);
    }
    if let Some(keys) = &cx.session.access.keys {
        loader = loader.credentials_provider(Credentials::new(
            &keys.id,
            keys.secret.exposed(),
            None,
            None,
            "hiera.yaml",
        ));
    }
    let config = loader.load().await;
    let whose = profile.map_or_else(String::new, |profile| format!(" for the profile `{profile}`"));
    let missing = |cause| {
        Fault::Failed(format!(
            "no AWS credentials{whose}: {cause}; log in, pass --profile, or try --sandbox"
        ))
    };
    let provider =
        config.credentials_provider().ok_or_else(|| missing("none are configured".to_owned()))?;
    let credentials = tokio::time::timeout(minutes(1), provider.provide_credentials())
        .await
        .map_err(|_| missing("their source does not answer".to_owned()))?;
    Ok((config, credentials.map_err(|error| missing(root_cause(&error)))?))
}

/// The account's id, and the caller's ARN.
async fn identify(cx: &Context, config: &SdkConfig) -> Result<(String, String)> {
    let request = aws_sdk_sts::Client::new(config).get_caller_identity();
    let action = GetCallerIdentityFluentBuilder::ACTION;
    let caller = cx.call(action, Mode::Read, &JustLoaded, || request.clone().attempt()).await?;
    Ok((caller.account.unwrap_or_default(), caller.arn.unwrap_or_default()))
}
