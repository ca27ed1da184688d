//! The console: one loop from key or news, to state, to frame. It draws only on change, and never
//! waits for the network or the disk.

mod actions;
mod app;
mod changing;
mod commands;
mod controls;
mod dialogs;
mod effects;
mod flags;
mod input;
mod layout;
mod looks;
mod messages;
mod paint;
mod panes;
mod prompt;
mod reaching;
mod reading;
mod screen;
mod targets;
mod terminal;
mod watching;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossterm::event::EventStream;
use futures::StreamExt;
use mudeck_app::queries::{PlanRequest, Proposal};
use mudeck_app::report::{Line, closing};
use mudeck_app::status::Status;
use mudeck_app::{Backend, ShowWait};
use mudeck_basket::Inputs;
use mudeck_model::DeployId;
use mudeck_model::clock::Time;
use mudeck_model::failure::{DONE, FAILED};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use app::{App, Mode};
use dialogs::Preview;
use effects::{Effects, journals};
use looks::Looks;
use messages::{Effect, Message, TerminalEffect};
use terminal::Terminal;

/// News is drawn at most this often, which keeps a slow link clear for keys.
const NEWS_INTERVAL: Duration = Duration::from_millis(250);
const TICK: Duration = Duration::from_secs(1);

pub enum Opening {
    All,
    Watch(DeployId),
    Replay { id: DeployId, after: u64 },
    Preview(Box<(PlanRequest, Proposal)>),
}

pub struct Options {
    pub backend: Backend,
    pub inputs: Inputs,
    pub read_only: bool,
    /// What a command must repeat to find the same deploys.
    pub flags: String,
    /// Shown whenever a run is started, if this machine would end the run at logout.
    pub logout_warning: Option<String>,
}

/// What stays in the scrollback.
pub struct Exit {
    pub report: Vec<Line>,
    pub exit_status: u8,
}

pub async fn open(options: Options, opening: Opening) -> Result<Exit> {
    let Options { mut backend, inputs, read_only, flags, logout_warning } = options;
    let clock = journals::Clock::default();
    let (sender, mut messages) = mpsc::channel(8);
    let is_idle = Arc::new(AtomicBool::new(false));
    backend.show_wait = show_in_banner(sender.clone());
    let mode = match opening {
        Opening::Replay { .. } => Mode::Replay,
        _ if read_only => Mode::ReadOnly,
        _ => Mode::Normal,
    };
    let (home, system) = (&backend.access.home, backend.access.system.clone());
    let looks = Looks::of_operator();
    let mut app = App::new(looks, backend.catalogue, inputs.clone(), home.is_sandbox(), mode);
    (app.history, app.logout_warning) = (effects::history(home), logout_warning);
    let mut effects = Effects::new(backend.clone(), inputs, sender.clone());
    let watch = |first| journals::watch(backend.clone(), first, is_idle.clone(), sender.clone());
    match opening {
        Opening::All => effects.read_journals(watch(None)),
        Opening::Watch(id) => {
            app.attend(&id);
            effects.read_journals(watch(Some(id)));
        }
        Opening::Replay { id, after } => {
            app.attend(&id);
            effects.read_journals(journals::replay(
                backend.clone(),
                id,
                after,
                clock.clone(),
                sender.clone(),
            ));
        }
        Opening::Preview(planned) => {
            let preview = Preview::of(planned.0, planned.1, home.is_sandbox(), &mut app.outbox);
            app.dialogs.insert(0, Box::new(preview));
            app.closes_with_dialog = true;
            effects.read_journals(watch(None));
        }
    }
    let now = || clock.lock().unwrap_or_else(|| system.now());
    let mut terminal = Terminal::take(app.looks.mouse)?;
    let ended = run(&mut app, &mut terminal, &mut effects, &mut messages, &is_idle, &now).await;
    drop(terminal);
    effects.tasks.committed.close();
    let mut finished = std::pin::pin!(effects.tasks.committed.wait());
    let (mut complaints, notify) = (Vec::new(), backend.access.notify);
    // A takeover that was begun here may still be waiting.
    app.waiting.iter().filter(|_| !effects.tasks.committed.is_empty()).for_each(|it| notify(it));
    while let Some(message) =
        tokio::select! { biased; message = messages.recv() => message, () = &mut finished => None }
    {
        match message {
            Message::Started(Err(lines)) => complaints = lines,
            Message::Started(_) => app.hear(message),
            Message::Waiting(Some(what)) => notify(&what),
            _ => {}
        }
    }
    ended?;
    if app.closes_with_dialog || !complaints.is_empty() {
        complaints.push(Line::plain("Nothing was changed."));
        return Ok(Exit { report: complaints, exit_status: FAILED });
    }
    let running =
        app.deploys.iter().filter(|(_, status)| status.is_live()).map(|(id, _)| id.clone());
    let (columns, rows) = crossterm::terminal::size().unwrap_or((80, 24));
    let reported: indexmap::IndexSet<_> = app.attended.iter().cloned().chain(running).collect();
    let size = (columns.into(), usize::from(rows) / reported.len().max(1));
    let mut exit = Exit { report: Vec::new(), exit_status: DONE };
    for id in reported {
        let status = Status::read(&backend, &id).await?;
        exit.report.extend(closing::fitted(&status, backend.now(), &flags, size));
        let warning = app.logout_warning.as_ref().filter(|_| status.is_live());
        exit.report.extend(warning.map(|warning| Line::plain(format!("warning: {warning}"))));
        exit.exit_status =
            exit.exit_status.max(if status.is_live() { DONE } else { status.exit_status() });
    }
    Ok(exit)
}

/// The caller cannot wait for room in the console's channel, so a task passes its words on.
fn show_in_banner(messages: mpsc::Sender<Message>) -> ShowWait {
    let (sender, mut waits) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        while let Some(what) = waits.recv().await {
            messages.send(Message::Waiting(what)).await.ok();
        }
    });
    Arc::new(move |what| drop(sender.send(what.map(str::to_owned))))
}

async fn run(
    app: &mut App,
    terminal: &mut Terminal,
    effects: &mut Effects,
    messages: &mut mpsc::Receiver<Message>,
    is_idle: &AtomicBool,
    now: &impl Fn() -> Time,
) -> Result<()> {
    let [mut terminate, mut hangup] =
        [signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    let (mut keys, mut hung_up) = (EventStream::new(), std::pin::pin!(terminal::hung_up()));
    let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
    let mut touched = Instant::now();
    while !app.is_leaving {
        if due.is_some_and(|due| due <= Instant::now()) {
            app.settle();

            terminal.draw(|buffer| app.draw(buffer, now()))?;
            app.watch();
            is_idle.store(app.watching.is_idle, Ordering::Relaxed);
            drawn = Instant::now();
            due = app.is_ticking().then(|| drawn + TICK);
        }
        for effect in std::mem::take(&mut app.outbox.effects) {
            match effect {
                Effect::Terminal(TerminalEffect::Copy(text)) => terminal.copy(&text)?,
                Effect::Terminal(TerminalEffect::Notify(text)) => terminal.notify(&text)?,
                Effect::Terminal(TerminalEffect::Mouse(on)) => terminal.set_mouse(on)?,
                Effect::Terminal(lent @ (TerminalEffect::Edit(_) | TerminalEffect::Shell(_))) => {
                    // Our reader would take the other program's keys.
                    // Its Ctrl-C must not end the console.
                    drop(keys);
                    let _ignored = signal(SignalKind::interrupt())?;
                    match lent {
                        TerminalEffect::Edit(text) => {
                            app.hear(Message::Edited(effects::answer(terminal.edit(&text))))
                        }
                        TerminalEffect::Shell(mut shell) => {
                            app.hear(Message::Said(effects::answer(terminal.shell(&mut shell))))
                        }
                        _ => {}
                    }
                    (keys, due, touched) =
                        (EventStream::new(), Some(Instant::now()), Instant::now());
                }
                other => effects.execute(other),
            }
        }
        let idle_at = app.looks.idle_after.filter(|_| !app.watching.is_idle).map(|it| touched + it);
        tokio::select! {
            biased;
            () = &mut hung_up => break,
            _ = hangup.recv() => break,
            _ = terminate.recv() => {
                anyhow::bail!("the console was told to end (SIGTERM); any run goes on")
            }
            event = keys.next() => {
                let Some(Ok(event)) = event else { break };
                (touched, app.watching.is_idle) = (Instant::now(), false);
                (app.key_time, app.now) = (touched, now());
                app.hear(Message::Terminal(event));
                due = Some(Instant::now());
            }
            () = sleep_until(idle_at.unwrap_or(drawn)), if idle_at.is_some() => {
                (app.watching.is_idle, due) = (true, Some(Instant::now()));
            }
            () = sleep_until(due.unwrap_or(drawn)), if due.is_some() => {}
            Some(message) = messages.recv() => {
                let soonest = if message.can_flood() { drawn + NEWS_INTERVAL } else { drawn };
                app.hear(message);
                due = Some(due.map_or(soonest, |due| due.min(soonest)));
            }
        }
    }
    std::mem::take(&mut app.outbox.effects).into_iter().for_each(|effect| effects.execute(effect));
    Ok(())
}

#[cfg(test)]
mod tests;
