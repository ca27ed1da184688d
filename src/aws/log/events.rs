//! Reads the events of a log group.

use aws_sdk_cloudwatchlogs::types::FilteredLogEvent;
use mudeck_model::Record;
use mudeck_provider::logs::{LogEvent, LogPage, LogQuery, LogStyle, Logs};

use crate::support::prelude::*;

/// The log of any resource whose main part has the output `LOG_GROUP`.
pub struct LogGroupEvents;

#[async_trait]
impl Logs for LogGroupEvents {
    fn style(&self) -> LogStyle {
        LogStyle::Application
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.outputs.text(LOG_GROUP)
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        read_streams(cx, query, None).await
    }
}

/// Reads the streams whose names begin with the prefix, or else all.
pub async fn read_streams(
    cx: &Context,
    query: LogQuery<'_>,
    prefix: Option<String>,
) -> Result<LogPage> {
    let aws = Aws::connect(cx).await?;
    let request = aws
        .logs()
        .filter_log_events()
        .log_group_name(query.name)
        .set_log_stream_name_prefix(prefix)
        .start_time(query.start.max(0))
        .set_end_time(query.end.map(|end| end.max(0)))
        .set_filter_pattern(query.pattern.map(str::to_owned))
        .set_next_token(query.token);
    let reply = aws.read(request).await?;
    let event = |event: FilteredLogEvent| LogEvent {
        id: event.event_id.unwrap_or_default(),
        at: event.timestamp.unwrap_or_default(),
        stream: event.log_stream_name.unwrap_or_default(),
        message: event.message.unwrap_or_default(),
    };
    Ok(LogPage::Events {
        events: reply.events.into_iter().flatten().map(event).collect(),
        next: reply.next_token.filter(|token| !token.is_empty()),
    })
}
