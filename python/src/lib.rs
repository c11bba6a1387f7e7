//! The module `gridsched._native`. Its types are in `_native.pyi`, and plain data crosses as JSON.

mod background;
mod commands;
mod controllers;
mod coordinator;
mod map;
mod own;
mod ready;
mod scenario;
mod tasks;

use gridsched::Diagnostic;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pyo3::import_exception!(gridsched._errors, InputError);

fn refused(fault: Diagnostic) -> PyErr {
    let place = fault.place.as_ref().map(|it| (it.file.clone(), it.line, it.column));
    InputError::new_err((fault.render(false), fault.message, fault.help, place))
}

fn kernel_refused(error: gridsched::kernel::Error) -> PyErr {
    refused(gridsched::bindings::refusal(error))
}

fn from_json<T: DeserializeOwned>(text: &str) -> PyResult<T> {
    serde_json::from_str(text).map_err(|error| {
        // The position is in a text that the caller never saw.
        let position = format!(" at line {} column {}", error.line(), error.column());
        let message = error.to_string().trim_end_matches(&position).to_owned();
        InputError::new_err((message.clone(), message))
    })
}

fn to_json(value: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(value).map_err(|error| PyValueError::new_err(error.to_string()))
}

/// The name and the text of each built-in scenario.
#[pyfunction]
fn presets() -> Vec<(&'static str, &'static str)> {
    gridsched::presets().map(|preset| (preset.name, preset.text)).collect()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::commands::{advise, fit, main, plan, solve_hedge, solve_m, solve_replicas, sweep};
    #[pymodule_export]
    use super::controllers::Dispatcher;
    #[pymodule_export]
    use super::coordinator::{Coordinator, Host, ReadyTask};
    #[pymodule_export]
    use super::map::MapDispatcher;
    #[pymodule_export]
    use super::own::{Job, Problem, Worker};
    #[pymodule_export]
    use super::presets;
    #[pymodule_export]
    use super::ready::{benchmark_seconds, path_lengths, start_now};
    #[pymodule_export]
    use super::scenario::Scenario;
    #[pymodule_export]
    use super::tasks::{fence, run_tasks};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
