//! The outputs that several of Google's types share.

use mudeck_model::Output;

/// The object's path in its API.
pub const LINK: Output = Output::internal("_link").handle();
/// A service account's address.
pub const EMAIL: Output = Output::public("email").handle();
/// A bucket's region or multi-region, in lower case.
pub const LOCATION: Output = Output::internal("_location");
