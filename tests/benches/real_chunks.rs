//! `finish-time` on real threads and processes, beside what the simulator predicts.
//!
//! The drivers are those of the examples. Tasks sleep, so eight workers need no eight cores.

#[path = "../../kernel/examples/processes/master.rs"]
mod master;
#[path = "../../kernel/examples/threads/share.rs"]
mod share;
#[path = "../../kernel/examples/processes/wire.rs"]
mod wire;
#[path = "../../kernel/examples/processes/worker.rs"]
mod worker;

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gridsched_kernel::chunk::policies::FinishTime;

const WORKERS: usize = 8;
const CASES: [&str; 4] = ["Slow tests together", "A heavy tail", "Tiny tasks", "A stalled worker"];
/// In the last case, the last worker stops for good after this long.
const STALL_S: f64 = 1.0;
/// A sleep overruns by about this much, so shorter tasks sleep together.
const SHORTEST_SLEEP_S: f64 = 0.002;

fn times(case: usize) -> Vec<f64> {
    let spread = |task: u32| (f64::from(task + 1) * 0.618_033_988_749_895).fract();
    match case {
        0 => [vec![0.002; 600], vec![0.25; 96], vec![0.002; 600]].concat(),
        1 => (0..2000).map(|task| (0.003 * libm::pow(spread(task), -1.0 / 1.2)).min(1.0)).collect(),
        2 => vec![1e-4; 200_000],
        _ => vec![0.01; 2000],
    }
}

/// A worker's task, which makes up for oversleeping.
fn sleeper(case: usize, worker: usize) -> impl FnMut(u64) -> u64 + Send + 'static {
    let (times, mut owed_s, mut began) = (times(case), 0.0, None);
    move |task| {
        let age_s = began.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
        let stalls = case == 3 && worker == WORKERS - 1 && age_s > STALL_S;
        owed_s += if stalls { 1e6 } else { times[task as usize] };
        if owed_s >= SHORTEST_SLEEP_S {
            let start = Instant::now();
            std::thread::sleep(Duration::from_secs_f64(owed_s));
            owed_s -= start.elapsed().as_secs_f64();
        }
        1
    }
}

fn predicted_s(case: usize) -> f64 {
    let text = format!(
        "version = 1\nkind = 'load-sharing'\npolicies = ['finish-time']\n\
         platform.lan = {{ latency = '50us', bandwidth = '1GB/s' }}\n\
         platform.clusters = [{{ name = 'a', nodes = {} }}]\n\
         dispatch.coordinator_computes = false\nworkload = {{ file = 't', bytes_per_task = 0 }}",
        WORKERS + 1
    );
    let stall = format!("platform.profiles=[{{hosts=['a-{WORKERS}'], speed=[[{STALL_S}, 0]]}}]");
    let file = times(case)
        .iter()
        .fold(String::from("seconds\n"), |file, time| file + &format!("{time}\n"));
    let scenario =
        gridsched_tests::load(&text, &[stall.as_str()][..usize::from(case == 3)], &[("t", &file)]);
    gridsched_tests::mean(&scenario.unwrap().run(&|_, _| {}), "makespan_s")
}

fn on_threads_s(case: usize) -> f64 {
    let workers: Vec<_> = (0..WORKERS).map(|worker| sleeper(case, worker)).collect();
    let (tasks, start) = (times(case).len() as u64, Instant::now());
    assert_eq!(share::sum(FinishTime::default(), tasks, workers).unwrap().0, tasks);
    start.elapsed().as_secs_f64()
}

fn on_processes_s(case: usize) -> f64 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let spawn = |worker: usize| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["work", &address, &case.to_string(), &worker.to_string()]);
        command.stdout(Stdio::null()).spawn().unwrap()
    };
    let children: Vec<_> = (0..WORKERS).map(spawn).collect();
    let (tasks, start) = (times(case).len() as u64, Instant::now());
    assert_eq!(master::run(listener, tasks).unwrap(), u128::from(tasks));
    let seconds = start.elapsed().as_secs_f64();
    for mut child in children {
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    seconds
}

fn main() {
    if let [role, address, case, worker] = &std::env::args().skip(1).collect::<Vec<_>>()[..]
        && role == "work"
    {
        return worker::run(address, sleeper(case.parse().unwrap(), worker.parse().unwrap()))
            .unwrap();
    }
    let row = |(case, name)| {
        let predicted_s = predicted_s(case);
        let [threads, processes] =
            [on_threads_s, on_processes_s].map(|run| run(case) / predicted_s);
        format!("| {name} | {predicted_s:.2} s | {threads:.2} | {processes:.2} |\n")
    };
    let rows: String = CASES.into_iter().enumerate().map(row).collect();
    print!("| Case | Predicted | Threads | Processes |\n|---|---|---|---|\n{rows}");
}
