//! A pool's scaling activities as its log, and a member's serial console as the member's.

use mudeck_model::Record;
use mudeck_provider::logs::{LogEvent, LogPage, LogQuery, LogStyle, Logs};

use super::service;
use crate::server::console::Console;
use crate::support::ec2::text;
use crate::support::prelude::*;

pub struct Activities;

/// A pool may be named anything, so a prefix alone would not do.
fn is_instance_id(name: &str) -> bool {
    let is_number = |rest: &str| rest.chars().all(|letter| letter.is_ascii_hexdigit());
    name.strip_prefix("i-").is_some_and(|rest| rest.len() >= 8 && is_number(rest))
}

#[async_trait]
impl Logs for Activities {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.id()
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        if is_instance_id(query.name) {
            return Console.read(cx, query).await;
        }
        let activities = service::activities(&Aws::connect(cx).await?, query.name).await?;
        let events = activities.iter().rev().filter_map(|activity| {
            let at = activity.end_time().or(activity.start_time())?.to_millis().ok()?;
            let status = activity.status_code().map(AsRef::as_ref);
            let words = [status, activity.description(), activity.status_message()];
            let message = Vec::from_iter(words.into_iter().flatten()).join(": ");
            let id = format!("{} {}", text(activity.activity_id()), text(status));
            (at >= query.start).then(|| LogEvent { id, at, stream: "activities".into(), message })
        });
        Ok(LogPage::Events { events: events.collect(), next: None })
    }
}
