//! A file that is passed on as it is. A basket's files are stored as text, so one that is not text
//! is held as a data URL.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};

const DATA_URL: &str = "data:application/octet-stream;base64,";

/// Text keeps its line endings. Its byte order mark is dropped, since a script cannot begin with
/// one.
pub(super) fn encode(bytes: &[u8]) -> String {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') && !is_binary(&text) => text.into_owned(),
        _ => format!("{DATA_URL}{}", BASE64_STANDARD.encode(bytes)),
    }
}

pub fn is_binary(held: &str) -> bool {
    held.starts_with(DATA_URL)
}

/// The bytes that are to be passed on.
pub fn bytes_of(held: &str) -> Cow<'_, [u8]> {
    let binary = held.strip_prefix(DATA_URL).and_then(|data| BASE64_STANDARD.decode(data).ok());
    binary.map_or(Cow::Borrowed(held.as_bytes()), Cow::Owned)
}

/// The text as every other file of a basket is read.
pub fn with_unix_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
