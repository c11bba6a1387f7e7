//! The live dispatcher. `gridsched/_controllers.py` documents each call.

use gridsched::bindings::dispatcher;
use gridsched::kernel::chunk::WorkerId;
use gridsched::kernel::control;
use pyo3::prelude::*;

use crate::{from_json, kernel_refused, refused, to_json};

#[pyclass(module = "gridsched._native")]
pub(crate) struct Dispatcher(control::Dispatcher);

#[pymethods]
impl Dispatcher {
    #[new]
    fn new(settings: &str) -> PyResult<Self> {
        from_json::<dispatcher::Settings>(settings)?.build().map(Self).map_err(refused)
    }

    fn add_tasks(&mut self, count: u64) -> PyResult<u64> {
        Ok(self.0.add_tasks(count).map_err(kernel_refused)?.start)
    }

    fn add_estimated(&mut self, costs: Vec<f64>) -> PyResult<Vec<u64>> {
        let positions = self.0.add_estimated(&costs).map_err(kernel_refused)?;
        Ok(positions.map(|position| self.0.task(position)).collect())
    }

    fn join(&mut self, now: f64, worker: u32, description: &str) -> PyResult<()> {
        let worker = from_json::<dispatcher::Worker>(description)?.with_id(worker);
        self.0.join(now, worker).map_err(kernel_refused)
    }

    fn leave(&mut self, now: f64, worker: u32) -> PyResult<()> {
        self.0.leave(now, WorkerId(worker)).map_err(kernel_refused)
    }

    fn retire(&mut self, now: f64, worker: u32) -> PyResult<()> {
        self.0.retire(now, WorkerId(worker)).map_err(kernel_refused)
    }

    fn request(&mut self, now: f64, worker: u32) -> PyResult<()> {
        self.0.request(now, WorkerId(worker)).map_err(kernel_refused)
    }

    fn report(&mut self, now: f64, lease: &str, report: &str) -> PyResult<Option<(u64, u64)>> {
        from_json::<dispatcher::Report>(report)?.send(&mut self.0, now, lease).map_err(refused)
    }

    fn fail(&mut self, now: f64, lease: &str) -> PyResult<bool> {
        let outcome = self.0.fail(now, dispatcher::lease_id(lease).map_err(refused)?);
        Ok(dispatcher::unless_stale(outcome).map_err(refused)?.is_some())
    }

    fn renew(&mut self, lease: &str, until: f64) -> PyResult<bool> {
        let outcome = self.0.renew(dispatcher::lease_id(lease).map_err(refused)?, until);
        Ok(dispatcher::unless_stale(outcome).map_err(refused)?.is_some())
    }

    fn poll(&mut self, now: f64) -> PyResult<String> {
        to_json(&dispatcher::poll(&mut self.0, now).map_err(refused)?)
    }

    fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    fn unfinished(&self) -> u64 {
        self.0.job().unfinished
    }
}
