//! The versions of a store's engine.

/// Its runs of digits, by which versions are ordered.
pub fn numbers(version: &str) -> Vec<u64> {
    version
        .split(|letter: char| !letter.is_ascii_digit())
        .filter_map(|run| run.parse().ok())
        .collect()
}

/// Whether a version is the written one, or one of those that it stands for, as 16 does for 16.4.
pub fn is_within(version: &str, written: &str) -> bool {
    version.strip_prefix(written).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether two versions have their first `length` numbers in common.
pub fn is_same_major(one: &str, other: &str, length: usize) -> bool {
    numbers(one).iter().take(length).eq(numbers(other).iter().take(length))
}

/// The version to compare with the wanted one. AWS raises minor versions by itself.
pub fn as_compared(
    have: Option<String>,
    want: Option<&String>,
    major_length: usize,
) -> Option<String> {
    let serves = |(have, want): &(&String, &String)| {
        is_within(have, want)
            || is_same_major(have, want, major_length) && numbers(have) > numbers(want)
    };
    have.as_ref().zip(want).filter(serves).map(|(_, want)| want.clone()).or(have)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_later_minor_of_the_same_major_serves() {
        for (have, want, major_length, compared) in [
            ("16.10", "16.4", 1, "16.4"),
            ("16.4", "16.10", 1, "16.4"),
            ("17.1", "16.4", 1, "17.1"),
            ("8.4.3", "8.0.40", 2, "8.4.3"),
            ("6.2.6", "6.x", 1, "6.x"),
            ("7.1.0", "7.1", 1, "7.1"),
            ("8.0.mysql_aurora.3.10.0", "8.0.mysql_aurora.3.08.2", 2, "8.0.mysql_aurora.3.08.2"),
        ] {
            let seen = as_compared(Some(have.into()), Some(&want.to_owned()), major_length);
            assert_eq!(seen.as_deref(), Some(compared), "{have} for {want}");
        }
    }
}
