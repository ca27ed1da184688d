//! The step that ends a server which existed only to become an image.

use super::instance::Instance;
use crate::engine::retire;
use crate::model::reference::is_unknown;
use crate::providers::aws::support::ec2;
use crate::providers::aws::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Retirement {
    /// Empty once the basket no longer asks for the server.
    instance_id: String,
}

#[async_trait]
impl AwsKind for Retirement {
    const TRAITS: &Traits = &Traits {
        patience: minutes(20),
        ..Traits::new("aws.retirement", "termination", Ownership::Entry)
    };

    async fn observe(aws: &Aws<'_>, target: &Target<Self>) -> Result<Vec<Seen<Self>>> {
        let id = &target.spec.instance_id;
        let is_due = target.is_leaving
            || is_unknown(&id.as_str().into())
            || !id.is_empty()
                && (target.id.is_none() || ec2::by_id::<Instance>(aws, id).await?.is_some());
        Ok((!is_due)
            .then(|| {
                Seen::new("terminated", target.spec.clone())
                    .output("note", "the server was terminated once its image was made")
            })
            .into_iter()
            .collect())
    }

    async fn create(aws: &Aws<'_>, target: &Target<Self>) -> Result<String> {
        retire(aws.cx, target.address.trim_end_matches("/termination")).await?;
        Ok("terminated".to_owned())
    }

    async fn delete(_: &Aws<'_>, _: &Target<Self>, _: &Seen<Self>) -> Result<()> {
        Ok(())
    }
}
