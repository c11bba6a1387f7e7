//! A task graph that takes new tasks and edges, and stays free of cycles.

use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::dag::{Edge, Graph};
use crate::error::Error;

#[derive(Debug, Clone)]
pub(crate) struct GrowingGraph {
    edges: Vec<Edge>,
    /// By task: the positions of its edges, in rising order.
    incoming: Vec<Vec<u32>>,
    outgoing: Vec<Vec<u32>>,
    /// By task: its place in a topological order. Places need not be consecutive.
    places: Vec<i64>,
    /// The range that contains all places.
    used: Range<i64>,
}

/// A search through the ancestors or the descendants of one task.
struct Search {
    seen: BTreeSet<u32>,
    /// Each task on the path, and how many of its edges have been followed.
    path: Vec<(u32, usize)>,
}

impl Search {
    fn from(task: u32) -> Self {
        Self { seen: BTreeSet::from([task]), path: vec![(task, 0)] }
    }

    /// Follows one edge. Returns false once there is none left.
    fn advance(&mut self, edges: &[Vec<u32>], far_end: impl Fn(u32) -> u32) -> bool {
        let Some((task, followed)) = self.path.last_mut() else { return false };
        *followed += 1;
        match edges[*task as usize].get(*followed - 1).map(|&edge| far_end(edge)) {
            Some(next) if self.seen.insert(next) => self.path.push((next, 0)),
            Some(_) => {}
            None => _ = self.path.pop(),
        }
        !self.path.is_empty()
    }
}

impl GrowingGraph {
    pub(super) fn new(graph: &Graph) -> Self {
        let mut places = vec![0; graph.tasks()];
        (0..).zip(graph.order()).for_each(|(place, &task)| places[task as usize] = place);
        let tasks = 0..graph.tasks() as u32;
        Self {
            edges: graph.edges().to_vec(),
            incoming: tasks.clone().map(|task| graph.edges_into(task).to_vec()).collect(),
            outgoing: tasks.map(|task| graph.edges_out_of(task).to_vec()).collect(),
            used: 0..places.len() as i64,
            places,
        }
    }

    pub(crate) fn tasks(&self) -> usize {
        self.places.len()
    }

    pub(crate) fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub(crate) fn edge(&self, edge: u32) -> Edge {
        self.edges[edge as usize]
    }

    /// The task's place in a topological order, which is greater than its parents' places.
    pub(crate) fn place(&self, task: u32) -> i64 {
        self.places[task as usize]
    }

    pub(crate) fn edges_into(&self, task: u32) -> &[u32] {
        &self.incoming[task as usize]
    }

    pub(crate) fn edges_out_of(&self, task: u32) -> &[u32] {
        &self.outgoing[task as usize]
    }

    pub(crate) fn inputs(&self, task: u32) -> impl Iterator<Item = Edge> {
        self.edges_into(task).iter().map(|&edge| self.edge(edge))
    }

    pub(crate) fn parents(&self, task: u32) -> impl Iterator<Item = u32> {
        self.inputs(task).map(|edge| edge.from)
    }

    pub(crate) fn children(&self, task: u32) -> impl Iterator<Item = u32> {
        self.edges_out_of(task).iter().map(|&edge| self.edge(edge).to)
    }

    pub(crate) fn add_task(&mut self) -> u32 {
        self.incoming.push(Vec::new());
        self.outgoing.push(Vec::new());
        self.places.push(self.used.end);
        self.used.end += 1;
        self.places.len() as u32 - 1
    }

    /// Both ends must exist. Returns the edge's position.
    pub(crate) fn add_edge(&mut self, edge: Edge) -> Result<u32, Error> {
        if self.place(edge.from) >= self.place(edge.to) {
            self.reorder(edge)?;
        }
        let position = self.edges.len() as u32;
        self.edges.push(edge);
        self.incoming[edge.to as usize].push(position);
        self.outgoing[edge.from as usize].push(position);
        Ok(position)
    }

    /// Moves the parent and its ancestors to the front, or the child and its descendants to the
    /// end. Searching both in turn makes the cost that of the smaller, so a graph may be
    /// discovered from either end.
    fn reorder(&mut self, Edge { from, to, .. }: Edge) -> Result<(), Error> {
        let (mut up, mut down) = (Search::from(from), Search::from(to));
        let (moved, first_place) = loop {
            if up.seen.contains(&to) || down.seen.contains(&from) {
                return Err(Error::Cycle { task: to });
            }
            if !up.advance(&self.incoming, |edge| self.edge(edge).from) {
                self.used.start -= up.seen.len() as i64;
                break (up.seen, self.used.start);
            }
            if !down.advance(&self.outgoing, |edge| self.edge(edge).to) {
                let end = self.used.end;
                self.used.end += down.seen.len() as i64;
                break (down.seen, end);
            }
        };
        let mut moved: Vec<_> = moved.into_iter().collect();
        moved.sort_unstable_by_key(|&task| self.place(task));
        (first_place..).zip(moved).for_each(|(place, task)| self.places[task as usize] = place);
        Ok(())
    }
}
