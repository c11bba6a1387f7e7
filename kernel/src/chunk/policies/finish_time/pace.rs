//! One worker's speed and backlog, as finish-time sizing estimates them.

use libm::sqrt;

/// Shorter times are the clock's resolution, not a measurement.
pub(super) const SHORTEST_S: f64 = 1e-12;
/// Keeps rates positive and their products finite.
const LONGEST_S: f64 = 1e50;
/// History does not fade below this many tasks times their squared variation, which keeps the
/// error of a rate near 1/8 when chunks get small.
const HISTORY: f64 = 64.0;
/// A chunk this many times slower than noise explains means that something has changed.
const SURPRISE: f64 = 2.0;

/// What [`FinishTime`](super::FinishTime) remembers about a worker.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Pace {
    /// The faded count of tasks behind `rate`.
    pub(super) history: f64,
    /// Tasks per second over all slots; 0 until measured.
    pub(super) rate: f64,
    /// The rate before a sudden slowdown that the next chunk will confirm or not; otherwise 0.
    pub(super) former_rate: f64,
    /// The rate that the pool counts on: 0 while the worker is refused, less while it is late.
    pub(super) counted_rate: f64,
    /// Tasks in its running leases.
    pub(super) held: u64,
    /// Those of them that were not known to be done at the time `since`.
    pub(super) pending: f64,
    pub(super) since: f64,
    /// The size that the next chunk may grow from.
    pub(super) last_chunk: f64,
    /// The seconds that it loses between one chunk and the next.
    pub(super) overhead_s: f64,
    /// When the others should have made its refusal pay, if it has been refused since its last chunk.
    pub(super) refused_until: Option<f64>,
    /// Whether its last lease was a copy, which is one that it got with no size decided.
    pub(super) is_copying: bool,
    /// Whether it is supervised, joined before anything was measured, and has had no chunk yet.
    pub(super) awaits_opening: bool,
}

impl Pace {
    pub(super) fn is_measured(&self) -> bool {
        self.rate > 0.0
    }

    /// The most that its rate can be, given that it has not finished by `now`.
    pub(super) fn rate_bound(&self, now: f64, slots: f64) -> f64 {
        self.rate.min(self.pending.max(slots) / (now - self.since).clamp(SHORTEST_S, LONGEST_S))
    }

    /// Takes in `tasks` done in `seconds`, where task times have the squared coefficient of
    /// variation `noise`. Returns this sample's own estimate of that.
    pub(super) fn measure(&mut self, tasks: f64, seconds: f64, noise: f64) -> Option<f64> {
        let seconds = seconds.min(LONGEST_S);
        if seconds < SHORTEST_S {
            return None;
        }
        let (observed, former) = (tasks / seconds, core::mem::take(&mut self.former_rate));
        let lateness = self.rate / observed;
        let recovered = former > 0.0 && observed * observed > former * self.rate;
        let slowed = lateness > SURPRISE * (1.0 + 4.0 * sqrt(noise / tasks));
        if !self.is_measured() || recovered || slowed {
            self.former_rate = if slowed && former == 0.0 { self.rate } else { 0.0 };
            (self.history, self.rate) = (tasks, observed);
            return None;
        }
        let error = (seconds - tasks / self.rate) * (self.history + tasks)
            / (self.history / self.rate + seconds);
        let sample = error * error * self.history / (tasks * (self.history + tasks));
        let kept = self.history.min((self.history / 2.0).max(HISTORY * noise));
        (self.history, self.rate) = (kept + tasks, (kept + tasks) / (kept / self.rate + seconds));
        Some(sample)
    }

    /// Gives up `tasks` undone. If they were late, all that is known is how slow the worker was.
    pub(super) fn abandon(&mut self, now: f64, tasks: f64, slots: f64) {
        let bound = self.rate_bound(now, slots);
        if bound * SURPRISE < self.rate {
            self.former_rate = self.former_rate.max(self.rate);
            (self.history, self.rate) = (slots, bound);
        }
        self.pending = (self.pending - tasks).max(0.0).min(self.held as f64);
    }
}
