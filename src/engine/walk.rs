//! Runs the nodes of a graph, each the moment that those before it are done.

use std::collections::{BTreeMap, VecDeque};
use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::task::JoinSet;

use super::fault::{Fault, Result};

/// Twice the calls that a service gets at once, so that the queue never leaves it idle.
const FEWEST_TURNS: usize = 128;
/// A long queue gets more turns, since each round of it may read one long listing again.
const MOST_ROUNDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    Unstarted,
    Running,
    Done,
    Failed,
}

pub struct Walk<T> {
    dependants: Vec<Vec<usize>>,
    /// How many of the nodes before each are not done.
    unfinished_before: Vec<usize>,
    progress: Vec<Progress>,
    ready: Vec<usize>,
    takes_turns: Vec<bool>,
    queue: VecDeque<usize>,
    free_turns: usize,
    tasks: JoinSet<(usize, Result<T>)>,
}

impl<T: Send + 'static> Walk<T> {
    pub fn new(after: &[Vec<usize>]) -> Self {
        let mut dependants = vec![Vec::new(); after.len()];
        for (node, earlier) in after.iter().enumerate() {
            earlier.iter().for_each(|other| dependants[*other].push(node));
        }
        Self {
            dependants,
            unfinished_before: after.iter().map(Vec::len).collect(),
            progress: vec![Progress::Unstarted; after.len()],
            ready: (0..after.len()).filter(|node| after[*node].is_empty()).collect(),
            takes_turns: vec![false; after.len()],
            queue: VecDeque::new(),
            free_turns: 0,
            tasks: JoinSet::new(),
        }
    }

    /// Makes some nodes take turns. A node uses memory from its start, even while it only waits.
    pub fn queueing(self, takes_turns: impl Fn(usize) -> bool) -> Self {
        let takes_turns: Vec<_> = (0..self.progress.len()).map(takes_turns).collect();
        let count = takes_turns.iter().filter(|takes| **takes).count();
        Self { takes_turns, free_turns: FEWEST_TURNS.max(count.div_ceil(MOST_ROUNDS)), ..self }
    }

    /// Starts every node that can start. A panic in one fails that node alone.
    pub fn start(&mut self, mut work: impl FnMut(usize) -> BoxFuture<'static, Result<T>>) {
        let (queued, mut starting): (Vec<_>, Vec<_>) =
            self.ready.drain(..).partition(|node| self.takes_turns[*node]);
        self.queue.extend(queued);
        let turns = self.free_turns.min(self.queue.len());
        self.free_turns -= turns;
        starting.extend(self.queue.drain(..turns));
        for node in starting {
            self.progress[node] = Progress::Running;
            let guarded = AssertUnwindSafe(work(node)).catch_unwind();
            let panicked = |_| {
                Err(Fault::Failed("mudeck hit a bug here; the diagnostic log has the place".into()))
            };
            self.tasks.spawn(guarded.map(move |result| (node, result.unwrap_or_else(panicked))));
        }
    }

    /// The next node to finish, or None when nothing is running. Safe to cancel.
    pub async fn next(&mut self) -> Option<(usize, Result<T>)> {
        let (node, result) = self.tasks.join_next().await?.ok()?;
        self.free_turns += usize::from(self.takes_turns[node]);
        self.progress[node] = match result {
            Ok(_) => Progress::Done,
            Err(Fault::Stopped) => Progress::Unstarted,
            Err(_) => Progress::Failed,
        };
        if result.is_ok() {
            for &dependant in &self.dependants[node] {
                self.unfinished_before[dependant] -= 1;
                if self.unfinished_before[dependant] == 0 {
                    self.ready.push(dependant);
                }
            }
        }
        Some((node, result))
    }

    pub fn retry(&mut self, node: usize) {
        if self.progress[node] == Progress::Failed {
            self.progress[node] = Progress::Unstarted;
            self.ready.push(node);
        }
    }

    pub fn nodes(&self, progress: Progress) -> impl Iterator<Item = usize> {
        (0..self.progress.len()).filter(move |node| self.progress[*node] == progress)
    }

    /// Adds to `skipped` the nodes that this failed one holds back, and returns those added.
    pub fn skip_behind(&self, failed: usize, skipped: &mut BTreeMap<usize, usize>) -> Vec<usize> {
        let mut added = Vec::new();
        let mut stack = self.dependants[failed].clone();
        while let Some(node) = stack.pop() {
            if let std::collections::btree_map::Entry::Vacant(slot) = skipped.entry(node) {
                slot.insert(failed);
                added.push(node);
                stack.extend(&self.dependants[node]);
            }
        }
        added
    }
}

#[cfg(test)]
mod tests {
    use mudeck_model::graph::{cycles, drop_cyclic_edges};
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[tokio::test]
    async fn order_holds_and_the_walk_ends_on_random_graphs_with_random_failures() {
        for seed in 0..300 {
            let mut random = StdRng::seed_from_u64(seed);
            let size = random.random_range(1..40);
            let mut after: Vec<Vec<usize>> = (0..size)
                .map(|_| (0..size).filter(|_| random.random_bool(0.05)).collect())
                .collect();
            drop_cyclic_edges(&vec![Vec::new(); size], &mut after);
            assert!(cycles(&after).is_empty(), "seed {seed}");
            let fails: Vec<_> = (0..size).map(|_| random.random_bool(0.1)).collect();
            let (mut done, mut skipped) = (vec![false; size], BTreeMap::new());
            let mut walk = Walk::new(&after);
            loop {
                walk.start(|node| {
                    assert!(
                        after[node].iter().all(|earlier| done[*earlier]),
                        "seed {seed}: {node} began early"
                    );
                    let (fails, turns) = (fails[node], random.random_range(0..4));
                    Box::pin(async move {
                        for _ in 0..turns {
                            tokio::task::yield_now().await;
                        }
                        if fails { Err(Fault::Failed(String::new())) } else { Ok(()) }
                    })
                });
                match walk.next().await {
                    Some((node, Ok(()))) => done[node] = true,
                    Some((node, Err(_))) => drop(walk.skip_behind(node, &mut skipped)),
                    None => break,
                }
            }
            for node in 0..size {
                let held_back = after[node].iter().any(|earlier| !done[*earlier]);
                assert_eq!(skipped.contains_key(&node), held_back, "seed {seed}, node {node}");
                assert_eq!(done[node], !held_back && !fails[node], "seed {seed}, node {node}");
            }
        }
    }

    #[tokio::test]
    async fn queued_nodes_take_turns_even_when_they_fail_and_hold_no_other_back() {
        for (queued, turns) in [(300, 128), (4000, 500)] {
            let mut walk = Walk::new(&vec![Vec::new(); queued + 200]).queueing(|it| it < queued);
            let mut most_running = 0;
            loop {
                walk.start(|node| {
                    Box::pin(async move {
                        if node % 2 == 0 { Err(Fault::Failed(String::new())) } else { Ok(()) }
                    })
                });
                assert!(walk.nodes(Progress::Unstarted).all(|node| node < queued));
                let running = walk.nodes(Progress::Running).filter(|node| *node < queued);
                most_running = most_running.max(running.count());
                if walk.next().await.is_none() {
                    break;
                }
            }
            assert_eq!((most_running, walk.nodes(Progress::Unstarted).count()), (turns, 0));
        }
    }

    #[tokio::test]
    async fn a_panic_fails_only_its_own_node() {
        let mut walk = Walk::new(&[vec![], vec![]]);
        walk.start(|node| {
            Box::pin(async move {
                assert_ne!(node, 0, "this node panics on purpose");
                Ok(())
            })
        });
        while walk.next().await.is_some() {}
        assert_eq!(walk.progress, [Progress::Failed, Progress::Done]);
    }
}
