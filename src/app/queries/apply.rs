//! `apply`: the deploy of a basket if its app has none in the environment, and otherwise a groom.

use anyhow::Result;
use mudeck_engine::plan::GroomScope;
use mudeck_model::failure::usage;
use mudeck_model::{Consent, DeployId};
use mudeck_store::Revision;

use super::apps::{deploys_of, several};
use super::check::read;
use super::{DeployRequest, GroomRequest, PlanRequest};
use crate::Backend;
use crate::status::{DeployState, Listing};

#[derive(Clone, Debug, Default)]
pub struct ApplyRequest {
    /// What to do the first time.
    pub deploy: DeployRequest,
    /// The operator named the environment, so a deploy that `id` names must be in it.
    pub is_environment_given: bool,
    pub scope: GroomScope,
}

impl ApplyRequest {
    pub async fn decide(self, backend: &Backend) -> Result<PlanRequest> {
        let Some(id) = self.existing(backend).await? else {
            return Ok(PlanRequest::Deploy(self.deploy));
        };
        let DeployRequest { files, inputs, ttl, consent, .. } = self.deploy;
        Ok(PlanRequest::Groom(GroomRequest {
            id,
            files: Some(files),
            parameters: inputs.parameters,
            has_all_parameters: true,
            cloud: inputs.cloud,
            scope: self.scope,
            ttl,
            consent: Consent { cleanup_on_failure: false, ..consent },
            ..GroomRequest::default()
        }))
    }

    async fn existing(&self, backend: &Backend) -> Result<Option<DeployId>> {
        let DeployRequest { files, inputs, id, .. } = &self.deploy;
        if let Some(id) = id {
            return self.named(backend, id).await;
        }
        let revision =
            Revision { files: files.clone(), inputs: inputs.clone(), ..Revision::default() };
        let root = read(&revision).root.unwrap_or_default();
        let app = root.find("appname").and_then(|name| name.as_text()).unwrap_or_default();
        let mut deploys = Vec::new();
        for deploy in deploys_of(backend, app, &inputs.environment).await? {
            if self.is_in_region(backend, &deploy).await {
                deploys.push(deploy);
            }
        }
        match &deploys[..] {
            [_, _, ..] => {
                Err(usage(several(app, &inputs.environment, &deploys) + "; choose one with --id"))
            }
            _ => Ok(deploys.pop().map(|deploy| deploy.deploy_id)),
        }
    }

    async fn named(&self, backend: &Backend, id: &DeployId) -> Result<Option<DeployId>> {
        if !backend.stored(id).exists().await? {
            return Ok(None);
        }
        let (deploy, inputs) = (Listing::read(backend, id).await?, &self.deploy.inputs);
        if deploy.state == DeployState::Cleaned {
            return Ok(None);
        }
        if self.is_environment_given
            && !deploy.environment.eq_ignore_ascii_case(&inputs.environment)
        {
            return Err(usage(format!(
                "{id} is in {}, not in {}",
                deploy.environment, inputs.environment
            )));
        }
        if !self.is_in_region(backend, &deploy).await {
            return Err(usage(format!(
                "{id} is in {}, not in {}",
                deploy.regions.join(", "),
                inputs.region
            )));
        }
        Ok(Some(id.clone()))
    }

    /// True too if the operator named no region.
    async fn is_in_region(&self, backend: &Backend, deploy: &Listing) -> bool {
        let inputs = &self.deploy.inputs;
        if !inputs.region_given || deploy.regions.contains(&inputs.region) {
            return true;
        }
        // A basket's own `region` outranks the flag.
        let stored = backend.stored(&deploy.deploy_id).open_revision(deploy.revision).await;
        stored.is_ok_and(|revision| revision.inputs.region == inputs.region)
    }
}
