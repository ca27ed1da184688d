//! Says why the SDK cannot use `~/.aws/config` and `~/.aws/credentials`. It takes a mistake in
//! either to mean that both are empty.

use aws_config::profile;
use aws_types::os_shim_internal::{Env, Fs};
use futures::FutureExt;
use mudeck_model::text::root_cause;

/// The file, the line and the SDK's reason, which never quotes that line.
pub fn mistake() -> Option<String> {
    let (files, variables, usual) = (Fs::real(), Env::real(), Default::default());
    // The SDK reads these files without yielding.
    let error = profile::load(&files, &variables, &usual, None).now_or_never()?.err()?;
    let reason = root_cause(&error).lines().map(str::trim).collect::<Vec<_>>().join(" ");
    Some(reason.replacen("error parsing", "the AWS SDK cannot parse", 1))
}
