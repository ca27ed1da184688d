//! A plan that is kept in a file, and applied later exactly as it was read, or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use mudeck_engine::Kinds;
use mudeck_engine::Session;
use mudeck_engine::identity::handles;
use mudeck_engine::plan::{self, Desired, GroomScope};
use mudeck_model::{
    Action, Address, Change, Consent, DeployId, Ledger, Order, Plan, RefusalCause, Reliance, Step,
};
use mudeck_provider::{Catalogue, CompileInput, Compiled};
use mudeck_store::{Revision, open_plan, seal_plan};
use serde::{Deserialize, Serialize};

use super::apps::ledger_of_app;
use super::enclosed::{self, Enclosed};
use super::guards;
use super::obstacles::look_ahead;
use super::pending::{Proposal, guarded_noun};
use super::propose::idle_ledger;
use super::questions::identify;
use crate::Backend;
use crate::cost::{CostChange, Prices};
use crate::status::listings;

/// What a plan takes to be true, besides what it saw of the deploy's own objects.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Premises {
    scope: GroomScope,
    relies_on: BTreeSet<Reliance>,
    /// By the app's name.
    apps: BTreeMap<String, UsedApp>,
    /// The files and folders that the basket sends to the cloud.
    pub(crate) files_read: Vec<PathBuf>,
    /// The app has no other deploy in the environment.
    pub(crate) is_only_copy: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct UsedApp {
    id: DeployId,
    outputs: BTreeMap<String, String>,
    /// The words by which the basket knows its objects.
    handles: BTreeSet<String>,
}

fn handles_in<'a>(catalogue: &Catalogue, ledger: &'a Ledger) -> BTreeSet<&'a str> {
    let current = ledger.current_records();
    current.filter_map(|it| Some(handles(catalogue.kind(&it.kind)?.info(), it))).flatten().collect()
}

impl Premises {
    pub(super) fn of(
        catalogue: &Catalogue,
        compiled: &Compiled,
        input: &CompileInput,
        scope: &GroomScope,
    ) -> Self {
        let used = |app: &String| {
            let ledger = input.apps.get(app)?.as_ref().ok()?;
            let outputs = compiled.app_outputs.iter().filter(|((of, _), _)| of == app);
            let theirs = handles_in(catalogue, ledger);
            let handles = compiled.relies_on.iter().filter(|it| theirs.contains(it.id.as_str()));
            let used = UsedApp {
                id: ledger.deploy.id.clone(),
                outputs: outputs.map(|((_, name), value)| (name.clone(), value.clone())).collect(),
                handles: handles.map(|reliance| reliance.id.clone()).collect(),
            };
            Some((app.clone(), used))
        };
        Self {
            scope: scope.clone(),
            relies_on: compiled.relies_on.clone(),
            apps: compiled.apps.iter().filter_map(used).collect(),
            files_read: input.paths_read(),
            is_only_copy: false,
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct SavedPlan {
    pub order: Order,
    revision: Option<Revision>,
    based_on: u64,
    premises: Premises,
    enclosed: Arc<Vec<Enclosed>>,
    /// The diff of each change in turn, which an order does not store.
    diffs: Vec<Vec<String>>,
}

fn changes_in(order: &mut Order) -> impl Iterator<Item = &mut Change> {
    order.approval.plan.steps.iter_mut().flat_map(|step| &mut step.changes)
}

impl SavedPlan {
    /// The content of its file.
    pub async fn save(backend: &Backend, proposal: Proposal) -> Result<Vec<u8>> {
        let Proposal { mut order, revision, based_on, premises, .. } = proposal;
        // A remote store keeps every file of a revision, and not only those that its run reads.
        let all = backend.access.store.remote().map(|_| enclosed::read_all(&premises.files_read));
        let enclosed = Arc::new(match all.transpose()?.flatten() {
            Some(all) => all,
            None => enclosed::gather(&mut order, &premises.files_read)?,
        });
        let holds_secrets = revision.as_ref().is_some_and(|revision| revision.secrecy.is_sealed);
        let diffs = changes_in(&mut order).map(|change| change.diff.clone()).collect();
        let content =
            serde_json::to_vec(&Self { order, revision, based_on, premises, enclosed, diffs })?;
        seal_plan(&*backend.access.store, content, holds_secrets).await
    }

    /// Whether the plan already allows all that these allow.
    pub fn was_made_with(&self, scope: &GroomScope, consent: &Consent) -> bool {
        let (own_scope, own) = (&self.premises.scope, &self.order.approval.consent);
        let asked_and_had = [
            (scope.prune, own_scope.prune),
            (scope.allow_replace, own_scope.allow_replace),
            (scope.ignore_writer, own_scope.ignore_writer),
            (consent.skip_snapshots, own.skip_snapshots),
            (consent.delete_contents, own.delete_contents),
            (consent.cleanup_on_failure, own.cleanup_on_failure),
        ];
        asked_and_had.iter().all(|&(is_asked, was_given)| was_given || !is_asked)
    }

    pub async fn open(backend: &Backend, file: &[u8]) -> Result<Self> {
        Ok(serde_json::from_slice(&open_plan(&*backend.access.store, file).await?)?)
    }
}

/// The saved order, with a refusal for each way in which it no longer holds.
pub(super) async fn propose(backend: &Backend, saved: &SavedPlan) -> Result<Proposal> {
    let SavedPlan { revision, based_on, premises, enclosed, .. } = saved;
    let mut order = saved.order.clone();
    changes_in(&mut order)
        .zip(&saved.diffs)
        .for_each(|(change, diff)| change.diff.clone_from(diff));
    let ledger = idle_ledger(backend, &order.deploy.id).await?;
    // The plan's steps go by the addresses that its renames and adoptions give.
    let mut as_planned = ledger.clone();
    as_planned.assume(&order.found);
    let cost = CostChange::of(backend.catalogue, &as_planned, &order, &Prices::load(backend).await);
    let reasons = if ledger.seq == *based_on {
        let mut reasons =
            changes_in_other_apps(backend, premises, &order.deploy.environment).await?;
        reasons.extend(look_again(backend, ledger, premises, &mut order).await?);
        reasons
    } else {
        let (id, run) = (&order.deploy.id, &ledger.run);
        let kind = run.approval.plan.kind.word();
        vec![format!("{id} has moved on, and its last run is a {kind} by {}", run.operator())]
    };
    for reason in reasons {
        let message = format!("the saved plan is stale: {reason}; plan again");
        order.approval.plan.refuse(RefusalCause::Stale, message);
    }
    let folder = backend.access.home.deploy(&order.deploy.id);
    let copy_of = |path: &Path| enclosed::copy_of(path, &folder);
    enclosed::redirect(&mut order, &premises.files_read, copy_of);
    let files_read = premises.files_read.iter().map(|path| copy_of(path)).collect();
    Ok(Proposal {
        premises: Premises { files_read, ..premises.clone() },
        guarded_noun: guarded_noun(backend, &order.approval.plan),
        order,
        cost,
        revision: revision.clone(),
        based_on: *based_on,
        enclosed: enclosed.clone(),
        ..Proposal::default()
    })
}

async fn changes_in_other_apps(
    backend: &Backend,
    premises: &Premises,
    environment: &str,
) -> Result<Vec<String>> {
    let mut changes = Vec::new();
    for (app, UsedApp { id, outputs, handles }) in &premises.apps {
        match ledger_of_app(backend, app, environment).await? {
            Err(cause) => changes.push(cause),
            Ok(ledger) if ledger.deploy.id != *id => {
                changes.push(format!("the app `{app}` is {} now, and was {id}", ledger.deploy.id));
            }
            Ok(ledger) => {
                let (now, present) =
                    (ledger.deploy_outputs(), handles_in(backend.catalogue, &ledger));
                let changed =
                    outputs.iter().filter(|(name, value)| now.get(name.as_str()) != Some(value));
                changes.extend(
                    changed.map(|(name, _)| format!("the output `{name}` of {id} has changed")),
                );
                let gone = handles.iter().filter(|handle| !present.contains(handle.as_str()));
                changes.extend(gone.map(|handle| format!("{id} no longer has {handle}")));
            }
        }
    }
    Ok(changes)
}

/// Plans the saved parts once more. The order takes any refusal, and names who applies it.
async fn look_again(
    backend: &Backend,
    mut ledger: Ledger,
    premises: &Premises,
    order: &mut Order,
) -> Result<Vec<String>> {
    let Order { deploy, approval, parts, found, .. } = order;
    let mut session =
        Session::new(backend.access.clone(), deploy.clone(), approval.accounts.clone());
    session.consent = approval.consent.clone();
    let session = Arc::new(session);
    identify(backend, &session, parts.iter().map(|part| part.site.clone()).collect(), approval)
        .await?;
    approval.user = backend.access.system.user();
    ledger.assume(found);
    approval.plan.renames.carry(&mut ledger.run.approval);
    let (ledger, desired) = (Arc::new(ledger), Desired { parts, relies_on: &premises.relies_on });
    let mut fresh =
        plan::groom(&session, &ledger, desired, approval.plan.kind, &premises.scope).await?;
    look_ahead(backend, &session, &ledger, parts, &mut fresh).await;
    let is_unread = fresh
        .refusals
        .iter()
        .any(|it| matches!(it.cause, RefusalCause::Unreadable | RefusalCause::NameTaken));
    let differences = if is_unread { Vec::new() } else { differences(&approval.plan, &fresh) };
    approval.plan.refusals = fresh.refusals;
    guards::protect_what_is_used(backend, &session, &ledger, approval).await?;
    if premises.is_only_copy {
        guards::refuse_second_copy(listings(backend).await?, order);
    }
    // Each of these passed when the plan was made, so the command line is not at fault.
    order.approval.plan.refusals.iter_mut().for_each(|refusal| refusal.cause = RefusalCause::Stale);
    Ok(differences)
}

fn differences(saved: &Plan, fresh: &Plan) -> Vec<String> {
    fn by_row(plan: &Plan) -> BTreeMap<&Address, &Step> {
        plan.steps.iter().map(|step| (&step.row, step)).collect()
    }
    let (saved, fresh, absent) = (by_row(saved), by_row(fresh), Step::default());
    let rows: BTreeSet<_> = saved.keys().chain(fresh.keys()).collect();
    let of_row = |row: &&Address| {
        let [was, now] = [&saved, &fresh].map(|steps| steps.get(row).copied().unwrap_or(&absent));
        Some(format!("{row} has drifted: {}", difference(was, now)?))
    };
    rows.into_iter().filter_map(of_row).collect()
}

fn difference(saved: &Step, fresh: &Step) -> Option<String> {
    let is_in = |change: &Change, step: &Step| {
        let mut others = step.changes.iter();
        others.any(|it| (&it.field, &it.from, &it.to) == (&change.field, &change.from, &change.to))
    };
    let gone = saved.changes.iter().find(|change| !is_in(change, fresh));
    let changed = gone.or(fresh.changes.iter().find(|change| !is_in(change, saved)));
    let is_new = |kind| !saved.cautions.iter().any(|caution| caution.kind == kind);
    let makes_one = [saved, fresh].iter().any(|step| step.action == Action::Create);
    match changed {
        Some(change) if !makes_one => Some(format!("{} is not what the plan saw", change.label())),
        _ if changed.is_some() || (saved.action, &saved.spare) != (fresh.action, &fresh.spare) => {
            Some(format!(
                "the plan says `{}`, and it would now be `{}`",
                saved.action.word(),
                fresh.action.word()
            ))
        }
        _ => fresh.cautions.iter().find(|it| is_new(it.kind)).map(|caution| caution.text.clone()),
    }
}
