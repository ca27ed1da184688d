//! The one retry loop. Every call to a cloud passes through it, for its permit, its turn, its
//! journal entry, its deadline and its retries.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::future::BoxFuture;
use mudeck_model::clock::{minutes, scaled, seconds};
use mudeck_model::text::brief;
use mudeck_store::unless_lapsed;
use parking_lot::Mutex;

use crate::context::Context;
use crate::fault::{Fault, Result};
use crate::gate::ApiAction;
use crate::limiter::Limiter;
use crate::lookup::LISTING_LAG;
use crate::progress::unless_stalled;

const DEADLINE: Duration = minutes(1);
/// Scaling shortens our waits, not the time that a cloud needs to answer.
const SHORTEST_DEADLINE: Duration = seconds(20);

/// How long after a silent worker's lease has run out one of its writes may still appear. It
/// stopped sending 15 seconds before then. A call has its deadline to arrive, and listings may lag.
pub static LATE_CALLS: LazyLock<Duration> =
    LazyLock::new(|| scaled(DEADLINE + LISTING_LAG - seconds(15)));

/// Whether a call may be sent again.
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

/// The credentials that a call is sent with. Neither method counts against the call's deadline.
#[async_trait]
pub trait Credentials: Sync {
    /// Called before each attempt, to renew credentials that are about to lapse.
    async fn before_attempt(&self) -> Result<()> {
        Ok(())
    }

    /// Called after `Fault::Expired`. It returns once another attempt is worth making, and may
    /// hold the run until then. An error ends the call.
    async fn renew(&self, cause: &str) -> Result<()>;
}

/// For a call that has nothing to renew.
#[async_trait]
impl Credentials for () {
    async fn renew(&self, _cause: &str) -> Result<()> {
        Ok(())
    }
}

/// Sends a request once. Its reply is put aside, so that the loop is compiled once for all calls.
type Attempt<'a> = dyn Fn() -> BoxFuture<'a, Result<()>> + Sync + 'a;

impl Context {
    /// Calls `send` until it succeeds, or fails in a way that another attempt would not mend.
    /// A destructive call is refused without a permit. A write is in the journal before it is sent,
    /// and a query cannot send one.
    pub async fn call<Reply, Sending>(
        &self,
        ApiAction { name: action, class }: ApiAction<'_>,
        mode: Mode,
        credentials: &dyn Credentials,
        send: impl Fn() -> Sending + Send + Sync,
    ) -> Result<Reply>
    where
        Reply: Send,
        Sending: Future<Output = Result<Reply>> + Send,
    {
        if !self.may(class) {
            return Err(Fault::Failed(format!(
                "{action} was not sent, since the approved plan does not allow it; plan again"
            )));
        }
        let reply = Mutex::new(None);
        let attempt = || -> BoxFuture<'_, Result<()>> {
            Box::pin(async { send().await.map(|answer| *reply.lock() = Some(answer)) })
        };
        Call::new(self, action, mode).repeat(credentials, &attempt).await?;
        let reply = reply.lock().take();
        reply.ok_or_else(|| Fault::Uncertain(format!("{action}: no answer")))
    }
}

struct Call<'a> {
    cx: &'a Context,
    action: &'a str,
    mode: Mode,
    attempts: u32,
    unanswered: u32,
    /// In the session's working time.
    began: Duration,
}

impl<'a> Call<'a> {
    fn new(cx: &'a Context, action: &'a str, mode: Mode) -> Self {
        Self { cx, action, mode, attempts: 0, unanswered: 0, began: cx.session.working_time() }
    }

    fn repeat(
        mut self,
        credentials: &'a dyn Credentials,
        attempt: &'a Attempt<'a>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            loop {
                credentials.before_attempt().await?;
                let Err(fault) = self.send_once(attempt).await else {
                    *self.last_success().lock() = self.cx.session.working_time();

                    return Ok(());
                };
                if matches!(fault, Fault::Throttled(_)) && self.mode == Mode::Create {
                    // Until it has had its turn, the step has not begun.
                    self.cx.restart_timeout();
                }
                if let Fault::Expired(cause) = &fault {
                    credentials.renew(cause).await?;
                }
                self.back_off(fault).await?;
            }
        })
    }

    async fn send_once(&mut self, attempt: &Attempt<'a>) -> Result<()> {
        let (cx, action) = (self.cx, self.action);
        self.attempts += 1;
        if let Some(budget) = &cx.session.budget {
            cx.unless_stopped(budget.wait()).await?;
        }
        let limiter = self.limiter();
        let turn = cx.unless_stopped(limiter.turn()).await?;
        let deadline = scaled(DEADLINE).max(SHORTEST_DEADLINE);
        let attempt = || cx.noting_silence(action, attempt());
        let answer = if self.mode == Mode::Read {
            cx.unless_stopped(unless_stalled(deadline, attempt())).await?
        } else {
            let _in_flight = cx.session.writes_in_flight.token();
            cx.announce_write(action).await?;
            let sending = unless_stalled(deadline, attempt());
            match cx.session.access.store.remote() {
                Some(remote) => unless_lapsed(|| remote.time_left(), sending).await.flatten(),
                None => sending.await,
            }
        };
        match &answer {
            // Too many uploads at once can starve each other.
            None | Some(Err(Fault::Throttled(_))) => turn.throttled(),
            _ => turn.answered(),
        }
        match (&cx.session.budget, &answer) {
            (Some(budget), Some(Err(Fault::Throttled(_)))) => budget.throttled(),
            (Some(budget), Some(_)) => budget.answered(),
            _ => {}
        }
        let answer = answer.unwrap_or_else(|| {
            Err(Fault::Uncertain(format!("{action}: no answer in {}", brief(deadline))))
        });
        if self.mode != Mode::Read && matches!(answer, Ok(()) | Err(Fault::Uncertain(_))) {
            cx.note_effect();
        }
        // A groom with no changes may run every few minutes, and its reads would fill the disk.
        let is_routine = cx.session.is_recheck
            && self.mode == Mode::Read
            && answer.as_ref().map_or_else(|fault| !fault.code().is_empty(), |()| true);
        if !is_routine {
            let result = answer.as_ref().map_or_else(Fault::to_string, |()| "ok".to_owned());
            tracing::debug!(row = cx.row.as_str(), action, attempt = self.attempts, result);
        }
        answer
    }

    fn limiter(&self) -> Arc<Limiter> {
        let service = self.action.split(':').next().unwrap_or(self.action);
        self.cx.session.shared(&format!("{:?} {service}", self.cx.site))
    }

    /// When a call of this action last succeeded here, in the session's working time.
    fn last_success(&self) -> Arc<Mutex<Duration>> {
        self.cx.session.shared(&format!("{:?} {}", self.cx.site, self.action))
    }

    /// Whether this call began lately, or another like it has lately got through.
    fn is_queue_moving(&self) -> bool {
        let moved = self.began.max(*self.last_success().lock());
        self.cx.session.working_time().saturating_sub(moved) < scaled(minutes(5))
    }

    /// Waits until the next attempt, or hands the fault back if there should be none.
    async fn back_off(&mut self, fault: Fault) -> Result<()> {
        let cx = self.cx;
        let is_run = cx.session.journal.is_some();
        let within = |limit| cx.session.working_time().saturating_sub(self.began) < scaled(limit);
        let may_be_lag = matches!(self.mode, Mode::Write | Mode::Create)
            && (cx.follows_writes || cx.just_created());
        let again = match &fault {
            // Some quotas allow only a few calls a minute, so a turn can be long in coming.
            Fault::Throttled(_) => self.attempts < 12 || is_run && self.is_queue_moving(),
            Fault::Busy(_) => !cx.is_overdue(),
            Fault::Expired(_) => self.attempts < 12 || within(minutes(5)),
            Fault::NotYetVisible { .. } if may_be_lag => within(minutes(5)),
            Fault::Uncertain(_) if self.mode != Mode::Create && !cx.is_advisory => {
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
        let ceiling = (seconds(1) / 4 * 2_u32.pow(self.attempts.min(8))).min(seconds(20));
        let jitter = 0.5 + cx.system().random_below(500) as f64 / 1000.0;
        let wait = scaled(ceiling).mul_f64(jitter);
        cx.wait_to_retry(fault.as_wait(self.attempts), wait).await
    }
}
