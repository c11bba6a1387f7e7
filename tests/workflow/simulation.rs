//! The `workflow` kind: each fault and each recovery on a case worked by hand, then all at random.

use gridsched::trace::{Activity, Span, Trace};
use gridsched::{NoFiles, Report, Scenario, Source, presets};
use gridsched_tests::assert_close;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

/// On the fast host, `a` runs from 0 to 5 and `b` from 5 to 15. The slow one takes twice as long,
/// and the data between the two tasks needs 1 s to get there.
const CHAIN: &str = r#"
version = 1
kind = "workflow"
policies = ["heft"]
platform.lan = { latency = 0, bandwidth = 100 }
platform.clusters = [{ name = "n", speed = [1, 2] }]
workflow.tasks = [{ id = "a", work = 10 }, { id = "b", work = 20, inputs = { a = 100 } }]
"#;

/// Changes are separated by `;`.
fn load(text: &str, changes: &str) -> Result<Scenario, String> {
    let changes: Vec<_> =
        changes.split_terminator(';').map(|change| change.trim().to_owned()).collect();
    Scenario::load(&Source::new("s.toml", text), &changes, &NoFiles)
        .map_err(|fault| fault.to_string())
}

fn run(text: &str, changes: &str) -> Report {
    load(text, changes).unwrap().run(&|_, _| {})
}

fn preset(name: &str) -> &'static str {
    presets().find(|preset| preset.name == name).unwrap().text
}

fn metrics<const N: usize>(report: &Report, names: [&str; N]) -> [f64; N] {
    names
        .map(|name| report.results[0].mean(name).unwrap_or_else(|| panic!("{:?}", report.warnings)))
}

/// Checks makespan, submissions and wasted work when `b` meets the `fault`.
#[track_caller]
fn assert_chain(fault: &str, changes: &str, want: [f64; 3]) {
    let report = run(CHAIN, &format!("faults.forced=[{{ task = 'b', {fault} }}];{changes}"));
    let got = metrics(&report, ["makespan_s", "submissions", "wasted_work"]);
    assert!(
        got.iter().zip(want).all(|(got, want)| (got - want).abs() < 1e-9),
        "{got:?}, not {want:?}"
    );
}

#[test]
fn without_noise_or_contention_every_plan_comes_true() {
    let names = "['hlfet','mcp','etf','dls','heft','cpop','peft','ccf','hybrid-remapper']";
    let report = run(preset("workflow-classic"), &format!("faults=;policies={names}"));
    for (result, want) in report.results.iter().zip([79, 86, 99, 91, 80, 86, 85, 80, 81]) {
        assert_eq!([result.mean("makespan_s"), result.mean("planned_s")], [Some(want.into()); 2]);
    }
}

#[test]
fn the_classic_fault_is_mended_at_the_next_poll() {
    let scenario = load(preset("workflow-classic"), "policies=['heft']").unwrap();
    let report = scenario.run(&|_, _| {});
    assert_eq!(metrics(&report, ["makespan_s", "submissions", "wasted_work"]), [86.0, 11.0, 4.0]);
    let trace = scenario.trace(0).unwrap();
    let spans =
        |id| trace.spans().filter(move |s| s.label == id).map(|s| (s.activity, s.lane, s.start_s));
    assert!(spans("t6").eq([(Activity::Lost, 1, 26.0), (Activity::Compute, 1, 32.0)]));
    assert!(
        spans("t8")
            .chain(spans("t10"))
            .eq([(Activity::Compute, 0, 63.0), (Activity::Compute, 1, 79.0)])
    );
    let in_error = trace.charts[0].series.iter().find(|series| series.name == "error").unwrap();
    assert_eq!(
        (&in_error.x[..], &in_error.y[..]),
        (&[0.0, 30.0, 32.0, 86.0][..], &[0.0, 1.0, 0.0, 0.0][..])
    );
}

fn history(trace: &Trace, task: usize) -> String {
    let changes = trace.graph.as_ref().unwrap().history[task].iter();
    let words = changes.map(|c| format!("{} {} {}", c.time_s, c.state, c.cause.unwrap_or("")));
    words.map(|text| text.trim().to_owned()).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_trace_tells_what_the_planner_knew() {
    let trace = load(preset("workflow-classic"), "policies=['heft']").unwrap().trace(0).unwrap();
    let graph = trace.graph.as_ref().unwrap();
    assert_eq!(graph.critical_path, [0, 1, 8, 9]);
    assert_eq!(graph.rescheduled, [5, 7, 9]);
    assert_eq!(
        history(&trace, 5),
        "0 submitted, 26 running, 30 error crash, 32 submitted, 32 running, 48 finished"
    );
    let decisions = graph.decisions[5].iter().map(|d| (d.time_s, d.reason, d.lane));
    assert!(decisions.eq([(0.0, "plan", 1), (32.0, "reschedule", 1)]));

    // Task 1 ends at 9 and sends 14 bytes. The paper gives task 6 the rank 63.333.
    let facts = trace.spans().filter(|span| span.label == "t6").last().unwrap().facts;
    let want = [
        ("attempt", 2.0),
        ("decided_at_s", 32.0),
        ("planned_start_s", 32.0),
        ("planned_end_s", 48.0),
        ("inputs_expected_s", 23.0),
        ("estimated_s", 16.0),
        ("fastest_estimated_s", 9.0),
        ("bottom_level_s", 63.333),
        ("usable_processors", 3.0),
    ];
    assert_eq!((facts.len(), &facts[2..]), (want.len(), &graph.decisions[5][1].facts[..]));
    for (got, want) in facts.iter().zip(want) {
        assert_eq!(got.0, want.0);
        assert_close(got.1, want.1, 1e-5);
    }
}

#[test]
fn the_history_shows_what_spans_cannot() {
    let history = |changes, task| history(&load(CHAIN, changes).unwrap().trace(0).unwrap(), task);
    assert_eq!(
        history("faults.forced=[{task='b',class='physical'}]", 0),
        "0 submitted, 0 running, 5 finished, 10 submitted rewound, 10 running, 20 finished"
    );
    assert_eq!(
        history("faults.forced=[{task='b'}];recovery.action='skip';monitor.period=4", 1),
        "0 submitted, 5 running, 10 error crash, 12 finished skipped"
    );
    assert_eq!(
        history("faults.forced=[{task='a',class='byzantine'}];recovery.checkpoint={interval=2}", 1),
        "0 submitted, 5 running, 15 finished tainted"
    );
}

#[test]
fn transfers_that_share_a_link_delay_the_plan() {
    // Two 1 s transfers leave the first host together.
    let fork = "platform.clusters.0.speed=[1,1,1];workflow.tasks=[{id='a',work=1},{id='b',work=9,inputs={a=100}},\
        {id='c',work=9,inputs={a=100}},{id='d',work=9,inputs={a=100}}]";
    assert_eq!(metrics(&run(CHAIN, fork), ["planned_s", "makespan_s"]), [11.0, 12.0]);
    let [utilization] =
        metrics(&run(CHAIN, &format!("{fork};platform.contention=false")), ["utilization"]);
    assert_close(utilization, 28.0 / 33.0, 1e-12);
}

#[test]
fn noise_has_the_stated_mean_and_deviation() {
    let report = run(CHAIN, "runs=4000;workflow.noise=0.3;workflow.tasks=[{id='a',work=20}]");
    let makespan = report.results[0].metric("makespan_s").unwrap();
    assert_close(makespan.mean.unwrap(), 10.0, 0.02);
    assert_close(makespan.ci95.unwrap() * 4000.0_f64.sqrt() / 1.96, 3.0, 0.06);
}

#[test]
fn dynamic_heuristics_follow_actual_times() {
    // `d` is planned to follow `x` on the second host, which proves ten times slower than thought.
    let changes = "platform.clusters.0.speed=[1,1];platform.profiles=[{hosts=['n-1'],speed=[[0,0.1]]}];\
        workflow.tasks=[{id='a',work=9},{id='x',work=3},{id='b',work=1,inputs={a=0}},\
        {id='c',work=1,inputs={b=0}},{id='d',work=1,inputs={b=0}}]";
    let makespan =
        |name| metrics(&run(CHAIN, &format!("{changes};policies=['{name}']")), ["makespan_s"])[0];
    assert_eq!(["heft", "ccf", "hybrid-remapper"].map(makespan), [40.0, 30.0, 30.0]);
}

#[test]
fn each_class_of_error_has_its_effect() {
    assert_chain("class = 'crash'", "", [20.0, 3.0, 10.0]);
    assert_chain("class = 'crash'", "monitor.period=4", [22.0, 3.0, 10.0]);
    assert_chain("class = 'response'", "", [25.0, 3.0, 20.0]);
    assert_chain("class = 'timing'", "", [45.0, 3.0, 60.0]);
    assert_chain("class = 'timing', times_out = false", "monitor.period=4", [18.0, 3.0, 0.0]);
    assert_chain("class = 'omission'", "", [45.0, 3.0, 20.0]);
    assert_chain(
        "class = 'omission', times_out = false",
        "faults.notice_delay=7",
        [22.0, 2.0, 0.0],
    );
    // The output of `a` is lost too, so both run again on the slow host.
    assert_chain("class = 'physical'", "", [40.0, 4.0, 20.0]);
    // The output survives: it is sent on, unless the service is back soon enough to wait.
    assert_chain("class = 'life-cycle'", "", [31.0, 3.0, 10.0]);
    assert_chain("class = 'life-cycle'", "faults.renewal=3", [23.0, 3.0, 10.0]);
    assert_chain("class = 'interaction'", "", [26.0, 3.0, 0.0]);
    // Here `a` and `b` suit different hosts, and the 1 s transfer is made twice.
    let apart = "workflow.tasks=[{id='a',seconds=[5,50]},{id='b',seconds=[50,10],inputs={a=100}}]";
    assert_chain("class = 'network'", apart, [17.0, 3.0, 0.0]);
    assert_chain("class = 'network'", "", [15.0, 2.0, 0.0]);
}

#[test]
fn a_wrong_result_taints_descendants_unless_copies_vote() {
    let fault = "faults.forced=[{task='a',class='byzantine'}];platform.clusters.0.speed=[2,2,2]";
    assert_eq!(metrics(&run(CHAIN, fault), ["tainted", "errors"]), [2.0, 0.0]);
    // The result of `a` goes to both other hosts over one link, which takes 2 s.
    let voting = run(CHAIN, &format!("{fault};recovery={{copies=3,vote=true}}"));
    assert_eq!(metrics(&voting, ["tainted", "errors", "makespan_s"]), [0.0, 1.0, 17.0]);
}

#[test]
fn each_way_to_recover_has_its_cost() {
    assert_chain("attempts = 2", "recovery={action='retry',retry_delay=3}", [31.0, 4.0, 20.0]);
    // A retry waits for its own host, which is back at 70 and must redo `a` first.
    assert_chain("class = 'physical'", "recovery.action='retry'", [85.0, 4.0, 20.0]);
    assert_chain("at = 0.5", "recovery.action='alternate'", [31.0, 3.0, 10.0]);
    // `a` saves once and ends at 6. `b` saves at 11, errs at 12, fetches for 2 s, has 6 s left, and saves again.
    assert_chain(
        "at = 0.5",
        "recovery.checkpoint={interval=4,pause=1,bytes=200}",
        [21.0, 3.0, 2.0],
    );
    // The copy of `a` is cancelled at 5, and the copy of `b` runs from 6 to 26.
    assert_chain("at = 0.5", "recovery.copies=2", [26.0, 4.0, 15.0]);
    // The fast half ends at 20 despite its fault, when the slow half has done 20.
    assert_chain("at = 0.5", "recovery.redundancy=2", [20.0, 5.0, 30.0]);
    assert_chain("attempts = 9", "recovery={redundancy=2,action='abort'}", [30.0, 4.0, 20.0]);
    assert_chain("at = 0.5", "recovery.rules=[{task='b',action='skip'}]", [10.0, 2.0, 10.0]);
    assert_chain(
        "attempts = 9",
        "recovery.rules=[{class='crash',action='substitute',work=2}]",
        [11.0, 3.0, 10.0],
    );
    assert_chain(
        "at = 0.5",
        "recovery.rules=[{task='a',action='abort'},{class='timing',action='skip'}]",
        [20.0, 3.0, 10.0],
    );
    // An unrelated task keeps the slow host busy until 14, and a rescue waits for it.
    let third =
        "workflow.tasks=[{id='a',work=10},{id='b',work=20,inputs={a=100}},{id='c',work=14}]";
    assert_chain("at = 0.5", &format!("{third};recovery.action='rescue'"), [24.0, 4.0, 10.0]);
}

#[test]
fn a_retry_does_not_wait_for_the_rest_of_its_queue() {
    let changes = "platform.clusters.0.speed=[1];workflow.tasks=[{id='a',work=10},{id='b',work=8},{id='c',work=6}];\
        faults.forced=[{task='a'}];recovery.action='retry';monitor.period=1";
    let trace = load(CHAIN, changes).unwrap().trace(0).unwrap();
    // `b` takes the processor before the monitor has seen the error.
    let starts = trace.spans().map(|span| (span.label, span.start_s));
    assert!(starts.eq([("a", 0.0), ("b", 5.0), ("a", 13.0), ("c", 23.0)]));
}

#[test]
fn a_task_that_has_succeeded_has_not_failed_on_every_processor() {
    // `a` crashes on the fast host, and ends on the slow one at 14. That loses its output, and it
    // crashes there too at 21. From the poll at 22 both tasks run on the fast host.
    let changes = "recovery.action='alternate';monitor.period=2;platform.outages=[{hosts=['n-0'],from=14.5,until=15}];\
        faults.forced=[{task='a'},{task='a',class='byzantine'},{task='a'}]";
    assert_eq!(metrics(&run(CHAIN, changes), ["makespan_s", "errors"]), [37.0, 2.0]);
}

#[test]
fn a_run_that_cannot_finish_says_why() {
    for (changes, reason) in [
        ("faults.probability=1", "2 of 2 tasks are unfinished: task `a` used up its 10 attempts"),
        (
            "faults.probability=1;recovery.action='alternate'",
            "task `a` has failed on every processor",
        ),
        ("faults.probability=1;recovery.action='abort'", "the action is `abort`"),
        ("platform.outages=[{from=7}]", "waits for a host that does not come back"),
        ("platform.outages=[{from=0}]", "task `a` waits for a host that does not come back"),
        (
            "platform.outages=[{hosts=['n-1'],from=7}];recovery.rewind=false",
            "the output of task `a` was lost",
        ),
        (
            "platform.outages=[{links=['*'],from=0}];faults.forced=[{task='b',class='interaction'}]",
            "task `b` is held up by a link",
        ),
        ("platform.failures=[{mtbf=0.01,mttr=0.01}]", "unfinished"),
    ] {
        let report = run(CHAIN, changes);
        assert!(report.warnings.concat().contains(reason), "{changes}: {:?}", report.warnings);
        assert_eq!(report.results[0].mean("makespan_s"), None);
    }
    assert_eq!(
        metrics(
            &run(CHAIN, "platform.outages=[{from=0,until=3},{hosts=['n-0'],from=0}]"),
            ["makespan_s"]
        ),
        [18.0]
    );
    assert_eq!(metrics(&run(CHAIN, "workflow.tasks=[]"), ["makespan_s", "ratio"]), [0.0, 1.0]);
}

#[test]
fn no_more_tasks_are_in_error_than_allowed() {
    let changes = "policies=['heft'];workflow.generate.tasks=100;faults.probability=0.6;monitor.period=60;recovery.max_attempts=99";
    let trace = load(preset("workflow-large"), changes).unwrap().trace(0).unwrap();
    let in_error = trace.charts[0].series.iter().find(|series| series.name == "error").unwrap();
    assert_eq!(in_error.y.iter().copied().fold(0.0, f64::max), 5.0);
}

#[test]
fn bad_scenarios_are_refused() {
    for (changes, phrase) in [
        ("workflow.generate={}", "exactly one of"),
        ("workflow.tasks.0.inputs={b=1}", "cycle: a -> b -> a"),
        ("workflow.tasks.1.inputs={aa=1}", "unknown parent `aa`"),
        ("workflow.tasks.1.id='a'", "is repeated"),
        ("workflow.tasks.1.work=", "no usable run time"),
        ("faults.forced=[{task='c'}]", "no task `c`"),
        ("faults.classes=['lifecycle']", "did you mean `life-cycle`"),
        ("recovery.copies=3", "3 copies need as many processors"),
        ("recovery.vote=true", "one copy cannot vote"),
        ("recovery.rules=[{action='substitute'}]", "go together"),
        ("policies=[{name='heft',recovery={max_attempts=0}}]", "cannot be 0"),
        ("workflow={generate={shape='montage',tasks=5}}", "from 11 to"),
    ] {
        let message = load(CHAIN, changes).unwrap_err();
        assert!(message.contains(phrase), "{changes}: {message}");
    }
}

#[test]
fn every_preset_finishes() {
    for preset in presets().filter(|preset| preset.name.starts_with("workflow")) {
        assert_eq!(run(preset.text, "runs=1").warnings, [""; 0], "{}", preset.name);
    }
}

/// No processor does two things at once, and no attempt starts before a run of each parent has ended.
fn check_order(trace: &Trace) {
    let graph = trace.graph.as_ref().unwrap();
    let is_attempt = |span: &Span| !matches!(span.activity, Activity::Transfer | Activity::Down);
    let mut spans: Vec<_> = trace.spans().filter(is_attempt).collect();
    for &(parent, child) in &graph.edges {
        let of =
            |task: u32| spans.iter().filter(move |span| span.label == graph.tasks[task as usize]);
        let first_end = of(parent).map(|span| span.end_s).fold(f64::INFINITY, f64::min);
        // A network error strikes a task that has not started, and leaves a span of no length.
        assert!(
            of(child).all(|span| span.start_s >= first_end || span.start_s == span.end_s),
            "{parent} -> {child}"
        );
    }
    spans.retain(|span| span.start_s < span.end_s);
    spans.sort_by(|a, b| a.lane.cmp(&b.lane).then(a.start_s.total_cmp(&b.start_s)));
    assert!(
        spans
            .windows(2)
            .all(|pair| pair[0].lane != pair[1].lane || pair[0].end_s <= pair[1].start_s)
    );
}

/// With no output ever lost, the result that a task used is the one that the trace shows as used.
fn check_inputs_were_good(trace: &Trace) {
    let graph = trace.graph.as_ref().unwrap();
    let of = |task: u32| trace.spans().filter(move |span| span.label == graph.tasks[task as usize]);
    for &(parent, child) in &graph.edges {
        let made =
            of(parent).filter(|span| span.activity == Activity::Compute).map(|span| span.end_s);
        let made = made.reduce(f64::max).unwrap();
        assert!(of(child).all(|span| span.start_s >= made || span.start_s == span.end_s));
    }
}

/// A task starts only once each parent has finished, and its record is in order.
fn check_history(trace: &Trace, is_planned: bool) {
    let graph = trace.graph.as_ref().unwrap();
    let first = |task: u32, state| {
        let mut changes = graph.history[task as usize].iter();
        changes.find(|change| change.state == state).map_or(f64::INFINITY, |change| change.time_s)
    };
    for &(parent, child) in &graph.edges {
        assert!(first(parent, "finished") <= first(child, "running"), "{parent} -> {child}");
    }
    for (history, decisions) in graph.history.iter().zip(&graph.decisions) {
        assert!(history.is_sorted_by_key(|change| change.time_s));
        assert!(history.windows(2).all(|pair| pair[0].state != pair[1].state));
        assert!(history.iter().all(|change| change.state != "error" || change.cause.is_some()));
        assert!(decisions.is_sorted_by_key(|decision| decision.time_s));
        assert!(!is_planned || (decisions[0].reason, decisions[0].time_s) == ("plan", 0.0));
    }
}

const CLASSES: [&str; 9] = [
    "crash",
    "network",
    "timing",
    "response",
    "omission",
    "physical",
    "life-cycle",
    "interaction",
    "byzantine",
];

proptest! {
    #![proptest_config(gridsched_tests::seeded(600))]

    #[test]
    fn under_random_faults_work_stays_in_order_and_gets_done(
        seed in 0..1000,
        policy in select(&["heft", "cpop", "peft", "mcp", "etf", "ccf", "hybrid-remapper", "sufferage", "olb", "fcfs", "critical-path"][..]),
        shape in select(&["layered", "fork-join", "montage"][..]),
        classes in subsequence(&CLASSES[..], 1..=9),
        action in select(&["reschedule", "retry", "alternate", "rescue"][..]),
        scope in select(&["task", "descendants", "unfinished"][..]),
        extras in subsequence(&[
            "recovery.copies=2", "recovery.copies=3;recovery.vote=true", "recovery.redundancy=2",
            "recovery.checkpoint={interval=3,pause=0.1,bytes=1e5}", "recovery.retry_delay=2", "monitor.period=3",
            "workflow.noise=0.3", "workflow.generate.mean_bytes=0", "workflow.generate.mean_work=0",
            "platform.failures=[{mtbf=150,mttr=10}]",
        ][..], 0..=6),
    ) {
        let is_planned = !["fcfs", "critical-path"].contains(&policy);
        // Without a plan, each copy needs a host of its own.
        let mut extras = extras;
        if !is_planned && extras.iter().any(|it| it.contains("vote")) {
            extras.retain(|it| !it.contains("redundancy"));
        }
        let changes = format!(
            "seed={seed};policies=['{policy}'];platform.lan.bandwidth=1e6;\
            platform.clusters=[{{name='n',speed=[1,2,1,3],cores=2}}];workflow={{generate={{shape='{shape}',tasks=24}}}};\
            faults={{probability=0.2,classes={classes:?},downtime=9,renewal=4}};\
            recovery={{action='{action}',scope='{scope}',max_attempts=200}};{}", extras.join(";"));
        let scenario = load(CHAIN, &changes).unwrap();
        let (report, trace) = (scenario.run(&|_, _| {}), scenario.trace(0).unwrap());
        check_order(&trace);
        check_history(&trace, is_planned);
        if let [warning] = &report.warnings[..] {
            // Six copies of each task on four hosts take them down faster than results can be used.
            let is_overrun = ["physical", "vote", "redundancy"].iter().all(|it| changes.contains(it));
            let is_hopeless = warning.contains("on every processor")
                || (is_overrun && warning.contains("attempts"))
                || (action == "retry" && warning.contains("the last with the class `interaction`"));
            prop_assert!(is_hopeless, "{}\n{}", warning, changes);
        } else if !changes.contains("physical") && !changes.contains("mtbf") && !changes.contains("redundancy") {
            check_inputs_were_good(&trace);
        }
    }
}
