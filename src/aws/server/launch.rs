//! `RunInstances`.

use aws_sdk_ec2::types::{
    BlockDeviceMapping, EbsBlockDevice, HttpTokensState, IamInstanceProfileSpecification,
    InstanceMetadataEndpointState, InstanceMetadataOptionsRequest,
    InstanceNetworkInterfaceSpecification, RunInstancesMonitoringEnabled,
};
use base64::Engine;

use super::instance::Instance;
use super::user_data::compose;
use crate::support::ec2::{self, ResourceType};
use crate::support::prelude::*;

fn non_empty(value: &Option<String>) -> Option<String> {
    value.clone().filter(|text| !text.is_empty())
}

pub async fn launch(aws: &Aws, target: &Target<Instance>) -> Result<String> {
    let want = &target.spec;
    let script = want.user_data.as_ref().map(Secret::exposed).unwrap_or_default();
    let user_data = compose(&script, &want.admin_keys, want.windows_admin.as_deref());
    let metadata = InstanceMetadataOptionsRequest::builder()
        .http_tokens(HttpTokensState::Required)
        .http_endpoint(InstanceMetadataEndpointState::Enabled);
    let request = aws
        .ec2()
        .run_instances()
        .client_token(target.token.as_str())
        .min_count(1)
        .max_count(1)
        .image_id(&want.image_id)
        .instance_type(want.size.as_str().into())
        .set_key_name(non_empty(&want.key_name))
        .set_iam_instance_profile(
            (!want.profile.is_empty())
                .then(|| IamInstanceProfileSpecification::builder().name(&want.profile).build()),
        )
        .set_user_data(given(&base64::prelude::BASE64_STANDARD.encode(user_data)))
        .set_network_interfaces(Some(interfaces(want)))
        .set_block_device_mappings(Some(devices(want)))
        .monitoring(RunInstancesMonitoringEnabled::builder().enabled(want.monitoring).build())
        .metadata_options(metadata.build())
        .disable_api_termination(want.termination_protection)
        .tag_specifications(ec2::tagged(ResourceType::Instance, &target.tags))
        .tag_specifications(ec2::tagged(ResourceType::Volume, &target.tags));
    ec2::made(
        aws.create(request).await?.instances().first().and_then(|instance| instance.instance_id()),
    )
}

fn interfaces(want: &Instance) -> Vec<InstanceNetworkInterfaceSpecification> {
    let interface = |(index, subnet)| {
        let groups = want.group_ids.iter().cloned().collect();
        let interface = InstanceNetworkInterfaceSpecification::builder()
            .device_index(index)
            .subnet_id(subnet)
            .set_groups(Some(groups))
            .delete_on_termination(true);
        match index {
            0 => interface
                .set_associate_public_ip_address(
                    non_empty(&want.public_ip).map(|answer| answer == "yes"),
                )
                .set_private_ip_address(non_empty(&want.private_ip)),
            _ => interface,
        }
        .build()
    };
    (0..).zip(&want.subnet_ids).map(interface).collect()
}

fn devices(want: &Instance) -> Vec<BlockDeviceMapping> {
    let others = want.other_devices.clone().unwrap_or_default();
    let volumes = want.volumes.iter().map(|(device, volume)| {
        let ebs = EbsBlockDevice::builder()
            .volume_type(volume.volume_type.as_str().into())
            .set_volume_size(volume.size.or(volume.image_size))
            .set_iops(volume.iops);
        let ebs = ebs
            .set_encrypted(volume.encrypted)
            .set_kms_key_id(volume.kms_key.clone())
            .delete_on_termination(volume.delete_on_termination.unwrap_or(true));
        BlockDeviceMapping::builder()
            .device_name(device)
            .ebs(ebs.set_snapshot_id(others.get(device).cloned()).build())
    });
    let disks = others.iter().filter(|(device, _)| !want.volumes.contains_key(*device)).map(
        |(device, disk)| {
            let mapping = BlockDeviceMapping::builder().device_name(device);
            if disk.is_empty() { mapping.no_device("") } else { mapping.virtual_name(disk) }
        },
    );
    volumes.chain(disks).map(|mapping| mapping.build()).collect()
}
