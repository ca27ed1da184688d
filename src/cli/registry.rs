//! The clouds that this program has. Each lists its own types.

use std::sync::LazyLock;

use mudeck_app::sandbox::{DRONGO, MOTO, Program};
use mudeck_aws::AWS;
use mudeck_google::GOOGLE;
use mudeck_provider::Catalogue;

pub static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| Catalogue::new(&mudeck_aws::CLOUD, &[&mudeck_google::CLOUD]));

/// What stands in for each cloud in the sandbox.
pub const EMULATORS: [(&str, &Program); 2] = [(AWS, &MOTO), (GOOGLE, &DRONGO)];
