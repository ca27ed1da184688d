//! The plan for a deploy or a groom.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use mudeck_model::graph::edges;
use mudeck_model::{
    Action, Address, CautionKind, Change, KindName, Ledger, Part, Plan, Record, RefusalCause,
    RunKind, Standing, Step, expr,
};

use super::forecast::{Forecast, forecast};
use super::{estimate, removal, select};
use crate::walk::Walk;
use crate::wanted::Fields;
use crate::{Fault, Ownership, Result, Session};

#[derive(Clone, Debug, Default)]
pub struct GroomScope {
    pub only: Vec<String>,
    pub prune: bool,
    pub allow_replace: bool,
}

pub async fn groom(
    session: &Arc<Session>,
    ledger: &Arc<Ledger>,
    parts: &[Part],
    kind: RunKind,
    scope: &GroomScope,
) -> Result<Plan> {
    let mut plan = Plan { kind, whole: scope.only.is_empty(), ..Plan::default() };
    let resources: BTreeSet<_> = parts
        .iter()
        .map(|part| &part.resource)
        .chain(ledger.present().map(|record| &record.resource))
        .collect();
    let chosen = if plan.whole { resources } else { select(&scope.only, &resources, &mut plan) };
    let walked = with_missing_needs(parts, &chosen, ledger);
    let mut forecasts = look(session, ledger, &walked, &mut plan).await?;

    for Forecast { step, .. } in
        forecasts.iter_mut().filter(|each| !plan.whole && chosen.contains(&each.step.resource))
    {
        let rerun = session.kind(&step.kind)?.fields().iter().find(|field| field.reruns);
        if let Some(field) = rerun.filter(|_| step.action == Action::None) {
            step.action = Action::Update;
            step.changes.push(Change {
                field: field.name.into(),
                from: true.into(),
                to: false.into(),
                ..Change::default()
            });
            step.cautions.push(CautionKind::Note.says("run again, as asked"));
        }
    }
    refuse_inner_losses(&forecasts, parts, scope, &mut plan);
    let addresses: BTreeSet<_> = parts.iter().map(|part| &part.address).collect();
    let wanted: BTreeSet<_> = parts.iter().map(|part| &part.resource).collect();
    let actions: BTreeMap<_, _> = forecasts
        .iter()
        .map(|forecast| (forecast.step.row.clone(), forecast.step.action))
        .collect();
    let (mut to_delete, mut deletes, mut left) = (Vec::new(), Vec::new(), Vec::new());
    for record in ledger
        .present()
        .filter(|record| chosen.contains(&record.resource) || actions.contains_key(&record.address))
    {
        let info = session.kind(&record.kind)?.info();
        let is_wanted = addresses.contains(&record.address);
        let action = match record.state.standing() {
            Standing::Replaced => Action::Delete,
            Standing::Current
                if is_wanted && actions.get(&record.address) == Some(&Action::Replace) =>
            {
                if info.is_tagged() && !scope.allow_replace {
                    plan.refuse(
                        RefusalCause::NeedsReplaceConsent,
                        format!(
                            "{} can only be changed by replacing it; pass --allow-replace to do \
                             that",
                            record.address
                        ),
                    );
                }
                Action::DeleteReplaced
            }
            Standing::Current if is_wanted => continue,
            _ if record.retained => Action::Leave,
            // Taking an entry out of a resource that stays is a change to that resource.
            _ if scope.prune
                || !info.is_tagged()
                    && wanted.contains(&record.resource)
                    && !belongs_to_dropped(record, ledger, &addresses) =>
            {
                Action::Delete
            }
            _ => Action::Leave,
        };
        let mut step = removal::step_for(session, record, action, !is_wanted)?;
        if action == Action::Leave {
            let reason = if record.retained {
                "kept by a cleanup"
            } else {
                "no longer in the basket; --prune deletes it"
            };
            step.cautions.push(CautionKind::Note.says(reason));
            left.push(step);
            continue;
        }
        if record.protect && info.is_tagged() {
            plan.refuse(
                RefusalCause::Protected,
                format!(
                    "{} is protected, and this would delete it; first groom with `protect: false`",
                    record.resource
                ),
            );
        }
        to_delete.push(record);
        deletes.push(step);
    }
    schedule_deletes(session, ledger, &walked, &to_delete, &mut deletes, &mut forecasts)?;
    plan.steps =
        forecasts.into_iter().map(|forecast| forecast.step).chain(deletes).chain(left).collect();
    estimate(&mut plan, session).await;
    Ok(plan)
}

/// What an update replaces or deletes inside an object needs the same consent as it would outside.
fn refuse_inner_losses(
    forecasts: &[Forecast],
    parts: &[Part],
    scope: &GroomScope,
    plan: &mut Plan,
) {
    for step in forecasts
        .iter()
        .map(|forecast| &forecast.step)
        .filter(|step| step.action != Action::Replace)
    {
        for change in step.changes.iter().filter(|change| change.replaces || change.removes) {
            let (verb, flag, is_given, cause) = if change.removes {
                ("delete", "--prune", scope.prune, RefusalCause::NeedsPruneConsent)
            } else {
                (
                    "replace",
                    "--allow-replace",
                    scope.allow_replace,
                    RefusalCause::NeedsReplaceConsent,
                )
            };
            if parts.iter().any(|part| part.address == step.row && part.protect) {
                plan.refuse(
                    RefusalCause::Protected,
                    format!(
                        "{} is protected, and this would {verb} its {}",
                        step.resource, change.field
                    ),
                );
            } else if !is_given {
                plan.refuse(
                    cause,
                    format!(
                        "this would {verb} {} of {}; pass {flag} to do that",
                        change.field, step.row
                    ),
                );
            }
        }
    }
}

/// An entry stays as long as the object that it is in, so that what is left still works.
fn belongs_to_dropped(record: &Record, ledger: &Ledger, addresses: &BTreeSet<&Address>) -> bool {
    record
        .parent
        .as_ref()
        .and_then(|token| ledger.record(token))
        .is_some_and(|parent| !parent.is_gone() && !addresses.contains(&parent.address))
}

/// The chosen resources' parts, and whatever they need that does not exist yet.
fn with_missing_needs<'a>(
    parts: &'a [Part],
    chosen: &BTreeSet<&Address>,
    ledger: &Ledger,
) -> Vec<&'a Part> {
    let needs = edges(parts.iter().map(|part| (&part.address, &part.after)));
    let mut included = vec![false; parts.len()];
    let mut stack: Vec<_> =
        (0..parts.len()).filter(|index| chosen.contains(&parts[*index].resource)).collect();
    while let Some(index) = stack.pop() {
        if !std::mem::replace(&mut included[index], true) {
            stack.extend(needs[index].iter().filter(|need| {
                !ledger.current(&parts[**need].address).is_some_and(|record| record.was_ready())
            }));
        }
    }
    parts.iter().zip(included).filter_map(|(part, included)| included.then_some(part)).collect()
}

/// Looks at every part, each as soon as the outputs that it uses are known.
async fn look(
    session: &Arc<Session>,
    ledger: &Arc<Ledger>,
    parts: &[&Part],
    plan: &mut Plan,
) -> Result<Vec<Forecast>> {
    let sources: Vec<Vec<_>> = parts.iter().map(|part| expr::sources(&part.want)).collect();
    let indexes: BTreeMap<_, _> =
        parts.iter().enumerate().map(|(index, part)| (&part.address, index)).collect();
    let mut walk = Walk::new(&edges(parts.iter().map(|part| &part.address).zip(&sources)));
    let mut forecasts: Vec<Option<Forecast>> = parts.iter().map(|_| None).collect();
    loop {
        walk.start(|index| {
            let fields =
                Fields::resolve(parts[index], &|address, name| match indexes.get(address) {
                    Some(source) => {
                        forecasts[*source].as_ref()?.outputs.by_name(name).map(str::to_owned)
                    }
                    None => ledger.output_named(address, name),
                });
            let (session, ledger, part) = (session.clone(), ledger.clone(), parts[index].clone());
            Box::pin(async move { forecast(&session, &ledger, &part, fields).await })
        });
        match walk.next().await {
            Some((index, Ok(forecast))) => forecasts[index] = Some(forecast),
            Some((_, Err(Fault::Stopped))) => return Err(Fault::Stopped),
            Some((index, Err(fault))) => {
                let cause = match fault {
                    Fault::NameTaken(_) => RefusalCause::NameTaken,
                    _ => RefusalCause::Unreadable,
                };
                plan.refuse(cause, format!("{}: {fault}", parts[index].address));
            }
            None => return Ok(forecasts.into_iter().flatten().collect()),
        }
    }
}

/// An old object goes after all that used it has moved, unless a new one needs its place.
fn schedule_deletes(
    session: &Session,
    ledger: &Ledger,
    parts: &[&Part],
    to_delete: &[&Record],
    deletes: &mut [Step],
    forecasts: &mut [Forecast],
) -> Result<()> {
    let dependants = removal::dependants(to_delete);
    removal::order(deletes, &dependants);
    let parts: BTreeMap<_, _> = parts.iter().map(|part| (&part.address, *part)).collect();
    let mut new_by_kind: BTreeMap<KindName, Vec<usize>> = BTreeMap::new();
    let mut users: BTreeMap<&Address, Vec<Address>> = BTreeMap::new();
    for (index, Forecast { step, .. }) in forecasts.iter().enumerate() {
        if step.action >= Action::Create {
            new_by_kind.entry(step.kind.clone()).or_default().push(index);
        }
        if let Some(record) = ledger.current(&step.row) {
            record
                .after
                .iter()
                .chain([&record.address])
                .for_each(|used| users.entry(used).or_default().push(step.row.clone()));
        }
    }
    let mut in_the_way = Vec::new();
    for (index, old) in to_delete.iter().enumerate() {
        let kind = session.kind(&old.kind)?;
        for new in new_by_kind.get(&old.kind).into_iter().flatten() {
            let new = &mut forecasts[*new];
            let Some(part) = parts.get(&new.step.row) else { continue };
            let needs_its_name = kind.info().ownership == Ownership::Named
                && part.name.bare
                && part.name.first() == old.name;
            if old.site == part.site && (needs_its_name || kind.collides(&old.want, &new.want)) {
                new.step.after.push(deletes[index].row.clone());
                in_the_way.push(index);
            }
        }
    }
    let mut goes_first = vec![false; to_delete.len()];
    while let Some(index) = in_the_way.pop() {
        if !std::mem::replace(&mut goes_first[index], true) {
            in_the_way.extend(&dependants[index]);
        }
    }
    for ((old, step), goes_first) in to_delete.iter().zip(deletes).zip(goes_first) {
        if !goes_first {
            step.after.extend(users.get(&old.address).into_iter().flatten().cloned());
            continue;
        }
        step.action = Action::Delete;
        step.cautions.push(
            CautionKind::Note.says("deleted first, since it cannot stand beside what replaces it"),
        );
        if let Some(successor) = forecasts
            .iter_mut()
            .find(|new| new.step.row == old.address && !new.step.after.contains(&step.row))
        {
            successor.step.after.push(step.row.clone());
        }
    }
    Ok(())
}
