//! Every key on one screen, in columns.

use crossterm::event::{KeyCode, KeyEvent};
use mudeck_app::report::{Line, Tone};
use ratatui::layout::Rect;

use super::{Dialog, Verdict, split_bottom};
use crate::looks::{Binding, Keymap};
use crate::messages::Outbox;
use crate::paint::{Painter, cells, hints, room_in_popup};

const GAP: usize = 2;
/// The selected action in full, and the help's own keys.
const FOOT: usize = 2;

pub struct Help {
    bindings: Vec<Binding>,
    cursor: usize,
    /// The first binding of each column, as it was last drawn.
    column_starts: Vec<usize>,
}

/// How much each action's line says, from the most.
#[derive(Clone, Copy)]
enum Form {
    Whole,
    Described,
    Named,
}

#[derive(Clone, Copy)]
enum Item {
    Gap,
    /// The topic of the binding with this index.
    Heading(usize),
    Binding(usize),
}

/// Each line has the index of its binding, unless it is a heading or a gap.
type Column = Vec<(Option<usize>, Line)>;

fn width_of(column: &Column) -> usize {
    column.iter().map(|(_, line)| line.width()).max().unwrap_or(0) + GAP
}

impl Form {
    fn cells(self, binding: &Binding) -> [String; 3] {
        let (first, command) = (binding.keys().next(), format!(":{}", binding.name));
        let about = binding.about.to_owned();
        match (self, first.map(str::to_owned)) {
            (Self::Whole, _) => [Vec::from_iter(binding.keys()).join(" "), about, command],
            (Self::Described, key) => [key.unwrap_or(command), about, String::new()],
            (Self::Named, Some(key)) => [key, binding.name.to_owned(), String::new()],
            (Self::Named, None) => [String::new(), command, String::new()],
        }
    }
}

impl Help {
    pub fn new(keymap: &Keymap) -> Self {
        Self { bindings: keymap.bindings.clone(), cursor: 0, column_starts: Vec::new() }
    }

    /// Whole topics have gaps between them, and are not split over two columns.
    fn columns(&self, form: Form, height: usize, keeps_topics_whole: bool) -> Vec<Column> {
        let (height, mut items, mut first) = (height.max(2), Vec::new(), 0);
        for topic in self.bindings.chunk_by(|left, right| left.topic == right.topic) {
            let used = items.len() % height;
            let needed = if keeps_topics_whole { topic.len() + 2 } else { 2 };
            let gaps = match used {
                0 => 0,
                _ if used + needed > height => height - used,
                _ => keeps_topics_whole.into(),
            };
            items.extend(std::iter::repeat_n(Item::Gap, gaps).chain([Item::Heading(first)]));
            items.extend((first..first + topic.len()).map(Item::Binding));
            first += topic.len();
        }
        items.chunks(height).map(|items| self.column(items, form)).collect()
    }

    fn column(&self, items: &[Item], form: Form) -> Column {
        let cells = |item: &Item| match item {
            Item::Binding(index) => form.cells(&self.bindings[*index]),
            _ => Default::default(),
        };
        let widest = |cell: usize| items.iter().map(|it| cells(it)[cell].len()).max().unwrap_or(0);
        let (keys, words) = (widest(0), widest(1));
        let line = |item: &Item| match (*item, cells(item)) {
            (Item::Gap, _) => (None, Line::default()),
            (Item::Heading(index), _) => {
                (None, Line::new(Tone::Strong, self.bindings[index].topic))
            }
            (Item::Binding(index), [key, about, command]) => {
                let line = Line::new(Tone::Accent, key).pad_to(keys + 1).and(Tone::Text, about);
                (Some(index), line.pad_to(keys + words + 2).and(Tone::Muted, command).trimmed())
            }
        };
        let used = items.iter().rposition(|item| !matches!(item, Item::Gap)).map_or(0, |it| it + 1);
        items[..used].iter().map(line).collect()
    }

    fn fitting(&self, width: usize, height: usize) -> Vec<Column> {
        let forms = [Form::Whole, Form::Described, Form::Named];
        let ways = forms.into_iter().flat_map(|form| [(form, true), (form, false)]);
        let mut all = ways.map(|(form, is_whole)| self.columns(form, height, is_whole));
        all.find(|columns| columns.iter().map(width_of).sum::<usize>() <= width + GAP)
            .unwrap_or_else(|| self.columns(Form::Named, height, false))
    }

    fn step_across(&mut self, columns: isize) {
        let own = self.column_starts.iter().rposition(|start| *start <= self.cursor).unwrap_or(0);
        if let Some(start) =
            own.checked_add_signed(columns).and_then(|it| self.column_starts.get(it))
        {
            self.cursor = start + self.cursor - self.column_starts[own];
        }
    }

    fn about_selected(&self) -> Line {
        let Some(binding) = self.bindings.get(self.cursor) else { return Line::default() };
        let keys: String = binding.keys().map(|key| format!("{key}  ")).collect();
        Line::new(Tone::Accent, keys)
            .and(Tone::Strong, binding.about)
            .and(Tone::Muted, format!("  :{} {}", binding.name, binding.arguments))
    }
}

impl Dialog for Help {
    fn key(&mut self, key: KeyEvent, _: &mut Outbox) -> Verdict {
        match key.code {
            KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q' | '?') => return Verdict::Close,
            KeyCode::Down | KeyCode::Char('j') => self.cursor += 1,
            KeyCode::Up | KeyCode::Char('k') => self.cursor = self.cursor.saturating_sub(1),
            KeyCode::Right | KeyCode::Char('l') => self.step_across(1),
            KeyCode::Left | KeyCode::Char('h') => self.step_across(-1),
            _ => {}
        }
        self.cursor = self.cursor.min(self.bindings.len().saturating_sub(1));
        Verdict::Stay
    }

    fn draw(&mut self, painter: &mut Painter, screen: Rect) {
        let room = room_in_popup(screen, screen.width);
        let most_rows = usize::from(screen.height).saturating_sub(2 + FOOT).min(26);
        let columns = self.fitting(room, most_rows);
        let first_in = |column: &Column| column.iter().find_map(|(index, _)| *index);
        self.column_starts = columns.iter().filter_map(first_in).collect();
        let width = cells(columns.iter().map(width_of).sum::<usize>() + 2).max(80);
        let rows = columns.iter().map(Vec::len).max().unwrap_or(0);
        let (mut body, foot) =
            split_bottom(painter.popup(screen, width, rows + FOOT + 1, "Keys"), FOOT);
        // On a very small screen, the columns scroll sideways.
        let own = self.column_starts.iter().rposition(|start| *start <= self.cursor).unwrap_or(0);
        let reaches =
            |first: &usize| columns[*first..=own].iter().map(width_of).sum::<usize>() <= room + GAP;
        for column in &columns[(0..own).find(reaches).unwrap_or(own)..] {
            let width = cells(width_of(column)).min(body.width);
            let area = Rect { width: cells(width_of(column) - GAP).min(width), ..body };
            for (row, (index, line)) in column.iter().enumerate() {
                painter.line(area, row, line);
                if *index == Some(self.cursor) {
                    painter.fill(area, row, Tone::Selection);
                }
            }
            (body.x, body.width) = (body.x + width, body.width - width);
        }
        painter.line(foot, 0, &self.about_selected());
        painter.line(foot, 1, &hints([("arrows", "explain another key"), ("esc", "closes")]));
    }
}
