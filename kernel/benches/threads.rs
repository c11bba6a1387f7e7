//! Uneven rows on unequal threads: the kernel's policies beside static splitting and rayon.

#[path = "../examples/threads/render.rs"]
mod render;
#[path = "../examples/threads/share.rs"]
mod share;

use std::sync::Mutex;
use std::time::Instant;

use gridsched_kernel::chunk::registry;
use rayon::prelude::*;
use render::{ROWS, SPEEDS, Throttle};

const RUNS: usize = 5;

/// The sum over rows, in jobs of at most `longest` rows.
fn with_rayon(longest: usize) -> u64 {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(SPEEDS.len()).build().unwrap();
    let throttles = SPEEDS.map(|speed| Mutex::new(Throttle::new(speed)));
    let row =
        |row| throttles[rayon::current_thread_index().unwrap()].lock().unwrap().row(row as u64);
    pool.install(|| (0..ROWS as usize).into_par_iter().with_max_len(longest).map(row).sum())
}

fn main() {
    let serial: u64 = (0..ROWS).map(render::row).sum();
    let ideal_s = serial as f64 / SPEEDS.iter().sum::<f64>();
    let report = |name: &str, run: &dyn Fn() -> (u64, Option<u64>)| {
        let mut runs = [(); RUNS].map(|()| {
            let start = Instant::now();
            let (iterations, chunks) = run();
            assert_eq!(iterations, serial);
            (start.elapsed(), chunks)
        });
        runs.sort();
        let (time, chunks) = runs[RUNS / 2];
        let chunks = chunks.map_or(String::new(), |chunks| chunks.to_string());
        println!("| {name} | {:.2} | {chunks} |", time.as_secs_f64() / ideal_s);
    };
    println!("Perfect balance takes {ideal_s:.2} s.\n\n| Method | Ratio | Chunks |\n|---|---|---|");
    for name in ["finish-time", "static", "gss", "fac2", "ss"] {
        let policy = registry::find(name).unwrap().build(&[]).unwrap();
        let run = || {
            share::sum(policy, ROWS, render::workers())
                .map(|(sum, chunks)| (sum, Some(chunks)))
                .unwrap()
        };
        report(&format!("`{name}`"), &run);
    }
    report("rayon", &|| (with_rayon(usize::MAX), None));
    report("rayon, `with_max_len(1)`", &|| (with_rayon(1), Some(ROWS)));
}
