//! What the kernel's laws say of a scenario, where their assumptions hold.

use gridsched_kernel::replica::{Chance, Law, Measured, Node, Pool, Strategy};

use super::workload::{Distribution, Workload};
use crate::platform::{Platform, Resource};

/// How many nodes stand for a platform of unequal ones. Only the exponential law is cheap to
/// integrate: the others jump at times that differ for each speed.
const SMOOTH_STAND_INS: usize = 1024;
const JUMPY_STAND_INS: usize = 128;

#[derive(Debug, Clone, Copy)]
pub(super) struct Prediction {
    /// None if the job may never finish.
    pub(super) mean_s: Option<f64>,
    pub(super) on_time: f64,
}

pub(super) struct Predictor {
    /// Equally likely speeds of a node drawn at random.
    speeds: Vec<f64>,
    failure_rate: f64,
    repair_rate: f64,
    /// The most copies that count as independent draws of a node that is up.
    most_copies: f64,
}

impl Predictor {
    /// The error says which assumption the scenario breaks.
    pub(super) fn new(platform: &Platform, workload: &Workload) -> Result<Self, &'static str> {
        let is_host = |resource: &&Resource| matches!(resource, Resource::Host(_));
        let hosts_in = |resources: &[Resource]| resources.iter().filter(is_host).count();
        if platform.variations.iter().any(|variation| hosts_in(&variation.resources) > 0) {
            return Err("the laws do not cover hosts with profiles or set outages");
        }
        if workload.rerun.is_some() && workload.work_follows_sample {
            return Err("the work of a rerun is not random");
        }
        let hosts = platform.hosts.len();
        let rules = platform.failures.iter().filter(|rule| hosts_in(&rule.resources) > 0);
        let (failure_rate, repair_rate) = match rules.collect::<Vec<_>>()[..] {
            [] => (0.0, 1.0),
            _ if matches!(workload.distribution, Distribution::Measured { .. }) => {
                return Err("the laws do not add failures to measured run times");
            }
            _ if workload.restarts
                && !matches!(workload.distribution, Distribution::Fixed { .. }) =>
            {
                return Err("the laws cover restarts of fixed work only");
            }
            [rule] if hosts_in(&rule.resources) == hosts => {
                let mttr_s = rule.mttr_s.ok_or("the laws need nodes that return")?;
                (1.0 / rule.mtbf_s, 1.0 / mttr_s.max(1e-30))
            }
            _ => return Err("the laws need one rule of failures for all hosts"),
        };

        let ranges = speed_ranges(platform);
        let are_alike = ranges.first() == ranges.last();
        let limit = match workload.distribution {
            _ if are_alike && ranges[0].0 == ranges[0].1 => 1,
            Distribution::Exponential { .. } => SMOOTH_STAND_INS,
            Distribution::Fixed { .. } | Distribution::Measured { .. } => JUMPY_STAND_INS,
        };
        // Sampling without replacement is close to independent for up to a tenth of the nodes.
        let most_copies = if are_alike { hosts as f64 } else { (hosts as f64 / 10.0).max(1.0) };
        Ok(Self { speeds: stand_ins(&ranges, limit), failure_rate, repair_rate, most_copies })
    }

    /// The mean times between failures and to repair, if nodes fail.
    pub(super) fn outages_s(&self) -> Option<(f64, f64)> {
        (self.failure_rate > 0.0).then(|| (1.0 / self.failure_rate, 1.0 / self.repair_rate))
    }

    /// Which assumption a strategy breaks, if any.
    pub(super) fn check(
        &self,
        strategy: Strategy,
        workload: &Workload,
    ) -> Result<(), &'static str> {
        let each = f64::from(strategy.copies) + f64::from(strategy.late_copies);
        let copies = each * f64::from(strategy.subtasks.unwrap_or(workload.needed));
        // All nodes are up at the start, but late copies need spare ones.
        let up = self.repair_rate / (self.failure_rate + self.repair_rate);
        let share = if strategy.late_copies > 0 && up < 1.0 { up / 2.0 } else { 1.0 };
        let is_random = !matches!(workload.distribution, Distribution::Fixed { .. });
        if copies > self.most_copies * share {
            Err("there are too few nodes for its copies to be independent")
        } else if each > 1.0 && workload.work_follows_sample && is_random {
            Err("copies with the same work are not independent")
        } else {
            Ok(())
        }
    }

    pub(super) fn predict(&self, strategy: Strategy, workload: &Workload) -> Option<Prediction> {
        let due_s =
            workload.deadline_s.into_iter().chain(workload.give_up_s).fold(f64::MAX, f64::min);
        self.with_job(strategy, workload, |job| {
            let always_ends = job.done_by(1e100).miss == 0.0;
            let mean_s = always_ends.then(|| job.mean_s(f64::INFINITY).ok()).flatten();
            Some(Prediction { mean_s, on_time: job.done_by(due_s).hit })
        })
    }

    pub(super) fn curve(
        &self,
        strategy: Strategy,
        workload: &Workload,
        times: &[f64],
    ) -> Option<Vec<f64>> {
        let last = workload.give_up_s.unwrap_or(f64::MAX);
        self.with_job(strategy, workload, |job| {
            Some(times.iter().map(|time| job.done_by(time.min(last)).hit).collect())
        })
    }

    fn with_job<T>(
        &self,
        strategy: Strategy,
        workload: &Workload,
        ask: impl FnOnce(&dyn Law) -> Option<T>,
    ) -> Option<T> {
        let job_on = |pool: &dyn Law| ask(&strategy.law(pool, workload.needed).ok()??);
        let nodes = |node: &dyn Fn(f64) -> Result<Node, _>| {
            let flaky = |&speed| node(speed)?.with_outages(self.failure_rate, self.repair_rate);
            self.speeds.iter().map(flaky).collect::<Result<Vec<_>, _>>().ok()
        };
        match &workload.distribution {
            Distribution::Exponential { mean } => {
                job_on(&Pool::new(&nodes(&|speed| Node::memoryless(speed / mean))?).ok()?)
            }
            Distribution::Fixed { work } => {
                let restart =
                    |node: Node| if workload.restarts { node.with_restart() } else { node };
                job_on(
                    &Pool::new(&nodes(&|speed| Node::fixed_work(work / speed).map(restart))?)
                        .ok()?,
                )
            }
            Distribution::Measured { runs, speed: reference, .. } => {
                let mut runs = runs.clone();
                let runs = Measured::new(&mut runs).ok()?;
                let faster = |speed| Faster { runs, times: speed / reference };
                job_on(&Pool::new(&self.speeds.iter().map(faster).collect::<Vec<_>>()).ok()?)
            }
        }
    }
}

/// The least and the greatest speed of each host, sorted.
pub(super) fn speed_ranges(platform: &Platform) -> Vec<(f64, f64)> {
    let mut ranges: Vec<_> = platform.host_ids().map(|host| platform.speed_range(host)).collect();
    ranges.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    ranges
}

/// Up to `limit` speeds that are spread as those of hosts with these sorted ranges are.
pub(super) fn stand_ins(ranges: &[(f64, f64)], limit: usize) -> Vec<f64> {
    let hosts = ranges.len();
    let is_drawn = ranges.iter().any(|(min, max)| min < max);
    let count = if is_drawn && hosts < limit { limit / hosts * hosts } else { hosts.min(limit) };
    let speed = |stand_in: usize| {
        let place = (stand_in as f64 + 0.5) / count as f64 * hosts as f64;
        let range @ (min, max) = ranges[place as usize];
        let first = ranges.partition_point(|other| *other < range) as f64;
        let end = ranges.partition_point(|other| *other <= range) as f64;
        min + (max - min) * (place - first) / (end - first)
    };
    (0..count).map(speed).collect()
}

/// Measured runs on a node that is some times as fast as the one they were measured on.
struct Faster<'a> {
    runs: Measured<'a>,
    times: f64,
}

impl Law for Faster<'_> {
    fn done_by(&self, time_s: f64) -> Chance {
        self.runs.done_by(time_s * self.times)
    }
}
