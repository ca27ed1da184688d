//! The flags that say which clouds a search looks in.

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::range::{Range, require_project};
use mudeck_aws::AWS;
use mudeck_google::GOOGLE;
use mudeck_model::failure::usage;
use serde::{Deserialize, Serialize};

use super::globals::Globals;

#[derive(Args, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Clouds {
    /// Search these clouds [default: AWS, or with --project Google]
    #[arg(long, value_delimiter = ',', value_parser = [AWS, GOOGLE], ignore_case = true)]
    clouds: Vec<String>,
    /// Search this Google project, in all its regions [default: the current one]
    #[arg(long, alias = "habitats")]
    project: Option<String>,
}

impl Clouds {
    pub fn is_given(&self) -> bool {
        *self != Self::default()
    }

    fn has(&self, cloud: &str) -> bool {
        self.clouds.iter().any(|word| word.eq_ignore_ascii_case(cloud))
    }

    pub async fn range(
        &mut self,
        globals: &Globals,
        regions: Vec<String>,
        types: Vec<String>,
    ) -> Result<Range> {
        let on_aws = if self.has(AWS) || !self.is_given() {
            Range::in_regions(regions, &globals.inputs(true).await.region)?
        } else if regions.is_empty() {
            Range::default()
        } else {
            return Err(usage("--regions is for AWS; a Google project is searched whole"));
        };
        if self.has(GOOGLE) && self.project.is_none() {
            self.project = Some(require_project(&globals.offline_backend()?)?);
        }
        Ok(Range { project: self.project.clone(), types, ..on_aws })
    }
}
