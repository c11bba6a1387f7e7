//! The kernel's chunk scheduler, for handing out real work from JavaScript.

use gridsched::bindings::dispatcher::{Settings, lease_id};
use gridsched_kernel::chunk::registry::{AnyMemory, AnyPolicy};
use gridsched_kernel::chunk::{self, LeaseSlot, MAX_TASKS, Scheduler, Worker, WorkerSlot};
use serde::Serialize;
use tsify::Tsify;
use wasm_bindgen::prelude::*;

use crate::dispatcher::{if_running, worker_id};
use crate::js::{options, refusal, to_js, whole};

const MAX_WORKERS: u64 = 1_000_000;
const LEASES_PER_WORKER: usize = 4;

/// The tasks from `first` to `first + size - 1`, which one worker holds.
#[derive(Serialize, Tsify)]
struct Lease {
    id: String,
    worker: u32,
    first: f64,
    size: f64,
}

#[derive(Serialize, Tsify)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Reply {
    Run { lease: Lease },
    Wait,
    Done,
}

/// Hands out the tasks `0..tasks` in chunks. Times are seconds on any clock of the caller's.
#[wasm_bindgen]
pub struct ChunkScheduler(Scheduler<AnyPolicy, Vec<WorkerSlot<AnyMemory>>, Vec<LeaseSlot>>);

#[wasm_bindgen]
impl ChunkScheduler {
    /// Makes room for the workers `0..workers`, each of which must `join` before it asks for work.
    #[wasm_bindgen(constructor)]
    pub fn new(
        policy: &str,
        tasks: f64,
        workers: f64,
        #[wasm_bindgen(unchecked_optional_param_type = "SchedulerOptions")] settings: JsValue,
    ) -> Result<ChunkScheduler, JsValue> {
        let settings: Settings = options(&settings)?;
        let workers = whole("workers", workers, MAX_WORKERS)? as usize;
        let scheduler = Scheduler::with_options(
            settings.policy(policy).map_err(refusal)?,
            whole("tasks", tasks, MAX_TASKS)?,
            vec![WorkerSlot::default(); workers],
            vec![LeaseSlot::default(); LEASES_PER_WORKER * workers.max(1)],
            settings.options().map_err(refusal)?,
        );
        Ok(Self(scheduler.map_err(JsError::from)?))
    }

    /// Admits a worker. Only `wfss` and `awfss` read its believed speed, in tasks per second.
    pub fn join(&mut self, worker: f64, speed: Option<f64>) -> Result<(), JsError> {
        let worker = Worker::new(worker_id(worker)?).with_believed_speed(speed.unwrap_or(1.0));
        Ok(self.0.join(worker)?)
    }

    /// Removes a worker that has left or died. Its tasks go out again.
    pub fn leave(&mut self, now: f64, worker: f64) -> Result<(), JsError> {
        Ok(self.0.leave(now, worker_id(worker)?)?)
    }

    /// Asks for work. After `wait`, a failure elsewhere may still bring some.
    #[wasm_bindgen(unchecked_return_type = "Reply")]
    pub fn request(&mut self, now: f64, worker: f64) -> Result<JsValue, JsValue> {
        to_js(&match self.0.request(now, worker_id(worker)?).map_err(JsError::from)? {
            chunk::Reply::Run(lease) => Reply::Run { lease: describe(&lease) },
            chunk::Reply::Wait => Reply::Wait,
            chunk::Reply::Done => Reply::Done,
        })
    }

    /// Asks for a copy of a running lease, for a worker that was told to wait. The first to complete wins.
    #[wasm_bindgen(js_name = requestCopy, unchecked_return_type = "Lease | null")]
    pub fn request_copy(&mut self, now: f64, worker: f64) -> Result<JsValue, JsValue> {
        let copy = self.0.request_copy(now, worker_id(worker)?).map_err(JsError::from)?;
        to_js(&copy.as_ref().map(describe))
    }

    /// The other leases on the same tasks, which completing this one will end.
    #[wasm_bindgen(unchecked_return_type = "Lease[]")]
    pub fn copies(&self, lease: &str) -> Result<JsValue, JsValue> {
        to_js(
            &self
                .0
                .copies(lease_id(lease).map_err(refusal)?)
                .map(|copy| describe(&copy))
                .collect::<Vec<_>>(),
        )
    }

    /// Reports success. False means that the report is late or repeated: drop its result.
    pub fn complete(&mut self, now: f64, lease: &str) -> Result<bool, JsValue> {
        if_running(lease, |id| self.0.complete(now, id))
    }

    /// Reports failure, so that the tasks go out again. False if the lease had ended already.
    pub fn fail(&mut self, now: f64, lease: &str) -> Result<bool, JsValue> {
        if_running(lease, |id| self.0.fail(now, id))
    }

    /// Moves a lease's expiry. False if the lease had ended already.
    pub fn renew(&mut self, lease: &str, until: f64) -> Result<bool, JsValue> {
        if_running(lease, |id| self.0.renew(id, until))
    }

    /// Fails the leases that have expired by `now`, and returns them.
    #[wasm_bindgen(unchecked_return_type = "Lease[]")]
    pub fn expire(&mut self, now: f64) -> Result<JsValue, JsValue> {
        let mut expired = Vec::new();
        while let Some(lease) = self.0.expire(now).map_err(JsError::from)? {
            expired.push(describe(&lease));
        }
        to_js(&expired)
    }

    /// Adds tasks, and returns the number of the first.
    #[wasm_bindgen(js_name = addTasks)]
    pub fn add_tasks(&mut self, count: f64) -> Result<f64, JsError> {
        Ok(self.0.add_tasks(whole("count", count, MAX_TASKS)?)?.start as f64)
    }

    /// When the next lease expires, which is when to call `expire`.
    #[wasm_bindgen(getter, js_name = wakeAt)]
    pub fn wake_at(&self) -> Option<f64> {
        self.0.wake_at()
    }

    /// How many tasks are waiting or running.
    #[wasm_bindgen(getter)]
    pub fn unfinished(&self) -> f64 {
        self.0.unfinished() as f64
    }
}

/// The id is a string, since a JavaScript number does not hold 64 bits.
fn describe(lease: &chunk::Lease) -> Lease {
    let id = lease.id.to_bits().to_string();
    Lease { id, worker: lease.worker.0, first: lease.first as f64, size: lease.size as f64 }
}
