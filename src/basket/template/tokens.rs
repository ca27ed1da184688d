//! Cuts the Ruby in a tag into words.

use std::sync::LazyLock;

use regex::Regex;

#[expect(clippy::expect_used, reason = "the pattern is a constant")]
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"#;
    let comments = r"#[^\n]*";
    let lists = r"%w\[[^\]]*\]|%w\([^)]*\)|%w[\[(]";
    let words = r"nil\?|parameter\?|[0-9]+(?:\.[0-9]+)?|\$?[A-Za-z0-9_]+";
    let operators = r"==|!=|<=|>=|\.\.\.?|&&|\|\|=?|\+=|::|\n|\S";
    Regex::new(&format!("(?s){strings}|{comments}|{lists}|{words}|{operators}"))
        .expect("a valid pattern")
});

/// The words and line ends, without the comments.
pub fn split(code: &str) -> Result<Vec<&str>, String> {
    let words = TOKEN.find_iter(code).map(|token| token.as_str());
    let checked = words.filter(|word| !word.starts_with('#')).map(|word| match word {
        // Going on would search the rest of the tag again for each one that follows.
        "\"" | "'" | "%w[" | "%w(" => Err(format!("the `{word}` in this tag is never closed")),
        _ => Ok(word),
    });
    checked.collect()
}

pub fn is_name(token: &str) -> bool {
    token
        .trim_start_matches('$')
        .starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
}
