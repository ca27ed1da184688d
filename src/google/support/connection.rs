//! Sends requests through the engine's one retry wrapper.

use std::sync::Arc;

use google_cloud_auth::credentials::Credentials;
use parking_lot::Mutex;
use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use serde_json::Value as Json;
use tokio::sync::OnceCell;

use super::credentials::{self, LOG_IN};
use super::errors::{STALE, Tolerate, classify};
use super::request::Request;
use super::values::Fields;
use mudeck_model::clock::minutes;
use mudeck_engine::{Call, Context, Fault, Mode, Result};
use mudeck_app::sandbox;
use mudeck_model::text::{is_loopback, root_cause};

struct Client {
    http: reqwest::Client,
    endpoint: Option<String>,
    /// None with a custom endpoint.
    credentials: Mutex<Option<Credentials>>,
    caller: String,
}

pub struct Google<'a> {
    pub cx: &'a Context,
    client: Arc<Client>,
}

impl Client {
    async fn open(cx: &Context) -> anyhow::Result<Self> {
        let home = cx.session.access.home.clone();
        let endpoint = match home.is_sandbox() {
            true => Some(
                tokio::task::spawn_blocking(move || sandbox::start(&home, &sandbox::DRONGO))
                    .await??
                    .url(),
            ),
            false => credentials::custom_endpoint(),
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

async fn exchange(action: &str, request: RequestBuilder) -> Result<Vec<u8>> {
    let lost = |error: reqwest::Error| {
        Fault::Uncertain(format!("{action}: {}", root_cause(&error.without_url())))
    };
    let reply = request.send().await.map_err(lost)?;
    let (status, body) = (reply.status(), reply.bytes().await.map_err(lost)?);
    if status.is_success() {
        return Ok(body.into());
    }
    Err(classify(
        action,
        status.as_u16(),
        &serde_json::from_slice::<Json>(&body).unwrap_or_default()["error"],
    ))
}

impl<'a> Google<'a> {
    pub async fn connect(cx: &'a Context) -> Result<Self> {
        let cell = cx.session.shared::<OnceCell<Result<Arc<Client>>>>(
            cx.site.profile.as_deref().unwrap_or_default(),
        );
        let client = cx
            .unless_stopped(cell.get_or_init(|| async { Ok(Arc::new(Client::open(cx).await?)) }))
            .await?
            .clone()?;
        Ok(Self { cx, client })
    }

    pub fn caller(&self) -> &str {
        &self.client.caller
    }

    pub fn endpoint(&self) -> Option<&str> {
        self.client.endpoint.as_deref()
    }

    /// `projects/ID`.
    pub fn project(&self) -> String {
        format!("projects/{}", self.cx.site.project)
    }

    pub async fn headers(&self) -> Result<HeaderMap> {
        let Some(credentials) = self.client.credentials.lock().clone() else {
            return Ok(HeaderMap::new());
        };
        credentials::headers(&credentials)
            .await
            .map_err(|error| Fault::Expired(format!("{error:#}")))
    }

    async fn once(&self, request: &Request) -> Result<Vec<u8>> {
        let mut built = self
            .client
            .http
            .request(request.method.clone(), request.url(self.endpoint()))
            .headers(self.headers().await?);
        if let Some((content_type, bytes)) = request.body.clone() {
            built = built
                .header(CONTENT_TYPE, content_type)
                .header(CONTENT_LENGTH, bytes.len())
                .body(bytes);
        }
        exchange(&request.action(), built).await
    }

    pub async fn send(&self, mode: Mode, request: &Request) -> Result<Json> {
        let action = request.action();
        let mut call = Call::new(self.cx, &action, mode);
        loop {
            match call.attempt(self.once(request)).await {
                Ok(body) if body.is_empty() => return Ok(Json::Null),
                Ok(body) => {
                    return serde_json::from_slice(&body).map_err(|_| {
                        Fault::Uncertain(format!("{action}: the answer is not JSON"))
                    });
                }
                Err(Fault::Expired(cause)) => {
                    self.renew(request, &cause).await?;
                    call.back_off(Fault::Expired(cause)).await?;
                }
                Err(fault) => call.back_off(fault).await?,
            }
        }
    }

    /// Returns once there are credentials that Google takes, for a read of the same path.
    async fn renew(&self, refused: &Request, cause: &str) -> Result<()> {
        let attempt = || async {
            if self.endpoint().is_none() {
                let (renewed, _) = credentials::load(self.cx.site.profile.as_deref()).await?;
                *self.client.credentials.lock() = Some(renewed);
            }
            match tokio::time::timeout(minutes(1), self.once(&refused.api.get(&refused.path))).await
            {
                Ok(Err(fault @ Fault::Expired(_))) => Err(fault),
                _ => Ok(()),
            }
        };
        if self.cx.unless_stopped(attempt()).await?.is_ok() {
            return Ok(());
        }
        self.cx
            .hold(format!("the Google credentials have expired ({cause}); {LOG_IN}"), attempt)
            .await
    }

    pub async fn read(&self, request: Request) -> Result<Json> {
        self.send(Mode::Read, &request).await
    }

    /// None if it is not there.
    pub async fn find(&self, request: Request) -> Result<Option<Json>> {
        self.read(request).await.found()
    }

    /// The items of every page. Compute's listings of all regions have theirs under `items/SCOPE/field`.
    pub async fn list(&self, request: Request, field: &str) -> Result<Vec<Json>> {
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
        read: Request,
        edit: impl Fn(&Json) -> Option<Request> + Sync,
    ) -> Result<()> {
        loop {
            let Some(write) = edit(&self.read(read.clone()).await?) else { return Ok(()) };
            match self.operate(Mode::Write, write).await {
                Err(fault) if fault.code() == STALE => {
                    self.cx.wait("something else changed it first").await?
                }
                done => return done.map(drop),
            }
        }
    }

    /// Uploads to an address that Google has signed, or with no `body` downloads. None where an emulator invented it.
    pub async fn transfer(&self, url: &str, body: Option<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        if self.endpoint().is_some_and(|endpoint| {
            is_loopback(endpoint) && !url.starts_with(&format!("{endpoint}/"))
        }) {
            return Ok(None);
        }
        let (action, mode) = if body.is_some() {
            ("storage:upload", Mode::Write)
        } else {
            ("storage:download", Mode::Read)
        };
        let mut call = Call::new(self.cx, action, mode);
        loop {
            let request = match body.clone() {
                Some(zip) => {
                    self.client.http.put(url).header(CONTENT_TYPE, "application/zip").body(zip)
                }
                None => self.client.http.get(url),
            };
            match call.attempt(exchange(action, request)).await {
                Ok(bytes) => return Ok(Some(bytes)),
                Err(fault) => call.back_off(fault).await?,
            }
        }
    }
}
