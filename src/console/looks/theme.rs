//! A style for each tone and a glyph for each state, fitted to the colours that the terminal has.

use std::collections::BTreeMap;

use mudeck_app::report::Tone;
use mudeck_app::status::Trouble;
use mudeck_model::RowState;
use ratatui::style::{Color, Modifier, Style};
use ratatui::symbols::border;
use serde::Deserialize;
use serde::de::{Deserializer, Error, Visitor};
use unicode_width::UnicodeWidthStr;

pub const BUILT_IN: [(&str, &str); 4] = [
    ("dark", include_str!("../../../themes/dark.yaml")),
    ("light", include_str!("../../../themes/light.yaml")),
    ("high-contrast", include_str!("../../../themes/high-contrast.yaml")),
    ("ascii", include_str!("../../../themes/ascii.yaml")),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Depth {
    None,
    Sixteen,
    Palette,
    True,
}

impl Depth {
    pub fn of_terminal() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        match () {
            () if !variable("NO_COLOR").is_empty() => Self::None,
            () if matches!(&*variable("COLORTERM"), "truecolor" | "24bit") => Self::True,
            () if variable("TERM").contains("256") => Self::Palette,
            () => Self::Sixteen,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Glyph {
    Waiting,
    Working,
    Ready,
    Failed,
    Skipped,
    Deleted,
    Kept,
    Degraded,
    Drifted,
    Unknown,
    Folded,
    Unfolded,
    Pointer,
    Bar,
    Critical,
    Separator,
    Ellipsis,
    Frame,
    Levels,
    Threshold,
    Run,
    Progress,
    Thumb,
}

impl From<RowState> for Glyph {
    fn from(state: RowState) -> Self {
        match state {
            RowState::Waiting => Self::Waiting,
            RowState::Working => Self::Working,
            RowState::Ready => Self::Ready,
            RowState::Failed => Self::Failed,
            RowState::Skipped => Self::Skipped,
            RowState::Deleted => Self::Deleted,
            RowState::Kept => Self::Kept,
        }
    }
}

impl From<Trouble> for Glyph {
    fn from(trouble: Trouble) -> Self {
        match trouble {
            Trouble::Unknown => Self::Unknown,
            Trouble::Drifted => Self::Drifted,
            Trouble::Degraded => Self::Degraded,
            Trouble::Down | Trouble::Gone => Self::Failed,
        }
    }
}

/// A value that is checked while it is read, so that a mistake has its line.
pub struct Checked<T>(pub T);

impl<'de, T: std::str::FromStr<Err = String>> Deserialize<'de> for Checked<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text<T>(std::marker::PhantomData<T>);
        impl<T: std::str::FromStr<Err = String>> Visitor<'_> for Text<T> {
            type Value = Checked<T>;

            fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str("text")
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
                text.parse().map(Checked).map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Text(std::marker::PhantomData))
    }
}

/// For the foreground and the background: a true colour, and one of the sixteen to fall back on.
#[derive(Default)]
struct Paint {
    colours: [(Option<Color>, Option<Color>); 2],
    modifiers: Modifier,
}

impl std::str::FromStr for Paint {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        let (mut paint, mut layer) = (Self::default(), 0);
        for word in words.split_whitespace() {
            match (word, word.parse()) {
                ("on", _) => layer = 1,
                ("bold", _) => paint.modifiers |= Modifier::BOLD,
                ("underline", _) => paint.modifiers |= Modifier::UNDERLINED,
                ("reverse", _) => paint.modifiers |= Modifier::REVERSED,
                (_, Ok(colour @ Color::Rgb(..))) => paint.colours[layer].0 = Some(colour),
                (_, Ok(colour)) => paint.colours[layer].1 = Some(colour),
                _ => {
                    return Err(format!(
                        "`{word}` is not a colour, `on`, `bold`, `underline` or `reverse`"
                    ));
                }
            }
        }
        Ok(paint)
    }
}

impl Paint {
    fn style(&self, tone: Tone, depth: Depth) -> Style {
        let pick = |(exact, named): (Option<Color>, Option<Color>)| match (depth, exact) {
            (Depth::None, _) => None,
            (Depth::True, Some(_)) => exact,
            (Depth::Palette, Some(Color::Rgb(red, green, blue))) => {
                Some(nearest_in_palette([red, green, blue]))
            }
            _ => named,
        };
        let style = Style {
            fg: pick(self.colours[0]),
            bg: pick(self.colours[1]),
            ..Style::new().add_modifier(self.modifiers)
        };
        let stood_out = self.colours[1] != (None, None) && tone != Tone::Text;
        if stood_out && style.bg.is_none() { style.add_modifier(Modifier::REVERSED) } else { style }
    }
}

fn nearest_in_palette(wanted: [u8; 3]) -> Color {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let colour = |index: u8| match index {
        232.. => [8 + 10 * (index - 232); 3],
        _ => [36, 6, 1].map(|step| LEVELS[usize::from((index - 16) / step % 6)]),
    };
    let distance = |index: &u8| {
        colour(*index)
            .iter()
            .zip(wanted)
            .map(|(have, want)| u32::from(have.abs_diff(want)).pow(2))
            .sum::<u32>()
    };
    Color::Indexed((16..=255).min_by_key(distance).unwrap_or(15))
}

struct Symbols(String);

impl std::str::FromStr for Symbols {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_valid = matches!(text.chars().count(), 1 | 6 | 8)
            && text.width() == text.chars().count()
            && !text.contains(char::is_control);
        is_valid.then(|| Self(text.to_owned())).ok_or_else(|| {
            "a glyph is one character, one cell wide; `frame` is six, and `levels` eight".to_owned()
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Patch {
    styles: BTreeMap<Tone, Checked<Paint>>,
    glyphs: BTreeMap<Glyph, Checked<Symbols>>,
}

#[derive(Clone, Default)]
pub struct Theme {
    pub name: String,
    styles: BTreeMap<Tone, Style>,
    glyphs: BTreeMap<Glyph, &'static str>,
}

impl Theme {
    pub fn patched(&self, name: &str, text: &str, depth: Depth) -> Result<Self, serde_yaml::Error> {
        let patch: Patch = serde_yaml::from_str::<Option<Patch>>(text)?.unwrap_or_default();
        let mut theme = Self { name: name.to_owned(), ..self.clone() };
        theme.styles.extend(
            patch.styles.into_iter().map(|(tone, paint)| (tone, paint.0.style(tone, depth))),
        );
        let is_bar_its_own = patch.glyphs.contains_key(&Glyph::Critical);
        let mut unnamed = vec![Glyph::Progress, Glyph::Thumb];
        unnamed.retain(|glyph| is_bar_its_own && !patch.glyphs.contains_key(glyph));
        // Themes are loaded once, and a border's symbols must last for ever.
        theme
            .glyphs
            .extend(patch.glyphs.into_iter().map(|(glyph, symbols)| (glyph, &*symbols.0.0.leak())));
        // A theme with a solid bar of its own may be for a font that lacks the other bars.
        for glyph in unnamed {
            theme.glyphs.insert(glyph, theme.glyph(Glyph::Critical));
        }
        Ok(theme)
    }

    pub fn style(&self, tone: Tone) -> Style {
        self.styles.get(&tone).copied().unwrap_or_default()
    }

    pub fn glyph(&self, glyph: impl Into<Glyph>) -> &'static str {
        self.glyphs.get(&glyph.into()).copied().unwrap_or(" ")
    }

    /// A cell that is filled to this many eighths, from 1 to 8.
    pub fn level(&self, eighths: usize) -> &'static str {
        let mut levels = self.glyph(Glyph::Levels).split_inclusive(|_| true).cycle();
        levels.nth(eighths.clamp(1, 8) - 1).unwrap_or(" ")
    }

    pub fn frame(&self) -> border::Set {
        let mut pieces = self.glyph(Glyph::Frame).split_inclusive(|_| true).cycle();
        let [top_left, top_right, bottom_right, bottom_left, across, down] =
            std::array::from_fn(|_| pieces.next().unwrap_or(" "));
        border::Set {
            top_left,
            top_right,
            bottom_right,
            bottom_left,
            horizontal_top: across,
            horizontal_bottom: across,
            vertical_left: down,
            vertical_right: down,
        }
    }
}
