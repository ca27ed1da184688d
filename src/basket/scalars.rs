//! Reads text as the number, flag, duration or address block that its key holds.

use std::time::Duration;

use ipnet::IpNet;
use mudeck_model::text::{fit, suggestion};

use super::node::Value;
use super::shape::Shape;

pub(super) fn scalar(text: &str, shape: &Shape) -> Result<Value, String> {
    let must_be = |rule: &str| format!("is `{}`, and must be {rule}", fit(text, 80));
    let number = || text.trim().replace('_', "").parse::<i64>().ok();
    match shape {
        Shape::Pattern(pattern, rule) if !pattern.is_match(text) => Err(must_be(rule)),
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

pub(super) fn parse_bool(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Bare seconds, or `90s`, `1m`, `2 hours`, `4 days`.
fn parse_seconds(text: &str) -> Option<i64> {
    text.trim().parse().ok().or_else(|| {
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
