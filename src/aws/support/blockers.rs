//! Says what stands in the way of deleting part of a network, and whose it is. It removes only what
//! AWS itself made for our objects and has left behind.

use std::time::Duration;

use aws_sdk_ec2::types::NetworkInterface;
use aws_sdk_ec2::types::{Filter, NetworkInterfaceStatus};
use mudeck_model::Record;
use mudeck_model::clock::seconds;
use mudeck_model::tags;

use super::ec2::{filter, tags_of};
use super::prelude::*;
use super::{Tolerate, guard_duty};

/// A function's interfaces are the slowest to go.
const OUR_SERVICE: Duration = minutes(45);
const UNKNOWN: Duration = minutes(5);
const STRANGER: Duration = seconds(30);

/// The time that a step needs if it may be blocked.
pub const TIMEOUT: Duration = minutes(50);

/// Explains a `DependencyViolation`. `by` is the filter that finds interfaces in or on `id`.
pub async fn explain(aws: &Aws, deleted: Result<()>, by: &str, id: &str) -> Result<()> {
    let fault = match deleted {
        Err(fault) if fault.code() == "DependencyViolation" => fault,
        other => return other,
    };
    let unnamed = format!("something that AWS does not name ({fault})");
    let blockers = find(aws, by, id).await.if_allowed()?.unwrap_or_default();
    let more = if blockers.len() > 1 {
        format!(", and {} more", blockers.len() - 1)
    } else {
        String::new()
    };
    let (timeout, by) = blockers.into_iter().min().unwrap_or((UNKNOWN, unnamed));
    Err(Fault::Blocked { by: by + &more, timeout })
}

/// The interfaces that pass a filter.
pub async fn interfaces(aws: &Aws, filter: Filter) -> Result<Vec<NetworkInterface>> {
    let request = aws.ec2().describe_network_interfaces().filters(filter);
    aws.pages(request, |page| page.network_interfaces()).await
}

/// Each blocker, with how long it is worth waiting for.
async fn find(aws: &Aws, by: &str, id: &str) -> Result<Vec<(Duration, String)>> {
    let ec2 = aws.ec2();
    let interfaces = interfaces(aws, filter(by, id)).await?;
    if by != "group-id" && guard_duty::withdraw(aws, by, id, &interfaces).await? {
        return Ok(vec![(UNKNOWN, "what GuardDuty added to it, which is being removed".into())]);
    }
    for interface in interfaces.iter().filter(|interface| is_left_by_function(aws, interface)) {
        let request = ec2.delete_network_interface();
        let request = request.set_network_interface_id(interface.network_interface_id.clone());
        aws.delete(request).await.if_allowed()?;
    }
    let mut blockers: Vec<_> =
        interfaces.iter().map(|interface| interface_blocker(aws, interface)).collect();
    if blockers.is_empty() && by != "subnet-id" {
        let by = if by == "group-id" { "ip-permission.group-id" } else { by };
        let groups = aws
            .pages(ec2.describe_security_groups().filters(filter(by, id)), |page| {
                page.security_groups()
            })
            .await?;
        let others = groups.iter().filter(|group| {
            group.group_id() != Some(id)
                && (by != "vpc-id" || group.group_name() != Some("default"))
        });
        blockers.extend(others.map(|group| {
            tagged_blocker(aws, "security group", group.group_id(), &tags_of(group.tags()))
        }));
    }
    if blockers.is_empty() && by == "vpc-id" {
        let subnets = aws
            .pages(ec2.describe_subnets().filters(filter(by, id)), |page| page.subnets())
            .await?;
        blockers.extend(subnets.iter().map(|subnet| {
            tagged_blocker(aws, "subnet", subnet.subnet_id(), &tags_of(subnet.tags()))
        }));
    }
    Ok(blockers)
}

/// Lambda removes a function's interfaces with its role, and leaves them if that may no longer.
fn is_left_by_function(aws: &Aws, interface: &NetworkInterface) -> bool {
    let Some(function) = function_of(interface) else { return false };
    let is_ours =
        |record: &Record| record.kind == "aws.function" && is_named_for(function, &record.name);
    interface.status() == Some(&NetworkInterfaceStatus::Available)
        && aws.cx.journal().is_ok_and(|journal| journal.ledger().records().any(is_ours))
}

/// The name of the function that an interface was made for, perhaps followed by a UUID.
pub fn function_of(interface: &NetworkInterface) -> Option<&str> {
    interface.description()?.strip_prefix("AWS Lambda VPC ENI-")
}

fn is_named_for(described: &str, name: &str) -> bool {
    const UUID_WITH_HYPHEN: usize = 37;
    described.strip_prefix(name).is_some_and(|rest| [0, UUID_WITH_HYPHEN].contains(&rest.len()))
}

/// How long an interface is worth waiting for, and what to call it.
fn interface_blocker(aws: &Aws, interface: &NetworkInterface) -> (Duration, String) {
    let (id, purpose) = (
        interface.network_interface_id().unwrap_or_default(),
        interface.description().unwrap_or_default(),
    );
    let instance = interface.attachment().and_then(|attachment| attachment.instance_id());
    let holder = aws.cx.session.journal.as_ref().and_then(|journal| {
        let is_named =
            |word: &str| !word.is_empty() && (instance == Some(word) || purpose.contains(word));
        let ledger = journal.ledger();
        ledger
            .records()
            .find(|record| is_named(&record.name) || record.id().is_some_and(is_named))
            .map(|record| record.resource.clone())
    });
    match (holder, instance) {
        (Some(resource), _) => {
            (OUR_SERVICE, format!("the interface {id}, which AWS still holds for our {resource}"))
        }
        (None, Some(instance)) => (
            STRANGER,
            format!("the interface {id} of the instance {instance}, which is not this deploy's"),
        ),
        (None, None) if interface.requester_managed() == Some(true) => (
            UNKNOWN,
            format!(
                "the interface {id} ({purpose}), held by {} and not this deploy's",
                interface.requester_id().unwrap_or("an AWS service")
            ),
        ),
        (None, None) => tagged_blocker(aws, "interface", Some(id), &tags_of(interface.tag_set())),
    }
}

/// The same, for an object whose tags say whose it is.
fn tagged_blocker(aws: &Aws, noun: &str, id: Option<&str>, tags: &Tags) -> (Duration, String) {
    let id = id.unwrap_or_default();
    match tags.get(tags::DEPLOY) {
        Some(deploy) if deploy == aws.deploy_id() => (UNKNOWN, format!("our {noun} {id}")),
        Some(deploy) => (STRANGER, format!("the {noun} {id} of the deploy {deploy}")),
        None => (STRANGER, format!("the {noun} {id}, which is not this deploy's")),
    }
}
