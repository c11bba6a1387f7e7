//! The jobs of a run, generated or listed.

use gridsched_kernel::deadline::Demand;

use crate::base::random::{Random, Streams};
use crate::model::stream::{Law, pick};

#[derive(Debug, Clone, Copy)]
pub(super) struct Job {
    pub(super) submit_s: f64,
    pub(super) deadline_s: f64,
    /// That of each task.
    pub(super) demand: Demand,
    pub(super) tasks: u32,
    pub(super) client: u32,
}

/// A job as a file lists it.
#[derive(Debug, Clone)]
pub(super) struct Listed {
    pub(super) name: String,
    pub(super) submit_s: f64,
    pub(super) deadline_s: Option<f64>,
    pub(super) demand: Demand,
    pub(super) tasks: u32,
    pub(super) client: Option<u32>,
}

#[derive(Debug)]
pub(super) enum Source {
    Generated {
        count: u32,
        gap: Law,
        input: Law,
        work: Law,
        output: Law,
        tasks: Law,
    },
    /// In order of submission.
    Listed(Vec<Listed>),
}

/// The time from a job's submission to its deadline.
#[derive(Debug, Clone, Copy)]
pub(super) enum Allowance {
    Seconds(Law),
    /// A multiple of a task's run time at a reference speed, by default the servers' mean.
    Factor(Law, Option<f64>),
}

#[derive(Debug)]
pub(super) struct Workload {
    pub(super) source: Source,
    pub(super) allowance: Allowance,
}

impl Workload {
    pub(super) fn count(&self) -> u32 {
        match &self.source {
            Source::Generated { count, .. } => *count,
            Source::Listed(jobs) => jobs.len() as u32,
        }
    }

    pub(super) fn name(&self, job: u32) -> String {
        match &self.source {
            Source::Listed(jobs) if !jobs[job as usize].name.is_empty() => {
                jobs[job as usize].name.clone()
            }
            _ => format!("job {job}"),
        }
    }

    /// Whether any task has an input, and whether any has an output.
    pub(super) fn carries_bytes(&self) -> [bool; 2] {
        match &self.source {
            Source::Generated { input, output, .. } => [input, output].map(|law| law.mean() > 0.0),
            Source::Listed(jobs) => [Demand::input, Demand::output]
                .map(|bytes| jobs.iter().any(|job| bytes(&job.demand) > 0.0)),
        }
    }

    /// When the last job is submitted, on average.
    pub(super) fn horizon_s(&self) -> f64 {
        match &self.source {
            Source::Generated { count, gap, .. } => f64::from(*count) * gap.mean(),
            Source::Listed(jobs) => jobs.last().map_or(0.0, |job| job.submit_s),
        }
    }

    /// The most tasks that are submitted at one instant.
    pub(super) fn tasks_at_once(&self) -> u64 {
        match &self.source {
            Source::Generated { count, gap, tasks, .. } if gap.mean() == 0.0 => {
                (f64::from(*count) * tasks.mean()) as u64
            }
            Source::Generated { tasks, .. } => tasks.bounds()[1] as u64,
            Source::Listed(jobs) => {
                let together = jobs.chunk_by(|a, b| a.submit_s == b.submit_s);
                let tasks = |jobs: &[Listed]| jobs.iter().map(|job| u64::from(job.tasks)).sum();
                together.map(tasks).max().unwrap_or(0)
            }
        }
    }

    /// The mean work that arrives per second, if the jobs are a stream.
    pub(super) fn work_rate(&self) -> Option<f64> {
        match &self.source {
            Source::Generated { count: 2.., gap, work, tasks, .. } if gap.mean() > 0.0 => {
                Some(work.mean() * tasks.mean() / gap.mean())
            }
            _ => None,
        }
    }

    pub(super) fn draw(&self, streams: Streams, clients: usize, mean_speed: f64) -> Jobs<'_> {
        let random = streams.stream("jobs", 0);
        Jobs { workload: self, random, clients, mean_speed, drawn: 0, submit_s: 0.0 }
    }
}

/// The jobs in order of submission. A generated stream begins at time 0.
pub(super) struct Jobs<'w> {
    workload: &'w Workload,
    random: Random,
    clients: usize,
    mean_speed: f64,
    drawn: u32,
    submit_s: f64,
}

impl Jobs<'_> {
    fn allowance_s(&mut self, demand: &Demand) -> f64 {
        match self.workload.allowance {
            Allowance::Seconds(law) => law.draw(&mut self.random),
            Allowance::Factor(law, speed) => {
                law.draw(&mut self.random) * demand.work() / speed.unwrap_or(self.mean_speed)
            }
        }
    }
}

impl Iterator for Jobs<'_> {
    type Item = Job;

    fn next(&mut self) -> Option<Job> {
        if self.drawn == self.workload.count() {
            return None;
        }
        let any_client = pick(&mut self.random, self.clients) as u32;
        let (submit_s, deadline_s, demand, tasks, client) = match &self.workload.source {
            Source::Generated { gap, input, work, output, tasks, .. } => {
                let [gap_s, input, work, output, tasks] =
                    [gap, input, work, output, tasks].map(|law| law.draw(&mut self.random));
                let demand = Demand::new(input, work, output).expect("the laws are bounded");
                let submit_s = self.submit_s;
                self.submit_s += gap_s;
                (submit_s, None, demand, tasks as u32, None)
            }
            Source::Listed(jobs) => {
                let job = &jobs[self.drawn as usize];
                (job.submit_s, job.deadline_s, job.demand, job.tasks, job.client)
            }
        };
        self.drawn += 1;
        let deadline_s = deadline_s.unwrap_or_else(|| submit_s + self.allowance_s(&demand));
        Some(Job { submit_s, deadline_s, demand, tasks, client: client.unwrap_or(any_client) })
    }
}
