//! A server's machine type, zone and image. The last two are chosen once.

use mudeck_model::text::{fingerprint, suggestion};

use crate::support::declaring::*;
use crate::support::prelude::*;

/// A platform's names, its project, and its family for x86 and for Arm.
const STOCK: [(&[&str], &str, &str, &str); 8] = [
    (&["debian12"], "debian-cloud", "debian-12", "debian-12-arm64"),
    (&["debian13", "debian", "linux"], "debian-cloud", "debian-13", "debian-13-arm64"),
    (&["ubuntu22"], "ubuntu-os-cloud", "ubuntu-2204-lts", "ubuntu-2204-lts-arm64"),
    (&["ubuntu24", "ubuntu"], "ubuntu-os-cloud", "ubuntu-2404-lts-amd64", "ubuntu-2404-lts-arm64"),
    (&["rhel9", "rhel"], "rhel-cloud", "rhel-9", "rhel-9-arm64"),
    (&["rocky9", "rocky"], "rocky-linux-cloud", "rocky-linux-9", "rocky-linux-9-arm64"),
    (&["centos9", "centos"], "centos-cloud", "centos-stream-9", "centos-stream-9-arm64"),
    (&["win2k22", "windows"], "windows-cloud", "windows-2022", "windows-2022"),
];

/// One of AWS's instance types becomes the E2 with as many processors.
pub fn machine_type(scope: &mut Scope, written: &Node) -> String {
    let text = written.as_text().unwrap_or_default();
    let nearest = match text.split_once('.').map(|(_, size)| size) {
        None => return text.to_owned(),
        Some("nano" | "micro") => "e2-micro",
        Some("small") => "e2-small",
        Some("medium") => "e2-medium",
        Some("large") => "e2-standard-2",
        Some("xlarge") => "e2-standard-4",
        Some("2xlarge") => "e2-standard-8",
        Some("4xlarge") => "e2-standard-16",
        Some(_) => {
            scope.error(
                written,
                format!(
                    "`{text}` is AWS's, and has no near match; name one of Google's machine types"
                ),
            );
            return String::new();
        }
    };
    scope.warn(written, format!("`{text}` is AWS's, so {nearest} is used"));
    nearest.to_owned()
}

/// The basket's zone, or one of its region that has this machine type.
pub fn zone(scope: &mut Scope, size: &str) -> String {
    let (written, site) = (scope.spec.get("availability_zone").clone(), scope.site.clone());
    if let Some(zone) = written.as_text() {
        if region_of(zone) != site.region {
            scope.error(
                &written,
                format!("`{zone}` is not a zone of {}; set `region` too", site.region),
            );
        }
        return zone.to_owned();
    }
    let pick = |scope: &mut Scope| {
        let (node, size) = (scope.spec.get("size").clone(), size.to_owned());
        let zones: Vec<String> =
            scope.ask(&site, &format!("zones with {size}"), &node, |cx| zones_with(cx, size))?;
        zones.into_iter().min_by_key(|zone| fingerprint(format!("{} {zone}", scope.address)))
    };
    scope
        .choose("zone", |zone: &String| region_of(zone) == site.region, pick)
        .unwrap_or(format!("{}-b", site.region))
}

async fn zones_with(cx: Context, size: String) -> Result<Vec<String>> {
    let (google, region) = (Google::connect(&cx).await?, &cx.site.region);
    let about_region = google
        .find(Api::Compute.get(format!("{}/regions/{region}", google.project())))
        .await?
        .unwrap_or_default();
    let mut zones = Vec::new();
    for zone in about_region.texts("zones").into_iter().map(last_segment) {
        let offered = google
            .find(
                Api::Compute.get(format!("{}/zones/{zone}/machineTypes/{size}", google.project())),
            )
            .await?;
        zones.extend(offered.map(|_| zone.to_owned()));
    }
    if zones.is_empty() {
        Err(Fault::Failed(format!("no zone of {region} has the machine type `{size}`")))
    } else {
        Ok(zones)
    }
}

/// The image that a server boots from. It is stored among the choices.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    pub link: String,
    pub disk_gb: i64,
    pub is_windows: bool,
}

/// The basket's image or platform, as it was first resolved.
pub fn image(scope: &mut Scope, size: &str) -> Image {
    let (spec, site) = (scope.spec.clone(), scope.site.clone());
    let (platform, is_arm) = (
        spec.text("platform"),
        ["t2a-", "c4a-", "n4a-"].iter().any(|series| size.starts_with(series)),
    );
    let wanted = match (
        spec.get("image_id").as_text(),
        STOCK.iter().find(|(names, ..)| names.contains(&platform)),
    ) {
        (Some(id), _) => id.to_owned(),
        (None, Some((_, project, x86, arm))) => {
            format!("{project}/{}", if is_arm { arm } else { x86 })
        }
        (None, None) => {
            let hint =
                suggestion(platform, STOCK.iter().flat_map(|(names, ..)| names.iter().copied()));
            scope.error(
                spec.get("platform"),
                format!(
                    "Google has no stock image `{platform}`; name a current one, or give \
                     `image_id`{hint}"
                ),
            );
            return Image::default();
        }
    };
    // A newer release of mudeck may mean another family by the same word, and must not replace the
    // server.
    let key = format!(
        "image {}",
        spec.get("image_id").as_text().map_or(format!("{platform} {is_arm}"), str::to_owned)
    );
    let ask = |scope: &mut Scope| {
        scope.ask(
            &site,
            &format!("image {wanted}"),
            spec.get("image_id").or(spec.get("platform")),
            |cx| look_up(cx, wanted),
        )
    };
    // `check` cannot ask, and goes by the names.
    let is_windows = platform.starts_with("win") || spec.text("image_id").contains("windows");
    scope.choose(&key, |_| true, ask).unwrap_or(Image { is_windows, ..Image::default() })
}

async fn look_up(cx: Context, wanted: String) -> Result<Image> {
    let (project, name) = wanted.split_once('/').unwrap_or((&cx.site.project, &wanted));
    let paths = match wanted.contains("projects/") {
        true => vec![relative(&wanted).to_owned()],
        false => ["family/", ""]
            .map(|sort| format!("projects/{project}/global/images/{sort}{name}"))
            .into(),
    };
    for path in paths {
        if let Some(image) = Google::connect(&cx).await?.find(Api::Compute.get(path)).await? {
            return Ok(Image {
                link: relative(image.text("selfLink")).to_owned(),
                disk_gb: image.number("diskSizeGb"),
                is_windows: is_windows(&image),
            });
        }
    }
    Err(Fault::Failed(format!("there is no image or image family `{wanted}`")))
}

/// Of an image, or of a disk.
pub fn is_windows(image: &Json) -> bool {
    image.items("guestOsFeatures").iter().any(|feature| feature["type"] == "WINDOWS")
}
