//! Reads the operator's answers. A secret never comes from a command line.

use std::io::{IsTerminal, Read};
use std::os::fd::AsFd;

use anyhow::{Context, Result, ensure};
use mudeck_engine::Prompt;
use mudeck_model::failure::usage;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use super::output;

const MOST_BYTES: u64 = 1 << 20;

/// One line typed unseen, or else all of standard input, less its last line ending.
pub fn secret(prompt: &str) -> Result<String> {
    let (stdin, mut text) = (std::io::stdin(), String::new());
    if stdin.is_terminal() {
        let echoing = tcgetattr(&stdin)?;
        let mut quiet = echoing.clone();
        // Without ISIG, Ctrl-C cannot end us while the terminal is still mute.
        quiet.local_flags.remove(LocalFlags::ECHO | LocalFlags::ISIG);
        quiet.local_flags.insert(LocalFlags::ECHONL);
        tcsetattr(&stdin, SetArg::TCSANOW, &quiet)?;
        output::progress_text(prompt);
        let read = stdin.read_line(&mut text);
        tcsetattr(&stdin, SetArg::TCSANOW, &echoing)?;
        read?;
        ensure!(!text.contains('\u{3}'), "cancelled; nothing was changed");
    } else {
        stdin
            .take(MOST_BYTES + 1)
            .read_to_string(&mut text)
            .context("a secret must be UTF-8 text")?;
        ensure!(text.len() as u64 <= MOST_BYTES, "a secret may have at most 1 MiB");
    }
    let line =
        text.strip_suffix('\n').map_or(&*text, |line| line.strip_suffix('\r').unwrap_or(line));
    ensure!(!line.is_empty(), "nothing was given on standard input");
    Ok(line.to_owned())
}

/// How long a code may take to come down a pipe, which nobody may be writing to.
const PIPE_PATIENCE_MS: u16 = 5000;

/// Asks on this process's own standard input.
pub struct Terminal;

impl Prompt for Terminal {
    fn ask(&self, question: &str) -> Result<String> {
        ensure!(!crossterm::terminal::is_raw_mode_enabled()?, "the console cannot ask for one");
        let (stdin, mut line) = (std::io::stdin(), String::new());
        if stdin.is_terminal() {
            return secret(question);
        }
        if poll(&mut [PollFd::new(stdin.as_fd(), PollFlags::POLLIN)], PIPE_PATIENCE_MS)? > 0 {
            stdin.read_line(&mut line)?;
        }
        ensure!(!line.trim().is_empty(), "there is no terminal to ask on");
        Ok(line)
    }
}

/// Whether the operator types this word. For `yes`, `y` is enough.
pub fn confirm(word: &str) -> Result<bool> {
    if !std::io::stdin().is_terminal() {
        return Err(usage(
            "there is no terminal to ask on, so nothing was changed; pass --yes to go ahead",
        ));
    }
    output::progress_text(&format!("Type `{word}` to go ahead: "));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().eq_ignore_ascii_case(word) || word == "yes" && answer.trim() == "y")
}
