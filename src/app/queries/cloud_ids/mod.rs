//! Plans a basket whose resources say, with `cloud_id`, which existing objects they are. One plan
//! adopts those, changes them as far as the basket writes, and makes the rest.

mod keeping;
mod locating;
mod refusals;

use std::sync::Arc;

use anyhow::Result;
use mudeck_engine::{Kinds, Session};
use mudeck_model::{Ledger, Record, RunKind};
use mudeck_provider::adoption::names_record;
use mudeck_provider::compile::{Adopted, CloudId};
use mudeck_provider::{CompileInput, Compiled};

use super::check::verdict;
use super::pending::{Pending, Proposal, next_approval};
use super::questions::compile_with_answers;
use super::take_over::{MOST_ROUNDS, keep_name};
use crate::Backend;

pub(super) async fn plan(
    backend: &Backend,
    mut pending: Pending,
    input: &mut CompileInput,
) -> Result<Proposal> {
    let mut compiled = compile(backend, &pending, input).await?;
    let (mut new, mut has_mismatch) = (Vec::new(), false);
    for named in compiled.cloud_ids.clone() {
        match is_new(backend, &named, pending.kind, input) {
            Ok(is_new) => new.extend(is_new.then_some(named)),
            Err(complaint) => {
                compiled.basket.diagnostics.error(named.span, complaint);
                has_mismatch = true;
            }
        }
    }
    let scans = locating::scan(backend, &new).await;
    let located = locating::locate(backend, &scans, &new, input, &mut compiled).await?;
    // Other mistakes may come only from not knowing the objects yet.
    if has_mismatch || located.len() < new.len() {
        verdict(&compiled)?;
    }
    if !new.is_empty() {
        located.iter().for_each(|each| each.choose(input));
        compiled = compile(backend, &pending, input).await?;
        verdict(&compiled)?;
    }
    let (objects, mut notices) = locating::pair(&located, input, &mut compiled);
    verdict(&compiled)?;
    for (address, object) in objects {
        keep_name(&mut input.choices, &address, &object, true);
        pending.found.insert(address, object.seen);
    }

    let is_adopted_now = |named: &&CloudId| new.iter().any(|it| it.resource == named.resource);
    let adopting = compiled.cloud_ids.iter().filter(is_adopted_now).collect();
    let mut keeper = keeping::Keeper::new(backend.catalogue, &compiled, adopting);
    let mut proposal = pending.plan(backend, input).await?;
    for _ in 0..MOST_ROUNDS {
        if !keeper.pin(&proposal.order, input) {
            break;
        }
        proposal = pending.plan(backend, input).await?;
    }
    notices.extend(keeper.notices(&proposal.order));
    proposal.order.approval.plan.suggestions.extend(notices);
    refusals::add(backend.catalogue, &compiled, &pending, &input.ledger, &mut proposal.order);
    Ok(proposal)
}

async fn compile(
    backend: &Backend,
    pending: &Pending,
    input: &mut CompileInput,
) -> Result<Compiled> {
    let accounts = pending.ledger.run.approval.accounts.clone();
    let session = Arc::new(Session::new(backend.access.clone(), input.deploy.clone(), accounts));
    let (mut revision, mut approval) =
        (pending.revision.clone(), next_approval(&pending.ledger, &session));
    compile_with_answers(backend, &session, &mut revision, input, &mut approval).await
}

/// The records of which the `cloud_id` must name one: the main part's, if the resource has one.
fn own_records<'a>(named: &CloudId, ledger: &'a Ledger) -> Vec<&'a Record> {
    match ledger.current(&named.resource) {
        Some(main) => vec![main],
        None => ledger.current_records().filter(|it| it.resource == named.resource).collect(),
    }
}

/// Whether the object is yet to be adopted. It is an error if the resource has another.
fn is_new(
    backend: &Backend,
    named: &CloudId,
    run: RunKind,
    input: &CompileInput,
) -> Result<bool, String> {
    let info = |record: &Record| backend.catalogue.kind(&record.kind).map(|kind| kind.info());
    let mut records = own_records(named, &input.ledger);
    records.retain(|record| info(record).is_some_and(|info| info.is_tagged()));
    let is_it =
        |record: &&&Record| info(record).is_some_and(|it| names_record(&named.id, it, record));
    match (records.iter().find(is_it), records.first()) {
        // A deploy starts with no choices, and a kill can come between the records and those.
        (Some(record), _) => Ok(run == RunKind::Deploy
            || record.awaits_tags && !input.choices.contains_key(&Adopted::key(&named.resource))),
        (None, Some(other)) => Err(format!(
            "{} is {} already, and not `{}`; to adopt that too, write it as a resource with \
             another name",
            named.resource,
            other.label(),
            named.id
        )),
        (None, None) => Ok(true),
    }
}
