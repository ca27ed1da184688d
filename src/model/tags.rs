//! The tags that prove ownership. Their keys and values are a stored format.

use std::collections::BTreeMap;

use crate::text::fingerprint;

pub type Tags = BTreeMap<String, String>;

pub const RESERVED_PREFIX: &str = "MU-";
pub const DEPLOY: &str = "MU-ID";
pub const APP: &str = "MU-APP";
pub const ENVIRONMENT: &str = "MU-ENV";
pub const OWNER: &str = "MU-MASTER-ID";
pub const PART: &str = "MU-PART";
pub const TOKEN: &str = "MU-TOKEN";
pub const PROTECT: &str = "MU-PROTECT";
pub const EXPIRES: &str = "MU-EXPIRES";
pub const RETAIN: &str = "MU-RETAIN";
pub const WRITER: &str = "MU-WRITER";
/// On what holds a team's store, which no deploy may adopt or delete.
pub const STORE: &str = "MU-STORE";
pub const HANDLE: &str = "MU-HANDLE";
pub const HOST: &str = "MU-MASTER-NAME";
pub const USER: &str = "MU-OWNER";
pub const NAME: &str = "Name";

pub fn is_portable(character: char) -> bool {
    character.is_alphanumeric() || " _.:/=+-@".contains(character)
}

/// Text in the characters and length that every service takes, still distinct from other text.
pub fn portable(text: &str) -> String {
    let kept: String = text
        .chars()
        .take(230)
        .map(|letter| if is_portable(letter) { letter } else { '_' })
        .collect();
    if kept == text { kept } else { format!("{kept}+{}", fingerprint(text)) }
}
