//! The online hedger beside two other ways to choose the delay, on streams of requests whose
//! copies are independent. All have a window of 1,000 and a budget of 5%.

use std::collections::VecDeque;
use std::time::Instant;

use gridsched_kernel::replica::{Hedger, Measured, Sample, best_hedge_within};

const WINDOW: usize = 1000;
const BUDGET: f64 = 0.05;
const REQUESTS: usize = 200_000;

struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((self.0 >> 11) as f64 + 0.5) / (1_u64 << 53) as f64
    }

    fn log_normal(&mut self, sigma: f64) -> f64 {
        let radius = (-2.0 * libm::log(self.unit())).sqrt();
        libm::exp(sigma * radius * libm::cos(std::f64::consts::TAU * self.unit()))
    }
}

/// The latency of a copy of the request with this number.
type Law = fn(&mut Random, usize) -> f64;

const LAWS: [(&str, Law); 5] = [
    ("Exponential", |random, _| -libm::log(random.unit())),
    ("Log-normal", |random, _| random.log_normal(1.0)),
    ("Pareto", |random, _| libm::pow(random.unit(), -1.0 / 1.5)),
    ("2% stragglers", |it, _| it.log_normal(0.2) * if it.unit() < 0.02 { 30.0 } else { 1.0 }),
    ("Slowdowns", |it, request| {
        it.log_normal(1.0) * if request / 5000 % 4 == 3 { 5.0 } else { 1.0 }
    }),
];

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    None,
    Hedger,
    /// The 95th percentile of the window's times, cancelled or not, with no cap on backups.
    Percentile,
    /// The same under the hedger's cap.
    CappedPercentile,
    /// `best_hedge_within` for the 99th percentile, with up to four backups, under that cap.
    Solver,
}

/// The delay and the number of backups.
fn choose(rule: Rule, window: &VecDeque<Sample>) -> Option<(f64, u32)> {
    let mut samples = Vec::from(window.clone());
    if rule == Rule::Solver {
        let hedge =
            best_hedge_within(&Measured::new(&mut samples).ok()?, 0.99, f64::INFINITY, BUDGET, 4);
        return hedge.ok().map(|hedge| (hedge.delay_s, hedge.late_copies));
    }
    samples.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
    Some((samples[(samples.len() as f64 * (1.0 - BUDGET)) as usize].seconds(), 1))
}

/// The 99th and 99.9th percentiles, the share of backups overall and in the worst 1,000 requests,
/// and the microseconds for a request.
fn play(rule: Rule, law: Law) -> [f64; 5] {
    let (mut first, mut later) = (Random(1), Random(2));
    let (mut hedger, mut window) = (Hedger::<WINDOW>::new(BUDGET).unwrap(), VecDeque::new());
    let (mut chosen, mut latencies, mut backups) = (None, Vec::new(), Vec::new());
    let clock = Instant::now();
    for request in 0..REQUESTS {
        let own = hedger.request().map(|delay| (delay, 1));
        if request % 32 == 31 && !matches!(rule, Rule::None | Rule::Hedger) {
            chosen = choose(rule, &window);
        }
        let mut copies = vec![(0.0, law(&mut first, request))];
        let due = if rule == Rule::Hedger { own } else { chosen }.filter(|it| copies[0].1 > it.0);
        for _ in 0..due.map_or(0, |it| it.1) {
            if rule == Rule::Percentile || hedger.backup() {
                copies.extend(due.map(|(delay, _)| (delay, delay + law(&mut later, request))));
            }
        }
        let latency = copies.iter().map(|copy| copy.1).fold(f64::INFINITY, f64::min);
        for &(start, end) in &copies {
            let sample = if end == latency { Sample::finished } else { Sample::unfinished };
            match rule {
                Rule::Hedger => hedger.record(sample(latency - start)).unwrap(),
                _ => window.push_back(sample(latency - start)),
            }
        }
        window.drain(..window.len().saturating_sub(WINDOW));
        latencies.push(latency);
        backups.push(copies.len() as f64 - 1.0);
    }
    let micros = clock.elapsed().as_secs_f64() * 1e6 / REQUESTS as f64;
    latencies.sort_by(f64::total_cmp);
    let share = |backups: &[f64]| 100.0 * backups.iter().sum::<f64>() / backups.len() as f64;
    let worst = backups.chunks(1000).map(share).fold(0.0, f64::max);
    let tail = |share: f64| latencies[(share * REQUESTS as f64) as usize];
    [tail(0.99), tail(0.999), share(&backups), worst, micros]
}

fn main() {
    println!("| Latencies | Rule | 99% | 99.9% | Backups | In the worst 1,000 | µs a request |");
    println!("|---|---|---|---|---|---|---|");
    for (name, law) in LAWS {
        for (label, rule) in [
            ("No backups", Rule::None),
            ("`Hedger`", Rule::Hedger),
            ("Percentile", Rule::Percentile),
            ("Percentile, capped", Rule::CappedPercentile),
            ("Solver, capped", Rule::Solver),
        ] {
            let [p99, p999, share, worst, micros] = play(rule, law);
            println!(
                "| {name} | {label} | {p99:.2} | {p999:.2} | {share:.1}% | {worst:.1}% | {micros:.1} |"
            );
        }
    }
}
