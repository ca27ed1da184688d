//! The plan that takes adopted resources under management, and changes nothing but their tags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_engine::{AnyKind, Kinds, Observed};
use mudeck_model::secret::holds_secret;
use mudeck_model::text::fit;
use mudeck_model::{
    Action, Address, Change, Choices, Deploy, DeployId, Order, Part, RefusalCause, RunKind, Step,
    Subject, expr, tags,
};
use mudeck_provider::Pins;
use mudeck_provider::adoption::{Inventory, Object, Written};
use mudeck_store::Revision;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::check::compile_input;
use super::pending::{Pending, Proposal};
use super::propose::idle_ledger;
use crate::Backend;

/// Each round can only uncover what the last one's pins hid; real baskets take two or three.
pub(super) const MOST_ROUNDS: usize = 8;

pub struct Takeover<'a> {
    pub inventory: &'a Inventory,
    pub written: &'a Written,
    /// Where the basket's files are.
    pub folder: &'a Path,
    pub name: String,
    pub inputs: Inputs,
    /// The deploy that an earlier adoption made.
    pub id: Option<DeployId>,
    /// The plan will be run. If not, it only shows how a new deploy of the basket would differ.
    pub will_run: bool,
}

pub(super) fn edit(choices: &mut Choices, address: &Address, change: impl FnOnce(&mut Pins)) {
    let stored = choices.entry(Pins::key(address)).or_insert(json!({}));
    let mut pins = Pins::deserialize(&*stored).unwrap_or_default();
    pins.has_stable_digests = true;
    change(&mut pins);
    *stored = json!(pins);
}

/// With `yields_to_keys`, a `Name` tag that the basket writes outranks the object's.
pub(super) fn keep_name(choices: &mut Choices, part: &Address, of: &Object, yields_to_keys: bool) {
    edit(choices, part, |pins| {
        pins.name = Some(of.name.clone()).filter(|name| !name.is_empty());
        pins.name_tag = of.seen.tag(tags::NAME).map(str::to_owned);
        pins.yields_to_keys = yields_to_keys;
    });
}

pub(super) fn brief(value: &Json) -> String {
    fit(&value.to_string(), 70).into_owned()
}

/// How a new deploy would differ in one field.
fn differences_of(change: &Change) -> Vec<String> {
    let Change { field, from, to, .. } = change;
    if change.is_unknown {
        return vec![format!(
            "{field} is {}, and a new deploy would have one of its own",
            brief(from)
        )];
    }
    differences(field, from, to)
}

/// The innermost fields that differ.
fn differences(field: &str, have: &Json, want: &Json) -> Vec<String> {
    match (have, want) {
        _ if have == want => Vec::new(),
        (Json::Object(own), Json::Object(other))
            if own.keys().eq(other.keys()) && !own.contains_key("Statement") =>
        {
            own.iter()
                .flat_map(|(key, value)| differences(&format!("{field}.{key}"), value, &other[key]))
                .collect()
        }
        _ => {
            vec![format!("{field} is {}, and a new deploy would have {}", brief(have), brief(want))]
        }
    }
}

impl Takeover<'_> {
    /// The plan, and a note for each way in which a new deploy of the basket would differ.
    pub async fn plan(&self, backend: &Backend) -> Result<(Proposal, Vec<String>)> {
        let files = SavedFiles {
            main: self.name.clone(),
            folders: vec![self.folder.into()],
            texts: [(self.name.clone(), self.written.text.as_str().into())].into(),
        };
        let revision = Revision { files, inputs: self.inputs.clone(), ..Revision::default() };
        let (mut choices, mut found, mut notes) =
            (self.written.choices.clone(), BTreeMap::<Address, Observed>::new(), Vec::new());
        for (address, object) in self
            .written
            .claims
            .iter()
            .map(|(address, index)| (address, &self.inventory.objects[*index]))
        {
            keep_name(&mut choices, address, object, false);
            found.insert(address.clone(), object.seen.clone());
        }
        let drawn = compile_input(backend, &revision, Choices::new()).await.1.deploy;
        let tagged_as = found
            .values()
            .find_map(|seen| seen.tag(tags::DEPLOY))
            .filter(|_| !self.will_run)
            .map(DeployId::from_stored);
        let id = self.id.clone().unwrap_or_else(|| {
            DeployId::generate(&drawn.appname, &drawn.environment, &*backend.access.system)
        });
        let ledger = idle_ledger(backend, &id).await?;
        let deploy = match ledger.seq {
            0 if self.will_run => backend.new_deploy(id, drawn).await?,
            0 => Deploy { id: tagged_as.unwrap_or(id), ..drawn },
            _ => ledger.deploy.clone(),
        };
        let mut proposal = Proposal::default();
        for _ in 0..MOST_ROUNDS {
            let (_, mut input) = compile_input(backend, &revision, choices.clone()).await;
            (input.deploy, input.expires) = (deploy.clone(), ledger.run.approval.expires);
            let kind = if ledger.seq == 0 { RunKind::Deploy } else { RunKind::Groom };
            let pending = Pending {
                kind,
                revision: revision.clone(),
                ledger: ledger.clone(),
                found: found.clone(),
                ..Pending::default()
            };
            proposal = pending.plan(backend, &mut input).await?;
            choices.extend(proposal.order.approval.choices.clone());
            if !pin(backend, &proposal.order, &found, &mut choices, &mut notes) {
                break;
            }
        }
        let plan = &mut proposal.order.approval.plan;
        let does_more = |step: &&Step| {
            step.action.writes()
                && (!matches!(step.action, Action::Update | Action::LetGo)
                    || step.changes.iter().any(|change| !is_tag(change)))
        };
        for row in
            plan.steps.iter().filter(does_more).map(|step| step.row.clone()).collect::<Vec<_>>()
        {
            plan.refuse(
                RefusalCause::NotAdoptable,
                format!(
                    "{row} cannot be taken as it is; leave it out with --types, --pattern or --tag"
                ),
            );
        }
        Ok((proposal, notes))
    }
}

fn is_tag(change: &Change) -> bool {
    change.subject == Subject::Tag
}

/// The fields of a part that hold a secret. Those are never pinned, since pins are journalled.
pub(super) fn secret_fields(kind: &dyn AnyKind, part: &Part) -> Vec<String> {
    let (expr::Resolved::Known(want) | expr::Resolved::Unknown { shown: want, .. }) =
        expr::resolve(&part.want, &|_, _| None);
    let marked = kind.normalise(&want).unwrap_or_default();
    let fields = marked.as_object().into_iter().flatten();
    fields.filter(|(_, value)| holds_secret(value)).map(|(field, _)| field.clone()).collect()
}

/// Pins what the plan would change or make. False if there was nothing new to pin.
fn pin(
    backend: &Backend,
    order: &Order,
    found: &BTreeMap<Address, Observed>,
    choices: &mut Choices,
    notes: &mut Vec<String>,
) -> bool {
    let before = choices.clone();
    let steps: BTreeMap<_, _> = order
        .approval
        .plan
        .steps
        .iter()
        .filter(|step| step.token.is_none())
        .map(|step| (&step.row, step))
        .collect();
    let planned = || {
        order.parts.iter().filter_map(|part| {
            Some((part, *steps.get(&part.address)?, backend.catalogue.kind(&part.kind)?))
        })
    };
    // An entry can seem missing only because what it is in seems to need replacing.
    let is_unsettled = planned().any(|(_, step, _)| {
        step.action != Action::Create
            && step
                .changes
                .iter()
                .any(|change| change.subject == Subject::Setting && !change.is_unknown)
    });
    let is_missing = |part: &Part, step: &Step, is_tagged: bool| {
        step.action == Action::Create
            && (!is_unsettled || is_tagged && !found.contains_key(&part.address))
    };
    let absent: BTreeSet<_> = planned()
        .filter(|(part, step, kind)| is_missing(part, step, kind.info().is_tagged()))
        .map(|(part, ..)| &part.address)
        .collect();
    for (part, step, kind) in planned() {
        if absent.contains(&part.address) {
            edit(choices, &part.address, |pins| {
                (pins.absent_as, pins.fields) = (Some(Pins::digest(&part.want)), BTreeMap::new())
            });
            notes.extend(part.parent.as_ref().is_none_or(|parent| !absent.contains(parent)).then(
                || {
                    format!(
                        "{}: a new deploy would also make this {}",
                        part.address,
                        kind.info().noun
                    )
                },
            ));
            continue;
        }
        let secret = secret_fields(kind, part);
        let names_absent =
            |value: &Json| expr::sources(value).iter().any(|source| absent.contains(source));
        for (field, asked) in
            part.want.as_object().into_iter().flatten().filter(|(field, _)| !secret.contains(field))
        {
            let change = step
                .changes
                .iter()
                .find(|change| change.field == *field && step.action != Action::Create);
            let have = match change {
                Some(change) if !change.is_unknown || names_absent(asked) => change.from.clone(),
                None if names_absent(asked) && step.action != Action::Create => {
                    if asked.is_array() { json!([]) } else { json!("") }
                }
                _ => continue,
            };
            notes.extend(
                change
                    .iter()
                    .flat_map(|change| differences_of(change))
                    .map(|note| format!("{}: {note}", part.address)),
            );
            edit(choices, &part.address, |pins| {
                _ = pins.fields.entry(field.clone()).or_insert((Pins::digest(asked), have))
            });
        }
    }
    *choices != before
}
