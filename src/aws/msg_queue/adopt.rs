//! Finds queues, and writes them as a basket does.

use aws_sdk_sqs::types::QueueAttributeName as Attribute;

use super::Queue;
use crate::support::arn::last_word;
use crate::support::describing::*;

pub struct Queues;

#[async_trait]
impl Adopter for Queues {
    fn permissions(&self) -> &'static str {
        "sqs:ListQueues"
    }

    fn sweep_permissions(&self) -> &'static str {
        "sqs:ListQueues sqs:GetQueueUrl sqs:GetQueueAttributes sqs:ListQueueTags"
    }

    fn name_suffix(&self) -> &'static str {
        ".fifo"
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        // Without `MaxResults`, SQS stops at 1,000 and gives no token.
        let urls =
            aws.pages(aws.sqs().list_queues().max_results(1000), |page| page.queue_urls()).await?;
        Ok(urls
            .iter()
            .map(|url| Candidate {
                id: Some(url.clone()),
                ..Candidate::resource(Queue::INFO, last_word(url))
            })
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        queue: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if purpose != Purpose::Cleanup {
            let aws = Aws::connect(cx).await?;
            let attributes = aws
                .read(
                    aws.sqs()
                        .get_queue_attributes()
                        .queue_url(queue.id())
                        .attribute_names(Attribute::All),
                )
                .await?
                .attributes
                .unwrap_or_default();
            let has = |name, usual: &str| {
                attributes.get(&name).is_some_and(|value| !value.is_empty() && value != usual)
            };
            queue.notes = present(&[
                (
                    has(Attribute::Policy, ""),
                    "its access policy, but for letting a notifier of the basket deliver",
                ),
                (has(Attribute::RedriveAllowPolicy, ""), "its redrive allow policy"),
                (has(Attribute::FifoThroughputLimit, "perQueue"), "high-throughput FIFO"),
            ]);
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, queue: &Object) -> Json {
        let kilobytes = queue["max_bytes"].as_i64().unwrap_or_default() / 1024;
        let mut keys = json!({"max_msg_size": kilobytes.clamp(1, 1024)});
        for key in ["retain", "delay", "receive_timeout", "visibility_timeout", "fifo", "dedup"] {
            keys[key] = queue[key].clone();
        }
        let arn = queue.text("fail_queue").to_owned();
        if !arn.is_empty() {
            let name = writer.sibling(&arn, queue).map_or(arn, |(_, name)| name);
            keys["failqueue"] =
                json!({"name": name, "retries_before_fail": queue["retries_before_fail"]});
        }
        if !queue.text("kms_key").is_empty() {
            keys["kms"] =
                json!({"key_id": queue["kms_key"], "key_reuse_period": queue["key_reuse"]});
        }
        keys
    }
}
