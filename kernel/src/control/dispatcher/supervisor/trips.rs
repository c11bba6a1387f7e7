//! Round-trip times: from sending a message to a worker until its answer is handled.

/// The weight of a new sample in the mean over all workers, as in TCP's estimator.
const GAIN: f64 = 0.125;

/// Round-trip statistics over all workers.
#[derive(Debug, Default)]
pub(super) struct Trips {
    pub(super) mean_s: f64,
    pub(super) longest_s: f64,
    /// The longest round trip estimated from a first request.
    pub(super) longest_guess_s: f64,
}

/// One worker's round trip, in seconds.
#[derive(Debug, Clone, Copy)]
pub(super) enum Trip {
    Guessed(f64),
    Timed(f64),
}

impl Trip {
    pub(super) fn seconds(self) -> f64 {
        let (Self::Guessed(seconds) | Self::Timed(seconds)) = self;
        seconds
    }
}

impl Trips {
    /// A first request measures one-way latency, so double it for a round trip.
    pub(super) fn guess(&mut self, delay_s: f64) -> Trip {
        let trip_s = if delay_s > 0.0 { 2.0 * delay_s } else { self.mean_s };
        self.longest_guess_s = self.longest_guess_s.max(trip_s);
        self.add(trip_s);
        Trip::Guessed(trip_s)
    }

    /// A worker's estimate after a further sample.
    pub(super) fn time(&mut self, earlier: Trip, trip_s: f64) -> Trip {
        let trip_s = trip_s.clamp(0.0, 1e100);
        self.add(trip_s);
        Trip::Timed(match earlier {
            Trip::Guessed(_) => trip_s,
            Trip::Timed(earlier_s) => (earlier_s + trip_s) / 2.0,
        })
    }

    fn add(&mut self, trip_s: f64) {
        self.longest_s = self.longest_s.max(trip_s);
        self.mean_s += (trip_s - self.mean_s) * GAIN;
    }
}
