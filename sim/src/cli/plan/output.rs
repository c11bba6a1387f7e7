//! A plan as a table, JSON, CSV and a trace.

use gridsched_kernel::dag::{Heuristic, Outcome, Placement};
use serde::Serialize;

use crate::base::formats::workflow::given::FORMAT_VERSION;
use crate::base::trace::{Activity, Trace, inert};
use crate::cli::io;
use crate::{Estimate, Workflow};

/// With more tasks than this, the table has a row for each processor instead.
const MAX_LISTED: usize = 40;

pub(super) struct Plan<'a> {
    pub(super) workflow: &'a Workflow,
    /// The cluster and the name of each processor.
    pub(super) lanes: &'a [(String, String)],
    pub(super) heuristic: Heuristic,
    pub(super) outcome: Outcome,
    pub(super) schedule: &'a [Placement],
}

#[derive(Serialize)]
pub(super) struct Document<'a> {
    version: u32,
    heuristic: &'static str,
    winner: &'static str,
    winner_makespan_s: f64,
    makespan_s: f64,
    lower_bound_s: f64,
    gap: f64,
    edges: usize,
    edge_bytes: f64,
    processors: Vec<&'a str>,
    tasks: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    processor: u32,
    start_s: f64,
    end_s: f64,
}

impl Plan<'_> {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let pairs = self.workflow.ids.iter().zip(self.schedule);
        pairs.map(|(id, &Placement { processor, start, end })| Row {
            id,
            processor,
            start_s: start,
            end_s: end,
        })
    }

    fn name(&self, processor: u32) -> &str {
        &self.lanes[processor as usize].1
    }

    pub(super) fn json(&self) -> Document<'_> {
        Document {
            version: FORMAT_VERSION,
            heuristic: self.heuristic.name(),
            winner: self.outcome.winner.name(),
            winner_makespan_s: self.outcome.winner_makespan,
            makespan_s: self.outcome.makespan,
            lower_bound_s: self.outcome.lower_bound,
            gap: self.outcome.gap(),
            edges: self.workflow.edges.len(),
            edge_bytes: self.workflow.edges.iter().fold(0.0, |sum, edge| sum + edge.bytes),
            processors: self.lanes.iter().map(|(_, name)| name.as_str()).collect(),
            tasks: self.rows().collect(),
        }
    }

    pub(super) fn csv(&self) -> String {
        const IN_MEMORY: &str = "text can be written to memory";
        let mut out = csv::Writer::from_writer(Vec::new());
        out.write_record(["id", "processor", "start_s", "end_s", "processor_name", "version"])
            .expect(IN_MEMORY);
        for Row { id, processor, start_s, end_s } in self.rows() {
            let name = inert(self.name(processor));
            out.serialize((inert(id), processor, start_s, end_s, name, FORMAT_VERSION))
                .expect(IN_MEMORY);
        }
        String::from_utf8(out.into_inner().expect(IN_MEMORY)).expect(IN_MEMORY)
    }

    pub(super) fn trace(&self) -> Trace {
        let mut trace = Trace::default();
        trace.label = self.heuristic.name().to_owned();
        self.lanes.iter().for_each(|(cluster, name)| _ = trace.add_lane(cluster, name));
        for row in self.rows() {
            trace.add_span(row.processor, row.start_s..row.end_s, Activity::Compute, row.id, &[]);
        }
        trace
    }

    pub(super) fn text(&self) -> String {
        let Outcome { makespan, lower_bound, winner, winner_makespan, .. } = self.outcome;
        let (tasks, edges) = (self.schedule.len(), self.workflow.edges.len());
        let origin = match self.heuristic {
            Heuristic::Best(_) if makespan < winner_makespan => {
                format!(
                    "best: {} won with {} s, and local search improved on it",
                    winner.name(),
                    figure(winner_makespan)
                )
            }
            Heuristic::Best(_) => format!("best: {} won", winner.name()),
            _ => winner.name().to_owned(),
        };
        let gap = Some(self.outcome.gap()).filter(|gap| gap.is_finite());
        let gap = gap.map_or(String::new(), |gap| format!("{:.2}% ", 100.0 * gap));
        format!(
            "tasks: {tasks}, edges: {edges}, processors: {}\n{origin}\nmakespan {} s, {gap}above the lower bound of {} s\n\n{}",
            self.lanes.len(),
            figure(makespan),
            figure(lower_bound),
            if tasks <= MAX_LISTED { self.task_table() } else { self.processor_table() },
        )
    }

    fn task_table(&self) -> String {
        let mut rows: Vec<_> = self.rows().collect();
        rows.sort_by(|a, b| a.start_s.total_cmp(&b.start_s));
        let cells = rows.iter().map(|row| {
            let id = row.id.replace(char::is_control, " ");
            vec![id, self.name(row.processor).to_owned(), figure(row.start_s), figure(row.end_s)]
        });
        io::table(["task", "processor", "start (s)", "end (s)"].map(String::from).to_vec(), cells)
    }

    fn processor_table(&self) -> String {
        let mut totals = vec![(0, 0.0, 0.0_f64); self.lanes.len()];
        for row in self.rows() {
            let (tasks, busy_s, end_s) = &mut totals[row.processor as usize];
            (*tasks, *busy_s, *end_s) =
                (*tasks + 1, *busy_s + row.end_s - row.start_s, end_s.max(row.end_s));
        }
        let used = (0..).zip(totals).filter(|(_, totals)| totals.0 > 0);
        let cells = used.map(|(processor, (tasks, busy_s, end_s))| {
            vec![self.name(processor).to_owned(), tasks.to_string(), figure(busy_s), figure(end_s)]
        });
        let table = io::table(
            ["processor", "tasks", "busy (s)", "end (s)"].map(String::from).to_vec(),
            cells,
        );
        table + "\n--csv and --json list every task\n"
    }
}

fn figure(value: f64) -> String {
    Estimate::new(&[value]).to_string()
}
