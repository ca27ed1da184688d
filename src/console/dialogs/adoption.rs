//! Browses what exists, to mark some of it and save that as a basket.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::queries::adopt::{self, Selection, Style};
use mudeck_app::report::{Line, Tone, table};
use mudeck_model::text::count;
use mudeck_provider::Catalogue;
use mudeck_provider::adoption::Inventory;
use ratatui::layout::Rect;

use super::{Dialog, Verdict, scroll_by, split_bottom};
use crate::messages::{Effect, Message, Outbox, Ticket};
use crate::paint::{Painter, hints};

pub struct Adoption {
    ticket: Ticket,
    style: Style,
    inventory: Arc<Inventory>,
    /// What can be chosen, as indexes in the inventory.
    indexes: Vec<usize>,
    marks: BTreeSet<usize>,
    /// The reading so far; and then, what could not be read.
    news: Vec<Line>,
    cursor: usize,
    top: usize,
    /// The basket, and how far it is scrolled.
    preview: Option<(Vec<Line>, usize)>,
}

impl Adoption {
    pub fn new(appname: String, catalogue: &'static Catalogue, outbox: &mut Outbox) -> Self {
        let inventory = Arc::new(Inventory::new(catalogue));
        let (indexes, marks, cursor, top, preview) = Default::default();
        let (style, news) =
            (Style { appname, ..Style::default() }, vec![Line::new(Tone::Busy, "Reading...")]);
        Self {
            ticket: outbox.ask(Effect::Scan),
            style,
            inventory,
            indexes,
            marks,
            news,
            cursor,
            top,
            preview,
        }
    }

    fn chosen(&self) -> Vec<usize> {
        if self.marks.is_empty() {
            self.indexes.get(self.cursor).copied().into_iter().collect()
        } else {
            self.marks.iter().copied().collect()
        }
    }

    fn basket(&self) -> Vec<Line> {
        let written = adopt::write(&self.inventory, &self.chosen(), &self.style, None);
        written
            .text
            .lines()
            .map(Line::plain)
            .chain(written.notes.iter().map(|note| Line::new(Tone::Warning, note)))
            .collect()
    }

    fn rows(&self) -> Vec<Line> {
        let row = |index: &usize| {
            let (object, mark) = (
                &self.inventory.objects[*index],
                if self.marks.contains(index) { "[x]" } else { "[ ]" },
            );
            let deploy = object
                .seen
                .tag(mudeck_model::tags::DEPLOY)
                .map(|id| format!("in {id}"))
                .unwrap_or_default();
            [
                Line::new(Tone::Accent, mark),
                Line::new(Tone::Muted, object.of_type.singular),
                Line::plain(object.label()),
                Line::new(Tone::Warning, deploy),
            ]
        };
        table(self.indexes.iter().map(row).collect())
    }
}

impl Dialog for Adoption {
    fn key(&mut self, key: KeyEvent, outbox: &mut Outbox) -> Verdict {
        let code = super::with_vi_keys(key.code);
        let is_previewing = self.preview.is_some();
        match code {
            _ if scroll_by(
                code.into(),
                self.preview.as_mut().map_or(&mut self.cursor, |(_, scroll)| scroll),
            ) => {}
            KeyCode::Esc | KeyCode::Char('q') if is_previewing => self.preview = None,
            KeyCode::Esc | KeyCode::Char('q') => return Verdict::Close,
            KeyCode::Char('y') if is_previewing => {
                outbox.send(Effect::SaveAdoption(Box::new((
                    self.inventory.clone(),
                    self.chosen(),
                    self.style.clone(),
                ))));
                return Verdict::Close;
            }
            _ if is_previewing || self.indexes.is_empty() => {}
            KeyCode::Enter => self.preview = Some((self.basket(), 0)),
            KeyCode::Char('a') if self.marks.len() == self.indexes.len() => self.marks.clear(),
            KeyCode::Char('a') => self.marks.extend(&self.indexes),
            KeyCode::Char(' ') => {
                if !self.marks.remove(&self.indexes[self.cursor]) {
                    self.marks.insert(self.indexes[self.cursor]);
                }
                self.cursor += 1;
            }
            _ => {}
        }
        self.cursor = self.cursor.min(self.indexes.len().saturating_sub(1));
        Verdict::Stay
    }

    fn hear(&mut self, message: Message, _: &mut Outbox) -> Option<Message> {
        match message {
            Message::Scanning(ticket, news) if ticket == self.ticket => {
                self.news = vec![Line::new(Tone::Busy, format!("Reading... {news}"))]
            }
            Message::Scanned(ticket, Err(lines)) if ticket == self.ticket => self.news = lines,
            Message::Scanned(ticket, Ok(inventory)) if ticket == self.ticket => {
                let (indexes, warnings) =
                    adopt::select(&inventory, &Selection::default()).unwrap_or_default();
                self.news = inventory
                    .gaps
                    .iter()
                    .map(|gap| Line::new(Tone::Bad, &gap.message))
                    .chain(warnings.iter().map(|words| Line::new(Tone::Warning, words)))
                    .collect();
                self.news.extend(
                    indexes
                        .is_empty()
                        .then(|| Line::plain("There is nothing to adopt in this region.")),
                );
                (self.inventory, self.indexes) = (inventory, indexes);
            }
            other => return Some(other),
        }
        None
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let (width, file) = (screen.width.min(108), format!("{}.yaml", self.style.appname));
        if let Some((lines, scroll)) = &mut self.preview {
            let (body, foot) =
                split_bottom(painter.popup(screen, width, lines.len() + 2, &file), 1);
            painter.scrolled(body, lines, scroll);
            return painter.line(foot, 0, &hints([("y", "save"), ("esc", "back")]));
        }
        let keys = hints([
            ("space", "mark"),
            ("a", "all"),
            ("enter", "preview the basket"),
            ("esc", "close"),
        ]);
        let foot: Vec<_> =
            self.news.iter().take(4).cloned().chain([Line::default(), keys]).collect();
        let title = format!("Adopt into {file}: {} marked", count(self.marks.len(), "resource"));
        let (body, bottom) = split_bottom(
            painter.popup(screen, width, self.indexes.len() + foot.len(), &title),
            foot.len(),
        );
        self.top = self
            .top
            .min(self.cursor)
            .max((self.cursor + 1).saturating_sub(body.height.max(1).into()));
        self.rows()
            .iter()
            .skip(self.top)
            .take(body.height.into())
            .enumerate()
            .for_each(|(row, line)| painter.line(body, row, line));
        if !self.indexes.is_empty() {
            painter.fill(body, self.cursor - self.top, Tone::Selection);
        }
        foot.iter().enumerate().for_each(|(row, line)| painter.line(bottom, row, line));
    }
}
