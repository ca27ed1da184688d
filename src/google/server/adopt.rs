use super::extras::{ADDRESS, MachineImage, ROUTE};
use super::hardware::is_windows;
use super::instance::Instance;
use super::{OWN_TAG, metadata};
use mudeck_model::tags;
use crate::support::prelude::*;
use crate::support::{identity, network};
use crate::{firewall_rule, user};

pub struct Servers;

#[async_trait]
impl Adopter for Servers {
    fn needs(&self) -> &'static [&'static str] {
        &["vpc", "firewall_rule", "user"]
    }

    async fn list(&self, cx: &Context) -> Result<Vec<Candidate>> {
        let google = &Google::connect(cx).await?;
        let images =
            google.list(Api::Compute.get(format!("{}/images", compute::global(google))), "items");
        let (instances, addresses, routes, images) = tokio::try_join!(
            compute::everywhere(google, "instances"),
            ADDRESS.all(google),
            ROUTE.all(google),
            images
        )?;
        let instance = |instance: &Json| {
            let candidate = Candidate::part(Instance::INFO, instance.text("name")).noting(&[
                (instance.items("networkInterfaces").len() > 1, "more interfaces"),
                (instance.items("disks").len() > 1, "the contents and types of its other disks"),
                (instance.flag("scheduling/preemptible"), "a spot instance"),
                (!instance.items("guestAccelerators").is_empty(), "its GPUs"),
                (
                    metadata::of(instance).contains_key(metadata::SSH_KEYS),
                    "its SSH keys; give its key in --ssh-config",
                ),
            ]);
            // A managed instance group makes and unmakes its own.
            let is_resource = !metadata::of(instance).contains_key("created-by");
            Candidate {
                is_resource,
                spec: json!({"zone": last_word(instance.text("zone"))}),
                extra: instance.clone(),
                ..candidate
            }
        };
        let routes = routes
            .iter()
            .filter(|route| route.text("description").starts_with("mu-id="))
            .map(|route| ROUTE.candidate(route));
        let images = images
            .iter()
            .filter(|image| image["labels"]["mu-id"].is_string())
            .map(|image| Candidate::part(MachineImage::INFO, image.text("name")));
        Ok(instances
            .iter()
            .map(instance)
            .chain(addresses.iter().map(|address| ADDRESS.candidate(address)))
            .chain(routes)
            .chain(images)
            .collect())
    }

    async fn inside(
        &self,
        cx: &Context,
        server: &mut Object,
        purpose: Purpose,
    ) -> Result<Vec<Candidate>> {
        if server.is(Instance::INFO) && purpose == Purpose::Cleanup {
            // So that it goes before its reserved address.
            server.seen.spec["public_ip"] = server.seen.get("public_ip").into();
        } else if server.is_resource {
            server.extra["boot"] = Google::connect(cx)
                .await?
                .read(Api::Compute.get(server.seen.get("_boot_disk")))
                .await?;
            if server.extra.text("boot/sourceImage").is_empty() {
                server.extra["obstacle"] = "its boot disk was not made from an image".into();
            }
        }
        Ok(Vec::new())
    }

    fn basket_keys(&self, writer: &mut Writer, server: &Object) -> Json {
        let (inventory, boot, spec) = (writer.inventory, &server.extra["boot"], &server.seen.spec);
        let image = relative(boot.text("sourceImage"));
        // The image may be gone by now, and the server must still compile.
        writer.choose(
            &format!("image {image}"),
            json!({"link": image, "disk_gb": boot.number("sizeGb"), "is_windows": is_windows(boot)}),
        );
        let reserved = inventory.find(ADDRESS.traits.name, server.seen.get("public_ip"), server);
        reserved.iter().for_each(|address| writer.claim("address", address));
        let own_rules = server
            .seen
            .tag(tags::PART)
            .and_then(|address| inventory.beside(server, &super::own_rules(address)));
        let mut items = metadata::of(&server.extra);
        items.retain(|key, value| {
            ![metadata::SSH_KEYS, metadata::WINDOWS_KEYS].contains(&key.as_str())
                && !metadata::SCRIPTS.contains(&key.as_str())
                && !value.is_empty()
        });
        let script = Some(server.text("user_data")).filter(|script| !script.is_empty());
        let disk = |disk: &Json| json!({"size": disk.number("diskSizeGb").max(10), "device": disk["deviceName"]});
        json!({
            "size": server["size"],
            "image_id": image,
            "availability_zone": server["zone"],
            "ssh_user": Some(server.text("ssh_user")).filter(|user| !user.is_empty()),
            "vpc": network::written(writer, server),
            "associate_public_ip": (server["public_ip"] == "").then_some(false),
            "static_ip": reserved.map(|_| json!({})),
            "src_dst_check": server["forwards"] == false,
            "storage": server.extra.items("disks").iter().skip(1).map(disk).collect::<Json>(),
            "userdata_script": script.map(|script| json!({"path": writer.file("userdata", Content::Text(script.into())), "use_erb": !script.contains("<%")})),
            "metadata": metadata::items(&items),
            "network_tags": spec.texts("network_tags").into_iter().filter(|tag| !tag.starts_with(OWN_TAG)).collect::<Json>(),
            "ingress_rules": own_rules.map(firewall_rule::ingress_rules),
            "service_account": user::written(writer, server.text("service_account"), server),
            "scopes": identity::written_scopes(&spec.texts("scopes")),
            // Asking for one would change the password.
            "use_cloud_provider_windows_password": !is_windows(boot),
        })
    }
}
