//! The plan that takes adopted resources under management, and changes nothing but their tags.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::check::compile_input;
use super::pending::{Pending, Proposal};
use super::propose::idle_ledger;
use mudeck_basket::{Inputs, SavedFiles};
use mudeck_engine::{Access, Observed};
use mudeck_model::{Action, Change, Choices, Deploy, Order, RunKind, Step, reference, tags};
use mudeck_provider::Pins;
use mudeck_provider::adoption::{Inventory, Written};
use mudeck_store::{Revision, host_name, user_name};
use mudeck_model::text::{fingerprint, fit};

/// Each round can only uncover what the last one's pins hid; real baskets take two or three.
const MOST_ROUNDS: usize = 8;

pub struct Takeover<'a> {
    pub inventory: &'a Inventory,
    pub written: &'a Written,
    /// Where the basket's files are.
    pub folder: &'a Path,
    pub name: String,
    pub inputs: Inputs,
    /// The deploy that an earlier adoption made.
    pub id: Option<String>,
    /// Without it, what belongs to a deploy already is compared all the same.
    pub is_meant: bool,
}

fn edit(choices: &mut Choices, address: &str, change: impl FnOnce(&mut Pins)) {
    let stored = choices.entry(Pins::key(address)).or_insert(json!({}));
    let mut pins = Pins::deserialize(&*stored).unwrap_or_default();
    change(&mut pins);
    *stored = json!(pins);
}

fn brief(value: &Json) -> String {
    if expr::is_unknown(value) {
        "one of its own".into()
    } else {
        fit(&value.to_string(), 70).into_owned()
    }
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
    pub async fn plan(&self, access: &Access) -> Result<(Proposal, Vec<String>)> {
        let files = SavedFiles {
            main: self.name.clone(),
            folders: vec![self.folder.into()],
            texts: [(self.name.clone(), self.written.text.as_str().into())].into(),
        };
        let revision = Revision { files, inputs: self.inputs.clone(), is_sealed: false };
        let (mut choices, mut found, mut notes) =
            (self.written.choices.clone(), BTreeMap::<String, Observed>::new(), Vec::new());
        for (address, object) in self
            .written
            .claims
            .iter()
            .map(|(address, index)| (address, &self.inventory.objects[*index]))
        {
            edit(&mut choices, address, |pins| {
                pins.name = Some(object.name.clone()).filter(|name| !name.is_empty());
                pins.name_tag = object.seen.tag(tags::NAME).map(str::to_owned);
            });
            found.insert(address.clone(), object.seen.clone());
        }
        let drawn = compile_input(&revision, Choices::new()).await.1.deploy;
        let tagged_as = found
            .values()
            .find_map(|seen| seen.tag(tags::DEPLOY))
            .filter(|_| !self.is_meant)
            .map(str::to_owned);
        let id =
            self.id.clone().unwrap_or_else(|| Deploy::draw_id(&drawn.appname, &drawn.environment));
        let ledger = idle_ledger(&access.home.deploy(&id))?;
        let deploy = match ledger.seq {
            0 if self.is_meant => Deploy {
                id,
                owner: access.home.owner()?,
                created_by: user_name(),
                host: host_name(),
                ..drawn
            },
            0 => Deploy { id: tagged_as.unwrap_or(id), ..drawn },
            _ => ledger.deploy.clone(),
        };
        let mut proposal = Proposal::default();
        for _ in 0..MOST_ROUNDS {
            let (_, mut input) = compile_input(&revision, choices.clone()).await;
            (input.deploy, input.expires) = (deploy.clone(), ledger.run.approval.expires);
            let kind = if ledger.seq == 0 { RunKind::Deploy } else { RunKind::Groom };
            let pending = Pending {
                kind,
                revision: revision.clone(),
                ledger: ledger.clone(),
                found: found.clone(),
                ..Pending::default()
            };
            proposal = pending.plan(access, input).await?;
            choices.extend(proposal.order.approval.choices.clone());
            if !pin(access, &proposal.order, &found, &mut choices, &mut notes) {
                break;
            }
        }
        let plan = &mut proposal.order.approval.plan;
        let does_more = |step: &&Step| {
            step.action.writes()
                && (step.action != Action::Update
                    || step.changes.iter().any(|change| !is_tag(change)))
        };
        for row in
            plan.steps.iter().filter(does_more).map(|step| step.row.clone()).collect::<Vec<_>>()
        {
            plan.refuse(format!(
                "{row} cannot be taken as it is; leave it out with --types, --pattern or --tag"
            ));
        }
        Ok((proposal, notes))
    }
}

fn is_tag(change: &Change) -> bool {
    change.field.starts_with("tag ")
}

/// Pins what the plan would change or make. False if there was nothing new to pin.
fn pin(
    access: &Access,
    order: &Order,
    found: &BTreeMap<String, Observed>,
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
            Some((part, *steps.get(&part.address)?, (access.kinds)(&part.kind)?.info()))
        })
    };
    // An entry can seem missing only because what it is in seems to need replacing.
    let is_unsettled = planned().any(|(_, step, _)| {
        step.action != Action::Create
            && step.changes.iter().any(|change| {
                !is_tag(change)
                    && !expr::is_unknown(&change.to)
                    && !change.from.to_string().contains("(hidden ")
            })
    });
    let is_missing = |part: &mudeck_model::Part, step: &Step, is_tagged: bool| {
        step.action == Action::Create
            && (!is_unsettled || is_tagged && !found.contains_key(&part.address))
    };
    let absent: BTreeSet<_> = planned()
        .filter(|(part, step, traits)| is_missing(part, step, traits.is_tagged()))
        .map(|(part, ..)| part.address.as_str())
        .collect();
    for (part, step, traits) in planned() {
        if absent.contains(&*part.address) {
            edit(choices, &part.address, |pins| {
                (pins.absent_as, pins.fields) = (Some(Pins::digest(&part.want)), BTreeMap::new())
            });
            notes.extend(
                part.parent.as_ref().is_none_or(|parent| !absent.contains(&**parent)).then(|| {
                    format!("{}: a new deploy would also make this {}", part.address, traits.noun)
                }),
            );
            continue;
        }
        let names_absent =
            |value: &Json| expr::sources(value).iter().any(|source| absent.contains(source));
        for (field, asked) in part
            .want
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, _)| !traits.secret.contains(&field.as_str()))
        {
            let change = step
                .changes
                .iter()
                .find(|change| change.field == *field && step.action != Action::Create);
            let have = match change {
                Some(change) if !expr::is_unknown(&change.to) || names_absent(asked) => {
                    change.from.clone()
                }
                None if names_absent(asked) && step.action != Action::Create => json!(""),
                _ => continue,
            };
            notes.extend(
                change
                    .iter()
                    .flat_map(|change| differences(field, &change.from, &change.to))
                    .map(|note| format!("{}: {note}", part.address)),
            );
            edit(choices, &part.address, |pins| {
                _ = pins.fields.entry(field.clone()).or_insert((Pins::digest(asked), have))
            });
        }
    }
    *choices != before
}

/// The resources as they may be stored and shown, for telling later what has changed.
pub fn baseline(written: &Written, files: &BTreeMap<String, Vec<u8>>) -> BTreeMap<String, Json> {
    fn conceal(key: &str, value: &Json, files: &BTreeMap<String, Vec<u8>>) -> Json {
        match value {
            _ if ["environment_variable", "parameters", "populate"].contains(&key)
                && *value != json!([])
                && !value.is_null() =>
            {
                format!("(hidden {})", fingerprint(value.to_string())).into()
            }
            Json::String(path) => files.get(path).map_or(value.clone(), |content| {
                format!("{path} ({})", fingerprint(content)).into()
            }),
            Json::Object(map) => {
                map.iter().map(|(key, item)| (key.clone(), conceal(key, item, files))).collect()
            }
            other => other.clone(),
        }
    }
    written
        .resources
        .iter()
        .map(|(address, keys)| (address.clone(), conceal("", keys, files)))
        .collect()
}

/// What has been added, removed and changed, as the steps of a plan.
pub fn compare(before: &BTreeMap<String, Json>, now: &BTreeMap<String, Json>) -> Vec<Step> {
    let step = |address: &String| {
        let (old, new) = (before.get(address), now.get(address));
        let keys: std::collections::BTreeSet<_> = old
            .zip(new)
            .into_iter()
            .flat_map(|(old, new)| [old, new])
            .filter_map(Json::as_object)
            .flat_map(|map| map.keys())
            .collect();
        let change = |key: &String| {
            Some(Change {
                field: key.clone(),
                from: old?[key].clone(),
                to: new?[key].clone(),
                ..Change::default()
            })
            .filter(|change| change.from != change.to)
        };
        let changes: Vec<_> = keys.into_iter().filter_map(change).collect();
        let action = match (old, new) {
            (None, _) => Action::Create,
            (_, None) => Action::Delete,
            _ if changes.is_empty() => return None,
            _ => Action::Update,
        };
        Some(Step {
            row: address.clone(),
            resource: address.clone(),
            action,
            changes,
            ..Step::default()
        })
    };
    before
        .keys()
        .chain(now.keys())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .filter_map(step)
        .collect()
}
