use aws_sdk_sns::types::Tag;

use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Topic {}

#[async_trait]
impl AwsKind for Topic {
    const TRAITS: &Traits = &Traits {
        permissions: "sns:ListTagsForResource sns:CreateTopic sns:TagResource sns:UntagResource sns:DeleteTopic",
        ..Traits::new("aws.topic", "topic", Ownership::Named)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let arn = aws.arn("sns", &target.name);
        let Some(reply) =
            read!(aws, aws.sns().list_tags_for_resource().resource_arn(&arn)).found()?
        else {
            return Ok(Vec::new());
        };
        let tags = reply.tags.into_iter().flatten().map(|tag| (tag.key, tag.value)).collect();
        Ok(vec![
            Seen::new(&arn, Self {})
                .tagged(tags)
                .output("name", &*target.name)
                .output("arn", &*arn),
        ])
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        create!(
            aws,
            aws.sns().create_topic().name(&target.name).set_tags(tag_list!(Tag, target.tags))
        )?;
        Ok(aws.arn("sns", &target.name))
    }

    async fn retag(aws: &Aws<'_>, seen: &Seen<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        let sns = aws.sns();
        retag!(aws, set => sns.tag_resource().resource_arn(&seen.id).set_tags(tag_list!(Tag, set)), unset => sns.untag_resource().resource_arn(&seen.id).set_tag_keys(Some(unset.into())))
    }

    async fn delete(aws: &Aws<'_>, _: &Target<Self>, seen: &Seen<Self>) -> Result<()> {
        delete!(aws, aws.sns().delete_topic().topic_arn(&seen.id))
    }
}
