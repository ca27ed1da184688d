//! A server's serial console, as its log.

use base64::Engine;
use mudeck_model::Record;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};

use crate::support::prelude::*;

pub struct Console;

#[async_trait]
impl Logs for Console {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.id()
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        console_output(cx, query.name).await.map(LogPage::Window)
    }
}

/// The last 64 kB that a server wrote to its serial console.
async fn console_output(cx: &Context, instance: &str) -> Result<String> {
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
