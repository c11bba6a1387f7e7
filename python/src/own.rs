//! Policies and DAG heuristics that are written in Python.

use std::sync::Arc;

use gridsched::Registry;
use gridsched::kernel::chunk::{self, Decision, Lease, Outcome};
use gridsched::kernel::dag::{self, ListHeuristic, Offers};
use gridsched::kernel::{Args, Error};
use pyo3::prelude::*;

use crate::background::call_back;
use crate::coordinator::OwnPolicy;

/// The state of the work as a whole.
#[pyclass(frozen, get_all, module = "gridsched")]
pub(crate) struct Job {
    tasks: u64,
    remaining: u64,
    chunks: u64,
    workers: u32,
    now: f64,
}

/// What is known of one worker.
#[pyclass(frozen, get_all, module = "gridsched")]
pub(crate) struct Worker {
    id: u32,
    slots: u32,
    believed_speed: f64,
    chunks: u32,
    last_chunk: u64,
}

impl From<&chunk::Worker> for Worker {
    fn from(
        &chunk::Worker { id, slots, believed_speed, chunks, last_chunk, .. }: &chunk::Worker,
    ) -> Self {
        Self { id: id.0, slots, believed_speed, chunks, last_chunk }
    }
}

/// A workflow and its processors. Both are numbered from 0.
#[pyclass(frozen, get_all, module = "gridsched")]
pub(crate) struct Problem {
    seconds: Vec<Vec<f64>>,
    edges: Vec<(u32, u32, f64)>,
    bottom_levels: Vec<f64>,
}

/// Each entry has a name, and a function that gives a new policy or heuristic. The scenario's kind
/// settles which it must be.
pub(crate) fn registry(own: Vec<(String, Py<PyAny>)>) -> Registry {
    own.into_iter().fold(Registry::new(), |registry, (name, make)| {
        if call_back(|py| make.call0(py)?.bind(py).hasattr("assign")) {
            let make = move |_: &Args| OwnPolicy::new(call_back(|py| make.call0(py)));
            return registry.ready_policy(&name, &[], make);
        }
        let make = Arc::new(make);
        let make = move |_: &Args| Own(call_back(|py| make.call0(py)));
        registry.chunk_policy(&name, &[], make.clone()).heuristic(&name, &[], make)
    })
}

struct Own(Py<PyAny>);

impl chunk::Policy for Own {
    type Memory = ();

    fn decide(&mut self, job: &chunk::Job, worker: &chunk::Worker, (): &mut ()) -> Decision {
        let &chunk::Job { tasks, remaining, chunks, workers, now, .. } = job;
        let arguments = (Job { tasks, remaining, chunks, workers, now }, Worker::from(worker));
        let size: Option<u64> =
            call_back(|py| self.0.call_method1(py, "decide", arguments)?.extract(py));
        size.map_or(Decision::REFUSE, Decision::new)
    }

    fn ended(
        &mut self,
        _: &chunk::Job,
        worker: &chunk::Worker,
        (): &mut (),
        lease: &Lease,
        how: Outcome,
    ) {
        if let Outcome::Completed { busy_s, .. } = how {
            let arguments = (Worker::from(worker), lease.size, busy_s);
            call_back(|py| self.0.call_method1(py, "completed", arguments).map(drop));
        }
    }
}

impl ListHeuristic for Own {
    fn rank(&self, problem: &dag::Problem, ranks: &mut [f64]) -> Result<(), Error> {
        dag::bottom_levels(problem, ranks)?;
        let row =
            |task| (0..).map_while(|processor| problem.costs().seconds(task, processor)).collect();
        let problem = Problem {
            seconds: (0..ranks.len() as u32).map(row).collect(),
            edges: problem.graph().edges().iter().map(|it| (it.from, it.to, it.bytes)).collect(),
            bottom_levels: ranks.to_vec(),
        };
        let given: Vec<f64> =
            call_back(|py| self.0.call_method1(py, "rank", (problem,))?.extract(py));
        if given.len() != ranks.len() {
            return Err(Error::OutOfRange { name: "the number of ranks", got: given.len() as f64 });
        }
        ranks.copy_from_slice(&given);
        Ok(())
    }

    fn choose(&self, offers: &Offers) -> Option<u32> {
        let times = offers.all().map(|it| (it.processor, (it.start, it.end)));
        let arguments = (offers.task(), times.collect::<std::collections::BTreeMap<_, _>>());
        call_back(|py| self.0.call_method1(py, "choose", arguments)?.extract(py))
    }
}
