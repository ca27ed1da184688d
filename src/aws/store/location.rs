//! Where a store is: `s3://BUCKET[/PREFIX]`.

use std::fmt;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub bucket: String,
    /// Empty, or ending in a slash.
    pub prefix: String,
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rest = text.trim().strip_prefix("s3://").ok_or("a store is s3://BUCKET[/PREFIX]")?;
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
        let is_bucket = (3..=63).contains(&bucket.len())
            && bucket.starts_with(is_plain)
            && bucket.ends_with(is_plain)
            && bucket.chars().all(|letter| is_plain(letter) || ".-".contains(letter));
        if !is_bucket {
            return Err("a bucket's name is 3 to 63 lower-case letters, digits, `.` and `-`".into());
        }
        // It goes into policies, where `*` and `$` have meanings.
        let is_folder = |name: &str| {
            name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.-".contains(letter))
                && !name.trim_matches('.').is_empty()
        };
        match prefix.trim_end_matches('/') {
            "" => Ok(Self { bucket: bucket.into(), prefix: String::new() }),
            prefix if prefix.len() <= 200 && prefix.split('/').all(is_folder) => {
                Ok(Self { bucket: bucket.into(), prefix: format!("{prefix}/") })
            }
            _ => Err("a prefix is up to 200 letters, digits, `_`, `.` and `-`, with `/` between \
                      its folders"
                .into()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(format!("s3://{}/{}", self.bucket, self.prefix).trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_has_one_spelling_and_nothing_that_a_policy_would_read() {
        let spelt = |text: &str| text.parse::<Location>().map(|it| it.to_string());
        assert_eq!(spelt(" s3://team/ ").unwrap(), "s3://team");
        assert_eq!(spelt("s3://team/a/B_1/").unwrap(), "s3://team/a/B_1");
        for wrong in ["team", "s3://", "s3://Team", "s3://team/*", "s3://team/a//b", "s3://team/.."]
        {
            assert!(spelt(wrong).is_err(), "{wrong}");
        }
    }
}
