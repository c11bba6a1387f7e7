//! Workflows as clusters run them: needs, storage, engine costs, and policies that make no plan.

use std::collections::BTreeMap;
use std::fmt::Write;

use gridsched::kernel::Param;
use gridsched::kernel::dag::{ListHeuristic, Offers};
use gridsched::trace::{Activity, Trace};
use gridsched::{NoFiles, Registry, Scenario, Source};
use gridsched_tests::{load, mean, means};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

const ONE_HOST: &str = r#"
version = 1
kind = "workflow"
policies = ["heft", "best", "fcfs", "critical-path", { name = "critical-path", estimates = false }]
platform.lan = { latency = 0, bandwidth = 100 }
platform.clusters = [{ name = "n", nodes = 1, cores = 4 }]
"#;

fn scenario(tasks: &str, set: &[&str]) -> Scenario {
    load(&format!("{ONE_HOST}workflow.tasks = [{tasks}]"), set, &[]).unwrap()
}

#[track_caller]
fn makespans(tasks: &str, set: &[&str]) -> Vec<f64> {
    means(&scenario(tasks, set).run(&|_, _| {}), "makespan_s")
}

/// Independent tasks t0, t1 and so on, with the same keys.
fn alike(count: usize, keys: &str) -> String {
    (0..count).map(|task| format!("{{ id = 't{task}', {keys} }},")).collect()
}

fn start_of(trace: &Trace, id: &str) -> f64 {
    trace.spans().find(|it| it.label == id && it.activity == Activity::Compute).unwrap().start_s
}

#[test]
fn no_task_starts_before_its_release() {
    let tasks = "{ id = 'late', work = 100, cores = 4, release = '2min' },
        { id = 'early', work = 50, cores = 4 },
        { id = 'child', work = 10, release = 1, inputs = { late = 0 } }";
    assert_eq!(makespans(tasks, &[]), [230.0; 5]);
    let report = scenario(tasks, &[]).run(&|_, _| {});
    assert_eq!(means(&report, "ratio"), [1.0; 5]);

    let text = format!("{ONE_HOST}workflow.file = 'w.dot'");
    let dot = "digraph { a [size=5, release=\"2h\"]; b [size=7] }";
    let scenario = load(&text, &["policies=['etf', 'best', 'fcfs']"], &[("w.dot", dot)]).unwrap();
    assert_eq!(means(&scenario.run(&|_, _| {}), "makespan_s"), [7205.0; 3]);
}

#[test]
fn each_kind_of_need_limits_what_runs_at_once() {
    let has = ["platform.clusters.0.memory='64GB'", "platform.clusters.0.resources={gpu=2}"];
    for (needs, want) in [
        ("cores = 1", 100.0),
        ("cores = 2", 200.0),
        ("cores = 4", 400.0),
        ("memory = '30GB'", 200.0),
        ("memory = '33GB'", 400.0),
        ("resources = { gpu = 1 }", 200.0),
        ("resources = { gpu = 0.5 }", 100.0),
    ] {
        assert_eq!(
            makespans(&alike(4, &format!("work = 100, {needs}")), &has),
            [want; 5],
            "{needs}"
        );
    }
    assert_eq!(makespans(&alike(4, "work = 100, memory = '1TB'"), &[]), [100.0; 5]);
    let by_entry = ["workflow.needs=[{type='t',cores=4},{task='t0',cores=2},{task='t1',cores=2}]"];
    assert_eq!(makespans(&alike(4, "work = 100"), &by_entry), [300.0; 5]);
}

#[test]
fn a_task_is_drawn_and_counted_on_all_its_cores() {
    let scenario = scenario("{ id = 'a', work = 10, cores = 3 }", &[]);
    assert_eq!(means(&scenario.run(&|_, _| {}), "utilization"), [0.75; 5]);
    let trace = scenario.trace(0).unwrap();
    assert!(trace.spans().map(|it| (it.lane, it.label)).eq([(0, "a"), (1, "a"), (2, "a")]));
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let text = format!("{ONE_HOST}workflow.tasks = [{}]", alike(2, "work = 1, cores = 2"));
    for (change, phrase) in [
        ("workflow.tasks.1.cores=5", "task `t1` needs 5 cores, and no host has more than 4"),
        ("workflow.tasks.1.resources={gpu=1}", "task `t1` needs 1 gpu, and no host has any"),
        ("workflow.tasks.1.cores=0", "cannot be 0"),
        ("workflow.tasks.1.resources={gpu=-1}", "cannot be -1"),
        ("workflow.tasks.1.resources={memory=1}", "not a named resource"),
        ("workflow.needs=[{type='align',cores=1}]", "no type `align`"),
        ("policies=['etf']", "`etf` cannot be used"),
        ("policies=['given']", "needs a `file`"),
        ("policies=[{name='fcfs',estimates=false}]", "estimates"),
        ("recovery.copies=2", "2 copies need as many hosts"),
        ("engine.max_jobs=0", "cannot be 0"),
    ] {
        let message = load(&text, &[change], &[]).unwrap_err().to_string();
        assert!(message.contains(phrase), "{change}: {message}");
    }
}

#[test]
fn a_task_waits_for_the_only_host_that_it_fits_on() {
    let set = [
        "platform.clusters=[{nodes=1},{name='big',nodes=1,cores=2}]",
        "platform.outages=[{hosts=['big'],from=0,until=9}]",
    ];
    let report = scenario("{ id = 'a', work = 5, cores = 2 }", &set).run(&|_, _| {});
    assert_eq!(means(&report, "makespan_s"), [14.0; 5]);
    assert_eq!(report.results[0].mean("planned_s"), None);
}

#[test]
fn each_cost_of_the_engine_has_its_effect() {
    let tasks = alike(8, "work = 10");
    assert_eq!(makespans(&tasks, &["engine.task_delay=5"]), [30.0; 5]);
    assert_eq!(makespans(&tasks, &["engine.max_jobs=2"]), [40.0; 5]);
    // The first four start at 1, 2, 3 and 4, and each of the others a second after one has ended.
    assert_eq!(makespans(&tasks, &["engine.submit_time=1"]), [25.0; 5]);
    assert_eq!(makespans(&tasks, &["engine.submit_time=20"]), [170.0; 5]);
}

#[test]
fn files_pass_through_the_storage_as_it_says() {
    // `a` and `b` can only run on the second and the third host.
    let hosts = "platform.clusters=[{nodes=1},{nodes=1,resources={x=1}},{nodes=1,resources={y=1}}]";
    let tasks = "{ id = 'a', work = 1, resources = { x = 1 }, outside_input = 400 },\
        { id = 'b', work = 1, resources = { y = 1 }, inputs = { a = 1000 }, final_output = 200 }";
    for (storage, want) in [
        ("seed=1", 2.0 + 10.0),
        ("storage={bandwidth=200}", 2.0 + 10.0 + 3.0),
        ("storage={bandwidth=200,latency=4}", 2.0 + 10.0 + 3.0 + 8.0),
        ("storage={bandwidth=200,via='shared'}", 2.0 + 13.0),
        ("storage={bandwidth=200,via='submit-host'}", 2.0 + 26.0),
    ] {
        assert_eq!(makespans(tasks, &[hosts, storage]), [want; 5], "{storage}");
    }
    let warnings = scenario(tasks, &[hosts]).run(&|_, _| {}).warnings;
    assert!(warnings.concat().contains("take no time without a [storage]"), "{warnings:?}");
    // Four readers share the bandwidth.
    let readers = alike(4, "work = 1, outside_input = 100");
    assert_eq!(makespans(&readers, &["storage.bandwidth=100"]), [5.0; 5]);
}

#[test]
fn an_output_on_shared_storage_outlives_its_host() {
    let tasks = "{ id = 'a', work = 10 }, { id = 'b', work = 10, inputs = { a = 100 } }";
    let submissions = |via| {
        let set = ["faults.forced=[{task='b',class='physical'}]", "storage.bandwidth=100", via];
        means(&scenario(tasks, &set).run(&|_, _| {}), "submissions")
    };
    assert_eq!(submissions("storage.via='direct'"), [4.0; 5]);
    assert_eq!(submissions("storage.via='shared'"), [3.0; 5]);
}

/// `A` writes a final output of 5 MB, and 10 MB for `B`, which also reads 7 MB from outside.
const RECORDED: &str = r#"{"name": "w", "schemaVersion": "1.5", "workflow": {
  "specification": {
    "tasks": [
      {"name": "A", "id": "A", "parents": [], "children": ["B"], "inputFiles": [], "outputFiles": ["x", "y"]},
      {"name": "B", "id": "B", "parents": ["A"], "children": [], "inputFiles": ["x", "z"], "outputFiles": []}],
    "files": [{"id": "x", "sizeInBytes": 10000000}, {"id": "y", "sizeInBytes": 5000000}, {"id": "z", "sizeInBytes": 7000000}]},
  "execution": {
    "makespanInSeconds": 42, "executedAt": "2024-01-01T00:00:00Z",
    "tasks": [{"id": "A", "runtimeInSeconds": 1, "coreCount": 3}, {"id": "B", "runtimeInSeconds": 1, "coreCount": 3}],
    "machines": [{"nodeName": "small", "cpu": {"coreCount": 2}}, {"nodeName": "big", "cpu": {"coreCount": 3}}]}}}"#;

#[test]
fn a_recorded_run_is_replayed_on_its_own_machines() {
    let text = "version = 1\nkind = 'workflow'\npolicies = ['fcfs']\nstorage.bandwidth = '1MB/s'\n\
        workflow.file = 'run.json'\nplatform.file = 'run.json'";
    let files = [("run.json", RECORDED), ("copy.json", RECORDED)];
    for platform in ["platform.file='run.json'", "platform.file='copy.json'"] {
        let scenario = load(text, &[platform], &files).unwrap();
        let (report, trace) = (scenario.run(&|_, _| {}), scenario.trace(0).unwrap());
        assert_eq!([mean(&report, "makespan_s"), mean(&report, "recorded_s")], [14.0, 42.0]);
        let fetch = trace.spans().find(|span| span.label == "storage → B").unwrap();
        assert_eq!((fetch.start_s, fetch.end_s), (6.0, 13.0));
        assert_eq!(trace.lanes[fetch.lane as usize].name, "big/0");
    }
    let shared = load(text, &["storage.via='shared'"], &files).unwrap().run(&|_, _| {});
    assert_eq!(mean(&shared, "makespan_s"), 1.0 + 15.0 + 17.0 + 1.0);
    let bare = RECORDED.replace("\"machines\"", "\"other\"");
    let message = load(text, &[], &[("run.json", &bare)]).unwrap_err().to_string();
    assert!(message.contains("`run.json` records no machines"), "{message}");
}

#[test]
fn critical_path_goes_first_and_fcfs_does_not() {
    let tasks = alike(4, "work = 10")
        + "{ id = 'a', work = 10 }, { id = 'b', work = 10, inputs = { a = 0 } }";
    assert_eq!(makespans(&tasks, &[])[2..], [30.0, 20.0, 20.0]);
}

#[test]
fn backfilling_takes_only_what_delays_nothing() {
    // `wide` must wait for `first` until 10. `short` fits in that time, and `long` does not.
    let tasks = "{ id = 'first', work = 10, cores = 2 }, { id = 'wide', work = 9, cores = 4 },\
        { id = 'long', work = 15 }, { id = 'short', work = 8 },\
        { id = 'last', work = 50, inputs = { first = 0, wide = 0 } }";
    let scenario = scenario(tasks, &[]);
    let starts =
        |policy| ["wide", "long", "short"].map(|id| start_of(&scenario.trace(policy).unwrap(), id));
    assert_eq!(starts(3), [10.0, 19.0, 0.0]);
    // In strict order, or with no estimates, nothing passes `wide`.
    assert_eq!([starts(2), starts(4)], [[10.0, 19.0, 19.0]; 2]);
}

#[test]
fn copies_of_a_task_go_to_different_hosts() {
    let set = ["platform.clusters=[{speed=[4,1],cores=2}]", "recovery.copies=2"];
    let scenario = scenario("{ id = 'a', work = 8 }", &set);
    for policy in 0..5 {
        let mut hosts: Vec<_> =
            scenario.trace(policy).unwrap().spans().map(|it| it.lane / 2).collect();
        hosts.sort_unstable();
        assert_eq!(hosts, [0, 1], "policy {policy}");
    }
}

#[test]
fn a_given_plan_is_followed() {
    let text = format!("{ONE_HOST}workflow.tasks = [{}]", alike(3, "work = 10"));
    let plan = "id,processor,start_s\nt0,2,20\nt1,2,0\nt2,2,10\n";
    let set = ["policies=[{name='given',file='plan.csv'}]"];
    let trace = load(&text, &set, &[("plan.csv", plan)]).unwrap().trace(0).unwrap();
    let spans = trace.spans().map(|span| (span.label, span.lane, span.start_s));
    assert!(spans.eq([("t1", 2, 0.0), ("t2", 2, 10.0), ("t0", 2, 20.0)]));
}

#[test]
fn an_own_heuristic_comes_through_the_registry() {
    struct RoundRobin(u32);
    impl ListHeuristic for RoundRobin {
        fn choose(&self, offers: &Offers) -> Option<u32> {
            Some(offers.task() % self.0)
        }
    }
    const WIDTH: Param = Param::new("width", "processors to use", 1.0, 1.0, 4.0).whole();
    let registry =
        Registry::new().heuristic("rr", &[WIDTH], |args| RoundRobin(args.value(&WIDTH) as u32));
    let text = format!("{ONE_HOST}workflow.tasks = [{}]", alike(4, "work = 10"));
    let set = ["policies=['rr',{name='rr',width=2}]".to_owned()];
    let report =
        registry.load(&Source::new("s.toml", text), &set, &NoFiles).unwrap().run(&|_, _| {});
    assert_eq!(means(&report, "makespan_s"), [40.0, 20.0]);
}

#[test]
fn best_allows_for_contention() {
    // One task sends 25 MB to each of 200, which takes 2 s a time. One host alone needs 201 s.
    let tasks =
        "{ id = 's', work = 1 },".to_owned() + &alike(200, "work = 1, inputs = { s = '25MB' }");
    let set = [
        "platform={clusters=[{nodes=32}]}",
        "policies=['heft',{name='best',iterations=1000},'critical-path']",
    ];
    let [heft, best, unplanned] = makespans(&tasks, &set)[..] else { panic!() };
    assert!(heft > 350.0 && best <= unplanned.min(201.0), "{heft} {best} {unplanned}");
}

/// Cores, memory and GPUs.
const HOSTS: [[u32; 3]; 4] = [[4, 8, 2], [2, 16, 0], [6, 16, 1], [6, 16, 2]];

/// Each attempt holds `needs` from its first span to its last, on the host of its lanes.
fn check_limits(trace: &Trace, needs: &[[u32; 3]], max_jobs: usize) {
    let mut attempts = BTreeMap::new();
    let mut lanes = Vec::new();
    for span in trace.spans().filter(|it| it.start_s < it.end_s) {
        let (Ok(task), Some(attempt)) = (span.label.parse::<usize>(), span.facts.first()) else {
            continue;
        };
        let host: usize = trace.lanes[span.lane as usize].group[1..].parse().unwrap();
        let time = attempts.entry((host, task, attempt.1 as u32)).or_insert((f64::INFINITY, 0.0));
        *time = (span.start_s.min(time.0), span.end_s.max(time.1));
        lanes.push((span.lane, span.start_s, span.end_s));
    }
    for (&(host, ..), &(now, _)) in &attempts {
        let running: Vec<_> = attempts.iter().filter(|it| it.1.0 <= now && now < it.1.1).collect();
        assert!(running.len() <= max_jobs, "{} jobs at {now}", running.len());
        for kind in 0..3 {
            let used: u32 =
                running.iter().filter(|it| it.0.0 == host).map(|it| needs[it.0.1][kind]).sum();
            assert!(used <= HOSTS[host][kind], "host {host} holds {used} of kind {kind} at {now}");
        }
    }
    lanes.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert!(lanes.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].2 <= pair[1].1));
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(400))]

    #[test]
    fn under_random_needs_and_faults_no_host_is_over_a_limit(
        seed in 0..1000,
        tasks in vec((1..20, [1..=6_u32, 0..=16_u32, 0..=2_u32], vec(0..100_usize, 0..3)), 1..24),
        policy in select(&[
            "'heft'", "'cpop'", "'ccf'", "'hybrid-remapper'", "{name='best',iterations=50}",
            "'fcfs'", "'critical-path'", "{name='critical-path',estimates=false}",
        ][..]),
        classes in subsequence(&["crash", "network", "timing", "response", "omission", "physical", "life-cycle", "byzantine"][..], 1..=4),
        action in select(&["reschedule", "retry", "rescue", "skip"][..]),
        extras in subsequence(&[
            "recovery.copies=2", "recovery.checkpoint={interval=3,pause=0.1,bytes=10}", "recovery.retry_delay=2",
            "monitor.period=3", "workflow.noise=0.5", "platform.failures=[{mtbf=300,mttr=10}]", "engine.max_jobs=3",
            "engine.task_delay=2", "engine.submit_time=0.5", "storage={bandwidth=100,via='shared'}",
        ][..], 0..=5),
    ) {
        let mut listed = String::new();
        for (task, (work, [cores, memory, gpu], parents)) in tasks.iter().enumerate() {
            let mut parents: Vec<_> = parents.iter().filter_map(|it| it.checked_rem(task)).collect();
            parents.sort_unstable();
            parents.dedup();
            let inputs = parents.iter().map(|it| format!("{it}=100")).collect::<Vec<_>>().join(",");
            let needs = format!("cores={cores},memory={memory},resources={{gpu={gpu}}}");
            write!(listed, "{{id='{task}',work={work},{needs},inputs={{{inputs}}}}},").unwrap();
        }
        let hosts = HOSTS.iter().enumerate().map(|(host, [cores, memory, gpu])| {
            format!("{{name='h{host}',nodes=1,speed={},cores={cores},memory={memory},resources={{gpu={gpu}}}}},", 1 + host % 2)
        });
        let set = [
            format!("seed={seed}"),
            format!("policies=[{policy}]"),
            format!("platform.clusters=[{}]", hosts.collect::<String>()),
            format!("faults={{probability=0.15,classes={classes:?},downtime=9,renewal=4}}"),
            format!("recovery={{action='{action}',max_attempts=200}}"),
        ];
        let set: Vec<_> = set.iter().map(String::as_str).chain(extras.iter().copied()).collect();
        let scenario = scenario(&listed, &set);
        let report = scenario.run(&|_, _| {});
        prop_assert_eq!(mean(&report, "tasks_done"), tasks.len() as f64, "{:?}\n{:?}\n{}", report.warnings, set, listed);
        let max_jobs = if extras.contains(&"engine.max_jobs=3") { 3 } else { usize::MAX };
        let needs: Vec<_> = tasks.iter().map(|task| task.1).collect();
        check_limits(&scenario.trace(0).unwrap(), &needs, max_jobs);
    }
}

proptest! {
    #![proptest_config(gridsched_tests::seeded(60))]

    /// `large` has the longest path, and needs a whole host. Small tasks would keep all cores busy
    /// for long after it is ready, and their estimates may be far off.
    #[test]
    fn a_large_task_is_not_starved_by_small_ones(
        seed in 0..1000,
        works in vec(1..10, 150),
        hosts in 1..3,
        noise in select(&[0.0, 0.3, 1.0][..]),
        policy in select(&["'critical-path'", "{name='critical-path',estimates=false}"][..]),
    ) {
        let mut tasks: String = (0..).zip(works).map(|(it, work)| format!("{{id='s{it}',work={work}}},")).collect();
        tasks += "{id='gate',work=5},{id='large',work=50,cores=4,inputs={gate=0}},{id='end',work=1,inputs={large=0}}";
        let set = [
            format!("seed={seed}"),
            format!("policies=[{policy}]"),
            format!("workflow.noise={noise}"),
            format!("platform.clusters.0.nodes={hosts}"),
        ];
        let trace = scenario(&tasks, &set.each_ref().map(String::as_str)).trace(0).unwrap();
        let ready = trace.spans().find(|span| span.label == "gate").unwrap().end_s;
        let large = trace.spans().find(|span| span.label == "large").unwrap();
        // What ran when it became ready was expected to end within 9 s. Only a task that was also
        // expected to end by then may have started on its host since.
        let on_its_host = trace.spans().filter(|it| it.lane / 4 == large.lane / 4 && it.label.starts_with('s'));
        let last_start = on_its_host.map(|it| it.start_s).filter(|&start| start < large.start_s).fold(0.0, f64::max);
        prop_assert!(hosts > 1 || last_start <= ready + 9.0, "{} {}", last_start, ready);
        let longest = trace.spans().filter(|it| it.label.starts_with('s')).map(|it| it.end_s - it.start_s);
        prop_assert!(large.start_s <= ready + 9.0 + longest.fold(0.0, f64::max));
    }
}
