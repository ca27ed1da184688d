//! Carries out an approved plan, and journals each row as it goes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use futures::future::join_all;
use tokio::sync::mpsc;

use super::context::Context;
use super::converge::converge;
use super::fault::{Fault, Result};
use super::operate::operate;
use super::remove::{keep, remove};
use super::session::Session;
use super::survey::survey;
use super::walk::{Progress, Walk};
use crate::graph::edges;
use crate::model::{Action, Event, Order, Part, RowState, RunKind, Standing, Step, selects};
use crate::store::{Journal, Timings};

struct Run {
    session: Arc<Session>,
    journal: Arc<Journal>,
    is_cleanup: bool,
    steps: Vec<Step>,
    parts: HashMap<String, Part>,
}

/// Asks for the failed rows of a resource, or for all, to be tried again.
pub type Retries = mpsc::UnboundedReceiver<Option<String>>;

/// Whether every step was done.
pub async fn carry_out(
    session: Arc<Session>,
    journal: Arc<Journal>,
    order: Order,
    retries: &mut Retries,
) -> bool {
    let parts = order.parts.into_iter().map(|part| (part.address.clone(), part)).collect();
    let run = Arc::new(Run {
        session,
        journal,
        is_cleanup: order.approval.plan.kind == RunKind::Cleanup,
        steps: order.approval.plan.steps,
        parts,
    });
    let mut pending: Vec<_> = (0..run.steps.len()).collect();
    for _ in 0..3 {
        if !run.walk(&pending, retries).await {
            return false;
        }
        pending = run.returned().await;
        if pending.is_empty() {
            return !run.session.stop.is_cancelled();
        }
    }
    for place in pending {
        run.set_row(
            &run.steps[place],
            RowState::Failed,
            "it keeps coming back; stop what makes it, then clean up again".into(),
        );
    }
    false
}

impl Run {
    async fn walk(self: &Arc<Self>, places: &[usize], retries: &mut Retries) -> bool {
        let step = |node: usize| &self.steps[places[node]];
        let mut walk = Walk::new(&edges(
            places.iter().map(|place| (&self.steps[*place].row, &self.steps[*place].after)),
        ));
        let mut timings = Timings::load(&self.session.access.home);
        let mut skipped = HashMap::new();
        let skip_behind = |walk: &Walk<_>, failed, skipped: &mut _| {
            for node in walk.skip_behind(failed, skipped) {
                self.set_row(step(node), RowState::Skipped, format!("{} failed", step(failed).row));
            }
        };
        loop {
            if !self.session.stop.is_cancelled() {
                walk.start(|node| {
                    let (run, place, began) = (self.clone(), places[node], Instant::now());
                    Box::pin(async move {
                        run.take(&run.steps[place]).await.map(|state| (state, began.elapsed()))
                    })
                });
            }
            tokio::select! {
                finished = walk.next() => match finished {
                    None => break,
                    Some((node, Ok((state, took)))) => {
                        timings.learn(step(node), took);
                        self.set_row(step(node), state, String::new());
                    }
                    Some((node, Err(Fault::Stopped))) => self.set_row(step(node), RowState::Waiting, String::new()),
                    Some((node, Err(fault))) => {
                        self.set_row(step(node), RowState::Failed, fault.to_string());
                        skip_behind(&walk, node, &mut skipped);
                    }
                },
                Some(resource) = retries.recv() => {
                    let asked = |node: &usize| resource.as_ref().is_none_or(|name| selects(name, &step(*node).resource));
                    let (again, still): (Vec<_>, Vec<_>) = walk.nodes(Progress::Failed).partition(asked);
                    again.into_iter().for_each(|node| walk.retry(node));
                    skipped.drain().for_each(|(node, _)| self.set_row(step(node), RowState::Waiting, String::new()));
                    still.into_iter().for_each(|failed| skip_behind(&walk, failed, &mut skipped));
                }
            }
        }
        timings.save(&self.session.access.home);
        walk.nodes(Progress::Done).count() == places.len()
    }

    async fn take(&self, step: &Step) -> Result<RowState> {
        self.set_row(step, RowState::Working, "looking".into());
        let unknown =
            || Fault::Failed("the stored plan does not match the journal; plan again".into());
        let Some(token) = &step.token else {
            converge(&self.session, step, self.parts.get(&step.row).ok_or_else(unknown)?).await?;
            return Ok(RowState::Ready);
        };
        let record = self.journal.ledger().record(token).cloned().ok_or_else(unknown)?;
        if let Some(power) = step.power {
            return operate(&self.session, step, &record, power).await.map(|()| RowState::Ready);
        }
        match step.action {
            Action::Keep => keep(&self.session, step, &record).await?,
            Action::DeleteReplaced if record.standing != Standing::Replaced => {}
            // In a groom, what stands there now may be its successor.
            Action::Delete if record.is_gone() && record.settled && !self.is_cleanup => {}
            Action::Delete | Action::DeleteReplaced => remove(&self.session, step, &record).await?,
            _ => {}
        }
        Ok(if step.action.deletes() { RowState::Deleted } else { RowState::Kept })
    }

    /// The deleted things that are back, as a log group is when a late writer makes it again. A look
    /// that fails counts too, so that its row says why it could not be checked.
    async fn returned(&self) -> Vec<usize> {
        let is_back = async |step: &Step| {
            let record = self.journal.ledger().record(step.token.as_ref()?).cloned()?;
            let kind =
                self.session.kind(&record.kind).ok().filter(|kind| kind.traits().is_tagged())?;
            match survey(&Context::query(&self.session, &record.site), kind, &record, None).await {
                Ok(found) => found.object.map(drop),
                Err(Fault::Stopped) => None,
                Err(_) => Some(()),
            }
        };
        if self.session.consent.skip_cloud || !self.is_cleanup {
            return Vec::new();
        }
        let deletes =
            self.steps.iter().enumerate().filter(|(_, step)| step.action == Action::Delete);
        let looks = deletes.map(|(place, step)| async move { is_back(step).await.map(|()| place) });
        join_all(looks).await.into_iter().flatten().collect()
    }

    fn set_row(&self, step: &Step, state: RowState, message: String) {
        self.journal.append(Event::Row { row: step.row.clone(), state, message, until: None });
    }
}
