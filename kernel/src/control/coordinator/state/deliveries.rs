//! Where outputs are, and the transfers that bring them to the tasks that need them.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use crate::control::coordinator::context::Context;
use crate::control::coordinator::{Action, Transfer};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Output {
    Unmade,
    /// Made on this host.
    At(u32),
    /// Its host went down.
    Lost,
    /// Nothing need be sent: the task was skipped, or its output can be read on every host.
    Unneeded,
}

/// The data of one edge at one host, or on its way there.
#[derive(Debug, Clone, Copy)]
struct Delivery {
    host: u32,
    /// The host that it is coming from, until it has arrived.
    coming_from: Option<u32>,
    /// The number of the attempt that made it.
    made_by: Option<u32>,
}

/// The result of asking for an edge's data at a host.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Supply {
    /// It was there already, or is on its way.
    Arranged,
    /// It is there without a transfer.
    Arrived,
    Unmade,
    Lost,
}

/// The data that a host may have held since it last went down.
#[derive(Debug, Clone, Default)]
struct Holdings {
    was_used: bool,
    /// The tasks whose outputs were made there.
    outputs: Vec<u32>,
    /// The edges whose data went there, or left from there.
    edges: Vec<u32>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Deliveries {
    /// By task.
    outputs: Vec<Output>,
    by_edge: Vec<Vec<Delivery>>,
    by_host: Vec<Holdings>,
    /// The tasks whose output is lost.
    lost: BTreeSet<u32>,
    /// The edge and the host of each dropped delivery, kept to recognise late reports.
    dropped: BTreeSet<(u32, u32)>,
}

impl Deliveries {
    pub(super) fn add_task(&mut self) {
        self.outputs.push(Output::Unmade);
    }

    pub(super) fn add_edge(&mut self) {
        self.by_edge.push(Vec::new());
    }

    pub(super) fn add_host(&mut self) {
        self.by_host.push(Holdings::default());
    }

    pub(super) fn note_use(&mut self, host: u32) {
        self.by_host[host as usize].was_used = true;
    }

    pub(crate) fn set_output(&mut self, cx: &Context, task: u32, output: Output) {
        self.outputs[task as usize] = output;
        self.lost.remove(&task);
        match output {
            Output::At(host) if !cx.settings.has_shared_storage => {
                self.note_use(host);
                self.by_host[host as usize].outputs.push(task);
            }
            Output::Lost => _ = self.lost.insert(task),
            _ => {}
        }
    }

    /// The tasks whose output is lost, children first.
    pub(crate) fn lost(&self, cx: &Context) -> Vec<u32> {
        let mut lost: Vec<_> = self.lost.iter().copied().collect();
        lost.sort_unstable_by_key(|&task| -cx.graph.place(task));
        lost
    }

    fn find(&self, edge: u32, host: u32) -> Option<&Delivery> {
        self.by_edge[edge as usize].iter().find(|delivery| delivery.host == host)
    }

    pub(super) fn is_at(&self, edge: u32, host: u32) -> bool {
        self.find(edge, host).is_some_and(|delivery| delivery.coming_from.is_none())
    }

    /// Whether the data of `edge` has arrived at any host.
    pub(super) fn has_replica(&self, edge: u32) -> bool {
        self.by_edge[edge as usize].iter().any(|delivery| delivery.coming_from.is_none())
    }

    /// The number of the attempt that made the data of `edge` which `host` has.
    pub(crate) fn maker(&self, edge: u32, host: u32) -> Option<u32> {
        self.find(edge, host).filter(|delivery| delivery.coming_from.is_none())?.made_by
    }

    /// Whether the data of the transfer's edge has ever been on its way to that host, or there.
    pub(crate) fn is_known(&self, Transfer { edge, to, .. }: Transfer) -> bool {
        self.find(edge, to).is_some() || self.dropped.contains(&(edge, to))
    }

    /// Brings the data of `edge` to `host`, if it exists. The parent's attempt `result` made it.
    pub(super) fn supply(
        &mut self,
        cx: &mut Context,
        edge: u32,
        host: u32,
        result: Option<u32>,
    ) -> Supply {
        if self.find(edge, host).is_some() {
            return Supply::Arranged;
        }
        let (ends, deliveries) = (cx.graph.edge(edge), &mut self.by_edge[edge as usize]);
        let replica = deliveries.iter().find(|delivery| delivery.coming_from.is_none());
        let (from, made_by) = match (self.outputs[ends.from as usize], replica) {
            (Output::At(from), _) => (from, result),
            (_, Some(replica)) => (replica.host, replica.made_by),
            (Output::Unmade, None) => return Supply::Unmade,
            (Output::Lost, None) if ends.bytes > 0.0 => return Supply::Lost,
            (Output::Lost | Output::Unneeded, None) => (host, result),
        };
        let coming_from = (from != host && !cx.settings.has_shared_storage).then_some(from);
        deliveries.push(Delivery { host, coming_from, made_by });
        if !cx.settings.has_shared_storage {
            self.by_host[host as usize].edges.push(edge);
        }
        let Some(from) = coming_from else { return Supply::Arrived };
        self.by_host[from as usize].edges.push(edge);
        cx.act(Action::Send {
            transfer: Transfer { execution: cx.execution, edge, to: host },
            from,
        });
        Supply::Arranged
    }

    /// Ends a transfer, and says whether it was under way.
    pub(crate) fn receive(&mut self, Transfer { edge, to, .. }: Transfer, is_intact: bool) -> bool {
        let deliveries = &mut self.by_edge[edge as usize];
        let is_this = |delivery: &Delivery| delivery.host == to && delivery.coming_from.is_some();
        let Some(place) = deliveries.iter().position(is_this) else { return false };
        if is_intact {
            deliveries[place].coming_from = None;
        } else {
            deliveries.remove(place);
            self.dropped.insert((edge, to));
        }
        true
    }

    /// Cancels the transfers of `edge` to the hosts for which `is_needless` holds.
    pub(super) fn cancel(
        &mut self,
        cx: &mut Context,
        edge: u32,
        is_needless: impl Fn(u32) -> bool,
    ) {
        self.drop_where(cx, edge, |it| it.coming_from.is_some() && is_needless(it.host));
    }

    /// Drops the data of `edge` that is at `host`, or going to or from it.
    pub(super) fn cut_off(&mut self, cx: &mut Context, edge: u32, host: u32) {
        self.drop_where(cx, edge, |it| it.host == host || it.coming_from == Some(host));
    }

    fn drop_where(&mut self, cx: &mut Context, edge: u32, is_dropped: impl Fn(&Delivery) -> bool) {
        for delivery in self.by_edge[edge as usize].extract_if(.., |it| is_dropped(it)) {
            self.dropped.insert((edge, delivery.host));
            if delivery.coming_from.is_some() {
                let transfer = Transfer { execution: cx.execution, edge, to: delivery.host };
                cx.act(Action::CancelTransfer(transfer));
            }
        }
    }

    /// Marks the outputs on `host` as lost, and returns the edges whose data it may have sent or
    /// received. Returns `None` at once for a host that has had no task, as idle hosts may fail
    /// very often.
    pub(super) fn lose(&mut self, cx: &Context, host: u32) -> Option<Vec<u32>> {
        let Holdings { was_used, outputs, mut edges } =
            core::mem::take(&mut self.by_host[host as usize]);
        for task in outputs {
            if self.outputs[task as usize] == Output::At(host) {
                self.set_output(cx, task, Output::Lost);
            }
        }
        edges.sort_unstable();
        edges.dedup();
        was_used.then_some(edges)
    }

    /// Whether `host` is sending data, or has an output that a task may yet ask it for.
    pub(super) fn is_source(&self, cx: &Context, host: u32, may_ask: impl Fn(u32) -> bool) -> bool {
        let Holdings { outputs, edges, .. } = &self.by_host[host as usize];
        let mut deliveries = edges.iter().flat_map(|&edge| &self.by_edge[edge as usize]);
        let kept = outputs.iter().filter(|&&task| self.outputs[task as usize] == Output::At(host));
        let mut wanted =
            kept.flat_map(|&it| cx.graph.edges_out_of(it)).map(|&it| cx.graph.edge(it));
        deliveries.any(|delivery| delivery.coming_from == Some(host))
            || wanted.any(|edge| edge.bytes > 0.0 && may_ask(edge.to))
    }
}
