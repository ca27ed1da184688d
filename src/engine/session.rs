//! What all the steps of one plan or run share.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use mudeck_model::{Accounts, Approval, Consent, Deploy, KindName, Secret, System};
use mudeck_store::{DeployFolder, Home, Journal, Store, StoredDeploy};
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::budget::Budget;
use super::fault::{Fault, Result};
use super::gate::{Gate, Holds};
use super::kind::AnyKind;

/// Every kind that this program knows.
pub trait Kinds: Sync {
    /// None for a kind that only a later release has.
    fn kind(&self, name: &str) -> Option<&'static dyn AnyKind>;
}

/// The local emulators that stand in for the clouds.
#[async_trait]
pub trait Sandbox: Send + Sync {
    /// The URL of a cloud's emulator, which is installed and started if need be.
    async fn endpoint(&self, cloud: &str) -> anyhow::Result<String>;
}

/// A way to ask the operator for a line of text, such as a one-time code.
pub trait Prompt: Send + Sync {
    /// It blocks until there is an answer, and fails if nobody can give one.
    fn ask(&self, question: &str) -> anyhow::Result<String>;
}

/// All that this process is handed to reach the clouds, its store and its machine.
#[derive(Clone)]
pub struct Access {
    pub store: Arc<dyn Store>,
    /// For the files that only make sense on this machine.
    pub home: Home,
    pub system: Arc<dyn System>,
    pub kinds: &'static dyn Kinds,
    /// With it, no real credentials are loaded.
    pub sandbox: Option<Arc<dyn Sandbox>>,
    /// For resources that name no `credentials`.
    pub profile: Option<String>,
    /// They outrank any other credentials.
    pub keys: Option<Keys>,
    /// None in a worker, which has no terminal.
    pub prompt: Option<Arc<dyn Prompt>>,
    /// Tells the operator of a wait that has no row to show it.
    pub notify: fn(&str),
    /// The operator's own SSH config, which outranks ours.
    pub ssh_config: Option<std::path::PathBuf>,
}

#[derive(Clone)]
pub struct Keys {
    pub id: String,
    pub secret: Secret,
}

pub struct Session {
    pub access: Access,
    pub deploy: Deploy,
    accounts: Mutex<Arc<Accounts>>,
    pub consent: Consent,
    pub(super) gate: Gate,
    pub stop: CancellationToken,
    /// None in a query, which therefore cannot write.
    pub journal: Option<Arc<Journal>>,
    /// Paces the calls of a query that goes on in the background.
    pub budget: Option<Arc<Budget>>,
    /// The run is a groom that expects to change nothing.
    pub(super) is_recheck: bool,
    /// It has a token for each write that is on its way, or waiting for its answer.
    pub(super) writes_in_flight: TaskTracker,
    began: Instant,
    held: Mutex<Held>,
    shared: Values,
    connections: Arc<Values>,
}

/// One value of each type under each key.
#[derive(Default)]
struct Values(Mutex<BTreeMap<(TypeId, String), Arc<dyn Any + Send + Sync>>>);

impl Values {
    fn get<T: Default + Send + Sync + 'static>(&self, key: &str) -> Arc<T> {
        let mut values = self.0.lock();
        let value = values
            .entry((TypeId::of::<T>(), key.to_owned()))
            .or_insert_with(|| Arc::new(T::default()));
        value.clone().downcast().unwrap_or_default()
    }
}

#[derive(Default)]
struct Held {
    since: Option<Instant>,
    holders: usize,
    total: Duration,
}

impl Session {
    pub fn new(access: Access, deploy: Deploy, accounts: Accounts) -> Self {
        let (consent, gate, stop, held, shared, connections) = Default::default();
        Self {
            access,
            deploy,
            accounts: Mutex::new(Arc::new(accounts)),
            consent,
            gate,
            stop,
            journal: None,
            budget: None,
            is_recheck: false,
            writes_in_flight: TaskTracker::new(),
            began: Instant::now(),
            held,
            shared,
            connections,
        }
    }

    /// Saves proving the credentials and connecting again. Both must be sessions of one deploy.
    pub fn with_connections_of(self, other: &Self) -> Self {
        Self { connections: other.connections.clone(), ..self }
    }

    pub fn for_run(
        self,
        journal: Arc<Journal>,
        approval: &Approval,
        holds: Holds,
        stop: CancellationToken,
    ) -> Self {
        let (consent, is_recheck) = (approval.consent.clone(), approval.plan.is_recheck());
        let gate = Gate::new(approval, holds);
        Self { journal: Some(journal), consent, gate, is_recheck, stop, ..self }
    }

    /// The account that each profile must lead to, where the deploy has recorded one.
    pub fn accounts(&self) -> Arc<Accounts> {
        self.accounts.lock().clone()
    }

    /// For a plan, which meets new profiles.
    pub fn set_accounts(&self, accounts: &Accounts) {
        *self.accounts.lock() = Arc::new(accounts.clone());
    }

    pub fn stored(&self) -> StoredDeploy {
        StoredDeploy::new(&self.access.store, &self.deploy.id)
    }

    pub fn folder(&self) -> DeployFolder {
        self.access.home.deploy(&self.deploy.id)
    }

    pub fn kind(&self, name: &KindName) -> Result<&'static dyn AnyKind> {
        self.access.kinds.kind(name).ok_or_else(|| {
            Fault::Failed(format!("this mudeck does not know the kind `{name}`; upgrade mudeck"))
        })
    }

    pub(super) fn is_numerous(&self, name: &KindName) -> bool {
        self.access.kinds.kind(name).is_some_and(|kind| kind.info().is_numerous)
    }

    /// The session's one value of this type under this key.
    pub fn shared<T: Default + Send + Sync + 'static>(&self, key: &str) -> Arc<T> {
        self.shared.get(key)
    }

    /// The same, for credentials and clients. They hold nothing that was read of the deploy, so a
    /// later session can go on with them.
    pub fn connection<T: Default + Send + Sync + 'static>(&self, key: &str) -> Arc<T> {
        self.connections.get(key)
    }

    /// The time that deadlines count. It ignores the wall clock, and stands still during a hold.
    pub(super) fn working_time(&self) -> Duration {
        let held = self.held.lock();
        held.since
            .unwrap_or_else(Instant::now)
            .duration_since(self.began)
            .saturating_sub(held.total)
    }

    pub(super) fn begin_hold(&self) {
        let mut held = self.held.lock();
        held.holders += 1;
        held.since.get_or_insert_with(Instant::now);
    }

    /// Whether that was the last hold.
    pub(super) fn end_hold(&self) -> bool {
        let mut held = self.held.lock();
        held.holders -= 1;
        if held.holders == 0 {
            let length = held.since.take().map(|since| since.elapsed()).unwrap_or_default();
            held.total += length;
        }
        held.holders == 0
    }
}
