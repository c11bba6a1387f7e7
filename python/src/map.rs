//! The dispatcher with the options that the map ships with. Its calls take and give plain numbers,
//! since a map of short tasks makes thousands of them in a second.

use gridsched::kernel::Error;
use gridsched::kernel::chunk::policies::FinishTime;
use gridsched::kernel::chunk::{Ability, LeaseId, Options, Progress, Worker, WorkerId};
use gridsched::kernel::control::{Dispatch, Dispatcher};
use pyo3::prelude::*;

use crate::kernel_refused;

/// A task is given up once this many workers have died with it alone.
const MOST_DEATHS: u32 = 3;

/// Its kind, the worker, the lease, the first task, the number of tasks, and the budget or the time
/// to keep tasks for.
type Message = (&'static str, u32, u64, u64, u64, f64);

#[pyclass(module = "gridsched._native")]
pub(crate) struct MapDispatcher {
    dispatcher: Dispatcher<FinishTime>,
    ability: Ability,
}

#[pymethods]
impl MapDispatcher {
    #[new]
    fn new(is_idempotent: bool, are_equal: bool, can_recall: bool) -> PyResult<Self> {
        let options = Options::default().max_attempts(MOST_DEATHS);
        let options = if is_idempotent { options } else { options.at_most_once() };
        let options = if are_equal { options.equal_workers() } else { options };
        Ok(Self {
            dispatcher: Dispatcher::new(FinishTime::default(), options).map_err(kernel_refused)?,
            ability: if can_recall { Ability::Messages } else { Ability::Clock },
        })
    }

    fn add_tasks(&mut self, count: u64) -> PyResult<()> {
        self.dispatcher.add_tasks(count).map(drop).map_err(kernel_refused)
    }

    /// The task at each position, longest first.
    fn add_estimated(&mut self, costs: Vec<f64>) -> PyResult<Vec<u64>> {
        let positions = self.dispatcher.add_estimated(&costs).map_err(kernel_refused)?;
        Ok(positions.map(|position| self.dispatcher.task(position)).collect())
    }

    fn join(&mut self, now: f64, worker: u32) -> PyResult<()> {
        let worker = Worker::new(WorkerId(worker)).with_ability(self.ability);
        self.dispatcher.join(now, worker).map_err(kernel_refused)
    }

    fn leave(&mut self, now: f64, worker: u32) -> PyResult<()> {
        self.dispatcher.leave(now, WorkerId(worker)).map_err(kernel_refused)
    }

    fn request(&mut self, now: f64, worker: u32) -> PyResult<()> {
        self.dispatcher.request(now, WorkerId(worker)).map_err(kernel_refused)
    }

    /// The first task that now counts, and the one after the last. A late report gives none.
    #[pyo3(signature = (now, lease, done, keep, busy_s=None, held_s=None))]
    fn report(
        &mut self,
        now: f64,
        lease: u64,
        done: u64,
        keep: u64,
        busy_s: Option<f64>,
        held_s: Option<f64>,
    ) -> PyResult<(u64, u64)> {
        let progress = Progress::continuing(done, keep);
        let progress = busy_s.map_or(progress, |seconds| progress.busy(seconds));
        let progress = held_s.map_or(progress, |seconds| progress.held(seconds));
        match self.dispatcher.report(now, LeaseId::from_bits(lease), progress) {
            Ok(tasks) => Ok((tasks.start, tasks.end)),
            Err(Error::StaleLease(_)) => Ok((0, 0)),
            Err(error) => Err(kernel_refused(error)),
        }
    }

    /// The next message, if one is due.
    fn poll(&mut self, now: f64) -> PyResult<Option<Message>> {
        loop {
            return Ok(Some(match self.dispatcher.poll(now).map_err(kernel_refused)? {
                None => return Ok(None),
                Some(Dispatch::Run(it)) => {
                    ("run", it.worker.0, it.id.to_bits(), it.first, it.size, it.budget_s)
                }
                Some(Dispatch::Cancel(it)) => ("cancel", it.worker.0, it.id.to_bits(), 0, 0, 0.0),
                Some(Dispatch::Recall(it)) => ("recall", it.worker.0, 0, 0, 0, it.within_s),
                Some(Dispatch::GaveUp(tasks)) => ("gave-up", 0, 0, tasks.start, 1, 0.0),
                // The others come from front-ends alone.
                Some(_) => continue,
            }));
        }
    }

    fn wake_at(&self) -> Option<f64> {
        self.dispatcher.wake_at()
    }
}
