//! Stock images, from AWS's public parameters and from their makers' accounts.

use futures::future::BoxFuture;
use mudeck_model::Part;
use mudeck_model::text::suggestion;
use mudeck_provider::compile::Scope;

use super::sizes;
use crate::support::arn;
use crate::support::ec2::filter;
use crate::support::prelude::*;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    pub id: String,
    /// The image's own volumes, with their sizes.
    pub devices: Vec<(String, i64)>,
    pub is_arm: bool,
    pub is_windows: bool,
    pub user: String,
}

impl Image {
    /// The name to log in to a server with.
    pub fn login<'a>(&'a self, spec: &'a mudeck_basket::Node) -> &'a str {
        let usual = if self.is_windows { spec.text("windows_admin_username") } else { &self.user };
        spec.get("ssh_user").as_text().unwrap_or(usual)
    }
}

#[derive(Clone, Copy)]
enum Source {
    Parameter(&'static str),
    /// An owner, and a pattern for names.
    Owner(&'static str, &'static str),
}

struct Platform {
    names: &'static [&'static str],
    /// Old releases of the same system.
    retired: &'static [&'static str],
    source: Source,
    /// What `ARCH` is for Intel and for ARM.
    architectures: [&'static str; 2],
    user: &'static str,
}

const KERNEL: [&str; 2] = ["x86_64", "arm64"];
const DEBIAN: [&str; 2] = ["amd64", "arm64"];
const RED_HAT: [&str; 2] = ["x86_64", "aarch64"];

const RED_HAT_ACCOUNT: &str = "309956199498";

const PLATFORMS: &[Platform] = &[
    Platform {
        names: &["amazon2023", "amazon", "linux"],
        retired: &["amazon2", "amazon2016"],
        architectures: KERNEL,
        user: "ec2-user",
        source: Source::Parameter("ami-amazon-linux-latest/al2023-ami-kernel-default-ARCH"),
    },
    Platform {
        names: &["ecs"],
        retired: &[],
        architectures: ["", "arm64/"],
        user: "ec2-user",
        source: Source::Parameter("ecs/optimized-ami/amazon-linux-2023/ARCHrecommended/image_id"),
    },
    Platform {
        names: &["ubuntu24", "ubuntu"],
        retired: &["ubuntu14", "ubuntu16", "ubuntu18", "ubuntu20"],
        architectures: DEBIAN,
        user: "ubuntu",
        source: Source::Parameter(
            "canonical/ubuntu/server/24.04/stable/current/ARCH/hvm/ebs-gp3/ami-id",
        ),
    },
    Platform {
        names: &["ubuntu22"],
        retired: &[],
        architectures: DEBIAN,
        user: "ubuntu",
        source: Source::Parameter(
            "canonical/ubuntu/server/22.04/stable/current/ARCH/hvm/ebs-gp2/ami-id",
        ),
    },
    Platform {
        names: &["debian12", "debian"],
        retired: &["debian9", "debian10", "debian11"],
        architectures: DEBIAN,
        user: "admin",
        source: Source::Parameter("debian/release/12/latest/ARCH"),
    },
    Platform {
        names: &["rhel9", "rhel"],
        retired: &["rhel7", "rhel71", "rhel8"],
        architectures: KERNEL,
        user: "ec2-user",
        source: Source::Owner(RED_HAT_ACCOUNT, "RHEL-9.*_HVM-*-ARCH-*-Hourly2-GP3"),
    },
    Platform {
        names: &["rocky9", "rocky"],
        retired: &["rocky8"],
        architectures: RED_HAT,
        user: "rocky",
        source: Source::Owner("792107900819", "Rocky-9-EC2-Base-9.*.ARCH"),
    },
    Platform {
        names: &["alma9", "alma"],
        retired: &["alma8"],
        architectures: RED_HAT,
        user: "ec2-user",
        source: Source::Owner("764336703387", "AlmaLinux OS 9.* ARCH"),
    },
    Platform {
        names: &["centos9", "centos"],
        retired: &["centos6", "centos7", "centos8"],
        architectures: RED_HAT,
        user: "ec2-user",
        source: Source::Owner("125523088429", "CentOS Stream 9 ARCH*"),
    },
    Platform {
        names: &["win2k22", "windows"],
        retired: &["win2k12", "win2k12r2", "win2k16", "win2k19"],
        architectures: ["", ""],
        user: "Administrator",
        source: Source::Parameter("ami-windows-latest/Windows_Server-2022-English-Full-Base"),
    },
];

/// The image is chosen once, so a newer release of it never replaces a server.
pub fn choose(scope: &mut Scope, size: &str) -> Image {
    let (spec, site, is_arm) = (scope.spec.clone(), scope.site.clone(), sizes::is_arm(size));
    let (named, given) = (spec.get("platform"), spec.get("image_id"));
    let word = spec.text("platform").to_lowercase();
    let platform = PLATFORMS
        .iter()
        .find(|platform| platform.names.contains(&&*word) || platform.retired.contains(&&*word));
    let is_windows = word.starts_with("win");
    scope.needs("ec2:DescribeImages ssm:GetParameter");
    let image = match (given.as_text().map(str::to_owned), platform) {
        (Some(id), _) => scope.choose(
            &format!("image {id}"),
            |_| true,
            |scope| scope.ask(&site, &format!("image {id}"), given, |cx| look_up(cx, id)),
        ),
        _ if given.is_invalid() => None,
        (None, Some(platform)) if platform.retired.contains(&&*word) => {
            scope.error(
                named,
                format!(
                    "`{word}` is retired; use `{}`, or name your own image with `image_id`",
                    platform.names[0]
                ),
            );
            None
        }
        (None, Some(_)) if is_windows && is_arm => {
            scope.error(spec.get("size"), "Windows does not run on ARM instance types");
            None
        }
        (None, Some(platform)) => {
            let key = format!("image {word} {} in {}", KERNEL[usize::from(is_arm)], site.region);
            scope.choose(
                &key,
                |_| true,
                |scope| scope.ask(&site, &key, named, move |cx| newest(cx, platform, is_arm)),
            )
        }
        (None, None) => {
            let hint =
                suggestion(&word, PLATFORMS.iter().flat_map(|platform| platform.names).copied());
            scope.error(named, format!("there is no stock image `{word}`{hint}"));
            None
        }
    };
    let image: Image = image.unwrap_or_else(|| Image { is_arm, is_windows, ..Image::default() });
    if given.is_given() && image.is_arm != is_arm {
        scope.error(given, format!("this image is for another processor than {size} has"));
    }
    Image { user: platform.map_or("root", |platform| platform.user).to_owned(), ..image }
}

async fn newest(cx: Context, platform: &Platform, is_arm: bool) -> Result<Image> {
    let aws = Aws::connect(&cx).await?;
    let architecture = platform.architectures[usize::from(is_arm)];
    let id = match platform.source {
        Source::Parameter(path) => {
            let reply = aws
                .read(
                    aws.ssm()
                        .get_parameter()
                        .name(format!("/aws/service/{}", path.replace("ARCH", architecture))),
                )
                .await
                .found()?;
            reply.and_then(|reply| reply.parameter?.value)
        }
        Source::Owner(owner, pattern) => {
            let request = aws
                .ec2()
                .describe_images()
                .owners(owner_in(arn::partition(aws.region()), owner))
                .filters(filter("name", &pattern.replace("ARCH", architecture)));
            let images = aws
                .pages(request.filters(filter("state", "available")), |page| page.images())
                .await?;
            // Old minor versions are rebuilt too, so the version outranks the date.
            images
                .into_iter()
                .max_by_key(|image| {
                    (minor_version(image.name().unwrap_or_default()), image.creation_date.clone())
                })
                .and_then(|image| image.image_id)
        }
    };
    let missing = || {
        Fault::Failed(format!(
            "{} publishes no {} image; name one with `image_id`",
            aws.region(),
            platform.names[0]
        ))
    };
    let id = id.ok_or_else(missing)?;
    look_up(cx, id).await
}

/// Each partition has accounts of its own.
fn owner_in(partition: &str, owner: &'static str) -> &'static str {
    match (owner, partition) {
        (RED_HAT_ACCOUNT, "aws-us-gov") => "219670896067",
        (RED_HAT_ACCOUNT, "aws-cn") => "841258680906",
        _ => owner,
    }
}

/// Whether a stock image comes with the agent of Systems Manager.
pub fn has_ssm_agent(platform: &str) -> bool {
    let platform = platform.to_lowercase();
    !["debian", "rhel", "rocky", "centos"].iter().any(|family| platform.starts_with(family))
}

/// An image is chosen once, and its maker may since have withdrawn it.
pub fn withdrawn<'a>(aws: &'a Aws, part: &'a Part) -> BoxFuture<'a, Result<Option<String>>> {
    Box::pin(async move {
        let Some(id) = part.want["image_id"].as_str().filter(|id| !id.is_empty()) else {
            return Ok(None);
        };
        let found = aws.cx.shared_read(&format!("image {id}"), describe(aws, id)).await?;
        Ok(found.is_none().then(|| {
            format!(
                "{} has to be made from {id}, which {} no longer has; name another with `image_id`",
                part.resource,
                aws.region()
            )
        }))
    })
}

async fn describe(aws: &Aws, id: &str) -> Result<Option<aws_sdk_ec2::types::Image>> {
    let reply = aws.read(aws.ec2().describe_images().image_ids(id)).await;
    let reply = reply.unless("InvalidAMIID.Unavailable").found()?.flatten();
    Ok(reply.and_then(|reply| reply.images?.pop()))
}

fn minor_version(name: &str) -> u32 {
    let after_major = name.split_once("9.").map_or("", |(_, rest)| rest);
    after_major
        .split(|letter: char| !letter.is_ascii_digit())
        .next()
        .and_then(|digits| digits.parse().ok())
        .unwrap_or(0)
}

async fn look_up(cx: Context, id: String) -> Result<Image> {
    let aws = Aws::connect(&cx).await?;
    let image = describe(&aws, &id).await?.ok_or_else(|| {
        Fault::Failed(format!("{} has no image {id} that this account may use", aws.region()))
    })?;
    let volumes = image.block_device_mappings().iter().filter_map(|mapping| {
        Some((mapping.device_name.clone()?, mapping.ebs()?.volume_size().unwrap_or(0).into()))
    });
    Ok(Image {
        devices: volumes.collect(),
        is_arm: image
            .architecture()
            .is_some_and(|architecture| architecture.as_str().starts_with("arm64")),
        is_windows: image
            .platform()
            .is_some_and(|platform| platform.as_str().eq_ignore_ascii_case("windows")),
        id,
        user: String::new(),
    })
}
