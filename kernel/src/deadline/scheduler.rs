//! The choice of a server for each task, from what is known of all servers.

use super::registry::Policy;
use super::{Candidate, Demand, Fallback, server_speed};

/// A task to place. A plain job is one task; a parameter sweep is many, placed one after another.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Request {
    /// The time, in seconds.
    pub now_s: f64,
    /// When the job is due, in seconds.
    pub deadline_s: f64,
    /// The job's number, in order of submission.
    pub job: u32,
    /// Which of the job's tasks this is.
    pub task: u32,
    /// How many tasks the job has.
    pub tasks: u32,
    /// The task's bytes and work.
    pub demand: Demand,
    /// How many servers have turned it away. They make no offer.
    pub rejections: u32,
}

impl Request {
    /// A job of one task, numbered 0, that no server has turned away.
    pub fn new(now_s: f64, deadline_s: f64, demand: Demand) -> Self {
        Self { now_s, deadline_s, job: 0, task: 0, tasks: 1, demand, rejections: 0 }
    }
}

/// What is known of one server: published facts, forecasts, and the scheduler's own history.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Offer {
    /// The server's number.
    pub server: u32,
    /// The nominal speed of each core, in work per second.
    pub speed: f64,
    /// How many cores it has. A task uses one.
    pub cores: u32,
    /// Its price for one task.
    pub price: f64,
    /// The forecast of how many jobs wait or run there.
    pub jobs: f64,
    /// The forecast part of its speed that outside load takes.
    pub outside_load: f64,
    /// The forecast bytes per second from the client to the server.
    pub send_rate: f64,
    /// The forecast bytes per second back.
    pub receive_rate: f64,
    /// The latency there and back, in seconds.
    pub round_trip_s: f64,
    /// How many tasks were sent there that its latest sample cannot include.
    pub unseen: u32,
    /// How many of those are of this job, and were placed just now.
    pub siblings: u32,
}

impl Offer {
    /// An idle server that data reaches at once. Set the other fields as forecasts come in.
    pub fn new(server: u32, speed: f64, cores: u32, price: f64) -> Self {
        Self {
            server,
            speed,
            cores,
            price,
            jobs: 0.0,
            outside_load: 0.0,
            send_rate: f64::INFINITY,
            receive_rate: f64::INFINITY,
            round_trip_s: 0.0,
            unseen: 0,
            siblings: 0,
        }
    }

    /// Seconds until the result is back, with `more_jobs` on top of the forecast.
    #[inline]
    pub fn estimate_s(&self, demand: &Demand, more_jobs: u32) -> f64 {
        let mut rivals = self.jobs + f64::from(more_jobs);
        if self.cores > 1 {
            rivals = ((rivals + 1.0) / f64::from(self.cores) - 1.0).max(0.0);
        }
        server_speed(self.speed, self.outside_load, rivals)
            .and_then(|speed| demand.estimate_s(self.send_rate, speed, self.receive_rate))
            .map_or(f64::INFINITY, |seconds| seconds + self.round_trip_s)
    }
}

/// Maps tasks to servers. Every [`Policy`] of the registry is one.
///
/// ```
/// use gridsched_kernel::deadline::{Demand, Offer, Request, Scheduler, registry};
///
/// let mut policy = registry::find("cheapest").expect("built in").build(&[])?;
/// let offers = [Offer::new(0, 1.0, 1, 1.0), Offer::new(1, 4.0, 1, 5.0)];
/// let work = Demand::new(0.0, 100.0, 0.0)?;
/// assert_eq!(policy.select(&Request::new(0.0, 120.0, work), &offers), 0);
/// assert_eq!(policy.select(&Request::new(0.0, 60.0, work), &offers), 1);
/// # Ok::<(), gridsched_kernel::Error>(())
/// ```
pub trait Scheduler {
    /// The [`Offer::server`] that gets the task. The simulator always makes at least one offer, and
    /// ends the run with an error on any other answer. With no offer, a [`Policy`] gives `u32::MAX`.
    fn select(&mut self, request: &Request, offers: &[Offer]) -> u32;

    /// How often servers may turn away a task that they would finish late.
    fn fallback(&self) -> Fallback {
        Fallback::default()
    }

    /// The result of a task has come back from `server` at `now_s`.
    fn completed(&mut self, _now_s: f64, _job: u32, _server: u32) {}
}

impl Scheduler for Policy {
    fn select(&mut self, request: &Request, offers: &[Offer]) -> u32 {
        let candidates = offers.iter().filter_map(|offer| {
            let more_jobs = if self.load_correction { offer.unseen } else { offer.siblings };
            let estimate_s = offer.estimate_s(&request.demand, more_jobs);
            Candidate::new(offer.server, estimate_s, offer.price).ok()
        });
        self.selection.choose(request.deadline_s - request.now_s, candidates).unwrap_or(u32::MAX)
    }

    fn fallback(&self) -> Fallback {
        self.fallback
    }
}
