//! Takes out of a report whatever says whose account or machine it came from.

use anyhow::Result;
use regex::Regex;

/// Each pattern, and what stands for it.
const PATTERNS: [(&str, &str); 8] = [
    (r"\b(user|assumed-role|federated-user)/[\w+=,.@/-]+", "$1/CALLER"),
    (r"[\w.+-]+@[\w-]+(\.[\w-]+)+", "EMAIL"),
    (r"\b[0-9]{12}\b", "ACCOUNT"),
    (r"\bA[A-Z]{3}[A-Z0-9]{16,}\b", "KEY"),
    (r"\b[0-9]{1,3}(\.[0-9]{1,3}){3}\b", "ADDRESS"),
    (r"(https?://[^\s?]+)\?\S+", "$1"),
    (r"[A-Za-z0-9+=_]{40,}", "TOKEN"),
    (r"(^|\s)/\S+", "${1}PATH"),
];

/// A shorter name would be found inside other words.
const SHORTEST_NAME: usize = 3;

pub struct Redaction(Vec<(Regex, &'static str)>);

impl Redaction {
    /// `names` are taken out too, as whole words.
    pub fn of(names: &[String]) -> Result<Self> {
        let known = PATTERNS.iter().map(|(pattern, word)| (pattern.to_string(), *word));
        let names = names.iter().filter(|name| name.len() >= SHORTEST_NAME);
        let names = names.map(|name| (format!(r"(^|\b){}(\b|$)", regex::escape(name)), "NAME"));
        let all = known.chain(names).map(|(pattern, word)| Ok((Regex::new(&pattern)?, word)));
        Ok(Self(all.collect::<Result<_>>()?))
    }

    pub fn apply(&self, text: &str) -> String {
        let redact = |text: String, (pattern, word): &(Regex, &str)| {
            pattern.replace_all(&text, *word).into_owned()
        };
        self.0.iter().fold(text.to_owned(), redact)
    }
}
