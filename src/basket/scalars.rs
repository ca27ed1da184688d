//! Reads text as the number, flag, duration or address block that its key holds.

use std::collections::BTreeSet;
use std::time::Duration;

use ipnet::IpNet;
use mudeck_model::text::{QUOTED_CELLS, is_plain, quoted, quoted_with, suggestion};

use super::node::Value;
use super::shape::{Pattern, Shape};

pub(super) fn scalar(text: &str, shape: &Shape) -> Result<Value, String> {
    let must_be = |rule: &str| format!("is {}, and must be {rule}", quoted(text));
    let number = || whole_number(text);
    match shape {
        Shape::Pattern(pattern, rule) if !pattern.is_match(text) => {
            let plain = decimal(text).filter(|_| pattern.is_numeric).map(|it| it.to_string());
            let plain = plain.filter(|plain| pattern.is_match(plain));
            plain.map(|plain| Value::Text(plain.into())).ok_or_else(|| {
                let is_long = pattern.is_over_a_bound(text.chars().count());
                let value = quoted_with(text, is_long, unseen_culprit(text, pattern));
                format!("is {value}, and must be {rule}")
            })
        }
        Shape::OneOf(choices) => {
            match choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)) {
                Some(choice) => Ok(Value::Text((*choice).into())),
                None => Err(must_be(&format!(
                    "one of {}{}",
                    choices.join(", "),
                    suggestion(text, choices.iter().copied())
                ))),
            }
        }
        Shape::Bool => parse_bool(text).map(Value::Bool).ok_or_else(|| must_be("true or false")),
        Shape::Int(least, most) => number()
            .filter(|number| (least..=most).contains(&number))
            .map(Value::Int)
            .ok_or_else(|| must_be(&format!("a whole number from {least} to {most}"))),
        Shape::IntOf(choices) => {
            number().filter(|number| choices.contains(number)).map(Value::Int).ok_or_else(|| {
                must_be(&format!(
                    "one of {}",
                    choices.iter().map(i64::to_string).collect::<Vec<_>>().join(", ")
                ))
            })
        }
        Shape::Seconds(least, most) => match parse_seconds(text) {
            None => Err(must_be("a duration in whole seconds, such as 90, 5m or 2 hours")),
            Some(seconds) if seconds > *most => {
                Err(must_be(&format!("at most {}", in_words(*most))))
            }
            Some(seconds) if seconds < *least => {
                Err(must_be(&format!("at least {}", in_words(*least))))
            }
            Some(seconds) => Ok(Value::Int(seconds)),
        },
        Shape::Cidr => match text.trim().parse::<IpNet>() {
            Ok(block) => Ok(Value::Text(block.trunc().to_string().into())),
            Err(_) => Err(must_be("an address block, such as 10.0.0.0/16 or 192.0.2.7/32")),
        },
        _ => Ok(Value::Text(text.into())),
    }
}

/// What is wrong with a text for this shape, in words that follow its key's name.
pub fn complaint(text: &str, shape: &Shape) -> Option<String> {
    scalar(text, shape).err()
}

/// A character that the pattern refuses, and that the quoted text would not show.
fn unseen_culprit(text: &str, pattern: &Pattern) -> Option<char> {
    /// Each character that is tried costs a match of the whole text.
    const LONGEST_SEARCHED: usize = 8192;
    let filler = text.chars().find(char::is_ascii_alphanumeric).unwrap_or('a');
    let is_refused = |it: &char| !pattern.is_match(&format!("{filler}{it}{filler}"));
    let searched = || text.chars().take(LONGEST_SEARCHED);
    searched().filter(|it| !is_plain(*it)).find(is_refused).or_else(|| {
        let cut_off: BTreeSet<_> = searched().skip(QUOTED_CELLS - 1).collect();
        let mends = |it: &char| pattern.is_match(&text.replace(*it, &filler.to_string()));
        cut_off.into_iter().filter(|it| is_plain(*it) && text.len() <= LONGEST_SEARCHED).find(mends)
    })
}

/// `1.5`, `.5`, `1e9` or `1_000`.
fn decimal(text: &str) -> Option<f64> {
    text.trim().replace('_', "").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Programs that write JSON often give 30 as `30.0`.
fn whole_number(text: &str) -> Option<i64> {
    /// Up to here, a float holds every whole number exactly.
    const EXACT: f64 = (1_u64 << 53) as f64;
    let of_decimal = || decimal(text).filter(|it| it.fract() == 0.0 && it.abs() < EXACT);
    text.trim().replace('_', "").parse().ok().or_else(|| of_decimal().map(|it| it as i64))
}

pub(super) fn parse_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Bare seconds, or `90s`, `1m`, `2 hours`, `4 days`.
fn parse_seconds(text: &str) -> Option<i64> {
    whole_number(text).or_else(|| {
        let duration: Duration =
            humantime::parse_duration(&text.to_lowercase().replace(' ', "")).ok()?;
        i64::try_from(duration.as_secs()).ok().filter(|_| duration.subsec_nanos() == 0)
    })
}

/// The same, for the command line.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const CENTURY: u64 = 100 * 365 * 86_400;
    let seconds = parse_seconds(text)
        .and_then(|seconds| u64::try_from(seconds).ok())
        .filter(|seconds| *seconds <= CENTURY);
    seconds
        .map(Duration::from_secs)
        .ok_or_else(|| "write a duration as 90s, 10m, 2h or 3d".to_owned())
}

fn in_words(seconds: i64) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (size, unit) = units
        .into_iter()
        .find(|(size, _)| seconds > 0 && seconds % size == 0)
        .unwrap_or((1, "second"));
    mudeck_model::text::count((seconds / size).unsigned_abs() as usize, unit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shape::{numeric, pattern};
    use crate::{Node, Span};

    #[test]
    fn a_number_is_read_however_it_is_spelt() {
        let capacity = numeric(r"[0-9]+(\.5)?", "a whole or half number");
        let version = pattern("[0-9]+", "a version");
        for (text, shape, read) in [
            ("30.0", Shape::IntOf(&[14, 30]), Some("30")),
            ("1e3", Shape::Int(1, 1000), Some("1000")),
            ("-2.00", Shape::Int(-5, 5), Some("-2")),
            ("1_200.0", Shape::Seconds(0, 9000), Some("1200")),
            ("0.50", capacity.clone(), Some("\"0.5\"")),
            ("2.0", capacity.clone(), Some("\"2\"")),
            ("0.25", capacity, None),
            ("8.0", version, None),
            ("30.5", Shape::Int(1, 100), None),
            ("inf", Shape::Int(1, i64::MAX), None),
            ("1e300", Shape::Int(1, i64::MAX), None),
        ] {
            let json = |value| Node::new(value, Span::START).to_json().to_string();
            assert_eq!(scalar(text, &shape).ok().map(json).as_deref(), read, "{text}");
        }
    }

    #[test]
    fn a_refusal_says_what_the_quoted_value_does_not_show() {
        let (short, long) = (pattern("[a-z]{1,20}", "short"), pattern("[a-z]{1,200}", "long"));
        let late_mark = format!("{}!", "a".repeat(150));
        for (text, shape, words) in [
            (&*"a".repeat(21), &short, "a` (21 characters), and must be short"),
            (&"a".repeat(201), &long, "a…` (201 characters), and must be long"),
            (&late_mark, &long, "(151 characters; character 151 is `!`)"),
            ("web ", &short, "`web ` (a space at its end),"),
            (" web", &short, "` web` (a space at its start),"),
            ("a\u{a0}b", &short, "(character 2 is a no-break space, U+00A0)"),
            ("ab\u{200b}", &short, "(character 3 is the invisible U+200B)"),
            ("\u{430}pp", &short, "U+0430, which is not ASCII)"),
            ("web\n", &short, "(character 4 is a line break)"),
            ("tcp\x07", &Shape::OneOf(&["tcp"]), "(character 4 is the control character U+0007)"),
            ("", &short, "is empty, and must be short"),
            ("a!", &short, "is `a!`, and must be short"),
        ] {
            let said = complaint(text, shape).unwrap();
            assert!(said.contains(words), "{said}");
        }
    }
}
