# Ways to take out the enforcement of a safety rule. Each edit is a file under src, an expression
# in it, and the expression that takes its place. `tests/mutants.py` tries them.
- rule: 1
  without: the check that a change starts from the value that the plan showed
  edits:
  - [engine/gate/changes.rs, self.covers(change), 'true']
- rule: 2
  without: the need for --allow-replace
  edits:
  - [engine/plan/leftovers.rs, 'info.is_tagged() && !self.scope.allow_replace', 'false']
- rule: 2
  without: the need for --prune
  edits:
  - [engine/plan/leftovers.rs, '!self.scope.prune && !is_mere_change', 'false']
- rule: 3
  without: the wait for the successor
  edits:
  - [engine/plan/schedule.rs, users.get(&old.record.address), 'users.get(&old.record.address).filter(|_| false)']
  - [engine/gate/mod.rs, 'approved.is_some_and(|step| step.action == Action::DeleteReplaced)', 'false']
- rule: 3
  without: taking the old object back
  edits:
  - [engine/plan/forecast.rs, ledger.spares(&wanted.part.address), Vec::new()]
- rule: 4
  without: the protection of the basket that is being applied
  edits:
  - [engine/plan/groom.rs, self.protected.contains(&record.resource), 'false']
- rule: 5
  without: the check that nothing still uses an object
  edits:
  - [engine/plan/leftovers.rs, 'self.stay_for_user(leftover, &users, &fates, plan)', None]
- rule: 6
  without: the telling of a copy from our own
  edits:
  - [engine/lookup.rs, 'with_token.retain(|observed| observed.id == id)', ()]
- rule: 7
  without: the sweep for what has no record
  edits:
  - [app/queries/sweep.rs, 'return Standing::Unrecorded', 'return Standing::Unrelated']
- rule: 8
  without: the stop before a final snapshot
  edits:
  - [engine/remove.rs, self.kind.is_running(object), 'false']
- rule: 9
  without: the narrowing by --types
  edits:
  - [engine/plan/cleanup.rs, 'of_types.as_ref().is_none_or(|resources| resources.contains(&record.resource))', 'true']
- rule: 10
  without: the effects in the plan
  edits:
  - [engine/plan/forecast.rs, self.step.cautions.extend(diff.cautions), ()]
  - [engine/gate/changes.rs, 'self.approved.cautions.iter().any(|each| each.kind == kind)', 'true']
- rule: 12
  without: the secrecy that a revision inherits
  edits:
  - [app/queries/pending.rs, secrecy.and(revision.secrecy), secrecy]
