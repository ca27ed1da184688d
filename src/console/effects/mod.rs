//! Carries out what the console asks for, in the background, and sends the answers back.

mod baskets;
mod finding;
mod following;
pub mod journals;
mod remote;

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::mpsc::Sender;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::messages::{Answer, Effect, Message, Remote, Steering, Ticket};
use mudeck_basket::Report;
use mudeck_engine::Access;
use mudeck_app::queries::{check, describe, propose};
use mudeck_app::report::{Line, Tone};
use mudeck_store::Home;
use mudeck_app::worker::{self, Launch};

const HISTORY: &str = "history";
/// Long enough that holding a key down asks only about the row where it stops.
const SETTLE: Duration = Duration::from_millis(120);

/// Of each of these there is one at a time: a newer one ends the older.
#[derive(PartialEq, Eq, Hash)]
enum Lane {
    Plan,
    Describe,
    Check,
    Pulse,
    Lookup,
    Remote,
    Survey,
    Discover,
    Lasting(Ticket),
}

pub struct Effects {
    access: Access,
    inputs: mudeck_basket::Inputs,
    messages: Sender<Message>,
    lanes: BTreeMap<Lane, AbortOnDropHandle<()>>,
    /// What was approved, and must be handed to its worker even if the operator leaves at once.
    pub commitments: TaskTracker,
}

pub fn answer<T>(result: Result<T>) -> Answer<T> {
    result.map_err(|error| match error.downcast_ref::<Report>() {
        Some(report) => report
            .to_string()
            .lines()
            .map(|line| {
                Line::new(if line.contains(": error: ") { Tone::Bad } else { Tone::Text }, line)
            })
            .collect(),
        None => vec![Line::new(Tone::Bad, format!("{error:#}"))],
    })
}

pub fn history(home: &Home) -> Vec<String> {
    let text = std::fs::read_to_string(home.path(HISTORY)).unwrap_or_default();
    let lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines[lines.len().saturating_sub(200)..].to_vec()
}

impl Effects {
    pub fn new(access: Access, inputs: mudeck_basket::Inputs, messages: Sender<Message>) -> Self {
        Self { access, inputs, messages, lanes: BTreeMap::new(), commitments: TaskTracker::new() }
    }

    fn reply(
        &self,
        work: impl Future<Output = Message> + Send + 'static,
    ) -> impl Future<Output = ()> + Send + 'static {
        let (messages, work) = (self.messages.clone(), Box::pin(work));
        async move { _ = messages.send(work.await).await }
    }

    fn in_lane(
        &mut self,
        lane: Lane,
        pause: Duration,
        work: impl Future<Output = Message> + Send + 'static,
    ) {
        let reply = self.reply(work);
        let task = tokio::spawn(async move {
            tokio::time::sleep(pause).await;
            reply.await;
        });
        self.lanes.insert(lane, AbortOnDropHandle::new(task));
    }

    fn on_disk(&self, work: impl FnOnce() -> Option<Message> + Send + 'static) {
        let messages = self.messages.clone();
        self.commitments
            .spawn_blocking(move || work().map(|message| messages.blocking_send(message).is_ok()));
    }

    pub fn execute(&mut self, effect: Effect) {
        let access = self.access.clone();
        match effect {
            Effect::Plan(ticket, request) => self.in_lane(Lane::Plan, Duration::ZERO, async move {
                Message::Planned(ticket, answer(propose(&access, *request).await.map(Box::new)))
            }),
            Effect::DescribeConfig(ticket, id, resource) => {
                self.in_lane(Lane::Describe, SETTLE, async move {
                    Message::Described(
                        ticket,
                        answer(describe::config(&access, &id, resource.as_deref()).await),
                    )
                });
            }
            Effect::DescribeCloud(ticket, id, address) => {
                self.in_lane(Lane::Describe, SETTLE, async move {
                    Message::Described(
                        ticket,
                        answer(describe::cloud(&access, &id, &address).await),
                    )
                });
            }
            Effect::Check(ticket, revision) => {
                self.in_lane(Lane::Check, SETTLE, async move {
                    Message::Checked(
                        ticket,
                        check::report(
                            &check::check(revision.files, revision.inputs, Default::default())
                                .await,
                        ),
                    )
                });
            }
            Effect::Start(proposal) => {
                let start = async move {
                    Message::Started(answer(
                        worker::start(&access, *proposal, Launch::Detached)
                            .await
                            .map(|started| started.folder.id),
                    ))
                };
                self.commitments.spawn(self.reply(start));
            }
            Effect::Steer(id, steering) => {
                _ = self.commitments.spawn(self.reply(async move {
                    Message::Said(answer(steer(&access, &id, steering).await))
                }))
            }
            Effect::FollowLog(ticket, id, source) => {
                self.lanes.insert(
                    Lane::Lasting(ticket),
                    AbortOnDropHandle::new(tokio::spawn(following::follow(
                        access,
                        id,
                        source,
                        ticket,
                        self.messages.clone(),
                    ))),
                );
            }
            Effect::Remote(id, remote) => {
                let lane = if let Remote::Tunnel(ticket, _) = remote {
                    Lane::Lasting(ticket)
                } else {
                    Lane::Remote
                };
                let work = Box::pin(remote::execute(access, id, remote, self.messages.clone()));
                self.lanes.insert(lane, AbortOnDropHandle::new(tokio::spawn(work)));
            }
            Effect::WatchHealth(None) => _ = self.lanes.remove(&Lane::Health),
            Effect::WatchHealth(Some(id)) => {
                _ = self.lanes.insert(
                    Lane::Health,
                    AbortOnDropHandle::new(tokio::spawn(following::watch_health(
                        access,
                        id,
                        self.messages.clone(),
                    ))),
                )
            }
            Effect::Stop(ticket) => _ = self.lanes.remove(&Lane::Lasting(ticket)),
            Effect::Lookup(words) => self.in_lane(Lane::Lookup, Duration::ZERO, async move {
                Message::Shown(
                    "Lookup",
                    answer(look_up(access, &words).await).unwrap_or_else(|error| error),
                )
            }),
            Effect::Survey(ticket) => self.in_lane(
                Lane::Survey,
                Duration::ZERO,
                finding::survey(access, self.inputs.region.clone(), ticket, self.messages.clone()),
            ),
            Effect::SaveAdoption(chosen) => {
                _ = self.commitments.spawn(self.reply(finding::save(access, *chosen)))
            }
            Effect::Discover(regions) => self.in_lane(
                Lane::Discover,
                Duration::ZERO,
                finding::find_deploys(
                    access,
                    regions,
                    self.inputs.region.clone(),
                    self.messages.clone(),
                ),
            ),
            Effect::FindBaskets => self.on_disk(|| Some(Message::BasketsFound(baskets::find()))),
            Effect::OpenBasket(path) => {
                let inputs = self.inputs.clone();
                self.on_disk(move || {
                    Some(Message::BasketOpened(answer(baskets::open(&path, &inputs))))
                });
            }
            Effect::OpenRevision(id) => self.on_disk(move || {
                let folder = access.home.deploy(&id);
                Some(Message::RevisionOpened(
                    id,
                    answer(
                        folder
                            .ledger()
                            .and_then(|ledger| folder.revision(ledger.run.approval.revision))
                            .map(Box::new),
                    ),
                ))
            }),
            Effect::Save(path, text) => self.on_disk(move || {
                let saved = std::fs::File::create_new(&path)
                    .and_then(|mut file| file.write_all(text.as_bytes()));
                Some(Message::Said(answer(
                    saved
                        .map(|()| format!("Saved {}", path.display()))
                        .with_context(|| format!("cannot save {}", path.display())),
                )))
            }),
            // Somebody who may only read the home folder keeps no history.
            Effect::Remember(line) => self.on_disk(move || {
                access
                    .home
                    .open_to_append(HISTORY)
                    .ok()
                    .and_then(|mut file| writeln!(file, "{line}").ok().and(None))
            }),
            Effect::Terminal(_) => {}
        }
    }
}

async fn steer(access: &Access, id: &str, steering: Steering) -> Result<String> {
    let folder = access.home.deploy(id);
    let state = match steering {
        Steering::Pause => worker::pause(&folder).await?.word(),
        Steering::Cancel => worker::cancel(&folder).await?.word(),
        Steering::Resume => {
            worker::resume(access, folder, Launch::Detached).await.map(|_| "resumed")?
        }
        Steering::Retry(resource) => worker::retry(access, folder, resource, Launch::Detached)
            .await
            .map(|_| "being tried again")?,
    };
    Ok(format!("{id} is {state}."))
}

async fn look_up(access: Access, words: &str) -> Result<Vec<Line>> {
    use mudeck_app::hiera::{Config, Lookup, Resolution, read_facts};
    let facts: Vec<_> = words
        .split_whitespace()
        .filter_map(|word| word.split_once('='))
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .collect();
    let mut lookup = Lookup::new(access, Config::find(None)?, read_facts(None, &facts)?, None);
    let verdict = match lookup
        .find(words.split_whitespace().next().unwrap_or_default(), Resolution::Priority)
        .await
    {
        Ok(Some(value)) => Line::new(Tone::Good, value.to_string()),
        Ok(None) => Line::new(Tone::Warning, "No level has it."),
        Err(error) => Line::new(Tone::Bad, format!("{error:#}")),
    };
    Ok([verdict, Line::default()]
        .into_iter()
        .chain(lookup.explanation.iter().map(|line| Line::new(Tone::Muted, line)))
        .collect())
}
