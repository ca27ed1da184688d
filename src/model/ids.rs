//! The identifiers that must not be mistaken for one another. Each is stored as plain text.

use crate::system::System;

/// Declares a type that is text underneath, and reads as `&str`.
macro_rules! text_type {
    ($(#[$attribute:meta])* $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(std::sync::Arc<str>);

        impl $name {
            /// Takes text that already is one of these, such as a tag's value, without checking it.
            pub fn from_stored(text: &str) -> Self {
                Self(text.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, other: &str) -> bool {
                *self.0 == *other
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, other: &&str) -> bool {
                *self.0 == **other
            }
        }

        impl From<&$name> for $name {
            fn from(other: &$name) -> Self {
                other.clone()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&*self.0, out)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&*self.0, out)
            }
        }
    };
}
pub(crate) use text_type;

text_type! {
    /// Names a deploy, such as `SHOP-DEV-2031040915-QK`. It is empty in a search across deploys.
    DeployId
}

text_type! {
    /// Names one cloud object from before its create call. It is the key of the object's record,
    /// the value of one of its tags, and the call's idempotency token.
    Token
}

text_type! {
    /// Names a kind of cloud object, as `CLOUD.KIND`.
    KindName
}

impl DeployId {
    /// An id names a folder and begins the names of cloud objects, so it allows few characters.
    pub fn parse(text: &str) -> Result<Self, String> {
        let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        let is_valid = (3..=100).contains(&text.len())
            && text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text.chars().all(is_allowed);
        if !is_valid {
            return Err("a deploy id is 3 to 100 letters, digits, `-` and `_`".to_owned());
        }
        Ok(Self::from_stored(&text.to_uppercase()))
    }

    /// A new id of the form `APP-ENV-YYYYMMDDHH-XX`.
    pub fn generate(appname: &str, environment: &str, system: &dyn System) -> Self {
        let letter = || char::from(b'A' + system.random_below(26) as u8);
        let mut seeds = std::iter::repeat_with(|| format!("{}{}", letter(), letter()));
        let seed = seeds.find(|seed| seed != "MU").unwrap_or_default();
        let hour = system.now().with_timezone(&chrono::Local).format("%Y%m%d%H");
        Self::from_stored(&format!("{appname}-{environment}-{hour}-{seed}").to_uppercase())
    }
}

impl Token {
    pub fn generate(system: &dyn System) -> Self {
        Self::from_stored(&system.uuid().simple().to_string())
    }

    /// Enough of it to tell two objects of one part apart.
    pub fn short(&self) -> String {
        self.chars().take(4).collect()
    }
}
