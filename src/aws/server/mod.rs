//! `servers`: an EC2 instance, with its group, role, key and address.

mod access;
mod adjust;
mod adopt;
mod images;
mod imaging;
mod instance;
mod key_pair;
mod keys;
mod launch;
mod machine_image;
mod password;
mod placement;
mod retirement;
mod sizes;
mod snapshot;
mod storage;
mod volumes;

use serde_json::{Value as Json, json};

use super::role::{EC2, existing_profile, grants_of, profile_of, trusting};
use super::support::ec2::filter;
use super::support::{Aws, Kind, groups};
use super::vpc::address::{Attachment, ElasticIp};
use super::{alarm, dnszone, loadbalancer};
use mudeck_basket::Node;
use mudeck_engine::{Context, Result};
use mudeck_model::expr::{arn_of, id_of, output};
use mudeck_model::{Name, tags};
use mudeck_provider::compile::{Naming, ResourceType, Scope, Selector};
use mudeck_provider::grooming::{self, admins};
use mudeck_provider::remote::{PlayKind, SecretKind};
use instance::Instance;
use key_pair::KeyPair;
use machine_image::MachineImage;
use password::Password;
use retirement::Retirement;
use snapshot::Snapshot;

pub static TYPE: ResourceType = ResourceType {
    imply,
    link: access::link,
    kinds: &[
        Instance::KIND,
        KeyPair::KIND,
        Attachment::KIND,
        Snapshot::KIND,
        MachineImage::KIND,
        Retirement::KIND,
        Password::KIND,
        &PlayKind,
        &SecretKind,
    ],
    free_tags: true,
    ..ResourceType::new("server", "EC2 instances.", keys::keys, expand, &adopt::Servers)
};

const MOST_USER_DATA: usize = 16 * 1024;

fn generates_role(spec: &Node) -> bool {
    spec.get("generate_iam_role").as_bool().unwrap_or(!spec.has("iam_role"))
}

fn imply(scope: &mut Scope) {
    groups::imply(scope);
    alarm::imply_inline(scope);
    let spec = scope.spec.clone();
    if generates_role(&spec) {
        let keys = [
            ("can_assume", scope.node(&trusting(EC2))),
            ("raw_policies", spec.get("iam_policies").clone()),
            ("attachable_policies", spec.get("canned_iam_policies").clone()),
        ];
        scope.imply("role", &scope.name(), keys);
    }
}

fn expand(scope: &mut Scope) {
    let spec = scope.spec.clone();
    if imaging::is_retired(scope) {
        deploy_key(scope, spec.text("platform").starts_with("win"));
        return imaging::add(scope, &[]);
    }
    grooming::prepare(scope);
    let size = sizes::resolve(scope, spec.get("size"));
    let image = images::choose(scope, &size);
    let place = placement::choose(scope, &size);
    let groups = groups::attached(scope, place.network.as_ref().map(|network| &network.id));
    let identity = identity(scope, &spec);
    let (volumes, other_devices) = storage::devices(scope, &image);
    let admin_keys = if image.is_windows { Vec::new() } else { admins::public_keys(scope) };
    let want = json!({
        "admin_keys": admin_keys,
        "is_groomed": grooming::is_groomed(&spec),
        "image_id": image.id,
        "size": size,
        "subnet_ids": place.subnets,
        "public_ip": place.public_ip,
        "private_ip": spec.get("private_ip").as_text().unwrap_or_default(),
        "extra_ips": spec.int("add_private_ips"),
        "group_ids": groups.ids,
        "profile": identity.profile,
        "role_arn": identity.role,
        "key_name": deploy_key(scope, image.is_windows),
        "ssh_user": spec.get("ssh_user").as_text().unwrap_or(&image.user),
        "user_data": user_data(scope, spec.get("userdata_script"), &admin_keys),
        "source_check": spec.flag("src_dst_check"),
        "monitoring": spec.flag("monitoring"),
        "volumes": volumes,
        "other_devices": other_devices,
        "requires_tokens": true,
        "termination_protection": true,
        "running": true,
    });
    let name = scope.cloud_name(Naming::within(255, "_."));
    // What it runs at boot should find its way out, its rules and its permissions in place.
    let prerequisites = place.routes.iter().chain(&groups.rules).chain(&identity.grants);
    scope.main_part(Instance::INFO, want).named(name.clone()).preferably_after(prerequisites);
    static_ip(scope, spec.get("static_ip"), &name, &place.routes);
    let address = scope.address.clone();
    loadbalancer::members::join(
        scope,
        &[("instance", id_of(&address)), ("ip", output(&address, "private_ip"))],
    );
    dnszone::add_inline(scope, &address);
    if image.is_windows && spec.flag("use_cloud_provider_windows_password") {
        let item = format!("{}/windows_credentials", scope.name());
        let want = json!({"instance_id": id_of(&address), "username": spec.text("windows_admin_username"), "item": item});
        scope.part(&scope.at("password"), Password::INFO, want).within(&address).late();
    }
    imaging::add(scope, &image.devices);
    let placement::Placement { network, has_public_address, is_in_private_subnet, .. } = place;
    let exposure =
        access::Exposure { has_public_address, is_in_private_subnet, is_windows: image.is_windows };
    network.iter().for_each(|network| access::imply_jump_host(scope, network, &exposure));
    // Its link needs no subnets, and a large basket would copy them for every server.
    let network =
        network.map(|network| super::support::network::Network { subnets: Vec::new(), ..network });
    scope.publish(&(network, exposure));
}

#[derive(Default)]
struct Identity {
    profile: Json,
    role: Json,
    grants: Option<String>,
}

fn identity(scope: &mut Scope, spec: &Node) -> Identity {
    let named = spec.get("iam_role");
    if generates_role(spec) {
        scope.forbid(
            spec,
            &["iam_role"],
            "names a role, and `generate_iam_role: true` makes another; keep one",
        );
    } else {
        scope.forbid(
            spec,
            &["iam_policies", "canned_iam_policies"],
            "would change a role that is not this server's own; put the policies on that role",
        );
        if !named.is_given() {
            scope.error(
                spec.get("generate_iam_role"),
                "without a role of its own, a server needs `iam_role`",
            );
        }
    }
    let name = named.or(spec.get("name")).as_text().unwrap_or_default().to_owned();
    let role = format!("role/{name}");
    if scope.sibling(&role).is_some() {
        if scope.existing_part(&profile_of(&role)).is_none() && named.is_given() {
            scope.error(
                named,
                format!("a server cannot use {role} unless `can_assume` names the service {EC2}"),
            );
        }
        return Identity {
            profile: output(&profile_of(&role), "name"),
            role: arn_of(&role),
            grants: Some(grants_of(&role)),
        };
    }
    scope.needs("iam:GetInstanceProfile");
    let found: Option<(String, String)> =
        scope.ask(&scope.site.clone(), &format!("profile {name}"), named, |cx| {
            existing_profile(cx, name)
        });
    let (profile, role) = found.unwrap_or_default();
    scope.rely_on(&profile);
    Identity { profile: profile.into(), role: role.into(), grants: None }
}

/// One key pair serves all the servers of a region. Windows takes only RSA.
pub fn deploy_key(scope: &mut Scope, is_windows: bool) -> Json {
    let (algorithm, ending) = if is_windows { ("rsa", "-rsa") } else { ("ed25519", "") };
    let profile = scope.site.profile.as_ref().map_or_else(String::new, |profile| {
        format!("-{}", &mudeck_model::text::fingerprint(profile)[..6])
    });
    let address = format!("key_pair/{}{ending}{profile}", scope.site.region);
    if scope.existing_part(&address).is_none() {
        let name = Name {
            stem: format!("deploy-{}{ending}{profile}", scope.deploy().id),
            limit: 255,
            ..Name::default()
        };
        scope.part(&address, KeyPair::INFO, json!({"algorithm": algorithm})).named(name);
    }
    output(&address, "name")
}

fn user_data(scope: &mut Scope, script: &Node, admin_keys: &[String]) -> String {
    let content = scope.script(script.get("path"), script.flag("use_erb")).unwrap_or_default();
    let length = launch::user_data(&content, admin_keys).len();
    if length > MOST_USER_DATA {
        scope.error(
            script.get("path"),
            format!("AWS takes {MOST_USER_DATA} bytes of user data, and this is {length}"),
        );
    }
    content
}

fn static_ip(scope: &mut Scope, written: &Node, name: &Name, routes: &[String]) {
    if written.has("ip") && !written.flag("assign_ip") {
        scope.warn(written.get("ip"), "`ip` has no effect with `assign_ip: false`");
    }
    if !written.flag("assign_ip") {
        return;
    }
    let allocation = match written.get("ip").as_text().map(str::to_owned) {
        Some(ip) => {
            let found: Option<String> =
                scope.ask(&scope.site.clone(), &format!("address {ip}"), written.get("ip"), |cx| {
                    existing_address(cx, ip)
                });
            found.iter().for_each(|id| scope.rely_on(id));
            found.unwrap_or_default().into()
        }
        None => {
            let address = scope.at("address");
            scope
                .part(&address, ElasticIp::INFO, json!({}))
                .part
                .tags
                .insert(tags::NAME.into(), name.first());
            id_of(&address)
        }
    };
    let (server, want) = (
        scope.address.clone(),
        json!({"allocation_id": allocation, "interface_id": output(&scope.address, "_interface")}),
    );
    scope
        .part(&scope.at("address-attachment"), Attachment::INFO, want)
        .within(&server)
        .preferably_after(routes);
}

async fn existing_address(cx: Context, ip: String) -> Result<String> {
    let aws = Aws::connect(&cx).await?;
    let found = aws.read(aws.ec2().describe_addresses().filters(filter("public-ip", &ip))).await?
        .addresses
        .unwrap_or_default();
    Ok(Selector::Id(ip).only("Elastic IP", aws.region(), found)?.allocation_id.unwrap_or_default())
}
