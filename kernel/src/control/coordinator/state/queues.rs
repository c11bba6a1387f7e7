//! The queues of the workers: copies of tasks that have a worker and have not been told to start.

use alloc::collections::VecDeque;
use alloc::vec;
use alloc::vec::Vec;

use super::resources::Claim;

/// A copy of a task in a worker's queue.
#[derive(Debug, Clone, Copy)]
struct Queued {
    worker: u32,
    /// How many of its inputs are known to be on the host.
    inputs_seen: u32,
    /// Without a plan, a task holds its resources while its inputs are fetched.
    claim: Option<Claim>,
}

/// Where a task joins a queue.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Position {
    Front,
    Back,
    /// At the back, holding resources.
    Holding(Claim),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Queues {
    /// By task.
    copies: Vec<Vec<Queued>>,
    /// By worker: tasks in order. Entries for copies that have been removed are skipped.
    queues: Vec<VecDeque<u32>>,
    /// How many copies there are.
    len: usize,
    /// Workers that may be able to start something.
    dirty: Vec<u32>,
}

impl Queues {
    pub(super) fn add_task(&mut self) {
        self.copies.push(Vec::new());
    }

    pub(super) fn add_worker(&mut self) {
        self.queues.push(VecDeque::new());
    }

    /// Resets the queues for a new number of workers. No task may be queued.
    pub(super) fn reset(&mut self, workers: usize) {
        (self.queues, self.dirty) = (vec![VecDeque::new(); workers], Vec::new());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub(crate) fn contains(&self, task: u32) -> bool {
        !self.copies[task as usize].is_empty()
    }

    /// The workers in whose queues `task` waits.
    pub(crate) fn workers_of(&self, task: u32) -> impl Iterator<Item = u32> {
        self.copies[task as usize].iter().map(|copy| copy.worker)
    }

    /// The tasks that wait for `worker`, in order.
    pub(crate) fn of(&self, worker: u32) -> impl Iterator<Item = u32> {
        self.queues[worker as usize].iter().copied().filter(move |&it| self.is_at(it, worker))
    }

    fn is_at(&self, task: u32, worker: u32) -> bool {
        self.workers_of(task).any(|other| other == worker)
    }

    pub(crate) fn front(&mut self, worker: u32) -> Option<u32> {
        loop {
            let task = *self.queues[worker as usize].front()?;
            if self.is_at(task, worker) {
                return Some(task);
            }
            self.queues[worker as usize].pop_front();
        }
    }

    pub(super) fn push(&mut self, task: u32, worker: u32, position: Position) {
        let queue = &mut self.queues[worker as usize];
        match position {
            Position::Front => queue.push_front(task),
            Position::Back | Position::Holding(_) => queue.push_back(task),
        }
        let claim = if let Position::Holding(claim) = position { Some(claim) } else { None };
        self.copies[task as usize].push(Queued { worker, inputs_seen: 0, claim });
        self.len += 1;
        self.mark(worker);
    }

    /// Takes `task` out of the queue of `worker`. If it was there, returns its claim on resources.
    pub(super) fn remove(&mut self, task: u32, worker: u32) -> Option<Option<Claim>> {
        let copies = &mut self.copies[task as usize];
        let copy = copies.remove(copies.iter().position(|copy| copy.worker == worker)?);
        if copies.is_empty() {
            *copies = Vec::new();
        }
        // A queue of tasks that hold resources is short and not served in order, so remove the
        // entry now.
        if copy.claim.is_some() {
            self.queues[worker as usize].retain(|&other| other != task);
        }
        self.len -= 1;
        self.mark(worker);
        Some(copy.claim)
    }

    /// Drops stale entries, so that their tasks can be queued again in a new order.
    pub(crate) fn compact(&mut self) {
        for (worker, queue) in (0..).zip(&mut self.queues) {
            queue.retain(|&task| self.copies[task as usize].iter().any(|it| it.worker == worker));
        }
    }

    /// Whether all `inputs` of the copy of `task` on `worker` have arrived. Inputs found earlier
    /// are not checked again.
    pub(super) fn has_inputs(
        &mut self,
        (task, worker): (u32, u32),
        inputs: &[u32],
        is_there: impl Fn(u32) -> bool,
    ) -> bool {
        let mut copies = self.copies[task as usize].iter_mut();
        copies.find(|copy| copy.worker == worker).is_some_and(|copy| {
            let unseen = inputs[copy.inputs_seen as usize..].iter();
            copy.inputs_seen += unseen.take_while(|&&edge| is_there(edge)).count() as u32;
            copy.inputs_seen as usize == inputs.len()
        })
    }

    /// Marks `worker` as dirty: it may be able to start something.
    pub(crate) fn mark(&mut self, worker: u32) {
        self.dirty.push(worker);
    }

    pub(crate) fn mark_workers_of(&mut self, task: u32) {
        self.dirty.extend(self.copies[task as usize].iter().map(|copy| copy.worker));
    }

    /// Marks every worker, so that they are taken in order.
    pub(crate) fn mark_all(&mut self) {
        self.dirty.clear();
        self.dirty.extend((0..self.queues.len() as u32).rev());
    }

    pub(crate) fn take_marked(&mut self) -> Option<u32> {
        self.dirty.pop()
    }
}
