//! What other types do with a balancer: join it, or admit its traffic.

use serde::{Deserialize, Serialize};

use super::targets::{ClassicMember, Member};
use super::{balancer, classic};
use mudeck_engine::{Context, Fault, Result};
use crate::support::declaring::*;
use crate::support::ec2::text as owned;
use crate::support::{Aws, groups};

#[derive(Default, Serialize, Deserialize)]
pub struct Joinable {
    pub flavour: String,
    /// A classic balancer's name.
    pub classic: Option<Json>,
    pub pools: Vec<Pool>,
    /// Of a balancer from outside the basket: its id, and its security groups.
    pub id: String,
    pub group_ids: Vec<String>,
}

/// A target group.
#[derive(Serialize, Deserialize)]
pub struct Pool {
    pub name: String,
    pub arn: Json,
    pub target_type: String,
}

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
        let pool = |group: aws_sdk_elasticloadbalancingv2::types::TargetGroup| Pool {
            name: owned(group.target_group_name()),
            target_type: owned(group.target_type().map(AsRef::as_ref)),
            arn: group.target_group_arn.into(),
        };
        let pools = aws.pages(request, |page| page.target_groups()).await?
            .into_iter()
            .map(pool)
            .collect();
        return Ok(Joinable {
            pools,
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
pub fn sources(scope: &mut Scope, node: &Node, found: Found) -> Vec<Json> {
    match found {
        Found::Sibling(address) => {
            vec![id_of(&format!("firewall_rule/{}", groups::own_name(&address)))]
        }
        other => outside(scope, node, other)
            .into_iter()
            .flat_map(|joinable| joinable.group_ids)
            .map(Json::from)
            .collect(),
    }
}

/// Adds the resource to its `loadbalancers`. `ways` has what it is registered as, for each type of
/// target that it can be. Returns each new part with its group's ARN.
pub fn join(scope: &mut Scope, ways: &[(&str, Json)]) -> Vec<(String, Json)> {
    let (spec, own, mut joined) = (scope.spec.clone(), scope.address.clone(), Vec::new());
    let way = |target_type: &str| {
        ways.iter().find(|(each, _)| *each == target_type).map(|(_, target)| target)
    };
    for reference in spec.list("loadbalancers") {
        let joinable = match scope.locate(reference, "loadbalancer") {
            Found::Sibling(address) => scope
                .sibling(&address)
                .filter(|(_, site)| scope.require_same_site(reference, &address, site))
                .and_then(|_| scope.published(&address)),
            other => outside(scope, reference, other),
        };
        let Some(Joinable { classic, pools, .. }) = joinable else { continue };
        let label = reference.get("name").or(reference.get("id")).as_text().unwrap_or_default();
        let in_classic = classic.zip(way("instance")).map(|(balancer, instance)| {
            (
                label.to_owned(),
                ClassicMember::INFO,
                json!({"balancer": balancer, "instance": instance}),
            )
        });
        let in_pools = pools.iter().filter_map(|pool| {
            Some((
                format!("{label}/{}", pool.name),
                Member::INFO,
                json!({"group": pool.arn, "target": way(&pool.target_type)?}),
            ))
        });
        let places: Vec<_> = in_classic.into_iter().chain(in_pools).collect();
        if places.is_empty() && !scope.has_mistakes() {
            scope.error(
                reference,
                format!("that balancer has no target group whose `target_type` is {}", ways[0].0),
            );
        }
        for (label, traits, want) in places {
            joined.push((scope.at(&format!("target/{label}")), want["group"].clone()));
            scope.part(&scope.at(&format!("target/{label}")), traits, want).within(&own).late();
        }
    }
    joined
}
