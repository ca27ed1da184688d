//! Reads and follows logs, giving each event once however late it arrives.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;
use std::time::Duration;

use mudeck_engine::{Context, Fault, Result, Session};
use mudeck_model::clock::{Time, scaled, seconds};
use mudeck_provider::Catalogue;
pub use mudeck_provider::logs::LogEvent;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};
use mudeck_provider::remote::{LogLine, log_file};
use mudeck_store::LogReader;

pub use super::log_merge::{Merged, Page};
pub use super::log_sources::{Origin, Source};

/// How many milliseconds a read looks back, and every how many reads. An event is dated by its
/// writer and may reach the cloud long after: a flow log's, by a quarter of an hour.
const LOOK_BACKS: [(i64, usize); 3] = [(LONGEST_LOOK_BACK, 32), (120_000, 4), (5_000, 1)];
const LONGEST_LOOK_BACK: i64 = 30 * 60_000;
const MOST_REMEMBERED: usize = 20_000;
const PAUSE: Duration = seconds(1);

/// Which events are wanted. Times are in milliseconds since the epoch.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub start: i64,
    /// Nothing from this time on.
    pub end: Option<i64>,
    pub pattern: Option<String>,
}

impl Wanted {
    pub fn ago(now: Time, length: Duration) -> i64 {
        now.timestamp_millis().saturating_sub(length.as_millis().try_into().unwrap_or(i64::MAX))
    }
}

pub struct Reader {
    logs: Option<&'static dyn Logs>,
    session: Arc<Session>,
    pub source: Source,
    pattern: Option<String>,
    end: Option<i64>,
    /// Nothing older is wanted, or remembered.
    floor: i64,
    /// When the last whole read began.
    caught_up_to: Option<i64>,
    reads: usize,
    /// The read that is under way: when it began, from where, and its next page.
    unfinished: Option<(i64, i64, String)>,
    seen: BTreeSet<(i64, u64)>,
    hasher: BuildHasherDefault<DefaultHasher>,
    console: Vec<String>,
    grooming: LogReader<LogLine>,
}

impl Reader {
    pub fn new(
        catalogue: &Catalogue,
        session: Arc<Session>,
        source: Source,
        Wanted { start: floor, end, pattern }: Wanted,
    ) -> Self {
        let entry = catalogue.find_in(&source.site.cloud, source.resource.type_name());
        let logs = entry.and_then(|entry| entry.definition.logs);
        let (caught_up_to, reads, unfinished, seen, hasher, console) = Default::default();
        let grooming =
            LogReader::new(session.stored(), &session.folder(), &log_file(&source.resource));
        Self {
            logs,
            grooming,
            session,
            source,
            pattern,
            end,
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
            let factor = if matches!(
                self.source.origin,
                Origin::Cloud(LogStyle::Application, _) | Origin::Grooming
            ) {
                1
            } else {
                5
            };
            tokio::time::sleep(scaled(PAUSE * factor).max(Duration::from_millis(200))).await;
        }
    }

    /// The new events of one more page.
    pub async fn next(&mut self) -> Result<Vec<LogEvent>> {
        let mut page = self.read_page().await?;
        page.retain(|event| self.end.is_none_or(|end| event.at < end));
        Ok(page)
    }

    async fn read_page(&mut self) -> Result<Vec<LogEvent>> {
        let cx = Context::query(&self.session, &self.source.site);
        let now = cx.system().now().timestamp_millis();
        let Origin::Cloud(style, name) = self.source.origin.clone() else {
            return self.new_grooming_lines().await;
        };
        let logs = self.logs.ok_or_else(|| Fault::Failed("its type has no log".into()))?;
        let due = LOOK_BACKS.iter().find(|(_, every)| (self.reads + 1).is_multiple_of(*every));
        let look_back = due.map_or(0, |(milliseconds, _)| *milliseconds);
        let (began, start, token) = match self.unfinished.take() {
            Some((began, start, token)) => (began, start, Some(token)),
            None => (
                now,
                self.caught_up_to.map_or(self.floor, |time| (time - look_back).max(self.floor)),
                None,
            ),
        };
        let (end, pattern) = (self.end, self.pattern.as_deref());
        let query = LogQuery { name: &name, start, end, pattern, token };
        let (mut page, next) = match logs.read(&cx, query).await? {
            LogPage::Events { events, next } => (events, next),
            LogPage::Window(output) => return Ok(self.new_console_lines(&output, now)),
        };
        page.retain(|event| style == LogStyle::Application || self.matches(&event.message));
        page.retain(|event| {
            self.seen.insert((event.at, self.hasher.hash_one((&event.stream, &event.id))))
        });
        page.sort_by_key(|event| event.at);
        match next {
            Some(token) => self.unfinished = Some((began, start, token)),
            None => {
                (self.caught_up_to, self.reads, self.floor) =
                    (Some(began), self.reads + 1, self.floor.max(began - LONGEST_LOOK_BACK))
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

    fn matches(&self, message: &str) -> bool {
        self.pattern.as_ref().is_none_or(|words| message.contains(words))
    }

    async fn new_grooming_lines(&mut self) -> Result<Vec<LogEvent>> {
        let lines = self.grooming.read().await?.into_iter();
        let wanted = lines.filter(|line| line.at >= self.floor && self.matches(&line.message));
        let event = |LogLine { at, message }| LogEvent {
            id: String::new(),
            at,
            stream: "ansible".into(),
            message,
        };
        Ok(wanted.map(event).collect())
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
            .filter(|line| self.matches(line));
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
