//! All that the app is handed. The binary hands in the real clouds, store and machine, and the
//! simulation its own.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use mudeck_engine::{Access, Budget, Context, Session};
use mudeck_model::clock::Time;
use mudeck_model::text::brief;
use mudeck_model::{Accounts, Deploy, DeployId, Ledger, RunStart, Site};
use mudeck_provider::Catalogue;
use mudeck_provider::cloud::Identity;
use mudeck_store::{Lease, StoredDeploy};

use crate::worker::Launcher;

#[derive(Clone)]
pub struct Backend {
    pub access: Access,
    pub catalogue: &'static Catalogue,
    pub launcher: Arc<dyn Launcher>,
}

impl Backend {
    pub fn now(&self) -> Time {
        self.access.system.now()
    }

    pub fn stored(&self, id: &DeployId) -> StoredDeploy {
        StoredDeploy::new(&self.access.store, id)
    }

    /// A session that belongs to no deploy, for searches.
    pub fn session(&self) -> Arc<Session> {
        Arc::new(Session::new(self.access.clone(), Deploy::default(), Default::default()))
    }

    /// A session for reading a deploy's objects.
    pub fn session_for(&self, ledger: &Ledger) -> Arc<Session> {
        self.paced_session(&ledger.deploy, &ledger.run.approval.accounts, None)
    }

    /// With a budget, it is for reads in the background, which never ask the operator for a code.
    pub fn paced_session(
        &self,
        deploy: &Deploy,
        accounts: &Accounts,
        budget: Option<&Arc<Budget>>,
    ) -> Arc<Session> {
        let prompt = self.access.prompt.clone().filter(|_| budget.is_none());
        let access = Access { prompt, ..self.access.clone() };
        let mut session = Session::new(access, deploy.clone(), accounts.clone());
        session.budget = budget.cloned();
        Arc::new(session)
    }

    pub async fn identify(&self, session: &Arc<Session>, site: &Site) -> Result<Identity> {
        Ok(self.catalogue.cloud_at(site)?.identify(&Context::query(session, site)).await?)
    }

    /// Who owns the deploys made from here. The first call settles that.
    pub async fn owner(&self) -> Result<String> {
        self.access.store.claim_owner(&self.access.system.uuid().simple().to_string()).await
    }

    /// A deploy that this operator is about to make.
    pub async fn new_deploy(&self, id: DeployId, of: Deploy) -> Result<Deploy> {
        let (owner, system) = (self.owner().await?, &self.access.system);
        Ok(Deploy { id, owner, created_by: system.user(), host: system.host(), ..of })
    }

    /// The deploy's lease, or the error that says who has it.
    pub async fn lease(&self, id: &DeployId) -> Result<Box<dyn Lease>> {
        let stored = self.stored(id);
        match stored.lease().await? {
            Some(lease) => Ok(lease),
            None => Err(self.busy(&stored.ledger().await?)),
        }
    }

    /// The error for anyone who would change a deploy while its worker lives.
    pub(crate) fn busy(&self, ledger: &Ledger) -> anyhow::Error {
        let (RunStart { user, pid, approval, .. }, id) = (&ledger.run, &ledger.deploy.id);
        anyhow!(
            "{id} is busy: {user} began a {} {} ago (process {pid}); `mudeck watch {id}` shows \
             it, and `mudeck cancel {id}` stops it",
            approval.plan.kind.word(),
            brief(self.access.system.since(ledger.started_at)),
        )
    }
}
