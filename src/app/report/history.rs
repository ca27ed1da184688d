//! A deploy's runs, newest last, each with what it changed.

use indexmap::IndexMap;
use mudeck_model::clock::between;
use mudeck_model::text::{brief, count};

use super::line::{Line, Tone};
use crate::queries::history::{Changed, RENAME, Run};

const MOST_RESOURCES: usize = 12;

/// A run in words, without the list of all its parts.
pub struct PastRun {
    pub revision: u32,
    /// Its action, its outcome, its time, and who ran it.
    pub cells: [Line; 4],
    pub changes: Vec<Line>,
}

impl PastRun {
    pub fn of(run: &Run) -> Self {
        let at = run.started_at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string();
        let about = match run.changes.len() {
            0 => format!("{}, no changes", run.user),
            changes => format!("{}, {}", run.user, count(changes, "change")),
        };
        let cells = [
            Line::plain(run.action.word()),
            outcome(run),
            Line::plain(at),
            Line::new(Tone::Muted, about),
        ];
        let changes = if run.changes.is_empty() { Vec::new() } else { changes(run, "") };
        Self { revision: run.revision, cells, changes }
    }
}

pub fn lines(runs: &[Run]) -> Vec<Line> {
    let of_run = |run| [heading(run), who(run)].into_iter().chain(changes(run, "; --json has all"));
    runs.iter().flat_map(of_run).collect()
}

fn outcome(run: &Run) -> Line {
    let tone = match run.outcome {
        "done" => Tone::Good,
        "failed" => Tone::Bad,
        _ => Tone::Warning,
    };
    Line::new(tone, run.outcome)
}

fn heading(run: &Run) -> Line {
    let at = run.started_at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M");
    let took = run.ended_at.map(|end| format!(" after {}", brief(between(run.started_at, end))));
    Line::new(Tone::Strong, format!("Run {}: {}", run.run, run.action.word()))
        .and(Tone::Text, format!(" of revision {} at {at}, ", run.revision))
        .then(outcome(run))
        .and(Tone::Text, took.unwrap_or_default())
}

fn who(run: &Run) -> Line {
    let identity =
        if run.identity.is_empty() { String::new() } else { format!(" as {}", run.identity) };
    let host = if run.host.is_empty() { String::new() } else { format!(" on {}", run.host) };
    Line::new(Tone::Muted, format!("  by {}{host}{identity}", run.user))
}

/// `hint` says where to find what is left out.
fn changes(run: &Run, hint: &str) -> Vec<Line> {
    let mut by_resource = IndexMap::<_, Vec<_>>::new();
    for change in &run.changes {
        // A rename has a line of its own, so that it hides nothing else that was done.
        by_resource.entry((&change.resource, change.action == RENAME)).or_default().push(change);
    }
    let mut lines: Vec<_> =
        by_resource.values().take(MOST_RESOURCES).map(|it| of_resource(it)).collect();
    match by_resource.len() {
        0 => lines.push(Line::plain("  no changes")),
        all if all > MOST_RESOURCES => {
            lines.push(Line::plain(format!("  and {} more{hint}", all - MOST_RESOURCES)));
        }
        _ => {}
    }
    lines
}

/// Making or deleting a lesser part is an update of its resource.
fn of_resource(changes: &[&Changed]) -> Line {
    let resource = &changes[0].resource;
    let action = changes.iter().find(|it| it.part == *resource).map_or("update", |it| it.action);
    let mut words = indexmap::IndexSet::new();
    for change in changes.iter().filter(|_| !["create", "delete"].contains(&action)) {
        words.extend(change.keys.iter().cloned());
        let lesser = change.part.label().filter(|_| change.keys.is_empty() && action != "replace");
        words.extend(lesser.map(|label| format!("{} {label}", change.action)));
    }
    let words = Vec::from_iter(words).join(", ");
    let unfinished = changes.iter().any(|change| !change.state.is_done());
    Line::plain(format!("  {action:<8}{resource}  "))
        .and(Tone::Muted, mudeck_model::text::fit(&words, 100))
        .and(Tone::Warning, if unfinished { "  (not finished)" } else { "" })
}
