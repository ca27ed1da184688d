//! Hides the secrets in a script, a template or a basket that is about to be shown.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex, RegexBuilder};

const HIDDEN: &str = "(secret)";
/// Shorter text would be hidden wherever it happens to occur.
const SHORTEST: usize = 4;
/// From this length, a secret is hidden even inside a longer word.
const DISTINCTIVE: usize = 8;
const SECRET_WORD: &str =
    "(?i-u:passw|passphrase|pwd|secret|token|(?:api|access|private)[_-]?key|[_-]pass|[_-]pw)";

#[expect(clippy::expect_used, reason = "the patterns are constants")]
static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let assigned = format!(r#"{SECRET_WORD}[A-Za-z0-9_.-]*(?:["']? *= *|["']: *|: +)"#);
    let leads = format!(r"{assigned}|--password[ =]|Bearer ");
    let value = r#""[^"\n]*"|'[^'\n]*'|[^\s,]*[^\s,}]"#;
    let with_value = format!(r"({leads})({value})|(://[^\s:/@]+:)([^\s@/]+)@");
    let key = r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.*?)(-----END|\z)";
    [SECRET_WORD, &with_value, key].map(|pattern| Regex::new(pattern).expect("a valid pattern"))
});

pub fn names_a_secret(name: &str) -> bool {
    PATTERNS[0].is_match(name)
}

/// It keeps each line where it is, so that a diff of the real texts can show the masked ones.
pub struct Mask {
    known: Option<Regex>,
    is_on: bool,
}

impl Mask {
    pub const NOTHING: Self = Self { known: None, is_on: false };

    /// It hides these values, and whatever else is written as a password usually is.
    pub fn new(secrets: &BTreeSet<String>) -> Self {
        let lines = secrets.iter().flat_map(|secret| secret.lines()).map(str::trim);
        let mut lines: Vec<_> = lines.filter(|line| line.len() >= SHORTEST).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        let pattern = Vec::from_iter(lines.iter().map(|line| regex::escape(line))).join("|");
        let known = RegexBuilder::new(&pattern).size_limit(usize::MAX).build().ok();
        Self { known: known.filter(|_| !lines.is_empty()), is_on: true }
    }

    pub fn apply(&self, text: &str) -> String {
        if !self.is_on {
            return text.to_owned();
        }
        let [_, with_value, private_key] = &*PATTERNS;
        let text = private_key.replace_all(text, |found: &Captures| {
            let hide =
                |line: &str| if line.trim().is_empty() { line.to_owned() } else { HIDDEN.into() };
            let body: Vec<_> = found[2].split('\n').map(hide).collect();
            format!("{}{}{}", &found[1], body.join("\n"), &found[3])
        });
        let text = self.without_known(&text);
        with_value.replace_all(&text, hide_value).into_owned()
    }

    /// A parameter's value.
    pub fn value_of(&self, name: &str, value: &str) -> String {
        if self.is_on && names_a_secret(name) { HIDDEN.into() } else { self.apply(value) }
    }

    fn without_known(&self, text: &str) -> String {
        let Some(known) = &self.known else { return text.to_owned() };
        let hide = |found: &Captures| {
            let (range, word) = (found.get_match().range(), &found[0]);
            let is_inside_word = text[..range.start].ends_with(char::is_alphanumeric)
                || text[range.end..].starts_with(char::is_alphanumeric);
            if is_inside_word && word.len() < DISTINCTIVE { word } else { HIDDEN }.to_owned()
        };
        known.replace_all(text, hide).into_owned()
    }
}

/// A value that only says where the secret comes from stays.
fn hide_value(found: &Captures) -> String {
    let (lead, value, end) = match found.get(1) {
        Some(lead) => (lead.as_str(), &found[2], ""),
        None => (&found[3], &found[4], "@"),
    };
    let bare = value.trim_matches(['"', '\'']);
    let is_literal = value.starts_with('\'') && bare.starts_with('$');
    let is_pointer =
        ["$", "<%", "{", "[", "!Ref", "!Sub", HIDDEN].iter().any(|it| bare.starts_with(it));
    let stays = is_pointer && !is_literal || ["", "true", "false", "|", ">"].contains(&bare);
    format!("{lead}{}{end}", if stays { value } else { HIDDEN })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_and_lines_stay_where_they_are() {
        let mask = Mask::new(&["hunter2".to_owned(), "long-known-value".to_owned()].into());
        for (text, shown) in [
            ("login hunter2 hunter22", "login (secret) hunter22"),
            ("mysql -plong-known-value", "mysql -p(secret)"),
            ("export DB_PASSWORD='a b' X=1", "export DB_PASSWORD=(secret) X=1"),
            (r#"{"ApiKey": "k", "Size": 1}"#, r#"{"ApiKey": (secret), "Size": 1}"#),
            ("git clone https://me:pw@host/x", "git clone https://me:(secret)@host/x"),
            (
                "-----BEGIN PRIVATE KEY-----\nAA\nBB\n-----END",
                "-----BEGIN PRIVATE KEY-----\n(secret)\n(secret)\n-----END",
            ),
        ] {
            assert_eq!(mask.apply(text), shown);
        }
        for text in ["TOKEN=$(curl x)", "PASSWORD={{secret/db}}", "arn:aws:secretsmanager:x"] {
            assert_eq!(mask.apply(text), text);
        }
    }
}
