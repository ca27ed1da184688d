//! Lists the tree's rows: folded, sorted and grouped, or else narrowed and ranked.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use mudeck_app::status::{Resource, Row, Status};
use mudeck_model::clock::Time;
use mudeck_model::{Address, DeployId, RowState};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use super::arrangement::{Family, Urgency};
use super::tree::{Deploys, Group, Listed, Node, Tree, has_parts};
use super::tree_cells::label_width;
use super::vitals::Vitals;

/// With more resources than this, groups begin folded.
const MOST_IN_OPEN_GROUPS: usize = 40;

/// How well a row suits the filter. The greater, the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Only one of its parts does.
    ByPart,
    Fuzzy(u32),
    Contains,
    Begins,
    Exact,
}

struct Filter {
    text: String,
    pattern: Pattern,
    matcher: Matcher,
    scratch: Vec<char>,
}

impl Filter {
    fn new(text: &str) -> Self {
        let pattern =
            Pattern::new(text, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let matcher = Matcher::new(Config::DEFAULT);
        Self { text: text.trim().to_lowercase(), pattern, matcher, scratch: Vec::new() }
    }

    fn rank(&mut self, whole: &str, name: &str) -> Option<Rank> {
        let score =
            self.pattern.score(Utf32Str::new(whole, &mut self.scratch), &mut self.matcher)?;
        // Letters scattered all over a long address are a match only by chance.
        let least = 14 * self.text.chars().filter(|letter| *letter != ' ').count();
        let name = name.to_lowercase();
        match () {
            () if name == self.text || whole.eq_ignore_ascii_case(&self.text) => Some(Rank::Exact),
            () if name.starts_with(&self.text) => Some(Rank::Begins),
            () if whole.to_lowercase().contains(&self.text) => Some(Rank::Contains),
            () => (score as usize >= least).then_some(Rank::Fuzzy(score)),
        }
    }
}

fn listed(node: Node, depth: usize) -> Listed {
    Listed {
        node,
        depth,
        is_open: None,
        is_last: false,
        members: Vec::new(),
        group: None,
        failures: 0,
    }
}

fn failures_of(resource: Resource) -> usize {
    let failed = resource.rows().filter(|row| row.state == RowState::Failed).count();
    failed.max((Urgency::of_resource(resource) == Urgency::Broken).into())
}

fn part(status: &Status, row: &Row, depth: usize) -> Listed {
    let resource = Node::resource(status.id(), &row.step.resource);
    let has_failed = Urgency::of(row.state, status.trouble_of(row)) <= Urgency::Broken;
    let node = Node { row: Some(row.step.row.clone()), ..resource };
    Listed { failures: has_failed.into(), ..listed(node, depth) }
}

fn addresses<'a>(resources: impl Iterator<Item = Resource<'a>>) -> Vec<Address> {
    resources.map(|resource| resource.address.clone()).collect()
}

fn families(status: &Status) -> Vec<Family<'_>> {
    let mut implicit = BTreeMap::<_, Vec<_>>::new();
    for resource in status.resources() {
        resource
            .made_for()
            .into_iter()
            .for_each(|it| implicit.entry(it).or_default().push(resource));
    }
    let heads = status.resources().filter(|resource| resource.made_for().is_none());
    heads
        .map(|head| Family { head, implicit: implicit.remove(head.address).unwrap_or_default() })
        .collect()
}

fn group_of(families: &[Family]) -> Option<Group> {
    let speakers = families.iter().map(Family::most_urgent);
    let speakers: Vec<_> = speakers.map(|it| (Urgency::of_resource(it), it.address)).collect();
    let (worst, speaker) = speakers.iter().min_by_key(|(urgency, _)| *urgency)?;
    Some(Group {
        speaker: Address::clone(speaker),
        alike: speakers.iter().filter(|(urgency, _)| urgency == worst).count(),
        implicit: addresses(families.iter().flat_map(|family| family.implicit.iter().copied())),
    })
}

impl Tree {
    pub fn rebuild(&mut self, deploys: &Deploys, vitals: &Vitals, now: Time) {
        let mut rows = Vec::with_capacity(self.rows.len());
        let (mut filter, mut best) =
            ((!self.filter.is_empty()).then(|| Filter::new(&self.filter)), None);
        for (id, status) in deploys {
            if self.is_narrowed() {
                let found = self.list_matches(status, filter.as_mut(), &mut rows);
                best = best.max(found.map(|(rank, index)| (rank, Reverse(index))));
            } else if self.is_open(&Node::deploy(id), true) {
                let mut families = families(status);
                self.order.sort(&mut families, vitals.bills.get(id), now);
                rows.push(Listed { is_open: Some(true), ..listed(Node::deploy(id), 0) });
                self.list_groups(status, families, &mut rows);
            } else {
                let failures = status.resources().map(failures_of).sum();
                rows.push(Listed { is_open: Some(false), failures, ..listed(Node::deploy(id), 0) });
            }
        }
        self.best_match = best.map_or(0, |(_, Reverse(index))| index);
        self.label_width = rows.iter().map(label_width).max().unwrap_or(0);
        self.replace_rows(rows, deploys);
    }

    fn is_open(&self, node: &Node, at_first: bool) -> bool {
        self.opened.get(node).copied().unwrap_or(at_first)
    }

    fn list_groups(&self, status: &Status, families: Vec<Family>, rows: &mut Vec<Listed>) {
        let (begins_open, mut groups) = (families.len() <= MOST_IN_OPEN_GROUPS, BTreeMap::new());
        for family in families {
            match self.grouping.of(&family) {
                Some(group) => groups.entry(group).or_insert_with(Vec::new).push(family),
                None => self.list_family(status, &family, 1, rows),
            }
        }
        for ((_, name), families) in groups {
            let node = Node::group(status.id(), &name);
            let is_open = self.is_open(&node, begins_open);
            let hidden = families.iter().filter(|_| !is_open).flat_map(Family::all);
            rows.push(Listed {
                is_open: Some(is_open),
                members: addresses(families.iter().map(|family| family.head)),
                group: group_of(&families).map(Box::new),
                failures: hidden.map(failures_of).sum(),
                ..listed(node, 1)
            });
            for family in families.iter().filter(|_| is_open) {
                self.list_family(status, family, 2, rows);
            }
        }
    }

    fn list_family(&self, status: &Status, family: &Family, depth: usize, rows: &mut Vec<Listed>) {
        let (head, node) = (family.head, Node::resource(status.id(), family.head.address));
        let has_more = has_parts(head) || !family.implicit.is_empty();
        let is_open = has_more && self.is_open(&node, false);
        let failures = match is_open {
            false => family.all().map(failures_of).sum(),
            true if has_parts(head) => 0,
            true => failures_of(head),
        };
        let members = addresses(family.implicit.iter().copied());
        let is_open_if_any = has_more.then_some(is_open);
        rows.push(Listed { is_open: is_open_if_any, members, failures, ..listed(node, depth) });
        if !is_open {
            return;
        }
        let mut last = rows.len();
        for row in head.rows().filter(|_| has_parts(head)) {
            last = rows.len();
            rows.push(part(status, row, depth + 1));
        }
        for &head in &family.implicit {
            last = rows.len();
            self.list_family(status, &Family { head, implicit: Vec::new() }, depth + 1, rows);
        }
        rows[last].is_last = true;
    }

    /// Nothing is folded away under another resource. Returns the best match, and its index.
    fn list_matches(
        &self,
        status: &Status,
        mut filter: Option<&mut Filter>,
        rows: &mut Vec<Listed>,
    ) -> Option<(Rank, usize)> {
        let id: &DeployId = status.id();
        let mut rank = |whole: &str, name: &str| match &mut filter {
            Some(filter) => filter.rank(whole, name),
            None => Some(Rank::Exact),
        };
        let is_wanted = |resource: &Resource| {
            !self.failed_only
                || resource.state() == RowState::Failed
                || resource.trouble().is_some()
        };
        let mut found = Vec::new();
        for resource in status.resources().filter(is_wanted) {
            let (node, own) = (
                Node::resource(id, resource.address),
                rank(resource.address, resource.address.name()),
            );
            let unfolds = self.failed_only || own.is_none() || self.is_open(&node, false);
            let parts = resource.rows().filter(|row| {
                (unfolds && has_parts(resource))
                    && (!self.failed_only || row.state == RowState::Failed)
                    && (own.is_some() || rank(&row.step.row, "").is_some())
            });
            let parts: Vec<_> = parts.map(|row| part(status, row, 2)).collect();
            if own.is_some() || !parts.is_empty() {
                let is_open = has_parts(resource).then_some(!parts.is_empty());
                let failures = if parts.is_empty() { failures_of(resource) } else { 0 };
                let head = Listed { is_open, failures, ..listed(node, 1) };
                found.push((
                    own.unwrap_or(Rank::ByPart),
                    resource.made_for().is_none(),
                    head,
                    parts,
                ));
            }
        }
        found.sort_by_key(|(rank, is_declared, ..)| Reverse((*rank, *is_declared)));
        let of_deploy = rank(id, &status.ledger.deploy.appname).filter(|_| !self.failed_only);
        let of_first = found
            .first()
            .map(|(rank, ..)| (*rank, rows.len() + 1 + usize::from(*rank == Rank::ByPart)));
        let best = of_first.max(of_deploy.map(|rank| (rank, rows.len())))?;
        rows.push(Listed { is_open: Some(true), ..listed(Node::deploy(id), 0) });
        for (_, _, head, mut parts) in found {
            parts.last_mut().into_iter().for_each(|last| last.is_last = true);
            rows.extend(std::iter::once(head).chain(parts));
        }
        Some(best)
    }
}
