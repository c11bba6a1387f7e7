//! Three costs from a few makespans.
//!
//! A handful of noisy runs seldom tells the costs apart, and least squares then puts everything on
//! one of them. So this takes the mean over all mixtures, each weighted by how well it explains
//! the runs: the posterior mean. Errors in the logarithm follow Student's t, so that one odd run
//! counts for little.

pub(super) const COSTS: usize = 3;

/// Each cost as a multiple of the value at which it alone would explain the runs.
pub(super) type Point = [f64; COSTS];

/// The prior is uniform over all splits of the total cost into this many equal parts.
const PARTS: usize = 24;
/// The prior on the total is log-uniform from 0.37 to 3.3, in this many steps. Costs that overlap
/// in time add up to more than 1.
const TOTALS: usize = 88;
/// The prior on the size of a run's relative error is uniform over these values.
const NOISES: [f64; 5] = [0.0125, 0.025, 0.05, 0.1, 0.2];

/// Only the splits into this many parts are simulated, at `SIMULATED_TOTAL`. The others are
/// interpolated.
const SIMULATED_PARTS: usize = 4;
const SIMULATED_TOTAL: f64 = 1.4;
/// The multiples of a point that a [`Ray`] is simulated at, beside 0.
pub(super) const RAY_FACTORS: [f64; 2] = [1.0, 1.5];

fn splits(parts: usize) -> impl Iterator<Item = [usize; COSTS]> {
    (0..=parts).flat_map(move |a| (0..=parts - a).map(move |b| [a, b, parts - a - b]))
}

fn totals() -> impl Iterator<Item = f64> {
    (0..=TOTALS).map(|step| libm::exp(2.2 * step as f64 / TOTALS as f64 - 1.0))
}

/// The points that a [`Surface`] is simulated at.
pub(super) fn design() -> impl Iterator<Item = Point> {
    let part = SIMULATED_TOTAL / SIMULATED_PARTS as f64;
    splits(SIMULATED_PARTS).map(move |split| split.map(|parts| parts as f64 * part))
}

/// A run's simulated makespan over its recorded one, at any point.
#[derive(Debug, Clone)]
pub(super) struct Surface {
    /// With no costs.
    pub(super) free: f64,
    /// At each point of the [`design`].
    pub(super) ratios: Vec<f64>,
}

impl Surface {
    /// Linear in the total, and between the three nearest splits that were simulated.
    pub(super) fn ratio_at(&self, point: &Point) -> f64 {
        let total: f64 = point.iter().sum();
        let place = point.map(|cost| cost / total * SIMULATED_PARTS as f64);
        // On a triangular grid, a corner's weight falls to 0 at a distance of 1.
        let weight = |split: [usize; COSTS]| {
            let distances = (0..COSTS).map(|cost| (place[cost] - split[cost] as f64).abs());
            (1.0 - distances.fold(0.0, f64::max)).max(0.0)
        };
        let corners = splits(SIMULATED_PARTS).zip(&self.ratios);
        let ratio: f64 = corners.map(|(split, ratio)| weight(split) * ratio).sum();
        self.free + (ratio - self.free) * total / SIMULATED_TOTAL
    }

    pub(super) fn ray(&self, point: &Point) -> Ray {
        let ratios = RAY_FACTORS.map(|factor| self.ratio_at(&point.map(|cost| cost * factor)));
        Ray { free: self.free, ratios }
    }
}

/// A run's simulated makespan over its recorded one, at multiples of one point.
#[derive(Debug, Clone, Copy)]
pub(super) struct Ray {
    pub(super) free: f64,
    /// At each of [`RAY_FACTORS`].
    pub(super) ratios: [f64; 2],
}

impl Ray {
    pub(super) fn ratio_at(&self, factor: f64) -> f64 {
        let [near, far] = self.ratios;
        if factor < 1.0 {
            self.free + (near - self.free) * factor
        } else {
            near + (far - near) * (factor - 1.0) / (RAY_FACTORS[1] - 1.0)
        }
    }
}

/// The logarithm of the likelihood of a ratio, for each size of noise.
fn evidence(ratio: f64) -> [f64; NOISES.len()] {
    let error = libm::log(ratio.max(1e-3));
    NOISES.map(|noise| {
        // With 4 degrees of freedom, the density falls as this to the power 5/2.
        let spread = 1.0 + error * error / (4.0 * noise * noise);
        -libm::log(noise * spread * spread * spread.sqrt())
    })
}

fn joint(each: &[[f64; NOISES.len()]]) -> [f64; NOISES.len()] {
    std::array::from_fn(|noise| each.iter().map(|evidence| evidence[noise]).sum())
}

/// The weighted mean of the points and its standard deviation.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Posterior {
    pub(super) mean: Point,
    pub(super) deviation: Point,
}

/// Sums of weights, of weighted points and of their squares, in units of `exp(top)`.
#[derive(Clone)]
struct Moments {
    top: f64,
    sums: [[f64; 3]; COSTS],
}

impl Moments {
    const EMPTY: Self = Self { top: f64::MIN, sums: [[0.0; 3]; COSTS] };

    fn add(&mut self, point: &Point, evidence: [f64; NOISES.len()]) {
        let top = evidence.into_iter().fold(f64::MIN, f64::max);
        if top > self.top {
            let shrink = libm::exp(self.top - top);
            self.sums.as_flattened_mut().iter_mut().for_each(|sum| *sum *= shrink);
            self.top = top;
        }
        let counted = evidence.into_iter().filter(|it| it - self.top > -30.0);
        let weight: f64 = counted.map(|it| libm::exp(it - self.top)).sum();
        for (sums, value) in self.sums.iter_mut().zip(point) {
            *sums = [sums[0] + weight, sums[1] + weight * value, sums[2] + weight * value * value];
        }
    }

    fn posterior(&self) -> Posterior {
        let variance = |[weight, sum, squares]: [f64; 3]| (squares - sum * sum / weight) / weight;
        Posterior {
            mean: self.sums.map(|[weight, sum, _]| sum / weight),
            deviation: self.sums.map(|sums| variance(sums).max(0.0).sqrt()),
        }
    }
}

/// The posterior given all `runs`, and the leave-one-out posterior for each run. Costs that are
/// false in `are_free` stay 0.
pub(super) fn posteriors(runs: &[Surface], are_free: [bool; COSTS]) -> (Posterior, Vec<Posterior>) {
    let (mut all, mut without) = (Moments::EMPTY, vec![Moments::EMPTY; runs.len()]);
    let is_allowed = |split: &[usize; COSTS]| (0..COSTS).all(|it| are_free[it] || split[it] == 0);
    for split in splits(PARTS).filter(is_allowed) {
        let shares = split.map(|parts| parts as f64 / PARTS as f64);
        let rays: Vec<_> = runs.iter().map(|run| run.ray(&shares)).collect();
        for total in totals() {
            let point = shares.map(|share| share * total);
            let each: Vec<_> = rays.iter().map(|ray| evidence(ray.ratio_at(total))).collect();
            let sum = joint(&each);
            all.add(&point, sum);
            for (moments, own) in without.iter_mut().zip(&each) {
                moments.add(&point, std::array::from_fn(|noise| sum[noise] - own[noise]));
            }
        }
    }
    (all.posterior(), without.iter().map(Moments::posterior).collect())
}

/// The multiple of a point that explains the runs. Costs overlap more when they are mixed, so the
/// mean of mixtures that all explain the runs is itself too small.
pub(super) fn factor(rays: &[Ray]) -> f64 {
    let mut moments = Moments::EMPTY;
    for factor in totals() {
        let each: Vec<_> = rays.iter().map(|ray| evidence(ray.ratio_at(factor))).collect();
        moments.add(&[libm::log(factor); COSTS], joint(&each));
    }
    libm::exp(moments.posterior().mean[0])
}
