//! Changes to an instance in place.

use aws_sdk_ec2::types::{
    AttributeBooleanValue, AttributeValue, HttpTokensState, IamInstanceProfileAssociationState,
    IamInstanceProfileSpecification,
};

use super::instance::{EXTRA_IPS, Instance, VOLUMES};
use super::volumes::{self, Server};
use crate::support::ec2;
use crate::support::prelude::*;

fn flag(value: bool) -> AttributeBooleanValue {
    AttributeBooleanValue::builder().value(value).build()
}

/// Turns termination protection on or off.
pub async fn protect(aws: &Aws, id: &str, protected: bool) -> Result<()> {
    let request = aws
        .ec2()
        .modify_instance_attribute()
        .instance_id(id)
        .disable_api_termination(flag(protected));
    if protected {
        return aws.change(request).await.map(drop);
    }
    // A spot instance has no such protection to lift.
    aws.delete(request).await.unless("UnsupportedOperation").map(drop)
}

pub async fn adjust(
    aws: &Aws,
    target: &Target<Instance>,
    observed: &Observed<Instance>,
) -> Result<()> {
    let (want, have, id, ec2) = (&target.spec, &observed.spec, observed.id.as_str(), aws.ec2());
    if want.termination_protection != have.termination_protection {
        protect(aws, id, want.termination_protection).await?;
    }
    if want.source_check != have.source_check {
        aws.change(
            ec2.modify_network_interface_attribute()
                .network_interface_id(observed.get(INTERFACE))
                .source_dest_check(flag(want.source_check)),
        )
        .await?;
    }
    if want.requires_tokens && !have.requires_tokens {
        aws.change(
            ec2.modify_instance_metadata_options()
                .instance_id(id)
                .http_tokens(HttpTokensState::Required),
        )
        .await?;
    }
    match (want.monitoring, have.monitoring) {
        (true, false) => drop(aws.change(ec2.monitor_instances().instance_ids(id)).await?),
        (false, true) => drop(aws.change(ec2.unmonitor_instances().instance_ids(id)).await?),
        _ => {}
    }
    if want.profile != have.profile {
        set_profile(aws, id, &want.profile, have.running).await?;
    }
    adjust_interfaces(aws, want, observed).await?;
    adjust_volumes(aws, target, observed).await?;
    if want.size != have.size {
        resize(aws, id, &want.size).await?;
    }
    if want.size != have.size || !have.running {
        aws.change(ec2.start_instances().instance_ids(id)).await?;
    }
    Ok(())
}

async fn set_profile(aws: &Aws, id: &str, name: &str, is_running: bool) -> Result<()> {
    let (ec2, profile) = (aws.ec2(), IamInstanceProfileSpecification::builder().name(name).build());
    let links = aws
        .pages(
            ec2.describe_iam_instance_profile_associations()
                .filters(ec2::filter("instance-id", id)),
            |page| page.iam_instance_profile_associations(),
        )
        .await?;
    let is_live = |state: &_| {
        matches!(
            state,
            IamInstanceProfileAssociationState::Associated
                | IamInstanceProfileAssociationState::Associating
        )
    };
    let link = links
        .into_iter()
        .find(|link| link.instance_id() == Some(id) && link.state().is_some_and(is_live));
    match link.and_then(|link| link.association_id) {
        Some(link) if is_running => {
            let request = ec2.replace_iam_instance_profile_association().association_id(link);
            return aws.change(request.iam_instance_profile(profile)).await.map(drop);
        }
        // AWS replaces only a running instance's.
        Some(link) => {
            aws.delete(ec2.disassociate_iam_instance_profile().association_id(link)).await?
        }
        None => {}
    }
    let request = ec2.associate_iam_instance_profile().instance_id(id);
    aws.change(request.iam_instance_profile(profile)).await.map(drop)
}

async fn adjust_interfaces(
    aws: &Aws,
    want: &Instance,
    observed: &Observed<Instance>,
) -> Result<()> {
    let (ec2, first) = (aws.ec2(), observed.get(INTERFACE));
    if want.group_ids != observed.spec.group_ids {
        let own: Vec<_> =
            observed.value(INTERFACES).into_iter().take(want.subnet_ids.len()).collect();
        // The first last, since it is the one that is compared.
        for interface in own.into_iter().rev() {
            aws.change(
                ec2.modify_network_interface_attribute()
                    .network_interface_id(interface)
                    .set_groups(Some(want.group_ids.iter().cloned().collect())),
            )
            .await?;
        }
    }
    let surplus: Vec<_> = observed.value(EXTRA_IPS).into_iter().skip(want.extra_ips).collect();
    if !surplus.is_empty() {
        aws.change(
            ec2.unassign_private_ip_addresses()
                .network_interface_id(first)
                .set_private_ip_addresses(Some(surplus)),
        )
        .await?;
    }
    if let Ok(lacking @ 1..) = i32::try_from(want.extra_ips.saturating_sub(observed.spec.extra_ips))
    {
        aws.change(
            ec2.assign_private_ip_addresses()
                .network_interface_id(first)
                .secondary_private_ip_address_count(lacking),
        )
        .await?;
    }
    Ok(())
}

async fn adjust_volumes(
    aws: &Aws,
    target: &Target<Instance>,
    observed: &Observed<Instance>,
) -> Result<()> {
    let server = Server {
        id: &observed.id,
        zone: observed.get(ZONE),
        token: &target.token,
        tags: &target.tags,
    };
    let own = observed.value(VOLUMES);
    for (device, want) in &target.spec.volumes {
        let have = observed.spec.volumes.get(device);
        match (have, own.at(device)) {
            (Some(have), Some(id)) => volumes::modify(aws, id, have, want).await?,
            (Some(_), None) => {}
            (None, _) => {
                volumes::add(
                    aws,
                    &server,
                    device,
                    want,
                    target.spec.other_devices.as_ref().and_then(|others| others.get(device)),
                )
                .await?
            }
        }
        if let Some(deletes) = want
            .delete_on_termination
            .filter(|deletes| have.and_then(|have| have.delete_on_termination) != Some(*deletes))
        {
            volumes::set_delete_on_termination(aws, &observed.id, device, deletes).await?;
        }
    }
    Ok(())
}

async fn resize(aws: &Aws, id: &str, size: &str) -> Result<()> {
    aws.change(aws.ec2().stop_instances().instance_ids(id)).await?;
    while ec2::by_id::<Instance>(aws, id)
        .await?
        .is_some_and(|observed| observed.spec.running || observed.phase != Phase::Ready)
    {
        aws.cx.wait("AWS is stopping it, to change its type").await?;
    }
    aws.change(
        aws.ec2()
            .modify_instance_attribute()
            .instance_id(id)
            .instance_type(AttributeValue::builder().value(size).build()),
    )
    .await
    .map(drop)
}
