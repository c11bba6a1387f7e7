//! The monitor: it polls the catalog, and decides what happens to each task in error.
//!
//! A poll that would find nothing is not simulated.

use super::catalog::State;
use super::data::Output;
use super::execution::Execution;
use super::replan::Occasion;
use super::{Happening, World};
use crate::base::trace::Activity;
use crate::model::workflow::spec::{Action, Class};

/// A run is given up when one task has lost its place in a queue this often.
const MAX_DISPLACEMENTS: u32 = 1000;

/// What a task in error waits for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Hold {
    /// The next poll. It has `failed` itself, or else only its host has.
    Poll { failed: bool },
    /// The end of the delay before a retry.
    Delay,
    /// The end of all else that can run.
    Rescue,
    /// A host to come back, and then this action.
    Processor(Action),
}

impl Execution<'_> {
    /// An attempt at `task` on `processor` has failed.
    pub(super) fn note_error(
        &mut self,
        world: &mut World,
        task: u32,
        processor: u32,
        class: Class,
    ) {
        world.ledger.errors += 1;
        let action = world.policy.recovery.action_for(task, class).0;
        let state = &mut self.tasks[task as usize];
        state.last_error = Some(class);
        if action == Action::Alternate || (class == Class::Interaction && action != Action::Retry) {
            state.barred.push(processor);
        }
        self.check_copies(world, task);
    }

    /// Puts `task` in error if no copy of it is left.
    pub(super) fn check_copies(&mut self, world: &mut World, task: u32) {
        if self.has_no_copy(task) {
            self.hold(world, task, Hold::Poll { failed: true });
        }
    }

    /// `task` was queued on a host that has gone down.
    pub(super) fn displace(&mut self, world: &mut World, task: u32) {
        if self.has_no_copy(task) {
            self.tasks[task as usize].last_error = Some(Class::Physical);
            self.hold(world, task, Hold::Poll { failed: false });
        }
    }

    fn has_no_copy(&self, task: u32) -> bool {
        let state = &self.tasks[task as usize];
        state.queued_on.is_empty() && state.running_on.is_empty() && state.silences.is_empty()
    }

    pub(super) fn hold(&mut self, world: &mut World, task: u32, hold: Hold) {
        self.catalog.set(task, State::Error);
        if self.tasks[task as usize].hold.replace(hold).is_none() {
            self.in_error.push(task);
        }
        if matches!(hold, Hold::Poll { .. }) {
            self.request_poll(world);
        }
    }

    pub(super) fn request_poll(&mut self, world: &mut World) {
        let (now, period_s) = (world.now(), world.model.monitor.period.0);
        let due = (now / period_s * (1.0 - 1e-12)).ceil() * period_s;
        let (due, event) = (if due.is_finite() { due } else { now }, self.event(Happening::Poll));
        self.poll.get_or_insert_with(|| world.engine.at(due, event));
    }

    pub(super) fn host_up(&mut self, world: &mut World) {
        if self.holds().any(|hold| matches!(hold, Hold::Processor(_))) {
            self.request_poll(world);
        }
    }

    fn holds(&self) -> impl Iterator<Item = Hold> {
        self.in_error.iter().filter_map(|&task| self.tasks[task as usize].hold)
    }

    fn is_idle(&self) -> bool {
        self.queued == 0 && self.catalog.count(State::Running) == 0
    }

    pub(super) fn watch_for_rescue(&mut self, world: &mut World) {
        if self.is_idle() && self.holds().any(|hold| hold == Hold::Rescue) {
            self.request_poll(world);
        }
    }

    pub(super) fn retry_due(&mut self, world: &mut World, task: u32) {
        self.resubmit(world, vec![(task, Action::Retry)]);
    }

    pub(super) fn poll(&mut self, world: &mut World) {
        self.poll = None;
        let is_idle = self.is_idle();
        let mut due = Vec::new();
        for &task in world.graph.order() {
            let action = match self.tasks[task as usize].hold {
                Some(Hold::Poll { failed }) => self.decide(world, task, failed, is_idle),
                Some(Hold::Rescue) if is_idle => Some(Action::Rescue),
                Some(Hold::Processor(action)) => Some(action),
                Some(Hold::Rescue | Hold::Delay) | None => None,
            };
            if self.failure.is_some() {
                return;
            }
            due.extend(action.map(|action| (task, action)));
        }
        self.rewind(world, &mut due);
        if self.failure.is_none() {
            self.resubmit(world, due);
        }
    }

    /// Counts a new error and applies the rules to it. Returns how to resubmit the task now, if so.
    fn decide(
        &mut self,
        world: &mut World,
        task: u32,
        failed: bool,
        is_idle: bool,
    ) -> Option<Action> {
        let (recovery, state) = (&world.policy.recovery, &mut self.tasks[task as usize]);
        let class = state.error_class();
        let (action, work) = match recovery.action_for(task, class) {
            // It has not run, so there is nothing to replace or to give up.
            (Action::Substitute | Action::Skip, _) if !failed => (Action::Reschedule, 0.0),
            chosen => chosen,
        };
        *(if failed { &mut state.failures } else { &mut state.displacements }) += 1;
        let (id, class) = (world.id(task), class.name());
        let reason = match action {
            Action::Abort => Some(format!(
                "task `{id}` met an error of the class `{class}`, and the action is `abort`"
            )),
            Action::Skip => None,
            _ if state.failures >= recovery.max_attempts => Some(format!(
                "task `{id}` used up its {} attempts, the last with the class `{class}`",
                recovery.max_attempts
            )),
            _ if state.displacements > MAX_DISPLACEMENTS => {
                Some(format!("hosts keep failing before task `{id}` can start"))
            }
            _ => None,
        };
        if let Some(reason) = reason {
            self.fail(world, reason);
            return None;
        }
        match action {
            Action::Retry if failed && recovery.retry_delay_s > 0.0 => {
                world.engine.after(recovery.retry_delay_s, self.event(Happening::RetryDue(task)));
                self.tasks[task as usize].hold = Some(Hold::Delay);
            }
            Action::Rescue if !is_idle => self.tasks[task as usize].hold = Some(Hold::Rescue),
            Action::Skip => {
                self.tasks[task as usize].hold = None;
                self.discard_work(world, task, Activity::Lost);
                self.note_end(
                    task,
                    self.schedule[task as usize].processor,
                    world.now(),
                    world.now(),
                );
                self.finish(world, task, Output::Waived);
            }
            Action::Substitute => {
                self.substitute(world, task, work);
                return Some(Action::Reschedule);
            }
            _ => return Some(action),
        }
        None
    }

    fn substitute(&mut self, world: &mut World, task: u32, work: f64) {
        self.discard_work(world, task, Activity::Lost);
        let (state, width) = (&mut self.tasks[task as usize], self.processors.len());
        (state.is_substitute, state.mismatched, state.barred) = (true, vec![], vec![]);
        match &mut self.table {
            Some(table) => table.to_mut()[task as usize * width..][..width].fill(work),
            None => self.work.to_mut()[task as usize] = work,
        }
    }

    /// Takes back each finished task whose lost output is still needed, children first.
    fn rewind(&mut self, world: &mut World, due: &mut Vec<(u32, Action)>) {
        let recovery = &world.policy.recovery;
        for &task in world.graph.order().iter().rev() {
            if !self.is_missed(world, task) {
                continue;
            }
            let state = &mut self.tasks[task as usize];
            state.failures += 1;
            if !recovery.rewinds || state.failures >= recovery.max_attempts {
                let why =
                    if recovery.rewinds { "its attempts are used up" } else { "`rewind` is off" };
                return self.fail(
                    world,
                    format!("the output of task `{}` was lost, and {why}", world.id(task)),
                );
            }
            (state.output, state.is_tainted) = (Output::Unmade, false);
            self.discard_work(world, task, Activity::Lost);
            self.catalog.set(task, State::Submitted);
            match recovery.action {
                Action::Rescue if !self.is_idle() => self.hold(world, task, Hold::Rescue),
                action @ (Action::Retry | Action::Alternate | Action::Rescue) => {
                    due.push((task, action))
                }
                _ => due.push((task, Action::Reschedule)),
            }
        }
    }

    /// Plans the `due` tasks, each as its action says, and fills the queues anew.
    pub(super) fn resubmit(&mut self, world: &mut World, due: Vec<(u32, Action)>) {
        let mut able = Vec::new();
        for (task, action) in due {
            // Until its turn comes, it counts as held.
            self.hold(world, task, Hold::Processor(action));
            let (state, home) =
                (&self.tasks[task as usize], self.schedule[task as usize].processor);
            let mine =
                (0..self.processors.len() as u32).filter(|&p| self.processors[p as usize].is_mine);
            let mut allowed = mine.filter(|p| !state.barred.contains(p)).peekable();
            if allowed.peek().is_none() {
                return self.fail(
                    world,
                    format!("task `{}` has failed on every processor", world.id(task)),
                );
            }
            let stays = action == Action::Retry && !state.barred.contains(&home);
            if allowed.any(|p| (!stays || p == home) && self.is_usable(world, p)) {
                able.push((
                    task,
                    if action == Action::Retry && !stays { Action::Alternate } else { action },
                ));
            }
        }
        let mut is_planned = false;
        for (action, occasion) in [
            (Action::Retry, Occasion::Retry),
            (Action::Alternate, Occasion::Alternate),
            (Action::Reschedule, Occasion::Reschedule),
            (Action::Rescue, Occasion::Rescue),
        ] {
            let tasks: Vec<_> =
                able.iter().filter(|pair| pair.1 == action).map(|pair| pair.0).collect();
            for &task in &tasks {
                self.tasks[task as usize].hold = None;
                self.catalog.set(task, State::Submitted);
            }
            if !tasks.is_empty() {
                self.replan(world, &tasks, occasion);
                is_planned = true;
            }
        }
        if !is_planned {
            // This clears the queues of what waits for held tasks, and restores the rest.
            self.replan(world, &[], Occasion::Alternate);
        }
        self.in_error.retain(|&task| self.tasks[task as usize].hold.is_some());
        self.in_error.sort_unstable();
        self.in_error.dedup();
    }
}
