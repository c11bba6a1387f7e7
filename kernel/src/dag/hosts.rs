//! A problem with needs is planned by host: each host stands in for one processor, which can run
//! several tasks at once. Cores are given out afterwards.

use core::cell::Cell;

use super::costs::Source;
use super::network::Hosts;
use super::rank::clearly_below;
use super::scratch::Scratch;
use super::{Costs, Network, Placement, Problem};
use crate::error::{Error, require};

impl<'s> Problem<'s> {
    /// The same graph with one processor on each host, and no needs.
    pub(super) fn by_host(&self, scratch: &mut Scratch<'s>) -> Result<Self, Error> {
        let (hosts, width) = (self.hosts(), self.processors());
        let (firsts, numbers) = (scratch.ints(hosts)?, scratch.ints(hosts)?);
        for host in 0..hosts {
            (firsts[host], numbers[host]) = (self.processors_of(host as u32).start, host as u32);
        }
        let source = match self.costs.source {
            Source::Speeds { work, speeds } => {
                let by_host = scratch.reals(hosts)?;
                by_host.iter_mut().zip(&*firsts).for_each(|(it, &p)| *it = speeds[p as usize]);
                Source::Speeds { work, speeds: by_host }
            }
            Source::Table(table) | Source::Columns { table, .. } => {
                Source::Columns { table, width, columns: firsts }
            }
        };
        let host_of = &*numbers;
        // The mean over pairs of cores would count those of one host, between which data is free.
        let mean = self.network.mean_between_hosts;
        // Where all routes are alike, their table need not be read.
        let linked = self.network.hosts.filter(|_| mean != self.network.worst);
        let linked = linked.map(|hosts| Hosts { host_of, ..hosts });
        Ok(Self {
            graph: self.graph,
            costs: Costs { source, tasks: self.tasks(), processors: hosts },
            network: Network { hosts: linked, mean, ..self.network },
            needs: None,
            releases: self.releases,
        })
    }
}

/// Gives each task of a valid `schedule` as many cores of its host as it needs, so that no core
/// has two tasks at once. Calls `on_core` with the task and each of its processors, lowest first.
///
/// In a fresh plan, a task's placement names the first of these.
///
/// # Errors
/// `TooFewSlots` unless `scratch` has an int for each task and a real for each processor;
/// `OutOfRange` unless `schedule` has a known processor for each task.
pub fn assign_cores(
    problem: &Problem,
    schedule: &[Placement],
    scratch: &mut Scratch,
    mut on_core: impl FnMut(u32, u32),
) -> Result<(), Error> {
    problem.per_task("the schedule's length", schedule.len())?;
    for &Placement { processor, .. } in schedule {
        require((processor as usize) < problem.processors(), "processor", processor.into())?;
    }
    let Some(needs) = problem.needs() else {
        (0..).zip(schedule).for_each(|(task, placement)| on_core(task, placement.processor));
        return Ok(());
    };
    let mut scratch = scratch.rest();
    let (order, free) = (scratch.ints(schedule.len())?, scratch.reals(problem.processors())?);
    sort_by_start(order, |task| schedule[task as usize]);
    free.fill(0.0);
    for &task in &*order {
        let Placement { processor, start, end } = schedule[task as usize];
        let cores = problem.processors_of(problem.host_of(processor));
        let mut wanted = needs.cores(task);
        for core in cores {
            if wanted > 0 && !clearly_below(start, free[core as usize]) {
                (free[core as usize], wanted) = (end, wanted - 1);
                on_core(task, core);
            }
        }
    }
    Ok(())
}

/// Fills `order` with all tasks, by start and then by end.
pub(super) fn sort_by_start(order: &mut [u32], placement: impl Fn(u32) -> Placement) {
    (0..).zip(order.iter_mut()).for_each(|(task, place)| *place = task);
    order.sort_unstable_by(|&a, &b| {
        let (first, second) = (placement(a), placement(b));
        first.start.total_cmp(&second.start).then(first.end.total_cmp(&second.end)).then(a.cmp(&b))
    });
}

/// Up to this many hosts, a task tries every one.
pub(super) const TRIED_IN_FULL: usize = 64;

/// Tasks whose counts of cores round down to the same power of two share their hints.
pub(super) const CLASSES: usize = 8;

const FAVOURITES: usize = 8;
const PROBES: usize = 16;

/// Picks the hosts that a task tries when there are too many to try all.
///
/// Searching a busy host's profile is slow, so a task tries those that looked best when tasks like
/// it last tried them, and a few more in turn. Those find the gaps that are common, and gaps that
/// are rare matter little.
pub(super) struct Shortlist<'s> {
    /// By class and host: when the last task that had to wait there could start.
    hints: &'s [Cell<f64>],
    next_probe: Cell<usize>,
}

impl<'s> Shortlist<'s> {
    pub(super) fn new(hosts: usize, scratch: &mut Scratch<'s>) -> Result<Self, Error> {
        let hints = scratch.reals(CLASSES * hosts)?;
        Ok(Self { hints: Cell::from_mut(hints).as_slice_of_cells(), next_probe: Cell::new(0) })
    }

    pub(super) fn clear(&self) {
        self.hints.iter().for_each(|hint| hint.set(0.0));
        self.next_probe.set(0);
    }

    /// The host tried with the least start plus `rest`, and that start. `first_fit` gives the start
    /// on a host, which is no earlier than `ready` there.
    pub(super) fn choose(
        &self,
        cores: f64,
        ready: &[f64],
        rest: impl Fn(usize) -> f64,
        first_fit: impl Fn(usize) -> f64,
    ) -> Option<(usize, f64)> {
        let class = ((cores as u32).max(1).ilog2() as usize).min(CLASSES - 1);
        let hints = &self.hints[class * ready.len()..][..ready.len()];
        let mut favourites = [(f64::INFINITY, 0); FAVOURITES];
        for (host, (&ready, hint)) in ready.iter().zip(hints).enumerate() {
            let guess = if hint.get() > ready { hint.get() } else { ready } + rest(host);
            if guess < favourites[FAVOURITES - 1].0 {
                let place = favourites.partition_point(|other| other.0 <= guess);
                favourites.copy_within(place..FAVOURITES - 1, place + 1);
                favourites[place] = (guess, host);
            }
        }

        let (mut best, mut least) = (None, f64::INFINITY);
        // Says whether the host was worth a search.
        let mut try_host = |host: usize| {
            if !clearly_below(ready[host] + rest(host), least) {
                return false;
            }
            let start = first_fit(host);
            hints[host].set(if start > ready[host] { start } else { hints[host].get().min(start) });
            if clearly_below(start + rest(host), least) {
                (best, least) = (Some((host, start)), start + rest(host));
            }
            true
        };
        favourites.iter().filter(|it| it.0.is_finite()).for_each(|it| _ = try_host(it.1));
        let in_turn = (self.next_probe.get()..ready.len()).chain(0..self.next_probe.get());
        if let Some(last) = in_turn.filter(|&host| try_host(host)).nth(PROBES - 1) {
            self.next_probe.set(last + 1);
        }
        best
    }
}
