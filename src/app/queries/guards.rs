//! Reasons to refuse a plan that lie outside its own deploy.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use mudeck_engine::{Context, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Approval, DeployId, Ledger, Order, Record, RefusalCause, RunKind};

use crate::Backend;
use crate::status::{DeployState, Listing, listings};

pub fn require_allowed(allowed: &[String], approval: &Approval) -> Result<()> {
    match approval
        .accounts
        .values()
        .find(|account| !allowed.is_empty() && !allowed.contains(account))
    {
        Some(account) => Err(usage(format!(
            "these credentials are for account {account}, and `allowed_accounts` has only {}; \
             choose others with --profile",
            allowed.join(", ")
        ))),
        None => Ok(()),
    }
}

/// The other deploys that are still up in the same account.
async fn neighbours(backend: &Backend, id: &DeployId, approval: &Approval) -> Result<Vec<Listing>> {
    let is_neighbour = |other: &Listing| {
        other.deploy_id != *id
            && other.state != DeployState::Cleaned
            && approval
                .accounts
                .values()
                .any(|account| *account == other.account || other.accounts.contains(account))
    };
    Ok(listings(backend).await?.into_iter().filter(is_neighbour).collect())
}

pub async fn refuse_second_copy(backend: &Backend, order: &mut Order) -> Result<()> {
    let Order { deploy, approval, .. } = order;
    let is_same = |other: &Listing| {
        other.appname.eq_ignore_ascii_case(&deploy.appname)
            && other.environment.eq_ignore_ascii_case(&deploy.environment)
            && other.regions.iter().any(|region| approval.regions.contains(region))
    };
    if let Some(Listing { deploy_id: id, appname, environment, .. }) =
        neighbours(backend, &deploy.id, approval).await?.into_iter().find(is_same)
    {
        approval.plan.refuse(
            RefusalCause::AlreadyDeployed,
            format!(
                "{appname} is already up in {environment}, as {id}; `mudeck groom {id} --basket \
                 FILE` changes it, and `-e` or `--id` makes a second copy"
            ),
        );
    }
    Ok(())
}

/// The words by which others know an object.
fn handles<'a>(session: &Session, record: &'a Record) -> impl Iterator<Item = &'a str> {
    let declared = session.kind(&record.kind).map_or(&[][..], |kind| kind.info().outputs);
    let handles = declared.iter().filter(|output| output.is_handle);
    record.id().into_iter().chain(handles.filter_map(|output| record.outputs.by_name(output.name)))
}

/// Refuses to delete what another deploy uses, or what this machine depends on.
pub async fn protect_what_is_used(
    backend: &Backend,
    session: &Arc<Session>,
    ledger: &Ledger,
    approval: &mut Approval,
) -> Result<()> {
    let deletes = approval.plan.steps.iter().filter(|step| step.action.deletes());
    let to_delete: Vec<&Record> =
        deletes.filter_map(|step| ledger.record(step.token.as_ref()?)).collect();
    if to_delete.is_empty() {
        return Ok(());
    }
    let is_cleanup = approval.plan.kind == RunKind::Cleanup;
    let remedy = |resource: &str| {
        if is_cleanup {
            format!("pass `--keep {resource}`")
        } else {
            "leave it as it was in the basket".to_owned()
        }
    };
    for other in neighbours(backend, &session.deploy.id, approval).await? {
        for reliance in &other.relies_on {
            let is_used = |record: &&&Record| handles(session, record).any(|id| id == reliance.id);
            for Record { resource, .. } in to_delete.iter().filter(is_used) {
                let (user, deploy) = (&reliance.resource, &other.deploy_id);
                approval.plan.refuse(
                    RefusalCause::UsedElsewhere,
                    format!(
                        "{resource} is used by {user} of the deploy {deploy}; clean that up \
                         first, or {}",
                        remedy(resource)
                    ),
                );
            }
        }
    }
    let mut host_dependencies = BTreeSet::new();
    for site in to_delete.iter().map(|record| &record.site).collect::<BTreeSet<_>>() {
        if let Some(cloud) = backend.catalogue.cloud(&site.cloud) {
            host_dependencies
                .extend(cloud.host_dependencies(&Context::query(session, site)).await?);
        }
    }
    let is_server = |record: &Record| {
        record.is_main() && backend.catalogue.is_server_type(record.resource.type_name())
    };
    let mut supporting: Vec<_> = to_delete
        .iter()
        .filter(|record| handles(session, record).any(|id| host_dependencies.contains(id)))
        .collect();
    // Keeping the machine keeps all that it needs.
    if let Some(itself) = supporting.iter().copied().find(|record| is_server(record)) {
        supporting = vec![itself];
    }
    for record in supporting {
        let role = if is_server(record) {
            "is the machine that mudeck is running on"
        } else {
            "is this machine's way out"
        };
        approval.plan.refuse(
            RefusalCause::HostsThisMachine,
            format!(
                "{} {role}; run this from elsewhere, or {}",
                record.resource,
                remedy(&record.resource)
            ),
        );
    }
    Ok(())
}
