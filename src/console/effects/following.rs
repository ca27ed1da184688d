//! Reads a log until it is stopped.

use std::time::Duration;

use mudeck_app::Backend;
use mudeck_app::queries::logs::{Reader, Source};
use mudeck_model::clock::minutes;
use mudeck_model::{Accounts, Deploy};
use tokio::sync::mpsc::Sender;

use super::answer;
use crate::messages::{Message, Ticket};

/// A page of a log comes in pieces, so that a key never waits behind a whole one.
const EVENTS_AT_ONCE: usize = 250;

/// The channel is bounded, so a flood waits here and not in memory.
pub async fn follow(
    backend: &Backend,
    (deploy, accounts): (Deploy, Accounts),
    source: Source,
    ticket: Ticket,
    messages: Sender<Message>,
) -> Option<Message> {
    let session = backend.paced_session(&deploy, &accounts, None);
    let mut reader = Reader::new(backend.catalogue, session, source, minutes(10), None);
    let mut was_failing = false;
    loop {
        let page = reader.next().await;
        let is_news = std::mem::replace(&mut was_failing, page.is_err())
            || !page.as_ref().is_ok_and(Vec::is_empty);
        let pieces = match answer(page.map_err(Into::into)) {
            Ok(events) if !events.is_empty() => {
                events.chunks(EVENTS_AT_ONCE).map(|piece| Ok(piece.to_vec())).collect()
            }
            other => vec![other],
        };
        for piece in pieces.into_iter().filter(|_| is_news) {
            messages.send(Message::Logged(ticket, piece)).await.ok()?;
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        reader.pace().await;
    }
}
