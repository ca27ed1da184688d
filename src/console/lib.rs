//! The console: one loop from key or news, to state, to frame. It draws only on change, and never
//! waits for the network or the disk.

mod actions;
mod app;
mod controls;
mod dialogs;
mod effects;
mod input;
mod looks;
mod messages;
mod paint;
mod panes;
mod prompt;
mod reaching;
mod screen;
mod terminal;

use std::time::Duration;

use anyhow::Result;
use crossterm::event::EventStream;
use futures::StreamExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use mudeck_basket::Inputs;
use mudeck_engine::Access;
use mudeck_model::failure::{DONE, FAILED};
use mudeck_app::queries::{Proposal, Request};
use mudeck_app::report::{Line, summary};
use mudeck_app::status::Follower;
use app::App;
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
    Watch(String),
    Replay { id: String, after: u64 },
    Preview(Box<(Request, Proposal)>),
}

pub struct Options {
    pub access: Access,
    pub inputs: Inputs,
    pub read_only: bool,
    /// What a command must repeat to find the same deploys.
    pub flags: String,
}

/// What stays in the scrollback.
pub struct Exit {
    pub report: Vec<Line>,
    pub exit_status: u8,
}

pub async fn open(surroundings: Options, opening: Opening) -> Result<Exit> {
    let Options { access, inputs, read_only, flags } = surroundings;
    let (home, clock) = (access.home.clone(), journals::Clock::default());
    let (sender, mut messages) = mpsc::channel(8);
    let mode = if matches!(opening, Opening::Replay { .. }) {
        "replay"
    } else if read_only {
        "read-only"
    } else {
        ""
    };
    let mut app = App::new(Looks::of_operator(), inputs.clone(), home.is_sandbox(), mode);
    app.history = effects::history(&home);
    match opening {
        Opening::All => journals::watch(home.clone(), None, sender.clone()),
        Opening::Watch(id) => {
            app.attend(&id);
            journals::watch(home.clone(), Some(id), sender.clone());
        }
        Opening::Replay { id, after } => {
            app.attend(&id);
            journals::replay(home.deploy(&id), after, clock.clone(), sender.clone());
        }
        Opening::Preview(planned) => {
            app.dialogs.insert(0, Box::new(Preview::of(planned.0, planned.1, home.is_sandbox())));
            app.closes_with_dialog = true;
            journals::watch(home.clone(), None, sender.clone());
        }
    }
    let mut effects = Effects::new(access, inputs, sender);
    let mut terminal = Terminal::take(app.looks.mouse)?;
    let ended = run(&mut app, &mut terminal, &mut effects, &mut messages, &clock).await;
    drop(terminal);
    effects.commitments.close();
    let mut finished = std::pin::pin!(effects.commitments.wait());
    let mut complaints = Vec::new();
    while let Some(message) =
        tokio::select! { biased; message = messages.recv() => message, () = &mut finished => None }
    {
        match message {
            Message::Started(Err(lines)) => complaints = lines,
            Message::Started(_) => app.hear(message),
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
    let mut exit = Exit { report: Vec::new(), exit_status: DONE };
    for id in app.attended.iter().cloned().chain(running).collect::<indexmap::IndexSet<_>>() {
        let status = Follower::new(home.deploy(&id)).status()?;
        exit.report.extend(summary::closing(&status, chrono::Utc::now(), &flags));
        exit.exit_status =
            exit.exit_status.max(if status.is_live() { DONE } else { status.exit_status() });
    }
    Ok(exit)
}

async fn run(
    app: &mut App,
    terminal: &mut Terminal,
    effects: &mut Effects,
    messages: &mut mpsc::Receiver<Message>,
    clock: &journals::Clock,
) -> Result<()> {
    let [mut terminate, mut hangup] =
        [signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    let (mut keys, mut hung_up) = (EventStream::new(), std::pin::pin!(terminal::hung_up()));
    let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
    while !app.is_leaving {
        if due.is_some_and(|due| due <= Instant::now()) {
            app.settle();
            let now = clock.lock().unwrap_or_else(chrono::Utc::now);
            terminal.draw(|buffer| app.draw(buffer, now))?;
            drawn = Instant::now();
            due = app.is_ticking().then(|| drawn + TICK);
        }
        for effect in std::mem::take(&mut app.outbox.effects) {
            match effect {
                Effect::Terminal(TerminalEffect::Copy(text)) => terminal.copy(&text)?,
                Effect::Terminal(TerminalEffect::Notify(text)) => terminal.notify(&text)?,
                Effect::Terminal(TerminalEffect::Mouse(on)) => terminal.set_mouse(on)?,
                Effect::Terminal(lent @ (TerminalEffect::Edit(_) | TerminalEffect::Shell(_))) => {
                    // Our reader would take the other program's keys, and its Ctrl-C must not end us.
                    drop(keys);
                    let _ignored = signal(SignalKind::interrupt())?;
                    match lent {
                        TerminalEffect::Edit(text) => {
                            app.hear(Message::Edited(effects::answer(terminal.edit(&text))))
                        }
                        TerminalEffect::Shell(ssh) => {
                            app.hear(Message::Said(effects::answer(terminal.shell(&ssh))))
                        }
                        _ => {}
                    }
                    (keys, due) = (EventStream::new(), Some(Instant::now()));
                }
                other => effects.execute(other),
            }
        }
        tokio::select! {
            biased;
            () = &mut hung_up => break,
            _ = hangup.recv() => break,
            _ = terminate.recv() => anyhow::bail!("the console was told to end (SIGTERM); any run goes on"),
            event = keys.next() => {
                let Some(Ok(event)) = event else { break };
                app.hear(Message::Terminal(event));
                due = Some(Instant::now());
            }
            () = sleep_until(due.unwrap_or(drawn)), if due.is_some() => {}
            Some(message) = messages.recv() => {
                let soonest = if matches!(message, Message::Journal { .. } | Message::Logged(..)) { drawn + NEWS_INTERVAL } else { drawn };
                app.hear(message);
                due = Some(due.map_or(soonest, |due| due.min(soonest)));
            }
        }
    }
    std::mem::take(&mut app.outbox.effects)
        .into_iter()
        .for_each(|effect| effects.execute(effect));
    Ok(())
}

#[cfg(test)]
mod tests;
