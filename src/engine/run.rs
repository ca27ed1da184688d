//! Carries out an approved plan, and journals each row as it goes.

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::join_all;
use mudeck_model::graph::edges;
use mudeck_model::{Action, Address, Event, LOOKING, Order, Part, RowState, RunKind, State, Step};
use mudeck_store::{Journal, Timings};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::context::Context;
use super::converge::converge;
use super::fault::{Fault, Result};
use super::marks::{keep, let_go};
use super::power::switch;
use super::remove::remove;
use super::session::Session;
use super::walk::{Progress, Walk};
use crate::lookup::find;

/// How often a cleanup deletes what keeps coming back.
const MOST_ROUNDS: u32 = 3;

struct Run {
    session: Arc<Session>,
    journal: Arc<Journal>,
    is_cleanup: bool,
    steps: Vec<Step>,
    parts: BTreeMap<Address, Part>,
    /// The steps of a groom with no changes that are done, and are not journalled as done yet.
    unreported: Mutex<Vec<(usize, RowState)>>,
    still_failed: Mutex<BTreeMap<Address, String>>,
}

/// Asks for the failed rows of a resource, or for all, to be tried again.
pub type Retries = mpsc::UnboundedReceiver<Option<String>>;

/// Once every step is done, `final_check` runs beside a cleanup's own last look, and its answer is
/// returned. None means that the run is unfinished.
///
/// `still_failed` has the rows that failed in the order's last run and are not to be tried again,
/// each with its message.
pub async fn execute<Check: Future>(
    session: Arc<Session>,
    journal: Arc<Journal>,
    order: Order,
    still_failed: BTreeMap<Address, String>,
    retries: &mut Retries,
    final_check: impl Fn() -> Check,
) -> Option<Check::Output> {
    let parts = order.parts.into_iter().map(|part| (part.address.clone(), part)).collect();
    let run = Arc::new(Run {
        session,
        journal,
        is_cleanup: order.approval.plan.kind == RunKind::Cleanup,
        steps: order.approval.plan.steps,
        parts,
        unreported: Mutex::default(),
        still_failed: Mutex::new(still_failed),
    });
    let mut pending: Vec<_> = (0..run.steps.len()).collect();
    for _ in 0..MOST_ROUNDS {
        let is_complete = run.walk(&pending, retries).await;
        run.report_unchanged(is_complete);
        if !is_complete {
            return None;
        }
        let none_returned = async {
            let returned = run.returned().await;
            if returned.is_empty() { Ok(()) } else { Err(returned) }
        };
        let stop = &run.session.stop;
        // Whatever has to be deleted again makes the check out of date, so that ends it.
        match futures::try_join!(none_returned, stop.run_until_cancelled(final_check()).map(Ok)) {
            Ok(((), answer)) => return answer.filter(|_| !stop.is_cancelled()),
            Err(returned) => pending = returned,
        }
    }
    for index in pending {
        run.set_row(
            &run.steps[index],
            RowState::Failed,
            "it keeps coming back; stop what makes it, then clean up again".into(),
        );
    }
    None
}

impl Run {
    async fn walk(self: &Arc<Self>, indexes: &[usize], retries: &mut Retries) -> bool {
        let step = |node: usize| &self.steps[indexes[node]];
        let mut walk = Walk::new(&edges(
            indexes.iter().map(|index| (&self.steps[*index].row, &self.steps[*index].after)),
        ))
        .queueing(|node| step(node).action.writes() && self.session.is_numerous(&step(node).kind));
        let mut timings = Timings::load(&*self.session.access.store).await;
        let mut skipped = BTreeMap::new();
        let skip_behind = |walk: &Walk<_>, failed, skipped: &mut _| {
            for node in walk.skip_behind(failed, skipped) {
                self.set_row(step(node), RowState::Skipped, format!("{} failed", step(failed).row));
            }
        };
        let set_waiting = |node| self.set_row(step(node), RowState::Waiting, String::new());
        loop {
            if !self.session.stop.is_cancelled() {
                walk.start(|node| {
                    let (run, index, began) = (self.clone(), indexes[node], Instant::now());
                    Box::pin(async move {
                        run.take(&run.steps[index]).await.map(|state| (state, began.elapsed()))
                    })
                });
            }
            tokio::select! {
                biased;
                finished = walk.next() => match finished {
                    None => break,
                    Some((node, Ok((state, took)))) => {
                        timings.learn(step(node), took);
                        if self.session.is_recheck {
                            self.unreported.lock().push((indexes[node], state));
                        } else {
                            self.set_row(step(node), state, String::new());
                        }
                    }
                    Some((node, Err(Fault::Stopped))) => set_waiting(node),
                    Some((node, Err(fault))) => {
                        self.set_row(step(node), RowState::Failed, fault.to_string());
                        skip_behind(&walk, node, &mut skipped);
                    }
                },
                Some(resource) = retries.recv() => {
                    let asked = |node: &usize| {
                        resource.as_ref().is_none_or(|name| step(*node).resource.matches(name))
                    };
                    let (again, still): (Vec<_>, Vec<_>) =
                        walk.nodes(Progress::Failed).partition(asked);
                    for node in again {
                        walk.retry(node);
                        set_waiting(node);
                    }
                    std::mem::take(&mut skipped).into_keys().for_each(set_waiting);
                    still.into_iter().for_each(|failed| skip_behind(&walk, failed, &mut skipped));
                }
            }
        }
        timings.save(&*self.session.access.store).await;
        walk.nodes(Progress::Done).count() == indexes.len()
    }

    async fn take(&self, step: &Step) -> Result<RowState> {
        if let Some(message) = self.still_failed.lock().remove(&step.row) {
            return Err(Fault::Failed(message));
        }
        if !self.session.is_recheck {
            self.set_row(step, RowState::Working, LOOKING.into());
        }
        if step.action == Action::Leave {
            return Ok(RowState::Kept);
        }
        let unknown =
            || Fault::Failed("the stored plan does not match the journal; plan again".into());
        let Some(token) = &step.token else {
            converge(&self.session, step, self.parts.get(&step.row).ok_or_else(unknown)?).await?;
            return Ok(RowState::Ready);
        };
        let record = self.journal.ledger().record(token).cloned().ok_or_else(unknown)?;
        if let Some(power) = step.power {
            // A reboot leaves nothing to observe, so only the journal keeps a resume from another.
            if !self.journal.ledger().has_finished(step) {
                switch(&self.session, step, &record, power).await?;
            }
            return Ok(RowState::Ready);
        }
        match step.action {
            Action::Keep => keep(&self.session, step, &record).await?,
            Action::LetGo => let_go(&self.session, step, &record).await?,
            Action::DeleteReplaced if !matches!(record.state, State::Replaced(_)) => {}
            // In a groom, what stands there now may be its successor.
            Action::Delete if record.is_gone() && record.was_ready() && !self.is_cleanup => {}
            Action::Delete | Action::DeleteReplaced => remove(&self.session, step, &record).await?,
            _ => {}
        }
        Ok(if step.action.deletes() { RowState::Deleted } else { RowState::Kept })
    }

    /// The deleted things that are back, as when a late writer makes one again. A look
    /// that fails counts too, so that its row says why it could not be checked.
    async fn returned(&self) -> Vec<usize> {
        let is_back = async |step: &Step| {
            let record = self.journal.ledger().record(step.token.as_ref()?).cloned()?;
            let kind =
                self.session.kind(&record.kind).ok().filter(|kind| kind.info().is_tagged())?;
            match find(&Context::query(&self.session, &record.site), kind, &record, None).await {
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
        let looks = deletes.map(|(index, step)| async move { is_back(step).await.map(|()| index) });
        join_all(looks).await.into_iter().flatten().collect()
    }

    /// One entry stands for all the rows of a groom that changed nothing.
    fn report_unchanged(&self, is_complete: bool) {
        let done = std::mem::take(&mut *self.unreported.lock());
        if is_complete && !done.is_empty() {
            self.journal.append(Event::AllUnchanged { rows: done.len() as u64 });
            return;
        }
        for (index, state) in done {
            self.set_row(&self.steps[index], state, String::new());
        }
    }

    fn set_row(&self, step: &Step, state: RowState, message: String) {
        self.journal.append(Event::row(&step.row, state, message));
    }
}
