//! A batch queue: traces of jobs, `easy`, caps for users, several workflows, and prices.

use std::collections::BTreeMap;
use std::fmt::Write;

use gridsched::Report;
use gridsched::advise::{Advice, Question, advise};
use gridsched::trace::Activity;
use gridsched_tests::{assert_close, load, means};
use proptest::collection::vec;
use proptest::prelude::*;

const QUEUE: &str = r#"
version = 1
kind = "workflow"
policies = ["fcfs", "easy", "first-fit"]
platform.clusters = [{ name = "n", nodes = 1, cores = 4 }]
"#;

const FOUR_JOBS: &str = "; MaxProcs: 4
1 0 0 100 3 -1 -1 3 100 -1 1 1 1 1 1 -1 -1 -1
2 1 99 100 4 -1 -1 4 100 -1 1 2 1 1 1 -1 -1 -1
3 2 198 50 1 -1 -1 1 50 -1 1 1 1 1 1 -1 -1 -1
4 3 197 200 1 -1 -1 1 200 -1 1 1 1 1 1 -1 -1 -1
";

fn run(set: &[&str], files: &[(&str, &str)]) -> Report {
    load(QUEUE, set, files).unwrap().run(&|_, _| {})
}

#[test]
fn a_trace_is_compared_by_its_waits() {
    let report = run(&["workflow.file='jobs.swf'"], &[("jobs.swf", FOUR_JOBS)]);
    // Under `first-fit`, job 4 follows job 3 at 52 s, and keeps job 2 waiting until 252 s.
    let waits = [[0, 99, 198, 197], [0, 99, 0, 197], [0, 251, 0, 49]];
    let want = waits.map(|waits| f64::from(waits.iter().sum::<i32>()) / 4.0);
    assert_eq!((report.headline, means(&report, "mean_wait_s")), ("mean_wait_s", want.to_vec()));
    assert_close(means(&report, "bounded_slowdown")[1], (1.0 + 1.99 + 1.0 + 1.985) / 4.0, 1e-12);
    assert!(
        report.summary[0].starts_with("`easy` has the lowest mean wait"),
        "{:?}",
        report.summary
    );
    assert_eq!(Report::from_json(&gridsched::Source::new("r", report.to_json())).unwrap(), report);
}

#[test]
fn a_trace_gives_requested_times_and_users() {
    // Job 3 asks for 99 s, which would end after the reservation at 100 s.
    let wary = FOUR_JOBS.replace("1 50 -1 1 1", "1 99 -1 1 1");
    let waits = |set: &[&str], swf: &str| means(&run(set, &[("jobs.swf", swf)]), "mean_wait_s")[1];
    assert_eq!(waits(&["workflow.file='jobs.swf'"], &wary), 123.5);
    // Jobs 3 and 4 are of the user of job 1, and follow each other once job 2 has ended.
    let capped = ["workflow.file='jobs.swf'", "engine.max_jobs_per_user=1"];
    assert_eq!(waits(&capped, FOUR_JOBS), (99.0 + 198.0 + 247.0) / 4.0);
}

fn advice(file: &str, text: &str, vary: &[&str], deadline: Option<&str>) -> Advice {
    let mut question = Question::default();
    (question.input, question.deadline) = (file.to_owned(), deadline.map(str::to_owned));
    question.more_vary = vary.iter().map(|&it| it.to_owned()).collect();
    advise(&question, &BTreeMap::from([(file.to_owned(), text.to_owned())]), &|_, _| {}).unwrap()
}

#[test]
fn advice_on_a_trace_is_in_waits() {
    let answer = advice("jobs.swf", FOUR_JOBS, &[], None);
    assert_eq!(
        (answer.metric, &*answer.best.policy, answer.best.estimate.mean),
        ("mean_wait_s", "easy", Some(74.0))
    );
    assert!(
        answer.sentences.iter().any(|it| it.contains("`easy`") && it.contains("slowdown is 1.49"))
    );
    // On 5 cores job 4 fits beside the reservation, and only job 2 waits: 99 s.
    let least =
        advice("jobs.swf", FOUR_JOBS, &["platform.clusters.0.cores=4..12"], Some("30s")).least;
    assert_eq!(least.map(|it| (it.found.value, it.found.mean_s)), Some((5.into(), Some(24.75))));
}

#[test]
fn advice_finds_the_cheapest_mix() {
    let scenario = r#"
        version = 1
        kind = "workflow"
        policies = ["critical-path"]
        platform.clusters = [{ nodes = 1, speed = 2, price = 9 }, { nodes = 1, price = 3.6 }]
        workflow.generate = { shape = "layered", tasks = 12, width = 12, mean_work = 100, spread = 0 }
    "#;
    // In 200 s a fast node does four tasks for 0.5, and a slow one two for 0.2. Slow ones are few.
    let vary = ["platform.clusters.0.nodes=0..3", "platform.clusters.1.nodes=0..5"];
    let found = advice("s.toml", scenario, &vary, Some("200s")).least.unwrap().found;
    assert_eq!(found.value, "1, 4");
    assert_close(found.cost.unwrap(), 0.5 + 4.0 * 0.2, 1e-9);
    let none = advice("s.toml", scenario, &vary, Some("1s"));
    assert!(none.least.is_none() && none.sentences.last().unwrap().starts_with("No mix"));
}

#[test]
fn sacct_gives_the_same_jobs() {
    let sacct = "JobID|User|Submit|Start|End|AllocCPUS|Timelimit|State
1|ann|2026-01-05T10:00:00|2026-01-05T10:00:00|2026-01-05T10:01:40|3|00:01:40|COMPLETED
1.batch||2026-01-05T10:00:00|2026-01-05T10:00:00|2026-01-05T10:01:40|3||COMPLETED
2|bob|2026-01-05T10:00:01|2026-01-05T10:01:40|2026-01-05T10:03:20|4|00:01:40|FAILED
3|ann|2026-01-05T10:00:02|2026-01-05T10:03:20|2026-01-05T10:04:10|1|00:00:50|COMPLETED
4|ann|2026-01-05T10:00:03|2026-01-05T10:03:20|2026-01-05T10:06:40|1|00:03:20|COMPLETED
";
    let report = run(&["workflow.file='jobs.txt'"], &[("jobs.txt", sacct)]);
    assert_eq!(means(&report, "mean_wait_s"), [123.5, 74.0, 75.0]);
}

#[test]
fn several_workflows_share_the_platform() {
    let files =
        "workflow.files=[{file='a.dot', user='ann'}, {file='a.dot', release='1min', user='ann'}]";
    let chain = [("a.dot", "digraph { x [size=100]; y [size=10, release=105]; x -> y }")];
    assert_eq!(means(&run(&[files], &chain), "makespan_s"), [175.0; 3]);
    // One at a time: x, x from 100 s, and then each y.
    let capped = [files, "engine.max_jobs_per_user=1", "faults.forced=[{task='a#2/y', at=0}]"];
    assert_eq!(means(&run(&capped, &chain), "makespan_s"), [220.0; 3]);
}

#[test]
fn nodes_are_paid_for_while_they_are_up() {
    let clusters = "platform.clusters=[{nodes=2, price=0.5}, {name='none', nodes=0, price=9}, {name='late', nodes=1, price=3}]";
    let outages = "platform.outages=[{hosts=['late', 'none'], from=0, until='30min'}]";
    let report = run(&[clusters, outages, "workflow.tasks=[{id='a', work=7200}]"], &[]);
    assert_eq!(means(&report, "cost"), [2.0 * 2.0 * 0.5 + 1.5 * 3.0; 3]);
    let none = load(QUEUE, &["platform.clusters.0.nodes=0", "workflow.tasks=[]"], &[]);
    assert!(none.err().unwrap().message.contains("no hosts"));
}

#[derive(Debug, Clone, Copy)]
struct Job {
    submit: u32,
    run: u32,
    requested: u32,
    cores: u32,
    user: u32,
}

/// Each job's start. It goes from second to second, and looks at every job in the queue. The first
/// that does not fit has a shadow time and extra cores, as in Mu'alem and Feitelson's account of
/// EASY. `passing` is 0 for no backfilling, 1 for EASY, and 2 for no reservation.
fn naive_starts(jobs: &[Job], cores: u32, cap: usize, passing: usize) -> Vec<u32> {
    let mut starts: Vec<Option<u32>> = vec![None; jobs.len()];
    let mut now = 0;
    loop {
        let (mut shadow, before) = (None, starts.clone());
        for (number, job) in jobs.iter().enumerate().filter(|(_, job)| job.submit <= now) {
            let started = starts.iter().zip(jobs).filter_map(|(start, job)| Some(((*start)?, job)));
            let running: Vec<_> = started.filter(|(start, job)| start + job.run > now).collect();
            let is_capped = running.iter().filter(|it| it.1.user == job.user).count() >= cap;
            if starts[number].is_some() || is_capped {
                continue;
            }
            let free_at = |time: u32| {
                let held = running.iter().filter(|(start, job)| start + job.requested > time);
                cores - held.map(|it| it.1.cores).sum::<u32>()
            };
            let fits = job.cores <= free_at(now);
            match &mut shadow {
                None if !fits => {
                    let time = (now..).find(|&time| free_at(time) >= job.cores).unwrap();
                    shadow = Some((time, free_at(time) - job.cores));
                }
                Some(_) if !fits || passing == 0 => {}
                Some((time, extra)) if passing == 1 && now + job.requested > *time => {
                    if job.cores <= *extra {
                        (*extra, starts[number]) = (*extra - job.cores, Some(now));
                    }
                }
                _ => starts[number] = Some(now),
            }
            // A start may bring the user of the first job to the cap, and so end its reservation.
            if starts[number].is_some() && cap < jobs.len() {
                break;
            }
        }
        if let Some(starts) = starts.iter().copied().collect() {
            return starts;
        }
        now += u32::from(starts == before);
    }
}

fn simulated_starts(jobs: &[Job], cores: u32, cap: usize, policy: usize) -> Vec<u32> {
    let mut text = format!("{QUEUE}engine.max_jobs_per_user = {cap}\nworkflow.tasks = [\n");
    for (id, Job { submit, run, requested, cores, user }) in jobs.iter().enumerate() {
        let needs = format!("requested = {requested}, cores = {cores}, user = '{user}'");
        writeln!(text, "{{ id = '{id}', release = {submit}, work = {run}, {needs} }},").unwrap();
    }
    let scenario = load(&(text + "]"), &[&format!("platform.clusters.0.cores={cores}")], &[]);
    let (trace, mut starts) = (scenario.unwrap().trace(policy).unwrap(), vec![0; jobs.len()]);
    for span in trace.spans().filter(|span| span.activity == Activity::Compute) {
        assert_eq!(span.start_s.fract(), 0.0);
        starts[span.label.parse::<usize>().unwrap()] = span.start_s as u32;
    }
    starts
}

#[test]
fn backfilling_looks_at_the_whole_queue() {
    let job = |run, cores| Job { submit: 0, run, requested: run, cores, user: 0 };
    let jobs = [vec![job(10, 3)], vec![job(1, 4); 2000], vec![job(10, 1)]].concat();
    assert_eq!(simulated_starts(&jobs, 4, 9999, 1).last(), Some(&0));
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(200))]

    #[test]
    fn every_wait_is_that_of_a_naive_queue(
        drawn in vec((0..4_u32, 1..15_u32, 0..3_u32, 0..64_u32, 0..3_u32), 1..60),
        (cores, cap, policy) in (1..12_u32, 1..8_usize, 0..5_usize),
    ) {
        let (mut submit, policy) = (0, [0, 1, 1, 1, 2][policy]);
        let jobs: Vec<_> = drawn.into_iter().map(|(gap, run, slack, size, user)| {
            submit += gap;
            Job { submit, run, requested: run + slack * slack * 3, cores: 1 + size * size % 61 % cores, user }
        }).collect();
        let cap = if cap > 3 { 999 } else { cap };
        prop_assert_eq!(simulated_starts(&jobs, cores, cap, policy), naive_starts(&jobs, cores, cap, policy));
    }
}
