//! A queue's policy, in which topics and jobs each keep a statement.

use aws_sdk_sqs::types::QueueAttributeName as Attribute;
use mudeck_model::text::fingerprint;
use serde_json::Value as Json;

use crate::support::prelude::*;
use crate::support::{Policy, arn};

pub struct QueuePolicy {
    pub url: String,
}

impl QueuePolicy {
    /// None if there is no such queue.
    pub async fn by_arn(aws: &Aws, queue: &str) -> Result<Option<Self>> {
        let owner = queue.split(':').nth(4).map(str::to_owned);
        let request = aws.sqs().get_queue_url().queue_name(arn::last_word(queue));
        let reply = aws.read(request.set_queue_owner_aws_account_id(owner)).await.found()?;
        Ok(reply.and_then(|reply| reply.queue_url).map(|url| Self { url }))
    }

    pub async fn read(&self, aws: &Aws) -> Result<Policy> {
        let request = aws.sqs().get_queue_attributes().queue_url(&self.url);
        let reply = aws.read(request.attribute_names(Attribute::Policy)).await.found()?;
        let text = reply.and_then(|reply| reply.attributes?.remove(&Attribute::Policy));
        Ok(Policy::parse(text.as_deref()))
    }

    /// Puts a statement in, or with None takes it out. Other statements are left alone.
    pub async fn set_statement(&self, aws: &Aws, sid: &str, statement: Option<Json>) -> Result<()> {
        // The policy is written whole, so of two edits that overlap one would be lost.
        let name = self.url.rsplit('/').next().unwrap_or_default();
        let _lock = aws.cx.exclusive(&format!("queue-{}", fingerprint(name))).await?;
        let policy = self.read(aws).await?.with_statement(sid, statement);
        let request = aws.sqs().set_queue_attributes().queue_url(&self.url);
        aws.change(request.attributes(Attribute::Policy, policy.text())).await.map(drop)
    }
}
