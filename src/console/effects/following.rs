//! Reads logs: as they grow, or further back.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use anyhow::Result;
use mudeck_app::Backend;
use mudeck_app::queries::logs::{Merged, Wanted};
use tokio::sync::mpsc::Sender;

use super::answer;
use crate::messages::{Earlier, LogSet, Message, Ticket};

/// A page of a log comes in pieces, so that a key never waits behind a whole one.
const EVENTS_AT_ONCE: usize = 250;
const MOST_EARLIER: usize = 1000;
/// In milliseconds. One look back gives up after this much silence.
const LONGEST_SILENCE: i64 = 30 * 24 * 3_600_000;

fn open(backend: &Backend, logs: &LogSet, start: i64, end: Option<i64>) -> Merged {
    let session = backend.paced_session(&logs.deploy, &logs.accounts, None);
    Merged::new(backend.catalogue, &session, &logs.sources, &Wanted { start, end, pattern: None })
}

/// The channel is bounded, so a flood waits here and not in memory.
pub async fn follow(
    backend: &Backend,
    logs: &LogSet,
    start: i64,
    ticket: Ticket,
    messages: Sender<Message>,
) -> Option<Message> {
    let (mut merged, mut was_failing) = (open(backend, logs, start, None), false);
    loop {
        let page = merged.next().await;
        let trouble = answer(page.check()).err();
        let has_mended =
            std::mem::replace(&mut was_failing, trouble.is_some()) && trouble.is_none();
        let pieces = page.events.chunks(EVENTS_AT_ONCE).map(|piece| Ok(piece.to_vec()));
        for piece in pieces.chain(has_mended.then(|| Ok(Vec::new()))).chain(trouble.map(Err)) {
            messages.send(Message::Logged(ticket, piece)).await.ok()?;
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        merged.pace().await;
    }
}

/// The last events of a time, or of a longer and longer one before it until there are some.
pub async fn look_back(backend: &Backend, logs: &LogSet, first: Range<i64>) -> Result<Earlier> {
    let (end, mut window) = (first.end, first);
    loop {
        let mut merged = open(backend, logs, window.start, Some(window.end));
        let (mut events, mut start) = (VecDeque::new(), window.start);
        loop {
            let page = merged.next().await;
            page.check()?;
            events.extend(page.events);
            if let Some((_, last)) =
                events.drain(..events.len().saturating_sub(MOST_EARLIER)).next_back()
            {
                start = (last.at + 1).min(end - 1);
            }
            if merged.is_caught_up() {
                break;
            }
        }
        if !events.is_empty() || end - start >= LONGEST_SILENCE {
            return Ok(Earlier { events: events.into(), covered: start..end });
        }
        window = end - ((end - start) * 8).min(LONGEST_SILENCE)..start;
    }
}
