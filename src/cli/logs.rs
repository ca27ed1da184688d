use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::logs::{LogEvent, Merged, Source, Wanted};
use mudeck_app::report::{Line, Tone, log};
use mudeck_app::status::Status;
use mudeck_basket::parse_duration;
use mudeck_model::failure::{DONE, usage};
use serde_json::json;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Logs {
    /// A deploy id, or the start of one
    deploy: String,
    /// Resources that have a log, or `POOL/ID` for one member's console [default: every log group]
    #[arg(value_name = "RESOURCE")]
    resources: Vec<String>,
    /// Keep printing new events
    #[arg(short, long)]
    follow: bool,
    /// How far back to begin
    #[arg(long, default_value = "10m", value_parser = parse_duration)]
    since: Duration,
    /// How far back to end
    #[arg(long, value_parser = parse_duration, conflicts_with = "follow")]
    until: Option<Duration>,
    /// A CloudWatch filter pattern
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    filter: Option<String>,
    /// Print each event's stream, as is always done on a terminal
    #[arg(long)]
    streams: bool,
}

impl Logs {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        if self.until.is_some_and(|until| until >= self.since) {
            return Err(usage(
                "--since must be further back than --until, as in --since 3h --until 2h",
            ));
        }
        let id = globals.find(&self.deploy).await?;
        let status = Status::read(&globals.offline_backend()?, &id).await?;
        let (sources, backend) = (self.sources(&status)?, globals.backend()?);
        let wanted = Wanted {
            end: self.until.map(|until| Wanted::ago(backend.now(), until)),
            start: Wanted::ago(backend.now(), self.since),
            pattern: self.filter.clone(),
        };
        let session = backend.session_for(&status.ledger);
        let mut logs = Merged::new(backend.catalogue, &session, &sources, &wanted);
        let with_streams = self.streams || std::io::stdout().is_terminal();
        loop {
            let page = logs.next().await;
            page.check()?;
            let mut events = page.events.iter();
            let is_heard = events.all(|(resource, it)| print(globals, resource, it, with_streams));
            if !is_heard || logs.is_caught_up() && !self.follow {
                return Ok(DONE);
            }
            logs.pace().await;
        }
    }

    fn sources(&self, status: &Status) -> Result<Vec<Source>> {
        let or_refused = |name: &str, sources: Vec<Source>| {
            if !sources.is_empty() {
                return Ok(sources);
            }
            let known: Vec<_> =
                status.resources().filter_map(Source::of).map(|source| source.resource).collect();
            Err(usage(match &known[..] {
                [] => format!("{name} has no log"),
                _ => format!("{name} has no log; these have one: {}", known.join(", ")),
            }))
        };
        if self.resources.is_empty() {
            return or_refused(status.id(), Source::applications(status.resources()));
        }
        let mut sources = Vec::new();
        for name in &self.resources {
            let named = status.resources().flat_map(|resource| Source::named(resource, name));
            sources.extend(or_refused(name, named.collect())?);
        }
        Ok(Source::distinct(sources))
    }
}

fn print(globals: &Globals, resource: &str, event: &LogEvent, with_stream: bool) -> bool {
    let at = chrono::DateTime::from_timestamp_millis(event.at).unwrap_or_default();
    if globals.json {
        return output::json_line(&json!({
            "at": at,
            "resource": resource,
            "stream": event.stream,
            "message": event.message,
        }));
    }
    let time = at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M:%S");
    let stream = if with_stream { format!("{} ", event.stream) } else { String::new() };
    let lead = Line::new(Tone::Muted, format!("{time} {resource} {stream}"));
    output::coloured(&lead.and(log::tone(&event.message), event.message.trim_end()))
}
