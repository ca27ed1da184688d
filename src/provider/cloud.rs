//! What is asked of a cloud as a whole, whichever it is.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use mudeck_basket::CloudFacts;
use mudeck_engine::{Context, Fault, Result};
use mudeck_model::metric::{Metric, Readings, Window};
use mudeck_model::{Part, Product, Record, Site};

use crate::ResourceType;
use crate::adoption::{Inventory, Object};
use crate::compile::SiteChoice;

pub struct Identity {
    /// The key of `account` among a deploy's accounts. It is stored. In a cloud that has projects,
    /// it begins with the cloud's name.
    pub key: String,
    pub account: String,
    pub caller: String,
    /// The URL that stands in for the cloud's own, if one is set.
    pub custom_endpoint: Option<String>,
}

/// What a plan will do at one site.
#[derive(Default)]
pub struct Work<'a> {
    /// The parts that get a new object.
    pub new_parts: Vec<&'a Part>,
    pub deleted: Vec<&'a Record>,
    /// The permissions of the kinds that it makes or changes.
    pub to_write: BTreeSet<&'static str>,
    /// The permissions of the kinds that it deletes.
    pub to_delete: BTreeSet<&'static str>,
}

/// Something that would keep a run from doing all that its plan says.
pub enum Obstacle {
    /// It may not hold, so the plan only says so.
    Likely(String),
    /// The plan is refused.
    Certain(String),
}

/// No method writes to the cloud.
#[async_trait]
pub trait Cloud: Sync {
    /// As a basket's `cloud` writes it. It is stored in every record, so it never changes.
    fn name(&self) -> &'static str;

    /// In the order in which they are expanded: a type may read what an earlier one publishes.
    fn types(&self) -> Vec<&'static ResourceType>;

    /// Whether objects are in a project, which is searched whole. Otherwise the credentials settle
    /// the account, and each region is searched by itself.
    fn has_projects(&self) -> bool {
        false
    }

    /// Whether this is spelt as one of its regions. No two clouds claim the same spelling.
    fn is_region(&self, region: &str) -> bool;

    /// The region to ask in when it does not matter which, and to assume in `check`.
    fn fallback_region(&self) -> &'static str;

    /// The region that the operator's settings or machine give. It may use the network.
    async fn current_region(&self, _profile: Option<&str>) -> Option<String> {
        None
    }

    /// The project that the operator's variables and files give. It never uses the network.
    fn current_project(&self, _is_sandbox: bool) -> Option<String> {
        None
    }

    /// The region or project of each of these `credentials` that has one, from files alone.
    async fn locate_credentials(&self, _names: &BTreeSet<&str>) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    /// Where a resource goes, once it has inherited its keys. It reports what is lacking or wrong.
    fn choose_site(&self, choice: &mut SiteChoice) -> Site;

    /// Whose the site's credentials are. It fails, with the remedy, if they do not work.
    async fn identify(&self, cx: &Context) -> Result<Identity>;

    /// Asks the operator now for anything that the site's credentials need, such as a code. If they
    /// need nothing, it does nothing.
    async fn sign_in(&self, _cx: &Context) -> Result<()> {
        Ok(())
    }

    /// The ids of this machine and of what it depends on, if it is at this site.
    async fn host_dependencies(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The networks at this site whose private addresses this machine can reach.
    async fn networks_in_reach(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// The network that this machine is in, if it is at this site.
    async fn host_network(&self, _cx: &Context) -> Result<Option<String>> {
        Ok(None)
    }

    /// The zones of the site's region that the account can use, in order.
    async fn zones(&self, _cx: &Context) -> Result<Vec<String>> {
        Err(Fault::Failed(format!("mudeck cannot list the zones of {}", self.name())))
    }

    /// The account's regions and the like, for templates and for `--regions all`.
    async fn facts(&self, _cx: &Context) -> Result<CloudFacts> {
        Err(Fault::Failed(format!("mudeck cannot list the regions of {}", self.name())))
    }

    /// The other regions in which an index of tags lists something of the context's deploy. The
    /// index may be stale, so this only says where to look.
    async fn other_regions_of_deploy(&self, _cx: &Context) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// What stands in the way of a plan. Whatever it is not allowed to ask, it passes over.
    async fn obstacles(&self, _cx: &Context, _work: &Work) -> Vec<Obstacle> {
        Vec::new()
    }

    /// Its stacks, if it has such a service.
    fn stacks(&self) -> Option<&dyn Stacks> {
        None
    }

    /// Its metrics, if mudeck can read them.
    fn monitoring(&self) -> Option<&dyn Monitoring> {
        None
    }

    /// Its prices, if mudeck can read them. Without them, all that it has costs an unknown amount.
    fn price_list(&self) -> Option<&dyn PriceList> {
        None
    }

    /// Whether only the cloud itself can set a tag with this key. It is never copied or removed.
    fn is_reserved_tag(&self, _key: &str) -> bool {
        false
    }

    /// The tags of objects that another service makes and unmakes, and that nobody may adopt.
    fn managed_tags(&self) -> &'static [&'static str] {
        &[]
    }

    /// For a deploy with no record: what else must outlast an object, given those that its
    /// settings mention.
    fn implied_dependencies<'a>(
        &self,
        _inventory: &'a Inventory,
        _object: &'a Object,
        _mentioned: &[&'a Object],
    ) -> Vec<&'a Object> {
        Vec::new()
    }
}

/// Values that others' stacks publish, for parameters and for Hiera.
#[async_trait]
pub trait Stacks: Sync {
    /// None if there is no such stack.
    async fn outputs(&self, cx: &Context, stack: &str) -> Result<Option<BTreeMap<String, String>>>;

    /// A resource's metadata, as JSON. None if there is no such stack, resource or metadata.
    async fn metadata(&self, cx: &Context, stack: &str, resource: &str) -> Result<Option<String>>;
}

#[async_trait]
pub trait Monitoring: Sync {
    /// The readings of each metric, in the same order, in as few calls as the cloud allows.
    async fn read(&self, cx: &Context, wanted: &[(&Metric, Window)]) -> Result<Vec<Readings>>;
}

#[async_trait]
pub trait PriceList: Sync {
    /// The dollars that one unit costs in a month. None unless the list has just one such price.
    async fn monthly_price(&self, cx: &Context, product: &Product) -> Result<Option<f64>>;
}
