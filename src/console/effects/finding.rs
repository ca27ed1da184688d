//! Searches the cloud: for resources to adopt, and for deploys that have no record here.

use std::path::Path;
use std::sync::Arc;

use mudeck_app::Backend;
use mudeck_app::queries::adopt::{self, Selection, Style};
use mudeck_app::queries::discover::discover;
use mudeck_app::queries::range::Range;
use mudeck_app::report::{Line, Tone};
use mudeck_model::text::count;
use mudeck_provider::adoption::Inventory;
use tokio::sync::mpsc::Sender;

use super::answer;
use crate::messages::{Message, Ticket};

pub async fn scan(
    backend: &Backend,
    region: String,
    ticket: Ticket,
    messages: Sender<Message>,
) -> Message {
    let scan = async {
        let selection = Selection {
            range: Range::from_words(backend, Vec::new(), region).await?,
            ..Selection::default()
        };
        adopt::scan(backend, &selection, &|news| {
            drop(messages.try_send(Message::Scanning(ticket, news)))
        })
        .await
    };
    Message::Scanned(ticket, answer(scan.await.map(Arc::new)))
}

pub async fn save(
    backend: &Backend,
    (inventory, chosen, style): (Arc<Inventory>, Vec<usize>, Style),
) -> Message {
    let (draft, path) = (
        adopt::draft(backend, &inventory, chosen, &style).await,
        format!("{}.yaml", style.appname),
    );
    if let Err(error) = mudeck_model::clock::blocking(|| {
        draft.save(Path::new("."), Some(&path.clone().into()), false)
    }) {
        return Message::Said(answer(Err(error)));
    }
    let saved = Line::new(
        Tone::Good,
        format!("Saved {path}, with {}.", count(draft.written.resources.len(), "resource")),
    );
    Message::Shown(
        "Adopted".into(),
        std::iter::once(saved)
            .chain(draft.written.notes.iter().map(|note| Line::new(Tone::Warning, note)))
            .collect(),
    )
}

pub async fn find_deploys(
    backend: &Backend,
    regions: Vec<String>,
    region: String,
    messages: Sender<Message>,
) -> Message {
    let (mut found, gaps) = match async {
        discover(backend, &Range::from_words(backend, regions, region).await?, &drop).await
    }
    .await
    {
        Ok(found) => found,
        Err(error) => return Message::Said(answer(Err(error))),
    };
    let known = backend.access.store.deploy_ids().await.unwrap_or_default();
    found.retain(|status| !known.contains(status.id()));
    let news = format!("Found {} with no record here.", count(found.len(), "deploy"));
    for status in found {
        messages.send(Message::Loaded(Box::new(status), Vec::new())).await.ok();
    }
    Message::Said(if gaps.is_empty() {
        Ok(news)
    } else {
        Err(std::iter::once(news).chain(gaps).map(Line::plain).collect())
    })
}
