//! An image that is made from a server, or copied from another region, with its snapshots.

use aws_sdk_ec2::types::{
    BlockDeviceMapping, ImageState, LaunchPermission, LaunchPermissionModifications,
    PermissionGroup,
};

use mudeck_model::tags;
use crate::support::ec2::{self, Filter, Listed, ResourceType};
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MachineImage {
    /// It matters only until the image exists.
    origin: Origin,
    is_public: bool,
    has_tagged_snapshots: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Origin {
    instance_id: String,
    excluded: Vec<String>,
    image_id: String,
    region: String,
}

#[async_trait]
impl Listed for MachineImage {
    const ID_FILTER: &str = "image-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let images =
            aws.pages(aws.ec2().describe_images().owners("self").set_filters(filters), |page| page.images()).await?;
        let see = |image: &aws_sdk_ec2::types::Image| {
            let phase = match image.state()? {
                ImageState::Available | ImageState::Disabled => Phase::Ready,
                ImageState::Pending | ImageState::Transient => {
                    Phase::Pending("AWS is copying its volumes".into())
                }
                ImageState::Deregistered => return None,
                _ => Phase::Broken(ec2::text(
                    image
                        .state_reason()
                        .and_then(|reason| reason.message())
                        .or(Some("AWS could not make it")),
                )),
            };
            let snapshots: Vec<_> = image
                .block_device_mappings()
                .iter()
                .filter_map(|device| device.ebs()?.snapshot_id())
                .collect();
            let seen = Observed::new(
                image.image_id()?,
                Self { is_public: image.public() == Some(true), ..Self::default() },
            );
            Some(
                seen.tagged(ec2::tags_of(image.tags()))
                    .in_phase(phase)
                    .output("_snapshots", &*snapshots.join(" ")),
            )
        };
        Ok(images.iter().filter_map(see).collect())
    }
}

/// A snapshot that has the image's tags can be found when the image has gone.
async fn tag_snapshots(aws: &Aws, seen: &Observed<MachineImage>, tags: &Tags) -> Result<()> {
    for id in seen.get("_snapshots").split_whitespace() {
        ec2::retag(aws, id, tags, &[]).await?;
    }
    Ok(())
}

#[async_trait]
impl Kind for MachineImage {
    const INFO: &KindInfo = &KindInfo {
        data: Some("the image and its snapshots"),
        outlives_dependencies: true,
        slow: Some("an image takes from minutes to an hour"),
        timeout: minutes(180),
        permissions: "ec2:DescribeImages ec2:CreateImage ec2:CopyImage ec2:ModifyImageAttribute ec2:DeregisterImage ec2:DescribeSnapshots ec2:DeleteSnapshot",
        ..KindInfo::new("aws.image", "image", Ownership::Tagged)
    };

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut found = ec2::find(aws, target).await?;
        let own = ec2::filter(&format!("tag:{}", tags::TOKEN), &target.token);
        let snapshots = aws.pages(aws.ec2().describe_snapshots().owner_ids(aws.account()).filters(own), |page| page.snapshots()).await?;
        let ids: Vec<_> = snapshots.iter().filter_map(|snapshot| snapshot.snapshot_id()).collect();
        for seen in &mut found {
            seen.spec.has_tagged_snapshots =
                seen.get("_snapshots").split_whitespace().all(|id| ids.contains(&id));
            seen.spec.origin = target.spec.origin.clone();
        }
        if let (Some(id), Some(first), true) = (&target.id, snapshots.first(), found.is_empty()) {
            let remains = Observed::new(id, Self::default())
                .tagged(ec2::tags_of(first.tags()))
                .in_phase(Phase::Remains);
            found.push(remains.output("_snapshots", &*ids.join(" ")));
        }
        Ok(found)
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        let (origin, tags) = (&target.spec.origin, ec2::tagged(ResourceType::Image, &target.tags));
        if !origin.image_id.is_empty() {
            let request = aws
                .ec2()
                .copy_image()
                .name(&target.name)
                .source_image_id(&origin.image_id)
                .source_region(&origin.region);
            return ec2::made(
                aws.create(request.client_token(&target.token).tag_specifications(tags)).await?
                    .image_id,
            );
        }
        if origin.instance_id.is_empty() {
            return Err(Fault::Failed(
                "the image has gone, and so has its server; `cleanup --only` the image, and groom again".into(),
            ));
        }
        let left_out = origin
            .excluded
            .iter()
            .map(|device| BlockDeviceMapping::builder().device_name(device).no_device("").build());
        let request = aws
            .ec2()
            .create_image()
            .name(&target.name)
            .instance_id(&origin.instance_id)
            .tag_specifications(tags);
        ec2::made(
            aws.create(left_out.fold(request, |request, device| request.block_device_mappings(device))).await?
            .image_id,
        )
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        if !seen.spec.has_tagged_snapshots {
            tag_snapshots(aws, seen, &target.tags).await?;
        }
        if target.spec.is_public != seen.spec.is_public {
            let (all, change) = (
                LaunchPermission::builder().group(PermissionGroup::All).build(),
                LaunchPermissionModifications::builder(),
            );
            let change = if target.spec.is_public { change.add(all) } else { change.remove(all) };
            aws.change(aws.ec2()
                    .modify_image_attribute()
                    .image_id(&seen.id)
                    .launch_permission(change.build())).await?;
        }
        Ok(())
    }

    async fn delete(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        if seen.phase != Phase::Remains {
            if !seen.spec.has_tagged_snapshots {
                tag_snapshots(aws, seen, &target.tags).await?;
            }
            return aws.delete(aws.ec2().deregister_image().image_id(&seen.id)).await
                .unless("InvalidAMIID.Unavailable")
                .map(drop);
        }
        for id in seen.get("_snapshots").split_whitespace() {
            aws.delete(aws.ec2().delete_snapshot().snapshot_id(id)).await.blocked(
                "InvalidSnapshot.InUse",
                &format!("an image that still uses {id}"),
                minutes(5),
            )?;
        }
        Ok(())
    }
}
