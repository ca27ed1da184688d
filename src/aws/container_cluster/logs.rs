//! The log of a cluster, of one of its services, or of one task.

use mudeck_model::Record;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};

use super::cluster::SERVICES;
use super::tasks::split_selector;
use crate::log::{LogGroupEvents, read_streams};
use crate::support::prelude::*;

/// It stands between a group, its streams' prefix and a task's id. None of those can hold one.
const SEPARATOR: char = ':';

pub struct TaskLogs;

#[async_trait]
impl Logs for TaskLogs {
    fn style(&self) -> LogStyle {
        LogStyle::Application
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        LogGroupEvents.locate(record)
    }

    fn locate_within(&self, record: &Record, selector: &str) -> Option<String> {
        let (service, task) = split_selector(selector);
        let facts = record.outputs.get(SERVICES)?.0.remove(service)?;
        let (group, prefix) = (given(&facts.log_group)?, facts.stream_prefix);
        Some(format!("{group}{SEPARATOR}{prefix}{SEPARATOR}{task}"))
    }

    /// A stream is called `PREFIX/CONTAINER/TASK`.
    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        let mut pieces = query.name.split(SEPARATOR);
        let [group, prefix, task] = [(); 3].map(|()| pieces.next().unwrap_or_default());
        let prefix = given(prefix).map(|prefix| format!("{prefix}/"));
        let mut page = read_streams(cx, LogQuery { name: group, ..query }, prefix.clone()).await?;
        let is_wanted = |stream: &str| {
            stream.starts_with(prefix.as_deref().unwrap_or_default())
                && stream.rsplit('/').next().is_some_and(|id| id.starts_with(task))
        };
        if let LogPage::Events { events, .. } = &mut page {
            events.retain(|event| is_wanted(&event.stream));
        }
        Ok(page)
    }
}
