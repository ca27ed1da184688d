//! The Summary tab: where the selection is reached, and what is wrong with it.

use mudeck_app::report::summary::{self, value};
use mudeck_app::report::{Line, Tone, table};
use mudeck_app::status::{Resource, Row, Status};
use mudeck_model::{RowState, RunKind};

use super::detail::MOST_RESOURCES;
use super::findings;
use super::tree_cells::Look;
use super::vitals::View;
use crate::looks::{Action, Glyph};
use crate::paint::{shortened, wrap_all};

const MOST_FAILURES: usize = 20;
const MOST_UNDER_WAY: usize = 6;

/// In rows of at most `width`, but for URLs, which are shortened as they are drawn.
pub fn of_deploy(view: View, status: &Status, width: usize) -> Vec<Line> {
    let mut doors = summary::front_doors(status);
    let declared = status.ledger.run.approval.outputs.keys().filter(|_| status.is_live());
    let awaited: Vec<_> = declared.filter(|name| doors.iter().all(|(it, _)| it != *name)).collect();
    doors.splice(..0, awaited.into_iter().map(|name| (name.clone(), "not known yet".to_owned())));

    let notices = status.held.iter().chain([&status.closing]).filter(|text| !text.is_empty());
    let notices = notices.map(|text| Line::new(Tone::Warning, view.reader().text(text)));
    let failed = failures(view, status, status.rows.values(), width);
    let wrong = [notices.collect(), failed, findings::troubles(view, status)].concat();
    let addresses = summary::addresses(status, MOST_RESOURCES);
    let names = doors.iter().chain(&addresses).map(|(name, _)| name.len());
    let widths = (names.max().unwrap_or(0).min(width * 2 / 5), width);
    let sections = [
        named_values(doors, Tone::Strong, widths, view),
        wrap_all(&wrong, width),
        under_way(view, status),
        named_values(addresses, Tone::Muted, widths, view),
        wrap_all(&provenance(view, status), width),
    ];
    let sections: Vec<_> = sections.into_iter().filter(|lines| !lines.is_empty()).collect();
    sections.join(&Line::default())
}

/// The parts that have been in hand the longest.
fn under_way(view: View, status: &Status) -> Vec<Line> {
    let working = status.rows.values().filter(|row| status.state_of(row) == RowState::Working);
    let mut working: Vec<_> = working.take(MOST_RESOURCES).collect();
    working.sort_by_key(|row| row.since);
    let line = |row: &&Row| {
        let glyph = Look::of_part(status, row).glyph(view.looks.theme());
        let reason = format!("  {}", view.reader().text(&status.reason(row, view.now)));
        glyph.and(Tone::Text, &row.step.row).and(Tone::Muted, reason)
    };
    working.iter().take(MOST_UNDER_WAY).map(line).collect()
}

/// `column` is the width of the names.
fn named_values(
    pairs: Vec<(String, String)>,
    tone: Tone,
    (column, width): (usize, usize),
    view: View,
) -> Vec<Line> {
    let theme = view.looks.theme();
    let line = |(name, text): (String, String)| {
        let name = Line::new(tone, shortened(&name, column, theme)).pad_to(column + 2);
        match value(&text) {
            link if link.spans()[0].0 == Tone::Link => name.then(link),
            _ => name.and(Tone::Text, shortened(&text, width.saturating_sub(column + 2), theme)),
        }
    };
    pairs.into_iter().map(line).collect()
}

/// Each whole error, and then the keys that help.
fn failures<'a>(
    view: View,
    status: &Status,
    rows: impl Iterator<Item = &'a Row>,
    width: usize,
) -> Vec<Line> {
    let failed: Vec<_> = rows.filter(|row| row.state == RowState::Failed).collect();
    let mut lines = Vec::new();
    for row in failed.iter().take(MOST_FAILURES) {
        let when = row.finished.map(|at| at.with_timezone(&chrono::Local).format(" at %H:%M:%S"));
        lines.push(
            Line::new(Tone::Bad, format!("{} ", view.looks.theme().glyph(Glyph::Failed)))
                .and(Tone::Strong, &row.step.row)
                .and(
                    Tone::Muted,
                    format!(" failed{}", when.map(|it| it.to_string()).unwrap_or_default()),
                ),
        );
        lines.extend(view.reader().text(&row.message).lines().map(|it| Line::new(Tone::Bad, it)));
    }
    if failed.len() > MOST_FAILURES {
        lines.push(Line::new(Tone::Bad, format!("and {} more", failed.len() - MOST_FAILURES)));
    }
    // Only what failed in the latest run can be retried.
    let remedies: &[_] = match (failed.iter().any(|row| row.is_current), status.kind()) {
        _ if failed.is_empty() => &[],
        (true, _) if status.is_live() => &[(Action::Retry, "tries again")],
        (false, _) if status.is_live() => &[],
        (true, RunKind::Cleanup) => {
            &[(Action::Retry, "tries again"), (Action::Cleanup, "plans afresh")]
        }
        (true, _) => &[(Action::Retry, "tries again"), (Action::Edit, "edits the basket")],
        (false, _) => &[(Action::Groom, "plans afresh"), (Action::Edit, "edits the basket")],
    };
    lines.extend(view.hints(remedies, width));
    lines
}

fn provenance(view: View, status: &Status) -> Vec<Line> {
    if status.whose.is_some() {
        return Vec::new();
    }
    let (ledger, approval) = (&status.ledger, &status.ledger.run.approval);
    let utc = |at: mudeck_model::clock::Time| at.format("%Y-%m-%d %H:%M UTC");
    let expiry = approval.expires.map(|at| format!(", expires {}", utc(at))).unwrap_or_default();
    let (revision, run) = (approval.revision, status.kind().word());
    let is_shared = !ledger.run.host.is_empty();
    let verb = if status.is_live() { "Being run" } else { "Last run" };
    let operator = is_shared.then(|| format!("{verb} by {}", ledger.run.operator()));
    let history = [
        format!("Revision {revision}, {run} approved by {}{expiry}", approval.user),
        format!("Made by {} on {}", ledger.deploy.created_by, utc(ledger.created_at)),
    ];
    let history = operator.into_iter().chain(history).map(|text| Line::new(Tone::Muted, text));
    findings::cost_of_deploy(view, status).into_iter().chain(history).collect()
}

pub fn of_resource(
    view: View,
    status: &Status,
    (resource, part): (Resource, Option<&Row>),
    width: usize,
) -> Vec<Line> {
    let implicit: Vec<_> = resource.implicit().filter(|_| part.is_none()).collect();
    let rows = std::iter::once(resource).chain(implicit.iter().copied()).flat_map(Resource::rows);
    let own = rows.filter(|row| part.is_none_or(|part| part.step.row == row.step.row));
    let mut lines = failures(view, status, own, width);
    lines.extend((!lines.is_empty()).then(Line::default));

    let mut pairs = condition(view, status, resource, part);
    let drift_goes_at = lines.len() + pairs.len();
    let facts = part.map_or_else(|| resource.facts(), |row| status.facts_of_part(row));
    let facts =
        [("size", facts.size), ("zone", facts.zone)].map(|(it, text)| (it.to_owned(), text));
    let made_for = resource.made_for().map(|owner| ("made for".to_owned(), owner.to_string()));
    let texts = values(status, resource, part).into_iter().chain(facts).chain(made_for);
    pairs.extend(
        texts.filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name, value(&text))),
    );
    let cells = pairs.into_iter().map(|(name, value)| [Line::new(Tone::Muted, name), value]);
    lines.extend(table(cells.collect()));
    lines.splice(drift_goes_at..drift_goes_at, findings::drift(view, resource, part));
    lines.extend(findings::cost_of_resource(view, status, resource));
    lines.extend((!implicit.is_empty()).then(|| Line::new(Tone::Muted, "made for it")));
    lines.extend(implicit.into_iter().map(|it| {
        let glyph = Look::of_resource(status, it).glyph(view.looks.theme());
        Line::plain("  ").then(glyph).and(Tone::Text, it.address)
    }));
    lines
}

/// Its state, health and drift.
fn condition(
    view: View,
    status: &Status,
    resource: Resource,
    part: Option<&Row>,
) -> Vec<(String, Line)> {
    let seen = findings::facts(status, resource, part);
    let state = part.map_or(resource.state(), |row| status.state_of(row));
    let reason = part.map_or_else(|| resource.reason(view.now), |row| status.reason(row, view.now));
    // A failure is told in full above, and once it is ready its reason is that of its health.
    let is_told = state == RowState::Failed || state == RowState::Ready && !seen.is_empty();
    let why = (!reason.is_empty() && !is_told).then(|| Line::plain(view.reader().text(&reason)));
    let state = ("state".to_owned(), Line::new(state.into(), state.word()));
    std::iter::once(state).chain(why.map(|why| ("why".to_owned(), why))).chain(seen).collect()
}

/// What can be copied from a row, the most useful first.
pub fn values(status: &Status, resource: Resource, part: Option<&Row>) -> Vec<(String, String)> {
    let owned = |(name, value): (&str, &str)| (name.to_owned(), value.to_owned());
    if let Some(row) = part.filter(|row| row.step.row != *resource.address) {
        let record = status.ledger.current(&row.step.row).into_iter();
        return record
            .flat_map(|record| record.outputs.public().chain(record.outputs.for_resource()))
            .map(owned)
            .collect();
    }
    let mut values = resource.headlines();
    let rest: Vec<_> = resource
        .outputs()
        .into_iter()
        .filter(|(_, value)| !values.iter().any(|(_, shown)| shown == value))
        .collect();
    values.extend(rest);
    let page = resource.page().filter(|url| values.iter().all(|(_, shown)| shown != url));
    let page = page.map(|url| ("site".to_owned(), url));
    page.into_iter().chain(values.into_iter().map(owned)).collect()
}
