//! The tree of deploys, resources and parts: which rows show, and which is selected.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use mudeck_app::status::{Resource, Status};
use mudeck_model::{Address, DeployId, RowState};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

pub type Deploys = IndexMap<DeployId, Status>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub deploy: DeployId,
    pub resource: Option<Address>,
    pub row: Option<Address>,
}

impl Node {
    pub fn deploy(id: &DeployId) -> Self {
        Self { deploy: id.clone(), resource: None, row: None }
    }

    fn resource(id: &DeployId, resource: Resource) -> Self {
        Self { resource: Some(resource.address.clone()), ..Self::deploy(id) }
    }

    fn parent(&self) -> Option<Self> {
        match (&self.resource, &self.row) {
            (_, Some(_)) => Some(Self { row: None, ..self.clone() }),
            (Some(_), None) => Some(Self::deploy(&self.deploy)),
            (None, None) => None,
        }
    }
}

#[derive(Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// By identity, so that it stays on its row whatever comes and goes around it.
    selected: Option<Node>,
    pub(super) index: usize,
    pub(super) top: usize,
    opened: BTreeMap<Node, bool>,
    pub filter: String,
    pub failed_only: bool,
    /// Deploy and resource.
    pub marks: BTreeSet<(DeployId, Address)>,
    /// The widest label that is showing.
    pub(super) label_width: usize,
}

impl Tree {
    pub fn selected(&self) -> Option<&Node> {
        self.nodes.get(self.index)
    }

    /// The rows that a pane of this height shows.
    pub fn on_screen(&self, height: usize) -> impl Iterator<Item = &Node> {
        self.nodes.iter().skip(self.top).take(height)
    }

    fn is_narrowed(&self) -> bool {
        self.failed_only || !self.filter.is_empty()
    }

    pub(super) fn is_open(&self, node: &Node) -> bool {
        node.resource.is_none() && self.is_narrowed()
            || self.opened.get(node).copied().unwrap_or(node.resource.is_none())
    }

    /// Lists the rows again, keeping the selection at the same height on the screen.
    pub fn rebuild(&mut self, deploys: &Deploys) {
        let pattern =
            Pattern::new(&self.filter, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (mut engine, mut scratch) =
            ((!self.filter.is_empty()).then(|| Matcher::new(Config::DEFAULT)), Vec::new());
        // Letters scattered all over a long address are a match only by chance.
        let least = 14 * self.filter.chars().filter(|letter| *letter != ' ').count();
        let mut matches = |text: &str| {
            engine.as_mut().is_none_or(|engine| {
                pattern
                    .score(Utf32Str::new(text, &mut scratch), engine)
                    .is_some_and(|score| score as usize >= least)
            })
        };
        let mut nodes = Vec::with_capacity(self.nodes.len());
        for (id, status) in deploys {
            let first = nodes.len();
            nodes.push(Node::deploy(id));
            let resources = status.resources().filter(|resource| {
                !self.failed_only
                    || resource.state() == RowState::Failed
                    || resource.trouble().is_some()
            });
            for resource in resources.take(if self.is_open(&nodes[first]) { usize::MAX } else { 0 })
            {
                self.add_resource(Node::resource(id, resource), resource, &mut matches, &mut nodes);
            }
            if nodes.len() == first + 1 && (self.failed_only || !matches(id)) {
                nodes.pop();
            }
        }
        let lineage = std::iter::successors(self.selected.clone(), Node::parent);
        let found =
            lineage.filter_map(|wanted| nodes.iter().position(|node| *node == wanted)).next();
        let index = found.unwrap_or(self.index.min(nodes.len().saturating_sub(1)));
        (self.top, self.index, self.nodes) =
            ((self.top + index).saturating_sub(self.index), index, nodes);
        self.label_width = self.nodes.iter().map(super::tree_rows::label_width).max().unwrap_or(0);
        if self.selected.is_none() {
            self.selected = self.selected().cloned();
        }
    }

    fn add_resource(
        &self,
        node: Node,
        resource: Resource,
        matches: &mut impl FnMut(&str) -> bool,
        nodes: &mut Vec<Node>,
    ) {
        let (first, is_match) = (nodes.len(), matches(resource.address));
        nodes.push(node.clone());
        if resource.rows().len() > 1 && (self.failed_only || !is_match || self.is_open(&node)) {
            let rows = resource.row_keys().zip(resource.rows()).filter(|(key, row)| {
                (!self.failed_only || row.state == RowState::Failed) && (is_match || matches(key))
            });
            nodes.extend(rows.map(|(key, _)| Node { row: Some(key.clone()), ..node.clone() }));
        }
        if !is_match && nodes.len() == first + 1 {
            nodes.pop();
        }
    }

    pub fn go_to(&mut self, index: usize) {
        self.index = index.min(self.nodes.len().saturating_sub(1));
        self.selected = self.selected().cloned();
    }

    /// The first row that is showing for its own sake, not for what is under it.
    pub fn select_first_match(&mut self) {
        let is_leaf = |pair: &[Node]| pair[1].parent().as_ref() != Some(&pair[0]);
        self.go_to(self.nodes.windows(2).position(is_leaf).unwrap_or(usize::MAX));
        self.top = 0;
    }

    pub fn step(&mut self, rows: isize) {
        self.go_to(self.index.saturating_add_signed(rows));
    }

    pub fn click(&mut self, row: usize) {
        if self.top + row < self.nodes.len() {
            self.go_to(self.top + row);
        }
    }

    /// Opens whatever hides it. It need not exist yet.
    pub fn reveal(&mut self, node: Node) {
        self.opened.extend(
            std::iter::successors(node.parent(), Node::parent).map(|parent| (parent, true)),
        );
        self.selected = Some(node);
    }

    pub fn set_open(&mut self, node: Node, open: bool) {
        self.opened.insert(node, open);
    }

    /// None toggles.
    pub fn unfold(&mut self, open: Option<bool>) {
        let Some(node) = self.selected().cloned() else { return };
        let is_open = node.row.is_none() && self.is_open(&node);
        match (open, node.parent()) {
            (Some(false), Some(parent)) if !is_open => self.selected = Some(parent),
            _ => self.set_open(node, open.unwrap_or(!is_open)),
        }
    }

    pub fn mark(&mut self) {
        if let Some(Node { deploy, resource: Some(resource), .. }) = self.selected().cloned() {
            let mark = (deploy, resource);
            if !self.marks.remove(&mark) {
                self.marks.insert(mark);
            }
            self.step(1);
        }
    }

    pub fn marked_in(&self, id: &DeployId) -> Vec<Address> {
        self.marks
            .iter()
            .filter(|(deploy, _)| deploy == id)
            .map(|(_, resource)| resource.clone())
            .collect()
    }

    /// Whether there is one.
    pub fn select_next_failure(&mut self, deploys: &Deploys) -> bool {
        let (mut failures, mut passed) = (Vec::new(), 0);
        for (id, status) in deploys {
            let mut visit = |node: Node, has_failed: bool| {
                failures.extend(has_failed.then(|| node.clone()));
                if self.selected() == Some(&node) {
                    passed = failures.len();
                }
            };
            visit(Node::deploy(id), false);
            for resource in status.resources() {
                let has_parts = resource.rows().len() > 1;
                visit(
                    Node::resource(id, resource),
                    !has_parts && resource.state() == RowState::Failed
                        || resource.trouble().is_some(),
                );
                for (key, row) in resource.row_keys().zip(resource.rows()).filter(|_| has_parts) {
                    visit(
                        Node { row: Some(key.clone()), ..Node::resource(id, resource) },
                        row.state == RowState::Failed,
                    );
                }
            }
        }
        let next = failures.get(passed).or(failures.first()).cloned();
        next.map(|node| self.reveal(node)).is_some()
    }
}
