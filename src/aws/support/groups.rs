//! The keys `ingress_rules` and `add_firewall_rules`, for every type that has security groups.

use mudeck_basket::Node;
use mudeck_basket::shape::{Key, Shape, key, list, map, numeric, pattern, text};
use mudeck_model::expr::id_of;
use mudeck_provider::compile::{Found, Scope, Selector, reference_keys};

use super::ec2::{filters, text as owned};
use super::network::network_only;
use super::prelude::*;

fn group_reference() -> Shape {
    Shape::MapOrText(reference_keys(&["rule_name"], &["rule_id"]), "name")
}

pub fn balancer_reference() -> Shape {
    Shape::MapOrText(
        reference_keys(&["concurrent_load_balancer"], &["existing_load_balancer"]),
        "name",
    )
}

pub fn rules_shape() -> Shape {
    let keys = [
        key("proto", Shape::OneOf(&["tcp", "udp", "icmp"]), "The protocol.").default("tcp"),
        key("port", Shape::Int(0, 65535), "One port. With neither this nor a range, every port."),
        key(
            "port_range",
            numeric(
                r"[0-9]{1,5} *(- *[0-9]{1,5})?",
                "a port up to 65535, or two with `-` between them, as in 8000-8099",
            ),
            "A range of ports.",
        ),
        key("hosts", list(Shape::Cidr), "Address blocks. With no source of any kind, 0.0.0.0/0."),
        key("ingress", Shape::Bool, "Applies to inbound traffic. True unless `egress` is."),
        key(
            "egress",
            Shape::Bool,
            "Applies to outbound traffic. A group with no such rule lets all out.",
        )
        .default("false"),
        key(
            "comment",
            pattern(
                r"[A-Za-z0-9 ._:/()#,@\[\]+=&;{}!$*-]{0,255}",
                "at most 255 letters, digits, spaces and ._-:/()#,@[]+=&;{}!$*",
            ),
            "Its description.",
        ),
        key("firewall_rules", list(group_reference()), "Admit the members of these groups."),
        key("sgs", list(text()), "The same, each a name in this basket or a group's id."),
        key("loadbalancers", list(balancer_reference()), "Admit the traffic of these balancers."),
        key(
            "lbs",
            list(text()),
            "The same, each a name in this basket, or the name or ARN of one that exists.",
        ),
    ];
    list(map(keys))
}

pub fn keys() -> [Key; 2] {
    [
        key(
            "ingress_rules",
            rules_shape(),
            "Rules for a group of its own, a firewall_rule named after its type and name.",
        ),
        key("add_firewall_rules", list(group_reference()), "More groups to be in."),
    ]
}

/// The name of a resource's own group: `serverweb` for `server/web`.
pub fn own_name(resource: &Address) -> String {
    format!("{}{}", resource.type_name(), resource.name())
}

/// The address of a resource's own group.
pub fn own_group(resource: &Address) -> Address {
    Address::new("firewall_rule", &own_name(resource))
}

/// The address of the part that holds a group's rules.
pub fn rules_of(group: &Address) -> Address {
    group.child("rules")
}

/// Adds the resource's own group.
pub fn imply(scope: &mut Scope) {
    let keys = [
        ("vpc", network_only(scope.spec.get("vpc"))),
        ("rules", scope.spec.get("ingress_rules").clone()),
    ];
    scope.imply("firewall_rule", &own_name(&scope.address), keys);
}

/// The security groups that a resource is in.
pub struct Groups {
    pub ids: Vec<Expr>,
    /// The parts that hold their rules.
    pub rules: Vec<Address>,
}

/// The resource's own group, if it has one, and those that it joins.
pub fn attached(scope: &mut Scope, network: Option<&Expr>) -> Groups {
    let (own, spec) = (own_group(&scope.address), scope.spec.clone());
    of(scope, own, &spec, network)
}

/// The group `own`, if the basket has it, and those in the `add_firewall_rules` of `holder`.
pub fn of(scope: &mut Scope, own: Address, holder: &Node, network: Option<&Expr>) -> Groups {
    let mut siblings: Vec<_> = scope.sibling(&own).map(|_| own).into_iter().collect();
    let mut ids = Vec::new();
    for reference in holder.list("add_firewall_rules") {
        let (id, group_network) = match scope.locate(reference, "firewall_rule") {
            Found::Sibling(address) => {
                let group_network = scope.published(&address);
                siblings.push(address);
                (None, group_network)
            }
            found => existing(scope, reference, found)
                .map_or((None, None), |(id, vpc)| (Some(id.into()), Some(vpc.into()))),
        };
        if network
            .zip(group_network.as_ref())
            .is_some_and(|(own, other): (&Expr, &Expr)| own != other)
        {
            scope.error(reference, format!("that group is in another VPC than {}", scope.address));
        }
        ids.extend(id);
    }
    ids.extend(siblings.iter().map(id_of));
    Groups { ids, rules: siblings.iter().map(rules_of).collect() }
}

/// The id of a group outside the basket, and that of its VPC.
pub fn existing(scope: &mut Scope, reference: &Node, found: Found) -> Option<(String, String)> {
    scope.needs("ec2:DescribeSecurityGroups");
    let Found::Outside(selector, site) = found else { return None };
    let group: (String, String) =
        scope.ask(&site, &format!("group {selector}"), reference, |cx| look_up(cx, selector))?;
    scope.rely_on(&group.0);
    Some(group)
}

async fn look_up(cx: Context, selector: Selector) -> Result<(String, String)> {
    let aws = Aws::connect(&cx).await?;
    let groups = aws
        .pages(
            aws.ec2().describe_security_groups().set_filters(filters(&selector, "group-id")),
            |page| page.security_groups(),
        )
        .await?;
    let group = selector.only("security group", aws.region(), groups)?;
    Ok((owned(group.group_id()), owned(group.vpc_id())))
}
