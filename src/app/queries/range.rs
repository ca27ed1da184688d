//! Where a search looks, and for what.

use std::sync::Arc;

use anyhow::Result;
use indexmap::IndexSet;
use mudeck_engine::{Context, Session};
use mudeck_model::failure::usage;
use mudeck_model::text::suggestion;
use mudeck_model::{Approval, Site};
use mudeck_provider::{Catalogue, ResourceType};

use crate::Backend;

const ALL_REGIONS: &str = "all";

#[derive(Clone, Debug, Default)]
pub struct Range {
    /// Those of the default cloud. With none, that cloud is not searched.
    pub regions: Vec<String>,
    /// A project is searched in all its regions at once.
    pub project: Option<String>,
    /// Empty for all.
    pub types: Vec<String>,
}

impl std::fmt::Display for Range {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(
            &self.regions.iter().chain(&self.project).cloned().collect::<Vec<_>>().join(", "),
        )
    }
}

/// The project that the operator's variables and files give.
pub fn current_project(backend: &Backend) -> Option<String> {
    backend.catalogue.project_cloud()?.current_project(backend.access.home.is_sandbox())
}

pub fn require_project(backend: &Backend) -> Result<String> {
    current_project(backend).ok_or_else(|| {
        usage("no Google project is set; pass --project, or set GOOGLE_CLOUD_PROJECT")
    })
}

impl Range {
    /// The current region stands in for none, and is where `all` is asked.
    pub fn in_regions(mut regions: Vec<String>, current: &str) -> Result<Self> {
        if regions.is_empty() || regions.iter().any(|region| region == ALL_REGIONS) {
            if current.is_empty() {
                return Err(usage("no region is set; pass --regions, or set AWS_REGION"));
            }
            regions.push(current.to_owned());
        }
        Ok(Self { regions, ..Self::default() })
    }

    /// From words that may be regions, or the name of the cloud that has projects. That name, or
    /// with no words one of that cloud's regions as `region`, stands for the current project.
    pub async fn from_words(
        backend: &Backend,
        words: Vec<String>,
        mut region: String,
    ) -> Result<Self> {
        if region.is_empty() {
            let (cloud, profile) =
                (backend.catalogue.default_cloud(), backend.access.profile.as_deref());
            region = cloud.current_region(profile).await.unwrap_or_default();
        }
        let means_project =
            backend.catalogue.project_cloud().is_some_and(|cloud| match words.first() {
                Some(word) => word.eq_ignore_ascii_case(cloud.name()),
                None => cloud.is_region(&region),
            });
        if means_project {
            return Ok(Self { project: Some(require_project(backend)?), ..Self::default() });
        }
        Self::in_regions(words, &region)
    }

    /// Where a deploy that was found by its tags may have more.
    pub fn around(catalogue: &Catalogue, found: &Approval, current: &str) -> Self {
        let project = catalogue.project_cloud().and_then(|cloud| {
            let (_, project) =
                found.accounts.iter().find(|(key, _)| key.starts_with(cloud.name()))?;
            Some(project.clone())
        });
        let is_only_in_project = project.is_some() && found.accounts.len() == 1;
        let regions = found.regions.iter().map(String::as_str).chain([current]);
        let regions = regions
            .filter(|region| !is_only_in_project && catalogue.default_cloud().is_region(region));
        Self { regions: regions.map(str::to_owned).collect(), project, types: Vec::new() }
    }

    pub fn chosen_types(&self, catalogue: &Catalogue) -> Result<Vec<&'static ResourceType>> {
        let find = |word: &String| {
            let hint = || suggestion(word, catalogue.distinct().map(|entry| entry.plural));
            let found = catalogue.find(word).map(|entry| entry.plural);
            found.ok_or_else(|| usage(format!("there is no type `{word}`{}", hint())))
        };
        let named = self.types.iter().map(find).collect::<Result<Vec<_>>>()?;
        let chosen = catalogue
            .entries
            .iter()
            .filter(|entry| named.is_empty() || named.contains(&entry.plural));
        Ok(chosen.map(|entry| entry.definition).collect())
    }

    pub async fn sites(&self, backend: &Backend, session: &Arc<Session>) -> Result<Vec<Site>> {
        let cloud = backend.catalogue.default_cloud();
        let at = |region: &String| Site::new(cloud.name(), region, None);
        let named = self.regions.iter().rev().filter(|region| *region != ALL_REGIONS);
        let mut sites: IndexSet<_> = named.map(at).collect();
        let project = backend.catalogue.project_cloud().zip(self.project.as_ref());
        let project = project.map(|(cloud, project)| Site::of_project(cloud.name(), project));
        // Credentials that do not work are one error, not one for each listing.
        for site in sites.first().into_iter().chain(&project) {
            backend.identify(session, site).await?;
        }
        let wants_all = self.regions.iter().any(|region| region == ALL_REGIONS);
        if let Some(first) = sites.first().filter(|_| wants_all) {
            let enabled = cloud.facts(&Context::query(session, first)).await?.regions;
            sites.extend(enabled.iter().map(at));
        }
        Ok(sites.into_iter().chain(project).collect())
    }
}
