//! A deploy's runs, newest last, each with what it changed.

use indexmap::IndexMap;
use mudeck_model::clock::between;
use mudeck_model::text::brief;

use super::line::{Line, Tone};
use crate::queries::history::{Changed, RENAME, Run};

const MOST_RESOURCES: usize = 12;

pub fn lines(runs: &[Run]) -> Vec<Line> {
    runs.iter().flat_map(|run| [heading(run), who(run)].into_iter().chain(changes(run))).collect()
}

fn heading(run: &Run) -> Line {
    let tone = match run.outcome {
        "done" => Tone::Good,
        "failed" => Tone::Bad,
        _ => Tone::Warning,
    };
    let at = run.started_at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M");
    let took = run.ended_at.map(|end| format!(" after {}", brief(between(run.started_at, end))));
    Line::new(Tone::Strong, format!("Run {}: {}", run.run, run.action.word()))
        .and(Tone::Text, format!(" of revision {} at {at}, ", run.revision))
        .and(tone, run.outcome)
        .and(Tone::Text, took.unwrap_or_default())
}

fn who(run: &Run) -> Line {
    let identity =
        if run.identity.is_empty() { String::new() } else { format!(" as {}", run.identity) };
    Line::new(Tone::Muted, format!("  by {}{identity}", run.user))
}

fn changes(run: &Run) -> Vec<Line> {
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
            lines.push(Line::plain(format!("  and {} more; --json has all", all - MOST_RESOURCES)));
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
