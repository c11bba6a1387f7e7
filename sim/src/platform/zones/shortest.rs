//! The paths with the fewest links in a Floyd or Dijkstra zone, found when they are first needed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::{Mutex, PoisonError};

use super::NodeId;

/// The most vertices in all trees that are kept.
const MAX_CACHED: usize = 1 << 24;
const UNREACHED: u32 = u32::MAX;

/// Which of two equally long paths SimGrid takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::platform) enum TieRule {
    /// Floyd and Warshall's algorithm admits the members as stops in the file's order, and keeps
    /// the first shortest path that it finds. So of the stops that only one of the two paths has,
    /// the last in the file is avoided.
    Floyd,
    /// The path that is found first. Of equally distant members, the one that a route names first
    /// is visited first.
    Dijkstra,
}

/// Its vertices are numbered in the order in which routes name them.
#[derive(Debug)]
pub(in crate::platform) struct Graph {
    rule: TieRule,
    nodes: Vec<NodeId>,
    vertices: BTreeMap<NodeId, u32>,
    /// By vertex: where each of its routes leads, and over how many links.
    edges: Vec<Vec<(u32, u32)>>,
    /// By source: the vertex before each other one on its path.
    trees: Mutex<BTreeMap<u32, Vec<u32>>>,
}

impl Graph {
    pub(in crate::platform) fn new(rule: TieRule) -> Self {
        let (nodes, vertices, edges, trees) = Default::default();
        Self { rule, nodes, vertices, edges, trees }
    }

    pub(in crate::platform) fn add(&mut self, ends: [NodeId; 2], links: usize) {
        let [from, to] = ends.map(|node| {
            *self.vertices.entry(node).or_insert_with(|| {
                self.nodes.push(node);
                self.edges.push(Vec::new());
                self.nodes.len() as u32 - 1
            })
        });
        if from != to {
            self.edges[from as usize].push((to, links as u32));
        }
    }

    /// The members from the first to the second, which is another.
    pub(super) fn path(&self, [from, to]: [NodeId; 2]) -> Option<Vec<NodeId>> {
        let (from, mut at) = (*self.vertices.get(&from)?, *self.vertices.get(&to)?);
        // All hosts that hang on one router share its tree.
        let source = match self.edges[from as usize][..] {
            [(only, _)] => only,
            _ => from,
        };
        let mut trees = self.trees.lock().unwrap_or_else(PoisonError::into_inner);
        if trees.len() * self.nodes.len() > MAX_CACHED && !trees.contains_key(&source) {
            trees.clear();
        }
        let before = trees.entry(source).or_insert_with(|| self.tree(source));
        let mut path = vec![at];
        while at != source {
            at = Some(before[at as usize]).filter(|&vertex| vertex != UNREACHED)?;
            path.push(at);
        }
        path.extend((source != from).then_some(from));
        Some(path.into_iter().rev().map(|vertex| self.nodes[vertex as usize]).collect())
    }

    /// Dijkstra's algorithm.
    fn tree(&self, source: u32) -> Vec<u32> {
        let count = self.nodes.len();
        let (mut before, mut costs) = (vec![UNREACHED; count], vec![u64::MAX; count]);
        // By vertex: how many were visited before it.
        let (mut turns, mut visited) = (vec![UNREACHED; count], 0);
        let mut frontier = BinaryHeap::from([Reverse((0, source))]);
        while let Some(Reverse((cost, vertex))) = frontier.pop() {
            if turns[vertex as usize] != UNREACHED {
                continue;
            }
            (turns[vertex as usize], visited) = (visited, visited + 1);
            for &(next, links) in &self.edges[vertex as usize] {
                let (place, cost) = (next as usize, cost + u64::from(links));
                if turns[place] != UNREACHED || cost > costs[place] {
                    continue;
                }
                if cost < costs[place] {
                    (costs[place], before[place]) = (cost, vertex);
                    frontier.push(Reverse((cost, next)));
                } else if self.rule == TieRule::Floyd {
                    before[place] = self.floyds_choice([before[place], vertex], &before, &turns);
                }
            }
        }
        before
    }

    /// Of two visited vertices, the one whose path [`TieRule::Floyd`] prefers.
    fn floyds_choice(&self, rivals: [u32; 2], before: &[u32], turns: &[u32]) -> u32 {
        let (mut at, mut last_stops) = (rivals.map(|vertex| vertex as usize), [None; 2]);
        while at[0] != at[1] {
            let later = usize::from(turns[at[1]] > turns[at[0]]);
            last_stops[later] = last_stops[later].max(Some(self.nodes[at[later]]));
            at[later] = before[at[later]] as usize;
        }
        rivals[usize::from(last_stops[1] < last_stops[0])]
    }
}
