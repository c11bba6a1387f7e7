//! UMR and RUMR as policies.

use super::params::real;
use crate::chunk::formula::{equal_chunk, factoring_stage, round_up, weighted_chunk};
use crate::chunk::{Decision, Job, Needs, Policy, RoundPlan, Star, Worker};
use crate::{Error, Param};

pub(crate) const MEAN_SPEED: Param =
    real("speed", "tasks that one worker computes in a second", 1.0, 1e-15, 1e15);
pub(crate) const LINK_RATE: Param =
    real("link_rate", "tasks that the master sends in a second", 1e3, 1e-15, 1e15);
pub(crate) const SEND_OVERHEAD: Param =
    real("send_overhead", "seconds to start sending a chunk", 0.0, 0.0, 1e15);
pub(crate) const COMPUTE_OVERHEAD: Param =
    real("compute_overhead", "seconds to start computing a chunk", 0.0, 0.0, 1e15);
pub(crate) const ERROR: Param =
    real("error", "the expected error in speeds, as a fraction", 0.2, 0.0, 1.0);

/// Uniform multi-round scheduling: a worker's `j`-th chunk is round `j` of the best [`RoundPlan`].
/// For sending to overlap computing, each worker must ask for a chunk as it starts the one before.
///
/// RUMR plans for all but a fraction of the tasks, and shares that out by factoring.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Umr {
    star: Star,
    error: f64,
    plan: Option<RoundPlan>,
}

impl Umr {
    /// UMR.
    pub fn new(star: Star) -> Self {
        Self { star, error: 0.0, plan: None }
    }

    /// RUMR, which keeps back the fraction `error`.
    ///
    /// # Errors
    /// `OutOfRange` unless `error` is from 0 to 1.
    pub fn robust(star: Star, error: f64) -> Result<Self, Error> {
        Ok(Self { error: ERROR.check(error)?, ..Self::new(star) })
    }
}

impl Policy for Umr {
    /// The worker's planned tasks so far. Rounding this total keeps errors from adding up.
    type Memory = f64;

    fn needs(&self) -> Needs {
        Needs { prefetch: true, pipeline: true, ..Needs::default() }
    }

    fn started(&mut self, _: &Job) {
        self.plan = None;
    }

    #[inline]
    fn decide(&mut self, job: &Job, worker: &Worker, planned: &mut f64) -> Decision {
        let reserve = weighted_chunk(job.tasks, self.error).min(job.tasks);
        let plan = self
            .plan
            .get_or_insert_with(|| RoundPlan::best(self.star, job.tasks - reserve, job.workers));
        let rounds = if reserve < job.tasks { plan.rounds() } else { 0 };
        let size = if worker.chunks < rounds {
            let before = if worker.chunks == 0 { 0.0 } else { *planned };
            *planned = before + plan.chunk(worker.chunks);
            round_up(*planned).saturating_sub(round_up(before))
        } else if reserve > 0 {
            equal_chunk(factoring_stage(reserve, worker.next_stage() - rounds), job.workers)
        } else {
            // Only a failure or an absence leaves tasks after the last round.
            equal_chunk(job.remaining, job.workers)
        };
        Decision::new(size).in_stage(worker.next_stage())
    }
}
