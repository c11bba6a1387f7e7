//! Scenarios, with the caller's own policies.

use std::path::PathBuf;
use std::sync::Arc;

use gridsched::Source;
use gridsched::cli::{Folder, read_scenario};
use gridsched::trace::write_svg;
use pyo3::prelude::*;

use crate::{background, own, refused};

#[pyclass(frozen, module = "gridsched._native")]
pub(crate) struct Scenario {
    scenario: Arc<gridsched::Scenario>,
    threads: usize,
}

#[pymethods]
impl Scenario {
    #[new]
    fn new(
        py: Python,
        name: PathBuf,
        text: Option<String>,
        overrides: Vec<String>,
        own: Vec<(String, Py<PyAny>)>,
        threads: usize,
    ) -> PyResult<Self> {
        let load = move || {
            let (source, folder) = match text {
                Some(text) => (Source::new(name.display().to_string(), text), Folder::default()),
                None => read_scenario(&name)?,
            };
            own::registry(own).load(&source, &overrides, &folder)
        };
        let scenario = background::run(py, 1, load)?.map_err(refused)?;
        Ok(Self { scenario: Arc::new(scenario), threads })
    }

    fn run(&self, py: Python, values: bool) -> PyResult<String> {
        let scenario = Arc::clone(&self.scenario);
        let run =
            if values { gridsched::Scenario::run_with_values } else { gridsched::Scenario::run };
        background::run(py, self.threads, move || run(&scenario, &|_, _| {}).to_json())
    }

    fn gantt(&self, py: Python) -> PyResult<String> {
        let scenario = Arc::clone(&self.scenario);
        background::run(py, 1, move || {
            let traces: Vec<_> = (0..).map_while(|policy| scenario.trace(policy)).collect();
            let mut svg = Vec::new();
            write_svg(&traces, &mut svg)?;
            Ok(String::from_utf8(svg)?)
        })?
    }
}
