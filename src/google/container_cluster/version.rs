//! Google upgrades clusters by itself, so a wanted version is the least that will do.

fn numbers(version: &str) -> Vec<u64> {
    version
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .collect()
}

/// The wanted version if `running` is as new, else `running`.
pub fn observed(running: &str, wanted: Option<&str>) -> String {
    wanted.filter(|wanted| numbers(running) >= numbers(wanted)).unwrap_or(running).to_owned()
}
