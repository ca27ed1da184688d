//! An instance's serial ports. The first is its console, which is the server's log.

use mudeck_model::Record;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};
use mudeck_provider::outputs::SSH_USER;

use crate::support::prelude::*;

/// The end of what an instance has written to one of its ports.
pub async fn serial_port(google: &Google, instance: &str, port: u8) -> Result<String> {
    let request = Api::Compute.get(format!("{instance}/serialPort")).with("port", port);
    Ok(google.read(request).await?.string("contents"))
}

pub struct Console;

#[async_trait]
impl Logs for Console {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.outputs.text(LINK).filter(|_| record.outputs.has(SSH_USER))
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        serial_port(&Google::connect(cx).await?, query.name, 1).await.map(LogPage::Window)
    }
}
