//! Orders the steps that change what is behind a balancer, so that it keeps a healthy target, and
//! warns where it cannot.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use mudeck_model::graph::{drop_cyclic_edges, edges, in_order};
use mudeck_model::text::brief;
use mudeck_model::{
    Action, Address, CautionKind, Ledger, Plan, Power, Record, RefusalCause, Step, Turn,
};

use crate::{Context, Fault, Result, Session, Traffic};

const LEAVES_NONE: &str = "its balancer is left with no healthy target";

/// The parent of each part that is an entry.
pub type Parents<'a> = BTreeMap<&'a Address, &'a Address>;
/// What is wanted of each target. A setting that is not known yet is left out.
pub type Settings = BTreeMap<Address, serde_json::Value>;

/// What a plan does to one target.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// A new one is registered, or one that had left is put back.
    Joins,
    /// It is left as it is, and has yet to show that its last change was good.
    Unproven,
    /// Its successor is registered before it is drained.
    Replaced,
    /// It is drained before its successor can be made.
    DeletedFirst,
    /// It is drained, and put back once its parent has been changed.
    Interrupted,
    /// It goes, or stops, and nothing takes its place in the same group.
    Leaves,
}

/// One target that a plan changes. Steps are given by their indexes.
struct Mover<'a> {
    /// None for a target that has never been there.
    record: Option<&'a Record>,
    fate: Fate,
    traffic: Traffic,
    /// The step that ends when the target is healthy, or else that takes it away.
    lead: usize,
    /// Every step that has to wait for the batch before this one.
    steps: Vec<usize>,
}

struct Release<'a> {
    session: &'a Arc<Session>,
    ledger: &'a Ledger,
    steps: &'a [Step],
    /// The steps that write, by the address of the part or the record that each is about.
    writes: BTreeMap<&'a Address, Vec<usize>>,
    /// The same for the steps that interrupt a service, by the address of what serves.
    interruptions: BTreeMap<&'a Address, usize>,
}

/// Only a plan that changes a target, or its parent, makes any call.
pub async fn arrange(
    session: &Arc<Session>,
    ledger: &Ledger,
    parents: &Parents<'_>,
    settings: &Settings,
    plan: &mut Plan,
) -> Result<()> {
    let steps = plan.steps.clone();
    let release = Release::new(session, ledger, &steps);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for found in release.movers(parents, settings).await {
        match found {
            Ok(mover) => groups.entry(mover.traffic.group.clone()).or_default().push(mover),
            Err(Fault::Stopped) => return Err(Fault::Stopped),
            Err(fault) => {
                let message = format!("could not read a balancer's health: {fault}");
                plan.refuse(RefusalCause::Unreadable, message);
            }
        }
    }
    if groups.is_empty() {
        return Ok(());
    }
    let required = edges(steps.iter().map(|step| (&step.row, &step.after)));
    let mut position = vec![0; steps.len()];
    in_order(&required).into_iter().enumerate().for_each(|(place, step)| position[step] = place);
    let mut waits = vec![Vec::new(); steps.len()];
    for (group, mut movers) in groups {
        // The same order in every group, and one that the steps' own dependencies allow.
        movers.sort_by_key(|mover| (mover.fate == Fate::Leaves, position[mover.lead]));
        if !release.ends(&group) {
            release.arrange_group(&movers, parents, &mut plan.steps, &mut waits);
        }
    }
    drop_cyclic_edges(&required, &mut waits);
    for (step, earlier) in plan.steps.iter_mut().zip(waits) {
        let earlier: BTreeSet<_> = earlier.into_iter().map(|index| &steps[index].row).collect();
        step.after.extend(earlier.into_iter().cloned());
    }
    Ok(())
}

impl<'a> Release<'a> {
    fn new(session: &'a Arc<Session>, ledger: &'a Ledger, steps: &'a [Step]) -> Self {
        let interrupts_source =
            |step: &Step| session.kind(&step.kind).is_ok_and(|it| it.info().interrupts.is_some());
        let (mut writes, mut interruptions) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.action.writes()) {
            let record = step.token.as_ref().and_then(|token| ledger.record(token));
            let address = record.map_or(&step.row, |record| &record.address);
            writes.entry(address).or_default().push(index);
            let warns = step.cautions.iter().any(|it| it.kind == CautionKind::Interrupts);
            match step.action {
                Action::Update if warns || step.power.is_some_and(|it| it != Power::Start) => {
                    interruptions.insert(address, index);
                }
                // Making it interrupts what it is made from.
                Action::Create | Action::Replace if warns && interrupts_source(step) => {
                    step.after.iter().for_each(|it| _ = interruptions.entry(it).or_insert(index));
                }
                _ => {}
            }
        }
        Self { session, ledger, steps, writes, interruptions }
    }

    fn writes_to(&self, address: &Address) -> impl Iterator<Item = usize> + use<'_, 'a> {
        self.writes.get(address).into_iter().flatten().copied()
    }

    /// The step that makes an object for this address, if there is one.
    fn maker_of(&self, address: &Address) -> Option<usize> {
        self.writes_to(address).find(|index| self.steps[*index].token.is_none())
    }

    fn deleter_of(&self, record: &Record) -> Option<usize> {
        self.writes_to(&record.address).find(|index| {
            let step = &self.steps[*index];
            step.action.deletes() && step.token.as_ref() == Some(&record.token)
        })
    }

    /// Whether the plan deletes the group, and keeps nothing of its resource.
    fn ends(&self, group: &str) -> bool {
        let own = self.ledger.present().find(|record| record.id() == Some(group));
        let main = own.and_then(|own| self.ledger.current(&own.resource));
        main.is_some_and(|it| self.deleter_of(it).is_some() && self.maker_of(&it.address).is_none())
    }

    async fn movers(&self, parents: &Parents<'_>, settings: &Settings) -> Vec<Result<Mover<'a>>> {
        let is_target = |kind| self.session.kind(kind).is_ok_and(|kind| kind.info().is_target);
        let recorded = self.ledger.present().filter(|it| it.is_current() && is_target(&it.kind));
        let mut movers: Vec<_> = recorded.filter_map(|record| self.mover_of(record)).collect();
        for (lead, step) in self.steps.iter().enumerate() {
            let is_new = step.action == Action::Create && self.ledger.current(&step.row).is_none();
            if is_new && is_target(&step.kind) {
                let (record, traffic, steps) = Default::default();
                movers.push(Mover { record, fate: Fate::Joins, traffic, lead, steps });
            }
        }
        if movers.iter().all(|mover| self.is_new(mover, parents)) {
            return Vec::new();
        }
        movers.extend(self.unproven());
        let reads = movers.into_iter().map(|mover| self.with_traffic(mover, settings));
        join_all(reads.collect::<Vec<_>>())
            .await
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }

    /// The targets that the last release changed and was cut off before it saw healthy. This plan
    /// has nothing left to change in them, but must not go on as if they had passed.
    fn unproven(&self) -> Vec<Mover<'a>> {
        let ledger = self.ledger;
        let last = ledger.run.approval.plan.steps.iter().filter(|step| !ledger.has_finished(step));
        let turns = last.filter_map(|step| Some((step, step.turn.as_ref()?)));
        let mut addresses = BTreeSet::new();
        for (step, turn) in turns.filter(|(_, turn)| !turn.is_lenient) {
            let drained = turn.targets.iter().filter_map(|token| ledger.record(token));
            addresses.extend(drained.map(|record| &record.address));
            addresses.extend(turn.targets.is_empty().then_some(&step.row));
        }
        let as_mover = |(lead, step): (usize, &Step)| {
            let record = ledger.current(&step.row).filter(|it| self.mover_of(it).is_none())?;
            let (traffic, steps) = Default::default();
            Some(Mover { record: Some(record), fate: Fate::Unproven, traffic, lead, steps })
        };
        let steps = self.steps.iter().enumerate();
        steps.filter(|(_, step)| addresses.contains(&step.row)).filter_map(as_mover).collect()
    }

    /// Whether its parent is new too. Such a target takes nothing away, so by itself it is not
    /// waited for. Any other that joins may have failed in an earlier release.
    fn is_new(&self, mover: &Mover, parents: &Parents) -> bool {
        let parent = parents.get(&self.steps[mover.lead].row);
        mover.record.is_none() && parent.is_none_or(|it| self.ledger.current(it).is_none())
    }

    /// None if the plan leaves it alone.
    fn mover_of(&self, record: &'a Record) -> Option<Mover<'a>> {
        let parent = &self.ledger.record(record.parent.as_ref()?)?.address;
        let (maker, deleter) = (self.maker_of(&record.address), self.deleter_of(record));
        let (fate, lead) = match (maker, deleter, self.interruptions.get(parent)) {
            (Some(maker), Some(deleter), _) if self.steps[deleter].action == Action::Delete => {
                (Fate::DeletedFirst, maker)
            }
            (Some(maker), Some(_), _) => (Fate::Replaced, maker),
            (Some(maker), None, _) => (Fate::Joins, maker),
            (None, Some(deleter), _) => (Fate::Leaves, deleter),
            (None, None, Some(&step)) if self.steps[step].power == Some(Power::Stop) => {
                (Fate::Leaves, step)
            }
            (None, None, Some(&step)) => (Fate::Interrupted, step),
            (None, None, None) => return None,
        };
        let own = self.writes_to(&record.address).chain([lead]);
        let steps = own.chain(self.writes_to(parent)).collect();
        Some(Mover { record: Some(record), fate, traffic: Traffic::default(), lead, steps })
    }

    /// None for a newcomer to a group that is new too, and for a target that has proved itself.
    async fn with_traffic(
        &self,
        mut mover: Mover<'a>,
        settings: &Settings,
    ) -> Result<Option<Mover<'a>>> {
        let lead = &self.steps[mover.lead];
        let mut neighbours = lead.after.iter().filter_map(|address| self.ledger.current(address));
        let Some(site) = mover.record.or_else(|| neighbours.next()).map(|record| &record.site)
        else {
            return Ok(None);
        };
        let (kind, address) =
            mover.record.map_or((&lead.kind, &lead.row), |it| (&it.kind, &it.address));
        let (kind, cx) = (self.session.kind(kind)?, Context::query(self.session, site));
        let wanted = match settings.get(address) {
            Some(wanted) => Some(kind.traffic(&cx, wanted).await?),
            None => None,
        };
        let Some(record) = mover.record else {
            return Ok(wanted.map(|traffic| Mover { traffic, ..mover }));
        };
        mover.traffic = kind.traffic(&cx, &record.want).await?;
        if mover.fate == Fate::Unproven && mover.traffic.complaint.is_none() {
            return Ok(None);
        }
        if let Some(wanted) = wanted {
            mover.traffic.rollout = wanted.rollout;
            // Another group has health only once the balancer has turned to it.
            if wanted.group != mover.traffic.group {
                (mover.fate, mover.steps) = (Fate::Leaves, Vec::new());
            }
        }
        Ok(Some(mover))
    }

    fn arrange_group(
        &self,
        movers: &[Mover],
        parents: &Parents,
        steps: &mut [Step],
        waits: &mut [Vec<usize>],
    ) {
        let (serving, idle): (Vec<_>, Vec<_>) =
            movers.iter().partition(|it| it.traffic.own > 0 && it.fate != Fate::Unproven);
        let mut healthy = movers.iter().map(|it| it.traffic.healthy).max().unwrap_or_default();
        // While nothing serves there is nothing to protect, and a fix must not be held up.
        if healthy == 0 {
            return;
        }
        let batch = movers.iter().filter_map(|mover| mover.traffic.rollout.batch).min();
        let Some(size) = batch else { return warn_if_all_go(&serving, healthy, steps) };
        let mut earlier = Vec::new();
        for mover in idle.into_iter().filter(|mover| mover.fate != Fate::Leaves) {
            let is_required = matches!(mover.fate, Fate::Joins | Fate::Unproven);
            if serving.is_empty() && (mover.fate != Fate::Joins || self.is_new(mover, parents)) {
                continue;
            }
            let turn = self.give_turn(mover, parents, steps, waits);
            turn.is_lenient |= !is_required;
            healthy += usize::from(is_required);
            earlier.push(mover.lead);
        }
        let batches: Vec<_> = serving.chunks(size).collect();
        for (number, batch) in (1..).zip(&batches) {
            let is_taken_out = |mover: &&&Mover| mover.fate != Fate::Replaced;
            let taken: usize = batch.iter().filter(is_taken_out).map(|it| it.traffic.own).sum();
            for mover in *batch {
                mover.steps.iter().for_each(|step| waits[*step].extend(&earlier));
                if taken >= healthy {
                    warn(&mut steps[mover.lead]);
                }
                if mover.fate == Fate::Leaves {
                    continue;
                }
                let turn = self.give_turn(mover, parents, steps, waits);
                turn.may_be_last |= taken >= healthy;
                let (words, timeout) = (mover.fate.in_words(), brief(turn.patience()));
                let note = format!("batch {number} of {}: {words} within {timeout}", batches.len());
                if !steps[mover.lead].cautions.iter().any(|caution| caution.text == note) {
                    steps[mover.lead].note(note);
                }
            }
            let leaving = batch.iter().filter(|mover| mover.fate == Fate::Leaves);
            healthy = healthy.saturating_sub(leaving.map(|mover| mover.traffic.own).sum());
            let drains = batch.iter().filter_map(|mover| self.deleter_of(mover.record?));
            earlier = batch.iter().map(|mover| mover.lead).chain(drains).collect();
        }
    }

    fn give_turn<'s>(
        &self,
        mover: &Mover,
        parents: &Parents,
        steps: &'s mut [Step],
        waits: &mut [Vec<usize>],
    ) -> &'s mut Turn {
        // Its time begins once its parent has been set up, as by its grooming.
        let parent = parents.get(&self.steps[mover.lead].row);
        let beside = parents.iter().filter(|(_, other)| Some(*other) == parent);
        let setting_up = beside.filter_map(|(address, _)| self.maker_of(address)).filter(|it| {
            self.session.kind(&self.steps[*it].kind).is_ok_and(|kind| !kind.info().is_target)
        });
        if mover.fate != Fate::Interrupted {
            waits[mover.lead].extend(setting_up);
        }
        let turn = steps[mover.lead].turn.get_or_insert_default();
        turn.timeout = turn.timeout.max(mover.traffic.rollout.timeout);
        let drained = mover.record.filter(|_| mover.fate == Fate::Interrupted);
        turn.targets.extend(drained.map(|record| record.token.clone()));
        turn
    }
}

impl Fate {
    fn in_words(self) -> &'static str {
        match self {
            Self::Replaced => "the old one is drained only if this one is healthy",
            Self::Interrupted => "it is drained first, and must be healthy again",
            _ => "it must be healthy",
        }
    }
}

fn warn(step: &mut Step) {
    let caution = CautionKind::Interrupts.says(LEAVES_NONE);
    if !step.cautions.contains(&caution) {
        step.cautions.push(caution);
    }
}

/// For a release that waits for nothing.
fn warn_if_all_go(serving: &[&Mover], healthy: usize, steps: &mut [Step]) {
    if serving.iter().map(|mover| mover.traffic.own).sum::<usize>() >= healthy {
        serving.iter().for_each(|mover| warn(&mut steps[mover.lead]));
    }
}
