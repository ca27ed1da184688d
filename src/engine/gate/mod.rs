//! The one gate. A call that overwrites, stops, deletes or empties is sent only with a `Permit`,
//! and permits are made only here, from the approved plan. docs/safety.md has the rules.

mod changes;
mod permit;

use std::collections::BTreeMap;

use mudeck_model::{
    Action, Approval, Consent, DeployId, Ledger, Power, Record, RunKind, Step, Token, tags,
};

pub use changes::Intent;
pub use permit::{ApiAction, Class, Permit};

use crate::fault::{Fault, Result};
use crate::kind::Observed;

/// Another deploy's claim on one of ours.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    /// Whoever uses it, in words.
    UsedBy(String),
    /// That deploy has the same entry, so deleting ours only forgets it.
    SharedWith(DeployId),
}

pub type Holds = BTreeMap<Token, Hold>;

/// A query has an empty one, which permits nothing.
#[derive(Default)]
pub struct Gate {
    consent: Consent,
    deletions: BTreeMap<Token, Step>,
    holds: Holds,
    /// The imports of the deploy that a groom's plan knew of. Any other plan heeds none.
    known_writers: Option<Vec<String>>,
}

fn not_approved(finding: &str) -> Fault {
    Fault::Failed(format!(
        "{finding}, which was not in the approved plan; run `mudeck groom` to plan again"
    ))
}

impl Gate {
    /// `holds` are those on what the plan deletes, as they stand when the run starts.
    pub fn new(approval: &Approval, holds: Holds) -> Self {
        let steps = approval.plan.steps.iter().filter(|step| step.action.deletes());
        let deletions = steps.filter_map(|step| Some((step.token.clone()?, step.clone())));
        let writers = approval.writers.iter().chain(&approval.plan.other_writers).cloned();
        let known_writers = (approval.plan.kind == RunKind::Groom).then(|| writers.collect());
        Self {
            consent: approval.consent.clone(),
            deletions: deletions.collect(),
            holds,
            known_writers,
        }
    }

    /// The step that deletes this record, if the plan has one.
    pub fn deletion(&self, token: &Token) -> Option<&Step> {
        self.deletions.get(token)
    }

    pub fn is_shared(&self, token: &Token) -> bool {
        matches!(self.holds.get(token), Some(Hold::SharedWith(_)))
    }

    /// For a record's object, or a twin of it, as it was just observed.
    pub fn to_delete(&self, ledger: &Ledger, record: &Record, object: &Observed) -> Result<Permit> {
        let refused = |reason: &str| Fault::Failed(format!("{} stays: {reason}", object.id));
        let approved = self.deletion(&record.token);
        if approved.is_none() && !ledger.is_made_by_order(&record.token) {
            return Err(refused("the approved plan does not delete it; plan again"));
        }
        let is_replaced = approved.is_some_and(|step| step.action == Action::DeleteReplaced);
        let is_succeeded = |current: &Record| current.token != record.token && current.was_ready();
        if is_replaced && !ledger.current(&record.address).is_some_and(is_succeeded) {
            return Err(refused("what replaces it is not ready"));
        }
        if let Some(Hold::UsedBy(user)) = self.holds.get(&record.token) {
            return Err(refused(&format!("it is used by {user}; clean that up first")));
        }
        if let Some((writer, known)) = object.tag(tags::WRITER).zip(self.known_writers.as_ref())
            && !known.iter().any(|own| own == writer)
        {
            return Err(refused("another home folder has changed it since; plan again"));
        }
        self.require_unprotected(record, object)?;
        let empty = self.consent.delete_contents && approved.is_some();
        Ok(Permit { change: true, stop: true, delete: true, empty })
    }

    /// Fails if the object has been tagged as protected since the plan was made.
    pub fn require_unprotected(&self, record: &Record, object: &Observed) -> Result<()> {
        // A plan that knew of the protection has had it lifted.
        let is_lifted = record.protect || self.consent.unprotected.contains(&record.resource);
        if object.tag(tags::PROTECT).is_some() && !is_lifted {
            let id = &object.id;
            return Err(Fault::Failed(format!(
                "{id} stays: it has been protected since the plan was made; plan again"
            )));
        }
        Ok(())
    }

    /// For a twin of a create that the approved step sees through.
    pub fn to_delete_twin(approved: &Step, record: &Record) -> Result<Permit> {
        if !record.may_have_twins() || !matches!(approved.action, Action::Create | Action::Replace)
        {
            return Err(not_approved("it has a twin"));
        }
        Ok(Permit { change: true, delete: true, ..Permit::default() })
    }

    /// For taking a target out of its balancer, where the approved step has a turn for that.
    pub fn to_withdraw(approved: &Step, target: &Record) -> Result<Permit> {
        let is_named = approved.turn.as_ref().is_some_and(|turn| {
            turn.targets.contains(&target.token) || target.address == approved.row
        });
        if !is_named {
            return Err(not_approved("it would leave its balancer"));
        }
        Ok(Permit { change: true, delete: true, ..Permit::default() })
    }

    /// For a step that only changes our own tags, or stops or starts its object.
    pub fn to_carry_out(approved: &Step) -> Permit {
        Permit {
            change: matches!(approved.action, Action::Keep | Action::LetGo),
            stop: matches!(approved.power, Some(Power::Stop | Power::Reboot)),
            ..Permit::default()
        }
    }
}
