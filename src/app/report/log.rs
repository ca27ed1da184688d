//! How a line of a log looks.

use serde::Deserialize;
use serde_json::Value as Json;

use super::line::Tone;

/// The fields in which the usual logging libraries put a line's level.
#[derive(Deserialize)]
struct Levelled {
    #[serde(alias = "Level")]
    level: Option<Json>,
    severity: Option<Json>,
    levelname: Option<Json>,
    #[serde(rename = "log.level")]
    log_level: Option<Json>,
}

/// A line of JSON goes by its level, whatever words its other fields hold.
pub fn tone(message: &str) -> Tone {
    match level_in_json(message) {
        Some(Json::String(word)) => match word.to_lowercase().as_str() {
            "error" | "err" | "fatal" | "critical" | "crit" | "alert" | "emergency" => Tone::Bad,
            "warn" | "warning" => Tone::Warning,
            "debug" | "trace" => Tone::Muted,
            _ => Tone::Text,
        },
        // Pino's and Bunyan's levels.
        Some(Json::Number(number)) => match number.as_u64() {
            Some(50..) => Tone::Bad,
            Some(40..) => Tone::Warning,
            Some(10..30) => Tone::Muted,
            _ => Tone::Text,
        },
        _ if message.contains("ERROR") || message.contains("FATAL") => Tone::Bad,
        _ if message.contains("WARN") => Tone::Warning,
        _ => Tone::Text,
    }
}

fn level_in_json(message: &str) -> Option<Json> {
    let fields: Levelled = serde_json::from_str(&message[message.find('{')?..]).ok()?;
    fields.level.or(fields.severity).or(fields.levelname).or(fields.log_level)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_goes_by_its_level_and_text_by_its_words() {
        for (message, expected) in [
            (r#"{"level": "error", "msg": "no stock"}"#, Tone::Bad),
            (r#"{"level": "info", "msg": "0 ERROR lines"}"#, Tone::Text),
            (r#"web-1 {"severity": "WARNING"}"#, Tone::Warning),
            (r#"{"level": 50}"#, Tone::Bad),
            (r#"{"levelname": "DEBUG"}"#, Tone::Muted),
            ("ERROR {unclosed", Tone::Bad),
            ("GET /health 200", Tone::Text),
        ] {
            assert_eq!(tone(message), expected, "{message}");
        }
    }
}
