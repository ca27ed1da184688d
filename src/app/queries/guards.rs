//! Reasons to refuse a plan that lie outside its own deploy.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use mudeck_engine::identity::handles;
use mudeck_engine::{Context, Hold, Session};
use mudeck_model::failure::usage;
use mudeck_model::{Approval, Ledger, Order, Record, RefusalCause, RunKind};

use super::neighbours::{holds, neighbours};
use crate::Backend;
use crate::status::{DeployState, Listing};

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

/// `deploys` are all those of the store.
pub fn refuse_second_copy(deploys: Vec<Listing>, order: &mut Order) {
    let Order { deploy, approval, .. } = order;
    let is_same = |other: &Listing| {
        other.state != DeployState::Cleaned
            && other.appname.eq_ignore_ascii_case(&deploy.appname)
            && other.environment.eq_ignore_ascii_case(&deploy.environment)
            && other.regions.iter().any(|region| approval.regions.contains(region))
    };
    if let Some(Listing { deploy_id: id, appname, environment, .. }) =
        neighbours(deploys, &deploy.id, approval).into_iter().find(is_same)
    {
        approval.plan.refuse(
            RefusalCause::AlreadyDeployed,
            format!(
                "{appname} is already up in {environment}, as {id}; `mudeck groom {id} --basket \
                 FILE` changes it, and `-e` or `--id` makes a second copy"
            ),
        );
    }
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
    let holds = holds(backend, ledger, approval).await?;
    let mut used = Vec::new();
    for step in &mut approval.plan.steps {
        match step.token.as_ref().and_then(|token| holds.get(token)) {
            Some(Hold::UsedBy(user)) => used.push((step.resource.clone(), user)),
            Some(Hold::SharedWith(deploy)) => {
                step.cautions.clear();
                step.note(format!("the deploy {deploy} has it too, so it is only forgotten"));
            }
            None => {}
        }
    }
    for (resource, user) in used {
        let remedy = remedy(&resource);
        let message = format!("{resource} is used by {user}; clean that up first, or {remedy}");
        approval.plan.refuse(RefusalCause::UsedElsewhere, message);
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
    let supports = |record: &&&Record| {
        let own = session.kind(&record.kind).map(|kind| handles(kind.info(), record));
        own.unwrap_or_default().into_iter().any(|id| host_dependencies.contains(id))
    };
    let mut supporting: Vec<_> = to_delete.iter().filter(supports).collect();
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
