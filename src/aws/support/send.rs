//! Sends the SDK's requests through the engine's one retry wrapper.

use std::error::Error;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;
use futures::future::BoxFuture;

use super::connection::Aws;
use super::errors::classify;
use mudeck_engine::{Call, Fault, Mode, Result};

macro_rules! send {
    ($mode:ident, $aws:expr, $request:expr) => {{
        let request = $request;
        let name = std::any::type_name_of_val(&request);
        $aws.send($mudeck_engine::Mode::$mode, name, &|| Box::pin(request.clone().send())).await
    }};
}

macro_rules! read {
    ($aws:expr, $request:expr) => {
        send!(Read, $aws, $request)
    };
}

/// A write that is safe to repeat.
macro_rules! change {
    ($aws:expr, $request:expr) => {
        send!(Write, $aws, $request)
    };
}

macro_rules! create {
    ($aws:expr, $request:expr) => {
        send!(Create, $aws, $request)
    };
}

/// Succeeds if the thing is already gone.
macro_rules! delete {
    ($aws:expr, $request:expr) => {
        $crate::support::Tolerate::found(send!(Delete, $aws, $request)).map(drop)
    };
}

/// The items of every page. One page that fails, fails the listing.
macro_rules! pages {
    ($aws:expr, $request:expr, $items:ident) => {
        pages!($aws, $request, $items, next_token => set_next_token)
    };
    ($aws:expr, $request:expr, $items:ident, $next:ident => $set:ident) => {{
        let (first, mut items, mut token) = ($request, Vec::new(), None);
        loop {
            let page = match read!($aws, first.clone().$set(token)) {
                Ok(page) => page,
                Err(fault) => break Err(fault),
            };
            items.extend_from_slice(page.$items());
            token = page.$next().filter(|next| !next.is_empty()).map(str::to_owned);
            if token.is_none() {
                break $mudeck_engine::Result::Ok(items);
            }
        }
    }};
}

/// Tags as the SDK's `$tag`, for the services that require both halves of one.
macro_rules! tag_list {
    ($tag:ty, $tags:expr) => {
        $tags
            .iter()
            .map(|(key, value)| <$tag>::builder().key(key).value(value).build().ok())
            .collect::<Option<Vec<_>>>()
    };
}

/// Sends each of a service's two tag calls, if it has anything to say.
macro_rules! retag {
    ($aws:expr, $set:ident => $tag:expr, $unset:ident => $untag:expr) => {{
        if !$set.is_empty() {
            change!($aws, $tag)?;
        }
        if !$unset.is_empty() {
            change!($aws, $untag)?;
        }
        Ok(())
    }};
}

type Request<'a, T, E> =
    dyn Fn() -> BoxFuture<'static, std::result::Result<T, SdkError<E, HttpResponse>>> + Sync + 'a;

impl Aws {
    pub async fn send<T, E>(
        &self,
        mode: Mode,
        builder: &str,
        request: &Request<'_, T, E>,
    ) -> Result<T>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        let action = action_of(builder);
        let mut call = Call::new(self.cx, &action, mode);
        loop {
            let keys = self.account.fresh_keys(self.cx).await?;
            let fault = match call
                .attempt(async { request().await.map_err(|error| classify(&action, &error)) })
                .await
            {
                Ok(output) => return Ok(output),
                Err(fault) => fault,
            };
            if let Fault::Expired(cause) = &fault {
                self.account.renew(self.cx, &keys, cause).await?;
            }
            call.back_off(fault).await?;
        }
    }
}

/// `ec2:CreateVpc`, from `aws_sdk_ec2::…::CreateVpcFluentBuilder`.
fn action_of(builder: &str) -> String {
    let service =
        match builder.trim_start_matches("aws_sdk_").split("::").next().unwrap_or_default() {
            "cloudwatchlogs" => "logs",
            "opensearch" => "es",
            "elasticloadbalancingv2" => "elasticloadbalancing",
            other => other,
        };
    let operation =
        builder.rsplit("::").next().unwrap_or_default().trim_end_matches("FluentBuilder");
    format!("{service}:{operation}")
}
