//! The way in to a server: its route, the rules that open it, and its groom.

use mudeck_engine::{Context, Result};
use mudeck_model::{OutputValue, tags};
use mudeck_provider::SshRoute;
use mudeck_provider::compile::Draft;
use mudeck_provider::grooming::{self, Approach, admins};
use mudeck_provider::remote::{Hop, Login, server_data};
use serde::{Deserialize, Serialize};

use super::instance::Instance;
use super::reading::outputs_of;
use crate::support::declaring::*;
use crate::support::network::Network;
use crate::support::{Aws, bastion, ec2, groups, machine};

const SSH: u16 = 22;
const SSM_POLICY: &str = "AmazonSSMManagedInstanceCore";

/// What a server's expansion leaves for its link.
#[derive(Serialize, Deserialize)]
pub struct Published {
    pub network: Option<Network>,
    pub exposure: Exposure,
}

/// What decides how a server can be reached.
#[derive(Default, Serialize, Deserialize)]
pub struct Exposure {
    pub has_public_address: bool,
    pub is_in_private_subnet: bool,
    pub is_windows: bool,
}

/// This machine's private address, if the network is its own or one that is peered with that.
fn near_address(scope: &mut Scope, block: &Node, network: &Network) -> Option<String> {
    scope.needs("ec2:DescribeRouteTables ec2:DescribeVpcPeeringConnections");
    let sibling = Some(Address::new("vpc", block.text("name"))).filter(|_| network.is_sibling());
    let peers = sibling
        .as_ref()
        .and_then(|address| scope.sibling(address))
        .map(|(vpc, _)| vpc.get("peers").clone())
        .unwrap_or_default();
    let peers: Vec<_> =
        peers.items().iter().map(|peer| peer.get("vpc").text("id").to_owned()).collect();
    let id = network.id.as_literal().map(str::to_owned);
    let question = format!("nearness to {:?}", network.id);
    let ask = |cx: Context| async move {
        let Some(position) = machine::position(&cx).await? else { return Ok(None) };
        let made = match sibling {
            Some(vpc) => {
                let ledger = cx.session.stored().ledger().await.ok();
                ledger.and_then(|ledger| ledger.output(&vpc, ID).map(str::to_owned))
            }
            None => None,
        };
        let is_near = id.or(made).is_some_and(|id| position.reaches(&id))
            || peers.contains(&position.network);
        Ok(is_near.then_some(position.private_ip))
    };
    scope.ask(&scope.site.clone(), &question, block, ask).flatten()
}

/// Ends an expansion, with what `link` needs of it.
pub fn publish(scope: &mut Scope, network: Option<Network>, exposure: Exposure) {
    network.iter().for_each(|network| imply_jump_host(scope, network, &exposure));
    // The link needs no subnets, and a large basket would copy them for every server.
    let network = network.map(|network| Network { subnets: Vec::new(), ..network });
    scope.publish(&Published { network, exposure });
}

/// Adds its VPC's jump host, if nothing else would let the server be groomed.
fn imply_jump_host(scope: &mut Scope, network: &Network, exposure: &Exposure) {
    let (spec, block) = (scope.spec.clone(), scope.spec.get("vpc").clone());
    let is_stranded = grooming::is_groomed(&spec)
        && !exposure.has_public_address
        && scope.settings().ssh_route == SshRoute::Auto;
    let own_vpc = scope
        .sibling(&Address::new("vpc", block.text("name")))
        .filter(|_| is_stranded && network.is_sibling());
    let may_have_one =
        own_vpc.is_some_and(|(vpc, _)| !vpc.has("create_bastion") && !vpc.has("bastion"));
    if may_have_one
        && network.subnets.iter().any(|subnet| subnet.is_public)
        && !spec.flag("bastion")
        && !bastion::is_named_in(&block)
        && bastion::of_block(scope, &block, network).is_none()
        && near_address(scope, &block, network).is_none()
    {
        bastion::imply(scope, block.text("name"));
    }
}

/// Opens the way in, has `set_login` note it on the main part, and adds the groom. `members` is as
/// in `Approach`.
pub fn link(scope: &mut Scope, members: Option<Expr>, set_login: fn(&mut Draft, String)) {
    let (spec, server, route) =
        (scope.spec.clone(), scope.address.clone(), scope.settings().ssh_route);
    let Some(Published { network, exposure }) = scope.published(&server) else {
        return;
    };
    if route == SshRoute::Ssm {
        scope.needs("ssm:StartSession ssm:TerminateSession ssmmessages:OpenDataChannel");
    }
    let (block, is_groomed) = (spec.get("vpc"), grooming::is_groomed(&spec));
    let mut approach = Approach {
        scrubs: spec.find("create_image").is_some_and(|it| it.flag("image_then_destroy")),
        can_relay: true,
        members,
        is_windows: exposure.is_windows,
        ..Approach::default()
    };
    let is_bastion = spec.flag("bastion") || scope.is_named_as_hop(&scope.name());
    if let Some(network) = &network {
        let hop = bastion::of_block(scope, block, network);
        let peer = hop.as_ref().map(|hop| bastion::as_peer(scope, hop, network));
        bastion::admit(scope, SSH, peer, "SSH from the bastion");
        approach.hop = hop.filter(|_| !exposure.has_public_address);
        if (is_groomed || is_bastion) && route != SshRoute::Ssm {
            let near = near_address(scope, block, network);
            approach.is_near = near.is_some();
            let mut sources = admins::remember(scope, "near addresses", near);
            if exposure.has_public_address && (is_bastion || !approach.is_near)
                || route == SshRoute::Direct && !approach.is_near
            {
                sources.extend(admins::operators(scope));
            }
            bastion::admit(scope, SSH, sources.into_iter().map(Expr::from), "SSH for mudeck");
        }
    }
    let login = Login {
        has_rsa_key: exposure.is_windows,
        is_windows: exposure.is_windows,
        is_private: exposure.is_in_private_subnet,
        is_bastion,
        hop: approach.hop.clone(),
    };
    if let Some(main) = scope.existing_part(&server) {
        set_login(main, login.encode());
    }
    if is_groomed {
        let is_reached = exposure.has_public_address || approach.is_near || approach.hop.is_some();
        let has_way_in = is_reached
            || network.is_none()
            || bastion::is_named_in(block)
            || route != SshRoute::Auto;
        grooming::require_groomable(scope, exposure.is_windows, has_way_in);
        require_ssm_policy(scope, &spec);
        require_ssm_agent(scope, &spec);
        let rules = |server: &Address| groups::rules_of(&groups::own_group(server));
        let hop_rules = approach.hop.iter().filter_map(|hop| {
            if let Hop::Sibling(address) = hop { Some(rules(address)) } else { None }
        });
        approach.needs = [rules(&server), grooming::attachment_of(&server)]
            .into_iter()
            .chain(hop_rules)
            .collect();
        approach.imported = imported(scope, &spec);
        grooming::add_play(scope, approach);
    }
}

fn require_ssm_policy(scope: &mut Scope, spec: &Node) {
    let lacks_policy = super::generates_role(spec)
        && !spec.texts("canned_iam_policies").iter().any(|name| name.ends_with(SSM_POLICY));
    if scope.settings().ssh_route == SshRoute::Ssm && lacks_policy {
        scope.error(
            spec.get("run_list"),
            format!("with `ssh_route: ssm`, a server needs {SSM_POLICY} in `canned_iam_policies`"),
        );
    }
}

fn require_ssm_agent(scope: &mut Scope, spec: &Node) {
    let platform = spec.text("platform");
    let may_have_it = super::images::has_ssm_agent(platform)
        || spec.has("image_id")
        || spec.has("userdata_script");
    if scope.settings().ssh_route == SshRoute::Ssm && !may_have_it {
        let message = format!(
            "with `ssh_route: ssm` a server needs the SSM agent, which `{platform}` lacks; install \
             it in `userdata_script`, or choose another platform"
        );
        let server = scope.address.clone();
        scope.error_unless_deployed(
            &server,
            |it: &Instance| it.is_groomed,
            spec.get("platform"),
            message,
        );
    }
}

/// The servers of `existing_deploys`, by name and then full name.
fn imported(scope: &mut Scope, spec: &Node) -> Json {
    let mut servers = json!({});
    for written in spec.list("existing_deploys") {
        let selector =
            match ["cloud_id", "mu_name", "deploy_id"].map(|key| written.get(key).as_text()) {
                [Some(id), None, _] => Selector::Id(id.into()),
                [None, Some(name), Some(deploy)] => Selector::Tags(vec![
                    (tags::NAME.into(), name.into()),
                    (tags::DEPLOY.into(), deploy.to_uppercase()),
                ]),
                _ => {
                    scope.error(written, "give a `cloud_id`, or a `mu_name` with its `deploy_id`");
                    continue;
                }
            };
        let Some((name, data)) =
            scope.ask(&scope.site.clone(), &format!("data of {selector}"), written, |cx| {
                server_elsewhere(cx, selector)
            })
        else {
            continue;
        };
        scope.rely_on(data["cloud_id"].as_str().unwrap_or_default());
        let member = ec2::text(data["mu_name"].as_str());
        servers[name][member] = data;
    }
    servers
}

async fn server_elsewhere(cx: Context, selector: Selector) -> Result<(String, Json)> {
    let aws = Aws::connect(&cx).await?;
    let found = machine::running(&aws, ec2::filters(&selector, "instance-id")).await?;
    let instance = selector.only("running instance", aws.region(), found)?;
    let tags = ec2::tags_of(instance.tags());
    let full_name =
        tags.get(tags::NAME).or(instance.instance_id.as_ref()).cloned().unwrap_or_default();
    let address = tags.get(tags::PART).map(|text| Address::from_stored(text));
    let in_its_basket = address
        .filter(|address| address.type_name() == "server")
        .map(|address| address.name().to_owned());
    let by_mus_rule =
        || Some(full_name.strip_prefix(tags.get(tags::DEPLOY)?)?.strip_prefix('-')?.to_lowercase());
    let name = in_its_basket.or_else(by_mus_rule).unwrap_or(full_name.clone());
    Ok((name, server_data(&outputs_of(&aws, &instance), &full_name, aws.region())))
}
