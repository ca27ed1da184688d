//! Values that must never reach a journal, a log or a screen.
//!
//! A secret is serialised inside a marker. So whatever shows or journals settings can find it at
//! any depth, whatever its field is called, and put its version in its place.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value as Json;

use crate::text::fingerprint;

const SECRET_MARKER: &str = "$mudeck:secret";
const SEALED_MARKER: &str = "$mudeck:sealed";
const VERSION_PREFIX: &str = "(hidden ";
const SEALED_VERSION: &str = "(secret)";

/// A secret whose version is a digest of its value, so that a change shows.
#[derive(Clone, PartialEq)]
pub enum Secret<T = String> {
    Value(T),
    /// Read back from a record, which has only the version.
    Version(String),
}

impl<T> Secret<T> {
    pub fn new(value: T) -> Self {
        Self::Value(value)
    }

    /// None for a secret that was read back from a record.
    pub fn expose(&self) -> Option<&T> {
        match self {
            Self::Value(value) => Some(value),
            Self::Version(_) => None,
        }
    }

    /// For the settings of a create or an update, which always have their values.
    pub fn exposed(&self) -> T
    where
        T: Clone + Default,
    {
        self.expose().cloned().unwrap_or_default()
    }
}

impl<T: Default> Default for Secret<T> {
    fn default() -> Self {
        Self::Value(T::default())
    }
}

impl<T> std::fmt::Debug for Secret<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(SEALED_VERSION)
    }
}

/// A secret that could be guessed from a digest, such as a password. It has no version, so it is
/// never compared, and a basket that holds one is stored only encrypted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sealed<T = String>(pub Secret<T>);

fn serialize_marked<T: Serialize, S: Serializer>(
    secret: &Secret<T>,
    marker: &str,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match secret {
        Secret::Value(value) => serializer.collect_map([(marker, value)]),
        Secret::Version(version) => serializer.serialize_str(version),
    }
}

impl<T: Serialize> Serialize for Secret<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_marked(self, SECRET_MARKER, serializer)
    }
}

impl<T: Serialize> Serialize for Sealed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_marked(&self.0, SEALED_MARKER, serializer)
    }
}

/// Reads a marked value, a bare one as an order has it, or a version as a record has it.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Secret<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Json::deserialize(deserializer)? {
            Json::String(text) if is_digest_version(&text) => Ok(Self::Version(text)),
            // The parser's own message would quote the value.
            json => T::deserialize(unmarked(&json).clone())
                .map(Self::Value)
                .map_err(|_| D::Error::custom("a secret has the wrong shape")),
        }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Sealed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Json::deserialize(deserializer)? {
            Json::String(text) if text == SEALED_VERSION => Ok(Self(Secret::Version(text))),
            json => Secret::deserialize(json).map(Self).map_err(D::Error::custom),
        }
    }
}

fn is_digest_version(text: &str) -> bool {
    let digest = text.strip_prefix(VERSION_PREFIX).and_then(|rest| rest.strip_suffix(')'));
    digest.is_some_and(|digest| digest.len() == 16 && hex::decode(digest).is_ok())
}

/// The version of a secret value.
pub fn version_of(value: &Json) -> String {
    format!("{VERSION_PREFIX}{})", fingerprint(value.to_string()))
}

/// The value inside a marker, or the value itself if it has none.
pub fn unmarked(value: &Json) -> &Json {
    value.get(SECRET_MARKER).or(value.get(SEALED_MARKER)).unwrap_or(value)
}

/// Rebuilds a value with each marked secret as `convert` gives it.
fn map_secrets(value: &Json, convert: &dyn Fn(&Json, bool) -> Json) -> Json {
    match value {
        Json::Object(fields) if fields.contains_key(SECRET_MARKER) => {
            convert(unmarked(value), false)
        }
        Json::Object(fields) if fields.contains_key(SEALED_MARKER) => {
            convert(unmarked(value), true)
        }
        Json::Object(fields) => {
            fields.iter().map(|(key, item)| (key.clone(), map_secrets(item, convert))).collect()
        }
        Json::Array(items) => items.iter().map(|item| map_secrets(item, convert)).collect(),
        other => other.clone(),
    }
}

/// Settings as they may be shown and journalled: each secret is replaced by its version.
pub fn concealed(settings: &Json) -> Json {
    map_secrets(settings, &|value, is_sealed| match value {
        Json::Null => Json::Null,
        _ if is_sealed => SEALED_VERSION.into(),
        _ if *value == "" => value.clone(),
        _ => version_of(value).into(),
    })
}

/// Settings with null in place of each secret.
pub fn without_secrets(settings: &Json) -> Json {
    map_secrets(settings, &|_, _| Json::Null)
}

/// Settings with their secrets in plain text, as an order holds them.
pub fn revealed(settings: &Json) -> Json {
    map_secrets(settings, &|value, _| value.clone())
}

fn any_marked(value: &Json, is_match: &dyn Fn(&str, &Json) -> bool) -> bool {
    match value {
        Json::Object(fields) => {
            fields.iter().any(|(key, item)| is_match(key, item) || any_marked(item, is_match))
        }
        Json::Array(items) => items.iter().any(|item| any_marked(item, is_match)),
        _ => false,
    }
}

/// Whether there is a `Secret` in these settings.
pub fn holds_secret(settings: &Json) -> bool {
    any_marked(settings, &|key, _| key == SECRET_MARKER)
}

/// Whether there is a `Sealed` with a value in these settings.
pub fn holds_sealed(settings: &Json) -> bool {
    any_marked(settings, &|key, value| key == SEALED_MARKER && !value.is_null())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn secret(text: &str) -> Secret {
        Secret::new(text.to_owned())
    }

    #[test]
    fn a_change_shows_at_any_depth_and_the_value_never_does() {
        let [old, new] =
            ["hunter2", "hunter3"].map(|text| concealed(&json!({"deep": [secret(text)]})));
        assert_ne!(old, new);
        assert!(!format!("{old}{new}{:?}", secret("hunter2")).contains("hunter"));
    }

    #[test]
    fn a_sealed_value_leaves_no_digest() {
        let settings = json!({"password": Sealed(secret("1234"))});
        assert_eq!(concealed(&settings), json!({"password": "(secret)"}));
        assert!(holds_sealed(&settings) && !holds_secret(&settings));
    }

    #[test]
    fn a_version_that_is_read_back_stays_the_same_version() {
        let version = concealed(&json!(secret("hunter2")));
        let read_back = Secret::<Vec<String>>::deserialize(&version).unwrap();
        assert_eq!(read_back.expose(), None);
        assert_eq!(concealed(&json!(read_back)), version);
    }

    #[test]
    fn an_order_holds_the_bare_value() {
        let stored = revealed(&json!(secret("hunter2")));
        assert_eq!(stored, "hunter2");
        assert_eq!(Secret::deserialize(&stored).unwrap(), secret("hunter2"));
    }
}
