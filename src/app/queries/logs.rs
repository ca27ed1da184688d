//! Reads and follows logs, giving each event once however late it arrives.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use mudeck_model::clock::{scaled, seconds};
use mudeck_engine::{Context, Result, Session};
use mudeck_model::Site;
use mudeck_aws::log::events;
pub use mudeck_aws::log::events::LogEvent;
use mudeck_provider::cloud;
use mudeck_provider::remote::{LogLine, PlayKind, log_file};
use crate::status::Resource;
use mudeck_store::Tail;

/// Milliseconds that each read looks back, and that every fourth does: an event is dated by its
/// writer, and may reach CloudWatch long after.
const LOOK_BACK: [i64; 2] = [5_000, 120_000];
const MOST_REMEMBERED: usize = 20_000;
const PAUSE: Duration = seconds(1);

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Group(String),
    /// An instance's serial console.
    Console(String),
    /// A stack's events.
    Stack(String),
    /// What Ansible printed for a server.
    Grooming,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub resource: String,
    pub site: Site,
    pub origin: Origin,
}

impl Source {
    pub fn of(resource: Resource) -> Option<Self> {
        let record = resource.main_record()?;
        let console = || {
            let server =
                record.outputs.get("_link").or(record.id.as_ref()).filter(|_| record.is_server());
            server.cloned().map(Origin::Console)
        };
        let origin = resource
            .outputs()
            .remove("log_group")
            .map(Origin::Group)
            .or_else(console)
            .or_else(|| {
                record.id.clone().filter(|id| id.contains(":cloudformation:")).map(Origin::Stack)
            })?;
        Some(Self { resource: resource.address.to_string(), site: record.site.clone(), origin })
    }

    pub fn grooming(resource: Resource) -> Option<Self> {
        let is_groomed = resource.rows().any(|row| row.step.kind == PlayKind::INFO.name);
        is_groomed.then(|| Self {
            resource: resource.address.to_string(),
            site: Site::default(),
            origin: Origin::Grooming,
        })
    }

    /// The more telling first.
    pub fn all_of(resource: Resource) -> impl Iterator<Item = Self> {
        Self::grooming(resource).into_iter().chain(Self::of(resource))
    }

    /// Whether it has one, without building anything.
    pub fn exists_for(resource: Resource) -> bool {
        resource.main_record().is_some_and(|record| {
            record.outputs.contains_key("log_group")
                || record.is_server()
                || record.label().contains(":cloudformation:")
        })
    }

    /// Every log group of a deploy, once each.
    pub fn groups<'a>(resources: impl Iterator<Item = Resource<'a>>) -> Vec<Self> {
        let mut seen = BTreeSet::new();
        let is_new = |source: &Self| matches!(&source.origin, Origin::Group(name) if seen.insert((name.clone(), source.site.clone())));
        resources.filter_map(Self::of).filter(is_new).collect()
    }
}

pub struct Reader {
    session: Arc<Session>,
    source: Source,
    pattern: Option<String>,
    /// Nothing older is wanted, or remembered.
    floor: i64,
    /// When the last whole read began.
    caught_up_to: Option<i64>,
    reads: usize,
    /// The read that is under way: when it began, from where, and its next page.
    unfinished: Option<(i64, i64, String)>,
    seen: BTreeSet<(i64, u64)>,
    hasher: RandomState,
    console: Vec<String>,
    grooming: Tail<LogLine>,
}

impl Reader {
    pub fn new(
        session: Arc<Session>,
        source: Source,
        since: Duration,
        pattern: Option<String>,
    ) -> Self {
        let floor = chrono::Utc::now()
            .timestamp_millis()
            .saturating_sub(since.as_millis().try_into().unwrap_or(i64::MAX));
        let (caught_up_to, reads, unfinished, seen, hasher, console) = Default::default();
        let grooming = Tail::new(session.folder().path(&log_file(&source.resource)));
        Self {
            grooming,
            session,
            source,
            pattern,
            floor,
            caught_up_to,
            reads,
            unfinished,
            seen,
            hasher,
            console,
        }
    }

    pub fn is_caught_up(&self) -> bool {
        self.unfinished.is_none()
    }

    /// Waits, if there is nothing more to read just now.
    pub async fn pace(&self) {
        if self.is_caught_up() {
            let factor = if matches!(self.source.origin, Origin::Group(_) | Origin::Grooming) {
                1
            } else {
                5
            };
            tokio::time::sleep(scaled(PAUSE * factor).max(Duration::from_millis(200))).await;
        }
    }

    /// The new events of one more page.
    pub async fn next(&mut self) -> Result<Vec<LogEvent>> {
        let (cx, now) = (
            Context::query(&self.session, &self.source.site),
            chrono::Utc::now().timestamp_millis(),
        );
        let group = match &self.source.origin {
            Origin::Group(name) | Origin::Stack(name) => name,
            Origin::Grooming => {
                let lines = self.grooming.read().map_err(anyhow::Error::from)?.into_iter();
                let is_wanted = |line: &LogLine| {
                    line.at >= self.floor
                        && self.pattern.as_ref().is_none_or(|words| line.message.contains(words))
                };
                let event = |LogLine { at, message }| LogEvent {
                    id: String::new(),
                    at,
                    stream: "ansible".to_owned(),
                    message,
                };
                return Ok(lines.filter(is_wanted).map(event).collect());
            }
            Origin::Console(instance) => {
                return clouds::console_output(&cx, instance)
                    .await
                    .map(|output| self.new_console_lines(&output, now));
            }
        };
        let look_back = LOOK_BACK[usize::from(self.reads % 4 == 3)];
        let (began, start, token) = match self.unfinished.take() {
            Some((began, start, token)) => (began, start, Some(token)),
            None => (
                now,
                self.caught_up_to.map_or(self.floor, |time| (time - look_back).max(self.floor)),
                None,
            ),
        };
        let (mut page, next) = match self.source.origin {
            Origin::Stack(_) => {
                let all = mudeck_aws::collection::reads::events(&cx, group, start)
                    .await?
                    .into_iter();
                (
                    all.filter(|event| {
                        self.pattern.as_ref().is_none_or(|words| event.message.contains(words))
                    })
                    .collect(),
                    None,
                )
            }
            _ => events::page(&cx, group, start, self.pattern.as_deref(), token).await?,
        };
        page.retain(|event| {
            self.seen.insert((event.at, self.hasher.hash_one((&event.stream, &event.id))))
        });
        page.sort_by_key(|event| event.at);
        match next {
            Some(token) => self.unfinished = Some((began, start, token)),
            None => {
                (self.caught_up_to, self.reads, self.floor) =
                    (Some(began), self.reads + 1, self.floor.max(began - LOOK_BACK[1]))
            }
        }
        // Under a flood the look back shortens, rather than memory growing.
        while let Some(&(oldest, _)) = self
            .seen
            .first()
            .filter(|(at, _)| *at < self.floor || self.seen.len() > MOST_REMEMBERED)
        {
            self.floor = self.floor.max(oldest + 1);
            self.seen.pop_first();
        }
        Ok(page)
    }

    /// The console is a window that slides over the output, so what is new follows the overlap.
    fn new_console_lines(&mut self, output: &str, now: i64) -> Vec<LogEvent> {
        let whole_lines = &output[..output.rfind('\n').unwrap_or(0)];
        let lines: Vec<_> = whole_lines.lines().map(|line| line.trim_end().to_owned()).collect();
        let ending = &self.console[self.console.len().saturating_sub(8)..];
        let overlap = (!ending.is_empty())
            .then(|| lines.windows(ending.len()).rposition(|window| window == ending))
            .flatten();
        let fresh = lines[overlap.map_or(0, |index| index + ending.len())..]
            .iter()
            .filter(|line| self.pattern.as_ref().is_none_or(|words| line.contains(words)));
        let fresh = fresh
            .map(|line| LogEvent {
                id: String::new(),
                at: now,
                stream: "console".to_owned(),
                message: line.clone(),
            })
            .collect();
        if !lines.is_empty() {
            self.console = lines;
        }
        fresh
    }
}
