//! The instance: what is wanted of one, and how one is read.

use std::collections::{BTreeMap, BTreeSet};

use aws_sdk_ec2::types::{HttpTokensState, InstanceAttributeName, InstanceStateName};

use super::volumes::{self, Volume, Volumes};
use super::{adjust, launch, snapshot};
use mudeck_model::{CautionKind, Outputs, Part, Power, Record, tags};
use crate::support::arn::last_word;
use crate::support::ec2::{self, Filter, Listed};
use crate::support::prelude::*;

/// The options are what a launch alone sets, and no listing shows.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Instance {
    pub image_id: String,
    pub size: String,
    pub subnet_ids: Vec<String>,
    pub public_ip: Option<String>,
    pub private_ip: Option<String>,
    pub extra_ips: usize,
    pub group_ids: BTreeSet<String>,
    pub profile: String,
    pub role_arn: String,
    pub key_name: Option<String>,
    pub ssh_user: String,
    /// How to get in, as JSON.
    pub login: String,
    /// Installed at launch, and after that only by the groomer.
    pub admin_keys: Vec<String>,
    pub is_groomed: bool,
    pub user_data: Option<String>,
    pub source_check: bool,
    pub monitoring: bool,
    pub volumes: Volumes,
    /// By device: an instance-store disk's name, a volume's snapshot, or nothing for no device.
    pub other_devices: Option<BTreeMap<String, String>>,
    pub requires_tokens: bool,
    pub termination_protection: bool,
    pub running: bool,
    /// The id of the volume at each device, and whether it goes with the instance.
    #[serde(skip)]
    attached: BTreeMap<String, (String, Option<bool>)>,
}

/// Outputs that hold several ids.
pub fn words(output: &str) -> impl Iterator<Item = &str> {
    output.split_whitespace()
}

fn see(aws: &Aws, instance: &aws_sdk_ec2::types::Instance) -> Option<Observed<Instance>> {
    let state = instance.state()?.name()?;
    let phase = match state {
        InstanceStateName::Terminated => return None,
        InstanceStateName::ShuttingDown => Phase::Deleting("AWS is shutting it down".into()),
        InstanceStateName::Pending => Phase::Pending("AWS is starting it".into()),
        InstanceStateName::Stopping => Phase::Pending("AWS is stopping it".into()),
        _ => Phase::Ready,
    };
    let mut interfaces: Vec<_> = instance.network_interfaces().iter().collect();
    interfaces.sort_by_key(|interface| {
        interface.attachment().and_then(|attachment| attachment.device_index())
    });
    let first = interfaces.first()?;
    let extra_ips: Vec<_> = first
        .private_ip_addresses()
        .iter()
        .filter(|ip| ip.primary() != Some(true))
        .filter_map(|ip| ip.private_ip_address())
        .collect();
    let volume = |mapping: &aws_sdk_ec2::types::InstanceBlockDeviceMapping| {
        Some((
            mapping.device_name.clone()?,
            (mapping.ebs()?.volume_id.clone()?, mapping.ebs()?.delete_on_termination()),
        ))
    };
    let spec = Instance {
        image_id: ec2::text(instance.image_id()),
        size: ec2::text(instance.instance_type().map(|size| size.as_str())),
        subnet_ids: interfaces.iter().map(|interface| ec2::text(interface.subnet_id())).collect(),
        extra_ips: extra_ips.len(),
        group_ids: first.groups().iter().filter_map(|group| group.group_id.clone()).collect(),
        profile: ec2::text(
            instance.iam_instance_profile().and_then(|profile| profile.arn()).map(last_word),
        ),
        source_check: first.source_dest_check().unwrap_or(true),
        monitoring: instance
            .monitoring()
            .and_then(|monitoring| monitoring.state())
            .is_some_and(|state| matches!(state.as_str(), "enabled" | "pending")),
        requires_tokens: instance.metadata_options().and_then(|options| options.http_tokens())
            == Some(&HttpTokensState::Required),
        running: *state == InstanceStateName::Running,
        attached: instance.block_device_mappings().iter().filter_map(volume).collect(),
        ..Instance::default()
    };
    let ids: Vec<_> =
        interfaces.iter().filter_map(|interface| interface.network_interface_id()).collect();
    let seen = ec2::seen(aws, "instance", instance.instance_id(), instance.tags(), spec)
        .output("private_ip", instance.private_ip_address())
        .output("public_ip", instance.public_ip_address())
        .output("public_dns_name", instance.public_dns_name())
        .output("_private_dns_name", instance.private_dns_name())
        .output("_zone", instance.placement().and_then(|placement| placement.availability_zone()))
        .output("_network", instance.vpc_id())
        .output("_interface", first.network_interface_id())
        .output("_interfaces", &*ids.join(" "))
        .output("_extra_ips", &*extra_ips.join(" "));
    Some(seen.in_phase(phase))
}

pub fn outputs_of(aws: &Aws, instance: &aws_sdk_ec2::types::Instance) -> Outputs {
    see(aws, instance).map(|seen| seen.outputs).unwrap_or_default()
}

#[async_trait]
impl Listed for Instance {
    const ID_FILTER: &str = "instance-id";

    async fn list(aws: &Aws, filters: Option<Vec<Filter>>) -> Result<Vec<Observed<Self>>> {
        let reservations =
            aws.pages(aws.ec2().describe_instances().set_filters(filters), |page| page.reservations()).await?;
        Ok(reservations
            .iter()
            .flat_map(|reservation| reservation.instances())
            .filter_map(|instance| see(aws, instance))
            .collect())
    }
}

/// Adds what the listing of instances lacks. Volumes and interfaces that others attached are theirs.
async fn complete(
    aws: &Aws,
    mut seen: Observed<Instance>,
    target: &Target<Instance>,
) -> Result<Observed<Instance>> {
    let want = &target.spec;
    let listed = volumes::of_deploy(aws).await?;
    let mut ours = Vec::new();
    for (device, (id, fate)) in &seen.spec.attached {
        let Some(volume) = listed.iter().find(|volume| volume.volume_id() == Some(id)) else {
            // The listing may lag behind the launch, and a lost tag is no reason to add a volume.
            seen.spec
                .volumes
                .extend(want.volumes.get(device).map(|volume| (device.clone(), volume.clone())));
            // An instance that is being adopted brings its volumes, which are tagged with it.
            ours.extend(
                (seen.tag(tags::DEPLOY).is_none() && want.volumes.contains_key(device))
                    .then(|| format!("{device}={id}")),
            );
            continue;
        };
        seen.spec.volumes.insert(
            device.clone(),
            Volume::read(volume, *fate, &want.volumes.get(device).cloned().unwrap_or_default()),
        );
        ours.push(format!("{device}={id}"));
    }
    let request = aws
        .ec2()
        .describe_instance_attribute()
        .instance_id(&seen.id)
        .attribute(InstanceAttributeName::DisableApiTermination);
    seen.spec.termination_protection = aws.read(request).await
        .found()?
        .and_then(|reply| reply.disable_api_termination?.value)
        .unwrap_or_default();
    seen.spec.subnet_ids.truncate(want.subnet_ids.len().max(1));
    (seen.spec.role_arn, seen.spec.ssh_user) = (want.role_arn.clone(), want.ssh_user.clone());
    (seen.spec.login, seen.spec.is_groomed) = (want.login.clone(), want.is_groomed);
    let installed = || Vec::deserialize(&target.last_want["admin_keys"]).unwrap_or_default();
    seen.spec.admin_keys = if want.is_groomed { want.admin_keys.clone() } else { installed() };
    Ok(seen
        .output("_login", &*want.login)
        .output("_volumes", &*ours.join(" "))
        .output("_role_arn", &*want.role_arn)
        .output("ssh_user", &*want.ssh_user))
}

/// The device and id of each of a server's own volumes.
pub fn own_volumes<Spec>(seen: &Observed<Spec>) -> impl Iterator<Item = (&str, &str)> {
    words(seen.get("_volumes")).filter_map(|pair| pair.split_once('='))
}

#[async_trait]
impl Kind for Instance {
    const INFO: &KindInfo = &KindInfo {
        disturbs: &[("size", "running")],
        fixed: &["image_id", "subnet_ids", "public_ip", "private_ip", "key_name", "user_data", "other_devices"],
        secret: &["user_data"],
        data: Some("its volumes"),
        snapshots: true,
volatile: &["public_ip", "public_dns_name"],
        timeout: minutes(20),
        permissions: "ec2:DescribeInstances ec2:DescribeInstanceAttribute ec2:DescribeVolumes ec2:RunInstances ec2:TerminateInstances
            ec2:RebootInstances ec2:StartInstances ec2:StopInstances ec2:ModifyInstanceAttribute ec2:ModifyInstanceMetadataOptions ec2:MonitorInstances
            ec2:UnmonitorInstances ec2:ModifyNetworkInterfaceAttribute ec2:AssignPrivateIpAddresses ec2:UnassignPrivateIpAddresses
            ec2:DescribeIamInstanceProfileAssociations ec2:AssociateIamInstanceProfile ec2:ReplaceIamInstanceProfileAssociation
            ec2:CreateVolume ec2:AttachVolume ec2:ModifyVolume ec2:DeleteVolume ec2:CreateTags ec2:DeleteTags ec2:GetConsoleOutput
            ec2:DescribeSnapshots ec2:CreateSnapshot ec2:DeleteSnapshot iam:PassRole",
        ..KindInfo::new("aws.instance", "instance", Ownership::Tagged)
    };

    fn effect(field: &str, have: &Self, want: &Self) -> Effect {
        match field {
            "size" => Effect::Careful(vec![CautionKind::Slow.says(
                "the server is stopped while its type changes, and a public address that is not static changes",
            )]),
            "admin_keys" => Effect::Replace,
            "volumes" if volumes::need_new_server(&have.volumes, &want.volumes) => Effect::Replace,
            "volumes" => Effect::Careful(vec![CautionKind::Irreversible.says("a volume that has grown cannot shrink")]),
            _ => Effect::InPlace,
        }
    }

    fn collides(&self, new: &Self) -> bool {
        self.private_ip == new.private_ip
            && self.private_ip.as_ref().is_some_and(|ip| !ip.is_empty())
            && self.subnet_ids.first() == new.subnet_ids.first()
    }

    async fn observe(aws: &Aws, target: &Target<Self>) -> Result<Vec<Observed<Self>>> {
        let mut found = Vec::new();
        for seen in ec2::find(aws, target).await? {
            found.push(complete(aws, seen, target).await?);
        }
        let Some(id) = target.id.as_ref().filter(|id| !found.iter().any(|seen| seen.id == **id))
        else {
            return Ok(found);
        };
        let listed = volumes::of_deploy(aws).await?;
        let left: Vec<_> =
            listed.iter().filter(|volume| volumes::is_detached(volume, &target.token)).collect();
        if let Some(first) = left.first() {
            let ids: Vec<_> = left
                .iter()
                .filter_map(|volume| Some(format!("detached={}", volume.volume_id()?)))
                .collect();
            found.push(
                Observed::new(id, Self::default())
                    .tagged(ec2::tags_of(first.tags()))
                    .output("_volumes", &*ids.join(" "))
                    .in_phase(Phase::Remains),
            );
        }
        Ok(found)
    }

    async fn create(aws: &Aws, target: &Target<Self>) -> Result<String> {
        launch::launch(aws, target).await
    }

    async fn update(aws: &Aws, target: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        adjust::adjust(aws, target, seen).await
    }

    async fn retag(aws: &Aws, seen: &Observed<Self>, set: &Tags, unset: &[String]) -> Result<()> {
        // The instance last: its tags are what says that this is done.
        for id in own_volumes(seen).map(|(_, id)| id).chain([seen.id.as_str()]) {
            ec2::retag(aws, id, set, unset).await?;
        }
        Ok(())
    }

    async fn delete(aws: &Aws, _: &Target<Self>, seen: &Observed<Self>) -> Result<()> {
        if seen.phase == Phase::Remains {
            for (_, id) in own_volumes(seen) {
                aws.delete(aws.ec2().delete_volume().volume_id(id)).await?;
            }
            return Ok(());
        }
        // Always, since the attribute can lag behind the launch that set it.
        adjust::protect(aws, &seen.id, false).await?;
        match aws.delete(aws.ec2().terminate_instances().instance_ids(&seen.id)).await
            .unless("OperationNotPermitted")?
        {
            Some(()) => Ok(()),
            None => Err(Fault::Blocked {
                by: "its termination protection".into(),
                timeout: minutes(2),
            }),
        }
    }

    async fn power(aws: &Aws, id: &str, power: Power) -> Result<()> {
        match power {
            Power::Stop => aws.change(aws.ec2().stop_instances().instance_ids(id)).await.map(drop),
            Power::Start => aws.change(aws.ec2().start_instances().instance_ids(id)).await.map(drop),
            Power::Reboot => aws.change(aws.ec2().reboot_instances().instance_ids(id)).await.map(drop),
        }
    }

    fn final_snapshots(record: &Record, seen: &Observed) -> Vec<Part> {
        let mut tags = record.tags.clone();
        tags.remove(tags::PROTECT);
        tags.remove(tags::EXPIRES);
        own_volumes(seen)
            .map(|(_, volume)| snapshot::final_snapshot(record, volume, tags.clone()))
            .collect()
    }
}
