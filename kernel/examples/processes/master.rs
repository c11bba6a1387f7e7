//! One thread owns the dispatcher; a thread for each connection turns its lines into events.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant, UNIX_EPOCH};

use gridsched_kernel::chunk::policies::FinishTime;
use gridsched_kernel::chunk::{Ability, LeaseId, Options, Progress, Worker, WorkerId};
use gridsched_kernel::control::{Dispatch, Dispatcher};

use crate::wire::{Result, numbers};

enum Event {
    Joined(TcpStream),
    Said(String),
    Left,
}

fn accept(listener: &TcpListener, events: &Sender<(WorkerId, Event)>) {
    for (id, stream) in (0..).map(WorkerId).zip(listener.incoming().flatten()) {
        let events = events.clone();
        std::thread::spawn(move || {
            stream.set_nodelay(true).ok()?;
            events.send((id, Event::Joined(stream.try_clone().ok()?))).ok()?;
            for line in BufReader::new(stream).lines().map_while(|line| line.ok()) {
                events.send((id, Event::Said(line))).ok()?;
            }
            events.send((id, Event::Left)).ok()
        });
    }
}

/// Returns the sum of the results of `tasks` tasks.
pub(crate) fn run(listener: TcpListener, tasks: u64) -> Result<u128> {
    // Reports on the leases of an earlier master must match none of this one's.
    let options = Options::default().epoch(UNIX_EPOCH.elapsed()?.as_secs() as u32);
    let mut dispatcher = Dispatcher::new(FinishTime::default(), options)?;
    dispatcher.add_tasks(tasks)?;
    let ((sender, events), start) = (channel(), Instant::now());
    std::thread::spawn(move || accept(&listener, &sender));

    let now = || start.elapsed().as_secs_f64();
    let (mut streams, mut total) = (BTreeMap::new(), 0);
    while !dispatcher.is_done() {
        let wait_s = dispatcher.wake_at().map_or(60.0, |at| (at - now()).clamp(0.0, 60.0));
        match events.recv_timeout(Duration::from_secs_f64(wait_s)) {
            Ok((id, Event::Joined(stream))) => {
                dispatcher.join(now(), Worker::new(id).with_ability(Ability::Messages))?;
                streams.insert(id, stream);
            }
            Ok((id, Event::Said(line))) => match numbers(&line, "report") {
                Some([lease, done, keep, busy_ns, held_ns, sum]) => {
                    let progress = Progress::continuing(done, keep);
                    let progress = progress.busy(busy_ns as f64 / 1e9).held(held_ns as f64 / 1e9);
                    // A late report is refused, so no task counts twice.
                    let counted = dispatcher.report(now(), LeaseId::from_bits(lease), progress);
                    total += counted.map_or(0, |_| u128::from(sum));
                }
                None if line == "request" => dispatcher.request(now(), id)?,
                None => eprintln!("worker {} said `{line}`", id.0),
            },
            Ok((id, Event::Left)) => {
                println!("worker {} left", id.0);
                dispatcher.leave(now(), id)?;
                streams.remove(&id);
            }
            Err(_timeout) => {}
        }
        while let Some(message) = dispatcher.poll(now())? {
            let (id, line) = match message {
                Dispatch::Run(it) => {
                    (it.worker, format!("run {} {} {}\n", it.id.to_bits(), it.first, it.size))
                }
                Dispatch::Recall(it) => {
                    (it.worker, format!("recall {}\n", (it.within_s * 1e9) as u64))
                }
                Dispatch::Cancel(it) => {
                    println!("took {} tasks from worker {}", it.size, it.worker.0);
                    (it.worker, format!("cancel {}\n", it.id.to_bits()))
                }
                _ => continue,
            };
            // If this fails the connection is broken, and `Left` is on its way.
            (&streams[&id]).write_all(line.as_bytes()).ok();
        }
    }
    streams.values().for_each(|stream| _ = stream.shutdown(std::net::Shutdown::Both));
    Ok(total)
}
