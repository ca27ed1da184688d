//! The Needs tab: what the selection needs, what needs it, and the critical path.

use mudeck_app::report::{Line, Tone, table};
use mudeck_app::status::{Resource, Status};
use mudeck_model::text::brief;

use super::detail::MOST_RESOURCES;
use super::tree_cells::Look;
use super::vitals::View;
use crate::looks::Glyph;

pub fn lines(status: &Status, resource: Option<Resource>, view: View) -> Vec<Line> {
    let mut sections = Vec::new();
    if let Some(resource) = resource {
        sections.push(neighbours("It needs", resource.needs(), status, view));
        sections.push(neighbours("It is needed by", resource.users(), status, view));
    }
    sections.push(critical_path(status, resource, view));
    sections.join(&Line::default())
}

fn neighbours(heading: &str, resources: Vec<Resource>, status: &Status, view: View) -> Vec<Line> {
    if resources.is_empty() {
        return vec![Line::new(Tone::Strong, heading).and(Tone::Muted, " nothing in this deploy")];
    }
    let row = |resource: &Resource| {
        let look = Look::of_resource(status, *resource);
        let name = Line::plain("  ").then(look.glyph(view.looks.theme()));
        [name.and(Tone::Text, resource.address), Line::new(look.tone, look.word)]
    };
    let mut lines = vec![Line::new(Tone::Strong, heading)];
    lines.extend(table(resources.iter().take(MOST_RESOURCES).map(row).collect()));
    let more = resources.len().saturating_sub(MOST_RESOURCES);
    lines.extend((more > 0).then(|| Line::new(Tone::Muted, format!("  and {more} more"))));
    lines
}

fn critical_path(status: &Status, resource: Option<Resource>, view: View) -> Vec<Line> {
    let path = status.critical_path(view.now).into_iter().rev().map(|index| &status.rows[index]);
    let path: Vec<_> = path.filter(|row| row.is_current).take(MOST_RESOURCES).collect();
    let is_own = |address| resource.is_some_and(|resource| resource.address == address);
    let verdict = match path.iter().any(|row| is_own(&row.step.resource)) {
        _ if resource.is_none() => "  the chain that decides how long the run takes",
        true => "  this is on it",
        false => "  this is not on it",
    };
    let theme = view.looks.theme();
    let rows = path.iter().map(|row| {
        let is_own = is_own(&row.step.resource);
        let pointer = if is_own { theme.glyph(Glyph::Pointer) } else { " " };
        let name = Line::new(Tone::Focus, format!("{pointer} "))
            .then(Look::of_part(status, row).glyph(theme))
            .and(if is_own { Tone::Strong } else { Tone::Text }, &row.step.row);
        let time = status.time_of(row, view.now).filter(|_| row.has_begun()).map(brief);
        [name, Line::new(Tone::Muted, time.unwrap_or_default())]
    });
    let heading = Line::new(Tone::Strong, "Critical path").and(Tone::Muted, verdict);
    std::iter::once(heading).chain(table(rows.collect())).collect()
}
