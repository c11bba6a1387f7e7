//! How hosts and links change over time.

use super::Resource;
use crate::base::formats::units::{Bandwidth, Seconds};

/// A profile cannot loop faster than this, in seconds, nor a resource fail more often.
pub(crate) const SHORTEST_PERIOD_S: f64 = 1e-3;

/// Values by time. Each holds until the next; before the first, the nominal value does.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Profile {
    pub(crate) points: Vec<(f64, f64)>,
    /// The time from the start of one round to the start of the next.
    pub(crate) period_s: Option<f64>,
}

impl Profile {
    /// Appends a point. Errors here read "cause; remedy".
    pub(crate) fn push(&mut self, time_s: f64, value: f64) -> Result<(), String> {
        if time_s < self.last_time_s() {
            return Err("this point is earlier than the one before; sort them by time".into());
        }
        self.points.push((time_s, value));
        Ok(())
    }

    pub(crate) fn last_time_s(&self) -> f64 {
        self.points.last().map_or(0.0, |point| point.0)
    }

    pub(crate) fn repeat(&mut self, period_s: f64) -> Result<(), String> {
        let least = self.last_time_s().max(SHORTEST_PERIOD_S);
        if period_s < least {
            return Err(format!("the profile loops too soon; make a round at least {least} s"));
        }
        self.period_s = Some(period_s);
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Aspect {
    /// A fraction of a host's speed, or a link's bandwidth.
    Capacity,
    Latency,
    /// Down at 0, else up.
    State,
}

impl Aspect {
    /// Reads a profile's value for a link or a host.
    pub(crate) fn parse(self, of_link: bool, text: &str) -> Result<f64, String> {
        let number = text.parse::<f64>().ok();
        match self {
            Self::Capacity if number == Some(0.0) => Ok(0.0),
            Self::Capacity if of_link => text.parse().map(|Bandwidth(bandwidth)| bandwidth),
            Self::Capacity => number.filter(|x| (1e-12..=1e12).contains(x)).ok_or_else(|| {
                format!("`{text}` is not a fraction of the speed; try 0.5 for half speed")
            }),
            Self::Latency => text.parse().map(|Seconds(seconds)| seconds),
            Self::State => number
                .filter(|x| [0.0, 1.0].contains(x))
                .ok_or_else(|| format!("`{text}` is not a state; write 0 for off and 1 for on")),
        }
    }
}

/// One aspect of some resources follows a profile.
#[derive(Debug, Clone)]
pub(crate) struct Variation {
    pub(crate) resources: Vec<Resource>,
    pub(crate) aspect: Aspect,
    pub(crate) profile: Profile,
}

/// Each of the resources fails and is repaired on its own, after exponential times.
#[derive(Debug, Clone)]
pub(crate) struct Failures {
    pub(crate) resources: Vec<Resource>,
    /// The mean time from a repair, or the start, to the next failure.
    pub(crate) mtbf_s: f64,
    /// The mean time to repair; without it, there is none.
    pub(crate) mttr_s: Option<f64>,
}
