use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use futures::future::{join_all, try_join_all};
use mudeck_app::queries::logs::{LogEvent, Reader, Source};
use mudeck_app::report::Line;
use mudeck_app::status::{Resource, Status};
use mudeck_basket::parse_duration;
use mudeck_model::failure::{DONE, usage};
use mudeck_provider::remote::Member;
use serde_json::json;

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Logs {
    /// A deploy id, or the start of one
    deploy: String,
    /// A resource that has a log, or `POOL/ID` for one member's console [default: every log group]
    resource: Option<String>,
    /// Keep printing new events
    #[arg(short, long)]
    follow: bool,
    /// How far back to begin
    #[arg(long, default_value = "10m", value_parser = parse_duration)]
    since: Duration,
    /// A CloudWatch filter pattern
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    filter: Option<String>,
}

impl Logs {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let id = globals.find(&self.deploy).await?;
        let status = Status::read(&globals.offline_backend()?, &id).await?;
        let (sources, backend) = (self.sources(&status)?, globals.backend()?);
        let session = backend.session_for(&status.ledger);
        let mut readers: Vec<_> = sources
            .iter()
            .map(|source| {
                (
                    source,
                    Reader::new(
                        backend.catalogue,
                        session.clone(),
                        source.clone(),
                        self.since,
                        self.filter.clone(),
                    ),
                )
            })
            .collect();
        let mut is_new_round = true;
        loop {
            let due =
                readers.iter_mut().filter(|(_, reader)| is_new_round || !reader.is_caught_up());
            let pages = due.map(async |(source, reader)| {
                let page = reader
                    .next()
                    .await
                    .with_context(|| format!("cannot read the log of {}", source.resource))?;
                anyhow::Ok(
                    page.into_iter()
                        .map(|event| (source.resource.clone(), event))
                        .collect::<Vec<_>>(),
                )
            });
            let mut events = try_join_all(pages).await?.concat();
            events.sort_by_key(|(_, event)| event.at);
            let is_heard = events.iter().all(|(resource, event)| print(globals, resource, event));
            is_new_round = readers.iter().all(|(_, reader)| reader.is_caught_up());
            if !is_heard || is_new_round && !self.follow {
                return Ok(DONE);
            }
            join_all(readers.iter().filter(|_| is_new_round).map(|(_, reader)| reader.pace()))
                .await;
        }
    }

    fn sources(&self, status: &Status) -> Result<Vec<Source>> {
        let sources = match &self.resource {
            Some(selector) => {
                status.resources().flat_map(|resource| sources_named(resource, selector)).collect()
            }
            None => Source::applications(status.resources()),
        };
        if sources.is_empty() {
            let known: Vec<_> =
                status.resources().filter_map(Source::of).map(|source| source.resource).collect();
            let known = if known.is_empty() {
                String::new()
            } else {
                format!("; these have one: {}", known.join(", "))
            };
            return Err(usage(format!(
                "{} has no log{known}",
                self.resource.as_deref().unwrap_or(status.id())
            )));
        }
        Ok(sources)
    }
}

/// A resource's logs, or else that of the member which is written as `ID` or `RESOURCE/ID`.
fn sources_named(resource: Resource, selector: &str) -> Vec<Source> {
    if resource.address.matches(selector) {
        return Source::all_of(resource).collect();
    }
    let id = match selector.rsplit_once('/') {
        Some((owner, id)) => {
            resource.address.matches(owner.trim_end_matches("/member")).then_some(id)
        }
        None => resource.row_keys().filter_map(Member::id_in).find(|id| *id == selector),
    };
    id.and_then(|id| Source::of_member(resource, id)).into_iter().collect()
}

fn print(globals: &Globals, resource: &str, event: &LogEvent) -> bool {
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
    output::result([Line::plain(format!("{time} {resource} {}", event.message.trim_end()))])
}
