//! Fixed work that starts again from nothing after each failure.
//!
//! A copy is done when its node has first been up for `w` seconds in a row. With `ν = λ + μ`,
//! `B = λμ / (s (s + ν))` and `z = exp(-(λ + s) w)`, summing over the number of failures gives the
//! Laplace transform of the chance of being done:
//!
//! ```text
//! (z / s) (1 + B) / (1 + B z)  =  Σ (-1)^k z^(k+1) (B^k + B^(k+1)) / s
//! ```
//!
//! Term `k` is 0 before the time `(k + 1) w`, so the sum is finite. If the node starts down,
//! `μ / (s + ν)` takes the place of the first 1.

use super::chance::Chance;
use super::law::first_time;

/// After this many run times only the slowest pole is left: the others are below 1e-14.
const EXACT_RUNS: u32 = 12;

pub(super) struct Restarts {
    pub(super) work_s: f64,
    pub(super) failure_rate: f64,
    pub(super) repair_rate: f64,
    pub(super) chance_to_start_down: f64,
}

impl Restarts {
    pub(super) fn done_by(&self, time_s: f64) -> Chance {
        let exact_until = f64::from(EXACT_RUNS) * self.work_s;
        if time_s <= exact_until {
            return Chance::of_hit(self.series(time_s));
        }
        let log_miss = Chance::of_hit(self.series(exact_until)).log_all_miss(1.0);
        Chance::of_log_miss(log_miss - self.decay_rate() * (time_s.min(f64::MAX) - exact_until))
    }

    fn series(&self, time: f64) -> f64 {
        let Self { work_s, failure_rate, repair_rate, chance_to_start_down: down } = *self;
        let nu = failure_rate + repair_rate;
        let (availability, clean_run) = (repair_rate / nu, libm::exp(-failure_rate * work_s));
        let mut sum = 0.0;
        for k in 0..EXACT_RUNS {
            let x = time - f64::from(k + 1) * work_s;
            if x < 0.0 {
                break;
            }
            let failures = failure_rate * availability * x;
            let weight = (1..=k).fold(clean_run, |it, j| -it * clean_run * failures / f64::from(j));
            let moment = |power, shape| gamma_moment(power, shape, nu * x);
            let mut term = (1.0 - down) * moment(k, k);
            if down > 0.0 {
                term += down * availability * moment(k, k + 1);
            }
            sum += weight * (term + failures / f64::from(k + 1) * moment(k + 1, k + 1));
        }
        sum
    }

    /// The root `r` of `r (ν - r) = λμ exp((r - λ) w)` other than `λ`. Taking logarithms and
    /// dividing by `λ - r` removes that one, and leaves a function that rises with `r`.
    fn decay_rate(&self) -> f64 {
        let Self { work_s, failure_rate, repair_rate, .. } = *self;
        first_time(repair_rate, |rate| {
            let gap = failure_rate - rate;
            if gap.abs() <= 1e-8 * failure_rate {
                return 1.0 / repair_rate + work_s >= 1.0 / failure_rate;
            }
            (libm::log(rate / failure_rate) + libm::log1p(gap / repair_rate)) / gap + work_s >= 0.0
        })
    }
}

/// The mean of `max(0, 1 - G/x)^power`, where `G` is the sum of `shape` unit exponentials.
fn gamma_moment(power: u32, shape: u32, x: f64) -> f64 {
    let (k, b) = (f64::from(power), f64::from(shape));
    if shape == 0 {
        return 1.0;
    }
    let (mut term, mut sum) = (1.0, 1.0);
    if x > 40.0 {
        // The part where `G` exceeds `x` is below 1e-17, which leaves a binomial expansion.
        for j in (0..power).map(f64::from) {
            term *= -(k - j) * (b + j) / ((j + 1.0) * x);
            sum += term;
        }
        return sum;
    }
    // Kummer's series for `x^b k!/(k + b)! e^-x 1F1(k + 1; k + b + 1; x)` has only positive terms.
    let mut j = 1.0;
    while term > f64::EPSILON * sum {
        term *= (k + j) * x / ((k + b + j) * j);
        sum += term;
        j += 1.0;
    }
    (1..=shape).fold(sum * libm::exp(-x), |it, j| it * x / (k + f64::from(j)))
}
