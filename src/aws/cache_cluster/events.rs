//! What ElastiCache says about a cache's first cluster, as its log.

use aws_sdk_elasticache::types::SourceType;
use mudeck_model::Record;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};

use super::nodes::FIRST_CLUSTER;
use crate::support::datastore::{event_page, events_since};
use crate::support::prelude::*;

pub struct Events;

#[async_trait]
impl Logs for Events {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.outputs.text(FIRST_CLUSTER)
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        let aws = Aws::connect(cx).await?;
        let request = aws.caches().describe_events().source_type(SourceType::CacheCluster);
        let request =
            request.source_identifier(query.name).start_time(events_since(cx, query.start));
        let events = aws.pages(request, |page| page.events()).await?;
        Ok(event_page(events.into_iter().map(|event| (event.date, event.message))))
    }
}
