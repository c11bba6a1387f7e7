//! Variants of HEFT that send less data between hosts.
//!
//! HEFT puts a task where it ends first, without asking what its output will cost to fetch or
//! what else uses the network. When edges are heavy, that can be far worse than using one host.

use super::Heuristic;
use super::list::{ReadyList, bottom_levels, earliest_finish, schedule};
use crate::dag::board::{Board, Slot};
use crate::dag::costs::Source;
use crate::dag::rank::least;
use crate::dag::{NONE, Placement, Problem, Scratch};
use crate::error::Error;

/// The largest cluster, as a multiple of an even share of the work for each host.
const CLUSTER_SIZES: [f64; 4] = [0.3, 0.6, 1.2, 2.4];

/// One way to plan.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Variant {
    /// With `only_heavy`, an edge joins two clusters only if it takes longer than one of its tasks.
    Clusters {
        size: f64,
        only_heavy: bool,
    },
    Hosts(usize),
    OnePort,
}

impl Variant {
    pub(crate) fn all(problem: &Problem) -> impl Iterator<Item = Self> + use<> {
        let hosts = problem.hosts();
        let clusters = [true, false].map(|it| CLUSTER_SIZES.map(|size| (size, it)));
        let clusters = clusters.into_iter().flatten();
        let counts = core::iter::successors(Some(1_usize), |count| count.checked_mul(2));
        let counts = counts.take_while(move |&count| count == 1 || count < hosts);
        let clusters = clusters.map(|(size, only_heavy)| Self::Clusters { size, only_heavy });
        clusters.chain(counts.map(Self::Hosts)).chain([Self::OnePort])
    }

    pub(crate) fn heuristic(self) -> Heuristic {
        match self {
            Self::Clusters { .. } => Heuristic::Clustering,
            Self::Hosts(_) => Heuristic::FewerHosts,
            Self::OnePort => Heuristic::OnePort,
        }
    }

    pub(in crate::dag) fn run(self, board: &mut Board, scratch: Scratch) -> Result<(), Error> {
        match self {
            Self::Clusters { size, only_heavy } => in_clusters(board, size, only_heavy, scratch),
            Self::Hosts(count) => on_fewer_hosts(board, count, scratch),
            Self::OnePort => with_one_port(board, scratch),
        }
    }
}

/// Leaves the shortest plan among the variants of `heuristic` on the board.
pub(super) fn run(
    heuristic: Heuristic,
    board: &mut Board,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let (mut best, mut is_on_board) = (None, false);
    for variant in Variant::all(&board.problem).filter(|it| it.heuristic() == heuristic) {
        variant.run(board, scratch.rest())?;
        let this = (variant, board.draft.makespan());
        is_on_board = best.is_none_or(|(_, shortest)| this.1 < shortest);
        best = if is_on_board { Some(this) } else { best };
    }
    match best {
        Some((variant, _)) if !is_on_board => variant.run(board, scratch),
        _ => Ok(()),
    }
}

/// By processor: the first processor of its host, which stands for the host in this module.
fn hosts<'s>(board: &Board, scratch: &mut Scratch<'s>) -> Result<&'s [u32], Error> {
    let hosts = scratch.ints(board.ready.len())?;
    for (processor, host) in (0..).zip(hosts.iter_mut()) {
        *host = board.problem.processors_of(board.problem.host_of(processor)).start;
    }
    Ok(hosts)
}

/// By host: the work that its live cores do in a second, in mean run times. Others hold 0.
fn powers<'s>(
    board: &Board,
    hosts: &[u32],
    scratch: &mut Scratch<'s>,
) -> Result<&'s mut [f64], Error> {
    let costs = &board.problem.costs;
    let pace = |p: usize| match costs.source {
        Source::Speeds { speeds, .. } => 1.0 / speeds[p],
        _ => (0..costs.tasks).map(|task| costs.time(task, p)).sum::<f64>().max(1e-100),
    };
    let live = || (0..hosts.len()).filter(|&processor| board.is_alive(processor));
    let mean_pace = live().map(pace).sum::<f64>() / live().count() as f64;
    let powers = scratch.reals(hosts.len())?;
    powers.fill(0.0);
    for p in live() {
        let cores = board.packing.as_ref().map_or(1.0, |it| it.profiles.capacity(p)[0]);
        powers[hosts[p] as usize] += cores * mean_pace / pace(p);
    }
    Ok(powers)
}

/// Where the task ends first among the processors that are `wanted`, or else among all.
fn within(board: &Board, task: u32, wanted: impl Fn(usize) -> bool) -> Placement {
    let penalty = |processor| if wanted(processor) { 0.0 } else { f64::INFINITY };
    let offer = board.earliest_finish(task, Slot::Insert, penalty);
    if offer.end.is_finite() { offer } else { earliest_finish(board, task, Slot::Insert) }
}

fn on_fewer_hosts(board: &mut Board, count: usize, mut scratch: Scratch) -> Result<(), Error> {
    let hosts = hosts(board, &mut scratch)?;
    let powers = powers(board, hosts, &mut scratch)?;
    // A chosen host is marked by a negative power.
    for _ in 0..count {
        let left = powers.iter().enumerate().filter(|it| *it.1 > 0.0);
        let Some((host, _)) = least(left.map(|(host, power)| (host, -power))) else { break };
        powers[host] = -1.0;
    }
    let ranks = bottom_levels(board, &mut scratch)?;
    schedule(board, ranks, Slot::Insert, scratch, |board, task, _| {
        within(board, task, |processor| powers[hosts[processor] as usize] < 0.0)
    })
}

/// The representative of the cluster of `task`, in a union-find forest.
fn root(parents: &mut [u32], mut task: u32) -> usize {
    while parents[task as usize] != task {
        parents[task as usize] = parents[parents[task as usize] as usize];
        task = parents[task as usize];
    }
    task as usize
}

/// Merges tasks along the heaviest edges first, up to a size. A cluster goes to the host where it
/// would end first, counting the clusters that have been sent there before it.
fn in_clusters(
    board: &mut Board,
    size: f64,
    only_heavy: bool,
    mut scratch: Scratch,
) -> Result<(), Error> {
    let problem = board.problem;
    let (tasks, edges) = (problem.tasks(), problem.graph.edges());
    let hosts = hosts(board, &mut scratch)?;
    let powers = powers(board, hosts, &mut scratch)?;
    let times = board.mean_times(&mut scratch)?;
    let needs = board.original.needs().copied();
    let load_of = |task: u32| times[task as usize] * needs.map_or(1.0, |it| it.cores(task).into());

    let (parents, loads) = (scratch.ints(tasks)?, scratch.reals(tasks)?);
    for task in 0..tasks {
        let load = if board.is_open(task as u32) { load_of(task as u32) } else { 0.0 };
        (parents[task], loads[task]) = (task as u32, load);
    }
    let share = powers.iter().copied().fold(0.0, f64::max) / powers.iter().sum::<f64>();
    let largest = size * share * loads.iter().sum::<f64>();
    let order = scratch.ints(edges.len())?;
    (0..).zip(order.iter_mut()).for_each(|(edge, place)| *place = edge);
    let bytes = |edge: u32| edges[edge as usize].bytes;
    order.sort_unstable_by(|&a, &b| bytes(b).total_cmp(&bytes(a)).then(a.cmp(&b)));
    for edge in order.iter().map(|&edge| edges[edge as usize]) {
        let shorter = times[edge.from as usize].min(times[edge.to as usize]);
        let transfer = problem.network.mean_between_hosts.seconds(edge.bytes);
        let counts = transfer > if only_heavy { shorter } else { 0.0 } && board.is_open(edge.from);
        let (from, to) = (root(parents, edge.from), root(parents, edge.to));
        if counts && from != to && loads[from] + loads[to] <= largest {
            (parents[from], loads[to]) = (to as u32, loads[from] + loads[to]);
        }
    }

    // By cluster: its host. By host: the load that has been sent there and is yet to be placed.
    let (homes, promised) = (scratch.ints(tasks)?, scratch.reals(hosts.len())?);
    homes.fill(NONE);
    promised.fill(0.0);
    let ranks = bottom_levels(board, &mut scratch)?;
    schedule(board, ranks, Slot::Insert, scratch, |board, task, slot| {
        let cluster = root(parents, task);
        let home = homes[cluster];
        if home != NONE {
            promised[home as usize] = (promised[home as usize] - load_of(task)).max(0.0);
            return within(board, task, |processor| hosts[processor] == home);
        }
        let rest = (loads[cluster] - load_of(task)).max(0.0);
        let offer = board.earliest_finish(task, slot, |processor| {
            let host = hosts[processor] as usize;
            (promised[host] + rest) / powers[host]
        });
        let offer = if offer.end.is_finite() { offer } else { earliest_finish(board, task, slot) };
        homes[cluster] = hosts[offer.processor as usize];
        promised[homes[cluster] as usize] += rest;
        offer
    })
}

/// A transfer waits until its sender has sent, and its receiver has received, all earlier ones.
///
/// On a real network, transfers that overlap share it and arrive together. So a processor is also
/// charged for its tasks whose inputs would still be on their way with those of the new task.
fn with_one_port(board: &mut Board, mut scratch: Scratch) -> Result<(), Error> {
    let problem = board.problem;
    let hosts = hosts(board, &mut scratch)?;
    let mut zeros = || {
        let times = scratch.reals(hosts.len())?;
        times.fill(0.0);
        Ok::<_, Error>(times)
    };
    // By host: when each of its two ports is free.
    let (sends, receives) = (zeros()?, zeros()?);
    // By processor: the run time of the tasks in its latest burst of transfers, and how much of
    // that the new task would wait for.
    let (bursts, charges) = (zeros()?, zeros()?);
    let ranks = bottom_levels(board, &mut scratch)?;
    let mut ready = ReadyList::new(board, ranks, &mut scratch)?;
    while let Some(task) = ready.next(board) {
        // Each input that crosses the network to `to`: its host, when it is made, and how long it
        // keeps a port busy.
        let transfers = |board: &Board, to: usize, each: &mut dyn FnMut(usize, f64, f64)| {
            for edge in problem.graph.inputs(task).filter(|edge| edge.bytes > 0.0) {
                let parent = board.draft.get(edge.from as usize);
                let from = parent.processor as usize;
                let time = |bytes| problem.network.time(bytes, from, to);
                if hosts[from] != hosts[to] {
                    each(hosts[from] as usize, parent.end, time(edge.bytes) - time(0.0));
                }
            }
        };
        let (mut arrival, mut overlaps) = (0.0_f64, false);
        for processor in 0..hosts.len() {
            if hosts[processor] as usize == processor {
                (arrival, overlaps) = (0.0, false);
                transfers(board, processor, &mut |from, made, busy| {
                    arrival = arrival.max(receives[processor]).max(sends[from]).max(made) + busy;
                    overlaps |= made < receives[processor];
                });
            }
            board.ready[processor] = board.ready[processor].max(arrival);
            charges[processor] = if overlaps { bursts[processor] } else { 0.0 };
        }
        let placement = board.earliest_finish(task, Slot::Insert, |processor| charges[processor]);
        let processor = placement.processor as usize;
        let share = board.packing.as_ref().map_or(1.0, |packing| {
            packing.profiles.demand(task)[0] / packing.profiles.capacity(processor)[0]
        });
        let to = hosts[processor] as usize;
        transfers(board, processor, &mut |from, made, busy| {
            sends[from] = sends[from].max(made) + busy;
            receives[to] = (receives[to].max(made) + busy).max(sends[from]);
            bursts[processor] = charges[processor] + share * (placement.end - placement.start);
        });
        ready.place(board, task, placement, Slot::Insert);
    }
    Ok(())
}
