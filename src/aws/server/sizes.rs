//! Instance types.

use aws_sdk_ec2::types::LocationType;
use mudeck_basket::Node;
use mudeck_engine::{Connect, Context, Fault, Result};
use mudeck_provider::compile::Scope;

use crate::support::ec2::filter;
use crate::support::{Aws, Tolerate};

/// The type as written, or the nearest to another cloud's.
pub fn resolve(scope: &mut Scope, node: &Node) -> String {
    let written = node.as_text().unwrap_or_default().to_lowercase();
    let is_word = |word: &str| {
        !word.is_empty()
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
    };
    if written.split_once('.').is_some_and(|(family, size)| is_word(family) && is_word(size)) {
        return written;
    }
    let nearest = nearest(&written);
    match &nearest {
        Some(nearest) => {
            scope.warn(node, format!("`{written}` is another cloud's type, so {nearest} is used"))
        }
        None => scope.error(node, format!("`{written}` is not an instance type, such as t3.micro")),
    }
    nearest.unwrap_or_default()
}

fn nearest(foreign: &str) -> Option<String> {
    let (class, cores) = match foreign.split(['-', '_']).collect::<Vec<_>>()[..] {
        [_, size @ ("micro" | "small" | "medium")] => return Some(format!("t3.{size}")),
        [_, "standard", cores] => ("m6i", cores),
        [_, "highcpu", cores] => ("c6i", cores),
        [_, "highmem", cores] => ("r6i", cores),
        ["standard", azure, ..] => match azure.split_at_checked(1)? {
            ("f", cores) => ("c6i", cores),
            ("e", cores) => ("r6i", cores),
            (_, cores) => ("m6i", cores),
        },
        _ => return None,
    };
    let cores: u32 = cores.trim_matches(char::is_alphabetic).parse().ok()?;
    let sizes = [
        (2, "large"),
        (4, "xlarge"),
        (8, "2xlarge"),
        (16, "4xlarge"),
        (32, "8xlarge"),
        (48, "12xlarge"),
        (64, "16xlarge"),
        (96, "24xlarge"),
    ];
    sizes.into_iter().find(|(most, _)| cores <= *most).map(|(_, size)| format!("{class}.{size}"))
}

/// Graviton families have a `g` straight after their generation, as `t4g` and `im4gn` do.
pub fn is_arm(size: &str) -> bool {
    let family = size.split('.').next().unwrap_or_default();
    family == "a1"
        || family
            .trim_start_matches(char::is_alphabetic)
            .trim_start_matches(char::is_numeric)
            .starts_with('g')
}

/// Not every zone has every type. None if the cloud cannot be asked.
pub fn zones_offering(scope: &mut Scope, size: &str) -> Option<Vec<String>> {
    let (spec, site, wanted) = (scope.spec.clone(), scope.site.clone(), size.to_owned());
    scope.needs("ec2:DescribeInstanceTypeOfferings");
    let ask = |cx| async { list_zones(cx, wanted).await.if_allowed() };
    scope.ask(&site, &format!("zones with {size}"), spec.get("size"), ask).flatten()
}

async fn list_zones(cx: Context, size: String) -> Result<Vec<String>> {
    let aws = Aws::connect(&cx).await?;
    let request = aws
        .ec2()
        .describe_instance_type_offerings()
        .location_type(LocationType::AvailabilityZone)
        .filters(filter("instance-type", &size));
    let zones: Vec<_> = aws
        .pages(request, |page| page.instance_type_offerings())
        .await?
        .into_iter()
        .filter_map(|offering| offering.location)
        .collect();
    if zones.is_empty() {
        Err(Fault::Failed(format!("{} has no instance type `{size}`", aws.region())))
    } else {
        Ok(zones)
    }
}
