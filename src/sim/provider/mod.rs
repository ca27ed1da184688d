//! The simulated cloud's resource types. Between them they have a kind of each ownership.

mod client;
mod machine;
mod network;
mod table;

use std::sync::LazyLock;

use async_trait::async_trait;
use mudeck_engine::{Context, Fault, Result};
use mudeck_model::Site;
use mudeck_provider::adoption::{Adopter, Candidate, Object, Writer};
use mudeck_provider::cloud::Identity;
use mudeck_provider::compile::SiteChoice;
use mudeck_provider::{Catalogue, Cloud, ResourceType};
use serde_json::Value as Json;

const CLOUD: &str = "Sim";
pub const REGION: &str = "sim-north-1";

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(&Sim, &[]));

struct Sim;

#[async_trait]
impl Cloud for Sim {
    fn name(&self) -> &'static str {
        CLOUD
    }

    fn types(&self) -> Vec<&'static ResourceType> {
        vec![&network::TYPE, &table::TYPE, &machine::TYPE]
    }

    fn is_region(&self, region: &str) -> bool {
        region.starts_with("sim-")
    }

    fn fallback_region(&self) -> &'static str {
        REGION
    }

    fn choose_site(&self, choice: &mut SiteChoice) -> Site {
        let region = choice.spec.get("region").as_text().unwrap_or(&choice.inputs.region);
        Site::new(CLOUD, region, choice.profile())
    }

    async fn identify(&self, cx: &Context) -> Result<Identity> {
        let (key, caller) = (cx.site.profile.clone().unwrap_or_default(), cx.system().user());
        Ok(Identity { key, account: "1".into(), caller, custom_endpoint: None })
    }
}

/// The simulated types cannot be adopted, or found without their records.
struct NoAdoption;

#[async_trait]
impl Adopter for NoAdoption {
    async fn list(&self, _: &Context) -> Result<Vec<Candidate>> {
        Err(Fault::Failed("the simulated cloud offers no search".into()))
    }

    fn basket_keys(&self, _: &mut Writer, _: &Object) -> Json {
        Json::Null
    }
}
