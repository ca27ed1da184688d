//! Makes one deploy of two that are started at once for the same app and environment.

use std::time::Duration;

use anyhow::Result;
use mudeck_model::failure::usage;
use mudeck_model::text::fingerprint;
use mudeck_model::{Deploy, DeployId, Order};

use crate::Backend;
use crate::queries::guards::refuse_second_copy;
use crate::status::listings;

const POLL: Duration = Duration::from_millis(20);

pub(super) fn claim_key(Deploy { appname, environment, .. }: &Deploy) -> String {
    format!("claims/{}", fingerprint(format!("{appname} {environment}").to_lowercase()))
}

/// The caller has the lease of the order's deploy. A claim names the last deploy that won it.
pub(super) async fn claim_app(backend: &Backend, order: &mut Order) -> Result<()> {
    let (store, id, key) =
        (&backend.access.store, order.deploy.id.clone(), claim_key(&order.deploy));
    loop {
        let claim = store.get(&key).await?;
        let rival = claim.as_ref().and_then(|it| DeployId::parse(str::from_utf8(it).ok()?).ok());
        if let Some(rival) = rival.filter(|rival| *rival != id) {
            await_start(backend, &rival).await?;
            refuse_second_copy(listings(backend).await?, order);
        }
        if let Some(refusal) = order.approval.plan.refusals.first() {
            return Err(usage(&refusal.message));
        }
        if store.swap(&key, claim.as_deref(), id.as_bytes().to_vec()).await? {
            return Ok(());
        }
    }
}

/// Returns once a deploy has a journal, or can no longer begin one.
async fn await_start(backend: &Backend, id: &DeployId) -> Result<()> {
    let stored = backend.stored(id);
    while !stored.exists().await? {
        // Taking its lease stops a starter that was only frozen.
        if !stored.has_worker().await? && backend.try_lease(id).await?.is_some() {
            break;
        }
        tokio::time::sleep(backend.poll_interval(POLL)).await;
    }
    Ok(())
}
