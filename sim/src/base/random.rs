//! Random streams, and samplers that give the same bits on every machine.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoroshiro128PlusPlus;

/// The randomness of one run. Each purpose and node has a stream of its own, so that all policies
/// meet the same workload and failures whatever else they draw.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Streams {
    pub(crate) seed: u64,
    pub(crate) run: u32,
}

impl Streams {
    /// The stream for `purpose`, a name of at most 20 bytes, at `node`.
    pub(crate) fn stream(self, purpose: &'static str, node: u64) -> Random {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&self.seed.to_le_bytes());
        key[8..12].copy_from_slice(&self.run.to_le_bytes());
        key[12..][..purpose.len()].copy_from_slice(purpose.as_bytes());
        let mut generator = ChaCha8Rng::from_seed(key);
        generator.set_stream(node);
        Random(generator)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Random<G = ChaCha8Rng>(G);

/// A stream of 16 bytes that is quick to start, for when every host needs one but draws little.
pub(crate) type SmallRandom = Random<Xoroshiro128PlusPlus>;

impl Random {
    /// A new stream, seeded from this one.
    pub(crate) fn split(&mut self) -> SmallRandom {
        Random(Xoroshiro128PlusPlus::from_rng(&mut self.0))
    }

    /// What a new stream's [`split`](Self::split) would give after `n` others.
    pub(crate) fn nth_split(mut self, n: u32) -> SmallRandom {
        self.0.set_word_pos(4 * u128::from(n));
        self.split()
    }

    /// What a new stream's [`uniform`](Self::uniform) would give after `n` others.
    pub(crate) fn nth_uniform(mut self, n: u32, min: f64, max: f64) -> f64 {
        self.0.set_word_pos(2 * u128::from(n));
        self.uniform(min, max)
    }
}

impl<G: Rng> Random<G> {
    /// Uniform, above 0 and below 1.
    #[inline]
    pub(crate) fn unit(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    #[inline]
    pub(crate) fn uniform(&mut self, min: f64, max: f64) -> f64 {
        min + (max - min) * self.unit()
    }

    /// Uniform over `0..count`.
    #[inline]
    pub(crate) fn below(&mut self, count: u64) -> u64 {
        ((u128::from(self.0.next_u64()) * u128::from(count)) >> 64) as u64
    }

    #[inline]
    pub(crate) fn exponential(&mut self, mean: f64) -> f64 {
        -mean * libm::log(self.unit())
    }

    /// Standard normal, by the Box-Muller transform.
    pub(crate) fn normal(&mut self) -> f64 {
        self.exponential(2.0).sqrt() * libm::cos(std::f64::consts::TAU * self.unit())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAMS: Streams = Streams { seed: 1, run: 0 };

    #[test]
    fn seed_run_purpose_and_node_each_change_the_stream() {
        let first = STREAMS.stream("a", 0).unit();
        assert_eq!(STREAMS.stream("a", 0).unit(), first);
        let (seed, run) = (Streams { seed: 2, run: 0 }, Streams { seed: 1, run: 1 });
        for mut other in [
            seed.stream("a", 0),
            run.stream("a", 0),
            STREAMS.stream("b", 0),
            STREAMS.stream("a", 1),
        ] {
            assert_ne!(other.unit(), first);
        }
    }

    #[test]
    fn split_streams_are_uniform_and_uncorrelated() {
        const PAIRS: u32 = 40_000;
        let mut parent = STREAMS.stream("a", 3);
        let product = |_| parent.split().unit() * parent.split().unit();
        let mean = (0..PAIRS).map(product).sum::<f64>() / f64::from(PAIRS);
        // The product of two independent uniforms has mean 1/4 and variance 7/144.
        assert!((mean - 0.25).abs() < 4.0 * (7.0 / 144.0 / f64::from(PAIRS)).sqrt());
    }

    #[test]
    fn samplers_have_the_right_moments() {
        const DRAWS: u32 = 40_000;
        let check = |sample: fn(&mut Random) -> f64, mean: f64, variance: f64| {
            let mut random = STREAMS.stream("test", 0);
            let errors: Vec<_> = (0..DRAWS).map(|_| sample(&mut random) - mean).collect();
            let average = |f: fn(&f64) -> f64| errors.iter().map(f).sum::<f64>() / f64::from(DRAWS);
            // Four standard errors; the variance's is largest for the exponential, at 1.4%.
            assert!(average(|e| *e).abs() < 4.0 * (variance / f64::from(DRAWS)).sqrt());
            assert!((average(|e| e * e) / variance - 1.0).abs() < 0.057);
        };
        check(|random| random.uniform(1.0, 7.0), 4.0, 3.0);
        check(|random| random.below(3) as f64, 1.0, 2.0 / 3.0);
        check(|random| random.exponential(5.0), 5.0, 25.0);
        check(Random::normal, 0.0, 1.0);
    }
}
