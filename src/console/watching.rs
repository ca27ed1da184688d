//! Decides what is polled: only what is on screen, and only while somebody is there.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use mudeck_app::queries::metrics::{self, Chart};
use mudeck_app::report::Tone;
use mudeck_app::status::{Resource, Sighting, Status};
use mudeck_engine::Kinds;
use mudeck_model::clock::{minutes, seconds};
use mudeck_model::{DeployId, Drift};

use super::app::{App, Mode, Pane};
use super::messages::{Charts, Effect, Outbox, Schedule, Ticket};
use super::panes::arrangement::Family;
use super::panes::detail::Tab;
use super::panes::vitals::SPARKLINE_RANGE;

const HEALTH_OF_SELECTED: Duration = seconds(15);
const HEALTH_OF_OTHERS: Duration = minutes(2);
const DRIFT: Duration = minutes(5);

/// The latest run, and whether it is going on. All that was polled is stale once it changes.
type Stage = (u32, bool);

fn stage(status: &Status) -> Stage {
    (status.ledger.run.run, status.is_live())
}

#[derive(Default)]
pub struct Watching {
    /// No key or click has come for a long time.
    pub is_idle: bool,
    /// Each with whether its deploy was the selected one.
    surveys: BTreeMap<DeployId, (Ticket, Stage, bool)>,
    /// Each with the number of its journal's last entry at the time.
    billed: BTreeMap<DeployId, (Ticket, u64)>,
    runs_listed: Option<(DeployId, Stage)>,
    charts: Vec<Charts>,
    is_yielding: bool,
}

impl Watching {
    fn stop_surveys(
        &mut self,
        outbox: &mut Outbox,
        is_over: impl Fn(&DeployId, Stage, bool) -> bool,
    ) {
        self.surveys.retain(|id, (ticket, stage, is_selected)| {
            let ends = is_over(id, *stage, *is_selected);
            if ends {
                outbox.send(Effect::Stop(*ticket));
            }
            !ends
        });
    }
}

impl App {
    /// Starts and stops polling to suit the frame that has just been drawn.
    pub fn watch(&mut self) {
        if self.mode == Mode::Replay {
            return;
        }
        let is_any_running = self.is_ticking();
        if std::mem::replace(&mut self.watching.is_yielding, is_any_running) != is_any_running {
            self.outbox.send(Effect::YieldToRuns(is_any_running));
        }
        let shown = if self.watching.is_idle { BTreeSet::new() } else { self.deploys_on_screen() };
        self.watch_health(&shown);
        self.watch_costs(&shown);
        self.watch_metrics(&shown);
    }

    fn height_of(&self, pane: Pane) -> usize {
        let area = self.areas.iter().find(|(own, _)| *own == pane);
        area.map_or(0, |(_, area)| area.height.into())
    }

    /// One that was found by its tags has no records to go by.
    fn deploys_on_screen(&self) -> BTreeSet<DeployId> {
        let nodes = self.tree.on_screen(self.height_of(Pane::Tree)).chain(self.tree.selected());
        let ids = BTreeSet::from_iter(nodes.map(|node| &node.deploy));
        let is_known = |id: &&DeployId| self.deploys.get(*id).is_some_and(|it| it.whose.is_none());
        ids.into_iter().filter(is_known).cloned().collect()
    }

    fn watch_health(&mut self, shown: &BTreeSet<DeployId>) {
        let selected = self.tree.selected().map(|node| &node.deploy);
        let wanted = |id: &DeployId| {
            let status = self.deploys.get(id).filter(|it| !it.ledger.cleanup_begun)?;
            shown.contains(id).then(|| (stage(status), selected == Some(id)))
        };
        let is_over = |id: &DeployId, stage, is_selected| wanted(id) != Some((stage, is_selected));
        self.watching.stop_surveys(&mut self.outbox, is_over);
        for id in shown {
            let is_new = !self.watching.surveys.contains_key(id);
            let Some((stage, is_selected)) = wanted(id).filter(|_| is_new) else { continue };
            let status = &self.deploys[id];
            let mut kinds =
                status.rows.values().filter_map(|it| self.catalogue.kind(&it.step.kind));
            let rest = if is_selected { HEALTH_OF_SELECTED } else { HEALTH_OF_OTHERS };
            let schedule = Schedule {
                health: kinds.any(|kind| kind.info().reports_health).then_some(rest),
                drift: (is_selected && !status.is_live()).then_some(DRIFT),
            };
            let ticket = self.outbox.ask(|ticket| Effect::Survey(ticket, id.clone(), schedule));
            self.watching.surveys.insert(id.clone(), (ticket, stage, is_selected));
        }
    }

    /// A deploy is billed whenever it comes to rest. A resumed run keeps its number, so this goes
    /// by the journal.
    fn watch_costs(&mut self, shown: &BTreeSet<DeployId>) {
        for id in shown {
            let (status, last) = (&self.deploys[id], self.watching.billed.get(id));
            if status.is_live() || last.is_some_and(|(_, billed)| *billed == status.ledger.seq) {
                continue;
            }
            last.into_iter().for_each(|(ticket, _)| self.outbox.send(Effect::Stop(*ticket)));
            let ticket = self.outbox.ask(|ticket| Effect::Bill(ticket, id.clone()));
            self.watching.billed.insert(id.clone(), (ticket, status.ledger.seq));
        }
    }

    fn watch_metrics(&mut self, shown: &BTreeSet<DeployId>) {
        let mut all = Vec::new();
        for status in shown.iter().map(|id| &self.deploys[id]).filter(|_| self.looks.reads_metrics)
        {
            let (deploy, accounts) = (&status.ledger.deploy, &status.ledger.run.approval.accounts);
            let charts = self.charts_on_screen(status);
            if !charts.is_empty() {
                all.push(Charts { deploy: deploy.clone(), accounts: accounts.clone(), charts });
            }
        }
        if self.watching.charts != all {
            // While nobody is there, the last figures stay.
            if !self.watching.is_idle {
                let keys = all.iter().flat_map(|each| &each.charts).map(Chart::key);
                let keys = BTreeSet::from_iter(keys);
                self.vitals.readings.retain(|key, _| keys.contains(key));
            }
            self.outbox.send(Effect::Measure(all.clone()));
            self.watching.charts = all;
        }
        let charted = self.selection().filter(|_| self.charted_resource().is_some());
        let charted = charted.map(|(node, status)| (node.deploy.clone(), stage(status)));
        if let Some(charted) = charted.filter(|it| self.watching.runs_listed.as_ref() != Some(it)) {
            self.outbox.send(Effect::ListRuns(charted.0.clone()));
            self.watching.runs_listed = Some(charted);
        }
    }

    fn charted_resource(&self) -> Option<Resource<'_>> {
        let is_shown = self.detail.tab == Tab::Metrics && self.height_of(Pane::Detail) > 0;
        let (node, status) = self.selection().filter(|_| is_shown)?;
        status.resource(node.resource.as_ref()?)
    }

    fn charts_on_screen(&self, status: &Status) -> Vec<Chart> {
        if status.ledger.cleanup_begun {
            return Vec::new();
        }
        let nodes = self.tree.on_screen(self.height_of(Pane::Tree));
        let own = nodes.filter(|node| node.deploy == *status.id() && node.row.is_none());
        let resources = own.filter_map(|node| status.resource(node.resource.as_ref()?));
        let sparklines =
            resources.filter_map(|it| metrics::headline(self.catalogue, it, SPARKLINE_RANGE));
        let is_selected = self.tree.selected().is_some_and(|node| node.deploy == *status.id());
        let charted = self.charted_resource().filter(|_| is_selected);
        let charts =
            charted.map(|it| metrics::charts(self.catalogue, status, it, self.vitals.range()));
        sparklines.chain(charts.unwrap_or_default()).collect()
    }

    fn surveyed_by(&mut self, ticket: Ticket) -> Option<&mut Status> {
        let (id, _) = self.watching.surveys.iter().find(|(_, (own, ..))| *own == ticket)?;
        self.changed.insert(id.clone());
        self.deploys.get_mut(id)
    }

    pub(super) fn hear_of_sightings(&mut self, ticket: Ticket, sightings: Vec<Sighting>) {
        let Some(status) = self.surveyed_by(ticket) else { return };
        let mut reshapes = false;
        for sighting in sightings {
            let part = sighting.part.clone();
            let trouble = |status: &Status| status.trouble_of(status.rows.get(&part)?);
            let before = trouble(status);
            reshapes |= status.see(sighting) || trouble(status) != before;
        }
        self.is_tree_stale |= reshapes;
    }

    pub(super) fn hear_of_survey(&mut self, ticket: Ticket) {
        if let Some(status) = self.surveyed_by(ticket) {
            status.is_surveyed = true;
        }
    }

    pub(super) fn refresh(&mut self) {
        let Some(selected) = self.tree.selected().map(|node| node.deploy.clone()) else { return };
        self.watching.stop_surveys(&mut self.outbox, |id, _, _| *id == selected);
        if let Some((_, billed)) = self.watching.billed.get_mut(&selected) {
            *billed = 0;
        }
        self.say(Tone::Busy, format!("Checking {selected}..."));
    }

    pub(super) fn accept_drift(&mut self) {
        let Some((node, status)) = self.selection() else { return };
        let family =
            node.resource.as_ref().and_then(|address| status.resource(address)).map(Family::of);
        let resource = family.and_then(|family| family.all().find(|it| it.has_drifted()));
        let drifts: Vec<(_, Drift)> = (resource.iter().flat_map(|it| it.sightings()))
            .filter_map(|it| {
                Some((it.part.clone(), it.drift().filter(|it| it.is_found())?.clone()))
            })
            .collect();
        let Some(resource) = resource.filter(|_| !drifts.is_empty()) else {
            return self.say(Tone::Warning, "Select a resource that has drifted.");
        };
        self.outbox.send(Effect::Accept(node.deploy.clone(), resource.address.clone(), drifts));
        self.say(Tone::Busy, "Reading it as a basket would write it...");
    }
}
