//! How often the reads that nobody asked for may call a cloud. A cloud's rate limits are for the
//! whole account, so these leave most of them to runs and to the operator's own programs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use mudeck_model::clock::{scaled, seconds};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

const USUAL_GAP: Duration = Duration::from_millis(100);
const GAP_DURING_A_RUN: Duration = Duration::from_millis(500);
const LONGEST_GAP: Duration = seconds(10);
/// This many calls may go at once after a rest, so that a small deploy is checked quickly.
const BURST: u32 = 50;

#[derive(Default)]
pub struct Budget {
    state: Mutex<State>,
    is_yielding: AtomicBool,
}

#[derive(Default)]
struct State {
    /// When the last call was due.
    last: Option<Instant>,
    /// What throttling has added to each gap.
    penalty: Duration,
}

impl Budget {
    /// Says whether any run is going on.
    pub fn yield_to_runs(&self, is_any_running: bool) {
        self.is_yielding.store(is_any_running, Ordering::Relaxed);
    }

    pub(super) async fn wait(&self) {
        sleep_until(self.reserve()).await;
    }

    fn reserve(&self) -> Instant {
        let (mut state, now) = (self.state.lock(), Instant::now());
        let is_yielding = self.is_yielding.load(Ordering::Relaxed);
        let gap = scaled(if is_yielding { GAP_DURING_A_RUN } else { USUAL_GAP } + state.penalty);
        let burst = if is_yielding || !state.penalty.is_zero() { 0 } else { BURST - 1 };
        let earliest = now.checked_sub(gap * burst).unwrap_or(now);
        let due = state.last.map_or(earliest, |last| earliest.max(last + gap));
        *state.last.insert(due)
    }

    pub(super) fn throttled(&self) {
        let mut state = self.state.lock();
        state.penalty = (state.penalty * 2 + USUAL_GAP).min(LONGEST_GAP);
    }

    pub(super) fn answered(&self) {
        let mut state = self.state.lock();
        state.penalty = state.penalty.mul_f64(0.9).saturating_sub(USUAL_GAP / 20);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn seconds_for(budget: &Budget, calls: u32) -> u64 {
        let began = Instant::now();
        for _ in 0..calls {
            budget.wait().await;
        }
        began.elapsed().as_secs_f64().round() as u64
    }

    #[tokio::test(start_paused = true)]
    async fn calls_slow_down_for_a_run_and_for_throttling_and_then_recover() {
        let budget = Budget::default();
        assert_eq!(seconds_for(&budget, 50).await, 0);
        assert_eq!(seconds_for(&budget, 100).await, 10);
        budget.yield_to_runs(true);
        assert_eq!(seconds_for(&budget, 100).await, 50);
        budget.yield_to_runs(false);
        (0..3).for_each(|_| budget.throttled());
        assert_eq!(seconds_for(&budget, 100).await, 80);
        (0..30).for_each(|_| budget.answered());
        assert_eq!(seconds_for(&budget, 100).await, 10);
    }
}
