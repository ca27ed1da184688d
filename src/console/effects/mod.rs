//! Carries out what the console asks for, in the background, and sends the answers back.

mod baskets;
mod finding;
mod following;
pub mod journals;
mod polling;
mod remote;
mod tasks;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::FutureExt;
use mudeck_app::Backend;
use mudeck_app::hiera::{Config, Lookup, Resolution, read_facts};
use mudeck_app::queries::revisions::Revisions;
use mudeck_app::queries::{accept, check, history, inspect, propose};
use mudeck_app::report::history::PastRun;
use mudeck_app::report::{Line, Tone, diff_line, health};
use mudeck_app::worker::{self, Launch};
use mudeck_basket::{Inputs, Report};
use mudeck_model::DeployId;
use mudeck_model::clock::blocking;
use mudeck_store::{Home, Revision};
use tokio::sync::mpsc::Sender;

use polling::Polling;
use tasks::{Lane, OnFailure, Tasks};

use super::messages::{Answer, Effect, Message, Remote, Steering};

const HISTORY: &str = "history";
/// Long enough that holding a key down asks only about the row where it stops.
const SETTLE: Duration = Duration::from_millis(120);

pub struct Effects {
    backend: Backend,
    inputs: Inputs,
    polling: Arc<Polling>,
    pub tasks: Tasks,
}

fn complaint(error: &anyhow::Error) -> Vec<Line> {
    match error.downcast_ref::<Report>() {
        Some(report) => {
            let tone = |line: &str| if line.contains(": error: ") { Tone::Bad } else { Tone::Text };
            report.to_string().lines().map(|line| Line::new(tone(line), line)).collect()
        }
        None => vec![Line::new(Tone::Bad, format!("{error:#}"))],
    }
}

pub fn answer<T>(result: Result<T>) -> Answer<T> {
    result.map_err(|error| complaint(&error))
}

pub fn history(home: &Home) -> Vec<String> {
    let text = std::fs::read_to_string(home.path(HISTORY)).unwrap_or_default();
    let lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines[lines.len().saturating_sub(200)..].to_vec()
}

fn lane_of(effect: &Effect) -> Lane {
    match effect {
        Effect::Plan(..) => Lane::Plan,
        Effect::DescribeConfig(..) | Effect::DescribeCloud(..) | Effect::ReadHistory(..) => {
            Lane::Inspect
        }
        Effect::Check(..) => Lane::Check,
        Effect::FollowLog(ticket, ..)
        | Effect::LookBack(ticket, ..)
        | Effect::Survey(ticket, ..)
        | Effect::Bill(ticket, _)
        | Effect::Stop(ticket)
        | Effect::Remote(_, Remote::Tunnel(ticket, _)) => Lane::Lasting(*ticket),
        Effect::Remote(..) => Lane::Remote,
        Effect::Measure(_) => Lane::Metrics,
        Effect::ListRuns(_) => Lane::Runs,
        Effect::Price(..) => Lane::Prices,
        Effect::Lookup(_) | Effect::Accept(..) | Effect::Compare(..) => Lane::Lookup,
        Effect::Scan(_) => Lane::Scan,
        Effect::Discover(_) => Lane::Discover,
        Effect::Start(_)
        | Effect::Steer(..)
        | Effect::SaveAdoption(_)
        | Effect::FindBaskets
        | Effect::OpenBasket(_)
        | Effect::OpenRevision(_)
        | Effect::Save(..)
        | Effect::Remember(_)
        | Effect::YieldToRuns(_)
        | Effect::Terminal(_) => Lane::Committed,
    }
}

fn on_failure(effect: &Effect) -> OnFailure {
    match *effect {
        Effect::Plan(ticket, _) => Box::new(move |lines| Message::Planned(ticket, Err(lines))),
        Effect::DescribeConfig(ticket, ..) | Effect::DescribeCloud(ticket, ..) => {
            Box::new(move |lines| Message::Described(ticket, Err(lines)))
        }
        Effect::FollowLog(ticket, ..) => Box::new(move |lines| Message::Logged(ticket, Err(lines))),
        Effect::Remote(_, Remote::Tunnel(ticket, _)) => {
            Box::new(move |lines| Message::Tunnelled(ticket, Err(lines)))
        }
        Effect::LookBack(ticket, ..) => {
            Box::new(move |lines| Message::LookedBack(ticket, Err(lines)))
        }
        Effect::ReadHistory(ticket, _) => {
            Box::new(move |lines| Message::HistoryRead(ticket, Err(lines)))
        }
        Effect::Scan(ticket) => Box::new(move |lines| Message::Scanned(ticket, Err(lines))),
        Effect::Start(_) => Box::new(|lines| Message::Started(Err(lines))),
        Effect::OpenBasket(_) => Box::new(|lines| Message::BasketOpened(Err(lines))),
        _ => Box::new(|lines| Message::Said(Err(lines))),
    }
}

impl Effects {
    pub fn new(backend: Backend, inputs: Inputs, messages: Sender<Message>) -> Self {
        Self { backend, inputs, polling: Arc::default(), tasks: Tasks::new(messages) }
    }

    /// Starts the one task that reads journals.
    pub fn read_journals(&mut self, reading: impl Future<Output = ()> + Send + 'static) {
        let on_failure = Box::new(|lines| Message::Said(Err(lines)));
        self.tasks.spawn(Lane::Journals, on_failure, reading.map(|()| None).boxed());
    }

    pub fn execute(&mut self, effect: Effect) {
        let lane = lane_of(&effect);
        match &effect {
            Effect::Stop(_) => return self.tasks.stop(lane),
            Effect::Measure(charts) if charts.is_empty() => return self.tasks.stop(lane),
            Effect::YieldToRuns(is_any) => return self.polling.budget.yield_to_runs(*is_any),
            _ => {}
        }
        let (on_failure, messages) = (on_failure(&effect), self.tasks.messages.clone());
        let (backend, inputs) = (self.backend.clone(), self.inputs.clone());
        let work = perform(effect, backend, inputs, self.polling.clone(), messages);
        self.tasks.spawn(lane, on_failure, Box::pin(work));
    }
}

/// Returns the effect's last message, if it has one.
async fn perform(
    effect: Effect,
    backend: Backend,
    inputs: Inputs,
    polling: Arc<Polling>,
    messages: Sender<Message>,
) -> Option<Message> {
    if matches!(lane_of(&effect), Lane::Inspect | Lane::Check)
        || matches!(effect, Effect::Survey(..) | Effect::Bill(..))
    {
        tokio::time::sleep(SETTLE).await;
    }
    let backend = &backend;
    Some(match effect {
        Effect::Plan(ticket, request) => {
            Message::Planned(ticket, answer(propose(backend, *request).await.map(Box::new)))
        }
        Effect::DescribeConfig(ticket, id, resource) => Message::Described(
            ticket,
            answer(inspect::config(backend, &id, resource.as_ref()).await),
        ),
        Effect::DescribeCloud(ticket, id, address) => {
            Message::Described(ticket, answer(inspect::cloud(backend, &id, &address).await))
        }
        Effect::Check(ticket, revision) => {
            let compiled =
                check::check(backend, revision.files, revision.inputs, Default::default()).await;
            Message::Checked(ticket, check::report(&compiled))
        }
        Effect::Start(proposal) => {
            let started = worker::start(backend, *proposal, Launch::Detached).await;
            Message::Started(answer(started.map(|started| started.id)))
        }
        Effect::Steer(id, steering) => Message::Said(answer(steer(backend, &id, steering).await)),
        Effect::FollowLog(ticket, logs, start) => {
            following::follow(backend, &logs, start, ticket, messages).await?
        }
        Effect::LookBack(ticket, logs, window) => {
            Message::LookedBack(ticket, answer(following::look_back(backend, &logs, window).await))
        }
        Effect::ReadHistory(ticket, id) => {
            let runs = answer(history::history(backend, &id).await);
            Message::HistoryRead(ticket, runs.map(|it| it.iter().rev().map(PastRun::of).collect()))
        }
        Effect::Compare(id, from, to) => compare(backend, id, from, to).await,
        Effect::Remote(id, remote) => remote::execute(backend, &id, remote, messages).await,
        Effect::Survey(ticket, id, schedule) => {
            polling.survey(backend, (ticket, &id, schedule), &messages).await;
            return None;
        }
        Effect::Measure(charts) => {
            polling.measure(backend, &charts, &messages).await;
            return None;
        }
        Effect::Bill(_, id) => polling.bill(backend, id).await?,
        Effect::ListRuns(id) => {
            let runs = history::history(backend, &id).await.ok()?;
            let changing = runs.iter().filter(|run| !run.changes.is_empty());
            Message::RunsListed(id, changing.map(|run| run.started_at).collect())
        }
        Effect::Price(ticket, planned) => {
            let (deploy, accounts, cost) = *planned;
            let session = backend.paced_session(&deploy, &accounts, Some(&polling.budget));
            Message::Priced(ticket, Box::new(cost.completed(backend, &session).await))
        }
        Effect::Accept(id, resource, drifts) => {
            match answer(accept::edits(backend, &id, &drifts).await) {
                Ok(found) => Message::Shown(
                    "The basket edit that accepts this".into(),
                    health::acceptance(&resource, &drifts, &found),
                ),
                Err(lines) => Message::Said(Err(lines)),
            }
        }
        Effect::Lookup(words) => Message::Shown(
            "Lookup".into(),
            answer(look_up(backend, &words).await).unwrap_or_else(|error| error),
        ),
        Effect::Scan(ticket) => finding::scan(backend, inputs.region, ticket, messages).await,
        Effect::SaveAdoption(chosen) => finding::save(backend, *chosen).await,
        Effect::Discover(regions) => {
            finding::find_deploys(backend, regions, inputs.region, messages).await
        }
        Effect::FindBaskets => Message::BasketsFound(blocking(baskets::find)),
        Effect::OpenBasket(path) => {
            Message::BasketOpened(answer(blocking(|| baskets::open(&path, &inputs))))
        }
        Effect::OpenRevision(id) => {
            let revision = latest_revision(backend, &id).await;
            Message::RevisionOpened(id, answer(revision.map(Box::new)))
        }
        Effect::Save(path, text) => Message::Said(answer(blocking(|| save(&path, &text)))),
        Effect::Remember(line) => {
            // Somebody who may only read the home folder keeps no history.
            let remember =
                || writeln!(backend.access.home.open_to_append(HISTORY).ok()?, "{line}").ok();
            blocking(remember);
            return None;
        }
        Effect::Stop(_) | Effect::YieldToRuns(_) | Effect::Terminal(_) => return None,
    })
}

async fn latest_revision(backend: &Backend, id: &DeployId) -> Result<Revision> {
    let stored = backend.stored(id);
    stored.revision(stored.ledger().await?.run.approval.revision).await
}

async fn compare(backend: &Backend, id: DeployId, from: u32, to: u32) -> Message {
    let lines = match answer(Revisions { backend, id, reveals: false }.diff(from, Some(to)).await) {
        Ok(diff) if diff.is_empty() => {
            vec![Line::plain("Their baskets and parameters are the same.")]
        }
        Ok(diff) => diff.iter().map(|text| diff_line(text)).collect(),
        Err(lines) => return Message::Said(Err(lines)),
    };
    Message::Shown(format!("From revision {from} to revision {to}").into(), lines)
}

fn save(path: &Path, text: &str) -> Result<String> {
    let saved =
        std::fs::File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes()));
    saved.with_context(|| format!("cannot save {}", path.display()))?;
    Ok(format!("Saved {}", path.display()))
}

async fn steer(backend: &Backend, id: &DeployId, steering: Steering) -> Result<String> {
    let state = match steering {
        Steering::Pause => worker::pause(backend, id).await?.word(),
        Steering::Cancel => worker::cancel(backend, id).await?.word(),
        Steering::Resume => {
            worker::resume(backend, id, Launch::Detached).await.map(|_| "resumed")?
        }
        Steering::Retry(resource) => worker::retry(backend, id, resource, Launch::Detached)
            .await
            .map(|_| "being tried again")?,
    };
    Ok(format!("{id} is {state}."))
}

async fn look_up(backend: &Backend, words: &str) -> Result<Vec<Line>> {
    let facts = words.split_whitespace().filter_map(|word| word.split_once('='));
    let facts: Vec<_> = facts.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let mut lookup =
        Lookup::new(backend.clone(), Config::find(None)?, read_facts(None, &facts)?, None);
    let key = words.split_whitespace().next().unwrap_or_default();
    let verdict = match lookup.find(key, Resolution::Priority).await {
        Ok(Some(value)) => Line::new(Tone::Good, value.to_string()),
        Ok(None) => Line::new(Tone::Warning, "No level has it."),
        Err(error) => Line::new(Tone::Bad, format!("{error:#}")),
    };
    let explanation = lookup.explanation.iter().map(|line| Line::new(Tone::Muted, line));
    Ok([verdict, Line::default()].into_iter().chain(explanation).collect())
}
