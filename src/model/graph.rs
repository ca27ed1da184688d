//! Cycles and order in a graph given as, for each node, the nodes that it comes after.

use std::collections::{BTreeMap, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

/// For each node, a number that it shares with exactly the nodes that it is in a cycle with.
/// Nodes that come earlier have lower numbers.
fn components(after: &[Vec<usize>]) -> Vec<usize> {
    let mut graph = DiGraph::<(), ()>::new();
    for _ in after {
        graph.add_node(());
    }
    for (node, earlier) in after.iter().enumerate() {
        graph.extend_with_edges(
            earlier.iter().map(|other| (NodeIndex::new(node), NodeIndex::new(*other))),
        );
    }
    let mut component = vec![0; after.len()];
    for (number, members) in kosaraju_scc(&graph).into_iter().enumerate() {
        members.into_iter().for_each(|member| component[member.index()] = number);
    }
    component
}

/// One shortest loop from each group of nodes that wait for each other, beginning and ending at the
/// group's first node.
pub fn cycles(after: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let component = components(after);
    let mut visited = vec![false; after.len()];
    let firsts =
        (0..after.len()).filter(|node| !std::mem::replace(&mut visited[component[*node]], true));
    firsts.filter_map(|first| shortest_loop(first, after, &component)).collect()
}

fn shortest_loop(first: usize, after: &[Vec<usize>], component: &[usize]) -> Option<Vec<usize>> {
    let mut came_from = BTreeMap::new();
    let mut queue = VecDeque::from([first]);
    while let Some(node) = queue.pop_front() {
        for &next in after[node].iter().filter(|next| component[**next] == component[first]) {
            if next == first {
                let mut path: Vec<_> =
                    std::iter::successors(Some(node), |step| came_from.get(step).copied())
                        .collect();
                path.reverse();
                path.push(first);
                return Some(path);
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                node
            });
        }
    }
    None
}

/// Removes those `optional` edges that would close a cycle among themselves or with `required`
/// ones.
pub fn drop_cyclic_edges(required: &[Vec<usize>], optional: &mut [Vec<usize>]) {
    let all: Vec<_> = required
        .iter()
        .zip(&*optional)
        .map(|(required, optional)| [required.as_slice(), optional].concat())
        .collect();
    let component = components(&all);
    for (node, earlier) in optional.iter_mut().enumerate() {
        earlier.retain(|other| component[*other] != component[node]);
    }
}

/// The nodes of a graph with no cycle, each after those that it comes after.
pub fn in_order(after: &[Vec<usize>]) -> Vec<usize> {
    let component = components(after);
    let mut nodes: Vec<_> = (0..after.len()).collect();
    nodes.sort_by_key(|node| component[*node]);
    nodes
}

/// Turns lists of names into lists of indexes, leaving out the names that are not there.
pub fn edges<'a, Name: Ord + 'a>(
    nodes: impl Iterator<Item = (&'a Name, &'a Vec<Name>)> + Clone,
) -> Vec<Vec<usize>> {
    let indexes: BTreeMap<_, _> =
        nodes.clone().enumerate().map(|(index, (name, _))| (name, index)).collect();
    nodes
        .map(|(_, after)| after.iter().filter_map(|name| indexes.get(name).copied()).collect())
        .collect()
}
