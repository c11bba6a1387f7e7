//! Changing a workflow and its hosts while it runs, and resuming after a restart.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::context::Context;
use super::model::Workers;
use super::{Attempt, Coordinator, TaskState};
use crate::control::{Planner, ProblemData};
use crate::dag::{Edge, Needs, Network, Route};
use crate::error::{Error, non_negative, require};

/// Work, sizes and times stay below this, and speeds above its inverse, so that sums stay finite.
const LARGEST: f64 = 1e50;

/// The most cores of a host that is added.
const MAX_CORES: u32 = 1 << 24;

/// A task for [`Coordinator::add_task`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NewTask {
    /// Its estimated seconds at speed 1.
    pub work: f64,
    /// Its parents, each with the bytes that it sends. These edges get the next numbers, in order.
    pub inputs: Vec<(u32, f64)>,
    /// The cores that it holds; by default 1.
    pub cores: u32,
    /// How much it holds of each other kind of resource. Missing entries count as 0.
    pub amounts: Vec<f64>,
    /// The earliest time at which it may start; by default 0.
    pub release_s: f64,
    /// Its user, for [`Settings::max_jobs_per_user`](super::Settings::max_jobs_per_user).
    pub user: Option<u32>,
}

impl NewTask {
    /// A task that needs one core and has no parent.
    pub fn new(work: f64) -> Self {
        Self { work, inputs: Vec::new(), cores: 1, amounts: Vec::new(), release_s: 0.0, user: None }
    }

    /// Adds parents that send no data.
    #[must_use]
    pub fn after(mut self, parents: impl IntoIterator<Item = u32>) -> Self {
        self.inputs.extend(parents.into_iter().map(|parent| (parent, 0.0)));
        self
    }
}

/// A host for [`Coordinator::add_host`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct NewHost {
    /// Its processors. They get the next numbers.
    pub cores: u32,
    /// The speed of each.
    pub speed: f64,
    /// How much it has of each other kind of resource. Missing entries count as 0. It may bring new
    /// kinds, of which the earlier hosts have none.
    pub capacities: Vec<f64>,
    /// The route to and from each earlier host. By default it costs nothing.
    pub route: Route,
}

impl NewHost {
    /// A host that has only cores.
    pub fn new(cores: u32, speed: f64) -> Self {
        Self { cores, speed, capacities: Vec::new(), route: ProblemData::default().route }
    }
}

/// What became of a task under an earlier coordinator, for [`Coordinator::restore`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct History {
    /// Where it stands.
    pub standing: Standing,
    /// How many attempts were made, including one that is running or has succeeded.
    pub attempts: u32,
    /// How many of those failed, and count towards `max_attempts`; by default 0.
    pub failures: u32,
    /// The fraction of the task that its checkpoint holds; by default 0.
    pub saved: f64,
}

impl History {
    /// With no failures and no checkpoint.
    pub fn new(standing: Standing, attempts: u32) -> Self {
        Self { standing, attempts, failures: 0, saved: 0.0 }
    }
}

/// Where an earlier coordinator left a task.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Standing {
    /// It has yet to run, or to run again.
    Waiting,
    /// Its last attempt still runs, and the driver will report on it.
    Running {
        /// Where.
        host: u32,
        /// When it started, on this coordinator's clock.
        since: f64,
    },
    /// It has a result.
    Finished {
        /// The host that has its output. With none, every host can read it.
        host: Option<u32>,
    },
    /// It has failed for good, and so its descendants are given up too.
    GivenUp,
}

fn bounded(name: &'static str, value: f64) -> Result<(), Error> {
    require((0.0..=LARGEST).contains(&value), name, value).map(drop)
}

/// Whether tasks with these needs could keep a core of such a host idle.
fn can_run_out(cores: u32, capacities: &[f64], most: &[f64]) -> bool {
    let has = |kind: usize| capacities.get(kind).copied().unwrap_or(0.0);
    most.iter().enumerate().any(|(kind, need)| need * f64::from(cores) > has(kind))
}

impl Coordinator {
    /// Adds a task, and returns its number. Its parents may be in any state; if one has been given
    /// up, so is the new task. A coordinator that [`is_over`](Self::is_over) because it ran out of
    /// tasks resumes.
    ///
    /// The amortised cost is proportional to the task's edges: see the
    /// [module](super#a-workflow-that-changes).
    ///
    /// # Errors
    /// `FitsNowhere` unless some host, be it down or retired, has all that the task needs;
    /// `NeedsUnsupported`; `OutOfRange` for an unknown parent, a number that is negative or above
    /// 1e50, or if run times come from a table.
    pub fn add_task(&mut self, new: &NewTask) -> Result<u32, Error> {
        let model = &self.model;
        let (task, edges) = (model.graph.tasks(), model.graph.edges().len() + new.inputs.len());
        require(!model.tasks.has_table(), "tasks added to a table of run times", 1.0)?;
        require(task.max(edges) < u32::MAX as usize - 1, "tasks or edges", task as f64)?;
        bounded("work", new.work)?;
        bounded("a release time", new.release_s)?;
        Needs::new(&[new.cores], 0, &new.amounts, &[])?;
        for &(parent, bytes) in &new.inputs {
            self.check_task(parent)?;
            bounded("bytes", bytes)?;
        }
        let task = task as u32;
        let fits = |(cores, has)| new.cores <= cores && !can_run_out(1, has, &new.amounts);
        if !model.hosts.shapes().any(fits) {
            return Err(Error::FitsNowhere { task });
        }
        let is_scarce = |(cores, has)| can_run_out(cores, has, &new.amounts);
        if !model.workers.are_hosts() && (new.cores > 1 || model.hosts.shapes().any(is_scarce)) {
            self.share_hosts()?;
        }

        self.model.graph.add_task();
        self.model.tasks.add(new);
        self.each_execution(|execution, cx| execution.add_task(cx, task));
        for &(from, bytes) in &new.inputs {
            self.link(Edge { from, to: task, bytes })?;
        }
        if new.release_s > self.now {
            self.unreleased.push(Reverse((new.release_s.to_bits(), task)));
        } else {
            self.each_execution(|execution, cx| execution.release(cx, task));
        }
        Ok(task)
    }

    /// Makes a task wait for another, and gives the edge's number. The child may be in error, but
    /// no attempt at it may be under way or accepted.
    ///
    /// # Errors
    /// `Cycle`; `AlreadyStarted`; `OutOfRange` for an unknown task, or bytes that are negative or
    /// above 1e50.
    pub fn add_edge(&mut self, edge: Edge) -> Result<u32, Error> {
        let edges = self.model.graph.edges().len();
        require(edges < u32::MAX as usize - 1, "edges", edges as f64)?;
        self.check_task(edge.from)?;
        self.check_task(edge.to)?;
        bounded("bytes", edge.bytes)?;
        let mut states = self.executions.iter().map(|execution| execution.state());
        if states.any(|it| it.is_under_way(edge.to) || it.catalog.is_finished(edge.to)) {
            return Err(Error::AlreadyStarted { task: edge.to });
        }
        self.link(edge)
    }

    fn link(&mut self, edge: Edge) -> Result<u32, Error> {
        let number = self.model.graph.add_edge(edge)?;
        self.each_execution(|execution, cx| execution.add_edge(cx, number));
        Ok(number)
    }

    /// Adds a host that is up, and gives its number.
    ///
    /// # Errors
    /// `NeedsUnsupported`; `TooMuchMemory` if a plan would need too large a table of routes;
    /// `OutOfRange` unless it has 1 to 2^24 cores, a speed from 1e-50 to 1e50, and capacities and a
    /// route that would do for a [`Planner`], or if run times come from a table.
    pub fn add_host(&mut self, new: &NewHost) -> Result<u32, Error> {
        let model = &self.model;
        require(!model.tasks.has_table(), "hosts added to a table of run times", 1.0)?;
        let processors = model.hosts.speeds().len() as u64 + u64::from(new.cores);
        let is_sound = (1..=MAX_CORES).contains(&new.cores) && processors < u32::MAX.into();
        require(is_sound, "a host's cores", new.cores.into())?;
        require((1.0 / LARGEST..=LARGEST).contains(&new.speed), "speed", new.speed)?;
        Needs::new(&[], 0, &[], &new.capacities)?;
        Network::uniform(new.route.latency, new.route.bandwidth)?;
        let bytes = (model.hosts.len() as u64 + 1).pow(2) * size_of::<Route>() as u64;
        if self.settings.method().is_some() && bytes > Planner::MAX_SCRATCH_BYTES {
            return Err(Error::TooMuchMemory { bytes });
        }
        let most = &model.tasks.demands().most()[1..];
        if !model.workers.are_hosts() && can_run_out(new.cores, &new.capacities, most) {
            self.share_hosts()?;
        }

        if new.capacities.len() > self.model.hosts.kinds() {
            self.model.hosts.widen(new.capacities.len());
            self.model.tasks.widen(new.capacities.len());
            self.each_execution(|execution, cx| execution.widen(cx));
        }
        let host = self.model.hosts.add(new);
        self.model.workers.add(host, self.model.hosts.processors(host));
        self.each_execution(|execution, cx| execution.add_host(cx, host));
        Ok(host)
    }

    /// Switches the workers from processors to whole hosts, once tasks have needs that matter.
    fn share_hosts(&mut self) -> Result<(), Error> {
        let (method, recovery) = (self.settings.method(), &self.settings.recovery);
        let hosts = &self.model.hosts;
        let speeds = |host| hosts.processors(host).map(|it| hosts.speeds()[it as usize]);
        let is_even = |host| speeds(host).zip(speeds(host).skip(1)).all(|(a, b)| a == b);
        // Copies and redundant executions need separate processors, which shared hosts do not
        // track.
        if method.is_some_and(|method| !method.heuristic().honours_needs())
            || recovery.copies * recovery.redundancy > 1
            || !(0..hosts.len() as u32).all(is_even)
        {
            return Err(Error::NeedsUnsupported);
        }
        self.each_execution(|execution, cx| execution.vacate_queues(cx));
        let hosts = Workers::new(&self.model.hosts, true);
        let old = core::mem::replace(&mut self.model.workers, hosts);
        self.each_execution(|execution, cx| execution.regroup(cx, &old));
        Ok(())
    }

    /// Drains `host` for good: nothing more starts there. Running attempts go on, and its data can
    /// still be fetched. Once it is no longer [needed](Self::needs_host), shut it down and report
    /// [`HostDown`](super::Event::HostDown).
    ///
    /// # Errors
    /// `OutOfRange` for an unknown host.
    pub fn retire_host(&mut self, host: u32) -> Result<(), Error> {
        self.check_host(host)?;
        self.model.hosts.retire(host);
        self.each_execution(|execution, cx| execution.retire_host(cx, host));
        Ok(())
    }

    /// Whether `host` runs an attempt, sends data, or has an output that a task may yet need.
    pub fn needs_host(&self, host: u32) -> bool {
        let outbox = &mut Default::default();
        let cx = Context::new(self.now, 0, &self.model, &self.settings, outbox);
        let mut going = self.executions.iter().filter(|execution| !execution.has_ended());
        self.check_host(host).is_ok() && going.any(|it| it.state().relies_on(&cx, host))
    }

    /// Restores the state that `task` had under an earlier coordinator. Call it before the next
    /// call of [`next_action`](Self::next_action), which could start the task. Tasks may be
    /// restored in any order, but giving one up gives up its descendants at once.
    ///
    /// For a running task, returns the attempt to report on. The attempt keeps its number, and
    /// numbers are never reused, so late reports about earlier attempts are ignored.
    ///
    /// # Errors
    /// `AlreadyStarted` if the task has had an attempt or a history; `NoRoom` if it cannot be
    /// running on that host; `OutOfRange` for an unknown task or host, more failures than
    /// attempts, a running task with no attempt, or a start that is negative or after `now`.
    pub fn restore(
        &mut self,
        now: f64,
        task: u32,
        history: History,
    ) -> Result<Option<Attempt>, Error> {
        let History { standing, attempts, failures, saved } = history;
        non_negative("now", now)?;
        self.check_task(task)?;
        require(failures <= attempts, "failures", failures.into())?;
        require((0.0..=1.0).contains(&saved), "fraction", saved)?;
        let (mut states, mut runner) = (self.executions.iter().map(|it| it.state()), None);
        if states.any(|it| it.attempts.made(task) > 0 || it.catalog.is_finished(task)) {
            return Err(Error::AlreadyStarted { task });
        }
        let is_given_up = |it| self.task(it, task).is_some_and(|it| it.state == TaskState::GivenUp);
        if (0..self.executions.len() as u32).any(is_given_up) {
            return match standing {
                Standing::Waiting | Standing::GivenUp => Ok(None),
                _ => Err(Error::AlreadyStarted { task }),
            };
        }
        match standing {
            Standing::Finished { host: Some(host) } => self.check_host(host)?,
            Standing::Running { host, since } => {
                self.check_host(host)?;
                require(attempts > failures, "a running task's attempts", attempts.into())?;
                require((0.0..=now.max(self.now)).contains(&since), "since", since)?;
                self.each_execution(|execution, cx| {
                    let worker = execution.worker_with_room(cx, task, host);
                    runner = runner.or(worker.map(|worker| (cx.execution, worker)));
                });
                runner.ok_or(Error::NoRoom { task, host })?;
            }
            _ => {}
        }
        self.advance(now);
        let mut attempt = None;
        self.each_execution(|execution, cx| {
            let worker = runner.filter(|it| it.0 == cx.execution).map(|it| it.1);
            attempt = attempt.or(execution.restore(cx, task, history, worker));
        });
        Ok(attempt)
    }
}
