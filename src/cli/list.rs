use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use mudeck_app::queries::discover::discover;
use mudeck_app::queries::survey;
use mudeck_app::report::{Line, Tone, health, summary, table};
use mudeck_app::status::{DeployState, Listing, Overall, Status, listings};
use mudeck_basket::parse_duration;
use mudeck_model::DeployId;
use mudeck_model::clock::{Time, between};
use mudeck_model::failure::{DONE, FAILED};
use serde_json::json;

use super::clouds::Clouds;
use super::globals::Globals;
use super::output;

#[derive(Args, Default)]
pub struct List {
    /// Also search the cloud's tags, for deploys that have no record here
    #[arg(long)]
    discover: bool,
    /// Search these regions, or `all` [default: the current one]
    #[arg(long, value_delimiter = ',', num_args = 1.., requires = "discover")]
    regions: Vec<String>,
    /// Search only these types
    #[arg(long, value_delimiter = ',', num_args = 1.., requires = "discover")]
    types: Vec<String>,
    #[command(flatten)]
    clouds: Clouds,
    /// Only those that are still up after their --ttl
    #[arg(long)]
    expired: bool,
    /// Only those that are still up, and were made longer ago than this
    #[arg(long, value_name = "AGE", value_parser = parse_duration)]
    older_than: Option<Duration>,
    /// Also read the health and drift of each deploy that is up
    #[arg(long)]
    live: bool,
}

impl List {
    pub async fn run(mut self, globals: &Globals) -> Result<u8> {
        let (mut deploys, mut gaps) = (listings(&globals.offline_backend()?).await?, Vec::new());
        if self.discover || self.clouds.is_given() {
            let range = self.clouds.range(globals, self.regions, self.types).await?;
            let (found, failures) = discover(&globals.backend()?, &range, &drop).await?;
            let is_known = |found: &Listing| {
                deploys
                    .iter()
                    .any(|own| own.deploy_id == found.deploy_id && own.owner == found.owner)
            };
            let new: Vec<_> =
                found.iter().map(Listing::of).filter(|found| !is_known(found)).collect();
            deploys.extend(new);
            gaps = failures;
        }
        let is_forgotten = |deploy: &Listing| {
            deploy.state != DeployState::Cleaned
                && (deploy.has_expired(chrono::Utc::now()) || !self.expired)
                && self.older_than.is_none_or(|age| {
                    deploy.has_an_age() && between(deploy.created_at, chrono::Utc::now()) > age
                })
        };
        let is_narrowed = self.expired || self.older_than.is_some();
        deploys.retain(|deploy| !is_narrowed || is_forgotten(deploy));
        let healths =
            if self.live { survey_each(globals, &deploys).await? } else { BTreeMap::new() };
        if globals.json {
            let with_health = |deploy: &Listing| {
                let mut fields = json!(deploy);
                if self.live {
                    let seen = healths.get(&deploy.deploy_id);
                    fields["health"] =
                        json!(seen.map(|it| health::overall_json(it.as_ref(), chrono::Utc::now())));
                }
                fields
            };
            output::json(&json!({"deploys": Vec::from_iter(deploys.iter().map(with_health))}));
        } else if deploys.is_empty() && gaps.is_empty() {
            output::progress_text(if is_narrowed {
                "There is no such deploy.\n"
            } else {
                "There are no deploys. `mudeck deploy BASKET` makes one.\n"
            });
        } else {
            let heading = [
                "DEPLOY",
                "STATE",
                "LAST RUN",
                "ACCOUNT",
                "REGIONS",
                "CREATED",
                "BY",
                "EXPIRES",
                if self.live { "HEALTH" } else { "" },
            ]
            .map(Line::plain);
            let rows = deploys.iter().map(|deploy| row(deploy, healths.get(&deploy.deploy_id)));
            output::result(table(std::iter::once(heading).chain(rows).collect()));
            output::result(deploys.iter().flat_map(|deploy| left_by(deploy, &globals.flags())));
        }
        output::progress(gaps.iter().map(|gap| Line::plain(format!("error: {gap}"))));
        Ok(if gaps.is_empty() { DONE } else { FAILED })
    }
}

/// Those that are up, and have a record here.
async fn survey_each(
    globals: &Globals,
    deploys: &[Listing],
) -> Result<BTreeMap<DeployId, Option<Overall>>> {
    let (backend, mut healths) = (globals.backend()?, BTreeMap::new());
    for deploy in deploys.iter().filter(|it| !it.discovered && it.state != DeployState::Cleaned) {
        let mut status = Status::read(&backend, &deploy.deploy_id).await?;
        survey::look_at(&backend, &mut status).await?;
        healths.insert(deploy.deploy_id.clone(), status.overall());
    }
    Ok(healths)
}

fn left_by(deploy: &Listing, flags: &str) -> Vec<Line> {
    if deploy.left.is_empty() {
        return Vec::new();
    }
    let title = format!("Left by {}, and may still be billed", deploy.deploy_id);
    [vec![Line::default(), Line::new(Tone::Accent, title)], summary::left(&deploy.left, flags)]
        .concat()
}

fn row(deploy: &Listing, seen: Option<&Option<Overall>>) -> [Line; 9] {
    let health = seen.map(|seen| seen.as_ref().map_or("unknown".into(), health::overall_words));
    let local =
        |time: Time| time.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string();
    let (regions, expires) =
        (deploy.regions.join(","), deploy.expires_at.map(local).unwrap_or_default());
    let created = if deploy.has_an_age() { local(deploy.created_at) } else { "unknown".to_owned() };
    let (state, action) =
        if deploy.discovered { ("found", "") } else { (deploy.state.word(), deploy.action.word()) };
    [
        deploy.deploy_id.as_str(),
        state,
        action,
        &deploy.account,
        &regions,
        &created,
        &deploy.created_by,
        &expires,
        format!("{} {}", health.unwrap_or_default(), deploy.note).trim(),
    ]
    .map(Line::plain)
}
