//! An instance's settings, and how they are read from Google and sent to it.

use std::collections::BTreeMap;

use mudeck_model::CautionKind;

use super::{metadata, windows};
use crate::support::prelude::*;
use crate::support::values::blank_as_default;

/// As `public_ip`: an address that Google lends while the instance runs.
pub const EPHEMERAL: &str = "ephemeral";

/// A Compute Engine instance.
#[derive(Clone, Default, Serialize, Deserialize, Spec)]
#[serde(default)]
pub struct Instance<T: Text = String> {
    #[effect(replaces, key = "availability_zone")]
    pub zone: T,
    #[effect(by = needs_stop, disturbs = running)]
    pub size: T,
    /// It is observed as None, as `disks` is, so the record says what it was made with.
    #[effect(replaces, key = "image_id platform")]
    pub image: Option<T>,
    /// Google does not hold it, nor `boot_disk_gb` and `login`, so each is observed as wanted.
    #[serde(deserialize_with = "blank_as_default")]
    #[effect(in_place, internal = "whether it runs Windows")]
    pub is_windows: bool,
    #[serde(deserialize_with = "blank_as_default")]
    #[effect(in_place, key = "storage", about = "the boot disk's size")]
    pub boot_disk_gb: i64,
    /// The disk is read only if a type is wanted.
    #[effect(replaces, key = "disk_type")]
    pub boot_disk_type: Option<T>,
    #[effect(replaces, key = "storage")]
    pub disks: Option<Vec<Disk<T>>>,
    #[effect(replaces, key = "vpc")]
    pub network: T,
    #[effect(replaces, key = "vpc", about = "its subnet")]
    pub subnetwork: Option<T>,
    #[effect(replaces)]
    pub private_ip: Option<T>,
    /// A reserved address, `EPHEMERAL`, or empty for none.
    #[effect(in_place, key = "associate_public_ip static_ip")]
    pub public_ip: T,
    /// It may send and receive traffic that is for others.
    #[effect(replaces, key = "src_dst_check", about = "whether it forwards")]
    pub forwards: bool,
    #[effect(in_place)]
    pub network_tags: Vec<T>,
    #[effect(by = needs_stop, disturbs = running)]
    pub service_account: T,
    #[effect(by = needs_stop, disturbs = running)]
    pub scopes: Vec<T>,
    /// Only the basket's own keys, and those for SSH on Windows.
    #[effect(by = may_install_ssh, disturbs = running)]
    pub metadata: BTreeMap<String, T>,
    /// Empty for an adopted server, which has no login of ours.
    #[effect(in_place)]
    pub ssh_user: T,
    #[effect(in_place, key = "admins")]
    pub admin_keys: Vec<T>,
    #[effect(by = runs_at_next_boot, key = "userdata_script", document)]
    pub user_data: Secret<T>,
    #[effect(in_place, about = "whether it runs")]
    pub running: bool,
    /// The JSON text of a `Login`.
    #[effect(in_place, internal = "the way to log in")]
    pub login: Option<String>,
}

/// A disk besides the boot disk.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Disk<T: Text = String> {
    /// In GB.
    pub size: i64,
    pub device: Option<T>,
    #[serde(rename = "type")]
    pub disk_type: Option<T>,
}

fn needs_stop(_: &Instance, _: &Instance) -> Effect {
    Effect::interrupts("it is stopped, and started again")
}

fn may_install_ssh(have: &Instance, want: &Instance) -> Effect {
    match want.restarts_for_ssh(have) {
        true => Effect::interrupts("it is restarted, to install its SSH server"),
        false => Effect::InPlace,
    }
}

fn runs_at_next_boot(_: &Instance, _: &Instance) -> Effect {
    Effect::Careful(vec![CautionKind::Note.says("the new script runs at its next boot")])
}

/// An instance does not show whether its address is reserved, so it is if we asked for it.
fn public_ip<'a>(target: &Target<Instance>, interface: &'a Json) -> &'a str {
    let address = interface.text("accessConfigs/0/natIP");
    let is_asked_for = target.spec.public_ip == address || target.last_want.public_ip == address;
    if is_asked_for && !address.is_empty() {
        address
    } else if interface.items("accessConfigs").is_empty() {
        ""
    } else {
        EPHEMERAL
    }
}

impl Instance {
    /// The settings of one of Google's instances.
    pub fn read(target: &Target<Self>, instance: &Json) -> Self {
        let (interface, items) = (instance.at("networkInterfaces/0"), metadata::of(instance));
        Self {
            zone: last_segment(instance.text("zone")).into(),
            size: last_segment(instance.text("machineType")).into(),
            image: None,
            is_windows: target.spec.is_windows,
            boot_disk_gb: target.spec.boot_disk_gb,
            boot_disk_type: None,
            disks: None,
            network: interface.link("network"),
            subnetwork: Some(interface.link("subnetwork")),
            private_ip: interface.optional("networkIP"),
            public_ip: public_ip(target, interface).into(),
            forwards: instance.flag("canIpForward"),
            network_tags: instance.strings("tags/items"),
            service_account: instance.string("serviceAccounts/0/email"),
            scopes: instance.strings("serviceAccounts/0/scopes"),
            metadata: metadata::own_items(target, &items),
            ssh_user: metadata::ssh_user(&items),
            admin_keys: metadata::admin_keys(&items),
            user_data: Secret::new(metadata::script(&items)),
            running: instance["status"] == "RUNNING",
            login: target.spec.login.clone(),
        }
    }

    pub fn restarts_for_ssh(&self, have: &Self) -> bool {
        windows::installs_ssh(&self.metadata) && !windows::installs_ssh(&have.metadata)
    }

    /// The path of its zone.
    pub fn location(&self, google: &Google) -> String {
        format!("{}/zones/{}", google.project(), self.zone)
    }

    /// The path of its machine type.
    pub fn machine_type(&self, google: &Google) -> String {
        format!("{}/machineTypes/{}", self.location(google), self.size)
    }

    /// What gives its interface a public address. None if it is to have none.
    pub fn access_config(&self) -> Option<Json> {
        let reserved = Some(&self.public_ip).filter(|address| *address != EPHEMERAL);
        let config = json!({"name": "external-nat", "type": "ONE_TO_ONE_NAT", "natIP": reserved});
        (!self.public_ip.is_empty()).then(|| without_blanks(config))
    }
}

/// The body of the request that makes an instance. `ssh_keys` are our lines of its metadata.
pub fn create_body(google: &Google, target: &Target<Instance>, ssh_keys: &[String]) -> Json {
    let (want, labels) = (&target.spec, labels::of(&target.tags));
    let path = |name| format!("{}/diskTypes/{name}", want.location(google));
    let boot = json!({
        "boot": true,
        "autoDelete": true,
        "initializeParams": {
            "sourceImage": want.image,
            "diskSizeGb": want.boot_disk_gb.to_string(),
            "diskType": want.boot_disk_type.as_ref().map(path),
            "labels": labels,
        },
    });
    let others = want.disks.iter().flatten().map(|disk| {
        json!({
            "autoDelete": true,
            "deviceName": disk.device,
            "initializeParams": {
                "diskSizeGb": disk.size.to_string(),
                "diskType": disk.disk_type.as_ref().map(path),
                "labels": labels,
            },
        })
    });
    let items = metadata::merged(target, BTreeMap::new(), ssh_keys);
    let account = json!({"email": want.service_account, "scopes": want.scopes});
    let mut body = without_blanks(json!({
        "name": target.name,
        "machineType": want.machine_type(google),
        "canIpForward": want.forwards,
        "disks": std::iter::once(boot).chain(others).collect::<Json>(),
        "networkInterfaces": [{
            "network": want.network,
            "subnetwork": want.subnetwork,
            "networkIP": want.private_ip,
            "accessConfigs": Vec::from_iter(want.access_config()),
        }],
        "metadata": {"items": metadata::items(&items)},
        "tags": {"items": want.network_tags},
        "serviceAccounts": (!want.service_account.is_empty()).then_some([account]),
    }));
    body["labels"] = labels.into();
    body
}
