//! The paper on rescheduling. None of its graphs or numbers survives, so its claims are tried on
//! the preset's graph of the same size, and on 50 generated ones.

use super::numbers::list;
use super::reading::{Reading, beats, means};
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

/// How many others beat the heuristic at position `at`, and how many it beats.
fn standing(case: &[Reading], at: usize) -> [usize; 2] {
    let ahead = case.iter().filter(|other| other.beats(&case[at]));
    [ahead.count(), case.iter().filter(|other| case[at].beats(other)).count()]
}

/// The claim that a heuristic takes this place, from 1, and shares it with no other.
fn ranking(claim: &str, cases: &[Vec<Reading>], heuristic: &str, place: usize) -> Claim {
    let at = HEURISTICS.iter().position(|&name| name == heuristic).expect("it is one of them");
    let all = HEURISTICS.len();
    let places = cases.iter().map(|case| match standing(case, at) {
        [ahead, behind] if ahead + 1 + behind == all => format!("{}", ahead + 1),
        [ahead, behind] => format!("{} to {}", ahead + 1, all - behind),
    });
    Claim::new(
        claim,
        [&format!("place {place}"), &format!("places {}", places.collect::<Vec<_>>().join(", "))],
        "that place alone, without and with a fault, on the preset's graph and over 50 others",
        cases.iter().map(|case| standing(case, at) == [place - 1, all - place]),
    )
}

pub(super) fn claims(lab: &Lab) -> Vec<Claim> {
    let cases = |figures: [Figure; 2]| -> Vec<_> {
        let both = |figure| ["no fault", "fault"].map(|label| lab.readings(figure, label));
        figures.iter().flat_map(both).collect()
    };
    let sent = cases(times().map(|figure| figure.plot("submissions")));
    let (times, loads) = (cases(times()), cases(loads()));
    let recovers = [1, 3].into_iter().flat_map(|faulty| {
        let has_resubmitted = beats(&sent[faulty - 1], &sent[faulty]);
        times[faulty].iter().zip(has_resubmitted).map(|(time, has)| has && time.mean().is_finite())
    });
    vec![
        ranking("CCF has the shortest run time (figure 4)", &times, "ccf", 1),
        ranking("MCP comes next (figure 4)", &times, "mcp", 2),
        ranking("ETF is last (figure 4)", &times, "etf", 5),
        ranking("CCF has the lowest processor use (figure 5)", &loads, "ccf", 1),
        Claim::new(
            "Rescheduling recovers from a fault under any heuristic",
            ["all five finish", &format!("in {} s", list(&means(&times[1], 1.0), 1))],
            "each resubmits and finishes every faulty run, on the preset's graph and on 50 others",
            recovers,
        ),
        scaling(lab),
    ]
}

/// The rate of faults alone fixes the submissions per task, so this judges the time that they cost.
fn scaling(lab: &Lab) -> Claim {
    let times = submissions().plot("makespan_s");
    let [faulty, sound] = ["ccf", "ccf, no faults"].map(|label| lab.curve(&times, label));
    let slowdowns: Vec<_> =
        faulty.iter().zip(sound).map(|(faulty, sound)| faulty / sound).collect();
    Claim::new(
        "Rescheduling scales to large graphs (figure 6)",
        ["no figures", &format!("faults multiply the run time by {}", list(&slowdowns, 2))],
        "at 50, 100 and 500 tasks, that factor is at most 10% above the one at 25",
        slowdowns[1..].iter().map(|&slowdown| slowdown <= 1.1 * slowdowns[0]),
    )
}
