//! The line at the bottom that takes a filter, a search or a command.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::report::{Line, Tone};
use ratatui::layout::Rect;

use super::input::Input;
use super::paint::{Painter, cells};

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Filter,
    Search,
    Command,
}

/// What Tab completes.
#[derive(Default)]
pub struct Offers {
    pub commands: Vec<String>,
    /// Some commands, and the words that may follow them.
    pub arguments: Vec<(Vec<&'static str>, Vec<String>)>,
}

pub struct Prompt {
    pub purpose: Purpose,
    pub input: Input,
    offers: Offers,
    history: Vec<String>,
    /// While Tab is cycling: what was typed, and the candidate that is showing.
    cycling: Option<(String, usize)>,
    recalled: usize,
}

impl Prompt {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self {
            purpose,
            input: Input::line(text),
            offers: Offers::default(),
            history: Vec::new(),
            cycling: None,
            recalled: 0,
        }
    }

    pub fn command(text: &str, offers: Offers, history: Vec<String>) -> Self {
        Self { offers, recalled: history.len(), history, ..Self::new(Purpose::Command, text) }
    }

    /// The words that the last one typed may be. A resource is found by its name too.
    fn completions(&self, typed: &str) -> impl Iterator<Item = &String> {
        let words = match typed.split_once(' ') {
            None => Some(&self.offers.commands),
            Some((command, _)) => self
                .offers
                .arguments
                .iter()
                .find(|(takers, _)| takers.contains(&command))
                .map(|it| &it.1),
        };
        let start = typed.rsplit(' ').next().unwrap_or_default().to_lowercase();
        words.into_iter().flatten().filter(move |word| {
            let word = word.to_lowercase();
            word.starts_with(&start)
                || word.split_once('/').is_some_and(|it| it.1.starts_with(&start))
        })
    }

    pub fn key(&mut self, key: KeyEvent) {
        let cycling = self.cycling.take();
        match key.code {
            KeyCode::Tab => {
                let (typed, next) =
                    cycling.map_or((self.input.text(), 0), |(typed, index)| (typed, index + 1));
                let count = self.completions(&typed).count().max(1);
                let kept = &typed[..typed.rfind(' ').map_or(0, |space| space + 1)];
                let completion =
                    self.completions(&typed).nth(next % count).map(|it| format!("{kept}{it}"));
                self.input = Input::line(&completion.unwrap_or(typed.clone()));
                self.cycling = Some((typed, next));
            }
            KeyCode::Up | KeyCode::Down if !self.history.is_empty() => {
                self.recalled = self
                    .recalled
                    .saturating_add_signed(if key.code == KeyCode::Up { -1 } else { 1 })
                    .min(self.history.len());
                self.input =
                    Input::line(self.history.get(self.recalled).map_or("", String::as_str));
            }
            _ => _ = self.input.key(key),
        }
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect) {
        let label =
            Line::new(Tone::Focus, if self.purpose == Purpose::Command { " :" } else { " /" });
        self.input.draw_after(painter, area, 0, &label, true);
        let typed =
            self.cycling.as_ref().map_or_else(|| self.input.text(), |(typed, _)| typed.clone());
        let offered: Vec<_> = self.completions(&typed).take(20).map(String::as_str).collect();
        let lead = cells(Line::plain(self.input.text()).width() + 6).min(area.width);
        painter.line(
            Rect { x: area.x + lead, width: area.width - lead, ..area },
            0,
            &Line::new(Tone::Muted, offered.join("  ")),
        );
    }
}
