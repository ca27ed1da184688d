//! Finds topics, and writes them as `notifiers`.

use super::topic::{KEY_ATTRIBUTE, NAME_ATTRIBUTE};
use super::{Subscription, Topic};
use crate::support::arn::last_word;
use crate::support::describing::*;
use crate::support::ec2::text;

pub struct Topics;

/// The settings of a subscription that a basket cannot express.
async fn subscription_notes(aws: &Aws, arn: &str) -> Result<Vec<String>> {
    let request = aws.sns().get_subscription_attributes().subscription_arn(arn);
    // Only a subscription's owner may read these.
    let reply = aws.read(request).await.unless("AuthorizationError")?;
    let attributes = reply.and_then(|reply| reply.attributes).unwrap_or_default();
    let is_set = |name: &&str| {
        attributes.get(*name).is_some_and(|value| !["", "false", "{}"].contains(&value.as_str()))
    };
    let names = ["FilterPolicy", "RawMessageDelivery", "RedrivePolicy"];
    Ok(names.into_iter().filter(is_set).map(str::to_owned).collect())
}

#[async_trait]
impl Adopter for Topics {
    fn permissions(&self) -> &'static str {
        "sns:ListTopics"
    }

    fn sweep_permissions(&self) -> &'static str {
        "sns:ListTopics sns:ListTagsForResource"
    }

    fn name_suffix(&self) -> &'static str {
        ".fifo"
    }

    fn display_name<'a>(&self, topic: &'a Object) -> Option<&'a str> {
        topic.extra["display_name"].as_str()
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        let topics = aws.pages(aws.sns().list_topics(), |page| page.topics()).await?;
        Ok(topics
            .iter()
            .map(|topic| Candidate::resource(Topic::INFO, topic.topic_arn().map(last_word)))
            .collect())
    }

    /// A topic's subscriptions go with it, so a cleanup needs none of this.
    async fn inside(
        &self,
        cx: &Context,
        object: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let aws = Aws::connect(cx).await?;
        if purpose == Purpose::Cleanup {
            return Ok(Vec::new());
        }
        if object.is(Subscription::INFO) {
            if object.id().starts_with("arn:") {
                object.notes = subscription_notes(&aws, object.id()).await?;
            }
            return Ok(Vec::new());
        }
        let topic = object;
        let attributes = aws
            .read(aws.sns().get_topic_attributes().topic_arn(topic.id()))
            .await?
            .attributes
            .unwrap_or_default();
        let value = |name: &str| attributes.get(name).filter(|value| !value.is_empty());
        let has_own_policy = attributes.get("Policy").is_some_and(|policy| {
            policy.matches("\"Effect\"").count() > policy.matches("__default_statement_ID").count()
        });
        topic.extra =
            json!({"kms_key_id": value(KEY_ATTRIBUTE), "display_name": value(NAME_ATTRIBUTE)});
        topic.notes = present(&[
            (topic.name.ends_with(".fifo"), "a FIFO topic"),
            (has_own_policy, "its access policy"),
        ]);
        let listed = aws
            .pages(aws.sns().list_subscriptions_by_topic().topic_arn(topic.id()), |page| {
                page.subscriptions()
            })
            .await?;
        let candidate = |each: &aws_sdk_sns::types::Subscription| {
            Candidate::entry(Subscription {
                topic: topic.id().to_owned(),
                protocol: text(each.protocol()),
                endpoint: text(each.endpoint()),
                ..Subscription::default()
            })
        };
        Ok(listed.iter().map(candidate).collect())
    }

    fn basket_keys(&self, writer: &mut Writer, topic: &Object) -> Json {
        let (own_account, mut subscriptions) = (topic.id().split(':').nth(4), Vec::new());
        for each in writer.inventory.inside(topic, Subscription::INFO.name) {
            let (protocol, endpoint) = (each.text("protocol"), each.text("endpoint"));
            each.notes.iter().for_each(|setting| {
                writer.lacks(format!("the {setting} of the subscription of {endpoint}"))
            });
            let written = match (
                writer.sibling(endpoint, topic),
                &endpoint.split(':').collect::<Vec<_>>()[..],
            ) {
                _ if protocol == "firehose" || endpoint.contains(":****@") => {
                    writer.lacks(format!("the subscription of {endpoint}"));
                    continue;
                }
                (Some((other, name)), _) => {
                    let plural = format!("{}s", other.of_type.singular);
                    json!({"resource": {"name": name, "type": plural}})
                }
                (None, ["arn", _, "sqs", region, account, name])
                    if Some(*account) != own_account =>
                {
                    json!({"resource": {
                        "id": name,
                        "type": "msg_queues",
                        "habitat": account,
                        "region": unless(&json!(region), &*topic.site.region),
                    }})
                }
                _ => {
                    let needs_type = matches!(protocol, "email-json" | "application");
                    json!({"endpoint": endpoint, "type": needs_type.then_some(protocol)})
                }
            };
            subscriptions.push(written);
        }
        subscriptions.sort_by_key(Json::to_string);
        json!({
            "subscriptions": subscriptions,
            "kms_key_id": topic.extra["kms_key_id"],
            "display_name": topic.extra["display_name"],
        })
    }
}
