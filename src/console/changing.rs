//! The actions that change a deploy, or steer its run. Each shows a plan or asks first.

use std::collections::BTreeMap;

use mudeck_app::queries::range::Range;
use mudeck_app::queries::{CleanupRequest, GroomRequest, PlanRequest};
use mudeck_app::report::plan;
use mudeck_app::status::{Resource, Status};
use mudeck_engine::plan::{CleanupScope, GroomScope};
use mudeck_model::{Address, DeployId, Drift, RowState, RunKind};

use super::app::{App, Pane};
use super::dialogs::{Confirm, Preview};
use super::looks::Action;
use super::messages::{Effect, Steering};
use super::panes::arrangement::Family;
use super::panes::detail::Tab;
use super::targets::{Outcome, Target, words};

fn names(resources: impl IntoIterator<Item = Address>) -> Vec<String> {
    resources.into_iter().map(|address| address.to_string()).collect()
}

/// A row stands for the implicit resources that fold under it too.
fn with_implicit<'a>(status: &'a Status, resources: &[Address]) -> Vec<Resource<'a>> {
    let families = resources.iter().filter_map(|address| status.resource(address)).map(Family::of);
    families.flat_map(|family| Vec::from_iter(family.all())).collect()
}

fn revision_number(word: &str) -> Outcome<u32> {
    word.parse().map_err(|_| format!("`{word}` is not the number of a revision."))
}

impl App {
    fn at_rest(&self, id: &DeployId) -> Outcome<&Status> {
        let status = self.deploys.get(id).ok_or("No deploy is selected.")?;
        if status.is_live() {
            let cancel = self.looks.keymap.way_to(Action::Cancel).unwrap_or_default();
            return Err(format!(
                "{id} is {}. Wait for that, or cancel it with {cancel}.",
                status.state_in_words()
            ));
        }
        Ok(status)
    }

    pub(super) fn preview(&mut self, request: PlanRequest) {
        self.dialogs.push(Box::new(Preview::plan(request, self.is_sandbox, &mut self.outbox)));
    }

    pub(super) fn edit(&mut self) -> Outcome {
        let id = self.at_rest(&self.selected()?.0.deploy)?.id().clone();
        self.outbox.send(Effect::OpenRevision(id));
        Ok(())
    }

    /// The words are rows and parameters.
    pub(super) fn groom(&mut self, words: Vec<String>) -> Outcome {
        let (mut rows, mut parameters) = (Vec::new(), BTreeMap::new());
        for word in words.into_iter().filter(|word| word != "-p") {
            match word.split_once('=') {
                _ if word.starts_with('-') => {
                    return Err(format!(
                        "`groom` has no `{word}` here; its plan has keys for that."
                    ));
                }
                Some((name, value)) => _ = parameters.insert(name.to_owned(), value.to_owned()),
                None => rows.push(word),
            }
        }
        let Target { deploy: id, mut resources } = self.target(&rows, &|_| true)?;
        // A parameter is the whole deploy's, whichever row happens to be selected.
        if rows.is_empty() && !parameters.is_empty() && self.tree.marked_in(&id).is_empty() {
            resources.clear();
        }
        let status = self.at_rest(&id)?;
        let only = names(with_implicit(status, &resources).iter().map(|it| it.address.clone()));
        let (scope, revive) =
            (GroomScope { only, ..GroomScope::default() }, status.ledger.cleanup_begun);
        self.preview(PlanRequest::Groom(GroomRequest {
            id,
            scope,
            parameters,
            revive,
            ..GroomRequest::default()
        }));
        Ok(())
    }

    pub(super) fn repair(&mut self, rows: &[String]) -> Outcome {
        let Target { deploy: id, resources } = self.target(rows, &|it| it.has_drifted())?;
        let status = self.at_rest(&id)?;
        let mut drifted = match resources.is_empty() {
            true => status.resources().collect(),
            false => with_implicit(status, &resources),
        };
        drifted.retain(|resource| resource.has_drifted());
        if drifted.is_empty() {
            return Err("No drift has been seen here.".to_owned());
        }
        // What refers to an object that is made again must be given the new one.
        if drifted.iter().any(|resource| resource.drift().is_some_and(|(it, _)| *it == Drift::Gone))
        {
            drifted.clear();
        }
        let only = names(drifted.iter().map(|resource| resource.address.clone()));
        let scope = GroomScope { only, ..GroomScope::default() };
        let request = PlanRequest::Groom(GroomRequest { id, scope, ..GroomRequest::default() });
        let mut preview = Preview::plan(request, self.is_sandbox, &mut self.outbox);
        preview.is_repair = true;
        self.dialogs.push(Box::new(preview));
        Ok(())
    }

    pub(super) fn clean_up(&mut self, rows: &[String]) -> Outcome {
        let Target { deploy: id, resources } = self.target(rows, &|_| true)?;
        let approval = &self.at_rest(&id)?.ledger.run.approval;
        let range = Range::around(self.catalogue, approval, &self.inputs.region);
        let scope =
            CleanupScope { only: names(resources), with_users: true, ..CleanupScope::default() };
        self.preview(PlanRequest::Cleanup(CleanupRequest {
            id,
            scope,
            range,
            ..CleanupRequest::default()
        }));
        Ok(())
    }

    /// With no revision to go by, the history opens to choose one from.
    fn choose_revision(&mut self) -> Outcome {
        (self.detail.tab, self.focus) = (Tab::History, Pane::Detail);
        Err("Choose a revision first.".to_owned())
    }

    pub(super) fn revert(&mut self, argument: &str) -> Outcome {
        let revision = match self.detail.history.selected().filter(|_| self.is_in_history()) {
            _ if !argument.is_empty() => revision_number(argument)?,
            Some(revision) => revision,
            None => return self.choose_revision(),
        };
        let status = self.at_rest(&self.selected()?.0.deploy)?;
        let (id, revive) = (status.id().clone(), status.ledger.cleanup_begun);
        let request =
            GroomRequest { id, revision: Some(revision), revive, ..GroomRequest::default() };
        self.preview(PlanRequest::Groom(request));
        Ok(())
    }

    pub(super) fn compare(&mut self, argument: &str) -> Outcome {
        let (node, status) = self.selected()?;
        let (id, current) = (node.deploy.clone(), status.ledger.run.approval.revision);
        let (from, to) = match (&words(argument)?[..], self.detail.history.to_compare(current)) {
            ([], Some((0, _))) => return Err("No revision comes before this one.".to_owned()),
            ([], Some(pair)) => pair,
            ([], None) => return self.choose_revision(),
            ([from], _) => (revision_number(from)?, current),
            ([from, to], _) => (revision_number(from)?, revision_number(to)?),
            _ => return Err("Write it as :compare FROM TO.".to_owned()),
        };
        self.outbox.send(Effect::Compare(id, from, to));
        Ok(())
    }

    pub(super) fn steer(&mut self, action: Action) -> Outcome {
        let (node, status) = self.selected()?;
        let (deploy, run) = (node.deploy.clone(), status.kind().word());
        let unfinished = || status.current_rows().filter(|row| !row.state.is_done());
        let left =
            format!("Left: {}.", plan::totals(unfinished().map(|row| &row.step)).to_lowercase());
        let (steering, question) = match action {
            Action::Pause => (Steering::Pause, None),
            Action::Cancel => {
                let consequence = "It stops between calls, and nothing is undone.".to_owned();
                (Steering::Cancel, Some((format!("Cancel this {run}?"), consequence)))
            }
            Action::Resume => (Steering::Resume, Some((format!("Go on with this {run}?"), left))),
            _ => {
                let deletes = status.kind() == RunKind::Cleanup
                    || unfinished().any(|row| row.step.action.deletes());
                // The failure that a row shows may be that of a resource folded under it.
                let family = with_implicit(status, node.resource.as_slice());
                let failed = family.iter().find(|resource| resource.state() == RowState::Failed);
                let resource = failed.map(|it| it.address).or(node.resource.as_ref());
                let question = deletes.then(|| (format!("Try this {run} again?"), left));
                (Steering::Retry(resource.map(Address::to_string)), question)
            }
        };
        match question {
            Some((question, consequence)) => {
                self.dialogs.push(Box::new(Confirm { deploy, steering, question, consequence }))
            }
            None => self.outbox.send(Effect::Steer(deploy, steering)),
        }
        Ok(())
    }
}
