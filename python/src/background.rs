//! Runs long calls without the GIL, and stops them on Ctrl-C.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gridsched::bindings::Stop;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);
/// As a program's main thread has, so that the same input fits.
const STACK_BYTES: usize = 8 << 20;

/// Runs `work` on a pool of its own with that many `threads`, or one for each core at 0.
pub(crate) fn run<T: Send + 'static>(
    py: Python,
    threads: usize,
    work: impl FnOnce() -> T + Send + 'static,
) -> PyResult<T> {
    let (stop, (sender, receiver)) = (Stop::default(), mpsc::channel());
    let watched = stop.clone();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES);
    let pool = pool.start_handler(move |_| watched.watch()).build();
    let pool = pool.map_err(|cause| PyRuntimeError::new_err(cause.to_string()))?;
    pool.spawn(move || _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work))));
    let outcome = py.detach(move || {
        loop {
            match receiver.recv_timeout(SIGNAL_INTERVAL) {
                Ok(outcome) => return Ok(outcome),
                Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())?,
                Err(lost) => return Err(PyRuntimeError::new_err(lost.to_string())),
            }
        }
    });
    stop.stop();
    outcome?.map_err(|payload| match payload.downcast::<PyErr>() {
        Ok(raised) => *raised,
        Err(bug) => panic::resume_unwind(bug),
    })
}

/// Calls into Python from within [`run`], which raises whatever this raises.
pub(crate) fn call_back<T>(call: impl FnOnce(Python) -> PyResult<T>) -> T {
    let exiting = || Err(PyRuntimeError::new_err("Python is exiting"));
    let outcome = Python::try_attach(call).unwrap_or_else(exiting);
    outcome.unwrap_or_else(|raised| panic::resume_unwind(Box::new(raised)))
}
