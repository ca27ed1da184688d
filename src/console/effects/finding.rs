//! Searches the cloud: for resources to adopt, and for deploys that have no record here.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::mpsc::Sender;

use super::answer;
use crate::messages::{Message, Ticket};
use mudeck_engine::Access;
use mudeck_model::Site;
use mudeck_provider::adoption::Inventory;
use mudeck_aws::support::regions;
use mudeck_google::support::credentials::require_project;
use mudeck_app::queries::adopt::{self, Selection, Style};
use mudeck_app::queries::discover::discover;
use mudeck_app::queries::range::Range;
use mudeck_app::report::{Line, Tone};
use mudeck_model::text::count;

async fn range(access: &Access, regions: Vec<String>, region: String) -> Result<Range> {
    let region = if region.is_empty() {
        regions::current(access.profile.as_deref()).await.unwrap_or_default()
    } else {
        region
    };
    // The word `google`, or one of its regions, stands for the current project.
    if regions
        .first()
        .map_or(Site::is_google_region(&region), |word| word.eq_ignore_ascii_case(Site::GOOGLE))
    {
        return Ok(Range {
            project: Some(require_project(access.home.is_sandbox())?),
            ..Range::default()
        });
    }
    Range::on_aws(regions, &region)
}

pub async fn survey(
    access: Access,
    region: String,
    ticket: Ticket,
    messages: Sender<Message>,
) -> Message {
    let survey = async {
        let selection =
            Selection { range: range(&access, Vec::new(), region).await?, ..Selection::default() };
        adopt::survey(&access, &selection, &|news| {
            drop(messages.try_send(Message::Surveying(ticket, news)))
        })
        .await
    };
    Message::Surveyed(ticket, answer(survey.await.map(Arc::new)))
}

pub async fn save(
    access: Access,
    (inventory, chosen, style): (Arc<Inventory>, Vec<usize>, Style),
) -> Message {
    let (draft, path) = (
        adopt::draft(&access, &inventory, chosen, &style).await,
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
        "Adopted",
        std::iter::once(saved)
            .chain(draft.written.notes.iter().map(|note| Line::new(Tone::Warning, note)))
            .collect(),
    )
}

pub async fn find_deploys(
    access: Access,
    regions: Vec<String>,
    region: String,
    messages: Sender<Message>,
) -> Message {
    let (mut found, gaps) =
        match async { discover(&access, &range(&access, regions, region).await?, &drop).await }
            .await
        {
            Ok(found) => found,
            Err(error) => return Message::Said(answer(Err(error))),
        };
    found.retain(|status| !access.home.deploy(status.id()).exists());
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
