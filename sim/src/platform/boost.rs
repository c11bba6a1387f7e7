//! Profiles that make hosts faster than their nominal speed, and what that does to a lower bound.

use super::{Aspect, HostId, Platform, Profile, Resource, Variation};

impl Profile {
    fn greatest(&self) -> f64 {
        self.points.iter().map(|point| point.1).fold(1.0, f64::max)
    }

    /// The integral from 0 to `time`, within one round that begins at the value `first`.
    fn area_from(&self, first: f64, time: f64) -> f64 {
        let (mut area, mut since, mut value) = (0.0, 0.0, first);
        for &(at, next) in self.points.iter().take_while(|point| point.0 < time) {
            (area, since, value) = (area + (at - since) * value, at, next);
        }
        area + (time - since) * value
    }

    /// The integral from 0 to `time`.
    fn area(&self, time: f64) -> f64 {
        let Some(period_s) = self.period_s.filter(|&period_s| period_s < time) else {
            return self.area_from(1.0, time);
        };
        let (last, later_s) = (self.points.last().map_or(1.0, |point| point.1), time - period_s);
        self.area_from(1.0, period_s)
            + (later_s / period_s).floor() * self.area_from(last, period_s)
            + self.area_from(last, later_s % period_s)
    }
}

impl Platform {
    fn speed_profiles(&self) -> impl Iterator<Item = &Variation> {
        self.variations.iter().filter(|variation| {
            variation.aspect == Aspect::Capacity
                && matches!(variation.resources.first(), Some(Resource::Host(_)))
        })
    }

    /// The most by which a profile multiplies a host's speed; at least 1.
    pub(crate) fn greatest_boost(&self) -> f64 {
        self.speed_profiles().map(|it| it.profile.greatest()).fold(1.0, f64::max)
    }

    /// A time within which `workers`, each a host and its nominal speed, cannot do more than `work`.
    /// Where no profile speeds a host up, that is the time at nominal speeds.
    pub(crate) fn least_time(
        &self,
        work: f64,
        workers: impl Iterator<Item = (HostId, f64)>,
    ) -> f64 {
        let boost = self.greatest_boost();
        if boost == 1.0 {
            return work / workers.map(|worker| worker.1).sum::<f64>();
        }
        let profiles: Vec<_> = self.speed_profiles().collect();
        // By host: how many profiles it follows, and the last of them.
        let mut followed = vec![(0, 0); self.hosts.len()];
        for (number, variation) in profiles.iter().enumerate() {
            for resource in &variation.resources {
                if let Resource::Host(host) = resource {
                    followed[host.index()] = (followed[host.index()].0 + 1, number);
                }
            }
        }
        let (mut steady, mut by_profile) = (0.0, vec![0.0; profiles.len()]);
        for (host, speed) in workers {
            match followed[host.index()] {
                (0, _) => steady += speed,
                (1, number) => by_profile[number] += speed,
                _ => steady += speed * boost,
            }
        }
        let done_by = |time: f64| {
            let varying =
                profiles.iter().zip(&by_profile).map(|(it, speed)| speed * it.profile.area(time));
            steady * time + varying.sum::<f64>()
        };
        let mut low = work / (steady + boost * by_profile.iter().sum::<f64>());
        // Hosts may stop for good, and then any time is a bound.
        let mut high = (0..64)
            .map(|it| low * libm::exp2(it.into()))
            .find(|&it| done_by(it) >= work)
            .unwrap_or(low);
        for _ in 0..128 {
            let middle = low.midpoint(high);
            *(if done_by(middle) < work { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
