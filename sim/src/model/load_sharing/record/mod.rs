//! The stream of records of one run, from which come its metrics and, if wanted, its trace.

mod tracer;
mod utilization;

use tracer::Tracer;

use super::Setting;
use crate::base::trace::Trace;
use crate::engine::Engine;
use crate::model::Outcome;
use crate::platform::HostId;

/// A run is given up once it has wasted this many times all of its work.
const MOST_WASTE: f64 = 1000.0;

/// Chunks are known by the serial number that [`Recorder::grant`] gave them.
#[derive(Debug, Clone, Copy)]
pub(super) enum Record {
    Received {
        worker: u32,
        serial: u64,
        since: f64,
    },
    /// A worker has stopped computing, whether or not it got to the end.
    Computed {
        worker: u32,
        serial: u64,
        since: f64,
    },
    /// The work done on a chunk will not be used.
    Wasted {
        serial: u64,
        work: f64,
    },
    /// A chunk is no longer wanted, so what is wasted of it was not lost to a failure.
    Recalled {
        serial: u64,
    },
    /// The coordinator has counted tasks as done.
    Done {
        tasks: u64,
    },
    Down(HostId),
    Up(HostId),
}

/// A chunk, and what was known when it was sized.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grant {
    pub(super) host: HostId,
    pub(super) first_task: u64,
    pub(super) size: u64,
    pub(super) stage: Option<i32>,
    pub(super) remaining: u64,
    pub(super) rate: Option<f64>,
    pub(super) believed_speed: Option<f64>,
    /// The chunk that it was cut from.
    pub(super) within: Option<u64>,
}

pub(super) struct Recorder<'a> {
    setting: &'a Setting,
    tracer: Option<Tracer<'a>>,
    grants: u64,
    assignments: u64,
    tasks_done: u64,
    busy_s: f64,
    wasted_work: f64,
    most_waste: f64,
}

impl<'a> Recorder<'a> {
    pub(super) fn new(setting: &'a Setting, trace: Option<&'a mut Trace>) -> Self {
        Self {
            setting,
            tracer: trace.map(|trace| Tracer::new(setting, trace)),
            grants: 0,
            assignments: 0,
            tasks_done: 0,
            busy_s: 0.0,
            wasted_work: 0.0,
            most_waste: MOST_WASTE * setting.workload.total_work(),
        }
    }

    /// Notes a new chunk and returns its serial number. Only a trace needs it described.
    #[inline]
    pub(super) fn grant(
        &mut self,
        now: f64,
        by_coordinator: bool,
        describe: impl FnOnce() -> Grant,
    ) -> u64 {
        if let Some(tracer) = &mut self.tracer {
            tracer.grant(now, by_coordinator, describe());
        }
        self.assignments += u64::from(by_coordinator);
        self.grants += 1;
        self.grants - 1
    }

    #[inline]
    pub(super) fn record(&mut self, now: f64, record: Record) {
        match record {
            Record::Computed { since, .. } => self.busy_s += now - since,
            Record::Wasted { work, .. } => self.wasted_work += work,
            Record::Done { tasks } => self.tasks_done += tasks,
            Record::Received { .. } | Record::Recalled { .. } | Record::Down(_) | Record::Up(_) => {
            }
        }
        if let Some(tracer) = &mut self.tracer {
            tracer.record(now, record);
        }
    }

    #[inline]
    pub(super) fn is_over(&self) -> bool {
        self.tasks_done == self.setting.workload.tasks || self.wasted_work > self.most_waste
    }

    pub(super) fn finish<E: Copy>(self, engine: &Engine<E>) -> Outcome {
        let Setting { workers, workload, .. } = self.setting;
        let unfinished = workload.tasks - self.tasks_done;
        let makespan_s = (unfinished == 0).then_some(engine.now());
        let ideal_s = workload.total_work()
            / workers.hosts().map(|host| engine.nominal_speed(host)).sum::<f64>();
        let utilization = |makespan_s: f64| {
            if self.busy_s == 0.0 {
                0.0
            } else {
                (self.busy_s / makespan_s / f64::from(workers.count())).min(1.0)
            }
        };
        let mut outcome = Outcome::default()
            .with("makespan_s", "makespan (s)", makespan_s)
            .with("ratio", "ratio", makespan_s.map(|makespan_s| makespan_s / ideal_s))
            .with("assignments", "assignments", self.assignments as f64)
            .with("utilization", "utilization", makespan_s.map(utilization))
            .with("tasks_done", "tasks done", self.tasks_done as f64)
            .with("tasks_unfinished", "unfinished", unfinished as f64)
            .with("wasted_work", "wasted work", self.wasted_work / workload.reference_speed);
        if unfinished > 0 {
            let (tasks, now, why) = (workload.tasks, engine.now(), self.why_unfinished(engine));
            outcome
                .warnings
                .push(format!("{unfinished} of {tasks} tasks are unfinished at {now:.3} s: {why}"));
        }
        self.tracer.into_iter().for_each(|tracer| tracer.finish(engine.now()));
        outcome
    }

    fn why_unfinished<E: Copy>(&self, engine: &Engine<E>) -> &'static str {
        if self.wasted_work > self.most_waste {
            "given up, since hosts keep failing before their chunks are done"
        } else if engine.gave_up() {
            "given up, since the platform keeps changing and no task gets done"
        } else if self.setting.workers.hosts().all(|host| !engine.is_up(host)) {
            "every host is down and stays down"
        } else {
            "they are held up by a link that stays down, or a host that stays at speed 0"
        }
    }
}
