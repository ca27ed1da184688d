//! Says that a call has had no answer, long before its deadline does.

use std::pin::pin;
use std::time::Duration;

use mudeck_model::clock::seconds;
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::context::Context;
use crate::progress::sleep_until_still;

/// Few answers take this long. Scaling shortens our waits, not a cloud's answers.
const PATIENCE: Duration = seconds(5);
/// A plan has many calls out at once, and one line speaks for them all.
const LEAST_GAP: Duration = seconds(30);

/// When the operator was last told.
#[derive(Default)]
struct LastNotice(Mutex<Option<Instant>>);

impl Context {
    /// Awaits an answer. If it is slow to come, the step's row or else a notice says so.
    pub async fn noting_silence<T>(&self, source: &str, answer: impl Future<Output = T>) -> T {
        let mut answer = pin!(answer);
        tokio::select! {
            biased;
            answer = &mut answer => return answer,
            () = sleep_until_still(PATIENCE) => {}
        }
        let news =
            format!("waiting for {source}, which has not answered in {}s", PATIENCE.as_secs());
        if self.row_journal().is_none() {
            self.notify(&news);
            return answer.await;
        }
        self.interject(news);
        let answer = answer.await;
        self.end_interjection();
        answer
    }

    fn notify(&self, news: &str) {
        let last = self.session.shared::<LastNotice>("");
        let mut last = last.0.lock();
        if last.is_none_or(|last| last.elapsed() >= LEAST_GAP) {
            *last = Some(Instant::now());
            (self.session.access.notify)(news);
        }
    }
}
