//! The job: how many results it needs, and how much work each copy turns out to be.

use gridsched_kernel::replica::{Law, Measured, Sample, Strategy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::base::random::Streams;

/// The name of the random stream that belongs to a subtask, whichever copy runs it.
pub(super) const SUBTASK_STREAM: &str = "subtask";

pub(super) enum Distribution {
    Exponential {
        mean: f64,
    },
    Fixed {
        work: f64,
    },
    Measured {
        /// Run times at `speed`.
        runs: Vec<Sample>,
        speed: f64,
        /// Amounts of work in rising order, each with the chance of needing more, down to 0.
        steps: Vec<(f64, f64)>,
    },
}

impl Distribution {
    /// A copy that outlasts all runs, the longest being unfinished, gets `endless_work`.
    pub(super) fn measured(runs: &Measured, speed: f64, endless_work: f64) -> Self {
        let finished = runs.samples().iter().filter(|run| run.is_finished());
        let step = |seconds| (seconds * speed, runs.done_by(seconds).miss);
        let steps = finished.map(|run| step(run.seconds())).chain([(endless_work, 0.0)]).collect();
        Self::Measured { runs: runs.samples().to_vec(), speed, steps }
    }

    /// The work that is exceeded with chance `tail`.
    pub(super) fn exceeded_with(&self, tail: f64) -> f64 {
        match self {
            Self::Exponential { mean } => -mean * libm::log(tail),
            Self::Fixed { work } => *work,
            Self::Measured { steps, .. } => steps[steps.partition_point(|step| step.1 > tail)].0,
        }
    }
}

/// Particular subtasks of an earlier run, to be run again.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Rerun {
    /// The number of that run, from 0.
    #[serde(default)]
    pub(super) run: u32,
    /// The subtasks that won in it.
    pub(super) subtasks: Vec<u32>,
}

pub(super) struct Workload {
    pub(super) needed: u32,
    pub(super) distribution: Distribution,
    /// Where measured run times come from, as the options of `gridsched solve`.
    pub(super) samples: Option<Value>,
    /// The speed at which a unit of the scenario's work takes a second.
    pub(super) reference_speed: f64,
    /// Whether a subtask's own stream sets its work, so that all its copies have the same.
    pub(super) work_follows_sample: bool,
    /// Whether a failure loses the work that no checkpoint holds.
    pub(super) restarts: bool,
    pub(super) deadline_s: Option<f64>,
    pub(super) give_up_s: Option<f64>,
    pub(super) rerun: Option<Rerun>,
}

impl Workload {
    /// The most copies that a strategy starts in a run. None if it has too few subtasks.
    pub(super) fn copies(&self, strategy: Strategy) -> Option<u64> {
        let subtasks = u64::from(strategy.subtasks_for(self.needed).ok()?);
        Some(subtasks * (u64::from(strategy.copies) + u64::from(strategy.late_copies)))
    }

    /// The number, and so the stream, of the subtask that starts in this position.
    pub(super) fn number(&self, position: u32) -> u32 {
        self.rerun.as_ref().map_or(position, |rerun| rerun.subtasks[position as usize])
    }

    /// Where the subtasks' own streams come from: this run, or the one that it repeats.
    pub(super) fn sample_streams(&self, streams: Streams) -> Streams {
        Streams { run: self.rerun.as_ref().map_or(streams.run, |rerun| rerun.run), ..streams }
    }

    fn own_draw(&self, streams: Streams, position: u32) -> f64 {
        self.sample_streams(streams).stream(SUBTASK_STREAM, self.number(position).into()).unit()
    }

    /// A stand-in for the subtask's Monte Carlo result: exponential, with mean 1.
    pub(super) fn sample(&self, streams: Streams, position: u32) -> f64 {
        -libm::log(self.own_draw(streams, position))
    }

    pub(super) fn work(&self, streams: Streams, position: u32, copy: u64) -> f64 {
        self.distribution.exceeded_with(if self.work_follows_sample {
            self.own_draw(streams, position)
        } else {
            streams.stream("work", u64::from(self.number(position)) << 32 | copy).unit()
        })
    }
}
