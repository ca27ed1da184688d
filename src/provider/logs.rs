//! How a resource type offers its log.

use async_trait::async_trait;
use mudeck_engine::{Context, Result};
use mudeck_model::Record;

#[derive(Clone, Debug)]
pub struct LogEvent {
    /// With its stream and time, this tells it from every other event.
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: i64,
    pub stream: String,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LogStyle {
    /// What a program writes. The cloud applies the filter, it is polled often, and `mudeck logs`
    /// reads it when no resource is named.
    Application,
    /// What the cloud says about the object. mudeck applies the filter, and polls less often.
    Platform,
}

pub struct LogQuery<'a> {
    /// What `Logs::locate` or `Logs::locate_within` gave.
    pub name: &'a str,
    /// Nothing older is wanted. In milliseconds since the epoch.
    pub start: i64,
    /// Nor is anything from this time on, though a page may hold it.
    pub end: Option<i64>,
    pub pattern: Option<&'a str>,
    /// The `next` of the page before.
    pub token: Option<String>,
}

pub enum LogPage {
    /// A page can be empty and still have a next. Events may repeat those of an earlier query.
    Events { events: Vec<LogEvent>, next: Option<String> },
    /// The end of an output that has no times, such as a serial console's.
    Window(String),
}

#[async_trait]
pub trait Logs: Sync {
    /// It is the same for every resource of the type.
    fn style(&self) -> LogStyle;

    /// The cloud's name for the log of the resource with this main record, if it has one now.
    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str>;

    /// The name of a part of that log, such as one member's, if the selector names one.
    fn locate_within(&self, _record: &Record, _selector: &str) -> Option<String> {
        None
    }

    /// Reads one page. It never writes.
    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage>;
}
