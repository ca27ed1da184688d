//! `servers`: a Compute Engine instance, with its rules, account, address and routes.

mod access;
mod adopt;
mod extras;
mod hardware;
mod instance;
mod keys;
mod metadata;
mod password;

use serde::{Deserialize, Serialize};

pub use self::access::imply_jump_host;
use self::extras::{ADDRESS, MachineImage, ROUTE};
pub use self::hardware::machine_type;
use self::instance::{EPHEMERAL, Instance};
pub use self::keys::metadata_key;
pub use self::metadata::{SSH_KEYS, ssh_keys};
use self::password::Password;
use super::support::declaring::*;
use super::support::identity;
use super::support::network::{self, Network};
use mudeck_model::tags;
use mudeck_provider::grooming::{self, admins};
use mudeck_model::text::fingerprint;

pub static TYPE: ResourceType = ResourceType {
    imply,
    link: access::link,
    kinds: &[&Instance, &ADDRESS, &ROUTE, &MachineImage, &Password],
    ..resource_type("server", "Compute Engine instances.", keys::keys, expand, &adopt::Servers)
};

const OWN_TAG: &str = "mudeck-";

/// What a server's expansion leaves for its link.
#[derive(Serialize, Deserialize)]
struct Standing {
    network: Network,
    is_public: bool,
    is_windows: bool,
}

/// The network tag that one server alone has.
fn own_tag(scope: &Scope, server: &str) -> String {
    format!("{OWN_TAG}{}", fingerprint(format!("{} {server}", scope.deploy().id)))
}

fn own_rules(server: &str) -> String {
    format!("firewall_rule/{}", server.replace('/', ""))
}

fn imply(scope: &mut Scope) {
    if scope.is_in_sandbox() {
        return;
    }
    identity::imply(scope, &[]);
    let (spec, mut block) = (scope.spec.clone(), scope.spec.get("vpc").to_json());
    block.as_object_mut().into_iter().for_each(|block| {
        block.retain(|key, _| !key.starts_with("subnet_") && key != "nat_host_name")
    });
    let keys = [
        ("vpc", Node::from_json(&block, spec.get("vpc").span)),
        ("rules", spec.get("ingress_rules").clone()),
        ("target_tags", scope.node(&json!([own_tag(scope, &scope.address)]))),
        ("tags", Node::default()),
    ];
    scope.imply("firewall_rule", last_word(&own_rules(&scope.address)), keys);
}

fn expand(scope: &mut Scope) {
    if is_beyond_sandbox(scope) {
        return;
    }
    grooming::prepare(scope);
    let (spec, server, name) = (scope.spec.clone(), scope.address.clone(), own_name(scope, 63));
    let size = machine_type(scope, spec.get("size"));
    let (zone, image, network) =
        (hardware::zone(scope, &size), hardware::image(scope, &size), network::resolve(scope));
    let subnetwork = network.as_ref().map(|network| network::subnet(scope, network));
    let (network, (account, mut prerequisites)) =
        (network.unwrap_or_default(), identity::resolve(scope));
    let mut network_tags: Vec<_> = spec
        .texts("network_tags")
        .into_iter()
        .map(str::to_owned)
        .chain([own_tag(scope, &server)])
        .collect();
    for set in spec
        .list("add_firewall_rules")
        .iter()
        .filter_map(|set| scope.sibling_in_this_cloud("firewall_rule", set.get("name")))
        .collect::<Vec<_>>()
    {
        network_tags.extend(scope.published::<Vec<String>>(&set).unwrap_or_default());
        prerequisites.push(set);
    }
    let disk = |disk: &Node| json!({"size": disk.int("size"), "device": disk.get("device").as_text().map(last_word), "type": disk.get("volume_type").as_text()});
    let (script, public_ip) = (spec.get("userdata_script"), public_ip(scope, &spec));
    let want = json!({
        "zone": zone,
        "size": size,
        "image": image.link,
        "is_windows": image.is_windows,
        "boot_disk_gb": image.disk_gb.max(10),
        "disks": spec.list("storage").iter().map(disk).collect::<Json>(),
        "network": network.link,
        "subnetwork": subnetwork,
        "private_ip": spec.get("private_ip").as_text(),
        "public_ip": public_ip,
        "forwards": !spec.flag("src_dst_check"),
        "network_tags": sorted(network_tags),
        "service_account": account,
        "scopes": identity::scopes(&spec),
        "metadata": metadata_of(scope, spec.get("metadata")),
        "ssh_user": spec.text("ssh_user"),
        "admin_keys": if image.is_windows { Vec::new() } else { admins::public_keys(scope) },
        "user_data": scope.script(script.get("path"), script.flag("use_erb")).unwrap_or_default(),
        "running": true,
    });
    prerequisites.extend(
        add_routes(scope, &spec, &network)
            .into_iter()
            .chain(network.prerequisites.clone())
            .chain([own_rules(&server)]),
    );
    // What it runs at boot should find its way out, its rules and its roles in place.
    scope.main_part(Instance::INFO, want).named(name).preferably_after(prerequisites);
    if image.is_windows && spec.flag("use_cloud_provider_windows_password") {
        let item = format!("{}/windows_credentials", scope.name());
        let want = json!({"instance_id": id_of(&server), "instance": link_of(&server), "username": spec.text("windows_admin_username"), "item": item});
        scope.part(&scope.at("password"), Password::INFO, want).within(&server).late();
    }
    add_image(scope, spec.get("create_image"));
    let standing = Standing {
        network: Network { subnets: Vec::new(), ..network },
        is_public: public_ip != "",
        is_windows: image.is_windows,
    };
    access::ensure_way_in(scope, &standing);
    scope.publish(&standing);
}

pub fn metadata_of(scope: &mut Scope, written: &Node) -> Json {
    let mut metadata = json!({});
    for (item, key) in written.items().iter().map(|item| (item, item.text("key"))) {
        if [SSH_KEYS, metadata::WINDOWS_KEYS].contains(&key) || metadata::SCRIPTS.contains(&key) {
            scope.error(
                item.get("key"),
                format!("mudeck keeps `{key}` itself; use `admins` or `userdata_script`"),
            );
        } else if !metadata[key].is_null() || item.get("value").as_text() == Some("") {
            scope.error(item.get("key"), format!("`{key}` must be given once, with a value"));
        }
        metadata[key] = item.text("value").into();
    }
    metadata
}

fn public_ip(scope: &mut Scope, spec: &Node) -> Json {
    let (reserved, is_private) =
        (spec.get("static_ip"), spec.get("vpc").text("subnet_pref").ends_with("private"));
    match reserved.get("ip").as_text() {
        _ if !reserved.flag("assign_ip") => {
            scope.forbid(reserved, &["ip"], "cannot go with `assign_ip: false`");
            json!(if spec.get("associate_public_ip").as_bool().unwrap_or(!is_private) {
                EPHEMERAL
            } else {
                ""
            })
        }
        Some(address) => address.into(),
        None => {
            let (address, region, name) =
                (scope.at("address"), scope.site.region.clone(), own_name(scope, 63));
            unlabelled(scope, &address, ADDRESS.traits, json!({"region": region}), &region)
                .named(name);
            output(&address, "_address")
        }
    }
}

fn add_routes(scope: &mut Scope, spec: &Node, network: &Network) -> Vec<String> {
    let add = |route: &Node| {
        let (destination, through) =
            (route.text("destination_network"), route.get("nat_host_name"));
        let (address, mut want) = (
            scope.at(&format!("route/{destination}")),
            json!({"network": network.link, "destRange": destination, "nextHopGateway": "", "nextHopInstance": ""}),
        );
        if route.has("gateway") == through.is_given() || scope.existing_part(&address).is_some() {
            scope.error(
                route,
                "each destination has one route, with a `gateway` or a `nat_host_name`",
            );
        }
        match scope.sibling_in_this_cloud("server", through) {
            Some(host) => want["nextHopInstance"] = link_of(&host),
            None => {
                want["nextHopGateway"] = format!(
                    "projects/{}/global/gateways/default-internet-gateway",
                    scope.site.project
                )
                .into()
            }
        }
        want["tags"] = json!([own_tag(scope, &scope.address)]);
        let name =
            name_for(scope, &format!("{}-{}", scope.name(), &fingerprint(destination)[..4]), 63);
        unlabelled(scope, &address, ROUTE.traits, want, Site::GLOBAL).named(name);
        address
    };
    spec.list("routes").iter().map(add).collect()
}

fn add_image(scope: &mut Scope, written: &Node) {
    if written.is_given() {
        let (server, image, name) =
            (scope.address.clone(), format!("image/{}", scope.name()), own_name(scope, 63));
        let want = json!({"disk": output(&server, "_boot_disk"), "family": written.get("family").as_text()});
        let draft = scope.part(&image, MachineImage::INFO, want).named(name).late();
        draft.preferably_after([grooming::play_of(&server), format!("{server}/password")]);
        draft.part.tags.insert(tags::RETAIN.into(), "true".into());
        draft.part.site.region = Site::GLOBAL.into();
    }
}
