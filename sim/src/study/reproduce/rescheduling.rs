//! The paper on rescheduling. None of its graphs or numbers survives, so its claims are tried on
//! the preset's graph of the same size, and on 50 generated ones.

use super::numbers::{below, greatest, least, list};
use super::{Claim, Figure, Lab};

const HEURISTICS: [&str; 5] = ["hlfet", "mcp", "etf", "ccf", "hybrid-remapper"];
const SIZES: [f64; 4] = [25.0, 50.0, 100.0, 500.0];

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
    let graphs = "workflow={ generate = { shape = 'layered', tasks = 14, mean_work = 20, \
                  mean_bytes = '25MB' } }";
    figure.set(graphs).set("runs=50")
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
        .against("tasks", SIZES, |tasks| vec![format!("workflow.generate.tasks={tasks}")])
}

pub(super) fn figures() -> Vec<Figure> {
    [&times()[..], &loads(), &[submissions()]].concat()
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    let cases = |figures: [Figure; 2]| -> Vec<_> {
        let both = |figure| ["no fault", "fault"].map(|label| lab.curve(figure, label));
        figures.iter().flat_map(both).collect()
    };
    let (times, loads) = (cases(times()), cases(loads()));
    let [_, mcp, etf, ccf, _] = [0, 1, 2, 3, 4];
    let places = |cases: &[Vec<f64>], at: usize| -> Vec<_> {
        let place = |case: &Vec<f64>| 1 + case.iter().filter(|&&other| other < case[at]).count();
        cases.iter().map(|case| place(case) as f64).collect()
    };
    let ranked = |cases, at| format!("places {} of 5", list(&places(cases, at), 0));
    let each = "without and with a fault, on the preset's graph and in the mean of 50 others";
    let sent = lab.curve(&submissions(), "ccf");
    let per_task: Vec<_> = sent.iter().zip(SIZES).map(|(sent, tasks)| sent / tasks).collect();
    vec![
        Claim::new(
            "CCF has the shortest run time (figure 4)",
            ["place 1", &ranked(&times, ccf)],
            format!("none is faster, {each}"),
            times.iter().map(|case| case[ccf] == least(case)),
        ),
        Claim::new(
            "MCP comes next (figure 4)",
            ["place 2", &ranked(&times, mcp)],
            format!("exactly one is faster, {each}"),
            places(&times, mcp).into_iter().map(|place| place == 2.0),
        ),
        Claim::new(
            "ETF is last (figure 4)",
            ["place 5", &ranked(&times, etf)],
            format!("none is slower, {each}"),
            times.iter().map(|case| case[etf] == greatest(case)),
        ),
        Claim::new(
            "CCF has the lowest processor use (figure 5)",
            ["place 1", &ranked(&loads, ccf)],
            format!("none has less, {each}"),
            loads.iter().map(|case| case[ccf] == least(case)),
        ),
        Claim::new(
            "Rescheduling recovers from a fault under any heuristic",
            ["all five finish", &format!("in {} s", list(&times[1], 1))],
            "each finishes every faulty run, on the preset's graph and on the 50 others",
            times[1].iter().chain(&times[3]).map(|seconds| seconds.is_finite()),
        ),
        Claim::new(
            "Rescheduling scales to large graphs (figure 6)",
            ["submissions grow with the tasks", &format!("{} a task", list(&per_task, 2))],
            "under 1.5 submissions a task, at 25, 50, 100 and 500 tasks",
            below(&per_task, &[1.5; 4]),
        ),
    ]
}
