//! The topic itself.

use aws_sdk_sns::types::Tag;

use crate::support::prelude::*;

/// An SNS topic. It has no settings but its name and tags.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Topic {}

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
        Ok(vec![
            Observed::new(&arn, Self {})
                .tagged(tags)
                .output(NAME, &*target.name)
                .output(ARN, &*arn),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        aws.create(
            aws.sns().create_topic().name(&target.name).set_tags(tag_list!(Tag, target.tags)),
        )
        .await?;
        Ok(aws.arn("sns", &target.name))
    }

    async fn update(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Err(Fault::Failed("a topic has no settings to update".into()))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, observed: &Observed<Self>) -> Result<()> {
        aws.delete(aws.sns().delete_topic().topic_arn(&observed.id)).await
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
