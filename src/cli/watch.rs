use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::globals::Globals;
use super::output;
use mudeck_console::Opening;
use mudeck_model::failure::usage;
use mudeck_model::Event;
use mudeck_app::report::events::event_view;
use mudeck_app::report::summary;
use mudeck_app::status::{Follower, Status};
use mudeck_app::worker::Started;

#[derive(Args)]
pub struct Watch {
    /// A deploy id, or the start of one
    deploy: String,
    /// Play the last run again, which must have finished
    #[arg(long)]
    replay: bool,
}

impl Watch {
    pub async fn run(self, globals: &Globals) -> Result<u8> {
        let folder = globals.find(&self.deploy)?;
        if globals.has_console() && !self.replay {
            // The console reads the journal behind its first frame.
            return globals.open_console(Opening::Watch(folder.id)).await;
        }
        let mut after = 0;
        let status = Follower::new(folder.clone()).status_noting(|_, entry| {
            if matches!(entry.event, Event::RunStarted(_)) {
                after = entry.seq - 1;
            }
        })?;
        if self.replay && status.is_live() {
            return Err(usage(format!(
                "{} is still running; watch it without --replay",
                folder.id
            )));
        }
        if globals.has_console() {
            return globals.open_console(Opening::Replay { id: folder.id, after }).await;
        }
        in_lines(globals, Started { folder, after, foreground: None }).await
    }
}

/// Prints a line for each event until the run ends, and then its report.
pub async fn in_lines(globals: &Globals, started: Started) -> Result<u8> {
    let Started { folder, after, mut foreground } = started;
    let (mut follower, mut status) = (Follower::new(folder), Status::default());
    let (is_foreground, mut is_heard, mut looks_dead) = (foreground.is_some(), true, false);
    loop {
        status.has_worker = follower.poll(|entry| {
            match event_view(&status, &entry).filter(|_| entry.seq > after) {
                Some(event_view) if globals.json => is_heard &= output::json_line(&event_view),
                Some(event_view) => output::progress(event_view.line()),
                None => {}
            }
            status.apply(entry);
        })?;
        if let Some(worker) = foreground.take_if(|worker| worker.is_finished() || !status.is_live())
        {
            worker.await??;
            continue;
        }
        // `resume` pauses a run for an instant, to change its worker.
        let may_go_on = !is_foreground
            && status.ledger.outcome == Some(mudeck_model::Outcome::Paused)
            && !std::mem::replace(&mut looks_dead, true);
        if !status.is_live() && !may_go_on {
            break;
        }
        if !is_heard && !is_foreground {
            return Ok(mudeck_model::failure::DONE);
        }
        looks_dead &= !status.is_live();
        let pause = async {
            tokio::time::sleep(Duration::from_millis(if may_go_on { 500 } else { 20 })).await
        };
        tokio::select! {
            () = pause => {}
            _ = tokio::signal::ctrl_c(), if !is_foreground => {
                output::progress_text(&format!("\nThe run goes on; `mudeck watch {}{}` comes back to it.\n", status.id(), globals.flags()));
                return Ok(mudeck_model::failure::FAILED);
            }
        }
    }
    let report = summary::closing(&status, chrono::Utc::now(), &globals.flags());
    if globals.json {
        output::progress(report);
    } else {
        output::result(report);
    }
    Ok(status.exit_status())
}
