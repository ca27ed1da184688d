//! Reasons to refuse a plan that lie outside its own deploy.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;

use mudeck_engine::{Context, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Approval, Order, Record, RunKind};
use mudeck_provider::cloud;
use crate::status::{DeployState, Listing, listings};
use mudeck_store::{Home, Ledger};

pub fn require_allowed(allowed: &[String], approval: &Approval) -> Result<()> {
    match approval
        .accounts
        .values()
        .find(|account| !allowed.is_empty() && !allowed.contains(account))
    {
        Some(account) => Err(usage(format!(
            "these credentials are for account {account}, and `allowed_accounts` has only {}; choose others with --profile",
            allowed.join(", ")
        ))),
        None => Ok(()),
    }
}

/// The other deploys that are still up in the same account.
fn neighbours(home: &Home, id: &str, approval: &Approval) -> Result<Vec<Listing>> {
    let is_neighbour = |other: &Listing| {
        other.deploy_id != id
            && other.state != DeployState::Cleaned
            && approval
                .accounts
                .values()
                .any(|account| *account == other.account || other.accounts.contains(account))
    };
    Ok(listings(home)?.into_iter().filter(is_neighbour).collect())
}

pub fn refuse_second_copy(home: &Home, order: &mut Order) -> Result<()> {
    let Order { deploy, approval, .. } = order;
    let is_same = |other: &Listing| {
        other.appname.eq_ignore_ascii_case(&deploy.appname)
            && other.environment.eq_ignore_ascii_case(&deploy.environment)
            && other.regions.iter().any(|region| approval.regions.contains(region))
    };
    if let Some(Listing { deploy_id: id, appname, environment, .. }) =
        neighbours(home, &deploy.id, approval)?.into_iter().find(is_same)
    {
        approval.plan.refuse_usage(format!(
            "{appname} is already up in {environment}, as {id}; `mudeck groom {id} --basket FILE` changes it, and `-e` or `--id` makes a second copy"
        ));
    }
    Ok(())
}

/// The words by which others know an object.
fn handles(record: &Record) -> impl Iterator<Item = &String> {
    record
        .id
        .iter()
        .chain(["arn", "_link", "email"].into_iter().filter_map(|name| record.outputs.get(name)))
}

/// Refuses to delete what another deploy uses, or what this machine stands on.
pub async fn protect_what_is_used(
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
    for other in neighbours(&session.access.home, &session.deploy.id, approval)? {
        for reliance in &other.relies_on {
            let is_used = |record: &&&Record| handles(record).any(|id| *id == reliance.id);
            for Record { resource, .. } in to_delete.iter().filter(is_used) {
                let (user, deploy) = (&reliance.resource, &other.deploy_id);
                approval.plan.refuse(format!(
                    "{resource} is used by {user} of the deploy {deploy}; clean that up first, or {}",
                    remedy(resource)
                ));
            }
        }
    }
    let mut host_dependencies = BTreeSet::new();
    for site in to_delete.iter().map(|record| &record.site).collect::<BTreeSet<_>>() {
        host_dependencies.extend(clouds::host_dependencies(&Context::query(session, site)).await?);
    }
    let mut underfoot: Vec<_> =
        to_delete.iter().filter(|record| handles(record).any(|id| host_dependencies.contains(id))).collect();
    // Keeping the machine keeps all that it needs.
    if let Some(itself) = underfoot.iter().copied().find(|record| record.is_server()) {
        underfoot = vec![itself];
    }
    for record in underfoot {
        let role = if record.is_server() {
            "is the machine that mudeck is running on"
        } else {
            "is this machine's way out"
        };
        approval.plan.refuse(format!(
            "{} {role}; run this from elsewhere, or {}",
            record.resource,
            remedy(&record.resource)
        ));
    }
    Ok(())
}
