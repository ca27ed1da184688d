//! The bill of a deploy, and of a basket that has yet to be deployed.

use std::sync::Arc;

use anyhow::Result;
use mudeck_basket::{Inputs, Report, SavedFiles};
use mudeck_engine::charges::{self, Charges};
use mudeck_engine::{Budget, Session};
use mudeck_model::{Approval, DeployId, Ledger};
use mudeck_store::Revision;

use super::check::{compile_input, verdict};
use super::questions::compile_with_answers;
use super::templates::require_valid;
use crate::Backend;
use crate::cost::{Bill, Prices};

/// Charges that await their prices.
pub struct Unpriced {
    charges: Charges,
    session: Arc<Session>,
}

impl Unpriced {
    pub async fn of_deploy(
        backend: &Backend,
        id: &DeployId,
        budget: Option<&Arc<Budget>>,
    ) -> Result<Self> {
        let ledger = backend.stored(id).ledger().await?;
        let session = backend.paced_session(&ledger.deploy, &ledger.run.approval.accounts, budget);
        Ok(Self { charges: charges::of_ledger(backend.catalogue, &ledger), session })
    }

    /// With the basket's warnings. The cloud is asked about images and zones, as for a plan.
    pub async fn of_basket(
        backend: &Backend,
        files: SavedFiles,
        inputs: Inputs,
    ) -> Result<(Self, Report)> {
        let mut revision = Revision { files, inputs, ..Revision::default() };
        let (_, mut input) = compile_input(backend, &revision, Default::default()).await;
        require_valid(backend, &mut revision, &mut input).await?;
        let session = backend.paced_session(&input.deploy, &Default::default(), None);
        let approval = &mut Approval::default();
        let compiled =
            compile_with_answers(backend, &session, &mut revision, &mut input, approval).await?;
        let (parts, choices) = (&compiled.parts, &compiled.choices);
        let charges = charges::of_parts(backend.catalogue, &Ledger::default(), parts, choices);
        Ok((Self { charges, session }, verdict(&compiled)?))
    }

    /// Reads what `prices` lacks. One that cannot be read is unknown, and `prices` says why.
    pub async fn bill(&self, backend: &Backend, prices: &mut Prices) -> Bill {
        prices.complete(backend, &self.session, &[&self.charges]).await;
        Bill::new(backend.catalogue, &self.charges, prices)
    }
}
