//! How many calls one service gets at once: halved when it throttles, and grown while it does not.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

const WIDEST: f64 = 64.0;

pub struct Limiter {
    state: Mutex<State>,
    freed: Notify,
}

struct State {
    width: f64,
    in_flight: u32,
    /// How many times it has narrowed.
    narrowings: u64,
}

pub struct Turn {
    limiter: Arc<Limiter>,
    /// That count when the turn began.
    narrowings: u64,
}

impl Default for Limiter {
    fn default() -> Self {
        Self {
            state: Mutex::new(State { width: WIDEST, in_flight: 0, narrowings: 0 }),
            freed: Notify::new(),
        }
    }
}

impl Limiter {
    pub async fn turn(self: &Arc<Self>) -> Turn {
        loop {
            let mut freed = std::pin::pin!(self.freed.notified());
            freed.as_mut().enable();
            if self.try_enter() {
                return Turn { limiter: self.clone(), narrowings: self.state.lock().narrowings };
            }
            freed.await;
        }
    }

    fn try_enter(&self) -> bool {
        let mut state = self.state.lock();
        let has_room = |state: &State| f64::from(state.in_flight + 1) <= state.width;
        if !has_room(&state) {
            return false;
        }
        state.in_flight += 1;
        if has_room(&state) {
            self.freed.notify_one();
        }
        true
    }
}

impl Turn {
    pub fn answered(&self) {
        let mut state = self.limiter.state.lock();
        state.width = (state.width + 1.0 / state.width).min(WIDEST);
    }

    pub fn throttled(&self) {
        let mut state = self.limiter.state.lock();
        // Calls that were already out when it last narrowed say nothing new.
        if self.narrowings == state.narrowings {
            state.width = (state.width.min(f64::from(state.in_flight)) / 2.0).max(1.0);
            state.narrowings += 1;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.limiter.state.lock().in_flight -= 1;
        self.limiter.freed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn fill(limiter: &Arc<Limiter>) -> Vec<Turn> {
        std::iter::from_fn(|| limiter.turn().now_or_never()).collect()
    }

    #[test]
    fn a_burst_of_throttling_halves_the_width_once_and_answers_grow_it() {
        let limiter = Arc::default();
        let burst = fill(&limiter);
        assert_eq!(burst.len(), 64);
        burst.iter().for_each(Turn::throttled);
        drop(burst);
        for expected in [32, 32, 33] {
            let turns = fill(&limiter);
            assert_eq!(turns.len(), expected);
            turns.iter().for_each(Turn::answered);
        }
    }
}
