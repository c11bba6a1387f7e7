//! The cases on which chunk policies are compared, for the tests and the published table.

use gridsched::PolicyResult;

const HEAD: &str = r#"version = 1
kind = "load-sharing"
platform.lan = { latency = "1ms", bandwidth = "100Mb/s" }
platform.wan = { latency = "30ms", bandwidth = "2Mb/s" }
"#;
const TASKS: f64 = 16384.0;

/// The speeds of a small cluster of unequal nodes.
pub const UNEQUAL: [f64; 12] = [2.0, 2.0, 2.0, 2.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.5, 0.25];
/// Uniform work, and the mild and steep ramps.
pub const SMOOTH: [(&str, f64); 5] = [
    ("uniform", 0.5),
    ("increasing", 0.5),
    ("decreasing", 0.5),
    ("increasing", 1.0),
    ("decreasing", 1.0),
];

/// A scenario without its policies.
#[derive(Debug, Clone)]
pub struct Case {
    text: String,
    times: String,
    /// The makespan if the capacity that was really there had all been used.
    ideal_s: Option<f64>,
}

/// How a policy did.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Score {
    /// The makespan over the ideal.
    pub ratio: f64,
    /// The chunks that the master handed out.
    pub assignments: f64,
}

impl Case {
    fn new(body: String) -> Self {
        Self { text: format!("{HEAD}{body}\n"), times: String::new(), ideal_s: None }
    }

    /// The dissertation's four clusters, of which the last has the part `share` of all speed and
    /// is overrated by 30%: with slower nodes (layout A), and with fewer (layout B).
    pub fn four_clusters(share: f64, (pattern, ramp): (&str, f64)) -> [Self; 2] {
        let (odd, rest) = (64.0 * share, 64.0 * (1.0 - share));
        let slower = [rest / 48.0, rest / 48.0, rest / 48.0, odd / 16.0].map(|speed| (16.0, speed));
        let third = |first: f64| ((rest + first) / 3.0).floor();
        let fewer = [third(2.0), third(1.0), third(0.0), odd].map(|nodes| (nodes, 1.0));
        let runs = if pattern == "random" { 20 } else { 1 };
        [slower, fewer].map(|clusters| {
            let table = |(&(nodes, speed), name)| {
                format!("{{ name = '{name}', nodes = {nodes}, speed = {speed} }}")
            };
            let clusters: Vec<_> = clusters.iter().zip("abcd".chars()).map(table).collect();
            Self::new(format!(
                "runs = {runs}\ngaps.d = 0.3\nplatform.clusters = [{}]\n\
                 workload = {{ tasks = {TASKS}, pattern = '{pattern}', ramp = {ramp} }}",
                clusters.join(", ")
            ))
        })
    }

    /// All ten such platforms, for shares from 1/64 to 1/4.
    pub fn all_four_clusters(pattern: (&str, f64)) -> impl Iterator<Item = Self> {
        (2..=6).flat_map(move |log| Self::four_clusters(1.0 / f64::from(1 << log), pattern))
    }

    /// The run times of a CSV text on one cluster.
    pub fn measured(speeds: &[f64], times: String) -> Self {
        let body = format!("platform.clusters = [{{ speed = {speeds:?} }}]\nworkload.file = 't'");
        Self { times, ..Self::new(body) }
    }

    /// 10,000 tasks that cost next to nothing and then 200 of one second, on 8 equal workers. The
    /// ideal is 25 s.
    pub fn cliff() -> Self {
        let times = format!("seconds\n{}{}", "1e-9\n".repeat(10_000), "1\n".repeat(200));
        Self::measured(&[1.0; 8], times)
    }

    /// One node drops to the part `left` of its speed when the part `when` of the ideal time has
    /// passed. At 0 it dies.
    pub fn setback(speeds: &[f64], tasks: u32, node: usize, when: f64, left: f64) -> Self {
        let total: f64 = speeds.iter().sum();
        let at_s = when * f64::from(tasks) / total;
        let change = match left {
            0.0 => format!("outages = [{{ hosts = ['a-{node}'], from = {at_s} }}]"),
            _ => format!("profiles = [{{ hosts = ['a-{node}'], speed = [[{at_s}, {left}]] }}]"),
        };
        let body = format!(
            "platform.clusters = [{{ name = 'a', speed = {speeds:?} }}]\nplatform.{change}\n\
             workload.tasks = {tasks}"
        );
        let rest_s = (1.0 - when) * f64::from(tasks) / (total - speeds[node] * (1.0 - left));
        Self { ideal_s: Some(at_s + rest_s), ..Self::new(body) }
    }

    /// The same case with one more line.
    #[must_use]
    pub fn with(&self, line: &str) -> Self {
        Self { text: format!("{}{line}\n", self.text), ..self.clone() }
    }

    /// Runs one entry of `policies`, written as in a scenario.
    pub fn score(&self, policy: &str) -> Score {
        let text = format!("policies = [{policy}]\n{}", self.text);
        let report = crate::load(&text, &[], &[("t", &self.times)]).unwrap().run(&|_, _| {});
        let mean = |name| PolicyResult::mean(&report.results[0], name).unwrap_or(f64::INFINITY);
        let ratio = self.ideal_s.map_or(mean("ratio"), |ideal_s| mean("makespan_s") / ideal_s);
        Score { ratio, assignments: mean("assignments") }
    }
}

/// The greatest ratio and the most assignments of a policy over some cases.
pub fn worst(cases: impl IntoIterator<Item = Case>, policy: &str) -> Score {
    let scores = cases.into_iter().map(|case| case.score(policy));
    let worse = |a: Score, b: Score| Score {
        ratio: a.ratio.max(b.ratio),
        assignments: a.assignments.max(b.assignments),
    };
    scores.reduce(worse).expect("there is a case")
}
