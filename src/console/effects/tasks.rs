//! The console's background tasks. One that panics still answers, so no dialog waits for ever.

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::BoxFuture;
use mudeck_app::report::{Line, Tone};
use tokio::sync::mpsc::Sender;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::messages::{Message, Ticket};

/// Where a task runs. Each lane but `Committed` has one task at a time: a newer one ends the older.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// It is seen through even if the operator leaves at once, as an approved plan must be.
    Committed,
    Journals,
    Plan,
    Inspect,
    Check,
    Metrics,
    Runs,
    Prices,
    Lookup,
    Remote,
    Scan,
    Discover,
    /// A log, a tunnel or a survey, which goes on until it is stopped.
    Lasting(Ticket),
}

/// Makes the message that tells whoever waits for a task that it failed.
pub type OnFailure = Box<dyn FnOnce(Vec<Line>) -> Message + Send>;

pub struct Tasks {
    pub messages: Sender<Message>,
    lanes: BTreeMap<Lane, AbortOnDropHandle<()>>,
    pub committed: TaskTracker,
}

impl Tasks {
    pub fn new(messages: Sender<Message>) -> Self {
        Self { messages, lanes: BTreeMap::new(), committed: TaskTracker::new() }
    }

    /// Runs `work`, and sends the message that it ends with.
    pub fn spawn(
        &mut self,
        lane: Lane,
        on_failure: OnFailure,
        work: BoxFuture<'static, Option<Message>>,
    ) {
        let messages = self.messages.clone();
        let task = async move {
            let ended = AssertUnwindSafe(work).catch_unwind().await;
            let last = ended.unwrap_or_else(|panic| {
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let cause =
                    text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no cause given");
                let line = format!("mudeck hit a bug ({cause}); any run goes on");
                Some(on_failure(vec![Line::new(Tone::Bad, line)]))
            });
            if let Some(message) = last {
                messages.send(message).await.ok();
            }
        };
        match lane {
            Lane::Committed => drop(self.committed.spawn(task)),
            _ => drop(self.lanes.insert(lane, AbortOnDropHandle::new(tokio::spawn(task)))),
        }
    }

    pub fn stop(&mut self, lane: Lane) {
        self.lanes.remove(&lane);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_task_that_panics_answers_whoever_waits_for_it() {
        let (sender, mut messages) = tokio::sync::mpsc::channel(1);
        let mut tasks = Tasks::new(sender);
        let on_failure = Box::new(|lines| Message::Planned(7, Err(lines)));
        tasks.spawn(Lane::Plan, on_failure, Box::pin(async { panic!("on purpose") }));
        let Some(Message::Planned(7, Err(lines))) = messages.recv().await else {
            panic!("no answer")
        };
        assert!(lines[0].to_string().contains("on purpose"));
    }
}
