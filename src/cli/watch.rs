use std::time::{Duration, Instant};

use anyhow::Result;
use clap::Args;
use mudeck_app::Backend;
use mudeck_app::report::events::event_views;
use mudeck_app::report::summary;
use mudeck_app::status::{Follower, Status};
use mudeck_app::worker::Started;
use mudeck_console::Opening;
use mudeck_model::clock::between;
use mudeck_model::failure::{DONE, FAILED, usage};
use mudeck_model::{Entry, Event};

use super::globals::Globals;
use super::output;

#[derive(Args)]
pub struct Watch {
    /// A deploy id, or the start of one
    deploy: String,
    /// Play the last run again, which must have finished
    #[arg(long)]
    replay: bool,
}

/// How long a watcher waits for the worker that `resume` said would follow.
const HANDOVER_LIMIT: Duration = Duration::from_secs(120);
const EXIT_LIMIT: Duration = Duration::from_secs(2);
const EXIT_POLL: Duration = Duration::from_millis(2);
const POLL: Duration = Duration::from_millis(20);

impl Watch {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let id = globals.find(&self.deploy).await?;
        if globals.has_console() && !self.replay {
            // The console reads the journal behind its first frame.
            return globals.open_console(Opening::Watch(id)).await;
        }
        let (mut follower, mut status) = Follower::new(&globals.offline_backend()?, &id).await;
        let mut after = 0;
        let note_start = |_: &Status, entry: &Entry| {
            if matches!(entry.event, Event::RunStarted(_)) {
                after = entry.seq - 1;
            }
        };
        follower.update(&mut status, note_start).await?;
        if self.replay && status.is_live() {
            return Err(usage(format!("{id} is still running; watch it without --replay")));
        }
        if globals.has_console() {
            return globals.open_console(Opening::Replay { id, after }).await;
        }
        in_lines(globals, Started { id, after, foreground: None, detached: None }).await
    }
}

/// Prints a line for each event until the run ends, and then its report.
pub async fn in_lines(globals: &Globals, started: Started) -> Result<u8> {
    let Started { id, after, mut foreground, detached } = started;
    let backend = globals.offline_backend()?;
    let (mut follower, mut status) = Follower::new(&backend, &id).await;
    let (is_foreground, mut is_heard, json) = (foreground.is_some(), true, globals.json);
    loop {
        let print = |before: &Status, entry: &Entry| {
            for view in event_views(before, entry).iter().filter(|_| entry.seq > after) {
                match json {
                    true => is_heard &= output::json_line(view),
                    false => output::progress(view.line()),
                }
            }
        };
        follower.update_patiently(&backend, &mut status, print).await?;
        if let Some(worker) = foreground.take_if(|worker| worker.is_finished() || !status.is_live())
        {
            worker.await??;
            continue;
        }
        let awaits_successor = !is_foreground
            && status.is_handed_over
            && between(status.ledger.last_at, backend.now()) < HANDOVER_LIMIT;
        if !status.is_live() && !awaits_successor {
            break;
        }
        if !is_heard && !is_foreground {
            return Ok(DONE);
        }
        tokio::select! {
            biased;
            _ = tokio::signal::ctrl_c(), if !is_foreground => {
                let command = format!("mudeck watch {id}{}", globals.flags());
                let farewell = format!("\nThe run goes on; `{command}` comes back to it.\n");
                output::progress_text(&farewell);
                return Ok(FAILED);
            }
            () = tokio::time::sleep(backend.poll_interval(POLL)) => {}
        }
    }
    if let Some(worker) = detached.filter(|_| status.ledger.outcome.is_none())
        && let Ok(Ok(Err(cause))) = tokio::time::timeout(EXIT_LIMIT, worker).await
    {
        status.closing = format!("{cause:#}");
    }
    let report = summary::closing(&status, backend.now(), &globals.flags());
    if globals.json {
        output::progress(report);
    } else {
        output::result(report);
    }
    if status.has_worker {
        await_exit(&backend, &follower).await?;
    }
    Ok(status.exit_status())
}

/// A worker stores its caches after its run. A script may go on to copy or remove that folder.
async fn await_exit(backend: &Backend, follower: &Follower) -> Result<()> {
    let began = Instant::now();
    while follower.deploy().has_worker().await? && began.elapsed() < EXIT_LIMIT {
        tokio::time::sleep(backend.poll_interval(EXIT_POLL)).await;
    }
    Ok(())
}
