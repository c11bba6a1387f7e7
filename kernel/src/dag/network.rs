//! How long data takes from one processor to another.

use crate::error::{Error, non_negative, require};

/// The way from one host to another.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
#[expect(clippy::exhaustive_structs, reason = "C shares the layout")]
pub struct Route {
    /// Seconds that every transfer pays once, even an empty one.
    pub latency: f64,
    /// Bytes per second. It may be infinite.
    pub bandwidth: f64,
}

impl Route {
    /// Stands for a pair of hosts with no route. An empty transfer is free, and any other takes so
    /// long that a heuristic which weighs transfers avoids it if it can. Check the plan for such
    /// transfers all the same. Mean transfer times leave these pairs out.
    pub const NONE: Self = Self { latency: 0.0, bandwidth: 1e-100 };

    #[inline]
    pub(crate) fn seconds(&self, bytes: f64) -> f64 {
        self.latency + bytes / self.bandwidth
    }

    fn checked(self) -> Result<Self, Error> {
        non_negative("latency", self.latency)?;
        require(self.bandwidth > 0.0, "bandwidth", self.bandwidth).map(|_| self)
    }
}

/// Transfer times between processors. Data that stays on its host is there at once.
#[derive(Debug, Clone, Copy)]
pub struct Network<'a> {
    pub(super) hosts: Option<Hosts<'a>>,
    /// Takes the mean time over all pairs of different processors.
    pub(super) mean: Route,
    /// The same over pairs on different hosts. It equals `worst` if all routes are alike.
    pub(super) mean_between_hosts: Route,
    /// No route is slower.
    pub(super) worst: Route,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Hosts<'a> {
    pub(super) host_of: &'a [u32],
    pub(super) routes: &'a [Route],
    pub(super) count: usize,
}

impl Hosts<'_> {
    /// Raises each processor's time to when `bytes` arrive that leave `from` at `sent`. It is the
    /// inner loop of planning, so it reads one row of routes.
    #[inline]
    pub(super) fn delay_until_arrival(
        &self,
        bytes: f64,
        from: usize,
        sent: f64,
        times: &mut [f64],
    ) {
        let home = self.host_of[from];
        let row = &self.routes[home as usize * self.count..][..self.count];
        for (time, &host) in times.iter_mut().zip(self.host_of) {
            let arrival =
                if host == home { sent } else { sent + row[host as usize].seconds(bytes) };
            *time = if arrival > *time { arrival } else { *time };
        }
    }
}

impl<'a> Network<'a> {
    /// Every processor is a host of its own, and all routes are alike.
    ///
    /// # Errors
    /// `OutOfRange` unless `latency` is finite and not negative, and `bandwidth` is positive.
    pub fn uniform(latency: f64, bandwidth: f64) -> Result<Self, Error> {
        let route = Route { latency, bandwidth }.checked()?;
        Ok(Self { hosts: None, mean: route, mean_between_hosts: route, worst: route })
    }

    /// Processor `p` is on host `host_of[p]`. Of `n` hosts, `routes[a * n + b]` leads from `a` to
    /// `b`; the diagonal is not read.
    ///
    /// # Errors
    /// `OutOfRange` unless `host_of` is sorted, `routes` is square with a row for each host up to
    /// the last, and each route would do for [`Network::uniform`].
    pub fn between_hosts(host_of: &'a [u32], routes: &'a [Route]) -> Result<Self, Error> {
        let count = host_of.last().map_or(0, |&last| (last as usize).saturating_add(1));
        require(host_of.is_sorted(), "the order of hosts", count as f64)?;
        require(count.checked_mul(count) == Some(routes.len()), "routes", routes.len() as f64)?;
        let (mut latency, mut pace, mut apart) = (0.0, 0.0, 0.0);
        let mut worst = Route { latency: 0.0, bandwidth: f64::INFINITY };
        let (mut first, mut are_alike) = (None, true);
        let all_pairs = host_of.len() as f64 * (host_of.len() as f64 - 1.0);
        for from in host_of.chunk_by(PartialEq::eq) {
            for to in host_of.chunk_by(PartialEq::eq).filter(|to| to[0] != from[0]) {
                let route = routes[from[0] as usize * count + to[0] as usize].checked()?;
                let share = from.len() as f64 * to.len() as f64 / all_pairs;
                are_alike &= *first.get_or_insert(route) == route;
                if route != Route::NONE {
                    apart += share;
                    latency += share * route.latency;
                    pace += share / route.bandwidth;
                }
                worst.latency = worst.latency.max(route.latency);
                worst.bandwidth = worst.bandwidth.min(route.bandwidth);
            }
        }
        let mean = Route { latency, bandwidth: (1.0 / pace).max(worst.bandwidth) };
        let bandwidth = (apart / pace).max(worst.bandwidth);
        let mean_between_hosts =
            if are_alike { worst } else { Route { latency: latency / apart, bandwidth } };
        Ok(Self { hosts: Some(Hosts { host_of, routes, count }), mean, mean_between_hosts, worst })
    }

    /// Takes the mean time over all pairs of different processors.
    #[cfg(feature = "alloc")]
    pub(crate) fn mean_route(&self) -> Route {
        self.mean
    }

    /// Seconds that `bytes` take from one processor to another, if both exist.
    pub fn seconds(&self, bytes: f64, from: u32, to: u32) -> Option<f64> {
        let known = self.hosts.is_none_or(|hosts| (from.max(to) as usize) < hosts.host_of.len());
        known.then(|| self.time(bytes, from as usize, to as usize))
    }

    #[inline]
    pub(super) fn time(&self, bytes: f64, from: usize, to: usize) -> f64 {
        match &self.hosts {
            None if from == to => 0.0,
            None => self.mean.seconds(bytes),
            Some(hosts) => {
                let (from, to) = (hosts.host_of[from] as usize, hosts.host_of[to] as usize);
                if from == to { 0.0 } else { hosts.routes[from * hosts.count + to].seconds(bytes) }
            }
        }
    }
}
