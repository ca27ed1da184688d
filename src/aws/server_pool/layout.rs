//! Turns a pool's keys into its template, its group, its members and its targets.

use std::collections::BTreeMap;

use mudeck_provider::compile::Pins;
use mudeck_provider::grooming::{self, admins};

use super::attachment::Attachment;
use super::fleet::Fleet;
use super::group::ScalingGroup;
use super::scaling::{self, Source};
use super::template::{Device, REVISION, Template};
use crate::loadbalancer::members::{self, Joinable};
use crate::server::images::{self, Image};
use crate::server::{self, access, placement, sizes, storage};
use crate::support::datastore::number;
use crate::support::declaring::*;
use crate::support::groups;
use crate::support::network::{self, Network, Subnet};

/// More than any pool has, so that all of them are protected.
const ALL: usize = 10_000;

pub fn fleet_of(pool: &Address) -> Address {
    pool.child("members")
}

/// For the resource that implies a pool, whose script is in no file.
pub fn give_boot_script(scope: &mut Scope, pool: &Address, script: &Expr) {
    scope.publish_at(pool.child("template"), script);
}

/// The key that names the server whose image the members are launched from, if one does.
pub fn model_server(spec: &Node) -> &Node {
    let basis = spec.get("basis");
    basis.get("launch_template").get("server").or(basis.get("server"))
}

pub fn expand(scope: &mut Scope) {
    let (spec, pool) = (scope.spec.clone(), scope.address.clone());
    let model = model_server(&spec);
    if model.is_given() && scope.sibling_named("server", model).is_none() {
        return;
    }
    if !spec.has("size") {
        return scope.error(spec.get("name"), "a pool needs a `size`: its members' instance type");
    }
    scaling::require_sizes_in_order(scope, &spec);
    grooming::prepare(scope);
    let size = sizes::resolve(scope, spec.get("size"));
    let image = images::choose(scope, &size);
    let balancers = members::named(scope);
    let network = network::resolve(scope, spec.get("vpc"));
    let subnets = network.as_ref().map(|it| subnets(scope, it, &size)).unwrap_or_default();
    let groups = groups::attached(scope, network.as_ref().map(|network| &network.id));
    let identity = server::identity(scope, &spec);
    let is_groomed = grooming::is_groomed(&spec);
    // The groomer installs them otherwise, and a new admin then replaces no member.
    let admin_keys =
        if image.is_windows || is_groomed { Vec::new() } else { admins::public_keys(scope) };
    let public_ip = placement::public_ip(&spec);
    let part = scope.at("template");
    let windows_admin = server::user_data::windows_admin(scope, &part, &image);
    let script = scope.published(&part).unwrap_or_else(|| {
        server::user_data::script(scope, &part, &image, &admin_keys, windows_admin.as_deref())
    });
    let template = Template {
        image_id: image_id(scope, &image),
        size: size.into(),
        profile: identity.profile,
        key_name: server::deploy_key(scope, image.is_windows),
        group_ids: groups.ids.iter().cloned().collect(),
        public_ip: public_ip.to_owned(),
        user_data: Secret::new(script),
        windows_admin,
        admin_keys,
        devices: devices(scope, &image),
        monitoring: spec.flag("monitoring"),
        ebs_optimized: spec.flag("ebs_optimized"),
        spot_price: spec.text("spot_price").into(),
        shutdown_behavior: spec.text("shutdown_behavior").into(),
        requires_tokens: true,
    };
    let naming = Naming::within(128, "_.");
    let (name, revision) = (scope.cloud_name(naming), output(&scope.at("template"), REVISION));
    super::limits::check_template(scope, &name);
    let draft = scope.part(&scope.at("template"), template).named(name.clone());
    let digest = format!(" {}", Pins::digest(&draft.part.want));
    let group = ScalingGroup {
        network: network.as_ref().map(|network| network.id.clone()),
        subnet_ids: network::ids(&subnets).into_iter().collect(),
        revision: revision.clone(),
        role_arn: identity.role,
        group_ids: groups.ids.into_iter().collect(),
        ssh_user: image.login(&spec).into(),
        ..group_settings(scope)
    };
    // What a member runs at boot should find its way out, its rules and its permissions in place.
    let routes = subnets.iter().flat_map(|subnet| &subnet.routes);
    let prerequisites: Vec<_> = routes.chain(&groups.rules).chain(&identity.grants).collect();
    scope.main_part(group).named(name).preferably_after(prerequisites.iter().copied());
    let fleet = Fleet {
        group: id_of(&pool),
        revision: join([revision, digest.into()]),
        count: number(&spec, "desired_capacity").or(number(&spec, "min_size")).unwrap_or_default(),
        protected: protected(scope),
        rollout: members::rollout(&spec),
        play: None,
    };
    scope.part(&fleet_of(&pool), fleet).within(&pool).preferably_after(prerequisites).late();
    let sources = attach(scope, balancers, &subnets);
    scaling::add_policies(scope, &sources);
    scaling::add_schedule(scope);
    scaling::add_notifications(scope);
    let is_in_private_subnet = spec.has("vpc") && subnets.iter().any(|subnet| !subnet.is_public);
    let is_given_one = public_ip == "yes"
        || public_ip.is_empty() && subnets.iter().all(|subnet| subnet.maps_public_ips);
    let exposure = access::Exposure {
        has_public_address: is_given_one && !is_in_private_subnet,
        is_in_private_subnet,
        is_windows: image.is_windows,
    };
    access::publish(scope, network, exposure);
}

fn image_id(scope: &mut Scope, image: &Image) -> Expr {
    let named = model_server(&scope.spec).clone();
    let model = named.as_text().map(|name| Address::new("server", name));
    let Some((model, (keys, site))) = model.and_then(|it| Some(it.clone()).zip(scope.sibling(&it)))
    else {
        return image.id.as_str().into();
    };
    if !keys.has("create_image") {
        scope.error(&named, format!("{model} needs `create_image`, for the pool to launch that"));
        return Expr::default();
    }
    scope.require_same_site(&named, &model, &site);
    id_of(&Address::new(server::imaging::IMAGE, model.name()))
}

fn devices(scope: &mut Scope, image: &Image) -> BTreeMap<String, Device<Expr>> {
    let spec = scope.spec.clone();
    for entry in spec.list("storage").iter().filter(|it| !it.flag("delete_on_termination")) {
        let message = "members come and go, and each would leave a volume that nothing deletes";
        scope.error(entry.get("delete_on_termination"), message);
    }
    let (volumes, mut others) = storage::devices(scope, image);
    let mut devices = BTreeMap::new();
    for (name, volume) in volumes {
        let device = Device {
            size: volume.size,
            volume_type: Some(volume.volume_type),
            iops: volume.iops,
            encrypted: volume.encrypted,
            kms_key_id: volume.kms_key,
            snapshot_id: others.remove(&name),
            virtual_name: None,
        };
        devices.insert(name, device);
    }
    for (name, disk) in others {
        let virtual_name = Some(disk).filter(|disk| *disk != Expr::default());
        devices.insert(name, Device { virtual_name, ..Device::default() });
    }
    devices
}

/// Every subnet that suits, in the zones that offer the instance type.
fn subnets(scope: &mut Scope, network: &Network, size: &str) -> Vec<Subnet> {
    let spec = scope.spec.clone();
    let (block, listed) = (spec.get("vpc"), spec.get("vpc_zone_identifier"));
    let mut subnets = match listed.as_text() {
        Some(ids) => by_id(scope, listed, network, ids),
        None if block.is_given() => network::candidates(scope, block, network),
        None => network.subnets.clone(),
    };
    let (zones, had_some) = (spec.texts("zones"), !subnets.is_empty());
    subnets.retain(|subnet| zones.is_empty() || zones.contains(&subnet.zone.as_str()));
    if had_some && subnets.is_empty() {
        scope.error(spec.get("zones"), "none of the pool's subnets is in these zones");
    }
    let offering = sizes::zones_offering(scope, size);
    if let Some(zones) = offering.filter(|_| !subnets.is_empty()) {
        subnets.retain(|subnet| zones.contains(&subnet.zone));
        if subnets.is_empty() {
            let message =
                format!("{size} is offered in none of its zones, only in {}", zones.join(", "));
            scope.error(spec.get("size"), message);
        }
    }
    subnets
}

fn by_id(scope: &mut Scope, written: &Node, network: &Network, ids: &str) -> Vec<Subnet> {
    let find = |id: &str| {
        let found = network.subnets.iter().find(|it| it.id.as_literal() == Some(id.trim()));
        if found.is_none() && scope.has_met_the_cloud() {
            let message =
                format!("the pool's VPC has no subnet {}; name its VPC in `vpc`", id.trim());
            scope.error(written, message);
        }
        found.cloned()
    };
    ids.split(',').filter_map(find).collect()
}

fn group_settings(scope: &mut Scope) -> ScalingGroup<Expr> {
    let spec = scope.spec.clone();
    let (written, is_behind) = (spec.get("health_check_type"), spec.has("loadbalancers"));
    if is_behind && written.as_text() == Some("EC2") {
        let message = "with `EC2`, AWS does not heed the balancer, so each batch of a release \
                       waits out the whole `rollout.timeout`; use `ELB`";
        scope.warn(written, message);
    }
    let health_check = written.as_text().unwrap_or(if is_behind { "ELB" } else { "EC2" });
    let usual_grace = if grooming::is_groomed(&spec) { 900 } else { 300 };
    let grace_period = number(&spec, "health_check_grace_period").unwrap_or(usual_grace);
    if health_check == "ELB" && grace_period == 0 {
        let message = "with no grace, AWS terminates members that are still booting";
        scope.warn(spec.get("health_check_grace_period"), message);
    }
    let mut termination_policies = spec.texts("termination_policies");
    if termination_policies.is_empty() {
        termination_policies.push("Default");
    }
    ScalingGroup {
        min_size: number(&spec, "min_size"),
        max_size: number(&spec, "max_size"),
        desired_capacity: number(&spec, "desired_capacity"),
        cooldown: number(&spec, "default_cooldown").unwrap_or_default(),
        health_check: health_check.into(),
        grace_period,
        termination_policies: termination_policies.into_iter().map(Expr::from).collect(),
        protects_newcomers: spec.text("scale_in_protection") == "all",
        is_scaled: scaling::has_policies(&spec),
        is_scheduled: spec.has("schedule"),
        ..ScalingGroup::default()
    }
}

/// None leaves protection to whoever sets it by hand.
fn protected(scope: &Scope) -> Option<usize> {
    let recorded: Vec<Fleet> = scope.recorded(&fleet_of(&scope.address));
    match scope.spec.get("scale_in_protection").as_text() {
        Some("all") => Some(ALL),
        Some("initial") => scope.spec.int("min_size").try_into().ok(),
        Some(count) => count.parse().ok(),
        None => recorded.iter().any(|fleet| fleet.protected.is_some()).then_some(0),
    }
}

/// Returns the target groups whose requests a policy could follow.
fn attach(scope: &mut Scope, balancers: Vec<(Node, Joinable)>, subnets: &[Subnet]) -> Vec<Source> {
    let (pool, rollout, mut sources) =
        (scope.address.clone(), members::rollout(&scope.spec), Vec::new());
    for (reference, joinable) in balancers {
        let label = members::label(&reference).to_owned();
        let unserved = subnets.iter().find(|subnet| !joinable.zones.contains(&subnet.zone));
        if let Some(Subnet { zone, .. }) = unserved.filter(|_| !joinable.zones.is_empty()) {
            let message = format!("`{label}` is not in {zone}, so members there get no traffic");
            scope.warn(&reference, message);
        }
        let is_application = joinable.flavour == "application" || joinable.id.contains("/app/");
        let own_arn = match joinable.id.as_str() {
            "" => arn_of(&Address::new("loadbalancer", &label)),
            arn => arn.into(),
        };
        let joined = members::groups_to_join(scope, vec![(reference, joinable)], &["instance"]);
        for (address, balancer, _) in joined {
            let name = address.as_str().rsplit('/').next().unwrap_or_default().to_owned();
            let arns = vec![own_arn.clone(), balancer.clone()];
            let attachment = Attachment { group: id_of(&pool), balancer, rollout };
            scope.part(&address, attachment).within(&pool).late();
            sources.extend(is_application.then_some(Source { name, attachment: address, arns }));
        }
    }
    sources
}
