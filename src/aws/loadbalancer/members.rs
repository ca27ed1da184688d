//! What other types do with a balancer: join it, or admit its traffic.

use mudeck_engine::{Context, Fault, Result};
use serde::{Deserialize, Serialize};

use super::targets::{ClassicMember, Member};
use super::{balancer, classic};
use crate::support::declaring::*;
use crate::support::ec2::text as owned;
use crate::support::{Aws, groups};

/// What a balancer tells the resources that refer to it.
#[derive(Default, Serialize, Deserialize)]
pub struct Joinable {
    pub flavour: String,
    /// A classic balancer's name.
    pub classic: Option<Expr>,
    pub target_groups: Vec<JoinableGroup>,
    /// Of a balancer from outside the basket: its id, and its security groups.
    pub id: String,
    pub group_ids: Vec<String>,
}

/// A target group.
#[derive(Serialize, Deserialize)]
pub struct JoinableGroup {
    pub name: String,
    pub arn: Expr,
    pub target_type: String,
}

/// The key `loadbalancers` of another type.
pub fn joining_key() -> Key {
    key(
        "loadbalancers",
        list(groups::balancer_reference()),
        "Balancers to join, in each target group of a type that suits.",
    )
}

fn outside(scope: &mut Scope, node: &Node, found: Found) -> Option<Joinable> {
    scope.needs(
        "elasticloadbalancing:DescribeLoadBalancers elasticloadbalancing:DescribeTargetGroups",
    );
    match found {
        Found::Outside(Selector::Id(id), site) => {
            let joinable: Joinable =
                scope.ask(&site, &format!("balancer {id}"), node, |cx| look_up(cx, id))?;
            scope.rely_on(&joinable.id);
            return Some(joinable);
        }
        Found::Outside(..) => scope
            .error(node, "name a balancer from outside the basket by its `id`: its name or ARN"),
        _ => {}
    }
    None
}

async fn look_up(cx: Context, id: String) -> Result<Joinable> {
    let aws = Aws::connect(&cx).await?;
    if let Some(found) = balancer::find(&aws, &id).await?.pop() {
        let request = aws
            .balancers()
            .describe_target_groups()
            .set_load_balancer_arn(found.load_balancer_arn.clone());
        let joinable = |group: aws_sdk_elasticloadbalancingv2::types::TargetGroup| JoinableGroup {
            name: owned(group.target_group_name()),
            target_type: owned(group.target_type().map(AsRef::as_ref)),
            arn: owned(group.target_group_arn()).into(),
        };
        let target_groups = aws
            .pages(request, |page| page.target_groups())
            .await?
            .into_iter()
            .map(joinable)
            .collect();
        return Ok(Joinable {
            target_groups,
            id: owned(found.load_balancer_arn()),
            group_ids: found.security_groups().to_vec(),
            ..Joinable::default()
        });
    }
    let found = if id.starts_with("arn:") { None } else { classic::find(&aws, &id).await? };
    let found =
        found.ok_or_else(|| Fault::Failed(format!("{} has no balancer `{id}`", aws.region())))?;
    Ok(Joinable {
        classic: Some(id.as_str().into()),
        id,
        group_ids: found.security_groups().to_vec(),
        ..Joinable::default()
    })
}

/// The security groups that a balancer's traffic comes from.
pub fn sources(scope: &mut Scope, node: &Node, found: Found) -> Vec<Expr> {
    match found {
        Found::Sibling(address) => {
            vec![id_of(&groups::own_group(&address))]
        }
        other => outside(scope, node, other)
            .into_iter()
            .flat_map(|joinable| joinable.group_ids)
            .map(Expr::from)
            .collect(),
    }
}

/// Adds the resource to its `loadbalancers`. `targets` has what it is registered as, for each type
/// of target that it can be. Returns each new part in a target group, with that group's ARN.
pub fn join(scope: &mut Scope, targets: &[(&str, Expr)]) -> Vec<(Address, Expr)> {
    let (spec, own, mut joined) = (scope.spec.clone(), scope.address.clone(), Vec::new());
    let registered_as = |target_type: &str| {
        targets.iter().find(|(each, _)| *each == target_type).map(|(_, target)| target.clone())
    };
    for reference in spec.list("loadbalancers") {
        let joinable = match scope.locate(reference, "loadbalancer") {
            Found::Sibling(address) => scope
                .sibling(&address)
                .filter(|(_, site)| scope.require_same_site(reference, &address, site))
                .and_then(|_| scope.published(&address)),
            other => outside(scope, reference, other),
        };
        let Some(Joinable { classic, target_groups, .. }) = joinable else { continue };
        let label = reference.get("name").or(reference.get("id")).as_text().unwrap_or_default();
        let (address, mut has_joined) = (own.child(&format!("target/{label}")), false);
        if let Some((balancer, instance)) = classic.zip(registered_as("instance")) {
            scope.part(&address, ClassicMember { balancer, instance }).within(&own).late();
            has_joined = true;
        }
        for group in target_groups {
            let Some(target) = registered_as(&group.target_type) else { continue };
            let address = address.child(&group.name);
            scope.part(&address, Member { group: group.arn.clone(), target }).within(&own).late();
            joined.push((address, group.arn));
            has_joined = true;
        }
        if !has_joined && !scope.has_mistakes() {
            scope.error(
                reference,
                format!(
                    "that balancer has no target group whose `target_type` is {}",
                    targets[0].0
                ),
            );
        }
    }
    joined
}
