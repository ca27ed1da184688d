//! A step's handle on AWS: its account, and a client for each service in its region.

use std::sync::{Arc, OnceLock};

use aws_config::Region;
use aws_config::retry::RetryConfig;
use aws_types::service_config::ServiceConfigKey;
use tokio::sync::OnceCell;

use super::account::Account;
use super::arn;
use mudeck_engine::{Context, Result};

pub struct Aws<'a> {
    pub cx: &'a Context,
    pub(super) account: Arc<Account>,
    clients: Arc<Clients>,
}

impl<'a> Aws<'a> {
    pub async fn connect(cx: &'a Context) -> Result<Self> {
        let opened = cx
            .session
            .shared::<OnceCell<Arc<Account>>>(cx.site.profile.as_deref().unwrap_or_default());
        let account =
            opened.get_or_try_init(async || Account::open(cx).await.map(Arc::new)).await?.clone();
        Ok(Self { cx, account, clients: cx.session.shared(&format!("{:?}", cx.site)) })
    }

    pub fn account(&self) -> &str {
        &self.account.id
    }

    pub fn identity(&self) -> &str {
        &self.account.identity
    }

    /// The URL that stands in for EC2's own, whichever of the SDK's settings names it.
    pub fn custom_endpoint(&self) -> Option<String> {
        let config = &self.account.config;
        let key = ServiceConfigKey::builder()
            .service_id("EC2")
            .env("AWS_ENDPOINT_URL")
            .profile("endpoint_url")
            .build()
            .ok()?;
        config
            .service_config()
            .and_then(|settings| settings.load_config(key))
            .or(config.endpoint_url().map(str::to_owned))
    }

    pub fn region(&self) -> &str {
        &self.cx.site.region
    }

    pub fn deploy_id(&self) -> &str {
        &self.cx.session.deploy.id
    }

    pub fn arn(&self, service: &str, resource: &str) -> String {
        arn::build(service, self.region(), self.account(), resource)
    }

    /// For a name that may begin with the deploy id: a prefix that one listing can serve them all by.
    pub fn listing_prefix<'n>(&'n self, name: &'n str) -> &'n str {
        if name.starts_with(self.deploy_id()) && !self.deploy_id().is_empty() {
            self.deploy_id()
        } else {
            name
        }
    }
}

macro_rules! clients {
    ($($service:ident: $sdk:ident,)*) => {
        #[derive(Default)]
        struct Clients {
            $($service: OnceLock<$sdk::Client>,)*
        }

        impl Aws {
            $(pub fn $service(&self) -> &$sdk::Client {
                self.clients.$service.get_or_init(|| {
                    let config = $sdk::config::Builder::from(&self.account.config).region(Region::new(self.region().to_owned()));
                    // The engine retries, since only it knows what is safe to repeat. This is set on
                    // each client because DynamoDB's overrides the shared setting.
                    $sdk::Client::from_conf(config.retry_config(RetryConfig::disabled()).build())
                })
            })*
        }
    };
}

clients! {
    acm: aws_sdk_acm,
    balancers: aws_sdk_elasticloadbalancingv2,
    classic: aws_sdk_elasticloadbalancing,
    cloudtrail: aws_sdk_cloudtrail,
    cloudwatch: aws_sdk_cloudwatch,
    dynamodb: aws_sdk_dynamodb,
    ec2: aws_sdk_ec2,
    iam: aws_sdk_iam,
    lambda: aws_sdk_lambda,
    logs: aws_sdk_cloudwatchlogs,
    route53: aws_sdk_route53,
    s3: aws_sdk_s3,
    search: aws_sdk_opensearch,
    sns: aws_sdk_sns,
    sqs: aws_sdk_sqs,
    ssm: aws_sdk_ssm,
    stacks: aws_sdk_cloudformation,
}
