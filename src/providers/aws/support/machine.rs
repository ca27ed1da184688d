//! Instances from outside the deploy: the one that mudeck runs on, told without the metadata service, and others.

use super::arn::last_word;
use super::ec2::filter;
use super::prelude::*;

/// Written by Nitro's firmware, and by cloud-init.
const ID_FILES: [&str; 2] = ["/sys/devices/virtual/dmi/id/board_asset_tag", "/var/lib/cloud/data/instance-id"];

/// The ids of this machine and of what it stands on, if it is in this region and account.
pub async fn footing(aws: &Aws<'_>) -> Result<Vec<String>> {
    let from_files = ID_FILES.iter().filter_map(|path| std::fs::read_to_string(path).ok());
    // An instance's role names its session after the instance.
    let mut hints =
        std::env::var("MUDECK_INSTANCE_ID").into_iter().chain(from_files).chain([last_word(aws.identity()).to_owned()]);
    let Some(id) = hints.find_map(|hint| hint.starts_with("i-").then(|| hint.trim().to_owned())) else {
        return Ok(Vec::new());
    };
    let reservations = pages!(aws, aws.ec2().describe_instances().filters(filter("instance-id", &id)), reservations)?;
    let mut ids = Vec::new();
    for instance in reservations.iter().flat_map(|reservation| reservation.instances()) {
        ids.extend(instance.instance_id());
        ids.extend(instance.iam_instance_profile().and_then(|profile| profile.arn()).map(last_word));
        for interface in instance.network_interfaces() {
            ids.extend([interface.vpc_id(), interface.subnet_id()].into_iter().flatten());
            ids.extend(interface.groups().iter().filter_map(|group| group.group_id()));
        }
    }
    Ok(ids.into_iter().map(str::to_owned).collect())
}

/// The id of the one instance that has these tags.
pub async fn existing(cx: crate::engine::Context, selector: crate::providers::compile::Selector) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let request = aws
        .ec2()
        .describe_instances()
        .set_filters(super::ec2::filters(&selector, "instance-id"))
        .filters(filter("instance-state-name", "running"));
    let instances = pages!(aws, request, reservations)?
        .into_iter()
        .flat_map(|reservation| reservation.instances.unwrap_or_default());
    selector.only("running instance", aws.region(), instances.filter_map(|instance| instance.instance_id).collect())
}
