//! A deploy in words: its tree, its endpoints, and the report that closes a run.

use mudeck_model::clock::Time;
use mudeck_model::text::{brief, count};
use mudeck_model::{Action, RowState, RunKind};

use super::health;
use super::line::{Line, Tone, table};
use super::plan::part_label;
use crate::status::{DeployState, Left, Resource, Status};

pub(super) const LEFT: &str = "Left, and may still be billed";

impl From<DeployState> for Tone {
    fn from(state: DeployState) -> Self {
        match state {
            DeployState::Running => Self::Busy,
            DeployState::Ready | DeployState::Cleaned => Self::Good,
            DeployState::Failed => Self::Bad,
            _ => Self::Warning,
        }
    }
}

pub fn value(text: &str) -> Line {
    Line::new(
        if text.starts_with("https://") || text.starts_with("http://") {
            Tone::Link
        } else {
            Tone::Text
        },
        text,
    )
}

pub fn outputs<'a>(resources: impl Iterator<Item = Resource<'a>>) -> Vec<Line> {
    let mut rows = Vec::new();
    for resource in resources {
        for (index, (name, text)) in resource.headlines().into_iter().enumerate() {
            let address = if index == 0 { resource.address.as_str() } else { "" };
            rows.push([
                Line::new(Tone::Strong, format!("  {address}")),
                Line::new(Tone::Muted, name),
                value(text),
            ]);
        }
    }
    table(rows)
}

/// The basket's own `outputs`.
pub fn deploy_outputs(status: &Status) -> Vec<Line> {
    let row =
        |(name, text): (&str, String)| [Line::new(Tone::Strong, format!("  {name}")), value(&text)];
    table(status.ledger.deploy_outputs().into_iter().map(row).collect())
}

/// What the operator came for: the basket's own `outputs`, then the pages that they leave out.
pub fn front_doors(status: &Status) -> Vec<(String, String)> {
    let outputs = status.ledger.deploy_outputs().into_iter();
    let mut doors: Vec<_> = outputs.map(|(name, value)| (name.to_owned(), value)).collect();
    for (resource, url) in status.pages() {
        if doors.iter().all(|(_, value)| value.trim_end_matches('/') != url.trim_end_matches('/')) {
            doors.push((resource.to_string(), url));
        }
    }
    doors
}

/// Where each other resource that the basket declares is reached.
pub fn addresses(status: &Status, most: usize) -> Vec<(String, String)> {
    let others = status.resources().filter(|it| it.made_for().is_none() && it.page().is_none());
    let reached = others.take(most).filter_map(|it| Some((it.address, it.reached_at()?.1)));
    reached.map(|(resource, value)| (resource.to_string(), value.to_owned())).collect()
}

pub fn tree(status: &Status, now: Time) -> Vec<Line> {
    let row = |label: String, state: RowState, reason| {
        [Line::plain(label), Line::new(state.into(), state.word()), Line::new(Tone::Muted, reason)]
    };
    let mut rows = Vec::new();
    for resource in status.resources() {
        let unfolds = resource.rows().len() > 1 && !resource.state().is_done();
        let reason = if unfolds { String::new() } else { resource.reason(now) };
        let mut cells = row(format!("  {}", resource.address), resource.state(), reason);
        if status.is_surveyed && resource.state().is_done() {
            cells[2] = health::in_a_row(resource);
        }
        rows.push(cells);
        let parts = resource.rows().filter(|_| unfolds);
        rows.extend(parts.map(|part| {
            row(
                format!("    {}", part_label(&part.step)),
                status.state_of(part),
                status.reason(part, now),
            )
        }));
    }
    table(rows)
}

pub fn headline(status: &Status, now: Time) -> Line {
    let (done, all) = status.progress();
    let took = format!(
        ": {}, {done} of {} in {}",
        status.kind().word(),
        count(all, "part"),
        brief(status.elapsed(now))
    );
    Line::new(Tone::Strong, status.id())
        .and(Tone::Text, if status.state() == DeployState::Failed { " has " } else { " is " })
        .and(status.state().into(), status.state_in_words())
        .and(Tone::Text, took)
}

pub(super) fn section(title: &str, body: Vec<Line>) -> Vec<Line> {
    if body.is_empty() {
        body
    } else {
        [Line::default(), Line::new(Tone::Accent, title)].into_iter().chain(body).collect()
    }
}

/// What the last run did to a resource as a whole. Making or deleting a lesser part is an update.
fn done_to(resource: Resource) -> Option<Action> {
    let written = resource.rows().filter(|row| row.is_current && row.step.action.writes());
    let is_whole = written.clone().count() == resource.rows().len();
    let main = written.clone().find(|row| row.step.row == *resource.address || is_whole);
    let action = main.map_or(Action::Update, |row| row.step.action);
    (written.clone().next().is_some() && written.clone().all(|row| row.state.is_done()))
        .then_some(action)
}

pub(super) fn changed(status: &Status) -> Vec<Line> {
    let verbs = [
        (Action::Create, "created"),
        (Action::Update, "updated"),
        (Action::Replace, "replaced"),
        (Action::Delete, "deleted"),
    ];
    let line = |(action, verb): (Action, &str)| {
        let did = |resource: &Resource| done_to(*resource) == Some(action);
        let names: Vec<_> =
            status.resources().filter(did).map(|resource| &**resource.address).collect();
        let more = Some(names.len().saturating_sub(12))
            .filter(|more| *more > 0)
            .map_or_else(String::new, |more| format!(" and {more} more"));
        (!names.is_empty()).then(|| {
            Line::new(Tone::Muted, format!("  {verb:<9}"))
                .and(Tone::Text, names[..names.len().min(12)].join(", ") + &more)
        })
    };
    verbs.into_iter().filter_map(line).collect()
}

pub fn failures(status: &Status) -> Vec<Line> {
    let failed = status.rows.values().filter(|row| row.state == RowState::Failed);
    failed
        .map(|row| {
            Line::new(Tone::Strong, format!("  {}: ", row.step.row)).and(Tone::Bad, &row.message)
        })
        .collect()
}

/// Each resource with all its ids, and under it the command that deletes it.
pub fn left(all: &[Left], flags: &str) -> Vec<Line> {
    let lines = |left: &Left| {
        let ids = format!("  {}", left.cloud_ids.join(", "));
        [
            Line::new(Tone::Strong, format!("  {}", left.resource)).and(Tone::Text, ids),
            Line::new(Tone::Muted, format!("    {}{flags}", left.command)),
        ]
    };
    all.iter().flat_map(lines).collect()
}

/// Why the run holds, or how it ended.
pub(super) fn notices(status: &Status) -> Vec<Line> {
    let texts = status.held.iter().chain([&status.closing]).filter(|text| !text.is_empty());
    texts.map(|text| Line::new(Tone::Warning, text)).collect()
}

/// What failed, was not finished or was kept, each under its title.
pub(super) fn exceptions(status: &Status, now: Time) -> [(&'static str, Vec<Line>); 3] {
    let with_reason = |resource: Resource| {
        [
            Line::new(Tone::Strong, format!("  {}", resource.address)),
            Line::new(Tone::Muted, resource.reason(now)),
        ]
    };
    let in_state = |wanted: &dyn Fn(RowState) -> bool| {
        table(status.resources().filter(|it| wanted(it.state())).map(with_reason).collect())
    };
    let is_unfinished =
        |state: RowState| !status.is_live() && !state.is_done() && state != RowState::Failed;
    let unfinished = if status.kind() == RunKind::Cleanup { "Remains" } else { "Not finished" };
    [
        ("Failed", failures(status)),
        (unfinished, in_state(&is_unfinished)),
        ("Kept", in_state(&|state| state == RowState::Kept)),
    ]
}

/// What went wrong, what there is to use, and what to do next. `flags` are the ones that every
/// command about this deploy needs.
pub fn details(status: &Status, now: Time, flags: &str) -> Vec<Line> {
    let present = status.resources().filter(|resource| resource.state() != RowState::Deleted);
    let sections = exceptions(status, now).into_iter().chain([
        (LEFT, left(&status.left(), flags)),
        ("Summary", [deploy_outputs(status), outputs(present)].concat()),
        ("Next", table(next_commands(status, flags))),
    ]);
    let sections = sections.flat_map(|(title, body)| section(title, body));
    notices(status).into_iter().chain(sections).collect()
}

pub fn closing(status: &Status, now: Time, flags: &str) -> Vec<Line> {
    [vec![headline(status, now)], changed(status), details(status, now, flags)].concat()
}

/// Each with its purpose.
pub(super) fn next_commands(status: &Status, flags: &str) -> Vec<[Line; 2]> {
    const GROOM: (&str, &str) = ("groom", "make the cloud match the basket again");
    const CLEANUP: (&str, &str) = ("cleanup", "tear it down");
    const RETRY: (&str, &str) = ("retry", "try what failed again");
    let commands: &[_] = match (status.state(), status.kind()) {
        (DeployState::Cleaned, _) => &[],
        (DeployState::Running, _) => &[("watch", "come back to it"), ("cancel", "stop it")],
        (DeployState::Paused | DeployState::Interrupted, _) => {
            &[("resume", "go on with the same plan")]
        }
        (DeployState::Ready, _) => &[("logs", "read its logs"), GROOM, CLEANUP],
        (DeployState::Cancelled, RunKind::Cleanup) => &[CLEANUP],
        (DeployState::Cancelled, _) => &[GROOM, CLEANUP],
        (DeployState::Failed, RunKind::Cleanup) => &[RETRY, CLEANUP],
        (DeployState::Failed, _) => &[RETRY, GROOM, CLEANUP],
    };
    let row = |(command, purpose): &(&str, &str)| {
        [
            Line::plain(format!("  mudeck {command} {}{flags}", status.id())),
            Line::new(Tone::Muted, purpose),
        ]
    };
    let has_failure = status.current_rows().any(|row| row.state == RowState::Failed);
    commands.iter().filter(|command| has_failure || **command != RETRY).map(row).collect()
}
