//! What is done to a request on its way out of the SDK, or to a reply on its way in.

use std::fmt::Debug;
use std::net::Ipv4Addr;
use std::sync::Arc;

use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::interceptors::Intercept;
use aws_smithy_runtime_api::client::interceptors::context::{
    BeforeDeserializationInterceptorContextRef, BeforeTransmitInterceptorContextMut,
};
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::runtime_components::RuntimeComponents;
use aws_smithy_types::body::SdkBody;
use aws_smithy_types::config_bag::ConfigBag;
use mudeck_engine::Metered;
use parking_lot::Mutex;

/// Lets the engine see that a large request is still moving.
#[derive(Debug)]
pub struct MeterBody;

impl Intercept for MeterBody {
    fn name(&self) -> &'static str {
        "MeterBody"
    }

    fn modify_before_transmit(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let request = context.request_mut();
        let body = request.take_body();
        *request.body_mut() = SdkBody::from_body_1_x(Metered::new(body));
        Ok(())
    }
}

/// S3 Control puts the account's id before its host's name, which makes nonsense of an endpoint
/// that is given as an address.
#[derive(Debug)]
pub struct KeepAddress;

impl Intercept for KeepAddress {
    fn name(&self) -> &'static str {
        "KeepAddress"
    }

    fn modify_before_signing(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let bare = context.request().uri().split_once("://").and_then(|(scheme, rest)| {
            let (_, rest) = rest.split_once('.')?;
            rest.split([':', '/']).next()?.parse::<Ipv4Addr>().ok()?;
            Some(format!("{scheme}://{rest}"))
        });
        Ok(bare.map_or(Ok(()), |uri| context.request_mut().set_uri(uri))?)
    }
}

/// The SDK gives no length for a PUT that has no body, such as one of a canned ACL, and a server
/// may answer that with 411.
#[derive(Debug)]
pub struct StateEmptyBody;

impl Intercept for StateEmptyBody {
    fn name(&self) -> &'static str {
        "StateEmptyBody"
    }

    fn modify_before_transmit(
        &self,
        context: &mut BeforeTransmitInterceptorContextMut<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let request = context.request_mut();
        let is_empty = request.method() == "PUT" && request.body().content_length() == Some(0);
        if is_empty && !request.headers().contains_key("content-length") {
            request.headers_mut().insert("content-length", "0");
        }
        Ok(())
    }
}

/// Keeps something from a reply that the SDK's own output leaves out.
#[derive(Clone, Debug)]
pub struct ReadReply<T> {
    read: fn(&HttpResponse) -> Option<T>,
    found: Arc<Mutex<Option<T>>>,
}

impl<T> ReadReply<T> {
    pub fn new(read: fn(&HttpResponse) -> Option<T>) -> Self {
        Self { read, found: Arc::default() }
    }

    pub fn take(&self) -> Option<T> {
        self.found.lock().take()
    }
}

impl<T: Debug + Send> Intercept for ReadReply<T> {
    fn name(&self) -> &'static str {
        "ReadReply"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        *self.found.lock() = (self.read)(context.response());
        Ok(())
    }
}
