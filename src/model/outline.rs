//! The few facts about an object that a list of resources shows.

use serde::{Deserialize, Serialize};

/// Each is empty where the object's kind has no such thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Such as the type of its machines.
    pub size: String,
    /// How many of that size there are, or the range.
    pub count: String,
    /// Its zone, or how many it spans.
    pub zone: String,
    pub page: Option<Page>,
}

/// Where people open it in a browser. Of a resource's several, the first in this order is shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Page {
    At(String),
    /// On this port of its resource's host name.
    Https(i32),
    Http(i32),
}

impl Outline {
    pub fn sized(size: impl Into<String>) -> Self {
        Self { size: size.into(), ..Self::default() }
    }

    /// A count of one goes without saying.
    pub fn times(self, count: impl Into<i64>) -> Self {
        let count = Some(count.into()).filter(|count| *count != 1);
        Self { count: count.map(|count| count.to_string()).unwrap_or_default(), ..self }
    }

    pub fn between(self, least: impl Into<i64>, most: impl Into<i64>) -> Self {
        match (least.into(), most.into()) {
            (least, most) if least == most => self.times(most),
            (least, most) => Self { count: format!("{least}-{most}"), ..self },
        }
    }

    pub fn in_zone(self, zone: &str) -> Self {
        Self { zone: zone.to_owned(), ..self }
    }

    /// It says nothing of fewer than two, whose zone it does not know.
    pub fn across(self, zones: usize) -> Self {
        if zones > 1 { Self { zone: format!("{zones} zones"), ..self } } else { self }
    }

    pub fn opened_at(self, page: Option<Page>) -> Self {
        Self { page, ..self }
    }
}

impl Page {
    pub fn at(url: Option<&str>) -> Option<Self> {
        url.map(|url| Self::At(url.to_owned()))
    }

    /// None for a protocol that no browser speaks.
    pub fn on(protocol: &str, port: i32) -> Option<Self> {
        match protocol.to_lowercase().as_str() {
            "https" => Some(Self::Https(port)),
            "http" => Some(Self::Http(port)),
            _ => None,
        }
    }

    pub fn url(&self, host: Option<&str>) -> Option<String> {
        Some(match self {
            Self::At(url) => url.clone(),
            Self::Https(443) => format!("https://{}", host?),
            Self::Https(port) => format!("https://{}:{port}", host?),
            Self::Http(80) => format!("http://{}", host?),
            Self::Http(port) => format!("http://{}:{port}", host?),
        })
    }
}
