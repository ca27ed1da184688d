//! A plan's blocks as a list to move through, fold and search.

use std::collections::BTreeMap;

use mudeck_app::report::{Line, Tone};
use mudeck_model::Address;
use ratatui::layout::Rect;

use super::plan_blocks::Block;
use crate::looks::{Glyph, Theme};
use crate::paint::{Painter, highlight, wrap};

#[derive(Default)]
pub struct PlanList {
    blocks: Vec<Block>,
    /// Each resource's place, which a later plan keeps, so that rows stay put while the operator
    /// chooses.
    places: BTreeMap<Option<Address>, usize>,
    opened: BTreeMap<Option<Address>, bool>,
    search: String,
    /// The block, and the row within it.
    cursor: (usize, usize),
    top: usize,
    /// Each row that is listed, by its block and its place in that, and the width they are for.
    rows: Vec<((usize, usize), Line)>,
    width: Option<usize>,
}

impl PlanList {
    pub fn show(&mut self, mut blocks: Vec<Block>) {
        let selected = self.blocks.get(self.cursor.0).map(|block| block.resource.clone());
        for block in &blocks {
            let next = self.places.len();
            self.places.entry(block.resource.clone()).or_insert(next);
        }
        blocks.sort_by_key(|block| self.places[&block.resource]);
        let index = blocks.iter().position(|block| Some(&block.resource) == selected.as_ref());
        (self.blocks, self.cursor, self.width) = (blocks, (index.unwrap_or(0), 0), None);
    }

    /// None if a search hides all.
    pub fn selected(&self) -> Option<&Address> {
        self.blocks.get(self.cursor.0).filter(|it| self.is_listed(it))?.resource.as_ref()
    }

    pub fn search(&self) -> &str {
        &self.search
    }

    pub fn search_for(&mut self, text: &str) {
        (self.search, self.width) = (text.to_ascii_lowercase(), None);
        let first = self.blocks.iter().position(|block| self.is_listed(block));
        self.cursor = first.filter(|_| !text.is_empty()).map_or(self.cursor, |index| (index, 0));
    }

    fn is_match(&self, line: &Line) -> bool {
        !self.search.is_empty() && line.to_string().to_ascii_lowercase().contains(&self.search)
    }

    fn is_listed(&self, block: &Block) -> bool {
        self.search.is_empty()
            || [&block.head].into_iter().chain(&block.body).any(|it| self.is_match(it))
    }

    fn is_open(&self, block: &Block) -> bool {
        let chosen = self.opened.get(&block.resource).copied().unwrap_or(block.begins_open);
        chosen || block.body.iter().any(|line| self.is_match(line))
    }

    /// None toggles.
    pub fn unfold(&mut self, open: Option<bool>) {
        let Some(block) = self.blocks.get(self.cursor.0) else { return };
        self.opened.insert(block.resource.clone(), open.unwrap_or(!self.is_open(block)));
        (self.cursor.1, self.width) = (0, None);
    }

    pub fn unfold_all(&mut self, open: bool) {
        self.opened = self.blocks.iter().map(|block| (block.resource.clone(), open)).collect();
        (self.cursor.1, self.width) = (0, None);
    }

    fn index(&self) -> usize {
        let index = self.rows.partition_point(|(place, _)| *place < self.cursor);
        index.min(self.rows.len().saturating_sub(1))
    }

    /// `to` moves the index of a row, and says whether it did.
    pub fn move_cursor(&mut self, to: impl FnOnce(&mut usize) -> bool) -> bool {
        let mut index = self.index();
        let has_moved = to(&mut index);
        if let Some((place, _)) = self.rows.get(index).or(self.rows.last()).filter(|_| has_moved) {
            self.cursor = *place;
        }
        has_moved
    }

    /// Returns how many rows it has.
    pub fn lay_out(&mut self, width: usize, theme: &Theme) -> usize {
        if self.width.replace(width) == Some(width) {
            return self.rows.len();
        }
        let mut rows = Vec::new();
        for (index, block) in self.blocks.iter().enumerate().filter(|(_, it)| self.is_listed(it)) {
            let is_open = self.is_open(block);
            let arrow = if is_open { Glyph::Unfolded } else { Glyph::Folded };
            let arrow = if block.body.is_empty() { " " } else { theme.glyph(arrow) };
            let head = Line::new(Tone::Muted, format!("{arrow} "))
                .then(highlight(&block.head, &self.search));
            let body = block.body.iter().filter(|_| is_open);
            let body = body.map(|line| Line::plain("  ").then(highlight(line, &self.search)));
            let lines = std::iter::once(head).chain(body.flat_map(|line| wrap(&line, width)));
            rows.extend(lines.enumerate().map(|(row, line)| ((index, row), line)));
        }
        self.rows = rows;
        self.rows.len()
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect) {
        let (index, height) = (self.index(), usize::from(area.height));
        self.top = self.top.max((index + 1).saturating_sub(height)).min(index);
        painter.keep_in_bounds(area, self.rows.len(), &mut self.top);
        for (row, (_, line)) in self.rows.iter().skip(self.top).take(height).enumerate() {
            painter.line(area, row, line);
        }
        if !self.rows.is_empty() {
            painter.fill(area, index.saturating_sub(self.top), Tone::Selection);
        }
    }
}
