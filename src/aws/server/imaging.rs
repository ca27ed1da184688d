//! A server's `create_image`.

use super::machine_image::MachineImage;
use super::retirement::Retirement;
use mudeck_engine::Context;
use mudeck_model::{Site, tags};
use crate::support::declaring::*;
use crate::support::regions;
use mudeck_provider::grooming::play_of;

const EVERYWHERE: &str = "#ALL";

pub fn image_key() -> Key {
    let region = pattern("#ALL|[a-z]{2,4}(-[a-z]+)+-[0-9]+", "a region, or \"#ALL\"");
    let keys = [
        key(
            "public",
            Shape::Bool,
            "Let every account launch it. Its volumes must not be encrypted.",
        )
        .default("false"),
        key("image_then_destroy", Shape::Bool, "Terminate the server once the image is ready.")
            .default("false"),
        key("image_exclude_storage", Shape::Bool, "Leave out the volumes that `storage` adds.")
            .default("false"),
        key(
            "copy_to_regions",
            list(region),
            "Regions to copy it to. `\"#ALL\"`, or an empty list, is every one.",
        )
        .when_empty(EVERYWHERE),
    ];
    key(
        "create_image",
        map(keys),
        "Make an image of it, once, after it is groomed. That reboots it. The image is `image/NAME`, and outlasts a cleanup unless `--only` names it.",
    )
}

/// Whether the server has been imaged and terminated, and so is wanted no more.
pub fn is_retired(scope: &mut Scope) -> bool {
    let (written, server, image) = (
        scope.spec.get("create_image").clone(),
        scope.address.clone(),
        format!("image/{}", scope.name()),
    );
    let ask = |cx: Context| async move {
        let ledger = cx.session.folder().ledger()?;
        Ok(ledger.current(&server).is_none()
            && ledger.current(&image).is_some_and(|image| image.was_ready()))
    };
    written.flag("image_then_destroy")
        && scope.ask(&scope.site.clone(), &format!("fate of {}", scope.address), &written, ask)
            == Some(true)
}

/// The server's part, if it has one, must have been added. `own_devices` are those of its own image.
pub fn add(scope: &mut Scope, own_devices: &[(String, i64)]) {
    let (spec, server, image) =
        (scope.spec.clone(), scope.address.clone(), format!("image/{}", scope.name()));
    let written = spec.get("create_image");
    if !written.is_given() {
        return;
    }
    let volumes =
        scope.existing_part(&server).map(|instance| instance.part.want["volumes"].clone());
    let instance = if volumes.is_some() { id_of(&server) } else { json!("") };
    let is_left_out = |device: &str| {
        written.flag("image_exclude_storage") && !own_devices.iter().any(|(own, _)| own == device)
    };
    let (excluded, included): (Vec<_>, Vec<_>) = volumes
        .iter()
        .filter_map(Json::as_object)
        .flatten()
        .partition(|(device, _)| is_left_out(device));
    if let Some((device, _)) =
        included.iter().find(|(_, volume)| volume["encrypted"] == true && written.flag("public"))
    {
        scope.error(
            written.get("public"),
            format!("AWS publishes no encrypted image; list {device} in `storage`, with `encrypted: false`"),
        );
    }
    let name = scope.cloud_name_for(&scope.name(), Naming::within(255, "_."));
    let name =
        mudeck_model::Name { stem: name.stem.chars().take(120).collect(), limit: 128, ..name };
    let add = |scope: &mut Scope, address: &str, site: Site, origin: Json| {
        let draft = scope.part(
            address,
            MachineImage::INFO,
            json!({"origin": origin, "is_public": written.flag("public"), "has_tagged_snapshots": true}),
        );
        draft.named(name.clone()).late().part.site = site;
        draft.part.tags.extend(
            spec.list("tags")
                .iter()
                .map(|tag| (tag.text("key").to_owned(), tag.text("value").to_owned())),
        );
        draft.part.tags.insert(tags::RETAIN.into(), "true".into());
    };
    let excluded: Vec<_> = excluded.iter().map(|(device, _)| device).collect();
    add(scope, &image, scope.site.clone(), json!({"instance_id": instance, "excluded": excluded}));
    scope
        .existing_part(&image)
        .map(|draft| draft.preferably_after([play_of(&server), format!("{server}/password")]));
    for region in other_regions(scope, written.get("copy_to_regions")) {
        let origin = json!({"image_id": id_of(&image), "region": scope.site.region});
        add(scope, &format!("{image}/{region}"), Site { region, ..scope.site.clone() }, origin);
    }
    if written.flag("image_then_destroy") {
        scope.forbid(
            &spec,
            &["static_ip", "loadbalancers", "dns_records", "alarms", "protect", "bastion"],
            "needs a server that stays, and `image_then_destroy` is set",
        );
        scope
            .part(&scope.at("termination"), Retirement::INFO, json!({"instance_id": instance}))
            .after([image])
            .late();
    }
}

fn other_regions(scope: &mut Scope, written: &Node) -> Vec<String> {
    let mut regions: Vec<_> =
        written.items().iter().filter_map(Node::as_text).map(str::to_owned).collect();
    if regions.iter().any(|region| region == EVERYWHERE) {
        regions = regions::enabled(scope, written);
    }
    regions.retain(|region| *region != scope.site.region);
    regions
}
