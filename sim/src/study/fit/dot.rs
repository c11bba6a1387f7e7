//! The tasks of a replay as a DOT graph, for a scenario's `workflow.file`.

use std::fmt::Write;

use crate::study::replay::Model;
use crate::study::run::Run;

/// Times count from the run's first start, as a scenario has no queue ahead of its tasks.
pub(super) fn write(run: &Run, model: &Model, times_s: &[f64]) -> String {
    let first_start_s = run.jobs.iter().map(|job| job.start_s).fold(f64::INFINITY, f64::min);
    let (mut text, states_cores) = ("digraph {\n".to_owned(), run.has_requests());
    for (number, (task, seconds)) in model.tasks.iter().zip(times_s).enumerate() {
        let job = run.jobs.get(number);
        let name = job.map_or("join".to_owned(), |_| run.job_name(number));
        let label = name.replace(['"', '\\'], "'").replace(char::is_control, " ");
        _ = write!(text, "t{number} [label=\"{label}\", size={}", to_nanoseconds(*seconds));
        if states_cores && task.cores > 0 {
            _ = write!(text, ", cores={}", task.cores);
        }
        if task.memory_bytes > 0.0 {
            _ = write!(text, ", memory={}", task.memory_bytes.floor());
        }
        let resumed_s = job.map_or(0.0, |job| run.sittings.start_before_s(job.begin_s()));
        if let release_s @ 1e-9.. = task.release_s.max(resumed_s) - first_start_s {
            _ = write!(text, ", release={}", to_nanoseconds(release_s));
        }
        text += "]\n";
    }
    for parent in 0..model.tasks.len() as u32 {
        model
            .graph
            .children(parent)
            .iter()
            .for_each(|child| _ = writeln!(text, "t{parent} -> t{child} [size=0]"));
    }
    text + "}\n"
}

/// Drops the noise of a difference of two times.
fn to_nanoseconds(seconds: f64) -> f64 {
    (seconds * 1e9).round() / 1e9
}
