//! The step that ends a server which existed only to become an image.

use mudeck_engine::delete_rest_of;

use super::instance::Instance;
use crate::support::ec2;
use crate::support::prelude::*;

/// The termination of a server whose image has been made.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Retirement<T: Text = String> {
    /// Empty once the basket no longer asks for the server.
    #[effect(in_place, about = "its server")]
    pub instance_id: T,
}

#[async_trait]
impl Kind for Retirement {
    type Client = Aws;

    const INFO: &KindInfo = &KindInfo {
        outputs: &[NOTE.info],
        timeout: minutes(20),
        ends_resource: true,
        ..KindInfo::new("aws.retirement", "termination", Ownership::Entry)
    };

    const STATES: &[States] = &[];

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let id = &target.spec.instance_id;
        let is_due = target.existence_only
            || target.has_unknown_settings
            || !id.is_empty()
                && (target.id.is_none() || ec2::by_id::<Instance>(aws, id).await?.is_some());
        Ok((!is_due)
            .then(|| {
                Observed::new("terminated", target.spec.clone())
                    .output(NOTE, "the server was terminated once its image was made")
            })
            .into_iter()
            .collect())
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        delete_rest_of(&aws.cx, &target.address.resource()).await?;
        Ok("terminated".to_owned())
    }

    async fn update(aws: &Aws, target: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Self::create(aws, target).await.map(drop)
    }

    async fn delete(_: &Aws, _: &Target<Self>, _: &Observed<Self>) -> Result<()> {
        Ok(())
    }
}
