//! The public half of the deploy's SSH key.

use aws_smithy_types::Blob;

use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;
use mudeck_provider::remote::public_key;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct KeyPair {
    algorithm: Option<String>,
}

#[async_trait]
impl Listed for KeyPair {
    const ID_FILTER: &str = "key-pair-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let listed = aws.read(aws.ec2().describe_key_pairs().set_filters(filters)).await?;
        let see = |key: &aws_sdk_ec2::types::KeyPairInfo| {
            ec2::seen(aws, "key-pair", key.key_pair_id(), key.tags(), Self::default())
                .output("name", key.key_name())
        };
        Ok(listed.key_pairs().iter().map(see).collect())
    }
}

#[async_trait]
impl Kind for KeyPair {
    const INFO: &KindInfo = &KindInfo {
        fixed: &["algorithm"],
        permissions: "ec2:DescribeKeyPairs ec2:ImportKeyPair ec2:DeleteKeyPair",
        ..KindInfo::new("aws.key_pair", "key pair", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        ec2::find(aws, target).await
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let public = public_key(aws.cx, target.spec.algorithm.as_deref() == Some("rsa")).await?;
        let request = aws
            .ec2()
            .import_key_pair()
            .key_name(&target.name)
            .public_key_material(Blob::new(public));
        ec2::made(
            aws.create(request.tag_specifications(ec2::tagged(ResourceType::KeyPair, &target.tags))).await?
            .key_pair_id,
        )
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        aws.delete(aws.ec2().delete_key_pair().key_name(seen.get("name"))).await
    }
}
