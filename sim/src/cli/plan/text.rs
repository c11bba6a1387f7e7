//! A plan and its explanation as text.

use gridsched_kernel::dag::Placement;

use crate::cli::io;
use crate::study::plan::{Explanation, Planned, figure};

/// With more tasks than this, the table has a row for each processor instead.
const MAX_TASKS: usize = 40;

const MAX_TYPES: usize = 12;

pub(super) fn text(planned: &Planned, explanation: &Explanation) -> String {
    let (tasks, edges) = (planned.plan.schedule.len(), planned.workflow.edges().len());
    let counts = format!("tasks: {tasks}, edges: {edges}, processors: {}", planned.lanes.len());
    let lines = [counts].into_iter().chain(planned.headlines()).chain(planned.free_files());
    let mut parts = vec![lines.map(|line| line + "\n").collect()];
    if tasks > 0 {
        parts.push(format!("{}\n{}\n", explanation.summary, explanation.path_line()));
    }
    if explanation.limits.len() > 1 {
        parts.push(limit_table(explanation));
    }
    if tasks > MAX_TASKS || explanation.types.len() < tasks {
        parts.push(type_table(explanation));
    }
    parts.push(if tasks > MAX_TASKS {
        processor_table(planned)
    } else {
        task_table(planned, explanation)
    });
    parts.join("\n")
}

fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let printable = |cell: String| cell.replace(char::is_control, " ");
    io::table(header.map(String::from).to_vec(), rows.map(|row| row.map(printable).to_vec()))
}

fn percent(part: f64, whole: f64) -> String {
    format!("{:.0}%", if whole > 0.0 { 100.0 * part / whole } else { 0.0 })
}

fn limit_table(Explanation { limits, .. }: &Explanation) -> String {
    let total = limits.iter().map(|limit| limit.seconds).sum();
    let rows =
        limits.iter().map(|it| [it.name.clone(), figure(it.seconds), percent(it.seconds, total)]);
    table(["limit", "time (s)", "share"], rows)
}

fn type_table(Explanation { types, .. }: &Explanation) -> String {
    let total = types.iter().map(|it| it.core_seconds).sum();
    let rows = types.iter().take(MAX_TYPES).map(|it| {
        let (time, share) = (figure(it.core_seconds), percent(it.core_seconds, total));
        [it.name.clone(), it.tasks.to_string(), time, share, figure(it.critical_path_s)]
    });
    let table = table(["type", "tasks", "core time (s)", "share", "on the path (s)"], rows);
    match types.len().saturating_sub(MAX_TYPES) {
        0 => table,
        more => format!("{table}and {more} more\n"),
    }
}

fn task_table(planned: &Planned, explanation: &Explanation) -> String {
    let mut placed: Vec<_> = planned.plan.schedule.iter().enumerate().collect();
    placed.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
    let rows = placed.into_iter().map(|(task, &Placement { processor, start, end })| {
        let (name, lane) = (planned.workflow.name(task), &planned.lanes[processor as usize].1);
        [
            name.to_owned(),
            lane.clone(),
            figure(start),
            figure(end),
            figure(explanation.slack_s[task]),
        ]
    });
    table(["task", "processor", "start (s)", "end (s)", "slack (s)"], rows)
}

fn processor_table(planned: &Planned) -> String {
    let mut totals = vec![(0, 0.0, 0.0_f64); planned.lanes.len()];
    planned.for_each_core(|task, core| {
        let Placement { start, end, .. } = planned.plan.schedule[task];
        let (tasks, busy_s, end_s) = &mut totals[core as usize];
        (*tasks, *busy_s, *end_s) = (*tasks + 1, *busy_s + end - start, end_s.max(end));
    });
    let used = planned.lanes.iter().zip(totals).filter(|(_, totals)| totals.0 > 0);
    let rows = used.map(|((_, name), (tasks, busy_s, end_s))| {
        [name.clone(), tasks.to_string(), figure(busy_s), figure(end_s)]
    });
    table(["processor", "tasks", "busy (s)", "end (s)"], rows)
        + "\n--csv and --json list every task, and --json its slack\n"
}
