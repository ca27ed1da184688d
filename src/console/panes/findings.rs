//! What the Summary tab says of health, drift and cost.

use mudeck_app::report::health::{self, clock};
use mudeck_app::report::{Line, Tone, cost, table};
use mudeck_app::status::{Resource, Row, Status, Trouble};
use mudeck_model::Drift;
use mudeck_model::clock::Time;

use super::vitals::View;
use crate::looks::Action;
use crate::paint::hints;

/// A deploy's summary names this many troubles; each resource has its own.
const MOST_TROUBLES: usize = 20;

fn seen_at(line: Line, at: Time) -> Line {
    line.and(Tone::Muted, format!(" at {}", clock(at)))
}

/// The `health` and `drift` of a resource, or of one of its parts.
pub fn facts(status: &Status, resource: Resource, part: Option<&Row>) -> Vec<(String, Line)> {
    let own = part.map(|row| status.sighting(row));
    let health = own.unwrap_or_else(|| resource.least_healthy()).map(|seen| {
        let state = seen_at(Line::new(seen.health.state.into(), seen.health.state.word()), seen.at);
        let reason = health::reason(seen);
        state.and(Tone::Text, if reason.is_empty() { reason } else { format!(": {reason}") })
    });
    let drift = own.map_or_else(|| resource.drift(), |seen| seen?.drift.as_ref());
    let drift = drift.map(|(drift, at)| {
        let tone = if *drift == Drift::None { Tone::Good } else { Tone::Warning };
        let state = seen_at(Line::new(tone, drift.word()), *at);
        match drift {
            Drift::Unknown(cause) => state.and(Tone::Text, format!(": {cause}")),
            _ => state,
        }
    });
    let named = [("health", health), ("drift", drift)].into_iter();
    named.filter_map(|(name, line)| Some((name.to_owned(), line?))).collect()
}

/// Each difference, and the keys that deal with it.
pub fn drift(view: View, resource: Resource, part: Option<&Row>) -> Vec<Line> {
    let own = resource.sightings().filter(|it| part.is_none_or(|row| row.step.row == it.part));
    let mut lines = health::drift_lines(own, 2);
    let choices = [(Action::Repair, "repair it"), (Action::Accept, "accept it")].into_iter();
    let keys = choices.filter_map(|(action, what)| Some((view.looks.keymap.key(action)?, what)));
    lines.extend((!lines.is_empty()).then(|| Line::plain("  ").then(hints(keys))));
    lines
}

pub fn cost_of_resource(view: View, status: &Status, resource: Resource) -> Vec<Line> {
    let bill = view.vitals.bills.get(status.id());
    let items = bill.and_then(|it| it.resources.get(resource.address)).map(cost::items);
    let items = table(items.unwrap_or_default());
    let heading = (!items.is_empty()).then(|| Line::new(Tone::Muted, "cost, a month"));
    heading.into_iter().chain(items).collect()
}

pub fn cost_of_deploy(view: View, status: &Status) -> Vec<Line> {
    let bill = view.vitals.bills.get(status.id());
    bill.map(|bill| cost::total(bill, view.is_sandbox)).unwrap_or_default()
}

/// The most pressing first.
pub fn troubles(view: View, status: &Status) -> Vec<Line> {
    if view.vitals.glance(status.id()).overall.is_none_or(|overall| overall.trouble.is_none()) {
        return Vec::new();
    }
    let mut troubled: Vec<_> =
        status.resources().filter_map(|resource| Some((resource.trouble()?, resource))).collect();
    troubled.sort_by_key(|((trouble, _), _)| std::cmp::Reverse(*trouble));
    let line = |&(worst, resource): &((Trouble, &Row), Resource)| {
        let (trouble, about) =
            (worst.0, health::about_trouble(status, worst, resource.sightings()));
        Line::new(Tone::Strong, format!("{} ", resource.address))
            .and(Tone::from(trouble), trouble.word())
            .and(Tone::Text, format!("  {about}"))
    };
    troubled.iter().take(MOST_TROUBLES).map(line).collect()
}
