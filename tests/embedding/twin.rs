//! Finish-time sizing in its plain form, which scans every worker at every request. It runs beside the
//! real policy in the simulator, takes each worker's rate from that, and checks each of its sizes.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use gridsched::{NoFiles, Registry, Source};
use gridsched_kernel::chunk::policies::FinishTime;
use gridsched_kernel::chunk::{
    Decision, Job, Lease, Needs, Outcome, Outlook, Policy, Worker, WorkerId,
};

type Pace = <FinishTime as Policy>::Memory;

#[derive(Clone, Copy)]
struct Peer {
    worker: Worker,
    pace: Pace,
    held: u64,
    done: u64,
    last_chunk: f64,
    /// Whether it has been refused, or has failed, and has had no chunk since.
    is_left_out: bool,
}

/// How many sizes each limit has decided.
#[derive(Default)]
struct Tally {
    share: AtomicU32,
    cost: AtomicU32,
    least: AtomicU32,
}

#[derive(Clone)]
struct Twin {
    real: FinishTime,
    peers: Vec<Option<Peer>>,
    tally: Arc<Tally>,
}

impl Twin {
    fn peer(&mut self, worker: &Worker) -> &mut Peer {
        let peer = self.peers[worker.id.0 as usize].as_mut().unwrap();
        peer.worker = *worker;
        peer
    }

    fn outlook_of(&self, job: &Job, peer: &Peer) -> Outlook {
        self.real.outlook(job, &peer.worker, &peer.pace).unwrap()
    }

    /// The size for a worker, and the count of the limit that decides it. There is none until all
    /// are measured.
    fn plain_size(&self, job: &Job, id: WorkerId) -> Option<(f64, &AtomicU32)> {
        let peers = || self.peers.iter().flatten();
        let own = self.peers[id.0 as usize].filter(|_| peers().all(|peer| peer.done > 0))?;
        let busy_s = |it: Outlook| it.free_at - it.overhead_s - job.now;
        let (outlook, trip_s) = (self.outlook_of(job, &own), own.worker.round_trip_s);
        let (rate, own_s) =
            (outlook.rate, if own.held > 0 { busy_s(outlook).max(trip_s) } else { trip_s });

        // Σ v (H - f) = R.
        let (mut rates, mut backlog) = (rate, 0.0);
        for peer in peers().filter(|peer| peer.worker.id != id && !peer.is_left_out) {
            let other = self.outlook_of(job, peer);
            (rates, backlog) = (rates + other.rate, backlog + other.rate * busy_s(other));
        }
        let remaining = job.remaining as f64;
        let horizon_s = (remaining + f64::max(backlog, 0.0) + rate * own_s) / rates;
        let share = rate * (horizon_s - own_s);

        let third = (share / 3.0).min(2.0 * own.last_chunk).min(job.tasks as f64 / 20.0);
        let enough = (200.0 * rate * (outlook.overhead_s + trip_s)).max(share / 1000.0);
        let least = rate * (6.0 * outlook.overhead_s).max(2.0 * trip_s);
        let least = if share < 1.5 * least { share + 0.5 } else { least };
        let least = least.min(1.5 * job.unfinished as f64 / f64::from(job.workers) + 1.0);
        let Tally { share: by_share, cost, least: by_least } = &*self.tally;
        Some(match third.min(enough) {
            most if most < least => (least, by_least),
            most => (most, if enough < third { cost } else { by_share }),
        })
    }
}

impl Policy for Twin {
    type Memory = ();

    fn needs(&self) -> Needs {
        self.real.needs()
    }

    fn joined(&mut self, &worker: &Worker, (): &mut ()) {
        let (id, mut pace) = (worker.id.0 as usize, Pace::default());
        self.real.joined(&worker, &mut pace);
        self.peers.resize(self.peers.len().max(id + 1), None);
        self.peers[id] =
            Some(Peer { worker, pace, held: 0, done: 0, last_chunk: 0.0, is_left_out: false });
    }

    fn decide(&mut self, job: &Job, worker: &Worker, (): &mut ()) -> Decision {
        let mut pace = self.peer(worker).pace;
        let decision = self.real.decide(job, worker, &mut pace);
        if let Some((size, count)) = self.plain_size(job, worker.id).filter(|_| !decision.refused) {
            let is_size = |whole: f64| (whole - size.max(1.0) + 0.5).abs() <= 0.5 + 1e-6;
            let got = decision.size as f64;
            // A chunk may be doubled, to show a start-up cost.
            // One that leaps to the least size is held to 64 times the tasks that its rate rests on.
            let is_leap = std::ptr::eq(count, &self.tally.least) && (64.0..size).contains(&got);
            assert!(
                is_size(got) || is_size(got / 2.0) || is_leap,
                "{got} for {size} at {}",
                job.now
            );
            count.fetch_add((is_size(got) && got > 1.0).into(), Ordering::Relaxed);
        }
        let peer = self.peer(worker);
        (peer.pace, peer.is_left_out) = (pace, peer.held == 0);
        decision
    }

    fn granted(&mut self, job: &Job, worker: &Worker, (): &mut (), lease: &Lease) -> Option<f64> {
        let mut peer = *self.peer(worker);
        self.real.granted(job, worker, &mut peer.pace, lease);
        (peer.held, peer.is_left_out) = (peer.held + lease.size, false);
        peer.last_chunk = (lease.size as f64).max(peer.last_chunk / 2.0);
        *self.peer(worker) = peer;
        None
    }

    fn ended(&mut self, job: &Job, worker: &Worker, (): &mut (), lease: &Lease, outcome: Outcome) {
        let mut peer = *self.peer(worker);
        self.real.ended(job, worker, &mut peer.pace, lease, outcome);
        (peer.held, peer.is_left_out) = (peer.held - lease.size, outcome == Outcome::Failed);
        match outcome {
            Outcome::Completed { .. } => peer.done += lease.size,
            Outcome::Failed => panic!("no worker is silent for so long"),
            _ => peer.last_chunk = (peer.last_chunk - lease.size as f64).max(0.0),
        }
        *self.peer(worker) = peer;
    }

    fn outlook(&self, job: &Job, worker: &Worker, (): &()) -> Option<Outlook> {
        self.real.outlook(job, worker, &self.peers[worker.id.0 as usize].as_ref()?.pace)
    }
}

#[test]
fn running_sums_give_the_sizes_of_a_scan() {
    for workers in ["messages", "finish"] {
        let tally = Arc::<Tally>::default();
        let twin = Twin { real: FinishTime::default(), peers: Vec::new(), tally: tally.clone() };
        for (nodes, latency_s) in [(3, 0.01), (6, 0.1), (20, 1.0)] {
            let text = format!(
                "version = 1\nkind = 'load-sharing'\nruns = 3\npolicies = ['twin']\n\
                 platform.clusters = [{{ nodes = {nodes}, speed = {{ min = 0.3, max = 3 }} }}]\n\
                 platform.lan = {{ latency = {latency_s}, bandwidth = 1e9 }}\n\
                 workload = {{ tasks = {}, pattern = 'random', bytes_per_task = 0 }}\n\
                 dispatch = {{ workers = '{workers}', coordinator_computes = false }}",
                400 * nodes
            );
            let twin = twin.clone();
            let own = Registry::new().chunk_policy("twin", &[], move |_| twin.clone());
            own.load(&Source::new("s.toml", text), &[], &NoFiles).unwrap().run(&|_, _| {});
        }
        let counts = [&tally.share, &tally.cost, &tally.least].map(|it| it.load(Ordering::Relaxed));
        assert!(counts.iter().all(|&count| count > 100), "{workers}: {counts:?}");
    }
}
