//! The monitor's state: the tasks in error, what they wait for, and each task's failures so far.
//!
//! It asks to be woken only for polls that will find something.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use crate::control::coordinator::context::{Context, Timer};
use crate::control::coordinator::{ErrorClass, Remedy};

/// What a task in error waits for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Hold {
    /// The next poll. `failed` is false if only the task's host went down.
    Poll { failed: bool },
    /// The end of the delay before a retry.
    Delay,
    /// The end of all else that can run.
    Rescue,
    /// A host to come, and then this remedy.
    Host(Remedy),
}

/// What has gone wrong with one task.
#[derive(Debug, Clone, Default)]
struct Troubles {
    failures: u32,
    /// How often it was queued on a host that went down.
    displacements: u32,
    last_error: Option<ErrorClass>,
    /// The workers that it may not run on, and how many of those bars predate its last success.
    barred: Vec<u32>,
    old_bars: usize,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Monitor {
    /// By task.
    holds: BTreeMap<u32, Hold>,
    troubles: BTreeMap<u32, Troubles>,
    is_poll_due: bool,
}

impl Monitor {
    pub(crate) fn hold_of(&self, task: u32) -> Option<Hold> {
        self.holds.get(&task).copied()
    }

    /// The tasks in error, by number.
    pub(crate) fn holds(&self) -> impl Iterator<Item = (u32, Hold)> {
        self.holds.iter().map(|(&task, &hold)| (task, hold))
    }

    pub(crate) fn has_hold(&self, is_sought: impl Fn(Hold) -> bool) -> bool {
        self.holds.values().copied().any(is_sought)
    }

    pub(crate) fn hold(&mut self, cx: &mut Context, task: u32, hold: Hold) {
        self.holds.insert(task, hold);
        if matches!(hold, Hold::Poll { .. }) {
            self.request_poll(cx);
        }
    }

    pub(crate) fn lift_hold(&mut self, task: u32) {
        self.holds.remove(&task);
    }

    pub(crate) fn request_poll(&mut self, cx: &mut Context) {
        if !core::mem::replace(&mut self.is_poll_due, true) {
            let period_s = cx.settings.poll_period_s;
            let due = libm::ceil(cx.now / period_s * (1.0 - 1e-12)) * period_s;
            cx.set_timer(if due.is_finite() { due } else { cx.now }, Timer::Poll);
        }
    }

    /// Begins a poll. Returns the tasks in error, parents first.
    pub(crate) fn poll(&mut self, cx: &Context) -> Vec<(u32, Hold)> {
        self.is_poll_due = false;
        let mut holds: Vec<_> = self.holds().collect();
        holds.sort_unstable_by_key(|&(task, _)| cx.graph.place(task));
        holds
    }

    fn troubles(&mut self, task: u32) -> &mut Troubles {
        self.troubles.entry(task).or_default()
    }

    /// The class of the task's error. A task in error that has not failed has lost its host.
    pub(crate) fn error_class(&self, task: u32) -> ErrorClass {
        self.troubles.get(&task).and_then(|it| it.last_error).unwrap_or(ErrorClass::Physical)
    }

    pub(crate) fn note_error(&mut self, task: u32, class: ErrorClass) {
        self.troubles(task).last_error = Some(class);
    }

    pub(crate) fn failures(&self, task: u32) -> u32 {
        self.troubles.get(&task).map_or(0, |it| it.failures)
    }

    pub(crate) fn displacements(&self, task: u32) -> u32 {
        self.troubles.get(&task).map_or(0, |it| it.displacements)
    }

    pub(crate) fn count_failures(&mut self, task: u32, failures: u32) {
        self.troubles(task).failures = self.failures(task).saturating_add(failures);
    }

    pub(crate) fn count_displacement(&mut self, task: u32) {
        self.troubles(task).displacements += 1;
    }

    /// The workers that `task` may not run on.
    pub(crate) fn bars(&self, task: u32) -> &[u32] {
        self.troubles.get(&task).map_or(&[], |it| &it.barred)
    }

    /// Each pair of a task and a worker that it may not run on.
    pub(crate) fn all_bars(&self) -> impl Iterator<Item = (u32, u32)> {
        self.troubles.iter().flat_map(|(&task, it)| it.barred.iter().map(move |&at| (task, at)))
    }

    pub(crate) fn bar(&mut self, task: u32, worker: u32) {
        self.troubles(task).barred.push(worker);
    }

    pub(crate) fn note_success(&mut self, task: u32) {
        self.troubles.get_mut(&task).into_iter().for_each(|it| it.old_bars = it.barred.len());
    }

    /// Lifts the bars from before the last success of `task`: those failures may have been chance.
    pub(crate) fn lift_old_bars(&mut self, task: u32) {
        if let Some(it) = self.troubles.get_mut(&task) {
            it.barred.drain(..core::mem::take(&mut it.old_bars));
        }
    }

    pub(crate) fn lift_all_bars(&mut self, task: u32) {
        self.note_success(task);
        self.lift_old_bars(task);
    }

    pub(super) fn renumber(&mut self, new_number: impl Fn(u32) -> u32) {
        let barred = self.troubles.values_mut().flat_map(|it| &mut it.barred);
        barred.for_each(|worker| *worker = new_number(*worker));
    }
}
