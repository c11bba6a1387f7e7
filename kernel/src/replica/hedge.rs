//! Delayed replicas: when to start more copies of a task that is slow, and how many.

use super::chance::Goal;
use super::job::Hedged;
use super::law::Law;
use super::measured::{Measured, Steps};
use crate::error::{Error, non_negative, require};

/// The most late copies that [`best_hedge`] considers.
pub const MAX_LATE_COPIES: u32 = 64;

/// Start one copy; if it is not done after `delay_s`, start `late_copies` more; abort the losers.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Hedge {
    /// How many copies to add; 0 if none helps within the budget.
    pub late_copies: u32,
    /// When to add them.
    pub delay_s: f64,
    /// The chosen quantile of the completion time.
    pub quantile_s: f64,
    /// The expected node time of all copies, over that of a lone copy, less 1. Cutting a heavy
    /// tail short can make it negative. It assumes that the losers stop at once, at no cost.
    pub extra_work: f64,
    /// The expected number of late copies for each task: 1 doubles the requests.
    pub extra_requests: f64,
}

/// What `late_copies` after `delay_s` do to this quantile and to the work.
///
/// If the longest run is unfinished, work is counted up to its length.
///
/// # Errors
/// `OutOfRange` for a negative delay or a quantile outside 0 to 1. `Unreachable` if the quantile
/// is 1, or lies beyond a longest run that is unfinished.
pub fn evaluate_hedge(
    runs: &Measured,
    quantile: f64,
    late_copies: u32,
    delay_s: f64,
) -> Result<Hedge, Error> {
    let quantile_s = Hedged::new(runs, 1, late_copies, delay_s)?.time_for(quantile)?;
    let alone = work_before(runs.steps(), f64::INFINITY);
    let total = work(runs.steps(), late_copies, delay_s);
    let extra_work = if late_copies > 0 && alone > 0.0 { total / alone - 1.0 } else { 0.0 };
    let extra_requests = f64::from(late_copies) * runs.done_by(delay_s).miss;
    Ok(Hedge { late_copies, delay_s, quantile_s, extra_work, extra_requests })
}

/// The delay and the number of late copies that minimise a quantile of the completion time, with
/// [`extra_work`](Hedge::extra_work) at most `budget`. Of equals, the fewest copies win.
///
/// A sooner start never worsens a quantile, so for each count this finds the least delay within
/// the budget. The work may rise and fall with the delay; only a stretch of affordable delays
/// narrower than 1/1024 of the quantile can be overlooked or, with over 1,000 runs, one that is
/// barely affordable.
///
/// # Errors
/// `OutOfRange` for a negative budget, a quantile outside 0 to 1, or more copies than
/// [`MAX_LATE_COPIES`]. `Unreachable` as for [`evaluate_hedge`], if so for every affordable choice.
///
/// ```
/// use gridsched_kernel::replica::{Measured, Sample, best_hedge};
///
/// // One run in twenty straggles: a second copy from the start costs less than waiting.
/// let mut runs = [Sample::finished(1.0); 20];
/// runs[0] = Sample::finished(100.0);
/// let hedge = best_hedge(&Measured::new(&mut runs)?, 0.99, 0.0, 4)?;
/// assert_eq!((hedge.late_copies, hedge.delay_s, hedge.quantile_s), (1, 0.0, 1.0));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub fn best_hedge(
    runs: &Measured,
    quantile: f64,
    budget: f64,
    max_late_copies: u32,
) -> Result<Hedge, Error> {
    best_hedge_within(
        runs,
        quantile,
        non_negative("budget", budget)?,
        f64::INFINITY,
        max_late_copies,
    )
}

/// Like [`best_hedge`], with [`extra_work`](Hedge::extra_work) and
/// [`extra_requests`](Hedge::extra_requests) each at most the given share, which may be infinite.
///
/// # Errors
/// As for [`best_hedge`].
///
/// ```
/// use gridsched_kernel::replica::{Measured, Sample, best_hedge_within};
///
/// // One run in twenty straggles: 5% more requests pay for a backup of each one that does.
/// let mut runs = [Sample::finished(1.0); 20];
/// runs[0] = Sample::finished(100.0);
/// let hedge = best_hedge_within(&Measured::new(&mut runs)?, 0.99, f64::INFINITY, 0.05, 4)?;
/// assert_eq!((hedge.late_copies, hedge.delay_s, hedge.quantile_s), (1, 1.0, 2.0));
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub fn best_hedge_within(
    runs: &Measured,
    quantile: f64,
    extra_work: f64,
    extra_requests: f64,
    max_late_copies: u32,
) -> Result<Hedge, Error> {
    Goal::new(quantile)?;
    require(max_late_copies <= MAX_LATE_COPIES, "max_late_copies", max_late_copies.into())?;
    require(extra_work >= 0.0, "extra_work", extra_work)?;
    require(extra_requests >= 0.0, "extra_requests", extra_requests)?;
    let allowed = (1.0 + extra_work.min(f64::MAX)) * work_before(runs.steps(), f64::INFINITY);
    let mut best = evaluate_hedge(runs, quantile, 0, 0.0);
    for copies in 1..=max_late_copies {
        let share_hedged = (extra_requests / f64::from(copies)).min(1.0);
        let Ok(earliest) = runs.time_for(1.0 - share_hedged) else { break };
        let to_beat = best.map_or(f64::INFINITY, |best| best.quantile_s);
        let helps = |delay| {
            let time = Hedged::new(runs, 1, copies, delay).and_then(|it| it.time_for(quantile));
            time.is_ok_and(|time| time < to_beat * (1.0 - 1e-9))
        };
        let search = Search { runs, copies, allowed, scale: to_beat.min(runs.longest_s()) };
        if let Some(delay) = search.least_delay(earliest, helps) {
            best = evaluate_hedge(runs, quantile, copies, delay);
        }
    }
    best
}

/// The search for the least delay at which the expected work is at most `allowed`.
struct Search<'a> {
    runs: &'a Measured<'a>,
    copies: u32,
    allowed: f64,
    /// No longer delay is of any use.
    scale: f64,
}

impl Search<'_> {
    fn excess(&self, delay: f64) -> f64 {
        work(self.runs.steps(), self.copies, delay) - self.allowed
    }

    /// Gives up at the first delay that no longer `helps`, since no longer one does.
    fn least_delay(&self, earliest: f64, helps: impl Fn(f64) -> bool) -> Option<f64> {
        if !helps(earliest) {
            return None;
        }
        let mut costly = (earliest, self.excess(earliest));
        if costly.1 <= 0.0 {
            return Some(earliest);
        }
        // The scan runs on coarse steps, shifted to agree with the last exact value.
        let coarse = self.runs.coarse_steps();
        let rough = |delay| work(coarse.clone(), self.copies, delay);
        let (mut shift, (mut delay, mut excess)) = (costly.1 - rough(earliest), costly);
        let least_step = (self.scale / 1024.0).max(f64::MIN_POSITIVE);
        while delay < self.scale && helps(delay) {
            // Waiting longer saves at most the late copies' time while the first still runs, so no
            // delay is affordable until that could have paid off the excess.
            let paid_off = work_before(coarse.clone(), delay) + excess / f64::from(self.copies);
            let before = delay;
            delay = delay_after(coarse.clone(), paid_off).max(delay + least_step).min(self.scale);
            excess = rough(delay) + shift;
            if excess <= 0.0 {
                let exact = self.excess(delay);
                if exact <= 0.0 {
                    let near = Some((before, self.excess(before))).filter(|it| it.1 > 0.0);
                    let least = self.crossing(near.unwrap_or(costly), (delay, exact));
                    return Some(least).filter(|&it| helps(it));
                }
                (shift, excess, costly) = (shift + exact - excess, exact, (delay, exact));
            }
        }
        None
    }

    /// Where the excess reaches 0 between two pairs of a delay and its excess, from the affordable
    /// side. This is regula falsi, with the Illinois rule that halves an end which does not move.
    fn crossing(&self, mut costly: (f64, f64), mut affordable: (f64, f64)) -> f64 {
        let mut was_affordable = None;
        for _ in 0..60 {
            let width = affordable.0 - costly.0;
            if width <= 1e-12 * self.scale || affordable.1 >= -1e-13 * self.allowed {
                break;
            }
            // The margin keeps a guess that is right but for rounding from falling short for ever.
            let guess = costly.0 + width * costly.1 / (costly.1 - affordable.1);
            let delay = (guess + 1e-14 * self.scale).min(affordable.0);
            let point = (delay, self.excess(delay));
            let is_affordable = point.1 <= 0.0;
            let (moved, other) = if is_affordable {
                (&mut affordable, &mut costly)
            } else {
                (&mut costly, &mut affordable)
            };
            *moved = point;
            if was_affordable.replace(is_affordable) == Some(is_affordable) {
                other.1 /= 2.0;
            }
        }
        affordable.0
    }
}

/// The expected node time of all copies.
fn work(steps: impl Steps, copies: u32, delay: f64) -> f64 {
    work_before(steps.clone(), delay) + work_after(steps, copies, delay)
}

/// The delay at which [`work_before`] reaches `work`, or infinity.
fn delay_after(steps: impl Steps, work: f64) -> f64 {
    let (mut now, mut survival, mut left) = (0.0, 1.0, work);
    for (time, after) in steps {
        if (time - now) * survival > left {
            return now + left / survival;
        }
        left -= (time - now) * survival;
        (now, survival) = (time, after);
    }
    f64::INFINITY
}

/// `∫ S(t) dt` up to the delay, while one copy runs.
fn work_before(steps: impl Steps, delay: f64) -> f64 {
    let (mut now, mut survival, mut sum) = (0.0, 1.0, 0.0);
    for (time, after) in steps {
        sum += (time.min(delay) - now) * survival;
        if time >= delay {
            break;
        }
        (now, survival) = (time, after);
    }
    sum
}

/// `(1 + k) ∫ S(t) S(t - d)^k dt` from the delay `d` on, by merging the steps of both factors.
fn work_after(steps: impl Steps, copies: u32, delay: f64) -> f64 {
    let mut late_steps = steps.clone().map(|(time, after)| (time + delay, after)).peekable();
    let (mut now, mut first, mut late, mut sum) = (delay, 1.0, 1.0, 0.0);
    for (time, after) in steps {
        while let Some((late_time, late_after)) = late_steps.next_if(|step| step.0 < time) {
            sum += (late_time - now) * first * late;
            (now, late) = (late_time, power(late_after, copies));
        }
        sum += (time - now).max(0.0) * first * late;
        (now, first) = (now.max(time), after);
    }
    (1.0 + f64::from(copies)) * sum
}

fn power(mut base: f64, mut exponent: u32) -> f64 {
    let mut product = 1.0;
    while exponent > 0 {
        product *= if exponent % 2 == 1 { base } else { 1.0 };
        (base, exponent) = (base * base, exponent / 2);
    }
    product
}
