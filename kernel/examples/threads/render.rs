//! The work: rows of a Mandelbrot image, on threads that are throttled to unequal speeds.

use std::time::{Duration, Instant};

pub(crate) const ROWS: u64 = 1200;
const COLUMNS: u32 = 120;
const DEPTH: u64 = 1000;

/// Iterations a second that each thread is held to. A core does some hundreds of millions.
pub(crate) const SPEEDS: [f64; 4] = [16e6, 8e6, 4e6, 2e6];

/// The iterations that a row takes: a few hundred at the edges, and 90,000 in the middle.
pub(crate) fn row(row: u64) -> u64 {
    let im = 2.4 * row as f64 / ROWS as f64 - 1.2;
    let escape = |column| {
        let (re, mut x, mut y) = (3.0 * f64::from(column) / f64::from(COLUMNS) - 2.2, 0.0, 0.0);
        let escapes = |_: &u64| {
            (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
            x * x + y * y > 4.0
        };
        (1..DEPTH).find(escapes).unwrap_or(DEPTH)
    };
    (0..COLUMNS).map(escape).sum()
}

/// Makes a thread as slow as a lesser core, by sleeping.
pub(crate) struct Throttle {
    speed: f64,
    busy_until: Instant,
}

impl Throttle {
    pub(crate) fn new(speed: f64) -> Self {
        Self { speed, busy_until: Instant::now() }
    }

    /// Computes a row at this thread's speed.
    pub(crate) fn row(&mut self, number: u64) -> u64 {
        // Oversleeping is made up for, but time spent idle is not saved up.
        let start = self.busy_until.max(Instant::now() - Duration::from_millis(20));
        let iterations = row(number);
        self.busy_until = start + Duration::from_secs_f64(iterations as f64 / self.speed);
        std::thread::sleep(self.busy_until.saturating_duration_since(Instant::now()));
        iterations
    }
}

/// A worker for each speed, which computes the row that it is given.
pub(crate) fn workers() -> [impl FnMut(u64) -> u64 + Send + 'static; SPEEDS.len()] {
    SPEEDS.map(Throttle::new).map(|mut throttle| move |row| throttle.row(row))
}
