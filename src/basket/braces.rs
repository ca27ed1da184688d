//! Finds what is written as a reference in text: `{{type/name.output}}` or `{{@app.output}}`.
//! Only the compiler knows whether a word is a type, and so whether that is one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static BRACES: LazyLock<Regex> = LazyLock::new(|| {
    let target = r"@([A-Za-z0-9][A-Za-z0-9_-]*)\.([^\s{}|]+)|([A-Za-z_]+)/([^\s{}|]+)";
    let filter = r"(?:\| *([a-z_]+) *)?";
    Regex::new(&format!(r"\{{\{{(!*) *(?:{target}) *{filter}\}}\}}")).expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Referent<'a> {
    /// `rest` is a name, and perhaps a dot and an output.
    Resource {
        type_name: &'a str,
        rest: &'a str,
    },
    App {
        app: &'a str,
        output: &'a str,
    },
}

#[derive(Clone, Debug)]
pub struct Braces<'a> {
    /// As it is written, braces included.
    pub whole: &'a str,
    pub range: Range<usize>,
    /// It begins with `{{!`, and stands for itself with one `!` fewer.
    pub is_escaped: bool,
    pub referent: Referent<'a>,
    /// The word after `|`.
    pub filter: Option<&'a str>,
}

pub fn find_braces(text: &str) -> Vec<Braces<'_>> {
    if !text.contains("{{") {
        return Vec::new();
    }
    let found = BRACES.captures_iter(text).map(|captures| {
        let group = |number| captures.get(number).map(|found| found.as_str());
        let referent = match group(2).zip(group(3)) {
            Some((app, output)) => Referent::App { app, output },
            None => Referent::Resource {
                type_name: group(4).unwrap_or_default(),
                rest: group(5).unwrap_or_default(),
            },
        };
        let whole = captures.get_match();
        let (is_escaped, filter) = (group(1) != Some(""), group(6));
        Braces { whole: whole.as_str(), range: whole.range(), is_escaped, referent, filter }
    });
    found.collect()
}

/// The text with each reference that `change` gives a value for replaced. None if there is none.
pub fn replace_braces(
    text: &str,
    mut change: impl FnMut(&Braces) -> Option<String>,
) -> Option<String> {
    let (mut changed, mut copied) = (String::new(), 0);
    for braces in find_braces(text).iter().filter(|braces| !braces.is_escaped) {
        let Some(value) = change(braces) else { continue };
        changed.extend([&text[copied..braces.range.start], &value]);
        copied = braces.range.end;
    }
    (copied > 0).then(|| changed + &text[copied..])
}
