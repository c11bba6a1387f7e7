//! The paper on rescheduling. None of its graphs or numbers survives, so its claims are tried on
//! generated graphs of the same size.

use super::choice::{Choice, Setting};
use super::judge::{Evidence, Statement};
use super::numbers::list;
use super::{Claim, Figure, Lab, Section};

const HEURISTICS: [&str; 5] = ["hlfet", "mcp", "etf", "ccf", "hybrid-remapper"];
/// Positions in `HEURISTICS`.
const MCP: usize = 1;
const ETF: usize = 2;
const CCF: usize = 3;
const SIZES: [f64; 4] = [25.0, 50.0, 100.0, 500.0];
const GRAPHS: usize = 50;

/// At 25 MB, an edge takes a tenth as long as an average task at speed 1.
const EDGE_SIZE: Choice<&str> = Choice::range(
    "data on an edge",
    &[("25 MB", "25MB"), ("2.5 MB", "2.5MB"), ("250 MB", "250MB")],
);
const SPEEDS: Choice<&str> = Choice::range(
    "processor speeds",
    &[("unequal", "[1.0, 1.5, 2.0]"), ("equal", "[1.5, 1.5, 1.5]")],
);
const FAULT_CHANCE: Choice<f64> =
    Choice::range("chance of a fault", &[("0.1", 0.1), ("0.03", 0.03), ("0.3", 0.3)]);
/// The sentence on ETF stands in the paragraph on processor use, but may speak of run time.
const LAST_PLACE: Choice<&str> = Choice::readings(
    "meaning of last",
    &[("the longest run time", "makespan_s"), ("the highest processor use", "utilization")],
);

fn first_set_overrides(setting: &Setting) -> Vec<String> {
    let graph = format!(
        "shape = 'layered', tasks = 14, mean_work = 20, mean_bytes = '{}'",
        setting.get(&EDGE_SIZE)
    );
    vec![
        format!("workflow={{ generate = {{ {graph} }} }}"),
        format!("platform.clusters.0.speed={}", setting.get(&SPEEDS)),
        format!("runs={GRAPHS}"),
    ]
}

fn size(tasks: f64) -> String {
    format!("workflow.generate.tasks={tasks}")
}

fn first_set(name: &str, title: &str, metric: &'static str) -> Figure {
    let figure = Figure::new(name, title, "workflow").plot(metric);
    figure.against("heuristic", HEURISTICS, |name| {
        vec![format!(
            "policies=[{{ name = '{name}', faults = false, label = 'no fault' }}, \
             {{ name = '{name}', label = 'fault' }}]"
        )]
    })
}

fn generated(figure: Figure) -> Figure {
    first_set_overrides(&Setting::default()).into_iter().fold(figure, Figure::set)
}

fn times() -> [Figure; 2] {
    [
        first_set("4", "Run time of 14 tasks on 3 processors", "makespan_s"),
        generated(first_set("4-generated", "Run time, over 50 generated graphs", "makespan_s")),
    ]
}

fn loads() -> [Figure; 2] {
    [
        first_set("5", "Processor use by 14 tasks on 3 processors", "utilization"),
        generated(first_set("5-generated", "Processor use, over 50 graphs", "utilization")),
    ]
}

fn submissions() -> Figure {
    Figure::new("6", "Submissions under CCF on 50 processors", "workflow-large")
        .plot("submissions")
        .against("tasks", SIZES, |&tasks| vec![size(tasks)])
}

pub(super) fn figures() -> Vec<Figure> {
    [&times()[..], &loads(), &[submissions()]].concat()
}

/// A metric of each heuristic on each generated graph, without and with the fault.
fn by_graph(lab: &Lab, setting: &Setting, metric: &str) -> Vec<[[f64; 5]; 2]> {
    let set = first_set_overrides(setting);
    let runs = [false, true].map(|faults| {
        HEURISTICS.map(|name| {
            let policy = format!("{{ name = '{name}', faults = {faults} }}");
            lab.measure("workflow", &set, &policy, metric).runs()
        })
    });
    let on = |graph: usize| runs.each_ref().map(|all| all.each_ref().map(|runs| runs[graph]));
    (0..GRAPHS).map(on).collect()
}

/// For each graph, whether the heuristic at position `at` takes `place` alone, counted from 1 for
/// the lowest value, both without and with the fault.
fn takes_place(graphs: &[[[f64; 5]; 2]], at: usize, place: usize) -> Evidence {
    let has_place = |values: &[f64; 5]| {
        let lower = values.iter().filter(|&&other| other < values[at]).count();
        let higher = values.iter().filter(|&&other| other > values[at]).count();
        [lower, higher] == [place - 1, HEURISTICS.len() - place]
    };
    let count = |case: usize| graphs.iter().filter(|cases| has_place(&cases[case])).count();
    Evidence::new(
        format!("on {} of {GRAPHS} graphs without the fault, and {} with it", count(0), count(1)),
        graphs.iter().map(|cases| cases.iter().all(has_place)),
    )
}

pub(super) const SECTIONS: &[Section] = &[rankings_and_recovery];

/// One section, because the two share their runs.
fn rankings_and_recovery(lab: &Lab) -> Vec<Claim> {
    [rankings(lab), recovery(lab)].concat()
}

fn rankings(lab: &Lab) -> Vec<Claim> {
    let ranking = |claim, source, place, at, metric: &dyn Fn(&Setting) -> &'static str| {
        Statement::new(claim, source, format!("place {place} of 5, on one graph"))
            .sampling("graph")
            .note(
                "The paper's graph is lost, and it gives each heuristic only in outline. A \
                 miss here does not refute its result.",
            )
            .judge(
                "that place alone, both without and with a fault, on each of 50 random graphs \
                 of 14 tasks",
                |setting| takes_place(&by_graph(lab, setting, metric(setting)), at, place),
            )
    };
    let [figure_4, figure_5] = ["section 6, figure 4", "section 6, figure 5"];
    vec![
        ranking("CCF has the shortest run time", figure_4, 1, CCF, &|_| "makespan_s"),
        ranking("MCP has the second shortest run time", figure_4, 2, MCP, &|_| "makespan_s"),
        ranking("CCF has the lowest processor use", figure_5, 1, CCF, &|_| "utilization"),
        ranking("ETF comes last", figure_5, 5, ETF, &|setting| setting.get(&LAST_PLACE)),
    ]
}

fn recovery(lab: &Lab) -> Vec<Claim> {
    vec![
        Statement::new(
            "Rescheduling recovers from a fault under any of the heuristics",
            "abstract, and section 7",
            "five heuristics",
        )
        .judge(
            "each resubmits the failed task and finishes, on all of 50 random graphs",
            |setting| {
                let [sent, times] =
                    ["submissions", "makespan_s"].map(|it| by_graph(lab, setting, it));
                let recovered: [usize; 5] = std::array::from_fn(|at| {
                    let graphs = sent.iter().zip(&times);
                    graphs
                        .filter(|(sent, time)| sent[1][at] > sent[0][at] && time[1][at].is_finite())
                        .count()
                });
                let ours = format!(
                    "the five recover on {} graphs",
                    list(&recovered.map(|count| count as f64), 0)
                );
                Evidence::new(ours, recovered.map(|count| count == GRAPHS))
            },
        ),
        Statement::new(
            "Rescheduling recovers on large graphs, with up to 5% of their tasks in error at once",
            "section 6, figure 6",
            "CCF on 50 processors",
        )
        .note("The paper plots submissions, and says nothing of run time on these graphs.")
        .judge(
            "tasks are resubmitted and every run finishes, at 25, 50, 100 and 500 tasks",
            |setting| {
                let [sent, times] = ["submissions", "makespan_s"].map(|metric| {
                    SIZES.map(|tasks| {
                        let set = [
                            size(tasks),
                            format!("faults.probability={}", setting.get(&FAULT_CHANCE)),
                        ];
                        lab.measure("workflow-large", &set, "'ccf'", metric).mean()
                    })
                });
                let checks =
                    (0..SIZES.len()).map(|at| sent[at] > SIZES[at] && times[at].is_finite());
                Evidence::new(format!("{} submissions", list(&sent, 0)), checks)
            },
        ),
    ]
}
