//! Every call to a cloud passes through here: its turn, its journal line, its deadline, its retries.

use std::time::Duration;

use rand::Rng;

use super::context::Context;
use super::fault::{Fault, Result};
use super::limiter::Limiter;
use crate::clock::{minutes, scaled, seconds};
use crate::text::brief;

/// Scaling shortens our waits, not the time that a server needs to answer.
const SHORTEST_DEADLINE: Duration = seconds(20);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Read,
    /// Safe to send twice.
    Write,
    /// Never sent again after an unknown outcome: the engine looks for the object first.
    Create,
    /// Safe to send twice, and "not found" is an answer.
    Delete,
}

pub struct Call<'a> {
    cx: &'a Context,
    /// `service:Action`.
    action: &'a str,
    mode: Mode,
    attempts: u32,
    unanswered: u32,
    began: Duration,
}

impl<'a> Call<'a> {
    pub fn new(cx: &'a Context, action: &'a str, mode: Mode) -> Self {
        Self { cx, action, mode, attempts: 0, unanswered: 0, began: cx.session.working_time() }
    }

    /// Sends the request once.
    pub async fn attempt<T>(&mut self, request: impl Future<Output = Result<T>>) -> Result<T> {
        let (cx, action) = (self.cx, self.action);
        self.attempts += 1;
        let service = action.split(':').next().unwrap_or(action);
        let limiter = cx.session.shared::<Limiter>(&format!("{:?} {service}", cx.site));
        let turn = cx.unless_stopped(limiter.turn()).await?;
        let deadline = scaled(minutes(1)).max(SHORTEST_DEADLINE);
        let answer = if self.mode == Mode::Read {
            cx.unless_stopped(tokio::time::timeout(deadline, request)).await?
        } else {
            cx.announce_write(action).await?;
            if cx.session.stop.is_cancelled() {
                return Err(Fault::Stopped);
            }
            tokio::time::timeout(deadline, request).await
        };
        let answer = answer.unwrap_or_else(|_| {
            Err(Fault::Uncertain(format!("{action}: no answer in {}", brief(deadline))))
        });
        match &answer {
            Err(Fault::Throttled(_)) => turn.throttled(),
            _ => turn.answered(),
        }
        let result = answer.as_ref().map_or_else(|fault| fault.to_string(), |_| "ok".to_owned());
        tracing::debug!(row = cx.row, action, attempt = self.attempts, result);
        answer
    }

    /// Waits until the next attempt, or hands the fault back if there should be none.
    pub async fn back_off(&mut self, fault: Fault) -> Result<()> {
        let cx = self.cx;
        let is_run = cx.session.journal.is_some();
        let within = |limit| cx.session.working_time().saturating_sub(self.began) < scaled(limit);
        let again = match &fault {
            Fault::Throttled(_) => self.attempts < 12 || is_run && within(minutes(5)),
            Fault::Busy(_) => !cx.is_overdue(),
            Fault::Expired(_) => self.attempts < 12 || within(minutes(5)),
            Fault::Early { .. }
                if matches!(self.mode, Mode::Write | Mode::Create)
                    && (cx.follows_writes || cx.just_created()) =>
            {
                within(minutes(5))
            }
            Fault::Uncertain(_) if self.mode != Mode::Create => {
                self.unanswered += 1;
                self.unanswered < if is_run { 10 } else { 4 }
            }
            _ => return Err(fault),
        };
        if !again {
            let message = format!("{fault} (gave up after {} attempts)", self.attempts);
            return Err(match fault {
                Fault::Uncertain(_) => Fault::Uncertain(message),
                _ => Fault::Refused { code: fault.code().to_owned(), message },
            });
        }
        let ceiling =
            (seconds(1) / 4 * 2_u32.saturating_pow(self.attempts.min(8))).min(seconds(20));
        let wait = scaled(ceiling).mul_f64(rand::thread_rng().gen_range(0.5..1.0));
        cx.report_until(format!("attempt {} failed: {fault}", self.attempts), Some(wait));
        cx.sleep(wait).await
    }
}
