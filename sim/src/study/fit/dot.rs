//! The tasks of a replay as a DOT graph, for a scenario's `workflow.file`.

use std::collections::HashSet;
use std::fmt::Write;

use crate::study::replay::Model;
use crate::study::run::Run;

/// Times count from the run's first start, as a scenario has no queue ahead of its tasks.
pub(super) fn write(run: &Run, model: &Model, times_s: &[f64]) -> String {
    let first_start_s = run.jobs.iter().map(|job| job.start_s).fold(f64::INFINITY, f64::min);
    let (mut text, states_cores) = ("digraph {\n".to_owned(), run.has_requests());
    let (mut ids, mut taken) = (Vec::new(), HashSet::new());
    for (number, (task, seconds)) in model.tasks.iter().zip(times_s).enumerate() {
        let job = run.jobs.get(number);
        let name = job.map_or("join".to_owned(), |_| run.job_name(number));
        let label = name.replace(['"', '\\'], "'").replace(char::is_control, " ");
        // Charts and traces show the id, so it is the task's name wherever that is unique.
        let mut id = label.clone();
        while !taken.insert(id.clone()) {
            _ = write!(id, " #{number}");
        }
        _ = write!(text, "\"{id}\" [label=\"{label}\", size={}", to_nanoseconds(*seconds));
        ids.push(id);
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
    for (parent, from) in (0..).zip(&ids) {
        for &child in model.graph.children(parent) {
            _ = writeln!(text, "\"{from}\" -> \"{}\" [size=0]", ids[child as usize]);
        }
    }
    text + "}\n"
}

/// Rounds away the floating-point error in a difference of two times.
fn to_nanoseconds(seconds: f64) -> f64 {
    (seconds * 1e9).round() / 1e9
}
