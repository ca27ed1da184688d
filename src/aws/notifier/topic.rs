//! The topic itself.

use aws_sdk_sns::types::Tag;
use mudeck_model::Record;

use crate::support::prelude::*;

/// An SNS topic.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Topic<T: Text = String> {
    /// An ARN; empty for none.
    #[effect(in_place, key = "kms_key_id")]
    pub kms_key: Option<T>,
}

const KEY_ATTRIBUTE: &str = "KmsMasterKeyId";

#[async_trait]
impl Kind for Topic {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NAME.info, ARN.info],
        permissions: "sns:ListTagsForResource sns:CreateTopic sns:TagResource sns:UntagResource \
                      sns:DeleteTopic",
        ..KindInfo::new("aws.topic", "topic", Ownership::Named)
    };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let arn = aws.arn("sns", &target.name);
        let Some(reply) =
            aws.read(aws.sns().list_tags_for_resource().resource_arn(&arn)).await.found()?
        else {
            return Ok(Vec::new());
        };
        let tags = reply.tags.into_iter().flatten().map(|tag| (tag.key, tag.value)).collect();
        let mut kms_key = None;
        if target.spec.kms_key.is_some() && !target.existence_only {
            let reply = aws.read(aws.sns().get_topic_attributes().topic_arn(&arn)).await.found()?;
            let key = reply.and_then(|reply| reply.attributes?.remove(KEY_ATTRIBUTE));
            kms_key = Some(key.unwrap_or_default());
        }
        Ok(vec![
            Observed::new(&arn, Self { kms_key })
                .tagged(tags)
                .output(NAME, &*target.name)
                .output(ARN, &*arn),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let key = target.spec.kms_key.as_deref().and_then(given);
        let attributes = key.map(|key| [(KEY_ATTRIBUTE.to_owned(), key)].into());
        let request = aws.sns().create_topic().name(&target.name).set_attributes(attributes);
        aws.create(request.set_tags(tag_list!(Tag, target.tags))).await?;
        Ok(aws.arn("sns", &target.name))
    }

    async fn update(aws: &Aws, target: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        let request = aws.sns().set_topic_attributes().topic_arn(&observed.id);
        let request = request.attribute_name(KEY_ATTRIBUTE);
        aws.change(request.set_attribute_value(target.spec.kms_key.clone())).await.map(drop)
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        aws.delete(aws.sns().delete_topic().topic_arn(&observed.id)).await
    }

    fn metrics(record: &Record) -> Vec<Metric> {
        let topic = Measured::new("AWS/SNS", "TopicName", &record.name);
        vec![
            topic.per_minute("Published", "NumberOfMessagesPublished", "msg/min"),
            topic.per_minute("Failed deliveries", "NumberOfNotificationsFailed", "a minute"),
        ]
    }

    fn charges(&self, _: &Surroundings) -> Vec<Charge> {
        vec![Charge::ByUse("requests"), Charge::ByUse("deliveries")]
    }
}

#[async_trait]
impl Tagged for Topic {
    async fn retag(
        aws: &Aws,
        observed: &Observed<Self>,
        set: &Tags,
        unset: &[String],
    ) -> Result<()> {
        let sns = aws.sns();
        let tag = sns.tag_resource().resource_arn(&observed.id).set_tags(tag_list!(Tag, set));
        let untag =
            sns.untag_resource().resource_arn(&observed.id).set_tag_keys(Some(unset.into()));
        aws.retag(set, tag, unset, untag).await
    }
}
