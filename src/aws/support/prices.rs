//! Names the products of AWS's price list, and reads their on-demand prices.

use std::collections::BTreeMap;

use aws_sdk_pricing::types::{Filter, FilterType};
use mudeck_model::Product;
use mudeck_model::text::count;

use super::arn;
use super::errors::ErrorSigns;
use super::prelude::*;

const HOURS_IN_A_MONTH: f64 = 730.0;

/// The service's code. It and the next two are terms of ours, and every other is a filter.
const SERVICE: &str = "service";
/// The `usagetype` that it must have, after the region's prefix.
pub const USAGE: &str = "usage";
/// The same, but only to choose among several products that pass the filters.
pub const LIKELY_USAGE: &str = "likelyUsage";

service! {
    client: pricing from aws_sdk_pricing,
    prefix: "pricing",
    errors: ErrorSigns::NONE,
    paged(next_token => set_next_token): [get_products],
}

/// For a service that is in no region.
pub fn global_product(service: &str, family: &str) -> Product {
    Product::default().with(SERVICE, service).with("productFamily", family)
}

pub fn product(at: &Surroundings, service: &str, family: &str) -> Product {
    global_product(service, family).with("regionCode", at.region())
}

pub fn public_addresses(at: &Surroundings, number: u32) -> Charge {
    let address = Product::default()
        .with(SERVICE, "AmazonVPC")
        .with("regionCode", at.region())
        .with("group", "VPCPublicIPv4Address")
        .with(USAGE, "PublicIPv4:InUseAddress");
    address.times(number, count(number as usize, "public IP"))
}

pub fn secret(at: &Surroundings) -> Charge {
    product(at, "AWSSecretsManager", "Secret").times(1, "a secret")
}

/// Only three regions serve the list, and each has every region's prices.
fn nearest_list(region: &str) -> &'static str {
    match region.split('-').next() {
        Some("eu") => "eu-central-1",
        Some("ap") => "ap-south-1",
        _ => "us-east-1",
    }
}

pub async fn monthly_price(aws: &Aws, product: &Product) -> Result<Option<f64>> {
    if arn::partition(aws.region()) != "aws" {
        return Err(Fault::Failed(format!("mudeck cannot read the prices of {}", aws.region())));
    }
    let aws = aws.in_region(nearest_list(aws.region())).await?;
    let mut request = aws.pricing().get_products().format_version("aws_v1");
    for (term, value) in &product.0 {
        let filter = Filter::builder().r#type(FilterType::TermMatch).field(*term).value(value);
        request = match *term {
            SERVICE => request.service_code(value),
            USAGE | LIKELY_USAGE => request,
            _ => request.filters(filter.build().complete()?),
        };
    }
    only_price(product, &aws.pages(request, |page| page.price_list()).await?)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    product: Described,
    terms: Terms,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    attributes: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Terms {
    on_demand: BTreeMap<String, Offer>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Offer {
    price_dimensions: BTreeMap<String, Tier>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Tier {
    unit: String,
    begin_range: String,
    price_per_unit: BTreeMap<String, String>,
}

impl Listed {
    /// A region's prefix is `EU`, or ends with a digit. One such as `TS` is another product.
    fn has_usage(&self, usage: &str) -> bool {
        let own = self.product.attributes.get("usagetype").map_or("", String::as_str);
        let is_region =
            |prefix: &str| prefix == "EU" || prefix.ends_with(|last: char| last.is_ascii_digit());
        own == usage || own.split_once('-').is_some_and(|(at, rest)| is_region(at) && rest == usage)
    }

    /// The first tier that is not free. A free one is shared by the whole account.
    fn monthly_price(&self) -> Option<f64> {
        let tiers = self.terms.on_demand.values().flat_map(|it| it.price_dimensions.values());
        let priced = tiers.filter_map(|tier| {
            let dollars: f64 = tier.price_per_unit.get("USD")?.parse().ok()?;
            let unit = tier.unit.to_lowercase();
            let is_hourly = unit.contains("hr") || unit.contains("hour");
            let monthly = if is_hourly { dollars * HOURS_IN_A_MONTH } else { dollars };
            let begins: f64 = tier.begin_range.parse().unwrap_or_default();
            (monthly > 0.0 && monthly.is_finite()).then_some((begins, monthly))
        });
        priced.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, monthly)| monthly)
    }
}

fn only_price(product: &Product, texts: &[String]) -> Result<Option<f64>> {
    let read = texts.iter().map(|text| serde_json::from_str(text));
    let mut listed: Vec<Listed> = read.collect::<serde_json::Result<_>>().map_err(|error| {
        Fault::Failed(format!("pricing:GetProducts: its reply cannot be read: {error}"))
    })?;
    let likely = product.0.get(LIKELY_USAGE);
    let likely = likely.filter(|usage| listed.iter().any(|each| each.has_usage(usage)));
    if let Some(usage) = product.0.get(USAGE).or(likely) {
        listed.retain(|each| each.has_usage(usage));
    }
    let mut prices: Vec<_> = listed.iter().filter_map(Listed::monthly_price).collect();
    prices.dedup();
    Ok(prices.pop().filter(|_| prices.is_empty()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each tier is where it begins, and its price.
    fn listed(usage: &str, unit: &str, tiers: &[(&str, &str)]) -> String {
        let tier = |(begins, price): &(&str, &str)| {
            let tier = json!({"unit": unit, "beginRange": begins, "pricePerUnit": {"USD": price}});
            (format!("SKU.JRTCKXETXF.{price}"), tier)
        };
        let offer = json!({"priceDimensions": BTreeMap::from_iter(tiers.iter().map(tier))});
        let product = json!({"attributes": {"usagetype": usage}});
        json!({"product": product, "terms": {"OnDemand": {"SKU.JRTCKXETXF": offer}}}).to_string()
    }

    #[test]
    fn only_a_region_may_stand_before_the_usage() {
        let product = Product::default().with(USAGE, "LoadBalancerUsage");
        let price = |prefix| {
            let text = listed(&format!("{prefix}LoadBalancerUsage"), "Hrs", &[("0", "0.5")]);
            only_price(&product, &[text]).unwrap()
        };
        assert_eq!(["", "EU-", "USE2-"].map(price), [Some(365.0); 3]);
        assert_eq!(["TS-", "USE2-TS-", "USE1-BOS1-", "Outposts-"].map(price), [None; 4]);
    }

    #[test]
    fn a_price_that_is_zero_or_ambiguous_is_unknown() {
        let price = |texts: &[String]| only_price(&Product::default(), texts).unwrap();
        let [free, one, other] = ["0.0", "0.1", "0.2"].map(|it| listed("", "GB-Mo", &[("0", it)]));
        assert_eq!([price(&[]), price(&[free]), price(&[one.clone(), other])], [None; 3]);
        assert_eq!(price(&[one.clone(), one]), Some(0.1));
        let tiers = [("0", "0.0"), ("25", "0.5"), ("100", "0.1")];
        assert_eq!(price(&[listed("", "GB-month", &tiers)]), Some(0.5));
        assert!(only_price(&Product::default(), &["<html>".into()]).is_err());
    }
}
