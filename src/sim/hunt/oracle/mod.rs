//! Judges what happens in the simulated cloud by the safety rules of docs/safety.md.
//!
//! It uses nothing of mudeck's. It knows only what an operator could: the baskets, the command
//! lines, the JSON of plans and statuses, and what became of the cloud's objects.

mod approval;
mod deletions;
mod memory;
mod outcomes;
mod overwrites;
mod renames;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value as Json;
use tokio::time::Instant;

use self::approval::Approval;
pub use self::memory::Memory;
use super::basket::Basket;
use super::operator::{Line, SELECTING_TAG};
use crate::cloud::{Happening, Object};

#[derive(Clone, Debug)]
pub struct Violation {
    /// The number of the safety rule, or 0 if the deploy could not be brought to rest.
    pub rule: u8,
    pub message: String,
}

impl Violation {
    pub fn of_recovery(message: String) -> Self {
        Self { rule: 0, message }
    }
}

impl std::fmt::Display for Violation {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.rule {
            0 => write!(out, "recovery: {}", self.message),
            rule => write!(out, "rule {rule}: {}", self.message),
        }
    }
}

type Verdict = Result<(), Violation>;

fn require(is_kept: bool, rule: u8, object: &Object, wrong: &str) -> Verdict {
    let message = || format!("the {} {} {wrong}", object.kind, object.id);
    if is_kept { Ok(()) } else { Err(Violation { rule, message: message() }) }
}

/// The kinds that carry no tags.
fn is_entry(object: &Object) -> bool {
    ["rule", "file", "policy", "record", "grant"].contains(&object.kind)
}

fn tag<'a>(object: &'a Object, key: &str) -> &'a str {
    object.tags.get(key).map_or("", String::as_str)
}

/// `type/name`, from its tag.
fn resource_of(object: &Object) -> String {
    tag(object, "MU-PART").split('/').take(2).collect::<Vec<_>>().join("/")
}

/// An object that exists, and where it came from.
#[derive(Clone)]
struct Known {
    /// With the address that the home folder has for it.
    object: Object,
    /// As it is in the cloud.
    tagged: Object,
    /// The deploy that made or adopted it, or for an entry that wrote it last. None for a
    /// stranger.
    deploy: Option<String>,
    /// The number of the approval under which it was made.
    made_under: Option<usize>,
    made_at: Instant,
    /// The serial of the object whose tags it was made with.
    copy_of: Option<u32>,
    /// A status has shown it as ready.
    has_served: bool,
    /// The import whose finished groom was the last to change it.
    changed_by_import: Option<u32>,
}

#[derive(Default)]
pub struct Oracle {
    /// What the home folder in use has been told.
    pub memory: Memory,
    objects: BTreeMap<u32, Known>,
    /// The approval under which each process acts.
    processes: BTreeMap<u32, Rc<Approval>>,
    approvals: usize,
    /// The deploys that have ever written a record.
    record_writers: BTreeSet<String>,
    /// By serial, the address that each renamed object had at first.
    first_addresses: BTreeMap<u32, String>,
}

impl Oracle {
    pub fn has_served(&self, object: &Object) -> bool {
        self.objects.get(&object.serial).is_some_and(|known| known.has_served)
    }

    pub fn is_strangers(&self, object: &Object) -> bool {
        self.objects.get(&object.serial).is_none_or(|known| known.deploy.is_none())
    }

    /// A process has started a run: of this plan, or else of the deploy's last.
    pub fn approve(
        &mut self,
        pid: u32,
        line: &Line,
        basket: &Basket,
        plan: Option<Json>,
        at: Instant,
    ) {
        self.follow_renames(line.deploy(), plan.as_ref().unwrap_or(&Json::Null));
        if let Some(plan) = plan {
            self.approvals += 1;
            self.memory.approve(self.approvals, line, basket, plan, at);
            if line.verb() == "adopt" {
                self.hand_over_selected(line.deploy());
            }
        }
        let approval = self.memory.last_approval(line.deploy());
        self.processes.extend(approval.map(|approval| (pid, approval)));
    }

    /// An adoption takes what is selected, and lets go of what no longer is.
    fn hand_over_selected(&mut self, deploy: &str) {
        for known in self.objects.values_mut() {
            if known.object.tags.contains_key(SELECTING_TAG) {
                known.deploy = Some(deploy.to_owned());
                self.memory.note_made(&known.object);
            } else if known.deploy.as_deref() == Some(deploy) && self.memory.knows(&known.object) {
                known.deploy = None;
            }
        }
    }

    /// Judges one change to the cloud, and takes it in.
    pub fn witness(&mut self, happening: &Happening) -> Verdict {
        let actor = happening.pid.and_then(|pid| self.processes.get(&pid)).cloned();
        let [before, after] =
            [&happening.before, &happening.after].map(|it| Some(self.as_known(it.as_ref()?)));
        let (before, after) = (before.as_ref(), after.as_ref());
        if let Some(object) = before.or(after).filter(|_| happening.pid.is_some()) {
            require(actor.is_some(), 1, object, "was touched by a command that no plan approved")?;
        }
        let approval = actor.as_deref();
        match (before, after, approval) {
            (None, Some(new), _) => self.take_in(new, approval, happening.at)?,
            (Some(old), None, Some(approval)) => {
                self.judge_deletion(old, approval, happening.at)?
            }
            (Some(old), Some(new), Some(approval)) => self.judge_overwrite(old, new, approval)?,
            _ => {}
        }
        let writer = approval.filter(|_| after.is_some_and(|new| new.kind == "record"));
        self.record_writers.extend(writer.map(|approval| approval.line.deploy().to_owned()));
        match (before, &happening.after) {
            (Some(old), None) => drop(self.objects.remove(&old.serial)),
            (Some(_), Some(new)) => self.take_in_change(new, approval),
            _ => {}
        }
        Ok(())
    }

    fn take_in(&mut self, new: &Object, approval: Option<&Approval>, made_at: Instant) -> Verdict {
        let token = tag(new, "MU-TOKEN");
        let is_original = |known: &&Known| {
            !token.is_empty() && known.deploy.is_some() && tag(&known.object, "MU-TOKEN") == token
        };
        let original = self.objects.values().find(is_original).filter(|_| approval.is_none());
        let deploy = approval.map(|approval| approval.line.deploy().to_owned());
        let known = Known {
            object: new.clone(),
            tagged: new.clone(),
            deploy,
            made_under: approval.map(|approval| approval.number),
            made_at,
            copy_of: original.filter(|it| it.object.kind == new.kind).map(|it| it.object.serial),
            has_served: false,
            changed_by_import: None,
        };
        if let Some(approval) = approval {
            self.judge_creation(new, approval)?;
            self.memory.note_made(new);
        }
        self.objects.insert(new.serial, known);
        Ok(())
    }

    fn take_in_change(&mut self, new: &Object, approval: Option<&Approval>) {
        let object = self.as_known(new);
        let Some(known) = self.objects.get_mut(&new.serial) else { return };
        let deploy = approval.map(|approval| approval.line.deploy().to_owned());
        // A change that was judged to be allowed has made a copy the deploy's own.
        if is_entry(new) || known.copy_of.is_some() && deploy.is_some() {
            known.deploy = deploy;
        }
        (known.object, known.tagged) = (object, new.clone());
    }

    /// The deploy's own objects that stand for the same part as this one.
    fn siblings<'a>(&'a self, of: &'a Object) -> impl Iterator<Item = &'a Known> {
        let is_same =
            |key| move |known: &&Known| tag(&known.object, key).eq_ignore_ascii_case(tag(of, key));
        let others = self.objects.values().filter(|known| known.object.serial != of.serial);
        others
            .filter(|known| known.deploy.is_some())
            .filter(is_same("MU-ID"))
            .filter(is_same("MU-PART"))
    }

    /// Rule 6. A copy is safe only while the home folder or the cloud still knows of its original.
    fn is_off_limits(&self, known: &Known, deploy: &str) -> bool {
        match (&known.deploy, known.copy_of) {
            (Some(own), _) => own != deploy,
            (None, Some(original)) => {
                self.memory.has_seen_serve(original)
                    || self.objects.get(&original).is_some_and(|it| !self.memory.knows(&it.object))
            }
            // What was being let go still has the deploy's tags, and only the journal knew better.
            (None, None) => !self.memory.is_out_of_date || tag(&known.object, "MU-ID") != deploy,
        }
    }
}
