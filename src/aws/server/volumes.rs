//! The volumes that carry a server's tags.

use std::collections::BTreeMap;
use std::sync::Arc;

use aws_sdk_ec2::types::VolumeAttachmentState;
use aws_sdk_ec2::types::{
    EbsInstanceBlockDeviceSpecification, InstanceBlockDeviceMappingSpecification, Volume as Listed,
    VolumeState,
};
use mudeck_model::tags;
use mudeck_model::text::fingerprint;

use crate::support::ec2::{self, ResourceType};
use crate::support::prelude::*;

/// Marks a volume added after launch, so that one made but not yet attached is found again.
const DEVICE_TAG: &str = "MU-DEVICE";

/// What is None is left to the image or to AWS.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Volume<T: Text = String> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<i32>,
    /// What it is launched with if it has no `size`. It may since have been grown by hand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_size: Option<i32>,
    pub volume_type: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iops: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encrypted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delete_on_termination: Option<bool>,
    /// An ARN.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kms_key: Option<T>,
}

/// By device.
pub type Volumes<T = String> = BTreeMap<String, Volume<T>>;

/// The device and id of each of a server's own volumes.
#[derive(Default)]
pub struct VolumeIds(pub Vec<(String, String)>);

impl VolumeIds {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, id)| id.as_str())
    }

    pub fn at(&self, device: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == device).map(|(_, id)| id.as_str())
    }
}

impl OutputValue for VolumeIds {
    fn encode(&self) -> String {
        let pairs: Vec<_> = self.0.iter().map(|(device, id)| format!("{device}={id}")).collect();
        pairs.encode()
    }

    fn decode(text: &str) -> Option<Self> {
        let pairs = text.split_whitespace().filter_map(|pair| pair.split_once('='));
        Some(Self(pairs.map(|(device, id)| (device.to_owned(), id.to_owned())).collect()))
    }
}

/// Every volume that has the deploy's tag.
pub async fn of_deploy(aws: &Aws) -> Result<Arc<Vec<Listed>>> {
    aws.cx
        .shared_read("volumes", async {
            aws.pages(aws.ec2().describe_volumes().set_filters(ec2::ours(aws)), |page| {
                page.volumes()
            })
            .await
        })
        .await
}

pub fn tag<'a>(volume: &'a Listed, key: &str) -> Option<&'a str> {
    volume.tags().iter().find(|tag| tag.key() == Some(key))?.value()
}

/// Whether it belongs to the server with this token, and is not attached.
pub fn is_detached(volume: &Listed, token: &str) -> bool {
    tag(volume, tags::TOKEN) == Some(token)
        && matches!(volume.state(), Some(VolumeState::Available | VolumeState::Creating))
}

/// How a volume stands to an instance, if it is attached to it at all.
pub fn link<'a>(volume: &'a Listed, instance: &str) -> Option<&'a VolumeAttachmentState> {
    let link = volume.attachments().iter().find(|link| link.instance_id() == Some(instance))?;
    link.state().filter(|state| **state != VolumeAttachmentState::Detached)
}

impl Volume {
    /// A listed volume, in the terms that `want` uses.
    pub fn read(listed: &Listed, delete_on_termination: Option<bool>, want: &Self) -> Self {
        Self {
            size: want.size.and(listed.size()),
            image_size: want.image_size,
            volume_type: ec2::text(listed.volume_type().map(|kind| kind.as_str())),
            iops: want.iops.and(listed.iops()),
            encrypted: want.encrypted.and(listed.encrypted()),
            delete_on_termination: want.delete_on_termination.and(delete_on_termination),
            kms_key: want.kms_key.as_ref().and(listed.kms_key_id.clone()),
        }
    }
}

/// Whether no change in place could get from one to the other.
pub fn need_new_server(have: &Volumes, want: &Volumes) -> bool {
    have.iter().any(|(device, have)| {
        want.get(device).is_none_or(|want| {
            want.size < have.size
                || (want.encrypted, &want.kms_key) != (have.encrypted, &have.kms_key)
        })
    })
}

pub struct Server<'a> {
    pub id: &'a str,
    pub zone: &'a str,
    pub token: &'a str,
    pub tags: &'a Tags,
}

pub async fn modify(aws: &Aws, id: &str, have: &Volume, want: &Volume) -> Result<()> {
    if (want.size, &want.volume_type, want.iops) != (have.size, &have.volume_type, have.iops) {
        let request =
            aws.ec2().modify_volume().volume_id(id).volume_type(want.volume_type.as_str().into());
        match aws.change(request.set_size(want.size).set_iops(want.iops)).await {
            Err(fault) if fault.code() == "IncorrectModificationState" => {
                // It may be our own change, sent again.
                if !is_changing_to(aws, id, want).await? {
                    return Err(Fault::Failed(format!(
                        "{fault}; an earlier change to {id} has to complete first, which can take \
                         hours; then run `mudeck retry`"
                    )));
                }
            }
            answer => drop(answer?),
        }
    }
    Ok(())
}

async fn is_changing_to(aws: &Aws, id: &str, want: &Volume) -> Result<bool> {
    let request = aws.ec2().describe_volumes_modifications().filters(ec2::filter("volume-id", id));
    let changes = aws.pages(request, |page| page.volumes_modifications()).await.if_allowed()?;
    let latest = changes.into_iter().flatten().max_by_key(|change| change.start_time);
    Ok(latest.is_some_and(|change| {
        want.size.is_none_or(|size| change.target_size == Some(size))
            && want.iops.is_none_or(|iops| change.target_iops == Some(iops))
            && change.target_volume_type().is_some_and(|kind| kind.as_str() == want.volume_type)
    }))
}

pub async fn set_delete_on_termination(
    aws: &Aws,
    server: &str,
    device: &str,
    delete_on_termination: bool,
) -> Result<()> {
    let ebs = EbsInstanceBlockDeviceSpecification::builder()
        .delete_on_termination(delete_on_termination)
        .build();
    let mapping =
        InstanceBlockDeviceMappingSpecification::builder().device_name(device).ebs(ebs).build();
    aws.change(
        aws.ec2().modify_instance_attribute().instance_id(server).block_device_mappings(mapping),
    )
    .await
    .map(drop)
}

/// Attaches the volume that belongs at a device: one of ours that came loose, else a new one.
pub async fn add(
    aws: &Aws,
    server: &Server<'_>,
    device: &str,
    want: &Volume,
    snapshot: Option<&String>,
) -> Result<()> {
    let belongs = |volume: &&Listed| {
        tag(volume, DEVICE_TAG).map_or(volume.size() == want.size, |marked| marked == device)
    };
    let mut is_asked_for = false;
    let id = loop {
        let volumes = of_deploy(aws).await?;
        match volumes.iter().filter(|volume| is_detached(volume, server.token)).find(belongs) {
            Some(volume) if volume.state() == Some(&VolumeState::Available) => {
                break ec2::text(volume.volume_id());
            }
            None if !is_asked_for => {
                let mut tags = server.tags.clone();
                tags.insert(DEVICE_TAG.into(), device.into());
                let request = aws
                    .ec2()
                    .create_volume()
                    .availability_zone(server.zone)
                    .volume_type(want.volume_type.as_str().into());
                let request = request
                    .set_size(want.size.or(want.image_size))
                    .set_iops(want.iops)
                    .set_encrypted(want.encrypted)
                    .set_kms_key_id(want.kms_key.clone())
                    .set_snapshot_id(snapshot.cloned());
                // The day is in the token so that a volume deleted by hand can be made again later.
                let token = fingerprint(format!(
                    "{} {device} {:?} {}",
                    server.token,
                    want.size,
                    aws.cx.system().now().date_naive()
                ));
                aws.change(
                    request
                        .client_token(token)
                        .tag_specifications(ec2::tagged(ResourceType::Volume, &tags)),
                )
                .await?;
                is_asked_for = true;
            }
            _ => aws.cx.wait(format!("AWS is creating the volume for {device}")).await?,
        }
    };
    aws.change(aws.ec2().attach_volume().instance_id(server.id).volume_id(&id).device(device))
        .await
        .unless("VolumeInUse")?;
    // Whether it goes with the instance can be set only once it is attached.
    let is_ready = |volume: &Listed| {
        volume.volume_id() == Some(&id)
            && link(volume, server.id) == Some(&VolumeAttachmentState::Attached)
    };
    while !of_deploy(aws).await?.iter().any(is_ready) {
        aws.cx.wait(format!("AWS is attaching the volume for {device}")).await?;
    }
    Ok(())
}
