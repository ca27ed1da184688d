//! Where a resource goes: its cloud, region, credentials and project, and what it inherits them
//! from.

use mudeck_basket::{Inputs, Node, Span, Value};
use mudeck_model::{Address, Site};
use serde_json::Value as Json;

use super::keys::INHERITED;
use super::pass::{Pass, Resource};
use crate::Cloud;

pub const PROJECT_UNUSED: &str = "`project` has no effect: it is for Google Cloud";

/// What a cloud may use to settle one resource's site.
pub struct SiteChoice<'p, 's> {
    pass: &'p mut Pass<'s>,
    cloud: &'static str,
    /// The resource's keys, with what it has inherited.
    pub spec: &'p Node,
    pub address: &'p Address,
    pub inputs: &'s Inputs,
}

impl SiteChoice<'_, '_> {
    /// The resource's `credentials`.
    pub fn profile(&self) -> Option<String> {
        self.spec.get("credentials").as_text().map(str::to_owned)
    }

    /// The `region` or `project` that a set of credentials gave at the first plan.
    pub fn of_credentials(&mut self, what: &str, name: &str, otherwise: &str) -> String {
        let (key, input) = (format!("{what} of {name}"), self.pass.input);
        let now = input.credential_locations.get(self.cloud).and_then(|all| all.get(name));
        let chosen = input.choices.get(&key).and_then(Json::as_str).or(now.map(String::as_str));
        let value = chosen.unwrap_or(otherwise).to_owned();
        self.pass.choices.insert(key, value.clone().into());
        value
    }

    pub fn error(&mut self, key: &str, message: String) {
        self.pass.error(self.spec.get(key), message);
    }

    /// Reports, once for the basket, something that nothing gives.
    pub fn lacks(&mut self, complaint: String) {
        if !self.pass.basket.diagnostics.has_errors() {
            self.pass.basket.diagnostics.error(Span::START, complaint);
        }
    }
}

impl Pass<'_> {
    fn top_cloud(&self) -> &'static str {
        let written = self.top.get("cloud").as_text().or(self.input.inputs.cloud.as_deref());
        self.catalogue.cloud_or_default(written.unwrap_or_default()).name()
    }

    /// The VPC of this basket that a resource is in, whether or not its keys have been checked.
    pub(super) fn network_address(&self, resource: &Node) -> Option<Address> {
        let is_here = |block: &&Node| {
            !["deploy_id", "app"].iter().any(|key| block.find(key).is_some_and(Node::is_given))
        };
        let block = resource.find("vpc").filter(is_here)?;
        let name = block.find("name").or(block.find("vpc_name")).unwrap_or(block).as_text()?;
        Some(Address::new("vpc", name))
    }

    fn network_of(&self, resource: &Node) -> Option<&Resource> {
        self.resources.get(&self.network_address(resource)?)
    }

    /// The cloud decides which keys a resource has, so this reads it as it was written.
    pub fn cloud_of(&self, written: &Node) -> &'static str {
        let own = written.find("cloud").and_then(Node::as_text);
        own.map(|word| self.catalogue.cloud_or_default(word).name())
            .or(self.network_of(written).map(|network| network.entry.definition.cloud))
            .unwrap_or(self.top_cloud())
    }

    /// One cloud's region and credentials mean nothing to another, so those are not inherited.
    fn inherit(&mut self, spec: &mut Node, cloud: &dyn Cloud) {
        if !cloud.has_projects() && spec.has("project") {
            self.warn(spec.get("project"), PROJECT_UNUSED);
            spec.set("project", Node::default());
        }
        let network = self.network_of(spec).filter(|network| network.site.cloud == cloud.name());
        for key in INHERITED {
            let above = match (key, network) {
                ("scrub_mu_isms", _) => Some(&self.top),
                (_, Some(network)) => Some(&network.spec),
                ("project", None) => Some(&self.top).filter(|_| cloud.has_projects()),
                (_, None) => Some(&self.top).filter(|_| cloud.name() == self.top_cloud()),
            };
            if let Some(above) = above.filter(|_| !spec.has(key)) {
                spec.set(key, above.get(key).clone());
            }
        }
    }

    /// Where a resource would go that said nothing of it. Only a resource reports what is lacking.
    pub(super) fn top_site(&mut self) -> Site {
        let (cloud, top, inputs) = (self.top_cloud(), self.top.clone(), &self.input.inputs);
        let kept = (std::mem::take(&mut self.basket.diagnostics), self.choices.clone());
        let (provider, address) = (self.catalogue.cloud_or_default(cloud), &Address::default());
        let site = provider.choose_site(&mut SiteChoice {
            pass: self,
            cloud,
            spec: &top,
            address,
            inputs,
        });
        (self.basket.diagnostics, self.choices) = kept;
        site
    }

    /// Fills in what the resource inherits, and returns its site.
    pub fn locate(&mut self, spec: &mut Node, cloud: &'static str, address: &Address) -> Site {
        let (provider, inputs) = (self.catalogue.cloud_or_default(cloud), &self.input.inputs);
        self.inherit(spec, provider);
        if let Some(other) = spec.get("cloud").as_text().filter(|word| *word != cloud) {
            let complaint = format!("{other} is Mu's, and mudeck does not offer it as a cloud");
            self.error(spec.get("cloud"), complaint);
        }
        let site =
            provider.choose_site(&mut SiteChoice { pass: self, cloud, spec, address, inputs });
        let settled =
            [("cloud", &site.cloud), ("region", &site.region), ("project", &site.project)];
        for (key, value) in settled {
            if !spec.has(key) && !value.is_empty() {
                spec.set(key, Node::new(Value::Text(value.as_str().into()), spec.span));
            }
        }
        site
    }
}
