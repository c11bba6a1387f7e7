//! A dispatcher on the calling thread, and a thread for each worker.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use gridsched_kernel::Error;
use gridsched_kernel::chunk::{Ability, LeaseId, Options, Policy, Progress, Worker, WorkerId};
use gridsched_kernel::control::{Backlog, Dispatcher};

/// What a worker shares with the dispatcher's thread, which answers recalls on its behalf.
#[derive(Default)]
struct State {
    backlog: Backlog,
    /// The sum over the tasks that it has done and not yet reported.
    sum: u64,
    is_closed: bool,
}

type Shared = Arc<(Mutex<State>, Condvar)>;

enum Message {
    Request(WorkerId),
    Report { lease: LeaseId, progress: Progress, sum: u64 },
}

fn work(
    id: WorkerId,
    shared: &Shared,
    up: &Sender<Message>,
    start: Instant,
    mut task: impl FnMut(u64) -> u64,
) {
    let (lock, has_work) = &**shared;
    let mut state = lock.lock().unwrap();
    while !state.is_closed {
        let Some((_, tasks)) = state.backlog.start(start.elapsed().as_secs_f64()) else {
            up.send(Message::Request(id)).ok();
            state = has_work.wait(state).unwrap();
            continue;
        };
        drop(state);
        let result = task(tasks.start);
        state = lock.lock().unwrap();
        state.sum += result;
        if let Some((lease, progress)) = state.backlog.finish(start.elapsed().as_secs_f64(), 1) {
            up.send(Message::Report { lease, progress, sum: std::mem::take(&mut state.sum) }).ok();
        }
    }
}

/// Sums the results of `tasks` tasks, with a thread for each of `workers`. Returns the sum, and how
/// many chunks there were. It does not wait for a thread that has stalled.
pub(crate) fn sum<F: FnMut(u64) -> u64 + Send + 'static>(
    policy: impl Policy,
    tasks: u64,
    workers: impl IntoIterator<Item = F>,
) -> Result<(u64, u64), Error> {
    let mut dispatcher = Dispatcher::new(policy, Options::default())?;
    dispatcher.add_tasks(tasks)?;
    let ((up, messages), start, mut states) = (channel(), Instant::now(), Vec::new());
    let now = || start.elapsed().as_secs_f64();
    for (id, task) in (0..).map(WorkerId).zip(workers) {
        dispatcher.join(now(), Worker::new(id).with_ability(Ability::Messages))?;
        let (shared, up) = (Shared::default(), up.clone());
        states.push(Arc::clone(&shared));
        std::thread::spawn(move || work(id, &shared, &up, start, task));
    }

    let mut total = 0;
    while !dispatcher.is_done() {
        let wait_s = dispatcher.wake_at().map_or(60.0, |at| (at - now()).clamp(0.0, 60.0));
        match messages.recv_timeout(Duration::from_secs_f64(wait_s)) {
            Ok(Message::Request(id)) => dispatcher.request(now(), id)?,
            // A late report is refused, so no task counts twice.
            Ok(Message::Report { lease, progress, sum }) => {
                total += dispatcher.report(now(), lease, progress).map_or(0, |_| sum);
            }
            Err(_timeout) => {}
        }
        while let Some(message) = dispatcher.poll(now())? {
            let Some(id) = message.worker() else { continue };
            let (lock, has_work) = &*states[id.0 as usize];
            let mut state = lock.lock().unwrap();
            for (lease, progress) in state.backlog.receive(now(), &message) {
                up.send(Message::Report { lease, progress, sum: std::mem::take(&mut state.sum) })
                    .ok();
            }
            has_work.notify_one();
        }
    }
    for (lock, has_work) in states.iter().map(|shared| &**shared) {
        lock.lock().unwrap().is_closed = true;
        has_work.notify_one();
    }
    Ok((total, dispatcher.job().chunks))
}
