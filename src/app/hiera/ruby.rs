//! Values as Ruby reads them from YAML, and as it writes them into text.

use std::sync::LazyLock;

use regex::RegexSet;
use serde_json::Value as Json;

/// A way to write a number, and how to read what follows its sign.
type NumberForm = (&'static str, fn(sign: &str, digits: &str) -> Option<Json>);

/// YAML 1.1's numbers, as Ruby's Psych knows them. The first that matches holds.
const NUMBERS: [NumberForm; 6] = [
    (r"[0-9][0-9_]*(:[0-5]?[0-9]){1,2}(\.[0-9_]*)?", sexagesimal),
    (r"([0-9][0-9_,]*)?\.[0-9]*([eE][-+][0-9]+)?", |sign, digits| {
        format!("{sign}{digits}").parse().ok().map(float)
    }),
    ("0b[01_,]+", |sign, digits| whole(sign, digits.get(2..)?, 2)),
    ("0x[0-9a-fA-F_,]+", |sign, digits| whole(sign, digits.get(2..)?, 16)),
    ("0[0-7_,]*", |sign, digits| whole(sign, digits, 8)),
    ("[1-9]([_,]?[0-9])*", |sign, digits| whole(sign, digits, 10)),
];

#[expect(clippy::expect_used, reason = "the patterns are constants")]
static NUMBER_PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(NUMBERS.map(|(form, _)| format!("^[-+]?{form}$"))).expect("valid patterns")
});

/// What a scalar without quotes means. A symbol stays text.
pub fn scalar(text: &str) -> Json {
    match &*text.to_ascii_lowercase() {
        "" | "~" | "null" => Json::Null,
        "yes" | "true" | "on" => true.into(),
        "no" | "false" | "off" => false.into(),
        ".inf" | "+.inf" => float(f64::INFINITY),
        "-.inf" => float(f64::NEG_INFINITY),
        ".nan" => float(f64::NAN),
        _ => number(text).unwrap_or_else(|| text.into()),
    }
}

/// The name of the symbol that a scalar without quotes stands for.
pub fn symbol(text: &str) -> Option<&str> {
    text.strip_prefix(':').filter(|name| !name.is_empty() && !name.contains('\n'))
}

fn number(text: &str) -> Option<Json> {
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
    // Most text is no number, and need not wait for the patterns to compile.
    digits.strip_prefix(|first: char| first.is_ascii_digit() || first == '.')?;
    let (_, read) = NUMBERS[NUMBER_PATTERNS.matches(text).iter().next()?];
    read(sign, &digits.replace(['_', ','], ""))
}

/// None if it is too large for JSON.
fn whole(sign: &str, digits: &str, radix: u32) -> Option<Json> {
    let number = i128::from_str_radix(&format!("{sign}{digits}"), radix).ok()?;
    serde_json::Number::from_i128(number).map(Json::Number)
}

/// Psych takes the first part for hours even where there are only two, and signs that part alone.
fn sexagesimal(sign: &str, digits: &str) -> Option<Json> {
    let mut seconds = 0.0;
    for (part, unit) in format!("{sign}{digits}").split(':').zip([3600.0, 60.0, 1.0]) {
        seconds += part.parse::<f64>().ok()? * unit;
    }
    Some(if digits.contains('.') { float(seconds) } else { (seconds as i64).into() })
}

/// What JSON cannot hold becomes Ruby's word for it.
pub fn float(number: f64) -> Json {
    match number {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if number.is_nan() => "NaN".into(),
        _ => number.into(),
    }
}

/// Ruby's `to_s`.
pub fn as_text(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        other => inspect(other),
    }
}

fn inspect(value: &Json) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Json::Null => "nil".into(),
        Json::String(text) => quoted(text),
        Json::Number(number) if number.is_f64() => float_text(number.as_f64().unwrap_or_default()),
        Json::Array(items) => format!("[{}]", joined(items.iter().map(inspect).collect())),
        Json::Object(map) => {
            let pairs = map.iter().map(|(key, item)| format!("{}=>{}", quoted(key), inspect(item)));
            format!("{{{}}}", joined(pairs.collect()))
        }
        other => other.to_string(),
    }
}

/// Ruby escapes what JSON does, and whatever would begin an interpolation of its own.
fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace("#{", r"\#{").replace("#$", r"\#$").replace("#@", r"\#@")
}

fn float_text(number: f64) -> String {
    let text = format!("{number:?}");
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let point = if digits.contains('.') { "" } else { ".0" };
    format!("{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}
