//! A database's log: what it exports to CloudWatch, or else RDS's events about it. The groups that
//! it exports to are named after it, and go with it.

use aws_sdk_rds::types::SourceType;
use mudeck_model::Record;
use mudeck_provider::logs::{LogPage, LogQuery, LogStyle, Logs};

use super::engine::is_aurora;
use super::settings::Database;
use crate::log::LogGroupEvents;
use crate::support::arn::last_word;
use crate::support::datastore::{event_page, events_since};
use crate::support::prelude::*;

pub const PERMISSIONS: &str = "logs:CreateLogGroup logs:PutRetentionPolicy logs:DeleteLogGroup \
                               logs:DescribeLogGroups logs:FilterLogEvents";
const RETENTION_DAYS: i32 = 14;

pub fn group(name: &str, database: &Database, log: &str) -> String {
    let sort = if is_aurora(&database.engine) { "cluster" } else { "instance" };
    format!("/aws/rds/{sort}/{name}/{log}")
}

pub async fn groups_of(aws: &Aws, name: &str, database: &Database) -> Result<Vec<String>> {
    let request = aws.logs().describe_log_groups().log_group_name_prefix(group(name, database, ""));
    let groups = aws.pages(request, |page| page.log_groups()).await?;
    Ok(groups.into_iter().filter_map(|group| group.log_group_name).collect())
}

/// Makes the groups for the logs that are about to be exported. Those that RDS makes never expire.
pub async fn prepare(aws: &Aws, name: &str, have: &Database, want: &Database) -> Result<()> {
    let is_new = |log: &&String| !have.logs.as_ref().is_some_and(|logs| logs.contains(*log));
    for group in want.logs.iter().flatten().filter(is_new).map(|log| group(name, want, log)) {
        let request = aws.logs().create_log_group().log_group_name(&group);
        aws.change(request).await.unless("ResourceAlreadyExistsException")?;
        let request = aws.logs().describe_log_groups().log_group_name_prefix(&group);
        let listed = aws.pages(request, |page| page.log_groups()).await?;
        // One that is there from before keeps what it holds.
        if listed
            .iter()
            .all(|it| it.retention_in_days.is_none() && it.stored_bytes.unwrap_or(0) == 0)
        {
            let request = aws.logs().put_retention_policy().log_group_name(&group);
            aws.change(request.retention_in_days(RETENTION_DAYS)).await?;
        }
    }
    Ok(())
}

pub async fn delete(aws: &Aws, name: &str, database: &Database) -> Result<()> {
    for group in groups_of(aws, name, database).await? {
        aws.delete(aws.logs().delete_log_group().log_group_name(group)).await?;
    }
    Ok(())
}

pub struct DatabaseLog;

#[async_trait]
impl Logs for DatabaseLog {
    fn style(&self) -> LogStyle {
        LogStyle::Platform
    }

    fn locate<'a>(&self, record: &'a Record) -> Option<&'a str> {
        record.outputs.text(LOG_GROUP).or(record.outputs.text(ARN))
    }

    async fn read(&self, cx: &Context, query: LogQuery<'_>) -> Result<LogPage> {
        if !query.name.starts_with("arn:") {
            return LogGroupEvents.read(cx, LogQuery { pattern: None, ..query }).await;
        }
        let aws = Aws::connect(cx).await?;
        let is_cluster = query.name.contains(":cluster:");
        let request = aws
            .rds()
            .describe_events()
            .source_type(if is_cluster { SourceType::DbCluster } else { SourceType::DbInstance })
            .source_identifier(last_word(query.name))
            .start_time(events_since(cx, query.start));
        let events = aws.pages(request, |page| page.events()).await?;
        Ok(event_page(events.into_iter().map(|event| (event.date, event.message))))
    }
}
