//! The plan for a cleanup, made from the records alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use mudeck_model::{
    Action, Address, Ledger, Plan, Record, RefusalCause, RunKind, State, Step, Token,
};

use super::removal::{self, Inspection};
use super::{estimate, release, select};
use crate::identity::handles;
use crate::lookup::find;
use crate::{Context, Result, Session};

#[derive(Clone, Debug, Default)]
pub struct CleanupScope {
    pub keep: Vec<String>,
    pub only: Vec<String>,
    /// Whatever needs a resource in `only` goes with it, unless it was kept earlier.
    pub with_users: bool,
    pub unprotect: Vec<String>,
    /// Empty for all.
    pub regions: Vec<String>,
    /// The resources of the types that the operator has named, if any were named.
    pub of_types: Option<BTreeSet<Address>>,
    /// Keep whatever the last order did not make.
    pub is_rollback: bool,
    /// The records that cannot be told from copies, each with the reason.
    pub doubts: BTreeMap<Token, String>,
}

impl CleanupScope {
    /// Whether it may leave out something that a plain cleanup would delete.
    pub fn is_narrowed(&self) -> bool {
        let has_names = [&self.keep, &self.only, &self.regions].iter().any(|it| !it.is_empty());
        has_names || self.of_types.is_some() || self.is_rollback
    }

    /// The resources that `--unprotect` names. It only permits, so a word may name none.
    pub fn unprotected(&self, ledger: &Ledger) -> Vec<Address> {
        let resources = ledger.records().map(|record| &record.resource).collect();
        select(&self.unprotect, &resources, &mut Plan::default()).into_iter().cloned().collect()
    }
}

/// For each of some resources, one that needs it. The roots need themselves.
type Needed<'a> = BTreeMap<&'a Address, &'a Address>;

struct Cleanup<'a> {
    session: &'a Arc<Session>,
    ledger: &'a Ledger,
    scope: &'a CleanupScope,
    only: BTreeSet<&'a Address>,
    /// The records that `--only` names by their cloud ids.
    picked: BTreeSet<&'a Token>,
    /// The regions that were named leave nothing out.
    covers_regions: bool,
    /// What each resource needs directly.
    needs: BTreeMap<&'a Address, Vec<&'a Address>>,
    plan: Plan,
    spared: Vec<Step>,
}

pub async fn cleanup(
    session: &Arc<Session>,
    ledger: &Ledger,
    scope: &CleanupScope,
) -> Result<Plan> {
    let is_in_regions = |record: &Record| {
        scope.regions.contains(&record.site.region) || !record.site.is_in_a_cloud()
    };
    let covers_regions = scope.regions.is_empty() || ledger.present().all(is_in_regions);
    let whole = scope.only.is_empty() && scope.of_types.is_none() && covers_regions;
    let mut plan = Plan { kind: RunKind::Cleanup, whole, ..Plan::default() };
    let resources: BTreeSet<_> = ledger.records().map(|record| &record.resource).collect();
    let with_id = |word: &String| {
        let is_name = resources.iter().any(|resource| resource.matches(word));
        ledger.present().find(|record| !is_name && record.id() == Some(word)).map(|it| &it.token)
    };
    let picked = scope.only.iter().filter_map(with_id).collect();
    let names: Vec<_> = scope.only.iter().filter(|word| with_id(word).is_none()).cloned().collect();
    let [mut keep, mut only] =
        [&scope.keep, &names].map(|names| select(names, &resources, &mut plan));
    if scope.is_rollback {
        let earlier = ledger.present().filter(|record| !ledger.is_made_by_order(&record.token));
        keep.extend(earlier.map(|record| &record.resource));
    }
    // A part that was kept still needs the rest of its resource, such as the network that it is in.
    let holds_resource = |record: &&Record| {
        let needed = record.after.iter().filter_map(|address| ledger.current(address));
        ledger.is_retained(record)
            && needed.filter(|it| it.resource == record.resource).any(|it| !it.retained)
    };
    keep.extend(
        ledger
            .present()
            .filter(|_| scope.only.is_empty())
            .filter(holds_resource)
            .map(|record| &record.resource),
    );
    let (needs, spared) = (direct_needs(session, ledger)?, Vec::new());
    if scope.with_users {
        add_users(ledger, &needs, &mut only);
    }
    let mut cleanup =
        Cleanup { session, ledger, scope, only, picked, covers_regions, needs, plan, spared };

    let kept = cleanup.needed_by(keep.clone());
    let mut going = cleanup.choose(&kept)?;
    if !session.consent.skip_cloud && !scope.is_rollback {
        let gone = ledger.records().filter(|record| {
            matches!(record.state, State::Gone(_))
                && cleanup.is_chosen(record)
                && !kept.contains_key(&record.resource)
        });
        let gone: Vec<_> = gone.collect();
        going.extend(strays(session, ledger, gone.into_iter(), &mut cleanup.plan).await);
    }
    let inspections = removal::inspect(session, ledger, &going).await;
    let mut going: Vec<_> = going.into_iter().zip(inspections).collect();
    let is_kept = |(_, seen): &&(_, Inspection)| seen.is_tagged_kept && scope.only.is_empty();
    let tagged: Vec<_> = going.iter().filter(is_kept).map(|(record, _)| &record.resource).collect();
    if !tagged.is_empty() {
        let kept = cleanup.needed_by(keep.into_iter().chain(tagged));
        cleanup.spared.clear();
        cleanup.choose(&kept)?;
        going.retain(|(record, _)| !kept.contains_key(&record.resource));
    }
    let going = cleanup.spare_what_must_stay(going)?;
    let deletes = cleanup.deletions(&going)?;
    let Cleanup { mut plan, spared, .. } = cleanup;
    // What stays for another reason must still be told from its copy before the deploy is cleaned.
    for doubt in scope.doubts.values() {
        if !plan.notices.iter().any(|notice| notice.contains(doubt)) {
            plan.notices.push(doubt.clone());
        }
    }
    // Records are in the order of their making, so this is an order in which they can go.
    plan.steps = deletes.into_iter().rev().chain(spared).collect();
    if !plan.whole && !session.consent.skip_cloud {
        let (parents, targets) = Default::default();
        release::arrange(session, ledger, &parents, &targets, &mut plan).await?;
    }
    estimate(&mut plan, session).await;
    Ok(plan)
}

/// A resource needs those that its records come after, and those that it names by their handles.
fn direct_needs<'a>(
    session: &Session,
    ledger: &'a Ledger,
) -> Result<BTreeMap<&'a Address, Vec<&'a Address>>> {
    let (mut owners, mut by_handle) = (BTreeMap::new(), BTreeMap::new());
    for record in ledger.present() {
        owners.insert(&record.address, &record.resource);
        let handles = handles(session.kind(&record.kind)?.info(), record);
        by_handle.extend(handles.into_iter().map(|handle| (handle, &record.resource)));
    }
    let mut needs = BTreeMap::<_, Vec<_>>::new();
    for record in ledger.present() {
        let needed = record.after.iter().filter_map(|address| owners.get(address));
        needs.entry(&record.resource).or_default().extend(needed);
    }
    for reliance in &ledger.run.approval.relies_on {
        let needed = by_handle.get(reliance.id.as_str());
        needs.entry(&reliance.resource).or_default().extend(needed);
    }
    Ok(needs)
}

fn add_users<'a>(
    ledger: &Ledger,
    needs: &BTreeMap<&'a Address, Vec<&'a Address>>,
    chosen: &mut BTreeSet<&'a Address>,
) {
    let retained = ledger.present().filter(|record| ledger.is_retained(record));
    let retained: BTreeSet<_> = retained.map(|record| &record.resource).collect();
    let mut users = BTreeMap::<_, Vec<_>>::new();
    for (user, needed) in needs.iter().filter(|(user, _)| !retained.contains(**user)) {
        needed.iter().for_each(|resource| users.entry(*resource).or_default().push(*user));
    }
    let mut stack = Vec::from_iter(chosen.iter().copied());
    while let Some(resource) = stack.pop() {
        let own = users.remove(resource).unwrap_or_default();
        stack.extend(own.into_iter().filter(|user| chosen.insert(user)));
    }
}

impl<'a> Cleanup<'a> {
    fn is_chosen(&self, record: &Record) -> bool {
        let CleanupScope { regions, of_types, only, .. } = self.scope;
        let mut tokens = record.parent.iter().chain([&record.token]);
        let is_named =
            self.only.contains(&record.resource) || tokens.any(|it| self.picked.contains(it));
        let is_local = self.covers_regions && !record.site.is_in_a_cloud();
        (regions.is_empty() || regions.contains(&record.site.region) || is_local)
            && of_types.as_ref().is_none_or(|resources| resources.contains(&record.resource))
            && if only.is_empty() { !self.ledger.is_retained(record) } else { is_named }
    }

    fn needed_by(&self, roots: impl IntoIterator<Item = &'a Address>) -> Needed<'a> {
        let mut needed: Needed = roots.into_iter().map(|root| (root, root)).collect();
        let mut stack: Vec<_> = needed.clone().into_iter().collect();
        while let Some((resource, root)) = stack.pop() {
            for need in self.needs.get(resource).into_iter().flatten() {
                needed.entry(need).or_insert_with(|| {
                    stack.push((need, root));
                    root
                });
            }
        }
        needed
    }

    fn spare(&mut self, record: &Record, action: Action, reason: String) -> Result<&mut Step> {
        let mut step = removal::step_for(self.session, record, action, true)?;
        step.note(reason);
        Ok(self.spared.push_mut(step))
    }

    /// The records that the operator has asked to delete, and that nothing which stays needs.
    fn choose(&mut self, kept: &Needed<'a>) -> Result<Vec<&'a Record>> {
        let unchosen = || self.ledger.present().filter(|record| !self.is_chosen(record));
        let needed = self.needed_by(unchosen().map(|record| &record.resource));
        let retained = unchosen().filter(|record| record.retained);
        let needed_for_good = self.needed_by(retained.map(|record| &record.resource));
        let mut going = Vec::new();
        for record in self.ledger.present() {
            let (resource, is_chosen) = (&record.resource, self.is_chosen(record));
            let user_in =
                |needed: &Needed<'a>| needed.get(resource).copied().filter(|it| *it != resource);
            let (action, reason) = match (kept.get(resource), user_in(&needed)) {
                _ if !is_chosen && record.retained => {
                    (Action::Leave, format!("kept earlier; `--only {resource}` deletes it"))
                }
                (Some(&keeper), _) if keeper != resource => {
                    (Action::Keep, format!("{keeper} needs it"))
                }
                (Some(_), _) if self.scope.is_rollback => {
                    (Action::Keep, "it was there before".into())
                }
                (Some(_), _) => (Action::Keep, "kept as asked".into()),
                _ if !is_chosen => continue,
                (_, Some(user)) if !self.scope.only.is_empty() => {
                    let message =
                        format!("{user} needs {resource}; add `--only {user}`, or leave both");
                    self.plan.refuse(RefusalCause::StillNeeded, message);
                    continue;
                }
                (_, Some(user)) => match user_in(&needed_for_good) {
                    Some(keeper) => (Action::Keep, format!("{keeper} needs it")),
                    None => (Action::Leave, format!("{user} needs it")),
                },
                (None, None) => {
                    going.push(record);
                    continue;
                }
            };
            self.spare(record, action, reason)?;
        }
        Ok(going)
    }

    /// Leaves what holds data or may be a copy, with all that it needs. Returns the rest.
    fn spare_what_must_stay(
        &mut self,
        mut going: Vec<(&'a Record, Inspection)>,
    ) -> Result<Vec<(&'a Record, Inspection)>> {
        let mut obstacles = BTreeMap::new();
        for (record, seen) in &going {
            let info = self.session.kind(&record.kind)?.info();
            let doubt = self.scope.doubts.get(&record.token).cloned();
            if let Some(reason) =
                doubt.or(seen.obstacle(info, removal::must_be_empty(self.session, info)))
            {
                let flag = info.emptied_by.filter(|_| seen.doubt.is_none()).unwrap_or_default();
                obstacles.insert(&record.resource, (reason, format!("cleanup {flag}")));
            }
        }
        let records: Vec<_> = going.iter().map(|(record, _)| *record).collect();
        let (session, ledger) = (self.session, self.ledger);
        let is_held = |(record, _): &mut (&Record, _)| {
            removal::is_held_by_snapshot(session, ledger, record, &records)
        };
        for (record, _) in going.extract_if(.., is_held) {
            self.spare(record, Action::Keep, removal::HELD_BY_SNAPSHOT.into())?;
        }
        let needed = self.needed_by(obstacles.keys().copied());
        for (record, _) in going.extract_if(.., |(record, _)| needed.contains_key(&record.resource))
        {
            let root = needed[&record.resource];
            let (reason, command) = &obstacles[root];
            let reason =
                if *root == record.resource { reason.clone() } else { format!("{root} needs it") };
            self.spare(record, Action::Leave, reason)?.removed_by.clone_from(command);
        }
        for (resource, (reason, _)) in obstacles {
            self.plan.notices.push(format!("{resource} will stay: {reason}"));
            self.plan.is_incomplete = true;
        }
        Ok(going)
    }

    /// What a sweep has found may have been renamed, in no more than its case, since this basket.
    fn is_protected_by_basket(&self, resource: &Address) -> bool {
        self.ledger.run.approval.protected.iter().any(|protected| {
            protected == resource
                || protected.eq_ignore_ascii_case(resource) && !self.needs.contains_key(protected)
        })
    }

    fn deletions(&mut self, going: &[(&Record, Inspection)]) -> Result<Vec<Step>> {
        let (session, mut steps) = (self.session, Vec::new());
        for (record, seen) in going {
            let resource = &record.resource;
            let is_protected = seen.is_tagged_protected
                || record.protect && !record.is_gone()
                || self.is_protected_by_basket(resource);
            if is_protected && !session.consent.unprotected.contains(resource) {
                let message = format!(
                    "{resource} is protected; pass `--keep {resource}` to spare it, or \
                     `--unprotect {resource}` to delete it"
                );
                self.plan.refuse(RefusalCause::Protected, message);
            }
            let mut step = removal::step_for(session, record, Action::Delete, true)?;
            step.must_be_empty =
                removal::must_be_empty(session, session.kind(&record.kind)?.info());
            removal::describe_loss(session, &mut step, record, seen)?;
            steps.push(step);
        }
        let records: Vec<_> = going.iter().map(|(record, _)| *record).collect();
        removal::drop_repeated_cautions(&mut steps, &records);
        removal::order(&mut steps, &removal::dependants(&records));
        Ok(steps)
    }
}

/// Records that were given up, but whose objects have turned up since.
async fn strays<'a>(
    session: &Arc<Session>,
    ledger: &Ledger,
    gone: impl Iterator<Item = &'a Record>,
    plan: &mut Plan,
) -> Vec<&'a Record> {
    let present: BTreeSet<_> = ledger.present().filter_map(|record| record.id()).collect();
    let look = async |record: &'a Record| {
        let kind = session.kind(&record.kind)?;
        if !kind.info().is_tagged() {
            return Ok(None);
        }
        Ok(find(&Context::query(session, &record.site), kind, record, None).await?.object)
    };
    let looks = join_all(gone.map(|record| async move { (record, look(record).await) })).await;
    let mut strays = Vec::new();
    for (record, found) in looks {
        let found: Result<_> = found;
        match found {
            Ok(Some(object)) if !present.contains(object.id.as_str()) => strays.push(record),
            Ok(_) => {}
            Err(fault) => plan.refuse(
                RefusalCause::Unreadable,
                format!("could not check {}: {fault}", record.address),
            ),
        }
    }
    strays
}
