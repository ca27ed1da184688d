//! Reads that go on until they are stopped: a log, and the notes that change by themselves.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::Sender;

use super::{SETTLE, answer};
use crate::messages::{Message, Ticket};
use mudeck_engine::Access;
use mudeck_app::queries::describe;
use mudeck_app::queries::logs::{Reader, Source};

const HEALTH_INTERVAL: Duration = Duration::from_secs(15);
/// A page of a log comes in pieces, so that a key never waits behind a whole one.
const EVENTS_AT_ONCE: usize = 250;

pub async fn watch_health(access: Access, id: Arc<str>, messages: Sender<Message>) {
    tokio::time::sleep(SETTLE).await;
    while let Ok(ledger) = mudeck_model::clock::blocking(|| access.home.deploy(&id).ledger()) {
        messages
            .send(Message::Noted(id.clone(), describe::notes(&access, &ledger).await))
            .await
            .ok();
        tokio::time::sleep(mudeck_model::clock::scaled(HEALTH_INTERVAL)).await;
    }
}

/// The channel is bounded, so a flood waits here and not in memory.
pub async fn follow(
    access: Access,
    id: Arc<str>,
    source: Source,
    ticket: Ticket,
    messages: Sender<Message>,
) {
    let session =
        match mudeck_model::clock::blocking(|| access.home.deploy(&id).ledger_without_records()) {
            Ok(ledger) => describe::session_for(&access, &ledger),
            Err(error) => {
                messages.send(Message::Logged(ticket, answer(Err(error)))).await.ok();
                return;
            }
        };
    let (mut reader, mut was_failing) =
        (Reader::new(session, source, Duration::from_secs(600), None), false);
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
            if messages.send(Message::Logged(ticket, piece)).await.is_err() {
                return;
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        reader.pace().await;
    }
}
