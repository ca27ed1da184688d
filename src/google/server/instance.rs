use super::metadata;
use mudeck_model::{CautionKind, Power};
use crate::support::prelude::*;
use crate::support::values::{given, region_of};

pub struct Instance;

impl Instance {
    pub const INFO: &KindInfo = &KindInfo {
        fixed: &["zone", "image", "disks", "network", "subnetwork", "private_ip", "forwards"],
        secret: &["user_data"],
        data: Some("its disks"),
        disturbs: &[("size", "running"), ("service_account", "running"), ("scopes", "running")],
        volatile: &["public_ip"],
        timeout: minutes(20),
        ..KindInfo::new("google.instance", "instance", Ownership::Named)
    };
}

/// What only a stopped instance can change.
const COLD: [&str; 3] = ["size", "service_account", "scopes"];
/// As `public_ip`: an address that Google lends while the instance runs.
pub const EPHEMERAL: &str = "ephemeral";

fn scope(google: &Google, spec: &Json) -> String {
    format!("{}/zones/{}", google.project(), spec.text("zone"))
}

fn access_config(want: &Json) -> Json {
    given(
        json!({"name": "external-nat", "type": "ONE_TO_ONE_NAT", "natIP": want.text("public_ip").replace(EPHEMERAL, "")}),
    )
}

fn see(cx: &Context, target: &Target, instance: &Json) -> Observed {
    let (interface, status, want) =
        (instance.at("networkInterfaces/0"), instance.text("status"), &target.spec);
    let (address, zone) =
        (interface.text("accessConfigs/0/natIP"), last_word(instance.text("zone")));
    // An instance does not show whether its address is reserved.
    let is_reserved = !address.is_empty()
        && [want, &target.last_want].iter().any(|spec| spec["public_ip"] == address);
    let mut spec = json!({
        "zone": zone,
        "size": last_word(instance.text("machineType")),
        "network": relative(interface.text("network")),
        "subnetwork": relative(interface.text("subnetwork")),
        "private_ip": interface["networkIP"],
        "public_ip": if is_reserved { address } else if interface.items("accessConfigs").is_empty() { "" } else { EPHEMERAL },
        "forwards": instance.flag("canIpForward"),
        "network_tags": instance.texts("tags/items"),
        "service_account": instance.text("serviceAccounts/0/email"),
        "scopes": instance.texts("serviceAccounts/0/scopes"),
        "running": status == "RUNNING",
    });
    metadata::observe(target, &metadata::of(instance), &mut spec);
    // These are for mudeck itself, and the cloud does not hold them.
    ["login", "is_windows", "boot_disk_gb"]
        .into_iter()
        .for_each(|field| spec[field] = want[field].clone());
    let phase = match status {
        "RUNNING" | "TERMINATED" | "STOPPED" | "SUSPENDED" => Phase::Ready,
        _ => Phase::Pending(format!("Google says that it is {}", status.to_lowercase())),
    };
    let user = Some(want.text("ssh_user")).filter(|user| !user.is_empty()).unwrap_or("root");
    let seen = Observed::new(instance.text("id"), spec)
        .in_phase(phase)
        .output("name", instance.text("name"))
        .output("private_ip", interface.text("networkIP"))
        .output("public_ip", address)
        .output("ssh_user", user)
        .output("note", (status != "RUNNING").then_some("stopped"))
        .output("_login", want.text("login"))
        .output("_link", relative(instance.text("selfLink")))
        .output("_boot_disk", relative(instance.text("disks/0/source")))
        .output("_network", relative(interface.text("network")))
        .output("_zone", zone)
        .output("_region", region_of(zone));
    labels::labelled(cx, target, seen, &instance["labels"])
}

async fn act(google: &Google, seen: &Observed, verb: &str) -> Result<()> {
    google
        .operate(Mode::Write, Api::Compute.act(format!("{}/{verb}", seen.get("_link"))))
        .await
        .map(drop)
}

async fn start(google: &Google, seen: &Observed) -> Result<()> {
    let is_suspended =
        google.read(Api::Compute.get(seen.get("_link"))).await?["status"] == "SUSPENDED";
    act(google, seen, if is_suspended { "resume" } else { "start" }).await
}

async fn set_public_ip(google: &Google, link: &str, want: &Json) -> Result<()> {
    let now = google.read(Api::Compute.get(link)).await?;
    let (interface, old) = (
        now.text("networkInterfaces/0/name"),
        now.text("networkInterfaces/0/accessConfigs/0/name"),
    );
    let remove = (!old.is_empty())
        .then(|| Api::Compute.act(format!("{link}/deleteAccessConfig")).with("accessConfig", old));
    let add = (want["public_ip"] != "")
        .then(|| Api::Compute.post(format!("{link}/addAccessConfig"), access_config(want)));
    for request in remove.into_iter().chain(add) {
        google.operate(Mode::Write, request.with("networkInterface", interface)).await?;
    }
    Ok(())
}

#[async_trait]
impl Kind for Instance {
    fn traits(&self) -> &'static KindInfo {
        Self::INFO
    }

    fn effect(&self, field: &str, _: &Json, _: &Json) -> Result<Effect> {
        Ok(match field {
            _ if COLD.contains(&field) => {
                Effect::Careful(vec![CautionKind::Slow.says("it is stopped, and started again")])
            }
            "user_data" => Effect::Careful(vec![
                CautionKind::Note.says("the new script runs at its next boot"),
            ]),
            _ => Effect::InPlace,
        })
    }

    fn collides(&self, old: &Json, new: &Json) -> bool {
        let shares =
            |field, unset: &[&str]| old[field] == new[field] && !unset.contains(&new.text(field));
        shares("public_ip", &["", EPHEMERAL])
            || shares("private_ip", &[""]) && old["network"] == new["network"]
    }

    async fn observe(&self, cx: &Context, target: &Target) -> Result<Vec<Observed>> {
        let google = Google::connect(cx).await?;
        let found =
            compute::find(&google, target, &scope(&google, &target.last_want), "instances").await?;
        Ok(found.iter().map(|instance| see(cx, target, instance)).collect())
    }

    async fn create(&self, cx: &Context, target: &Target) -> Result<String> {
        let (google, want) = (Google::connect(cx).await?, &target.spec);
        let (zone, labels) = (scope(&google, want), labels::of(&target.tags));
        let boot = json!({"boot": true, "autoDelete": true, "initializeParams": {"sourceImage": want["image"], "diskSizeGb": want.number("boot_disk_gb").to_string(), "labels": labels}});
        let disk = |disk: &Json| {
            let sort = disk["type"].as_str().map(|sort| format!("{zone}/diskTypes/{sort}"));
            json!({"autoDelete": true, "deviceName": disk["device"], "initializeParams": {"diskSizeGb": disk.number("size").to_string(), "diskType": sort, "labels": labels}})
        };
        let ssh_keys = metadata::ssh_keys(cx, want).await?;
        let access = Vec::from_iter((want["public_ip"] != "").then(|| access_config(want)));
        let mut body = given(json!({
            "name": target.name,
            "machineType": format!("{zone}/machineTypes/{}", want.text("size")),
            "canIpForward": want["forwards"],
            "disks": std::iter::once(boot).chain(want.items("disks").iter().map(disk)).collect::<Json>(),
            "networkInterfaces": [{"network": want["network"], "subnetwork": want["subnetwork"], "networkIP": want["private_ip"], "accessConfigs": access}],
            "metadata": {"items": metadata::items(&metadata::merged(target, Default::default(), &ssh_keys))},
            "tags": {"items": want["network_tags"]},
            "serviceAccounts": Vec::from_iter((want["service_account"] != "").then(|| json!({"email": want["service_account"], "scopes": want["scopes"]}))),
        }));
        body["labels"] = labels.into();
        Ok(compute::insert(&google, target, Api::Compute.post(format!("{zone}/instances"), body))
            .await?
            .text("targetId")
            .to_owned())
    }

    async fn update(&self, cx: &Context, target: &Target, seen: &Observed) -> Result<()> {
        let (google, want, link) = (Google::connect(cx).await?, &target.spec, seen.get("_link"));
        let differs = |fields: &[&str]| fields.iter().any(|field| want[field] != seen.spec[field]);
        let set = |what: &str, body: Json| {
            google.operate(Mode::Write, Api::Compute.post(format!("{link}/{what}"), body))
        };
        if differs(&["metadata", "ssh_user", "admin_keys", "user_data"]) {
            let ssh_keys = metadata::ssh_keys(cx, want).await?;
            metadata::revise(&google, link, |now| metadata::merged(target, now, &ssh_keys)).await?;
        }
        if differs(&["network_tags"]) {
            let edit = |now: &Json| {
                Some(Api::Compute.post(
                    format!("{link}/setTags"),
                    json!({"items": want["network_tags"], "fingerprint": now["tags"]["fingerprint"]}),
                ))
            };
            google.revise(Api::Compute.get(link), edit).await?;
        }
        if differs(&["public_ip"]) {
            set_public_ip(&google, link, want).await?;
        }
        let stops = differs(&COLD) || !want.flag("running");
        if stops {
            act(&google, seen, "stop").await?;
        }
        let change = async {
            if differs(&["size"]) {
                set(
                    "setMachineType",
                    json!({"machineType": format!("{}/machineTypes/{}", scope(&google, want), want.text("size"))}),
                )
                .await?;
            }
            if differs(&["service_account", "scopes"]) {
                set(
                    "setServiceAccount",
                    json!({"email": want["service_account"], "scopes": want["scopes"]}),
                )
                .await?;
            }
            Ok(())
        };
        // A change that is refused must not leave it stopped.
        let changed = change.await;
        if want.flag("running") && (stops || differs(&["running"])) {
            start(&google, seen).await?;
        }
        changed
    }

    async fn retag(&self, cx: &Context, seen: &Observed, set: &Tags, unset: &[String]) -> Result<()> {
        compute::relabel(cx, seen, set, unset).await
    }

    async fn delete(&self, cx: &Context, _: &Target, seen: &Observed) -> Result<()> {
        compute::delete(cx, seen).await
    }

    async fn power(&self, cx: &Context, seen: &Observed, power: Power) -> Result<()> {
        let google = Google::connect(cx).await?;
        // Google's own reset cuts the power, so a reboot is a clean stop and a start.
        if power != Power::Start {
            act(&google, seen, "stop").await?;
        }
        if power == Power::Stop { Ok(()) } else { start(&google, seen).await }
    }
}
