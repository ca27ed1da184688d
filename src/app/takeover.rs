//! Finds out whether a deploy's worker lives, and takes its lease if not.

use std::time::Duration;

use anyhow::{Result, anyhow};
use mudeck_engine::LATE_CALLS;
use mudeck_model::text::brief;
use mudeck_model::{DeployId, Ledger};
use mudeck_store::{Holder, Lease, Remote};

use crate::Backend;

/// Shows what a command waits for, until it is dropped.
pub(crate) struct Waiting<'a>(&'a Backend);

impl Waiting<'_> {
    pub fn say(&self, what: &str) {
        (self.0.show_wait)(Some(what));
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        (self.0.show_wait)(None);
    }
}

impl Backend {
    pub(crate) fn waiting(&self) -> Waiting<'_> {
        Waiting(self)
    }

    /// In a remote store that takes time: a worker is dead only once it has been silent for its
    /// lease's term, and the calls that it may have sent have arrived.
    pub(crate) async fn is_worker_alive(&self, id: &DeployId) -> Result<bool> {
        match self.access.store.remote() {
            Some(remote) => Ok(self.outwait(remote, id).await? == Holder::Alive),
            None => self.stored(id).has_worker().await,
        }
    }

    async fn outwait(&self, remote: &dyn Remote, id: &DeployId) -> Result<Holder> {
        let waiting = self.waiting();
        let for_a_sign = |left| {
            waiting.say(&format!(
                "The worker of {id} has not released its lease. Waiting up to {} for a sign of \
                 life, after which it is taken for dead.",
                brief(left)
            ));
        };
        let holder = remote.watch_holder(id, Duration::ZERO, &for_a_sign).await?;
        if holder != Holder::Silent {
            return Ok(holder);
        }
        let ledger = self.stored(id).ledger().await?;
        if !ledger.has_open_writes() {
            return Ok(holder);
        }
        let for_its_calls = |left| {
            waiting.say(&format!(
                "The worker that {} started fell silent in the middle of a write. Waiting {} more, \
                 so that any call that it sent has arrived.",
                ledger.run.operator(),
                brief(left)
            ));
        };
        remote.watch_holder(id, *LATE_CALLS, &for_its_calls).await
    }

    /// None if a living worker has it.
    pub(crate) async fn try_lease(&self, id: &DeployId) -> Result<Option<Box<dyn Lease>>> {
        let store = &self.access.store;
        if let Some(remote) = store.remote() {
            if remote.was_free(id)
                && let Some(lease) = store.try_lease(id).await?
            {
                return Ok(Some(lease));
            }
            if self.is_worker_alive(id).await? {
                return Ok(None);
            }
        }
        self.stored(id).lease().await
    }

    /// The deploy's lease, or the error that says who has it.
    pub async fn lease(&self, id: &DeployId) -> Result<Box<dyn Lease>> {
        match self.try_lease(id).await? {
            Some(lease) => Ok(lease),
            None => Err(self.busy(id, &self.stored(id).ledger().await?)),
        }
    }

    /// The error for anyone who would change a deploy while its worker lives.
    pub(crate) fn busy(&self, id: &DeployId, ledger: &Ledger) -> anyhow::Error {
        let run = &ledger.run;
        if ledger.seq == 0 {
            return anyhow!("{id} is busy: another process is starting it");
        }
        anyhow!(
            "{id} is busy: {} began a {} {} ago (process {}); `mudeck watch {id}` shows it, and \
             `mudeck cancel {id}` stops it",
            run.operator(),
            run.approval.plan.kind.word(),
            brief(self.access.system.since(ledger.started_at)),
            run.pid,
        )
    }
}
