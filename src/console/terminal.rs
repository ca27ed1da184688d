//! Owns the terminal: takes it, writes to it, and gives it back whatever happens.

use std::io::{self, BufWriter, Stdout, Write};
use std::os::fd::AsFd;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use crossterm::event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste};
use crossterm::terminal::{
    EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use crossterm::{cursor, execute};
use mudeck_model::text::inert;
use mudeck_provider::remote::Shell;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;

use super::paint::Link;

/// Presses and the wheel only. crossterm's own command also reports every movement, which is
/// traffic that a slow link does not need.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";

pub struct Terminal {
    inner: ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    links: Vec<Link>,
    has_mouse: bool,
    shown: Buffer,
}

fn give_back() {
    execute!(
        io::stdout(),
        DisableMouseCapture,
        DisableBracketedPaste,
        LeaveAlternateScreen,
        cursor::Show
    )
    .ok();
    disable_raw_mode().ok();
}

impl Terminal {
    pub fn take(has_mouse: bool) -> Result<Self> {
        // A task's panic fails that task alone; only this thread's ends the console.
        let (ours, report) = (std::thread::current().id(), std::panic::take_hook());
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().id() == ours {
                give_back();
                report(panic);
            }
        }));
        let inner = ratatui::Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            io::stdout(),
        )))?;
        let mut terminal = Self { inner, links: Vec::new(), has_mouse, shown: Buffer::default() };
        terminal.enter().context("cannot use this terminal; try --plain")?;
        Ok(terminal)
    }

    fn enter(&mut self) -> io::Result<()> {
        enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, cursor::Hide)?;
        (self.links, self.shown) = Default::default();
        self.set_mouse(self.has_mouse)?;
        self.inner.clear()
    }

    pub fn set_mouse(&mut self, on: bool) -> io::Result<()> {
        self.has_mouse = on;
        if on { self.send(MOUSE_ON) } else { execute!(io::stdout(), DisableMouseCapture) }
    }

    fn send(&mut self, sequence: &str) -> io::Result<()> {
        self.inner.backend_mut().write_all(sequence.as_bytes())?;
        Write::flush(self.inner.backend_mut())
    }

    /// OSC 52, which reaches the clipboard of the machine that the operator sits at.
    pub fn copy(&mut self, text: &str) -> io::Result<()> {
        self.send(&format!("\x1b]52;c;{}\x07", base64::prelude::BASE64_STANDARD.encode(text)))
    }

    /// A desktop notice where the terminal has them, and the bell everywhere.
    pub fn notify(&mut self, text: &str) -> io::Result<()> {
        self.send(&format!("\x1b]9;mudeck: {}\x1b\\\x07", inert(text)))
    }

    /// Writes only what differs from the last frame, and nothing at all if nothing does.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Vec<Link>) -> io::Result<()> {
        self.inner.autoresize()?;
        let frame = self.inner.current_buffer_mut();
        let links = paint(frame);
        if *frame == self.shown && links == self.links {
            frame.reset();
            return Ok(());
        }
        let earlier = std::mem::replace(&mut self.shown, frame.clone());
        self.inner.flush()?;
        self.inner.swap_buffers();
        // ratatui knows nothing of OSC 8, so the cells of a link that comes or goes are written
        // again.
        let is_redrawn = |link: &Link| {
            earlier.area != self.shown.area
                || link.area.positions().any(|cell| earlier.cell(cell) != self.shown.cell(cell))
        };
        let gone =
            self.links.iter().filter(|link| !links.contains(link)).map(|link| (link.area, ""));
        let fresh = links
            .iter()
            .filter(|link| !self.links.contains(link) || is_redrawn(link))
            .map(|link| (link.area, link.url.as_str()));
        for (area, url) in gone.chain(fresh) {
            let backend = self.inner.backend_mut();
            write!(backend, "\x1b]8;;{url}\x1b\\")?;
            let is_behind_wide = |x: u16, y| {
                x > 0
                    && self.shown.cell((x - 1, y)).is_some_and(|cell| {
                        unicode_width::UnicodeWidthStr::width(cell.symbol()) > 1
                    })
            };
            backend.draw(
                area.positions()
                    .filter(|at| !is_behind_wide(at.x, at.y))
                    .filter_map(|at| Some((at.x, at.y, self.shown.cell(at)?))),
            )?;
            write!(backend, "\x1b]8;;\x1b\\")?;
        }
        self.links = links;
        Write::flush(self.inner.backend_mut())
    }

    /// Hands the terminal to a shell, and returns a word on how that went.
    pub fn shell(&mut self, shell: &mut Shell) -> Result<String> {
        give_back();
        let ended = shell.open();
        if ended.as_ref().is_ok_and(|status| shell.has_failed(*status)) {
            // The console would cover what it said.
            write!(io::stderr(), "Press Enter to go back to mudeck. ")?;
            io::stdin().read_line(&mut String::new())?;
        }
        self.enter()?;
        ended.map(|_| format!("Back from {}.", shell.resource))
    }

    /// Hands the terminal to the operator's editor, and returns the text as they left it.
    pub fn edit(&mut self, text: &str) -> Result<String> {
        let editor = std::env::var("VISUAL")
            .or_else(|_| std::env::var("EDITOR"))
            .unwrap_or_else(|_| "vi".to_owned());
        let words = shlex::split(&editor)
            .filter(|words| !words.is_empty())
            .context("$EDITOR is not a command")?;
        let mut file = tempfile::Builder::new().prefix("basket-").suffix(".yaml").tempfile()?;
        file.write_all(text.as_bytes())?;
        give_back();
        let ended =
            std::process::Command::new(&words[0]).args(&words[1..]).arg(file.path()).status();
        self.enter()?;
        ensure!(
            ended.with_context(|| format!("cannot run {editor}"))?.success(),
            "{editor} failed, so its changes were left out"
        );
        mudeck_basket::read_text(file.path())
            .map(|text| text.to_string())
            .map_err(anyhow::Error::msg)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}

/// Returns when the terminal has gone away, which does not always come with a signal.
pub async fn hung_up() {
    let wait = || {
        while poll(&mut [PollFd::new(io::stdin().as_fd(), PollFlags::empty())], PollTimeout::NONE)
            .is_err()
        {}
    };
    tokio::task::spawn_blocking(wait).await.ok();
}
