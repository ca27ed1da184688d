//! Google Cloud as a whole: its regions and projects, and whose credentials reach it.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use futures::future::join_all;
use mudeck_engine::{Connect, Context, Result};
use mudeck_model::Site;
use mudeck_model::metric::{Metric, Readings, Window};
use mudeck_provider::cloud::{Identity, Monitoring};
use mudeck_provider::cloud::{Obstacle, Work};
use mudeck_provider::compile::SiteChoice;
use mudeck_provider::{Cloud, ResourceType};

use crate::container_cluster::leavings;
use crate::registry::TYPES;
use crate::support::{Google, credentials, machine, metrics};

/// The cloud's name, as baskets and records have it.
pub const GOOGLE: &str = "Google";
const FALLBACK_REGION: &str = "us-central1";

/// The type of `CLOUD`.
pub struct GoogleCloud;

pub static CLOUD: GoogleCloud = GoogleCloud;

#[async_trait]
impl Monitoring for GoogleCloud {
    async fn read(&self, cx: &Context, wanted: &[(&Metric, Window)]) -> Result<Vec<Readings>> {
        metrics::read(&Google::connect(cx).await?, wanted).await
    }
}

#[async_trait]
impl Cloud for GoogleCloud {
    fn name(&self) -> &'static str {
        GOOGLE
    }

    fn types(&self) -> Vec<&'static ResourceType> {
        TYPES.to_vec()
    }

    fn monitoring(&self) -> Option<&dyn Monitoring> {
        Some(self)
    }

    fn has_projects(&self) -> bool {
        true
    }

    /// Google writes `us-east1`, with no dash before the number.
    fn is_region(&self, region: &str) -> bool {
        let stem = region.trim_end_matches(|letter: char| letter.is_ascii_digit());
        stem != region && !stem.ends_with('-')
    }

    fn fallback_region(&self) -> &'static str {
        FALLBACK_REGION
    }

    fn current_project(&self, is_sandbox: bool) -> Option<String> {
        credentials::default_project(is_sandbox)
    }

    async fn locate_credentials(&self, names: &BTreeSet<&str>) -> BTreeMap<String, String> {
        credentials::projects_of(names)
    }

    fn choose_site(&self, choice: &mut SiteChoice) -> Site {
        let (spec, inputs, profile) = (choice.spec, choice.inputs, choice.profile());
        let usual = if self.is_region(&inputs.region) { &inputs.region } else { FALLBACK_REGION };
        let region = spec.get("region").as_text().unwrap_or(usual);
        if !self.is_region(region) {
            let complaint =
                format!("`{region}` is not a region of Google's, such as {FALLBACK_REGION}");
            choice.error("region", complaint);
        }
        let project = match (spec.get("project").as_text(), &profile) {
            (Some(project), _) => project.to_owned(),
            (None, Some(name)) => choice.of_credentials("project", name, &inputs.project),
            (None, None) => inputs.project.clone(),
        };
        if project.is_empty() {
            choice.lacks(format!(
                "{} has no project; add `project` to the basket, or set GOOGLE_CLOUD_PROJECT",
                choice.address
            ));
        }
        Site { project, ..Site::new(GOOGLE, region, profile) }
    }

    async fn obstacles(&self, cx: &Context, work: &Work) -> Vec<Obstacle> {
        let Ok(google) = Google::connect(cx).await else { return Vec::new() };
        let notices = work.deleted.iter().map(|record| leavings::notice(&google, record));
        join_all(notices.collect::<Vec<_>>())
            .await
            .into_iter()
            .flatten()
            .map(Obstacle::Likely)
            .collect()
    }

    async fn identify(&self, cx: &Context) -> Result<Identity> {
        let google = Google::connect(cx).await?;
        Ok(Identity {
            key: format!("{GOOGLE} {}", cx.site.project),
            account: cx.site.project.clone(),
            caller: google.caller().to_owned(),
            custom_endpoint: google.endpoint().map(str::to_owned),
        })
    }

    async fn host_dependencies(&self, cx: &Context) -> Result<Vec<String>> {
        machine::host_dependencies(cx).await
    }

    async fn host_network(&self, cx: &Context) -> Result<Option<String>> {
        Ok(machine::host_interface(cx).await?.map(|interface| interface.network))
    }

    async fn networks_in_reach(&self, cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::from_iter(machine::host_interface(cx).await?.map(|interface| interface.network)))
    }
}
