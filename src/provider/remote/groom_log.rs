//! A server's grooming log, in which no secret is written.

use std::sync::Arc;
use std::time::Duration;

use mudeck_model::{Address, System};
use mudeck_store::LogWriter;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tokio_util::sync::CancellationToken;

/// Shorter text would be hidden wherever it happens to occur.
const SHORTEST_SECRET: usize = 4;
const FLUSH_INTERVAL: Duration = Duration::from_secs(1);

/// A line of a server's grooming log.
#[derive(Serialize, Deserialize)]
pub struct LogLine {
    /// Milliseconds since the epoch.
    pub at: i64,
    pub message: String,
}

pub fn log_file(resource: &Address) -> String {
    format!("grooming/{}.jsonl", resource.name())
}

pub struct GroomLog {
    writer: LogWriter,
    secrets: Vec<String>,
    system: Arc<dyn System>,
}

/// Each secret as it is, as JSON quotes it, and line by line.
fn spellings(value: &Json) -> Vec<String> {
    match value {
        Json::Array(items) => items.iter().flat_map(spellings).collect(),
        Json::Object(map) => map
            .iter()
            .filter(|(key, _)| *key != "username")
            .flat_map(|(_, item)| spellings(item))
            .collect(),
        Json::Number(number) => vec![number.to_string()],
        Json::String(text) => {
            let escaped = |text: &str| {
                json!(text)
                    .to_string()
                    .strip_prefix('"')
                    .and_then(|rest| rest.strip_suffix('"'))
                    .map(str::to_owned)
            };
            text.lines()
                .flat_map(|line| escaped(line).into_iter().chain([line.to_owned()]))
                .collect()
        }
        _ => Vec::new(),
    }
}

impl GroomLog {
    /// Every text and number within `secrets` is hidden.
    pub fn new(writer: LogWriter, secrets: &Json, system: Arc<dyn System>) -> Self {
        let mut secrets = spellings(secrets);
        secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Self { writer, secrets, system }
    }

    /// The line as it may be shown.
    pub fn masked(&self, line: &str) -> String {
        self.secrets.iter().fold(line.to_owned(), |line, secret| line.replace(secret, "(secret)"))
    }

    /// Adds a line to the log, and returns it as it may be shown.
    pub fn note(&self, line: &str) -> String {
        let message = self.masked(line);
        let entry =
            json!(LogLine { at: self.system.now().timestamp_millis(), message: message.clone() });
        self.writer.add(&entry.to_string());
        message
    }

    /// Does some work, and meanwhile lets other machines read what it logs.
    pub async fn flushing<T>(&self, work: impl Future<Output = T>) -> T {
        let has_ended = CancellationToken::new();
        let flush = async {
            let mut is_last = false;
            while !is_last {
                is_last = tokio::time::timeout(FLUSH_INTERVAL, has_ended.cancelled()).await.is_ok();
                self.writer.flush().await.ok();
            }
        };
        let work = async {
            let _ends = has_ended.clone().drop_guard();
            work.await
        };
        futures::join!(work, flush).0
    }
}
