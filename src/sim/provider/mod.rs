//! The simulated cloud's resource types. Between them they have a kind of each ownership.

mod bin;
mod client;
mod machine;
mod network;
mod record;
mod retirement;
mod role;
mod search;
mod stack;
mod table;
mod target;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use async_trait::async_trait;
use mudeck_engine::{Class, Connect, Context, Mode, Result};
use mudeck_model::{Site, tags};
use mudeck_provider::cloud::Identity;
use mudeck_provider::compile::SiteChoice;
use mudeck_provider::{Catalogue, Cloud, ResourceType};

use crate::cloud::{Place, SimCloud};

const CLOUD: &str = "Sim";
pub const REGION: &str = Place::HOME_REGION;

pub static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| Catalogue::new(&Sim, &[]));

struct Sim;

#[async_trait]
impl Cloud for Sim {
    fn name(&self) -> &'static str {
        CLOUD
    }

    fn types(&self) -> Vec<&'static ResourceType> {
        vec![&network::TYPE, &table::TYPE, &machine::TYPE, &bin::TYPE, &role::TYPE, &stack::TYPE]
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
        let account = Place::new(cx.site.profile.as_deref(), "").account;
        Ok(Identity { key, account, caller, custom_endpoint: None })
    }

    async fn other_regions_of_deploy(&self, cx: &Context) -> Result<Vec<String>> {
        let id = cx.session.deploy.id.to_string();
        let index = move |cloud: &mut SimCloud| {
            let own = &cloud.caller().place;
            let tagged = cloud.existing().filter(|it| it.tags.get(tags::DEPLOY) == Some(&id));
            let places = tagged.map(|object| &object.place).filter(|it| it.account == own.account);
            let regions: BTreeSet<_> = places.map(|place| place.region.clone()).collect();
            Ok(regions.into_iter().filter(|it| !it.is_empty() && *it != own.region).collect())
        };
        client::Client::connect(cx).await?.call("index:List", Class::Read, Mode::Read, index).await
    }
}
