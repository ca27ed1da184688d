//! Where a search looks, and for what.

use std::sync::Arc;

use anyhow::Result;

use mudeck_engine::{Context, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Approval, Site};
use mudeck_aws::support::regions;
use mudeck_provider::{CATALOGUE, ResourceType, clouds};
use mudeck_model::text::suggestion;

#[derive(Clone, Debug, Default)]
pub struct Range {
    /// AWS's. With none, AWS is not searched.
    pub regions: Vec<String>,
    /// Google's, which is searched in all its regions at once.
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

impl Range {
    /// The current region stands in for none, and is where `all` is asked.
    pub fn on_aws(mut regions: Vec<String>, current: &str) -> Result<Self> {
        if regions.is_empty() || regions.iter().any(|region| region == "all") {
            if current.is_empty() {
                return Err(usage("no region is set; pass --regions, or set AWS_REGION"));
            }
            regions.push(current.to_owned());
        }
        Ok(Self { regions, ..Self::default() })
    }

    /// Where a deploy that was found by its tags may have more.
    pub fn around(found: &Approval, current: &str) -> Self {
        let regions = found.regions.iter().map(String::as_str).chain([current]);
        let on_aws = regions.filter(|region| {
            !["", Site::GLOBAL].contains(region) && !Site::is_google_region(region)
        });
        let project = found
            .accounts
            .iter()
            .find(|(key, _)| key.starts_with(Site::GOOGLE))
            .map(|(_, project)| project.clone());
        let is_only_google = project.is_some() && found.accounts.len() == 1;
        Self {
            regions: on_aws.filter(|_| !is_only_google).map(str::to_owned).collect(),
            project,
            types: Vec::new(),
        }
    }

    pub fn chosen_types(&self) -> Result<Vec<&'static ResourceType>> {
        let find = |word: &String| {
            let hint = || suggestion(word, CATALOGUE.distinct().map(|entry| entry.plural));
            let found = CATALOGUE.find(word).map(|entry| entry.plural);
            found.ok_or_else(|| usage(format!("there is no type `{word}`{}", hint())))
        };
        let named = self.types.iter().map(find).collect::<Result<Vec<_>>>()?;
        let chosen = CATALOGUE
            .entries
            .iter()
            .filter(|entry| named.is_empty() || named.contains(&entry.plural));
        Ok(chosen.map(|entry| entry.definition).collect())
    }

    pub async fn sites(&self, session: &Arc<Session>) -> Result<Vec<Site>> {
        let at = |region: &String| Site::aws(region, None);
        let mut sites: indexmap::IndexSet<_> =
            self.regions.iter().rev().filter(|region| *region != "all").map(at).collect();
        let google = self.project.as_ref().map(Site::google);
        // Credentials that do not work are one error, not one for each listing.
        for site in sites.first().into_iter().chain(&google) {
            clouds::identify(&Context::query(session, site)).await?;
        }
        if let Some(first) =
            sites.first().filter(|_| self.regions.iter().any(|region| region == "all"))
        {
            let enabled = regions::facts(&Context::query(session, first)).await?.regions;
            sites.extend(enabled.iter().map(at));
        }
        Ok(sites.into_iter().chain(google).collect())
    }
}
