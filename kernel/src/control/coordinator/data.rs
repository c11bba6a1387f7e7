//! Where outputs are, and the transfers that bring them to the tasks that need them.

use alloc::vec::Vec;

use super::execution::Execution;
use super::{Action, Attempt, Context, ErrorClass, Shared, TaskState, Transfer};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Output {
    #[default]
    Unmade,
    /// Made on this host.
    At(u32),
    /// Its host went down.
    Lost,
    /// The task was skipped, and its children do without.
    Skipped,
}

/// The data of one edge at one host, or on its way there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Delivery {
    host: u32,
    /// The host that it is coming from, until it has arrived.
    coming_from: Option<u32>,
    /// The number of the attempt that made it.
    made_by: Option<u32>,
}

impl Delivery {
    pub(super) fn is_at(&self, host: u32) -> bool {
        self.host == host && self.coming_from.is_none()
    }
}

impl Execution {
    /// Brings the data of `edge`, if it exists, to every host where its consumer is queued.
    pub(super) fn fetch(&mut self, cx: &mut Context, edge: u32) {
        let ends = cx.graph.edges()[edge as usize];
        let parent = &self.tasks[ends.from as usize];
        let (output, result) = (parent.output, parent.result);
        for place in 0..self.tasks[ends.to as usize].queued.len() {
            let host = cx.workers.host(self.tasks[ends.to as usize].queued[place].worker);
            let deliveries = &mut self.deliveries[edge as usize];
            if deliveries.iter().any(|delivery| delivery.host == host) {
                continue;
            }
            let replica = deliveries.iter().find(|delivery| delivery.coming_from.is_none());
            let (from, made_by) = match (output, replica) {
                (Output::At(from), _) => (from, result),
                (_, Some(replica)) => (replica.host, replica.made_by),
                (Output::Unmade, None) => return,
                (Output::Lost, None) if ends.bytes > 0.0 => return self.request_poll(cx),
                (Output::Lost | Output::Skipped, None) => (host, result),
            };
            let coming_from = (from != host && !cx.settings.has_shared_storage).then_some(from);
            deliveries.push(Delivery { host, coming_from, made_by });
            match coming_from {
                Some(from) => {
                    let transfer = Transfer { execution: self.number, edge, to: host };
                    cx.act(Action::Send { transfer, from });
                }
                None => self.mark_workers_of(ends.to),
            }
        }
    }

    fn mark_workers_of(&mut self, task: u32) {
        self.dirty.extend(self.tasks[task as usize].queued.iter().map(|copy| copy.worker));
    }

    pub(super) fn receive(&mut self, cx: &mut Context, transfer: Transfer, is_intact: bool) {
        let Transfer { edge, to: host, .. } = transfer;
        let deliveries = &mut self.deliveries[edge as usize];
        let is_this = |delivery: &Delivery| delivery.host == host && delivery.coming_from.is_some();
        let Some(place) = deliveries.iter().position(is_this) else { return };
        if is_intact {
            deliveries[place].coming_from = None;
        } else {
            deliveries.remove(place);
        }
        let task = cx.graph.edges()[edge as usize].to;
        let Some(worker) = self.queued_at(cx.workers, task, host) else { return };
        if !is_intact {
            self.dequeue(cx, task, worker);
            self.tasks[task as usize].attempts_made += 1;
            self.note_error(cx, task, worker, ErrorClass::Network);
            // Another copy on this host may still need the data.
            self.fetch(cx, edge);
        }
        self.mark_workers_of(task);
    }

    pub(super) fn sources(&self, shared: &Shared, attempt: Attempt) -> Option<Vec<Attempt>> {
        let host = shared.workers.host(self.worker_of(attempt)?);
        let graph = *shared.planner.problem().graph();
        let source = |&edge: &u32| {
            let delivery = self.deliveries[edge as usize].iter().find(|it| it.is_at(host))?;
            let task = graph.edges()[edge as usize].from;
            Some(Attempt { task, number: delivery.made_by?, ..attempt })
        };
        Some(graph.edges_into(attempt.task).iter().filter_map(source).collect())
    }

    /// Drops the deliveries of `edge` that `is_dropped` picks, and cancels those under way.
    fn drop_deliveries(
        deliveries: &mut Vec<Delivery>,
        cx: &mut Context,
        (execution, edge): (u32, u32),
        is_dropped: impl Fn(&Delivery) -> bool,
    ) {
        deliveries.retain(|delivery| {
            if is_dropped(delivery) && delivery.coming_from.is_some() {
                cx.act(Action::CancelTransfer(Transfer { execution, edge, to: delivery.host }));
            }
            !is_dropped(delivery)
        });
    }

    /// Stops sending inputs to hosts where `task` is no longer queued.
    pub(super) fn stop_needless_transfers(&mut self, cx: &mut Context, task: u32) {
        let (queued, workers) = (&self.tasks[task as usize].queued, cx.workers);
        let is_needless = |delivery: &Delivery| {
            delivery.coming_from.is_some()
                && queued.iter().all(|copy| workers.host(copy.worker) != delivery.host)
        };
        for &edge in cx.graph.edges_into(task) {
            let deliveries = &mut self.deliveries[edge as usize];
            Self::drop_deliveries(deliveries, cx, (self.number, edge), is_needless);
        }
    }

    pub(super) fn cancel_transfers(&mut self, cx: &mut Context) {
        (0..self.tasks.len() as u32).for_each(|task| self.stop_needless_transfers(cx, task));
    }

    /// Drops all that was at `host`, or going to or from it, and looks for other sources.
    pub(super) fn lose_data(&mut self, cx: &mut Context, host: u32) {
        // A host that has never had a task holds nothing, and idle hosts may fail very often.
        if !core::mem::take(&mut self.holds_data[host as usize]) {
            return;
        }
        let workers = cx.workers.on_host(host);
        for task in 0..self.tasks.len() as u32 {
            // These have exited, but their results have not been reported.
            let unreported: Vec<_> = self.attempts_at(task, |it| workers.contains(&it)).collect();
            for attempt in unreported {
                self.cancel(cx, attempt, Some(ErrorClass::Physical));
            }
        }
        if cx.settings.has_shared_storage {
            return;
        }
        for (task, &place) in self.tasks.iter_mut().zip(cx.places) {
            if task.output == Output::At(host) {
                task.output = Output::Lost;
                self.lost.insert(place);
            }
        }
        let is_hit = |it: &Delivery| it.host == host || it.coming_from == Some(host);
        for edge in 0..self.deliveries.len() as u32 {
            let deliveries = &mut self.deliveries[edge as usize];
            Self::drop_deliveries(deliveries, cx, (self.number, edge), is_hit);
            self.fetch(cx, edge);
        }
        // Without a plan, the tasks that need the lost data are in no queue yet.
        if self.ready.is_some() {
            self.request_poll(cx);
        }
    }

    /// Whether a child of `task` that has yet to start can no longer get its data.
    pub(super) fn is_output_needed(&self, cx: &Context, task: u32) -> bool {
        cx.graph.edges_out_of(task).iter().any(|&edge| {
            let ends = cx.graph.edges()[edge as usize];
            let state = self.catalog.state(ends.to);
            ends.bytes > 0.0
                && (matches!(state, TaskState::Error | TaskState::Submitted)
                    || !self.tasks[ends.to as usize].queued.is_empty())
                && self.deliveries[edge as usize].iter().all(|it| it.coming_from.is_some())
        })
    }
}
