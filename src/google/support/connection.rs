//! Sends requests through the engine's one retry loop.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use google_cloud_auth::credentials::Credentials;
use mudeck_engine::Metered;
use mudeck_engine::{ApiAction, Class, Connect, Context, Fault, Mode, Result};
use mudeck_model::clock::minutes;
use mudeck_model::text::{is_loopback, root_cause};
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Body, StatusCode};
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use super::credentials::{self, LOG_IN};
use super::errors::{STALE, Tolerate, classify};
use super::request::ApiRequest;
use super::values::Fields;
use crate::GOOGLE;

/// How often a write may be called stale though nothing has changed, before that is a refusal.
const MOST_REFUSALS: u32 = 3;

/// What every step with the same credentials shares.
struct Client {
    http: reqwest::Client,
    endpoint: Option<String>,
    /// None with a custom endpoint.
    credentials: Mutex<Option<Credentials>>,
    caller: String,
}

/// A step's handle on Google Cloud.
pub struct Google {
    pub cx: Context,
    client: Arc<Client>,
}

impl Client {
    async fn open(cx: &Context) -> anyhow::Result<Self> {
        let endpoint = match &cx.session.access.sandbox {
            Some(sandbox) => Some(sandbox.endpoint(GOOGLE).await?),
            None => credentials::custom_endpoint(),
        };
        let (mut builder, mut client_credentials, mut caller) =
            (reqwest::Client::builder(), None, "nobody".to_owned());
        match &endpoint {
            Some(url) if is_loopback(url) => builder = builder.no_proxy(),
            Some(_) => {}
            None => {
                let name = cx.site.profile.as_deref();
                let remedy =
                    if name.is_some() { "put a service account's key file there" } else { LOG_IN };
                let loaded = credentials::load(name).await.map_err(|error| {
                    anyhow::anyhow!("no Google credentials: {error:#}; {remedy}")
                })?;
                (client_credentials, caller) = (Some(loaded.0), loaded.1);
            }
        }
        let http = builder.user_agent(concat!("mudeck/", env!("CARGO_PKG_VERSION"))).build()?;
        Ok(Self { http, endpoint, credentials: Mutex::new(client_credentials), caller })
    }
}

/// A body whose progress puts off its call's deadline.
pub(super) fn with_body(request: RequestBuilder, bytes: Bytes) -> RequestBuilder {
    request.header(CONTENT_LENGTH, bytes.len()).body(Body::wrap(Metered::new(Body::from(bytes))))
}

/// Sends one HTTP request, and sorts its failure. Storage answers a part of an upload with 308.
pub(super) async fn exchange(
    action: &str,
    request: RequestBuilder,
) -> Result<(HeaderMap, Vec<u8>)> {
    let lost = |error: reqwest::Error| {
        Fault::Uncertain(format!("{action}: {}", root_cause(&error.without_url())))
    };
    let reply = request.send().await.map_err(lost)?;
    let (status, headers) = (reply.status(), reply.headers().clone());
    let body = reply.bytes().await.map_err(lost)?;
    if status.is_success() || status == StatusCode::PERMANENT_REDIRECT {
        return Ok((headers, body.into()));
    }
    let body = serde_json::from_slice::<Json>(&body).unwrap_or_default();
    Err(classify(action, status.as_u16(), &body["error"]))
}

#[async_trait]
impl Connect for Google {
    async fn connect(cx: &Context) -> Result<Self> {
        let profile = cx.site.profile.as_deref().unwrap_or_default();
        let cell = cx.session.shared::<OnceCell<Result<Arc<Client>>>>(profile);
        let open = cell.get_or_init(|| async { Ok(Arc::new(Client::open(cx).await?)) });
        let client = cx.unless_stopped(open).await?.clone()?;
        Ok(Self { cx: cx.clone(), client })
    }
}

/// Renews the credentials that one request was refused with.
struct Renewal<'a> {
    google: &'a Google,
    refused: &'a ApiRequest,
}

impl Renewal<'_> {
    /// Loads the credentials again, and tries them on a read of the refused path.
    async fn reload(&self) -> Result<()> {
        let google = self.google;
        if google.endpoint().is_none() {
            let (renewed, _) = credentials::load(google.cx.site.profile.as_deref()).await?;
            *google.client.credentials.lock() = Some(renewed);
        }
        let probe = self.refused.api.get(&self.refused.path);
        match tokio::time::timeout(minutes(1), google.send_once(&probe)).await {
            Ok(Err(fault @ Fault::Expired(_))) => Err(fault),
            _ => Ok(()),
        }
    }
}

#[async_trait]
impl mudeck_engine::Credentials for Renewal<'_> {
    async fn renew(&self, cause: &str) -> Result<()> {
        let cx = &self.google.cx;
        if cx.unless_stopped(self.reload()).await?.is_ok() {
            return Ok(());
        }
        let reason = format!("the Google credentials have expired ({cause}); {LOG_IN}");
        cx.hold(reason, || self.reload()).await
    }
}

impl Google {
    /// Whose the credentials are.
    pub fn caller(&self) -> &str {
        &self.client.caller
    }

    /// The URL that stands in for all of Google's own, if one is set.
    pub fn endpoint(&self) -> Option<&str> {
        self.client.endpoint.as_deref()
    }

    /// `projects/ID`.
    pub fn project(&self) -> String {
        format!("projects/{}", self.cx.site.project)
    }

    /// The headers that authorise a request. There are none with a custom endpoint.
    pub async fn headers(&self) -> Result<HeaderMap> {
        let Some(credentials) = self.client.credentials.lock().clone() else {
            return Ok(HeaderMap::new());
        };
        credentials::headers(&credentials)
            .await
            .map_err(|error| Fault::Expired(format!("{error:#}")))
    }

    async fn send_once(&self, request: &ApiRequest) -> Result<(HeaderMap, Vec<u8>)> {
        let mut built = self
            .client
            .http
            .request(request.method.clone(), request.url(self.endpoint()))
            .headers(self.headers().await?);
        if let Some((content_type, bytes)) = request.body.clone() {
            built = with_body(built.header(CONTENT_TYPE, content_type), bytes);
        }
        exchange(&request.action(), built).await
    }

    /// Sends a request, with retries, and returns the headers and the body of its reply.
    pub(super) async fn call(
        &self,
        mode: Mode,
        request: &ApiRequest,
    ) -> Result<(HeaderMap, Vec<u8>)> {
        let (action, renewal) = (request.action(), Renewal { google: self, refused: request });
        let unknown =
            || Fault::Failed(format!("{action} was not sent: mudeck does not know what it does"));
        let classed = ApiAction { name: &action, class: request.class().ok_or_else(unknown)? };
        self.cx.call(classed, mode, &renewal, || self.send_once(request)).await
    }

    /// The same, for the body alone.
    pub async fn send(&self, mode: Mode, request: &ApiRequest) -> Result<Json> {
        let (_, body) = self.call(mode, request).await?;
        if body.is_empty() {
            return Ok(Json::Null);
        }
        serde_json::from_slice(&body)
            .map_err(|_| Fault::Uncertain(format!("{}: the answer is not JSON", request.action())))
    }

    pub async fn read(&self, request: ApiRequest) -> Result<Json> {
        self.send(Mode::Read, &request).await
    }

    /// None if it is not there.
    pub async fn find(&self, request: ApiRequest) -> Result<Option<Json>> {
        self.read(request).await.found()
    }

    /// The items of every page. Compute's listings of all regions have theirs under
    /// `items/SCOPE/field`.
    pub async fn list(&self, request: ApiRequest, field: &str) -> Result<Vec<Json>> {
        let (mut items, mut next) = (Vec::new(), request.clone());
        loop {
            let page = self.read(next).await?;
            let unread = ["unreachable", "unreachables", "missingZones"]
                .map(|field| page.texts(field))
                .concat();
            if !unread.is_empty() {
                return Err(Fault::Failed(format!(
                    "{}: Google cannot reach {} just now",
                    request.action(),
                    unread.join(", ")
                )));
            }
            let scopes = page["items"].as_object().into_iter().flat_map(|scopes| scopes.values());
            items.extend(scopes.chain([&page]).flat_map(|scope| scope.items(field)).cloned());
            match page.text("nextPageToken") {
                "" => return Ok(items),
                token => next = request.clone().with("pageToken", token),
            }
        }
    }

    /// Reads, and writes what `edit` makes of it, until nobody else has written in between.
    pub async fn revise(
        &self,
        read: ApiRequest,
        edit: impl Fn(&Json) -> Option<ApiRequest> + Sync,
    ) -> Result<()> {
        let (mut now, mut refusals) = (self.read(read.clone()).await?, 0);
        loop {
            let Some(write) = edit(&now) else { return Ok(()) };
            match self.write_and_wait(Mode::Write, write).await {
                Err(fault) if fault.code() == STALE => {
                    self.cx.wait("something else may have changed it first").await?;
                    let earlier = std::mem::replace(&mut now, self.read(read.clone()).await?);
                    // A read can lag behind another's write, but not for long.
                    refusals = if now == earlier { refusals + 1 } else { 0 };
                    if refusals == MOST_REFUSALS {
                        return Err(fault);
                    }
                }
                done => return done.map(drop),
            }
        }
    }

    pub(super) fn http(&self) -> &reqwest::Client {
        &self.client.http
    }

    /// Whether an emulator gave an address that is not its own, and so may be a stranger's.
    pub(super) fn is_invented(&self, url: &str) -> bool {
        self.endpoint().is_some_and(|endpoint| {
            is_loopback(endpoint) && !url.starts_with(&format!("{endpoint}/"))
        })
    }

    /// Uploads to an address that Google has signed, or with no `body` downloads. None where an
    /// emulator invented it.
    pub async fn transfer(&self, url: &str, body: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        if self.is_invented(url) {
            return Ok(None);
        }
        let body = body.map(Bytes::from);
        let (name, class, mode) = if body.is_some() {
            ("storage:upload", Class::Add, Mode::Write)
        } else {
            ("storage:download", Class::Read, Mode::Read)
        };
        let send = || {
            let http = &self.client.http;
            let request = match body.clone() {
                Some(zip) => with_body(http.put(url).header(CONTENT_TYPE, "application/zip"), zip),
                None => http.get(url),
            };
            exchange(name, request)
        };
        // The address holds its own signature, so there are no credentials to renew.
        self.cx.call(ApiAction { name, class }, mode, &(), send).await.map(|(_, body)| Some(body))
    }
}
