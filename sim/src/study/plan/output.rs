//! A plan as JSON, CSV and SVG.

use std::io;

use gridsched_kernel::dag::{self, Heuristic, Placement, Scratch};
use serde::Serialize;

use super::{Explanation, Planned};
use crate::Estimate;
use crate::base::formats::workflow::given::FORMAT_VERSION;
use crate::base::trace::{Activity, Annotations, Trace, inert, write_annotated_svg};
use crate::model::workflow::testbed::Detail;

/// How many tasks of the critical path a line names.
const NAMED_STEPS: usize = 12;

/// A recorded run this many times as long as the plan had costs that the plan leaves out.
const UNEXPLAINED: f64 = 1.5;

/// What `plan --json` prints.
#[derive(Serialize)]
pub(crate) struct Document<'a> {
    version: u32,
    heuristic: &'static str,
    winner: &'static str,
    winner_makespan_s: f64,
    makespan_s: f64,
    simulated_s: Option<f64>,
    recorded_s: Option<f64>,
    lower_bound_s: f64,
    gap: f64,
    edges: usize,
    edge_bytes: f64,
    warnings: &'a [String],
    explanation: &'a Explanation,
    processors: Vec<&'a str>,
    tasks: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    processor: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    cores: Option<u32>,
    start_s: f64,
    end_s: f64,
}

/// A time to four or so digits.
pub(crate) fn figure(value: f64) -> String {
    Estimate::new(&[value]).to_string()
}

fn name_of(heuristic: Heuristic) -> &'static str {
    if heuristic == Heuristic::Custom { "given" } else { heuristic.name() }
}

impl Planned {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let needs = self.planner.problem().needs().copied();
        self.plan.schedule.iter().enumerate().map(move |(task, placement)| {
            let (id, Placement { processor, start, end }) = (&self.workflow.ids[task], *placement);
            let name = Some(self.workflow.name(task)).filter(|name| name != id);
            let cores = needs.map(|needs| needs.cores(task as u32));
            Row { id, name, processor, cores, start_s: start, end_s: end }
        })
    }

    fn recorded_s(&self) -> Option<f64> {
        self.workflow.recorded.as_ref()?.makespan_s
    }

    pub(crate) fn json<'a>(&'a self, explanation: &'a Explanation) -> Document<'a> {
        let (outcome, edges) = (self.plan.outcome, &self.workflow.edges);
        Document {
            version: FORMAT_VERSION,
            heuristic: name_of(self.heuristic),
            winner: name_of(outcome.winner),
            winner_makespan_s: outcome.winner_makespan,
            makespan_s: outcome.makespan,
            simulated_s: self.simulated_s,
            recorded_s: self.recorded_s(),
            lower_bound_s: outcome.lower_bound,
            gap: outcome.gap(),
            edges: edges.len(),
            edge_bytes: edges.iter().fold(0.0, |sum, edge| sum + edge.bytes),
            warnings: &self.warnings,
            explanation,
            processors: self.lanes.iter().map(|(_, name)| name.as_str()).collect(),
            tasks: self.rows().collect(),
        }
    }

    pub(crate) fn csv(&self) -> String {
        const IN_MEMORY: &str = "text can be written to memory";
        let mut out = csv::Writer::from_writer(Vec::new());
        out.write_record(["id", "processor", "start_s", "end_s", "processor_name", "version"])
            .expect(IN_MEMORY);
        for Row { id, processor, start_s, end_s, .. } in self.rows() {
            let name = inert(&self.lanes[processor as usize].1);
            out.serialize((inert(id), processor, start_s, end_s, name, FORMAT_VERSION))
                .expect(IN_MEMORY);
        }
        String::from_utf8(out.into_inner().expect(IN_MEMORY)).expect(IN_MEMORY)
    }

    /// Calls `on_core` with each task and each processor that it holds.
    pub(crate) fn for_each_core(&self, mut on_core: impl FnMut(usize, u32)) {
        let (problem, schedule) = (self.planner.problem(), &self.plan.schedule);
        let (mut reals, mut ints) = (vec![0.0; problem.processors()], vec![0; schedule.len()]);
        let scratch = &mut Scratch::new(&mut reals, &mut ints);
        dag::assign_cores(&problem, schedule, scratch, |task, core| on_core(task as usize, core))
            .expect("the plan is this problem's");
    }

    /// How the plan was made and how good it is, a line for each.
    pub(crate) fn headlines(&self) -> Vec<String> {
        let outcome = self.plan.outcome;
        let (winner, is_best) =
            (name_of(outcome.winner), matches!(self.heuristic, Heuristic::Best(_)));
        let origin = if is_best && outcome.makespan < outcome.winner_makespan {
            let start = figure(outcome.winner_makespan);
            format!("best: {winner} won with {start} s, and local search improved on it")
        } else if is_best {
            format!("best: {winner} won")
        } else {
            winner.to_owned()
        };
        let gap = Some(outcome.gap()).filter(|gap| gap.is_finite());
        let gap = gap.map_or(String::new(), |gap| format!("{:.2}% ", 100.0 * gap));
        let (makespan, bound) = (figure(outcome.makespan), figure(outcome.lower_bound));
        let mut lines =
            vec![origin, format!("makespan {makespan} s, {gap}above the lower bound of {bound} s")];
        if let Some(seconds) = self.simulated_s.map(figure).filter(|seconds| *seconds != makespan) {
            lines.push(format!("simulated, with what the planner leaves out: {seconds} s"));
        }
        if let Some(seconds) = self.recorded_s() {
            let is_far = seconds > UNEXPLAINED * self.total_s();
            let hint = if is_far {
                "; `gridsched fit` finds what its engine and storage added"
            } else {
                ""
            };
            lines.push(format!("the recorded run took {} s{hint}", figure(seconds)));
        }
        lines
    }

    /// Says so if files that come from or go outside the workflow were taken to cost nothing.
    pub(crate) fn free_files(&self) -> Option<String> {
        let bytes: f64 = self.workflow.input_bytes.iter().chain(&self.workflow.output_bytes).sum();
        let has_storage = self.testbed.as_ref().is_some_and(|it| it.has(Detail::Storage));
        (bytes > 0.0 && !has_storage).then(|| {
            format!(
                "{} MB of outside inputs and final outputs take no time without a [storage]",
                figure(bytes / 1e6)
            )
        })
    }

    /// A Gantt chart with the critical path picked out, and the explanation below it.
    pub(crate) fn write_svg(
        &self,
        explanation: &Explanation,
        out: impl io::Write,
    ) -> io::Result<()> {
        let mut trace = Trace::default();
        trace.label = format!("{}: {}", name_of(self.heuristic), self.headlines()[1]);
        self.lanes.iter().for_each(|(cluster, name)| _ = trace.add_lane(cluster, name));
        let mut is_critical = vec![false; self.plan.schedule.len()];
        explanation.critical_path.iter().for_each(|step| is_critical[step.task] = true);
        let mut annotations = Annotations::default();
        self.for_each_core(|task, core| {
            let (Placement { start, end, .. }, name) =
                (self.plan.schedule[task], self.workflow.name(task));
            let label = format_args!("{name} (slack {} s)", figure(explanation.slack_s[task]));
            if trace.add_span(core, start..end, Activity::Compute, label, &[]).is_some() {
                annotations.spans.push((name, is_critical[task]));
            }
        });
        annotations.notes = self.headlines().split_off(2);
        annotations.notes.extend([explanation.summary.clone(), explanation.path_line()]);
        let limits = explanation.limits.iter().map(|it| (it.name.as_str(), it.seconds));
        let types = explanation.types.iter().map(|it| (it.name.as_str(), it.core_seconds));
        annotations.charts = vec![
            ("What the makespan is spent on", limits.collect()),
            ("Core time by type", types.collect()),
        ];
        write_annotated_svg(&trace, &annotations, out)
    }
}

impl Explanation {
    /// The critical path by name. The middle of a long one is left out.
    pub(crate) fn path_line(&self) -> String {
        let names = self.critical_path.iter().map(|step| step.name.replace(char::is_control, " "));
        let mut names: Vec<_> = names.collect();
        if names.len() > NAMED_STEPS {
            let middle = NAMED_STEPS / 2..names.len() - NAMED_STEPS / 2 + 1;
            names.splice(middle.clone(), [format!("({} more)", middle.len())]);
        }
        format!("critical path, {} s: {}", figure(self.critical_path_s), names.join(" -> "))
    }
}
