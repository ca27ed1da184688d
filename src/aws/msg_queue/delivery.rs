//! The statement in a queue's policy that lets topics deliver to it.

use std::collections::BTreeSet;

use aws_sdk_sqs::types::QueueAttributeName as Attribute;
use serde_json::{Value as Json, json};

use crate::support::prelude::*;
use crate::support::{Policy, one_or_many};

const SID: &str = "MudeckTopics";

/// Our one statement in a queue's policy. Other statements are left alone.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Delivery<T: Text = String> {
    #[effect(replaces, about = "its queue")]
    pub url: T,
    #[effect(in_place, about = "its queue's ARN")]
    pub arn: T,
    #[effect(in_place, about = "the topics that may send")]
    pub topics: BTreeSet<T>,
}

impl Delivery {
    fn statement(&self) -> Json {
        json!({
            "Sid": SID,
            "Effect": "Allow",
            "Principal": {"Service": "sns.amazonaws.com"},
            "Action": "sqs:SendMessage",
            "Resource": self.arn,
            "Condition": {"ArnEquals": {"aws:SourceArn": self.topics}},
        })
    }

    async fn policy(&self, aws: &Aws) -> Result<Policy> {
        let reply = aws
            .read(
                aws.sqs()
                    .get_queue_attributes()
                    .queue_url(&self.url)
                    .attribute_names(Attribute::Policy),
            )
            .await
            .found()?;
        Ok(Policy::parse(
            reply.and_then(|reply| reply.attributes?.remove(&Attribute::Policy)).as_deref(),
        ))
    }

    /// Puts our statement into the queue's policy, or with None takes it out.
    async fn put(&self, aws: &Aws, statement: Option<Json>) -> Result<()> {
        let policy = self.policy(aws).await?.with_statement(SID, statement);
        aws.change(
            aws.sqs()
                .set_queue_attributes()
                .queue_url(&self.url)
                .attributes(Attribute::Policy, policy.text()),
        )
        .await
        .map(drop)
    }
}

#[async_trait]
impl Kind for Delivery {
    type Client = Aws;

    const INFO: &KindInfo =
        &KindInfo { ..KindInfo::new("aws.queue_delivery", "delivery policy", Ownership::Entry) };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        if target.spec.url.is_empty() {
            return Ok(Vec::new());
        }
        let policy = target.spec.policy(aws).await?;
        let Some(statement) = policy.statement(SID) else { return Ok(Vec::new()) };
        let topics = one_or_many(&statement["Condition"]["ArnEquals"]["aws:SourceArn"])
            .iter()
            .filter_map(Json::as_str)
            .map(str::to_owned)
            .collect();
        let mut have = Self { topics, ..target.spec.clone() };
        if Policy::of(vec![have.statement()]).statement(SID) != Some(statement) {
            // Somebody has reworded it, so it cannot be trusted to admit any.
            have.topics.clear();
        }
        Ok(vec![Observed::new(SID, have)])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        target.spec.put(aws, Some(target.spec.statement())).await.map(|()| SID.to_owned())
    }

    async fn update(aws: &Aws, target: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Self::create(aws, target).await.map(drop)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        observed.spec.put(aws, None).await
    }
}
