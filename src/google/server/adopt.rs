//! Adopts instances, and lists the addresses, routes and images that may go with them.

use mudeck_model::{Address, tags};
use mudeck_provider::outputs::PUBLIC_IP;

use super::address::StaticAddress;
use super::hardware::{Image, is_windows};
use super::image::MachineImage;
use super::instance::BOOT_DISK;
use super::route::Route;
use super::settings::Instance;
use super::{OWN_TAG, metadata, own_rules};
use crate::support::prelude::*;
use crate::support::{identity, network, plain};
use crate::{firewall_rule, user};

pub struct Servers;

fn instance_candidate(instance: &Json) -> Candidate {
    let (zone, items) = (last_segment(instance.text("zone")), metadata::of(instance));
    let candidate = Candidate::part(Instance::INFO, instance.text("name"))
        .found_by(Instance { zone: zone.into(), ..Instance::default() })
        .noting(&[
            (instance.items("networkInterfaces").len() > 1, "more interfaces"),
            (instance.items("disks").len() > 1, "the contents of its other disks"),
            (instance.flag("scheduling/preemptible"), "a spot instance"),
            (!instance.items("guestAccelerators").is_empty(), "its GPUs"),
            (
                items.contains_key(metadata::SSH_KEYS),
                "a login for mudeck; give one of its keys in --ssh-config",
            ),
        ]);
    // A managed instance group makes and unmakes its own.
    let is_resource = !items.contains_key("created-by");
    Candidate { is_resource, extra: instance.clone(), ..candidate }
}

fn type_of(disk: &Json) -> Option<&str> {
    disk["type"].as_str().map(last_segment)
}

/// The `userdata_script` of an adopted server, whose file it writes.
fn script_key(writer: &mut Writer, script: String) -> Json {
    if script.is_empty() { Json::Null } else { writer.boot_script(&script) }
}

#[async_trait]
impl Adopter for Servers {
    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule", "user"]
    }

    fn layout_keys(&self) -> &'static [&'static [&'static str]] {
        &[&["image_id", "platform"]]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = &Google::connect(cx).await?;
        let (instances, addresses, routes, images) = tokio::try_join!(
            compute::list_everywhere(google, "instances"),
            plain::list::<StaticAddress>(google),
            plain::list::<Route>(google),
            compute::list_global(google, "images")
        )?;
        let addresses = addresses.iter().map(plain::candidate::<StaticAddress>);
        let routes =
            routes.iter().filter(|route| labels::is_marked(route)).map(plain::candidate::<Route>);
        let images = images
            .iter()
            .filter(|image| image["labels"]["mu-id"].is_string())
            .map(|image| Candidate::part(MachineImage::INFO, image.text("name")));
        let instances = instances.iter().map(instance_candidate);
        Ok(instances.chain(addresses).chain(routes).chain(images).collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        server: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        let Some(instance) = server.settings::<Instance>() else { return Ok(Vec::new()) };
        if purpose == Purpose::Cleanup {
            // So that it goes before its reserved address.
            let public_ip = server.seen.get(PUBLIC_IP).to_owned();
            server.seen.spec = json!(Instance { public_ip, ..instance });
        } else if server.is_resource {
            let google = Google::connect(cx).await?;
            server.extra["boot"] =
                google.read(Api::Compute.get(server.seen.get(BOOT_DISK))).await?;
            for attached in server.extra["disks"].as_array_mut().into_iter().flatten().skip(1) {
                // A local SSD is no disk of its own.
                if !attached.link("source").is_empty() {
                    let request = Api::Compute.get(attached.link("source"));
                    attached["disk"] = google.find(request).await?.unwrap_or_default();
                }
            }
            if server.extra.text("boot/sourceImage").is_empty() {
                server.extra["obstacle"] = "its boot disk was not made from an image".into();
            }
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, server: &Object) -> Json {
        let (inventory, boot) = (writer.inventory, &server.extra["boot"]);
        let mut instance: Instance = server.settings().unwrap_or_default();
        let image = Image {
            link: boot.link("sourceImage"),
            disk_gb: boot.number("sizeGb"),
            is_windows: is_windows(boot),
        };
        // The image may be gone by now, and the server must still compile.
        writer.choose(&format!("image {}", image.link), json!(image));
        let reserved = inventory.find(StaticAddress::INFO.name, server.seen.get(PUBLIC_IP), server);
        if let Some(address) = reserved {
            writer.claim("address", address);
        }
        let address = server.seen.tag(tags::PART).map(Address::from_stored);
        let rules = address.and_then(|address| inventory.beside(server, &own_rules(&address)));
        instance.network_tags.retain(|tag| !tag.starts_with(OWN_TAG));
        let disk = |disk: &Json| {
            let size = disk.number("diskSizeGb").max(10);
            let disk_type = type_of(&disk["disk"]);
            json!({"size": size, "device": disk["deviceName"], "volume_type": disk_type})
        };
        let account = user::adopted_account(writer, &instance.service_account, server);
        let subnet = instance.subnetwork.unwrap_or_default();
        json!({
            "size": instance.size,
            "image_id": image.link,
            "availability_zone": instance.zone,
            "ssh_user": Some(instance.ssh_user).filter(|user| !user.is_empty()),
            "vpc": network::adopted_block(writer, server, &instance.network, &subnet),
            "associate_public_ip": instance.public_ip.is_empty().then_some(false),
            "static_ip": reserved.map(|_| json!({})),
            "src_dst_check": !instance.forwards,
            "disk_type": type_of(boot),
            "storage": server.extra.items("disks").iter().skip(1).map(disk).collect::<Json>(),
            "userdata_script": script_key(writer, instance.user_data.exposed()),
            "metadata": metadata::adopted(metadata::of(&server.extra)),
            "network_tags": instance.network_tags,
            "ingress_rules": rules.map(firewall_rule::ingress_rules),
            "service_account": account,
            "scopes": identity::adopted_scopes(&instance.scopes),
            // Asking for one would change the password.
            "use_cloud_provider_windows_password": !image.is_windows,
        })
    }
}
