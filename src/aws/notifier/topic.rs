use aws_sdk_sns::types::Tag;

use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Topic {}

#[async_trait]
impl Kind for Topic {
    const INFO: &KindInfo = &KindInfo {
        permissions: "sns:ListTagsForResource sns:CreateTopic sns:TagResource sns:UntagResource sns:DeleteTopic",
        ..KindInfo::new("aws.topic", "topic", Ownership::Named)
    };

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
                .output("name", &*target.name)
                .output("arn", &*arn),
        ])
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        aws.create(aws.sns().create_topic().name(&target.name).set_tags(tag_list!(Tag, target.tags))).await?;
        Ok(aws.arn("sns", &target.name))
    }

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let sns = aws.sns();
        retag!(aws, set => sns.tag_resource().resource_arn(&seen.id).set_tags(tag_list!(Tag, set)), unset => sns.untag_resource().resource_arn(&seen.id).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.sns().delete_topic().topic_arn(&seen.id)).await
    }
}
