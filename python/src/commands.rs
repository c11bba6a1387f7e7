//! The commands as functions. Each takes its arguments as JSON, and gives its answer as the JSON
//! that the command prints, with its warnings.

use std::cell::RefCell;
use std::ffi::OsString;

use gridsched::cli::sweep::Notice;
use gridsched::cli::{self, Failure, Folder, InputGuard, from_keywords};
use gridsched::solve;
use pyo3::prelude::*;
use serde_json::{Map, Value};

use crate::{background, from_json, refused, to_json};

type Answer = (String, Vec<String>);

fn call<T: Send + 'static>(
    py: Python,
    keywords: &str,
    threads: usize,
    command: impl FnOnce(Map<String, Value>) -> Result<T, Failure> + Send + 'static,
) -> PyResult<T> {
    let keywords = from_json(keywords)?;
    let guarded = move || {
        let _guard = InputGuard::start();
        command(keywords)
    };
    background::run(py, threads, guarded)?.map_err(|failure| refused(failure.into()))
}

/// Runs the command for a terminal, and gives its exit code. `program` is how to start it again.
#[pyfunction]
pub(crate) fn main(py: Python, arguments: Vec<OsString>, program: Vec<OsString>) -> u8 {
    py.detach(|| cli::exit_code(arguments, Some(&program)))
}

/// Also gives the Gantt chart.
#[pyfunction]
pub(crate) fn plan(py: Python, keywords: &str, threads: usize) -> PyResult<(Answer, String)> {
    let plan = call(py, keywords, threads, |it| cli::plan::answer(&from_keywords(it)?))?;
    let (json, svg) = py.detach(|| (to_json(&plan), plan.svg()));
    Ok(((json?, plan.warnings().to_vec()), svg))
}

#[pyfunction]
pub(crate) fn solve_replicas(py: Python, keywords: &str, threads: usize) -> PyResult<Answer> {
    let ask = |it| Ok(solve::replicas(&from_keywords(it)?, &Folder::default())?);
    let answer = call(py, keywords, threads, ask)?;
    Ok((to_json(&answer)?, answer.notes))
}

#[pyfunction]
pub(crate) fn solve_m(py: Python, keywords: &str, threads: usize) -> PyResult<Answer> {
    let ask = |it| Ok(solve::m(&from_keywords(it)?, &Folder::default())?);
    let answer = call(py, keywords, threads, ask)?;
    Ok((to_json(&answer)?, answer.notes))
}

#[pyfunction]
pub(crate) fn solve_hedge(py: Python, keywords: &str, threads: usize) -> PyResult<Answer> {
    let ask = |it| Ok(solve::hedge(&from_keywords(it)?, &Folder::default())?);
    let answer = call(py, keywords, threads, ask)?;
    Ok((to_json(&answer)?, answer.notes))
}

#[pyfunction]
pub(crate) fn fit(py: Python, keywords: &str, threads: usize) -> PyResult<Answer> {
    let fit = call(py, keywords, threads, |it| cli::fit::answer(from_keywords(it)?))?;
    Ok((to_json(&fit)?, fit.warnings))
}

#[pyfunction]
pub(crate) fn advise(py: Python, keywords: &str, threads: usize) -> PyResult<Answer> {
    let advice = call(py, keywords, threads, |it| cli::advise::answer(from_keywords(it)?))?;
    Ok((to_json(&advice)?, advice.warnings))
}

#[pyfunction]
pub(crate) fn sweep(
    py: Python,
    keywords: &str,
    threads: usize,
    program: Vec<OsString>,
) -> PyResult<Answer> {
    let (summary, warnings) = call(py, keywords, threads, move |it| {
        let warnings = RefCell::new(Vec::new());
        let hear = |notice| {
            if let Notice::Warning(warning) = notice {
                warnings.borrow_mut().push(warning);
            }
        };
        let summary = cli::sweep::answer(&from_keywords(it)?, Some(&program), &hear)?;
        Ok((summary, warnings.into_inner()))
    })?;
    Ok((to_json(&summary)?, warnings))
}
