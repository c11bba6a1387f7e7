//! Policies that are written outside this crate, and decide as tasks become ready.

use alloc::boxed::Box;
use alloc::fmt;
use alloc::vec::Vec;
use core::ops::Range;

use super::Strategy;
use super::context::Context;
use super::state::State;

/// Chooses hosts for the tasks that are ready. The coordinator does the bookkeeping, moves the
/// data, and handles errors.
///
/// ```
/// use gridsched_kernel::control::coordinator::{Action, Assignment, ReadyPolicy, Settings, Strategy, View};
/// use gridsched_kernel::control::{Coordinator, Planner, ProblemData};
///
/// #[derive(Clone)]
/// struct ShortestFirst;
///
/// impl ReadyPolicy for ShortestFirst {
///     fn decide(&mut self, view: &View) -> Vec<Assignment> {
///         let pairs = view.ready().iter().flat_map(|&task| view.hosts().map(move |host| (task, host)));
///         let fitting = pairs.filter(|&(task, host)| view.fits(task, host));
///         let best = fitting.min_by(|a, b| view.run_s(a.0, a.1).total_cmp(&view.run_s(b.0, b.1)));
///         best.map(|(task, host)| Assignment { task, host }).into_iter().collect()
///     }
/// }
///
/// let planner = Planner::new(ProblemData::from_speeds(vec![], vec![9.0, 2.0], vec![1.0]))?;
/// let mut coordinator = Coordinator::new(planner, Settings::new(Strategy::own(ShortestFirst)))?;
/// assert!(matches!(coordinator.next_action(), Some(Action::Start { attempt, .. }) if attempt.task == 1));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub trait ReadyPolicy: Send + Sync {
    /// Assigns ready tasks to hosts. It is called after any change to the ready tasks or the hosts,
    /// including its own assignments, as long as a task is ready and a host has room.
    ///
    /// Assignments are carried out in order. One is skipped if its task no longer
    /// [fits](View::fits), or already has a host. Naming a task that is not ready, or an unknown
    /// host, fails the execution.
    fn decide(&mut self, view: &View) -> Vec<Assignment>;
}

/// A choice of a [`ReadyPolicy`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(clippy::exhaustive_structs, reason = "policies build it from its fields")]
pub struct Assignment {
    /// A task that is ready.
    pub task: u32,
    /// Its host.
    pub host: u32,
}

/// A [`ReadyPolicy`] of any type. Each execution has a clone of its own.
pub struct OwnPolicy(Box<dyn Clonable>);

trait Clonable: ReadyPolicy {
    fn boxed_clone(&self) -> Box<dyn Clonable>;
}

impl<P: ReadyPolicy + Clone + 'static> Clonable for P {
    fn boxed_clone(&self) -> Box<dyn Clonable> {
        Box::new(self.clone())
    }
}

impl OwnPolicy {
    pub(super) fn decide(&mut self, view: &View) -> Vec<Assignment> {
        self.0.decide(view)
    }
}

impl Clone for OwnPolicy {
    fn clone(&self) -> Self {
        Self(self.0.boxed_clone())
    }
}

impl fmt::Debug for OwnPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OwnPolicy")
    }
}

impl Strategy {
    /// Leaves the choice of task and host to `policy`.
    pub fn own(policy: impl ReadyPolicy + Clone + 'static) -> Self {
        Self::Own(OwnPolicy(Box::new(policy)))
    }
}

/// What a [`ReadyPolicy`] may know. For an unknown task or host, lists are empty, nothing fits, and
/// times are infinite.
pub struct View<'a> {
    cx: &'a Context<'a>,
    state: &'a State,
    ready: &'a [u32],
    path_s: &'a dyn Fn(u32) -> f64,
    /// Takes a task and a worker.
    fits: &'a dyn Fn(u32, u32) -> bool,
}

impl<'a> View<'a> {
    pub(super) fn new(
        cx: &'a Context<'a>,
        state: &'a State,
        ready: &'a [u32],
        path_s: &'a dyn Fn(u32) -> f64,
        fits: &'a dyn Fn(u32, u32) -> bool,
    ) -> Self {
        Self { cx, state, ready, path_s, fits }
    }

    fn known(&self, task: u32) -> Option<u32> {
        Some(task).filter(|&task| (task as usize) < self.cx.graph.tasks())
    }

    fn worker(&self, host: u32) -> Option<u32> {
        self.cx.workers.on_host(host).next()
    }

    /// The time.
    pub fn now(&self) -> f64 {
        self.cx.now
    }

    /// The tasks that wait only for a host, in the order in which they became ready.
    pub fn ready(&self) -> &[u32] {
        self.ready
    }

    /// All hosts, usable or not.
    pub fn hosts(&self) -> Range<u32> {
        0..self.cx.hosts.len() as u32
    }

    /// Whether `host` is up, is not retired, and belongs to this execution.
    pub fn is_usable(&self, host: u32) -> bool {
        self.worker(host).is_some_and(|worker| self.state.is_usable(self.cx, worker))
    }

    /// Whether the ready `task` can have `host` now: there is room, and no cap or rule forbids it.
    pub fn fits(&self, task: u32, host: u32) -> bool {
        self.worker(host).is_some_and(|worker| (self.fits)(task, worker))
    }

    /// The cores that `task` needs, then each other kind of resource.
    pub fn needs(&self, task: u32) -> &[f64] {
        self.known(task).map_or(&[], |task| self.cx.demands().of(task))
    }

    /// What `host` has left, in the same order.
    pub fn free(&self, host: u32) -> impl Iterator<Item = f64> {
        self.worker(host).into_iter().flat_map(|worker| self.state.resources.pool(worker).free())
    }

    /// The tasks that hold resources of `host`, each with its expected end, earliest first.
    pub fn running(&self, host: u32) -> impl Iterator<Item = (u32, f64)> {
        self.worker(host).into_iter().flat_map(|worker| self.state.resources.pool(worker).jobs())
    }

    /// The estimated seconds of `task` on `host`, less what its checkpoint holds.
    pub fn run_s(&self, task: u32, host: u32) -> f64 {
        let pair = self.known(task).zip(self.worker(host));
        pair.map_or(f64::INFINITY, |(task, worker)| self.state.remaining_s(self.cx, task, worker))
    }

    /// The seconds that the slowest input of the ready `task` would take to reach `host`.
    pub fn fetch_s(&self, task: u32, host: u32) -> f64 {
        let pair = self.known(task).zip(self.worker(host));
        pair.map_or(f64::INFINITY, |(task, worker)| self.state.fetch_s(self.cx, task, worker))
    }

    /// The longest path from the start of `task` to the end of the graph, at mean times.
    pub fn path_s(&self, task: u32) -> f64 {
        self.known(task).map_or(f64::INFINITY, self.path_s)
    }

    /// The tasks that wait for `task`.
    pub fn children(&self, task: u32) -> impl Iterator<Item = u32> {
        self.known(task).into_iter().flat_map(|task| self.cx.graph.children(task))
    }
}
