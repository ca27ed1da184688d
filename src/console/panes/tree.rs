//! The tree of deploys, resources and parts: what is open, marked and selected.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use mudeck_app::status::{Resource, Status};
use mudeck_model::{Address, DeployId, RowState};

use super::arrangement::{Family, Grouping, Order};

pub type Deploys = IndexMap<DeployId, Status>;

/// A deploy, a group of its resources, a resource or one of its parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub deploy: DeployId,
    pub group: Option<Arc<str>>,
    pub resource: Option<Address>,
    pub row: Option<Address>,
}

impl Node {
    pub fn deploy(id: &DeployId) -> Self {
        Self { deploy: id.clone(), group: None, resource: None, row: None }
    }

    pub fn resource(id: &DeployId, address: &Address) -> Self {
        Self { resource: Some(address.clone()), ..Self::deploy(id) }
    }

    pub fn group(id: &DeployId, name: &str) -> Self {
        Self { group: Some(name.into()), ..Self::deploy(id) }
    }

    pub fn name(&self) -> &str {
        let address = self.row.as_deref().or(self.resource.as_deref());
        address.or(self.group.as_deref()).unwrap_or(&self.deploy)
    }
}

/// What a group's row says of its resources.
pub struct Group {
    /// The one whose state is the most pressing, which may be implicit.
    pub speaker: Address,
    /// How many of its members are as pressing.
    pub alike: usize,
    pub implicit: Vec<Address>,
}

/// A node where it is listed.
pub struct Listed {
    pub node: Node,
    pub depth: usize,
    /// None if there is nothing under it.
    pub is_open: Option<bool>,
    /// It is the last under its resource.
    pub is_last: bool,
    /// A group's resources, or a resource's implicit ones.
    pub members: Vec<Address>,
    pub group: Option<Box<Group>>,
    /// How many failures it stands for that no row under it shows.
    pub failures: usize,
}

#[derive(Default)]
pub struct Tree {
    pub(super) rows: Vec<Listed>,
    /// By identity, so that it stays on its row whatever comes and goes around it.
    selected: Option<Node>,
    pub(super) index: usize,
    pub(super) top: usize,
    pub(super) opened: BTreeMap<Node, bool>,
    pub filter: String,
    pub failed_only: bool,
    pub order: Order,
    pub grouping: Grouping,
    /// Deploy and resource.
    pub marks: BTreeSet<(DeployId, Address)>,
    /// The row that suits the filter best.
    pub(super) best_match: usize,
    /// The most rows that it has had, so that its pane does not shrink and grow with each fold.
    pub most_rows: usize,
    /// The widest label that is listed.
    pub(super) label_width: usize,
    /// The widest size, zone and address that it has shown, so that scrolling moves no column.
    pub(super) fact_widths: [usize; 3],
}

impl Tree {
    pub fn selected(&self) -> Option<&Node> {
        self.rows.get(self.index).map(|listed| &listed.node)
    }

    /// The selected group's resources, or the selected resource's implicit ones.
    pub fn selected_members(&self) -> &[Address] {
        self.rows.get(self.index).map_or(&[], |listed| &listed.members)
    }

    /// The rows that a pane of this height shows.
    pub fn on_screen(&self, height: usize) -> impl Iterator<Item = &Node> {
        self.rows.iter().skip(self.top).take(height).map(|listed| &listed.node)
    }

    pub(super) fn is_narrowed(&self) -> bool {
        self.failed_only || !self.filter.is_empty()
    }

    /// The node, and then each that it is under.
    fn lineage(&self, node: &Node, deploys: &Deploys) -> Vec<Node> {
        let (id, mut lineage) = (&node.deploy, vec![node.clone()]);
        let status = deploys.get(id);
        if let Some(resource) = node.resource.as_ref().and_then(|it| status?.resource(it)) {
            let head = resource.made_for().and_then(|it| status?.resource(it)).unwrap_or(resource);
            lineage.extend([resource, head].map(|it| Node::resource(id, it.address)));
            let group = self.grouping.of(&Family::of(head));
            lineage.extend(group.map(|(_, name)| Node::group(id, &name)));
        }
        lineage.push(Node::deploy(id));
        lineage.dedup();
        lineage
    }

    /// Takes new rows, keeping the selection at the same height on the screen.
    pub(super) fn replace_rows(&mut self, rows: Vec<Listed>, deploys: &Deploys) {
        let lineage = self.selected.iter().flat_map(|node| self.lineage(node, deploys));
        let found = lineage.filter_map(|node| rows.iter().position(|it| it.node == node)).next();
        let index = found.unwrap_or(self.index.min(rows.len().saturating_sub(1)));
        self.top = (self.top + index).saturating_sub(self.index);
        self.most_rows = self.most_rows.max(rows.len());
        (self.index, self.rows) = (index, rows);
        if self.selected.is_none() {
            self.selected = self.selected().cloned();
        }
    }

    /// The selected row's index, and then that of each row that it is under.
    pub(super) fn path(&self) -> impl Iterator<Item = usize> {
        let parent = |index: &usize| {
            self.rows[..*index].iter().rposition(|it| it.depth < self.rows[*index].depth)
        };
        std::iter::successors(self.selected().map(|_| self.index), parent)
    }

    pub fn go_to(&mut self, index: usize) {
        self.index = index.min(self.rows.len().saturating_sub(1));
        self.selected = self.selected().cloned();
    }

    pub fn select_best_match(&mut self) {
        self.go_to(self.best_match);
        self.top = 0;
    }

    pub fn step(&mut self, rows: isize) {
        self.go_to(self.index.saturating_add_signed(rows));
    }

    pub fn click(&mut self, row: usize) {
        if self.top + row < self.rows.len() {
            self.go_to(self.top + row);
        }
    }

    /// Opens whatever hides it. It need not exist yet.
    pub fn reveal(&mut self, node: Node, deploys: &Deploys) {
        let above = self.lineage(&node, deploys).into_iter().skip(1);
        self.opened.extend(above.map(|parent| (parent, true)));
        self.selected = Some(node);
    }

    pub fn set_open(&mut self, node: Node, open: bool) {
        self.opened.insert(node, open);
    }

    /// None toggles.
    pub fn unfold(&mut self, open: Option<bool>) {
        let Some(Listed { node, is_open, .. }) = self.rows.get(self.index) else { return };
        let (node, is_open, parent) = (node.clone(), *is_open == Some(true), self.path().nth(1));
        match (open, parent) {
            (Some(false), Some(parent)) if !is_open => self.go_to(parent),
            _ => self.set_open(node, open.unwrap_or(!is_open)),
        }
    }

    /// The selected resource, or the resources of the selected group.
    pub fn selected_resources(&self) -> Vec<Address> {
        match self.selected().and_then(|node| node.resource.clone()) {
            Some(resource) => vec![resource],
            None => self.selected_members().to_vec(),
        }
    }

    pub fn mark(&mut self) {
        let Some(deploy) = self.selected().map(|node| node.deploy.clone()) else { return };
        let marks: Vec<_> =
            self.selected_resources().into_iter().map(|it| (deploy.clone(), it)).collect();
        if marks.iter().all(|mark| self.marks.contains(mark)) {
            marks.iter().for_each(|mark| _ = self.marks.remove(mark));
        } else {
            self.marks.extend(marks.iter().cloned());
        }
        self.step((!marks.is_empty()).into());
    }

    pub fn marked_in(&self, id: &DeployId) -> Vec<Address> {
        let own = self.marks.iter().filter(|(deploy, _)| deploy == id);
        own.map(|(_, resource)| resource.clone()).collect()
    }

    /// Whether there is one.
    pub fn select_next_failure(&mut self, deploys: &Deploys) -> bool {
        let (mut failures, mut passed) = (Vec::new(), 0);
        let mut visit = |node: Node, has_failed: bool| {
            failures.extend(has_failed.then(|| node.clone()));
            if self.selected() == Some(&node) {
                passed = failures.len();
            }
        };
        for (id, status) in deploys {
            visit(Node::deploy(id), false);
            for resource in status.resources() {
                let node = Node::resource(id, resource.address);
                let has_failed = !has_parts(resource) && resource.state() == RowState::Failed;
                visit(node.clone(), has_failed || resource.trouble().is_some());
                for row in resource.rows().filter(|_| has_parts(resource)) {
                    let part = Node { row: Some(row.step.row.clone()), ..node.clone() };
                    visit(part, row.state == RowState::Failed);
                }
            }
        }
        let next = failures.get(passed).or(failures.first()).cloned();
        next.map(|node| self.reveal(node, deploys)).is_some()
    }
}

/// A resource of one part is that part.
pub(super) fn has_parts(resource: Resource) -> bool {
    resource.rows().len() > 1
}
