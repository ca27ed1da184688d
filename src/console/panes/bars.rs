//! The header and the footer.

use mudeck_app::report::health::{self, clock};
use mudeck_app::report::{Line, Tone};
use mudeck_app::status::{Estimate, Status, Trouble};
use mudeck_model::HealthState;
use mudeck_model::clock::Time;
use mudeck_model::text::brief;
use ratatui::layout::Rect;

use crate::looks::{Action, Glyph, Keymap, Theme};
use crate::paint::{Painter, hints};

pub struct Place<'a> {
    pub account: &'a str,
    pub regions: String,
    pub environment: &'a str,
    pub is_sandbox: bool,
    /// Such as `read-only`.
    pub mode: &'a str,
    /// Nothing is being polled, since nobody is there.
    pub is_idle: bool,
}

pub fn header(
    painter: &mut Painter,
    area: Rect,
    place: &Place,
    status: Option<&Status>,
    now: Time,
) {
    let environment = place.environment.to_lowercase();
    let is_production = environment
        .split(['-', '_'])
        .any(|word| matches!(word, "prod" | "production" | "prd" | "live"));
    let (tone, badge) = match (place.is_sandbox, is_production) {
        (true, _) => (Tone::Sandbox, "SANDBOX "),
        (false, true) => (Tone::Production, "PRODUCTION "),
        (false, false) => (Tone::Header, ""),
    };
    let words = [place.account, &place.regions, place.environment, place.mode]
        .into_iter()
        .filter(|word| !word.is_empty());
    let whereabouts =
        words.collect::<Vec<_>>().join(&format!(" {} ", painter.theme.glyph(Glyph::Separator)));
    let left = Line::new(Tone::Strong, format!(" mudeck {badge}"))
        .and(Tone::Text, format!(" {whereabouts}"));
    painter.fill(area, 0, tone);
    painter.line(area, 0, &left);
    let Some(status) = status else { return };
    let (done, all) = status.progress();
    let outlook = match status.estimate(now) {
        _ if !status.is_live() || status.held.is_some() => status.state().word().to_owned(),
        Estimate::About(left) => format!("~{} left", brief(left)),
        Estimate::Unknown => "no estimate".to_owned(),
        Estimate::Overdue => "overdue".to_owned(),
    };
    // What does not fit is dropped from the front: the tree shows it too.
    let mut words =
        vec![status.id().to_string(), format!("{done}/{all}"), brief(status.elapsed(now)), outlook];
    let [health, least] = health_words(status, place, painter.theme).unwrap_or_default();
    words.extend(Some(health).filter(|health| !health.is_empty()));
    let forms = (0..words.len()).map(|skipped| words[skipped..].join("  "));
    let mut forms = forms.chain([least]).map(|form| Line::plain(form + " "));
    if let Some(right) = forms.find(|right| left.width() + right.width() + 2 <= area.width.into()) {
        painter.right_aligned(area, 0, &right);
    }
}

/// In full, and for when there is no room for that. A run's own progress outranks good health.
fn health_words(status: &Status, place: &Place, theme: &Theme) -> Option<[String; 2]> {
    let overall = status.overall().filter(|it| it.trouble.is_some() || !status.is_live())?;
    let glyph = match (overall.trouble, overall.health.state) {
        (Some(trouble), _) => trouble.into(),
        (None, HealthState::Ok) => Glyph::Ready,
        (None, HealthState::Unknown) => Glyph::Waiting,
        (None, _) => Glyph::Degraded,
    };
    let (glyph, words) = (theme.glyph(glyph), health::overall_words(&overall));
    let when = format!("{} {}", if place.is_idle { "idle since" } else { "at" }, clock(overall.at));
    let worst = overall.trouble.map_or(overall.health.state.word(), Trouble::word);
    Some([format!("{glyph} {words} {when}"), format!("{glyph} {worst} {when}")])
}

/// As many of the actions as fit, and always the way out.
pub fn footer(painter: &mut Painter, area: Rect, keymap: &Keymap, actions: &[Action]) {
    let hint = |action: &Action| Some((keymap.key(*action)?, keymap.binding(*action)?.name));
    let line = |count: usize| {
        Line::plain(" ")
            .then(hints(actions[..count].iter().chain([&Action::Detach]).filter_map(hint)))
    };
    let fitting =
        (0..=actions.len()).rev().map(line).find(|line| line.width() <= area.width.into());
    painter.line(area, 0, &fitting.unwrap_or_default());
}
