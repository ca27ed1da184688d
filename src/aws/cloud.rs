//! AWS as a whole: its regions, its accounts, and the machine that mudeck runs on.

use std::collections::{BTreeMap, BTreeSet};

use mudeck_basket::CloudFacts;
use mudeck_model::metric::{Readings, Window};
use mudeck_model::{Product, Site};
use mudeck_provider::ResourceType;
use mudeck_provider::adoption::{Inventory, Object};
use mudeck_provider::cloud::{Cloud, Identity, Monitoring, PriceList, Stacks};
use mudeck_provider::cloud::{Obstacle, Work};
use mudeck_provider::compile::SiteChoice;

use crate::collection::reads;
use crate::support::credentials::needs_mfa;
use crate::support::obstacles;
use crate::support::prelude::*;
use crate::support::{AWS, capabilities, config_files, machine, metrics, prices, regions};
use crate::vpc::{InternetGateway, Subnet};

pub struct AwsCloud;

/// The cloud, for a `Catalogue`.
pub static CLOUD: AwsCloud = AwsCloud;

const INTERNET_GATEWAY: &str = InternetGateway::INFO.name;

#[async_trait]
impl Cloud for AwsCloud {
    fn name(&self) -> &'static str {
        AWS
    }

    fn types(&self) -> Vec<&'static ResourceType> {
        capabilities::all().map(|each| &each.resource).collect()
    }

    fn is_region(&self, region: &str) -> bool {
        let stem = region.trim_end_matches(|letter: char| letter.is_ascii_digit());
        stem != region && stem.ends_with('-')
    }

    fn fallback_region(&self) -> &'static str {
        "us-east-1"
    }

    async fn current_region(&self, profile: Option<&str>) -> Option<String> {
        regions::current(profile).await
    }

    async fn locate_credentials(&self, names: &BTreeSet<&str>) -> BTreeMap<String, String> {
        regions::of_profiles(names).await
    }

    fn choose_site(&self, choice: &mut SiteChoice) -> Site {
        let (spec, inputs, profile) = (choice.spec, choice.inputs, choice.profile());
        let mut region = spec.get("region").as_text().unwrap_or(&inputs.region).to_owned();
        let is_given = spec.has("region") || inputs.region_given;
        if let Some(profile) = profile.as_ref().filter(|_| !is_given) {
            region = choice.of_credentials("region", profile, &region);
        }
        if region.is_empty() {
            let address = choice.address;
            choice.lacks(match config_files::mistake() {
                Some(mistake) => format!("{mistake}; correct it, or {address} has no region"),
                None => format!(
                    "{address} has no region; pass `-r REGION`, or add `region` to the basket"
                ),
            });
        }
        Site::new(AWS, region, profile)
    }

    async fn identify(&self, cx: &Context) -> Result<Identity> {
        let aws = Aws::connect(cx).await?;
        Ok(Identity {
            key: cx.site.profile.clone().unwrap_or_default(),
            account: aws.account().to_owned(),
            caller: aws.identity().to_owned(),
            custom_endpoint: aws.custom_endpoint(),
        })
    }

    async fn sign_in(&self, cx: &Context) -> Result<()> {
        let (access, own) = (&cx.session.access, cx.site.profile.as_deref());
        if access.sandbox.is_none() && needs_mfa(own.or(access.profile.as_deref())).await {
            Aws::connect(cx).await?;
        }
        Ok(())
    }

    async fn host_dependencies(&self, cx: &Context) -> Result<Vec<String>> {
        machine::host_dependencies(cx).await
    }

    async fn networks_in_reach(&self, cx: &Context) -> Result<Vec<String>> {
        let Some(position) = machine::position(cx).await? else { return Ok(Vec::new()) };
        Ok([position.peers, vec![position.network]].concat())
    }

    async fn host_network(&self, cx: &Context) -> Result<Option<String>> {
        machine::host_network(cx).await
    }

    async fn zones(&self, cx: &Context) -> Result<Vec<String>> {
        regions::list_zones(cx.clone()).await
    }

    async fn facts(&self, cx: &Context) -> Result<CloudFacts> {
        regions::facts(cx).await
    }

    async fn other_regions_of_deploy(&self, cx: &Context) -> Result<Vec<String>> {
        regions::others_with_deploy(cx).await
    }

    async fn obstacles(&self, cx: &Context, work: &Work) -> Vec<Obstacle> {
        match Aws::connect(cx).await {
            Ok(aws) => obstacles::find(&aws, work).await,
            Err(_) => Vec::new(),
        }
    }

    fn stacks(&self) -> Option<&dyn Stacks> {
        Some(self)
    }

    fn monitoring(&self) -> Option<&dyn Monitoring> {
        Some(self)
    }

    fn price_list(&self) -> Option<&dyn PriceList> {
        Some(self)
    }

    fn is_reserved_tag(&self, key: &str) -> bool {
        key.starts_with("aws:")
    }

    fn managed_tags(&self) -> &'static [&'static str] {
        &[
            "aws:autoscaling:groupName",
            "aws:cloudformation:stack-id",
            "aws:ec2:fleet-id",
            "aws:eks:cluster-name",
            "elasticbeanstalk:environment-id",
        ]
    }

    fn implied_dependencies<'a>(
        &self,
        inventory: &'a Inventory,
        object: &'a Object,
        mentioned: &[&'a Object],
    ) -> Vec<&'a Object> {
        // Whatever writes to a log group would make it again.
        let log_groups = inventory.called(object.seen.get(LOG_GROUP), object);
        // A gateway cannot be detached while anything in a subnet has a public address.
        let gateways = mentioned
            .iter()
            .filter(|each| each.is(Subnet::INFO))
            .flat_map(|subnet| inventory.having(INTERNET_GATEWAY, "vpc_id", subnet.text("vpc_id")));
        log_groups.into_iter().chain(gateways).collect()
    }
}

#[async_trait]
impl Stacks for AwsCloud {
    async fn outputs(&self, cx: &Context, stack: &str) -> Result<Option<BTreeMap<String, String>>> {
        reads::outputs(cx, stack).await
    }

    async fn metadata(&self, cx: &Context, stack: &str, resource: &str) -> Result<Option<String>> {
        reads::metadata(cx, stack, resource).await
    }
}

#[async_trait]
impl Monitoring for AwsCloud {
    async fn read(&self, cx: &Context, wanted: &[(&Metric, Window)]) -> Result<Vec<Readings>> {
        metrics::read(&Aws::connect(cx).await?, wanted).await
    }
}

#[async_trait]
impl PriceList for AwsCloud {
    async fn monthly_price(&self, cx: &Context, product: &Product) -> Result<Option<f64>> {
        prices::monthly_price(&Aws::connect(cx).await?, product).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_ends_with_a_hyphen_and_a_number() {
        assert!(CLOUD.is_region("us-east-1") && CLOUD.is_region("us-gov-west-1"));
        assert!(!["us-east1", "global", ""].iter().any(|other| CLOUD.is_region(other)));
    }
}
