//! Where outputs are, and the transfers that bring them to the tasks that need them.

use super::catalog::State;
use super::execution::Execution;
use super::{Happening, World};
use crate::base::trace::Activity;
use crate::engine::Ticket;
use crate::model::workflow::spec::Class;
use crate::platform::HostId;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Output {
    #[default]
    Unmade,
    At(HostId),
    /// Its host went down.
    Lost,
    /// The task was skipped, and its children do without.
    Waived,
}

/// The data of one edge at one host, or on its way there.
#[derive(Debug, Clone, Copy)]
pub(super) struct Delivery {
    host: HostId,
    transfer: Option<Transfer>,
    is_tainted: bool,
}

#[derive(Debug, Clone, Copy)]
struct Transfer {
    ticket: Ticket,
    from: HostId,
    since: f64,
}

impl Delivery {
    pub(super) fn is_at(&self, host: HostId) -> bool {
        self.host == host && self.transfer.is_none()
    }
}

impl Execution<'_> {
    /// Brings the data of `edge`, if it exists, to every host where its consumer is queued.
    pub(super) fn fetch(&mut self, world: &mut World, edge: u32) {
        let ends = world.graph.edges()[edge as usize];
        let parent = &self.tasks[ends.from as usize];
        let (output, is_tainted) = (parent.output, parent.is_tainted);
        for place in 0..self.tasks[ends.to as usize].queued_on.len() {
            let processor = self.tasks[ends.to as usize].queued_on[place];
            let (host, deliveries) = (world.host(processor), &self.deliveries[edge as usize]);
            if deliveries.iter().any(|delivery| delivery.host == host) {
                continue;
            }
            let spare = deliveries.iter().find(|delivery| delivery.transfer.is_none());
            let (from, is_tainted) = match (output, spare) {
                (Output::At(from), _) => (from, is_tainted),
                (_, Some(spare)) => (spare.host, spare.is_tainted),
                (Output::Unmade, None) => return,
                (Output::Lost, None) if ends.bytes > 0.0 => return self.request_poll(world),
                (Output::Lost | Output::Waived, None) => (host, is_tainted),
            };
            let transfer = (from != host).then(|| {
                let ticket = world.send(
                    from,
                    host,
                    ends.bytes,
                    self.event(Happening::Arrived { edge, host }),
                );
                Transfer { ticket, from, since: world.now() }
            });
            self.deliveries[edge as usize].push(Delivery { host, transfer, is_tainted });
            if transfer.is_none() {
                self.stir_consumers(ends.to);
            }
        }
    }

    fn stir_consumers(&mut self, task: u32) {
        self.stirred.extend(&self.tasks[task as usize].queued_on);
    }

    pub(super) fn receive(&mut self, world: &mut World, edge: u32, host: HostId) {
        let ends = world.graph.edges()[edge as usize];
        let deliveries = &mut self.deliveries[edge as usize];
        let Some(place) = deliveries.iter().position(|delivery| delivery.host == host) else {
            return;
        };
        let since = deliveries[place].transfer.take().map_or(0.0, |transfer| transfer.since);
        let consumer =
            self.tasks[ends.to as usize].queued_on.iter().copied().find(|&p| world.host(p) == host);
        let Some(processor) = consumer else { return };
        if world.ledger.trace.is_some() && since < world.now() {
            let label = format!("{} → {}", world.id(ends.from), world.id(ends.to));
            world.ledger.span(
                processor,
                since..world.now(),
                Activity::Transfer,
                &label,
                &[("bytes", ends.bytes)],
            );
        }
        if self.next_fault(world, ends.to).is_some_and(|fault| fault.class == Class::Network) {
            self.deliveries[edge as usize].remove(place);
            self.refuse(world, ends.to, processor, Class::Network);
            // Another copy on this host still needs the data.
            self.fetch(world, edge);
        }
        self.stir_consumers(ends.to);
    }

    /// Whether any input of `task` at `host` is wrong.
    pub(super) fn has_tainted_input(&self, world: &World, task: u32, host: HostId) -> bool {
        let mut inputs =
            world.graph.edges_into(task).iter().flat_map(|&e| &self.deliveries[e as usize]);
        inputs.any(|delivery| delivery.is_at(host) && delivery.is_tainted)
    }

    /// Stops sending inputs to hosts where `task` is no longer queued.
    pub(super) fn stop_needless_transfers(&mut self, world: &mut World, task: u32) {
        let queued_on = &self.tasks[task as usize].queued_on;
        for &edge in world.graph.edges_into(task) {
            self.deliveries[edge as usize].retain(|delivery| {
                let is_wanted = queued_on.iter().any(|&p| world.host(p) == delivery.host);
                let needless = delivery.transfer.filter(|_| !is_wanted);
                needless.inspect(|transfer| _ = world.engine.cancel(transfer.ticket)).is_none()
            });
        }
    }

    /// Drops all that was at `host`, or going to or from it, and looks for other sources.
    pub(super) fn lose_data(&mut self, world: &mut World, host: HostId) {
        // A host that has never had a task holds nothing, and idle hosts may fail very often.
        if !std::mem::take(&mut self.holds_data[host.index()]) {
            return;
        }
        self.lose_silences(world, host);
        for task in self.tasks.iter_mut().filter(|task| task.output == Output::At(host)) {
            task.output = Output::Lost;
        }
        for edge in 0..self.deliveries.len() {
            self.deliveries[edge].retain(|delivery| {
                let is_hit =
                    delivery.host == host || delivery.transfer.is_some_and(|t| t.from == host);
                if let Some(transfer) = delivery.transfer.filter(|_| is_hit) {
                    world.engine.cancel(transfer.ticket);
                }
                !is_hit
            });
            self.fetch(world, edge as u32);
        }
    }

    /// Whether `task` has finished, but a child that has yet to start can no longer get its data.
    pub(super) fn is_missed(&self, world: &World, task: u32) -> bool {
        let is_missing = |&edge: &u32| {
            let ends = world.graph.edges()[edge as usize];
            let child = &self.tasks[ends.to as usize];
            ends.bytes > 0.0
                && (self.catalog.state(ends.to) == State::Error
                    || self.catalog.state(ends.to) == State::Submitted
                    || !child.queued_on.is_empty())
                && self.deliveries[edge as usize].iter().all(|delivery| delivery.transfer.is_some())
        };
        self.tasks[task as usize].output == Output::Lost
            && world.graph.edges_out_of(task).iter().any(is_missing)
    }
}
