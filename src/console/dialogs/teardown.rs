//! A cleanup's plan as a list to choose from: what goes, in order, and what is kept.

use std::collections::BTreeMap;

use mudeck_app::report::plan::{by_resource, caution, mark};
use mudeck_app::report::{Line, Tone};
use mudeck_model::graph::{edges, in_order};
use mudeck_model::text::count;
use mudeck_model::{Action, Address, CautionKind, Plan};
use ratatui::layout::Rect;

use crate::paint::{Painter, wrap};

#[derive(Default)]
pub struct Teardown {
    /// Set by the first plan, so that rows stay put while the operator chooses.
    order: Vec<Address>,
    blocks: BTreeMap<Address, Vec<Line>>,
    pub cursor: usize,
    top: usize,
}

impl Teardown {
    pub fn show(&mut self, plan: &Plan) {
        let resources = by_resource(plan);
        let mut new: Vec<_> = resources
            .keys()
            .copied()
            .filter(|resource| !self.blocks.contains_key(*resource))
            .collect();
        // A resource has gone when its last part has.
        let after = edges(plan.steps.iter().map(|step| (&step.row, &step.after)));
        let (mut depth, mut last) = (vec![0; after.len()], BTreeMap::new());
        for index in in_order(&after) {
            depth[index] =
                after[index].iter().map(|earlier| depth[*earlier] + 1).max().unwrap_or(0);
            let latest = last.entry(&plan.steps[index].resource).or_insert(0);
            *latest = depth[index].max(*latest);
        }
        new.sort_by_key(|resource| last.get(resource).copied());
        self.order.extend(new.into_iter().cloned());
        for (resource, steps) in resources {
            let action = steps.iter().map(|step| step.action).max().unwrap_or_default();
            let head = mark(action).and(Tone::Strong, resource);
            let matter = |kind| {
                if action == Action::Delete {
                    kind == CautionKind::Data
                } else {
                    kind == CautionKind::Note
                }
            };
            let mut notes: Vec<_> = steps
                .iter()
                .flat_map(|step| &step.cautions)
                .filter(|each| matter(each.kind))
                .collect();
            notes.dedup();
            let parts = Some(steps.len())
                .filter(|parts| *parts > 1)
                .map(|parts| format!("  {}", count(parts, "part")))
                .unwrap_or_default();
            let lines = match notes.first().filter(|_| action != Action::Delete) {
                Some(reason) => vec![head.and(Tone::Accent, format!("  {}", reason.text))],
                None => std::iter::once(head.and(Tone::Muted, parts))
                    .chain(notes.into_iter().map(|each| caution(each, 12)))
                    .collect(),
            };
            self.blocks.insert(resource.to_owned(), lines);
        }
    }

    pub fn selected(&mut self) -> Option<&Address> {
        self.cursor = self.cursor.min(self.order.len().saturating_sub(1));
        self.order.get(self.cursor)
    }

    pub fn height(&self) -> usize {
        self.blocks.values().map(Vec::len).sum()
    }

    pub fn draw(&mut self, painter: &mut Painter, area: Rect) {
        self.selected();
        let (mut rows, mut chosen) = (Vec::new(), 0..0);
        for (index, block) in
            self.order.iter().filter_map(|resource| self.blocks.get(resource)).enumerate()
        {
            let first = rows.len();
            rows.extend(block.iter().flat_map(|line| wrap(line, area.width.into())));
            if index == self.cursor {
                chosen = first..rows.len();
            }
        }
        self.top = self.top.max(chosen.end.saturating_sub(area.height.into())).min(chosen.start);
        painter.scrolled(area, &rows, &mut self.top);
        painter.fill(area, chosen.start.saturating_sub(self.top), Tone::Selection);
    }
}
