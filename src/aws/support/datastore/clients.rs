//! Lets in the servers, pools and functions that use a store.

use crate::role;
use crate::support::declaring::*;
use crate::support::{bastion, capabilities, groups};

/// The resources that name this one in their `dependencies`, or refer to one of its outputs.
pub fn of(scope: &Scope) -> Vec<(Address, Node)> {
    let can_connect =
        |each: &&AwsType| each.principal.is_some() && !each.security_groups.is_empty();
    let types = capabilities::all().filter(can_connect);
    let candidates = types.flat_map(|each| scope.siblings(each.resource.singular));
    candidates
        .filter(|(client, _)| scope.resources_used_by(client).contains(&scope.address))
        .collect()
}

/// Opens the port to each client that is in the same VPC, and to that VPC's bastion.
pub fn admit(scope: &mut Scope, clients: &[(Address, Node)], port: u16) {
    bastion::admit_tunnels(scope, port);
    admit_only(scope, clients, port);
}

/// The same, for a store that has no tunnel.
pub fn admit_only(scope: &mut Scope, clients: &[(Address, Node)], port: u16) {
    let (store, spec) = (scope.address.clone(), scope.spec.clone());
    let own_network: Option<Expr> = scope.published(&groups::own_group(&store));
    let has_other_way_in = spec.has("ingress_rules") || spec.has("add_firewall_rules");
    for (client, keys) in clients {
        let group = groups::own_group(client);
        if scope.sibling(&group).is_some() && scope.published(&group) == own_network {
            bastion::admit(scope, port, [id_of(&group)], "a client");
        } else if !has_other_way_in && (own_network.is_some() || scope.sibling(&group).is_none()) {
            let message = format!(
                "{client} is not in the VPC of {store}, so it is not let in; put it there, or give \
                 {store} `ingress_rules`"
            );
            scope.warn(keys.get("name"), message);
        }
    }
}

/// Lets the role of each client read a secret.
pub fn let_read(scope: &mut Scope, clients: &[(Address, Node)], secret_arn: &Expr) {
    let store = scope.address.clone();
    let policy = format!("{}-{}", store.type_name(), scope.lasting_name());
    let statement = json!({
        "Effect": "Allow",
        "Action": ["secretsmanager:DescribeSecret", "secretsmanager:GetSecretValue"],
        "Resource": secret_arn,
    });
    for (client, keys) in clients {
        let sources =
            scope.existing_part(client).map(|draft| draft.part.sources()).unwrap_or_default();
        match sources.iter().map(Address::resource).find(|it| it.type_name() == "role") {
            Some(role) => role::grant(scope, &role, &policy, statement.clone()),
            None => {
                let message = format!(
                    "the role of {client} is not this basket's, so it is not let read the secret \
                     of {store}; allow it secretsmanager:GetSecretValue on that `secret_arn`"
                );
                scope.warn(keys.get("name"), message);
            }
        }
    }
}
