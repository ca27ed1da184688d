//! One profile's credentials: loading them, proving whose they are, and renewing them in mid-run.

use std::sync::Arc;
use std::time::SystemTime;

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider, future};
use parking_lot::Mutex;

use super::errors::classify;
use mudeck_model::clock::{minutes, seconds};
use mudeck_engine::{Call, Context, Fault, Mode, Result};
use mudeck_model::text::root_cause;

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
        let recorded = cx.session.accounts.get(cx.site.profile.as_deref().unwrap_or_default());
        if let Some(recorded) = recorded.filter(|recorded| **recorded != id) {
            let deploy = &cx.session.deploy.id;
            return Err(Fault::Failed(format!(
                "{deploy} is in account {recorded}, and these credentials are for {id}; choose others with --profile"
            )));
        }
        Ok(Self { id, identity, config, keys, renewal: Default::default() })
    }

    /// The credentials that the next call will use, renewed first if they are about to lapse.
    pub async fn fresh_keys(&self, cx: &Context) -> Result<Credentials> {
        let keys = self.keys.0.lock().clone();
        if keys.expiry().is_some_and(|expiry| expiry < SystemTime::now() + seconds(10)) {
            self.renew(cx, &keys, "their time is up").await?;
            return Ok(self.keys.0.lock().clone());
        }
        Ok(keys)
    }

    /// Returns once there are credentials that work. One caller looks for them, and the rest wait.
    pub async fn renew(&self, cx: &Context, stale: &Credentials, cause: &str) -> Result<()> {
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
                    "the AWS credentials have expired ({cause}); log in again, or run `mudeck resume {deploy}` from a shell with new keys"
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

async fn load(cx: &Context) -> Result<(SdkConfig, Credentials)> {
    let region = Region::new(cx.site.region.clone());
    if let Some(endpoint) = &cx.session.access.sandbox {
        let config = SdkConfig::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(region)
            .endpoint_url(endpoint)
            .build();
        return Ok((config, Credentials::new("sandbox", "sandbox", None, None, "sandbox")));
    }
    let mut loader = aws_config::defaults(BehaviorVersion::latest()).region(region);
    let profile = cx.site.profile.as_ref().or(cx.session.access.profile.as_ref());
    if let Some(profile) = profile {
        // As for the AWS CLI, a profile that is named outranks keys in the environment.
        let surroundings =
            ProviderConfig::default().with_region(Some(Region::new(cx.site.region.clone())));
        let own = ProfileFileCredentialsProvider::builder()
            .configure(&surroundings)
            .profile_name(profile)
            .build();
        loader = loader.profile_name(profile).credentials_provider(own);
    }
    if let Some(keys) = &cx.session.access.keys {
        loader = loader.credentials_provider(Credentials::new(
            &keys.id,
            &keys.secret,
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

async fn identify(cx: &Context, config: &SdkConfig) -> Result<(String, String)> {
    const ACTION: &str = "sts:GetCallerIdentity";
    let sts = aws_sdk_sts::Client::new(config);
    let mut call = Call::new(cx, ACTION, Mode::Read);
    loop {
        match call
            .attempt(async {
                sts.get_caller_identity().send().await.map_err(|error| classify(ACTION, &error))
            })
            .await
        {
            Ok(caller) => {
                return Ok((caller.account.unwrap_or_default(), caller.arn.unwrap_or_default()));
            }
            Err(Fault::Expired(cause)) => {
                return Err(Fault::Failed(format!(
                    "AWS refuses the credentials ({cause}); log in again"
                )));
            }
            Err(fault) => call.back_off(fault).await?,
        }
    }
}
