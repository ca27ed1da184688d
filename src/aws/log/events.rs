//! Reads the events of a log group, and a server's console.

use base64::Engine;

use mudeck_engine::{Context, Result};
use crate::support::{Aws, Tolerate};

#[derive(Clone, Debug)]
pub struct LogEvent {
    pub id: String,
    /// Milliseconds since the epoch.
    pub at: i64,
    pub stream: String,
    pub message: String,
}

/// One page of the events since `start`, and the token for the next. A page can be empty and still
/// have a next.
pub async fn page(
    cx: &Context,
    group: &str,
    start: i64,
    pattern: Option<&str>,
    token: Option<String>,
) -> Result<(Vec<LogEvent>, Option<String>)> {
    let aws = Aws::connect(cx).await?;
    let request = aws
        .logs()
        .filter_log_events()
        .log_group_name(group)
        .start_time(start.max(0))
        .set_filter_pattern(pattern.map(str::to_owned));
    let reply = aws.read(request.set_next_token(token)).await?;
    let event = |event: aws_sdk_cloudwatchlogs::types::FilteredLogEvent| LogEvent {
        id: event.event_id.unwrap_or_default(),
        at: event.timestamp.unwrap_or_default(),
        stream: event.log_stream_name.unwrap_or_default(),
        message: event.message.unwrap_or_default(),
    };
    Ok((
        reply.events.into_iter().flatten().map(event).collect(),
        reply.next_token.filter(|token| !token.is_empty()),
    ))
}

/// The last 64 kB that a server wrote to its serial console.
pub async fn console_output(cx: &Context, instance: &str) -> Result<String> {
    let aws = Aws::connect(cx).await?;
    let request = aws.ec2().get_console_output().instance_id(instance);
    // Only Nitro instances have live output.
    let reply = match aws.read(request.clone().latest(true)).await.unless("UnsupportedOperation")? {
        Some(reply) => reply,
        None => aws.read(request).await?,
    };
    let bytes = base64::prelude::BASE64_STANDARD
        .decode(reply.output().unwrap_or_default().trim())
        .unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
