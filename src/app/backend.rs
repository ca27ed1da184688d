//! All that the app is handed. The binary hands in the real clouds, store and machine, and the
//! simulation its own.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use mudeck_engine::{Access, Budget, Context, Session};
use mudeck_model::clock::Time;
use mudeck_model::{Accounts, Deploy, DeployId, Ledger, Site};
use mudeck_provider::Catalogue;
use mudeck_provider::cloud::Identity;
use mudeck_store::StoredDeploy;

use crate::worker::Launcher;

const LONGEST_POLL: Duration = Duration::from_secs(1);

/// Takes what a command is waiting for, and then None.
pub type ShowWait = Arc<dyn Fn(Option<&str>) + Send + Sync>;

#[derive(Clone)]
pub struct Backend {
    pub access: Access,
    pub catalogue: &'static Catalogue,
    pub launcher: Arc<dyn Launcher>,
    pub show_wait: ShowWait,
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

    /// A session that reads a deploy's objects afresh, over the connections of another.
    pub fn session_beside(&self, other: &Session, ledger: &Ledger) -> Session {
        let accounts = ledger.run.approval.accounts.clone();
        Session::new(self.access.clone(), ledger.deploy.clone(), accounts)
            .with_connections_of(other)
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

    /// How long to rest between two looks at the store. Each look at a remote one is paid for.
    pub fn poll_interval(&self, when_local: Duration) -> Duration {
        match self.access.store.remote() {
            Some(_) => (when_local * 4).min(LONGEST_POLL).max(when_local),
            None => when_local,
        }
    }
}
