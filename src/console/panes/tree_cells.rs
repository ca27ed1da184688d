//! What each row of the tree says.

use std::time::Duration;

use mudeck_app::cost::Bill;
use mudeck_app::queries::metrics;
use mudeck_app::report::plan::part_label;
use mudeck_app::report::{Line, Tone, cost, health};
use mudeck_app::status::{DeployState, Facts, Resource, Row, Status, Trouble};
use mudeck_model::clock::{Time, between};
use mudeck_model::metric::{Metric, Series};
use mudeck_model::text::{brief, count};
use mudeck_model::{Address, RowState};

use super::arrangement::Family;
use super::tree::Listed;
use super::vitals::{SPARKLINE_RANGE, View};
use crate::looks::{Glyph, Theme};

pub const STATE_WIDTH: usize = 9;

/// With its indent, its arrow and its glyph.
pub fn label_width(listed: &Listed) -> usize {
    let name = match (&listed.node.resource, &listed.node.row) {
        (Some(resource), Some(row)) => row.len().saturating_sub(resource.len() + 1),
        _ => listed.node.name().len(),
    };
    2 * listed.depth + 4 + name
}

#[derive(Default)]
pub struct Cells<'a> {
    /// Its glyph and its name.
    pub label: Line,
    /// The state as a word, and what it waits for or what is wrong.
    pub news: Line,
    /// Only a row that is up and well has room for these.
    pub facts: Option<Facts>,
    /// A few words on its health.
    pub note: String,
    pub trend: Option<(Metric, &'a Series)>,
    pub monthly: String,
    /// How long it has taken while a run lasts, and otherwise its age.
    pub time: String,
}

/// A row's glyph and word. A trouble takes the place of a state that would look fine.
#[derive(Clone, Copy)]
pub struct Look {
    pub tone: Tone,
    glyph: Glyph,
    pub word: &'static str,
}

impl Look {
    fn of(state: RowState, trouble: Option<Trouble>) -> Self {
        match trouble.filter(|_| state.is_done()) {
            Some(it) => Self { tone: it.into(), glyph: it.into(), word: it.word() },
            None => Self { tone: state.into(), glyph: state.into(), word: state.word() },
        }
    }

    pub fn of_part(status: &Status, row: &Row) -> Self {
        let look = Self::of(status.state_of(row), status.trouble_of(row));
        Self {
            word: if status.is_resting(row) { RowState::Waiting.word() } else { look.word },
            ..look
        }
    }

    pub fn of_resource(status: &Status, resource: Resource) -> Self {
        let trouble = resource.trouble().map(|(trouble, _)| trouble);
        match resource.most_urgent_row().filter(|row| status.is_resting(row)) {
            Some(row) => Self::of_part(status, row),
            None => Self::of(resource.state(), trouble),
        }
    }

    pub fn glyph(self, theme: &Theme) -> Line {
        Line::new(self.tone, format!("{} ", theme.glyph(self.glyph)))
    }

    fn news(self, reason: &str, view: View) -> Line {
        let tone = match self.tone {
            Tone::Bad | Tone::Warning => self.tone,
            Tone::Busy => Tone::Text,
            _ => Tone::Muted,
        };
        Line::new(self.tone, self.word).pad_to(STATE_WIDTH).and(tone, view.reader().text(reason))
    }

    fn is_up(self) -> bool {
        self.glyph == Glyph::Ready
    }
}

/// Coarse, so that a screen which nobody touches seldom changes.
fn age(since: Time, now: Time) -> String {
    match between(since, now).as_secs() / 60 {
        ..10 => "new".to_owned(),
        minutes @ 10..60 => format!("{}m", minutes / 10 * 10),
        minutes @ 60..2880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1440),
    }
}

fn time(status: &Status, taken: Option<Duration>, made_at: Option<Time>, now: Time) -> String {
    let time = if status.is_live() { taken.map(brief) } else { made_at.map(|at| age(at, now)) };
    time.unwrap_or_default()
}

impl<'a> Cells<'a> {
    pub fn of(listed: &Listed, status: &Status, is_marked: bool, view: View<'a>) -> Option<Self> {
        let node = &listed.node;
        let members = || listed.members.iter().filter_map(|address| status.resource(address));
        Some(match (&node.group, &node.resource, &node.row) {
            (Some(name), ..) => Self::of_group(status, name, listed, view)?,
            (_, None, _) => Self::of_deploy(status, view),
            (_, _, Some(row)) => Self::of_part(status, status.rows.get(row)?, view),
            (_, Some(address), None) => {
                let implicit = members().filter(|_| listed.is_open != Some(true)).collect();
                let family = Family { head: status.resource(address)?, implicit };
                Self::of_family(status, &family, is_marked, view)
            }
        })
    }

    fn of_deploy(status: &Status, view: View) -> Self {
        let (glance, state) = (view.vitals.glance(status.id()), status.state());
        let sign = match state {
            DeployState::Running => RowState::Working,
            DeployState::Ready => RowState::Ready,
            DeployState::Cleaned => RowState::Deleted,
            DeployState::Failed => RowState::Failed,
            _ => RowState::Skipped,
        };
        let trouble = glance.overall.as_ref().and_then(|overall| overall.trouble);
        let label =
            Look::of(sign, trouble).glyph(view.looks.theme()).and(Tone::Strong, status.id());
        let word = Line::new(state.into(), status.state_in_words()).pad_to(STATE_WIDTH);
        let progress =
            word.and(Tone::Muted, format!("{}/{}  ", glance.tally.done, glance.tally.all));
        let news = match (&status.whose, &glance.overall) {
            (Some(whose), _) => {
                Line::new(Tone::Warning, "found").pad_to(STATE_WIDTH).and(Tone::Warning, whose)
            }
            (None, Some(overall)) if sign == RowState::Ready || trouble.is_some() => {
                let lead = if sign == RowState::Ready && trouble.is_some() {
                    Line::default()
                } else {
                    progress
                };
                lead.and(trouble.map_or(Tone::Muted, Tone::from), health::overall_words(overall))
                    .and(Tone::Muted, format!(" at {}", health::clock(overall.at)))
            }
            (None, _) => progress,
        };
        let made_at = status.whose.is_none().then_some(status.ledger.created_at);
        let time = time(status, Some(status.elapsed(view.now)), made_at, view.now);
        let monthly = view.bill(status).map(cost::brief_total).unwrap_or_default();
        Self { label, news, time, monthly, ..Self::default() }
    }

    fn of_group(status: &Status, name: &str, listed: &Listed, view: View) -> Option<Self> {
        let group = listed.group.as_ref()?;
        let look = Look::of_resource(status, status.resource(&group.speaker)?);
        let all = count(listed.members.len(), "resource");
        let words = match group.alike {
            alike if alike == listed.members.len() => all,
            alike => format!("{alike} of {all}"),
        };
        let label = look.glyph(view.looks.theme()).and(Tone::Focus, name);
        let monthly = monthly(view.bill(status), listed.members.iter().chain(&group.implicit));
        Some(Self { label, news: look.news(&words, view), monthly, ..Self::default() })
    }

    fn of_part(status: &Status, row: &Row, view: View) -> Self {
        let (look, facts) = (Look::of_part(status, row), status.facts_of_part(row));
        let reason = match status.trouble_of(row) {
            Some(it) => health::about_trouble(status, (it, row), status.sighting(row).into_iter()),
            None => status.reason(row, view.now),
        };
        let label = look.glyph(view.looks.theme()).and(Tone::Text, part_label(&row.step));
        let time = time(status, status.time_of(row, view.now), facts.made_at, view.now);
        // A row that only a step reports has no object, and so no facts.
        let facts = Some(facts).filter(|_| !row.step.kind.is_empty());
        Self { label, time, ..Self::saying(look, reason, facts, view) }
    }

    /// While its implicit resources are folded away, it speaks for them.
    fn of_family(status: &Status, family: &Family, is_marked: bool, view: View<'a>) -> Self {
        let (head, speaker) = (family.head, family.most_urgent());
        let (look, facts) = (Look::of_resource(status, speaker), head.facts());
        let mut reason = match speaker.trouble().filter(|_| speaker.state().is_done()) {
            Some(trouble) => health::about_trouble(status, trouble, speaker.sightings()),
            None => speaker.reason(view.now),
        };
        if speaker.address != head.address {
            reason = format!("{}: {reason}", speaker.address);
        }
        let [type_tone, name_tone] = match head.made_for() {
            _ if is_marked => [Tone::Warning; 2],
            Some(_) => [Tone::Muted, Tone::Text],
            None => [Tone::Accent, Tone::Strong],
        };
        let (type_name, name) =
            head.address.split_at(head.address.find('/').map_or(0, |it| it + 1));
        Self {
            label: look.glyph(view.looks.theme()).and(type_tone, type_name).and(name_tone, name),
            trend: trend(head, view),
            monthly: monthly(view.bill(status), family.all().map(|it| it.address)),
            time: time(status, head.time(view.now), facts.made_at, view.now),
            ..Self::saying(look, reason, Some(facts), view)
        }
    }

    fn saying(look: Look, reason: String, facts: Option<Facts>, view: View) -> Self {
        match facts.filter(|_| look.is_up()) {
            Some(facts) => Self {
                news: look.news("", view),
                note: reason,
                facts: Some(facts),
                ..Self::default()
            },
            None => Self { news: look.news(&reason, view), ..Self::default() },
        }
    }
}

fn monthly<'a>(bill: Option<&Bill>, resources: impl Iterator<Item = &'a Address>) -> String {
    cost::brief_sum(resources.filter_map(|address| bill?.resources.get(address)))
}

/// A resource's one figure, if that has been read and has any values.
fn trend<'a>(resource: Resource, view: View<'a>) -> Option<(Metric, &'a Series)> {
    let chart = metrics::headline(view.catalogue, resource, SPARKLINE_RANGE)?;
    let series = view.vitals.reading(&chart)?.as_ref().ok()?;
    series.values.iter().any(Option::is_some).then_some((chart.metric, series))
}
