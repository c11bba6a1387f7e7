//! Chunk policies from outside the kernel.

use gridsched_kernel::chunk::{Decision, Job, Lease, Outcome, Policy, Verdict, Worker};
use gridsched_kernel::{Args, Param};

use crate::Registry;

/// A policy of any type, with its memory of workers inside it.
pub(super) type Boxed = Box<dyn Policy<Memory = ()>>;
pub(super) type Maker = crate::model::registry::Maker<Boxed>;

impl Registry {
    /// Adds a chunk policy, for `kind = "load-sharing"`. Each coordinator or front-end of each run
    /// makes its own. The example `own_policy` shows one in use.
    #[must_use]
    pub fn chunk_policy<P: Policy + 'static>(
        self,
        name: &str,
        params: &[Param],
        make: impl Fn(&Args) -> P + Send + Sync + 'static,
    ) -> Self {
        self.add(name, params, move |args| {
            Box::new(WithMemory { policy: make(args), all: Vec::new() }) as Boxed
        })
    }
}

struct WithMemory<P: Policy> {
    policy: P,
    /// By worker id. Every worker joins before it is seen in any other call.
    all: Vec<P::Memory>,
}

fn index(worker: &Worker) -> usize {
    worker.id.0 as usize
}

impl<P: Policy> Policy for WithMemory<P> {
    type Memory = ();

    fn decide(&mut self, job: &Job, worker: &Worker, (): &mut ()) -> Decision {
        self.policy.decide(job, worker, &mut self.all[index(worker)])
    }

    fn started(&mut self, job: &Job) {
        self.policy.started(job);
    }

    fn joined(&mut self, worker: &Worker, (): &mut ()) {
        self.all.resize(self.all.len().max(index(worker) + 1), P::Memory::default());
        self.policy.joined(worker, &mut self.all[index(worker)]);
    }

    fn left(&mut self, worker: &Worker, (): &mut ()) {
        self.policy.left(worker, &mut self.all[index(worker)]);
    }

    fn granted(&mut self, job: &Job, worker: &Worker, (): &mut (), lease: &Lease) -> Option<f64> {
        self.policy.granted(job, worker, &mut self.all[index(worker)], lease)
    }

    fn ended(&mut self, job: &Job, worker: &Worker, (): &mut (), lease: &Lease, how: Outcome) {
        self.policy.ended(job, worker, &mut self.all[index(worker)], lease, how);
    }

    fn review(&mut self, job: &Job, worker: &Worker, (): &mut (), lease: &Lease) -> Verdict {
        self.policy.review(job, worker, &mut self.all[index(worker)], lease)
    }

    fn copy_gain(
        &self,
        job: &Job,
        (idle, ()): (&Worker, &()),
        (holder, ()): (&Worker, &()),
        lease: &Lease,
    ) -> f64 {
        let [idle, holder] = [idle, holder].map(|worker| (worker, &self.all[index(worker)]));
        self.policy.copy_gain(job, idle, holder, lease)
    }
}
