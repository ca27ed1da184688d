//! Finds a deploy by its app and environment.

use std::sync::Arc;

use anyhow::Result;
use mudeck_model::Ledger;

use crate::Backend;
use crate::status::{DeployState, Listing, listings};

/// Those that are not cleaned, oldest first.
pub(super) async fn deploys_of(
    backend: &Backend,
    app: &str,
    environment: &str,
) -> Result<Vec<Listing>> {
    let mut all = listings(backend).await?;
    all.retain(|deploy| {
        deploy.state != DeployState::Cleaned
            && deploy.appname.eq_ignore_ascii_case(app)
            && deploy.environment.eq_ignore_ascii_case(environment)
    });
    Ok(all)
}

pub(super) fn several(app: &str, environment: &str, deploys: &[Listing]) -> String {
    let ids: Vec<_> = deploys.iter().map(|deploy| deploy.deploy_id.as_str()).collect();
    format!("the app `{app}` has several deploys in {environment}: {}", ids.join(", "))
}

/// The ledger of the one deploy that a basket means by an app's name, or why there is none.
pub(super) async fn ledger_of_app(
    backend: &Backend,
    app: &str,
    environment: &str,
) -> Result<Result<Arc<Ledger>, String>> {
    let deploys = deploys_of(backend, app, environment).await?;
    Ok(match &deploys[..] {
        [] => {
            Err(format!("the app `{app}` has no deploy in {environment}; apply its basket first"))
        }
        [only] => match backend.stored(&only.deploy_id).ledger().await? {
            ledger if ledger.cleanup_begun => {
                Err(format!("a cleanup of {} has begun", only.deploy_id))
            }
            ledger => Ok(Arc::new(ledger)),
        },
        _ => Err(several(app, environment, &deploys)
            + "; name one with `deploy_id`, or clean the others up"),
    })
}
