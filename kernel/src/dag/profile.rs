//! How much of each resource is free on each host over time.
//!
//! A host's profile is a sorted array of steps. A step holds its start, then what is free of each
//! resource until the next step; the last lasts for ever. A task of no length books a step of no
//! length, so that no later task can be put across it without room for both.
//!
//! A profile has room for a fixed number of steps. When it is full, the two neighbours that differ
//! least become one step with the lesser amounts. That keeps every plan valid and the cost of a
//! search bounded, and loses only the smallest gaps.

use core::cell::Cell;

use super::scratch::Scratch;
use super::{Needs, Problem};
use crate::error::Error;

/// Lets amounts whose sum is the capacity fit in spite of rounding.
const ROUNDING: f64 = 1.0 + 1e-12;

/// Stands for an infinite capacity, so that differences stay numbers.
const UNLIMITED: f64 = 1e200;

/// The steps that each host may keep beside two for each of its cores.
pub(super) fn spare_steps(tasks: u128, hosts: u128) -> u128 {
    (2048 / hosts.max(1)).max(64).min(2 * tasks + 4)
}

pub(super) struct Profiles<'s> {
    /// The number of resources, of which the first is cores.
    resources: usize,
    /// By task and resource.
    demands: &'s [f64],
    /// By host and resource.
    capacities: &'s [f64],
    steps: &'s mut [f64],
    /// By host, and one more: the number of its first step.
    offsets: &'s [u32],
    /// By host.
    lengths: &'s mut [u32],
    /// By host: the latest start of a task.
    latest: &'s mut [f64],
    /// Steps read so far, which measures the work of a search alike on every machine.
    pub(super) steps_read: Cell<u64>,
}

impl<'s> Profiles<'s> {
    /// `live_cores` says how many of a host's cores can be used.
    pub(super) fn new(
        problem: &Problem,
        needs: &Needs,
        live_cores: impl Fn(u32) -> usize,
        scratch: &mut Scratch<'s>,
    ) -> Result<Self, Error> {
        let (tasks, hosts, resources) = (problem.tasks(), problem.hosts(), needs.kinds + 1);
        let demands = scratch.reals(tasks * resources)?;
        for (task, row) in (0..).zip(demands.chunks_mut(resources)) {
            row.iter_mut().zip(needs.demand(task)).for_each(|(cell, amount)| *cell = amount);
        }
        let (capacities, offsets) = (scratch.reals(hosts * resources)?, scratch.ints(hosts + 1)?);
        let spare = spare_steps(tasks as u128, hosts as u128) as usize;
        let mut total = 0;
        for (host, row) in (0..).zip(capacities.chunks_mut(resources)) {
            row[0] = live_cores(host) as f64;
            for (cell, capacity) in row[1..].iter_mut().zip(needs.capacities(host)) {
                *cell = (capacity * ROUNDING).min(UNLIMITED);
            }
            offsets[host as usize] = total as u32;
            total += 2 * problem.processors_of(host).len() + spare;
        }
        let too_many = Error::OutOfRange { name: "processors", got: problem.processors() as f64 };
        offsets[hosts] = u32::try_from(total).map_err(|_| too_many)?;
        Ok(Self {
            resources,
            demands,
            capacities,
            steps: scratch.reals(total * (resources + 1))?,
            offsets,
            lengths: scratch.ints(hosts)?,
            latest: scratch.reals(hosts)?,
            steps_read: Cell::new(0),
        })
    }

    #[inline]
    pub(super) fn demand(&self, task: u32) -> &'s [f64] {
        &self.demands[task as usize * self.resources..][..self.resources]
    }

    #[inline]
    pub(super) fn capacity(&self, host: usize) -> &'s [f64] {
        &self.capacities[host * self.resources..][..self.resources]
    }

    /// Whether `task` fits on `host` when that is idle.
    #[inline]
    pub(super) fn fits(&self, task: u32, host: usize) -> bool {
        covers(self.capacity(host), self.demand(task))
    }

    /// Sets to infinity the time of each host that `task` does not fit on.
    #[inline]
    pub(super) fn bar_misfits(&self, task: u32, by_host: &mut [f64]) {
        let demand = self.demand(task);
        for (time, capacity) in by_host.iter_mut().zip(self.capacities.chunks_exact(demand.len())) {
            if !covers(capacity, demand) {
                *time = f64::INFINITY;
            }
        }
    }

    pub(super) fn clear(&mut self) {
        for host in 0..self.lengths.len() {
            // The first has no length, and lets tasks of no length go before all others.
            (self.lengths[host], self.latest[host]) = (2, 0.0);
            let capacity = self.capacity(host);
            for step in self.of_mut(host).chunks_exact_mut(capacity.len() + 1) {
                step[0] = 0.0;
                step[1..].copy_from_slice(capacity);
            }
        }
    }

    #[inline]
    pub(super) fn latest_start(&self, host: usize) -> f64 {
        self.latest[host]
    }

    #[inline]
    fn of(&self, host: usize) -> &[f64] {
        let width = self.resources + 1;
        &self.steps[self.offsets[host] as usize * width..][..self.lengths[host] as usize * width]
    }

    #[inline]
    fn of_mut(&mut self, host: usize) -> &mut [f64] {
        let width = self.resources + 1;
        &mut self.steps[self.offsets[host] as usize * width..]
            [..self.lengths[host] as usize * width]
    }

    /// The last step whose start `is_early`, or else the first.
    #[inline]
    fn last_step(&self, host: usize, is_early: impl Fn(f64) -> bool) -> usize {
        let (steps, width) = (self.of(host), self.resources + 1);
        let (mut found, mut span) = (0, self.lengths[host] as usize);
        while span > 1 {
            let middle = found + span / 2;
            found = if is_early(steps[middle * width]) { middle } else { found };
            span -= span / 2;
        }
        found
    }

    /// The first step that touches or follows `time` and has room for `demand`, with its start.
    fn first_instant(&self, host: usize, demand: &[f64], time: f64) -> Option<(usize, f64)> {
        let steps = self.of(host).chunks_exact(self.resources + 1).enumerate();
        let mut later = steps.skip(self.last_step(host, |start| start < time));
        later.find(|(_, step)| covers(&step[1..], demand)).map(|(place, step)| (place, step[0]))
    }

    /// The first moment from `ready` on at which `host` has room for `task` for `length`. It is
    /// infinite if there is none, and may be if there is none before `limit`.
    #[inline]
    pub(super) fn first_fit(
        &self,
        host: usize,
        task: u32,
        ready: f64,
        length: f64,
        limit: f64,
    ) -> f64 {
        let (demand, width) = (self.demand(task), self.resources + 1);
        if ready + length == ready {
            let found = self.first_instant(host, demand, ready);
            return found.map_or(f64::INFINITY, |(_, start)| start.max(ready));
        }
        let first = self.last_step(host, |start| start <= ready);
        let (mut start, mut is_open, mut read) = (ready, false, 4);
        for step in self.of(host)[first * width..].chunks_exact(width) {
            read += 1;
            if !is_open {
                start = if step[0] > ready { step[0] } else { ready };
                if start > limit {
                    break;
                }
            } else if step[0] >= start + length {
                break;
            }
            // On a busy host most steps fail on cores alone.
            is_open = demand[0] <= step[1] && covers(&step[2..], &demand[1..]);
        }
        self.steps_read.set(self.steps_read.get() + read);
        if is_open { start } else { f64::INFINITY }
    }

    /// Takes what `task` needs from `start` to `end`. If no task will ever start before it on this
    /// host, `forgets_past` lets old steps go.
    pub(super) fn book(
        &mut self,
        host: usize,
        task: u32,
        start: f64,
        end: f64,
        forgets_past: bool,
    ) {
        let (demand, width) = (self.demand(task), self.resources + 1);
        let first = self.split(host, start);
        let last = if end > start {
            let before = self.last_step(host, |time| time < end);
            if self.of(host).get((before + 1) * width) != Some(&end) {
                self.insert(host, before + 1, before, end);
            }
            before
        } else {
            // Tasks that run across this instant use no more than any step that touches it.
            let roomy = self.first_instant(host, demand, start).filter(|step| step.0 < first);
            self.insert(host, first, roomy.map_or(first, |step| step.0), start);
            first
        };
        for step in self.of_mut(host)[first * width..(last + 1) * width].chunks_exact_mut(width) {
            step[1..].iter_mut().zip(demand).for_each(|(free, taken)| *free -= taken);
        }
        self.latest[host] = self.latest[host].max(start);
        self.steps_read.set(self.steps_read.get() + 8 + (last - first) as u64);

        // The next booking may add two steps.
        let room = self.offsets[host + 1] - self.offsets[host] - 2;
        if forgets_past && self.lengths[host] > room {
            let past = self.last_step(host, |time| time < start);
            self.of_mut(host).copy_within(past * width.., 0);
            self.lengths[host] -= past as u32;
        }
        while self.lengths[host] > room {
            self.merge_closest(host);
        }
    }

    /// Makes a step start at `time`, and gives the last that does.
    fn split(&mut self, host: usize, time: f64) -> usize {
        let place = self.last_step(host, |start| start <= time);
        if self.of(host)[place * (self.resources + 1)] >= time {
            return place;
        }
        self.insert(host, place + 1, place, time);
        place + 1
    }

    /// Inserts at `place` a copy of the step `model`, which is no later, that starts at `time`.
    fn insert(&mut self, host: usize, place: usize, model: usize, time: f64) {
        let width = self.resources + 1;
        self.lengths[host] += 1;
        let steps = self.of_mut(host);
        steps.copy_within(place * width..steps.len() - width, (place + 1) * width);
        steps.copy_within(model * width..(model + 1) * width, place * width);
        steps[place * width] = time;
    }

    /// Merges the two steps for which that gives up the least share of the host for the least time.
    fn merge_closest(&mut self, host: usize) {
        let (capacity, width) = (self.capacity(host), self.resources + 1);
        let steps = self.of_mut(host);
        let (mut place, mut least) = (0, f64::INFINITY);
        for (first, three) in steps.windows(2 * width + 1).step_by(width).enumerate() {
            let lengths = (three[width] - three[0], three[2 * width] - three[width]);
            let mut loss = 0.0;
            for (column, capacity) in (1..width).zip(capacity).filter(|it| *it.1 > 0.0) {
                let drop = (three[column] - three[width + column]) / capacity;
                loss += if drop > 0.0 { drop * lengths.0 } else { -drop * lengths.1 };
            }
            if loss < least {
                (place, least) = (first, loss);
            }
        }
        let (at, read) = (place * width, (steps.len() / width) as u64);
        (1..width).for_each(|k| steps[at + k] = steps[at + k].min(steps[at + width + k]));
        steps.copy_within(at + 2 * width.., at + width);
        self.lengths[host] -= 1;
        self.steps_read.set(self.steps_read.get() + read);
    }
}

#[inline]
fn covers(free: &[f64], demand: &[f64]) -> bool {
    free.iter().zip(demand).fold(true, |all, (free, demand)| all & (demand <= free))
}
