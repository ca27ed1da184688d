//! The step that ends a server which existed only to become an image.

use super::instance::Instance;
use mudeck_engine::retire;
use mudeck_model::expr::is_unknown;
use crate::support::ec2;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Retirement {
    /// Empty once the basket no longer asks for the server.
    instance_id: String,
}

#[async_trait]
impl Kind for Retirement {
    const INFO: &KindInfo = &KindInfo {
        timeout: minutes(20),
        ..KindInfo::new("aws.retirement", "termination", Ownership::Entry)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let id = &target.spec.instance_id;
        let is_due = target.existence_only
            || is_unknown(&id.as_str().into())
            || !id.is_empty()
                && (target.id.is_none() || ec2::by_id::<Instance>(aws, id).await?.is_some());
        Ok((!is_due)
            .then(|| {
                Observed::new("terminated", target.spec.clone())
                    .output("note", "the server was terminated once its image was made")
            })
            .into_iter()
            .collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        retire(aws.cx, target.address.trim_end_matches("/termination")).await?;
        Ok("terminated".to_owned())
    }

    async fn delete(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}
