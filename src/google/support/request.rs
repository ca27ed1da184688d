//! One call, before it is sent.

use bytes::Bytes;
use mudeck_engine::Class;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use serde_json::Value as Json;

/// One of Google's REST APIs.
#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Compute,
    Storage,
    Upload,
    Iam,
    Projects,
    Functions,
    Run,
    Container,
    Monitoring,
}

impl Api {
    /// The service, which is its host's first label, and what its paths begin with.
    fn root(self) -> (&'static str, &'static str) {
        match self {
            Self::Compute => ("compute", "compute/v1"),
            Self::Storage => ("storage", "storage/v1"),
            Self::Upload => ("storage", "upload/storage/v1"),
            Self::Iam => ("iam", "v1"),
            Self::Projects => ("cloudresourcemanager", "v1"),
            Self::Functions => ("cloudfunctions", "v2"),
            Self::Run => ("run", "v2"),
            Self::Container => ("container", "v1"),
            Self::Monitoring => ("monitoring", "v3"),
        }
    }

    pub fn call(self, method: Method, path: impl Into<String>) -> ApiRequest {
        ApiRequest {
            api: self,
            method,
            path: path.into(),
            query: Vec::new(),
            body: None,
            is_emptying: false,
        }
    }

    pub fn get(self, path: impl Into<String>) -> ApiRequest {
        self.call(Method::GET, path)
    }

    pub fn post(self, path: impl Into<String>, body: Json) -> ApiRequest {
        self.call(Method::POST, path).json(&body)
    }

    pub fn put(self, path: impl Into<String>, body: Json) -> ApiRequest {
        self.call(Method::PUT, path).json(&body)
    }

    pub fn patch(self, path: impl Into<String>, body: Json) -> ApiRequest {
        self.call(Method::PATCH, path).json(&body)
    }

    /// A POST that has no body.
    pub fn post_empty(self, path: impl Into<String>) -> ApiRequest {
        self.call(Method::POST, path).bytes("application/json", Vec::new())
    }

    pub fn delete(self, path: impl Into<String>) -> ApiRequest {
        self.call(Method::DELETE, path)
    }
}

#[derive(Clone)]
pub struct ApiRequest {
    pub(super) api: Api,
    pub(super) method: Method,
    pub(super) path: String,
    query: Vec<String>,
    /// With its content type.
    pub(super) body: Option<(String, Bytes)>,
    is_emptying: bool,
}

/// The class of a POST, by the last word of its path: a verb, or the collection that it adds to.
const POSTS: [(Class, &str); 4] = [
    (Class::Read, "getIamPolicy generateDownloadUrl generateUploadUrl"),
    (
        Class::Add,
        "addresses b clusters firewalls functions images instances networks nodePools routers \
         routes serviceAccounts subnetworks addAccessConfig enable resume start",
    ),
    (
        Class::Change,
        "o deleteAccessConfig setAutoscaling setIamPolicy setLabels setMachineType \
         setMaintenancePolicy setManagement setMetadata setResourceLabels setServiceAccount \
         setSize setTags",
    ),
    (Class::Stop, "stop"),
];

/// Outside text as one piece of a path or a query.
pub fn escape(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

impl ApiRequest {
    /// Adds a parameter to the query.
    pub fn with(mut self, parameter: &str, value: impl ToString) -> Self {
        self.query.push(format!("{parameter}={}", escape(&value.to_string())));
        self
    }

    /// Sets the body.
    pub fn bytes(self, content_type: &str, bytes: Vec<u8>) -> Self {
        Self { body: Some((content_type.to_owned(), bytes.into())), ..self }
    }

    fn json(self, body: &Json) -> Self {
        self.bytes("application/json", body.to_string().into_bytes())
    }

    pub(super) fn url(&self, endpoint: Option<&str>) -> String {
        let (service, prefix) = self.api.root();
        let base =
            endpoint.map_or_else(|| format!("https://{service}.googleapis.com"), str::to_owned);
        format!("{base}/{prefix}/{}?{}", self.path, self.query.join("&"))
            .trim_end_matches('?')
            .to_owned()
    }

    /// Says that this deletes what the deploy may not have written.
    pub fn emptying(self) -> Self {
        Self { is_emptying: true, ..self }
    }

    /// None for a request that nobody has classed, which is never sent.
    pub(super) fn class(&self) -> Option<Class> {
        let last_word = self.path.rsplit(['/', ':']).next()?;
        match self.method {
            Method::GET => Some(Class::Read),
            Method::PUT | Method::PATCH => Some(Class::Change),
            Method::DELETE if self.is_emptying => Some(Class::Empty),
            // Each of Google's firewalls is one rule of a set that is ours.
            Method::DELETE if self.path.contains("/global/firewalls/") => Some(Class::Change),
            Method::DELETE => Some(Class::Delete),
            Method::POST => {
                let has_it =
                    |(_, words): &(Class, &str)| words.split(' ').any(|it| it == last_word);
                POSTS.into_iter().find(has_it).map(|(class, _)| class)
            }
            _ => None,
        }
    }

    /// How journals and errors name it.
    pub(super) fn action(&self) -> String {
        format!("{}:{} {}", self.api.root().0, self.method, self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_classed_by_its_verb_and_an_unknown_verb_has_no_class() {
        let class = |verb| Api::Compute.post_empty(format!("zones/a/instances/web/{verb}")).class();
        assert_eq!([class("stop"), class("start")], [Some(Class::Stop), Some(Class::Add)]);
        assert_eq!(class("reset"), None);
        assert_eq!(Api::Storage.delete("b/site/o/a").emptying().class(), Some(Class::Empty));
    }
}
