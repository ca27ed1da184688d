//! Where a resource goes: its cloud, region, credentials and project, and what it inherits them from.

use serde_json::Value as Json;

use super::catalogue::INHERITED;
use super::world::{Resource, Setting, World};
use crate::basket::{Node, Span, Value};
use crate::model::Site;

pub const NOT_GOOGLE: &str = "`project` has no effect: it is for Google Cloud";
const GOOGLE_REGION: &str = "us-central1";

fn offered(word: &str) -> &'static str {
    if word.eq_ignore_ascii_case(Site::GOOGLE) { Site::GOOGLE } else { Site::AWS }
}

impl World<'_> {
    fn top_cloud(&self) -> &'static str {
        offered(
            self.top
                .get("cloud")
                .as_text()
                .or(self.setting.inputs.cloud.as_deref())
                .unwrap_or_default(),
        )
    }

    /// The VPC of this basket that a resource is in, whether or not its keys have been checked.
    fn network_of(&self, resource: &Node) -> Option<&Resource> {
        let block = resource
            .find("vpc")
            .filter(|block| !block.find("deploy_id").is_some_and(Node::is_given))?;
        let name = block.find("name").or(block.find("vpc_name")).unwrap_or(block).as_text()?;
        self.resources.get(&format!("vpc/{name}"))
    }

    /// The cloud decides which keys a resource has, so this reads it as it was written.
    pub fn cloud_of(&self, written: &Node) -> &'static str {
        let own = written.find("cloud").and_then(Node::as_text).map(offered);
        own.or(self.network_of(written).map(|network| network.entry.definition.cloud))
            .unwrap_or(self.top_cloud())
    }

    /// Fills in what the resource inherits. One cloud's region and credentials mean nothing to another.
    pub fn settle(&mut self, spec: &mut Node, cloud: &'static str, address: &str) -> Site {
        if cloud != Site::GOOGLE && spec.has("project") {
            self.basket.diagnostics.warn(spec.get("project").span, NOT_GOOGLE);
            spec.set("project", Node::default());
        }
        let network = self.network_of(spec).filter(|network| network.site.cloud == cloud);
        for key in INHERITED {
            let above = match (key, network) {
                ("scrub_mu_isms", _) => Some(&self.top),
                (_, Some(network)) => Some(&network.spec),
                ("project", None) => Some(&self.top).filter(|_| cloud == Site::GOOGLE),
                (_, None) => Some(&self.top).filter(|_| cloud == self.top_cloud()),
            };
            if let Some(above) = above.filter(|_| !spec.has(key)) {
                spec.set(key, above.get(key).clone());
            }
        }
        if let Some(other) = spec.get("cloud").as_text().filter(|word| *word != cloud) {
            self.error(
                spec.get("cloud"),
                format!("{other} is Mu's, and mudeck does not offer it as a cloud"),
            );
        }
        let profile = spec.get("credentials").as_text().map(str::to_owned);
        let site = match cloud {
            Site::GOOGLE => self.google_site(spec, profile, address),
            _ => self.aws_site(spec, profile, address),
        };
        for (key, value) in
            [("cloud", &site.cloud), ("region", &site.region), ("project", &site.project)]
        {
            if !spec.has(key) && !value.is_empty() {
                spec.set(key, Node::new(Value::Text(value.as_str().into()), spec.span));
            }
        }
        site
    }

    /// What a set of credentials said at the first plan.
    fn kept(&mut self, key: String, now: Option<&String>, otherwise: &str) -> String {
        let chosen =
            self.setting.choices.get(&key).and_then(Json::as_str).or(now.map(String::as_str));
        let value = chosen.unwrap_or(otherwise).to_owned();
        self.choices.insert(key, value.clone().into());
        value
    }

    fn lacks(&mut self, complaint: String) {
        if !self.basket.diagnostics.has_errors() {
            self.basket.diagnostics.error(Span::START, complaint);
        }
    }

    fn aws_site(&mut self, spec: &Node, profile: Option<String>, address: &str) -> Site {
        let Setting { inputs, profile_regions, .. } = self.setting;
        let mut region = spec.get("region").as_text().unwrap_or(&inputs.region).to_owned();
        if let Some(profile) =
            profile.as_ref().filter(|_| !spec.has("region") && !inputs.region_given)
        {
            region =
                self.kept(format!("region of {profile}"), profile_regions.get(profile), &region);
        }
        if region.is_empty() {
            self.lacks(format!(
                "{address} has no region; pass `-r REGION`, or add `region` to the basket"
            ));
        }
        Site::aws(region, profile)
    }

    fn google_site(&mut self, spec: &Node, profile: Option<String>, address: &str) -> Site {
        let Setting { inputs, key_projects, .. } = self.setting;
        let usual =
            if Site::is_google_region(&inputs.region) { &inputs.region } else { GOOGLE_REGION };
        let region = spec.get("region").as_text().unwrap_or(usual).to_owned();
        if !Site::is_google_region(&region) {
            self.error(
                spec.get("region"),
                format!("`{region}` is not a region of Google's, such as {GOOGLE_REGION}"),
            );
        }
        let project = match (spec.get("project").as_text(), &profile) {
            (Some(project), _) => project.to_owned(),
            (None, Some(name)) => {
                self.kept(format!("project of {name}"), key_projects.get(name), &inputs.project)
            }
            (None, None) => inputs.project.clone(),
        };
        if project.is_empty() {
            self.lacks(format!(
                "{address} has no project; add `project` to the basket, or set GOOGLE_CLOUD_PROJECT"
            ));
        }
        Site { region, profile, ..Site::google(project) }
    }
}
