//! What every groomer reports: a row for each of its tasks, and how an attempt ended.

use mudeck_engine::Context;
use mudeck_model::RowState;
use mudeck_model::text::fit;

pub enum Ending {
    Done,
    /// A task failed, or the server went away: worth another try.
    Failed(String),
    /// The groomer could not begin, and another try would end the same way.
    Refused(String),
    /// A task is restarting the server, and the rest must be run after that.
    Rebooting,
}

pub struct Tasks<'a> {
    cx: &'a Context,
    /// The row of the task under way, and what has come of it so far.
    current: Option<(String, RowState, String)>,
    count: usize,
    /// The task that failed last, and why.
    pub failure: Option<String>,
}

impl<'a> Tasks<'a> {
    pub fn new(cx: &'a Context) -> Self {
        Self { cx, current: None, count: 0, failure: None }
    }

    pub fn begin(&mut self, name: &str) {
        self.finish();
        self.count += 1;
        let row = format!("{} {}", self.count, fit(name, 100));
        self.cx.report(name);
        self.cx.report_child(&row, "task", RowState::Working, String::new());
        self.current = Some((row, RowState::Working, String::new()));
    }

    /// The task under way has worked, unless it has failed already.
    pub fn pass(&mut self) {
        if let Some((_, state @ RowState::Working, _)) = &mut self.current {
            *state = RowState::Ready;
        }
    }

    pub fn fail(&mut self, reason: &str) {
        if let Some((row, state, message)) = &mut self.current {
            (*state, *message) = (RowState::Failed, fit(reason, 300).into_owned());
            self.failure = Some(format!("task {row}: {message}"));
        }
    }

    pub fn ignore_failure(&mut self) {
        if let Some((_, state, message)) = &mut self.current {
            (*state, *message) = (RowState::Ready, "failed, and ignored".into());
            self.failure = None;
        }
    }

    pub fn finish(&mut self) {
        self.pass();
        if let Some((row, state, message)) = self.current.take() {
            self.cx.report_child(&row, "task", state, message);
        }
    }

    /// The play has passed, so what failed was rescued, or belongs to an earlier attempt.
    pub fn forgive(&mut self) {
        self.finish();
        self.cx.settle_children();
    }
}

impl Drop for Tasks<'_> {
    fn drop(&mut self) {
        if let Some((row, RowState::Working, _)) = self.current.take() {
            self.cx.report_child(&row, "task", RowState::Waiting, String::new());
        }
    }
}
