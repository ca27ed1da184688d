//! Regions: the one that the SDK's own settings name, and those that an account has.

use aws_sdk_resourcegroupstagging::types::TagFilter;
use futures::future::join_all;
use mudeck_model::tags;
use std::collections::{BTreeMap, BTreeSet};

use aws_config::default_provider::region::DefaultRegionChain;
use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::{ProvideRegion, RegionProviderChain};
use aws_config::profile::ProfileFileRegionProvider;
use mudeck_basket::{CloudFacts, Node};
use mudeck_engine::{Connect, Context, Result};
use mudeck_provider::compile::Scope;

use super::Aws;
use super::ec2::filter;

fn from_profile(profile: Option<&str>) -> ProfileFileRegionProvider {
    profile
        .into_iter()
        .fold(ProfileFileRegionProvider::builder(), |builder, name| builder.profile_name(name))
        .build()
}

/// The region that variables and files give. It never uses the network.
pub async fn configured(profile: Option<&str>) -> Option<String> {
    let chain = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new())
        .or_else(from_profile(profile));
    chain.region().await.map(|region| region.to_string())
}

/// As the AWS CLI would, which on a bastion means asking the instance where it is.
pub async fn current(profile: Option<&str>) -> Option<String> {
    let chain = profile
        .into_iter()
        .fold(DefaultRegionChain::builder(), |builder, name| builder.profile_name(name));
    chain.build().region().await.map(|region| region.to_string())
}

/// The region of each of these profiles that has one.
pub async fn of_profiles(profiles: &BTreeSet<&str>) -> BTreeMap<String, String> {
    let mut regions = BTreeMap::new();
    for &profile in profiles {
        if let Some(region) = from_profile(Some(profile)).region().await {
            regions.insert(profile.to_owned(), region.to_string());
        }
    }
    regions
}

/// The account's id and its enabled regions.
pub async fn facts(cx: &Context) -> Result<CloudFacts> {
    let aws = Aws::connect(cx).await?;
    let mut regions: Vec<_> = aws
        .read(aws.ec2().describe_regions())
        .await?
        .regions
        .into_iter()
        .flatten()
        .filter_map(|region| region.region_name)
        .collect();
    regions.sort();
    Ok(CloudFacts { account: aws.account().to_owned(), regions })
}

/// The region's available zones, without its Local and Wavelength Zones.
pub async fn list_zones(cx: Context) -> Result<Vec<String>> {
    let aws = Aws::connect(&cx).await?;
    let listed = aws
        .read(aws.ec2().describe_availability_zones().filters(filter("state", "available")))
        .await?;
    let ordinary = listed
        .availability_zones()
        .iter()
        .filter(|zone| zone.zone_type().is_none_or(|kind| kind == "availability-zone"));
    let mut zones: Vec<_> = ordinary.filter_map(|zone| zone.zone_name.clone()).collect();
    zones.sort();
    Ok(zones)
}

/// The account's regions; none in `check`.
pub fn enabled(scope: &mut Scope, node: &Node) -> Vec<String> {
    scope.needs("ec2:DescribeRegions");
    scope
        .ask(
            &scope.site.clone(),
            "regions",
            node,
            |cx| async move { Ok(facts(&cx).await?.regions) },
        )
        .unwrap_or_default()
}

/// The other regions in which the index of tags lists something of the deploy. A region that cannot
/// be asked is passed over, since an organisation may bar those that it does not use.
pub async fn others_with_deploy(cx: &Context) -> Result<Vec<String>> {
    let has_some = async |region: String| {
        let aws = Aws::connect(cx).await?.in_region(&region).await?;
        let filter = TagFilter::builder().key(tags::DEPLOY).values(aws.deploy_id()).build();
        let request = aws.tag_index().get_resources().tag_filters(filter);
        let listed = aws.pages(request, |page| page.resource_tag_mapping_list()).await?;
        Ok((!listed.is_empty()).then_some(region))
    };
    let others = facts(cx).await?.regions.into_iter().filter(|region| *region != cx.site.region);
    let answers: Vec<Result<_>> = join_all(others.map(has_some).collect::<Vec<_>>()).await;
    match answers.first() {
        Some(Err(fault)) if answers.iter().all(Result::is_err) => Err(fault.clone()),
        _ => Ok(answers.into_iter().flatten().flatten().collect()),
    }
}
