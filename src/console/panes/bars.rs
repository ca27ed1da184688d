//! The header and the footer.

use mudeck_app::report::health::{self, clock};
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{Estimate, Overall, Status, Tally, Trouble};
use mudeck_model::text::brief;
use mudeck_model::{HealthState, is_production};
use ratatui::layout::Rect;

use super::vitals::View;
use crate::looks::{Action, Glyph, Keymap, Theme};
use crate::paint::{Painter, hints};

const SHORTEST_BAR: usize = 8;
const LONGEST_BAR: usize = 28;

pub struct Place<'a> {
    pub account: &'a str,
    pub regions: String,
    pub environment: &'a str,
    /// Such as `read-only`.
    pub mode: &'a str,
    /// Nothing is being polled, since nobody is there.
    pub is_idle: bool,
}

/// What the header gives up for room, from the first to go.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Spared {
    Nothing,
    Id,
    Brand,
    Time,
    Operator,
    EnvironmentBesideBadge,
    HealthCounts,
    Outlook,
    Regions,
    Bar,
    Account,
}

pub fn header(
    painter: &mut Painter,
    area: Rect,
    place: &Place,
    status: Option<&Status>,
    view: View,
) {
    use Spared::*;
    let (width, outlook) = (usize::from(area.width), status.map(|it| outlook(it, view)));
    let sides = |spared, bar| {
        let right = standing(status.zip(outlook.as_ref()), place, (spared, bar), view);
        (whereabouts(place, spared, view), right)
    };
    let spare = |spared| {
        let (left, right) = sides(spared, SHORTEST_BAR);
        width.checked_sub(left.width() + right.width() + 1)
    };
    let steps = [
        Nothing,
        Id,
        Brand,
        Time,
        Operator,
        EnvironmentBesideBadge,
        HealthCounts,
        Outlook,
        Regions,
        Bar,
    ];
    let fitting = steps.into_iter().find_map(|spared| Some((spared, spare(spared)?)));
    let (spared, room) = fitting.unwrap_or((Account, 0));
    let (left, right) = sides(spared, (SHORTEST_BAR + room).min(LONGEST_BAR));
    painter.line(area, 0, &left);
    painter.right_aligned(area, 0, &right);
}

fn whereabouts(place: &Place, spared: Spared, view: View) -> Line {
    let (tone, badge) = match (view.is_sandbox, is_production(place.environment)) {
        (true, _) => (Tone::Sandbox, " SANDBOX "),
        (false, true) => (Tone::Production, " PRODUCTION "),
        (false, false) => (Tone::Header, ""),
    };
    let words = [
        (place.account, spared < Spared::Account),
        (&place.regions, spared < Spared::Regions),
        (place.environment, spared < Spared::EnvironmentBesideBadge || tone != Tone::Production),
        (place.mode, true),
    ];
    let words = words.into_iter().filter(|(word, is_shown)| *is_shown && !word.is_empty());
    let separator = format!(" {} ", view.looks.theme().glyph(Glyph::Separator));
    let words = Vec::from_iter(words.map(|(word, _)| word)).join(&separator);
    // Production is coloured from end to end, so that it cannot be missed.
    let behind_words = if tone == Tone::Production { tone } else { Tone::Header };
    Line::new(Tone::Focus, if spared < Spared::Brand { " mudeck " } else { "" })
        .and(tone, badge)
        .and(behind_words, format!(" {words} "))
}

fn outlook(status: &Status, view: View) -> Line {
    if !status.is_live() || status.held.is_some() {
        return Line::new(status.state().into(), status.state().word());
    }
    match status.estimate(view.now) {
        Estimate::About(left) => Line::plain(format!("~{} left", brief(left))),
        Estimate::Unknown => Line::new(Tone::Busy, status.state_in_words()),
        Estimate::Overdue => Line::new(Tone::Warning, "overdue"),
    }
}

/// A count of failures is never left out.
fn standing(
    selected: Option<(&Status, &Line)>,
    place: &Place,
    (spared, bar_width): (Spared, usize),
    view: View,
) -> Line {
    let theme = view.looks.theme();
    let failures = |count: usize, words: &str| {
        let text = format!("{} {count} {words}", theme.glyph(Glyph::Failed));
        (count > 0).then(|| Line::new(Tone::Bad, text))
    };
    let mut pieces = Vec::new();
    if let Some((status, outlook)) = selected {
        let glance = view.vitals.glance(status.id());
        let (tally, is_live) = (glance.tally, status.is_live());
        // A run's own progress outranks good health.
        let overall =
            glance.overall.filter(|it| it.trouble.is_some() || !is_live && tally.failed == 0);
        let is_told = !is_live && tally.failed > 0 || overall.is_some() && tally.done == tally.all;
        pieces.extend([
            (spared < Spared::Id).then(|| Line::new(Tone::Strong, status.id())),
            (spared < Spared::Operator && is_live && !status.ledger.run.host.is_empty())
                .then(|| Line::new(Tone::Muted, status.ledger.run.operator())),
            (spared < Spared::Bar).then(|| progress_bar(tally, is_live, bar_width, theme)),
            Some(Line::plain(format!("{}/{}", tally.done, tally.all))),
            failures(tally.failed, "failed"),
            (spared < Spared::Time && is_live)
                .then(|| Line::plain(brief(status.elapsed(view.now)))),
            (spared < Spared::Outlook && !is_told).then(|| outlook.clone()),
            overall.map(|it| health_words(&it, place, spared < Spared::HealthCounts, theme)),
        ]);
    }
    let elsewhere = view.vitals.failures_outside(selected.map(|(status, _)| status.id()));
    pieces.push(failures(elsewhere, "elsewhere"));
    let pieces = pieces.into_iter().flatten().map(|piece| Line::plain(" ").then(piece));
    pieces.fold(Line::default(), |line, piece| line.then(piece).and(Tone::Text, " "))
}

/// A failure takes at least one cell, and the bar is full only when all is done.
fn progress_bar(tally: Tally, is_live: bool, width: usize, theme: &Theme) -> Line {
    let failed = (tally.failed * width).div_ceil(tally.all.max(1));
    let done = (tally.done * width / tally.all.max(1)).min(width - failed);
    // What is done must differ from what is not in more than its colour.
    let line = Some(theme.frame().horizontal_top).filter(|it| *it != theme.glyph(Glyph::Progress));
    let track = line.unwrap_or(theme.glyph(Glyph::Threshold));
    let solid = |count| theme.glyph(Glyph::Progress).repeat(count);
    Line::new(if is_live { Tone::Busy } else { Tone::Good }, solid(done))
        .and(Tone::Bad, solid(failed))
        .and(Tone::Border, track.repeat(width - done - failed))
}

fn health_words(overall: &Overall, place: &Place, in_full: bool, theme: &Theme) -> Line {
    let (tone, glyph) = match (overall.trouble, overall.health.state) {
        (Some(trouble), _) => (trouble.into(), trouble.into()),
        (None, HealthState::Ok) => (Tone::Good, Glyph::Ready),
        (None, HealthState::Unknown) => (Tone::Muted, Glyph::Waiting),
        (None, _) => (Tone::Warning, Glyph::Degraded),
    };
    let words = match in_full {
        true => health::overall_words(overall),
        false => overall.trouble.map_or(overall.health.state.word(), Trouble::word).to_owned(),
    };
    let when =
        format!(" {} {}", if place.is_idle { "idle since" } else { "at" }, clock(overall.at));
    Line::new(tone, format!("{} {words}", theme.glyph(glyph))).and(Tone::Muted, when)
}

/// As many of the actions as fit, and always the help and the way out.
pub fn footer(painter: &mut Painter, area: Rect, keymap: &Keymap, actions: &[Action]) {
    let hint = |action: &Action| Some((keymap.key(*action)?, keymap.binding(*action)?.name));
    let line = |count: usize| {
        let shown = actions[..count].iter().chain(&[Action::Help, Action::Detach]);
        Line::plain(" ").then(hints(shown.filter_map(hint)))
    };
    let fitting = (0..=actions.len()).rev().map(line).find(|it| it.width() <= area.width.into());
    painter.line(area, 0, &fitting.unwrap_or_default());
}
