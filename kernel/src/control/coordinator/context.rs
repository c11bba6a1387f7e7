//! What an execution sees during one call, and where its actions and timers go.

use alloc::collections::{BTreeMap, VecDeque};

use super::model::{GrowingGraph, Hosts, Model, Tasks, Workers};
use super::{Action, Attempt, ErrorClass, Settings};
use crate::control::backfill::Demands;

pub(super) struct Context<'a> {
    pub(super) now: f64,
    /// The number of the execution.
    pub(super) execution: u32,
    pub(super) model: &'a Model,
    pub(super) graph: &'a GrowingGraph,
    pub(super) tasks: &'a Tasks,
    pub(super) hosts: &'a Hosts,
    pub(super) workers: &'a Workers,
    pub(super) settings: &'a Settings,
    outbox: &'a mut Outbox,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Outbox {
    actions: VecDeque<Action>,
    /// The pending timers, each with the number of its execution.
    timers: BTreeMap<TimerKey, (u32, Timer)>,
    timers_set: u64,
}

/// The bits of the time, which sort as the times do, and a serial number.
pub(super) type TimerKey = (u64, u64);

#[derive(Debug, Clone, Copy)]
pub(super) enum Timer {
    Poll,
    Retry { task: u32 },
    Timeout(Attempt, ErrorClass),
    Resume { processor: u32 },
}

impl Outbox {
    pub(super) fn next_action(&mut self) -> Option<Action> {
        self.actions.pop_front()
    }

    pub(super) fn wake_at(&self) -> Option<f64> {
        self.timers.first_key_value().map(|(key, _)| f64::from_bits(key.0))
    }

    /// The first timer and its execution, if it is due.
    pub(super) fn take_due_timer(&mut self, now: f64) -> Option<(u32, Timer)> {
        self.wake_at().filter(|&time| time <= now)?;
        self.timers.pop_first().map(|(_, timer)| timer)
    }
}

impl<'a> Context<'a> {
    pub(super) fn new(
        now: f64,
        execution: u32,
        model: &'a Model,
        settings: &'a Settings,
        outbox: &'a mut Outbox,
    ) -> Self {
        let Model { graph, tasks, hosts, workers } = model;
        Self { now, execution, model, graph, tasks, hosts, workers, settings, outbox }
    }

    pub(super) fn act(&mut self, action: Action) {
        self.outbox.actions.push_back(action);
    }

    /// A time in the past counts as now.
    pub(super) fn set_timer(&mut self, time: f64, timer: Timer) -> TimerKey {
        self.outbox.timers_set += 1;
        let key = ((time.max(self.now) + 0.0).to_bits(), self.outbox.timers_set);
        self.outbox.timers.insert(key, (self.execution, timer));
        key
    }

    pub(super) fn cancel_timer(&mut self, key: TimerKey) {
        self.outbox.timers.remove(&key);
    }

    pub(super) fn cancel_all_timers(&mut self) {
        self.outbox.timers.retain(|_, timer| timer.0 != self.execution);
    }

    pub(super) fn attempt(&self, task: u32, number: u32) -> Attempt {
        Attempt { execution: self.execution, task, number }
    }

    pub(super) fn demands(&self) -> &'a Demands {
        self.tasks.demands()
    }

    pub(super) fn is_released(&self, task: u32) -> bool {
        self.tasks.release_s(task) <= self.now
    }

    pub(super) fn transfer_s(&self, bytes: f64, from_processor: u32, to_processor: u32) -> f64 {
        match self.settings.has_shared_storage {
            true => 0.0,
            false => self.hosts.transfer_s(bytes, from_processor, to_processor),
        }
    }
}
