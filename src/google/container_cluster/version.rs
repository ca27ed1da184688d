//! Google upgrades clusters by itself, so a wanted version is the least that will do.

use serde_json::Value as Json;

fn numbers(version: &str) -> Vec<u64> {
    version
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .collect()
}

/// The wanted version if `running` is as new, else `running`.
pub fn observed(running: &str, wanted: &Json) -> Json {
    if wanted.as_str().is_some_and(|wanted| numbers(running) >= numbers(wanted)) {
        wanted.clone()
    } else {
        running.into()
    }
}
