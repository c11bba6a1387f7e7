//! The task graph: borrowed edges, indexed in both directions.

use super::NONE;
use super::scratch::take;
use crate::error::{Error, non_negative, require};

/// A dependency: `to` starts after `from` has ended and its data has arrived.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(C)]
#[expect(clippy::exhaustive_structs, reason = "C shares the layout")]
pub struct Edge {
    /// The parent task.
    pub from: u32,
    /// The child task.
    pub to: u32,
    /// How much data the parent sends.
    pub bytes: f64,
}

/// A graph that is known to have no cycle.
#[derive(Debug, Clone, Copy)]
pub struct Graph<'a> {
    edges: &'a [Edge],
    incoming: Adjacency<'a>,
    outgoing: Adjacency<'a>,
    order: &'a [u32],
}

impl<'a> Graph<'a> {
    /// How long an index [`Graph::new`] needs.
    pub const fn index_len(tasks: usize, edges: usize) -> usize {
        tasks.saturating_mul(4).saturating_add(edges.saturating_mul(2)).saturating_add(2)
    }

    /// Indexes `edges`, which may come in any order, in linear time.
    ///
    /// # Errors
    /// `Cycle`; `TooFewSlots` if `index` is short; `OutOfRange` for an edge with an unknown task,
    /// or with bytes that are negative or not finite.
    pub fn new(tasks: usize, edges: &'a [Edge], index: &'a mut [u32]) -> Result<Self, Error> {
        require(tasks < NONE as usize, "tasks", tasks as f64)?;
        require(edges.len() < NONE as usize, "edges", edges.len() as f64)?;
        for edge in edges {
            let last = edge.from.max(edge.to);
            require((last as usize) < tasks, "an edge's task", last.into())?;
            non_negative("bytes", edge.bytes)?;
        }
        let mut index = take(&mut { index }, Self::index_len(tasks, edges.len()))?;
        let incoming = Adjacency::new(tasks, edges, |edge| edge.to, &mut index)?;
        let outgoing = Adjacency::new(tasks, edges, |edge| edge.from, &mut index)?;
        let (order, waiting) = (take(&mut index, tasks)?, take(&mut index, tasks)?);
        Self { edges, incoming, outgoing, order: &[] }.sort(order, waiting)?;
        Ok(Self { edges, incoming, outgoing, order })
    }

    /// The graph that [`Graph::new`] left in `index`.
    #[cfg(feature = "alloc")]
    #[inline]
    pub(super) fn from_index(tasks: usize, edges: &'a [Edge], mut index: &'a [u32]) -> Self {
        let mut next = |len: usize| index.split_off(..len).unwrap_or_default();
        let incoming = Adjacency { starts: next(tasks + 1), places: next(edges.len()) };
        let outgoing = Adjacency { starts: next(tasks + 1), places: next(edges.len()) };
        Self { edges, incoming, outgoing, order: next(tasks) }
    }

    /// The number of tasks.
    pub fn tasks(&self) -> usize {
        self.order.len()
    }

    /// The edges, as they were given.
    pub fn edges(&self) -> &'a [Edge] {
        self.edges
    }

    /// All tasks, each after its parents.
    pub fn order(&self) -> &'a [u32] {
        self.order
    }

    /// Where in [`Graph::edges`] the edges into `task` stand. An unknown task has none.
    #[inline]
    pub(crate) fn edges_into(&self, task: u32) -> &'a [u32] {
        self.incoming.of(task)
    }

    /// Where in [`Graph::edges`] the edges out of `task` stand. An unknown task has none.
    #[inline]
    pub(crate) fn edges_out_of(&self, task: u32) -> &'a [u32] {
        self.outgoing.of(task)
    }

    /// The edges into `task`.
    #[inline]
    pub fn inputs(&self, task: u32) -> impl ExactSizeIterator<Item = &'a Edge> + use<'a> {
        self.look_up(self.edges_into(task))
    }

    /// The edges out of `task`.
    #[inline]
    pub fn outputs(&self, task: u32) -> impl ExactSizeIterator<Item = &'a Edge> + use<'a> {
        self.look_up(self.edges_out_of(task))
    }

    #[inline]
    fn look_up(&self, places: &'a [u32]) -> impl ExactSizeIterator<Item = &'a Edge> + use<'a> {
        let edges = self.edges;
        places.iter().map(move |&place| &edges[place as usize])
    }

    /// Kahn's topological sort, with `order` as its own queue.
    fn sort(&self, order: &mut [u32], waiting: &mut [u32]) -> Result<(), Error> {
        let mut sorted = 0;
        for (task, count) in (0..).zip(waiting.iter_mut()) {
            *count = self.inputs(task).len() as u32;
            if *count == 0 {
                order[sorted] = task;
                sorted += 1;
            }
        }
        for next in 0..order.len() {
            if next == sorted {
                return Err(Error::Cycle { task: self.task_on_cycle(waiting, order) });
            }
            for edge in self.outputs(order[next]) {
                waiting[edge.to as usize] -= 1;
                if waiting[edge.to as usize] == 0 {
                    order[sorted] = edge.to;
                    sorted += 1;
                }
            }
        }
        Ok(())
    }

    /// Every task that the sort left has a parent that it left too, so going up must repeat.
    fn task_on_cycle(&self, waiting: &[u32], seen: &mut [u32]) -> u32 {
        let is_left = |&task: &u32| waiting[task as usize] > 0;
        seen.fill(0);
        let mut task = (0..waiting.len() as u32).find(is_left).unwrap_or(0);
        while core::mem::replace(&mut seen[task as usize], 1) == 0 {
            task = self.inputs(task).map(|edge| edge.from).find(is_left).unwrap_or(task);
        }
        task
    }
}

/// The places of the edges, grouped by one of their ends.
#[derive(Debug, Clone, Copy)]
struct Adjacency<'a> {
    starts: &'a [u32],
    places: &'a [u32],
}

impl<'a> Adjacency<'a> {
    fn new(
        tasks: usize,
        edges: &[Edge],
        end: fn(&Edge) -> u32,
        index: &mut &'a mut [u32],
    ) -> Result<Self, Error> {
        let (starts, places) = (take(index, tasks + 1)?, take(index, edges.len())?);
        starts.fill(0);
        for edge in edges {
            starts[end(edge) as usize] += 1;
        }
        for task in 0..tasks {
            starts[task + 1] += starts[task];
        }
        for (place, edge) in edges.iter().enumerate().rev() {
            let start = &mut starts[end(edge) as usize];
            *start -= 1;
            places[*start as usize] = place as u32;
        }
        Ok(Self { starts, places })
    }

    #[inline]
    fn of(&self, task: u32) -> &'a [u32] {
        match self.starts.get(task as usize..) {
            Some(&[start, end, ..]) => &self.places[start as usize..end as usize],
            _ => &[],
        }
    }
}
