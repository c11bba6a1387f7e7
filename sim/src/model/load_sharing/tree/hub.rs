//! What a hub does: pass its members' messages to its dispatcher, and send what that asks for.

use std::collections::VecDeque;
use std::ops::Range;

use gridsched_kernel::chunk::{Ability, BoxedPolicy, Lease, Needs, Worker, WorkerId};
use gridsched_kernel::control::{Dispatch, Dispatcher, Summary};

use super::layout::{ROOT, Role};
use super::messages::{Bundle, Content, Credits, Downward, Order, Report, Upward};
use super::{Event, Run, Tree};
use crate::engine::{Engine, Ticket};
use crate::model::load_sharing::Setting;
use crate::model::load_sharing::record::{self, Sizing};
use crate::world::Record;

/// A stuck run would set timers for ever. So none is set beyond this multiple of the later of two
/// times: the last grant, and the whole workload on the slowest core.
const LATEST_TIMER: f64 = 1000.0;

pub(super) struct HubState {
    pub(super) dispatcher: Dispatcher<BoxedPolicy>,
    pub(super) needs: Needs,
    busy_until: f64,
    alarm: Option<(f64, Ticket)>,
    /// If it is pipelined, the chunk that is being sent and those that wait for it.
    pub(super) outbox: VecDeque<u32>,
    last_chunk_at: f64,
    /// The tasks that a front-end has counted and not yet reported, and their work.
    unreported: (u64, f64),
    credits: Credits,
}

impl HubState {
    pub(super) fn all(tree: &Tree, setting: &Setting, engine: &Engine<Event>) -> Vec<Self> {
        let speeds = setting.workers.hosts().map(|host| engine.nominal_speed(host));
        let longest_s = setting.workload.total_work() / speeds.fold(f64::INFINITY, f64::min);
        let (mut hubs, mut shared) = (Vec::<Self>::new(), tree.options);
        for hub in &tree.layout.hubs {
            let level = &tree.levels[hub.level.min(tree.levels.len() - 1)];
            let policy = level.policy(&tree.layout, hub, setting, engine);
            let options = level.limit_chunks(shared);
            let dispatcher = match hub.member.map(|member| tree.layout.members[member as usize].hub)
            {
                Some(above) => Dispatcher::front_end(policy, options, hubs[above as usize].needs),
                None => Dispatcher::new(policy, options),
            };
            let dispatcher = dispatcher.expect("the options have been checked");
            // Front-ends prefetch if the root does.
            shared = shared.prefetch(dispatcher.needs().prefetch);
            hubs.push(Self {
                needs: dispatcher.needs(),
                dispatcher,
                busy_until: 0.0,
                alarm: None,
                outbox: VecDeque::new(),
                last_chunk_at: longest_s,
                unreported: (0, 0.0),
                credits: Vec::new(),
            });
        }
        hubs
    }
}

impl Run<'_> {
    /// A member's hub, and its id in that hub's dispatcher.
    fn address(&self, member: u32) -> (u32, WorkerId) {
        let hub = self.layout.members[member as usize].hub;
        (hub, WorkerId(member - self.layout.hubs[hub as usize].members.start))
    }

    #[cold]
    pub(super) fn admit(&mut self, member: u32) {
        let ((hub, id), state) = (self.address(member), &mut self.members[member as usize]);
        let hub = &mut self.hubs[hub as usize];
        let speed = state.believed_speed.clamp(1e-100, 1e100);
        let worker = Worker::new(id).with_slots(state.slots).with_believed_speed(speed);
        let worker = match self.layout.members[member as usize].role {
            Role::Worker(_) => worker
                .with_ability(self.setting.ability)
                .leaving_at(state.since + self.setting.lifetime_s),
            Role::Hub(_) if hub.needs.prefetch => {
                worker.with_ability(Ability::Messages).asking_early()
            }
            Role::Hub(_) => worker.with_ability(Ability::Messages),
        };
        hub.dispatcher.join(self.world.now(), worker).expect("an incarnation joins once");
        state.has_joined = true;
    }

    /// Queues a message for the hub's service time. That is the time to size a chunk, so a report with
    /// no request skips the queue, unless the hub supervises its workers.
    pub(super) fn queue(&mut self, number: u32) {
        let Upward { member, asks, .. } = self.upward[number];
        let hub = &mut self.hubs[self.layout.members[member as usize].hub as usize];
        if !asks && !hub.needs.supervision {
            return self.serve(number);
        }
        hub.busy_until = hub.busy_until.max(self.world.now()) + self.setting.service_time_s;
        self.world.engine.at(hub.busy_until, Event::Served(number));
    }

    pub(super) fn serve(&mut self, number: u32) {
        let Upward { member, incarnation, mut asks, ref content } = self.upward[number];
        if let Content::Gone = content {
            self.upward.remove(number);
            return self.on_gone(member, incarnation);
        }
        let ((hub, id), now) = (self.address(member), self.world.now());
        let state = &self.members[member as usize];
        let is_current = incarnation >= state.known_incarnation;
        if is_current && (incarnation > state.known_incarnation || !state.has_joined) {
            self.dismiss(member, incarnation);
            self.admit(member);
        }
        match self.upward[number].content {
            Content::Report(report) => self.take_report(hub, report),
            Content::Failure(lease) => _ = self.hubs[hub as usize].dispatcher.fail(now, lease),
            Content::Bundle(bundle) => asks &= self.take_bundle(member, bundle, is_current),
            Content::Nothing | Content::Gone => {}
        }
        self.upward.remove(number);
        if asks && is_current {
            self.hubs[hub as usize].dispatcher.request(now, id).expect("it has joined");
        }
        self.poll(hub);
    }

    /// Returns false for a summary, which passes on its sender's request by itself.
    fn take_bundle(&mut self, member: u32, number: u32, is_current: bool) -> bool {
        let ((hub, id), now) = (self.address(member), self.world.now());
        match self.bundles.remove(number) {
            Bundle::Reports(reports) => {
                reports.into_iter().for_each(|it| self.take_report(hub, it));
                true
            }
            Bundle::Summary(summary, credits) => {
                let dispatcher = &mut self.hubs[hub as usize].dispatcher;
                let counted = is_current.then(|| dispatcher.summary(now, id, &summary));
                let counted = counted.unwrap_or(Ok(vec![])).expect("it has joined");
                self.take_summary(hub, &summary, counted, credits);
                false
            }
        }
    }

    #[cold]
    fn on_gone(&mut self, member: u32, incarnation: u32) {
        if incarnation >= self.members[member as usize].known_incarnation {
            self.dismiss(member, incarnation + 1);
            self.poll(self.address(member).0);
        }
    }

    /// Learns that a member's incarnations before `next` are over.
    fn dismiss(&mut self, member: u32, next: u32) {
        let ((hub, id), state) = (self.address(member), &mut self.members[member as usize]);
        state.known_incarnation = next;
        if std::mem::take(&mut state.has_joined) {
            // The host failed, so no task is blamed.
            self.hubs[hub as usize].dispatcher.retire(self.world.now(), id).expect("it has joined");
        }
    }

    #[inline(always)]
    fn take_report(&mut self, hub: u32, Report { lease, progress, attempt, work }: Report) {
        match self.hubs[hub as usize].dispatcher.report(self.world.now(), lease, progress) {
            Ok(done) if !done.is_empty() => {
                if hub != ROOT && self.world.trace().is_some_and(|trace| trace.dropped_spans == 0) {
                    self.hubs[hub as usize].credits.extend(attempt.map(|it| (done.start, it)));
                }
                self.count(hub, done);
            }
            _ => self.world.record(Record::Wasted { attempt, work }),
        }
    }

    fn take_summary(
        &mut self,
        hub: u32,
        summary: &Summary,
        mut counted: Vec<Range<u64>>,
        credits: Credits,
    ) {
        let told = summary.reports.iter().flat_map(|report| report.done.iter().cloned());
        let ((told, told_work), (kept, kept_work)) =
            (self.total(told), self.total(counted.iter().cloned()));
        if kept < told {
            self.world.record(Record::Wasted { attempt: None, work: told_work - kept_work });
        }
        counted.sort_unstable_by_key(|run| run.start);
        let (kept, refused): (Credits, _) =
            credits.into_iter().partition(|it| covers(&counted, it.0));
        self.discard(refused, true);
        self.hubs[hub as usize].credits.extend(kept.into_iter().filter(|_| hub != ROOT));
        counted.into_iter().for_each(|done| self.count(hub, done));
    }

    /// How many tasks there are in some runs, and their work.
    fn total(&self, runs: impl Iterator<Item = Range<u64>>) -> (u64, f64) {
        runs.fold((0, 0.0), |(tasks, work), run| {
            (tasks + (run.end - run.start), work + self.tasks.work(run))
        })
    }

    #[inline(always)]
    fn count(&mut self, hub: u32, done: Range<u64>) {
        if hub == ROOT {
            return record::count_done(&mut self.world, done.end - done.start);
        }
        let (tasks, work) = &mut self.hubs[hub as usize].unreported;
        (*tasks, *work) = (*tasks + (done.end - done.start), *work + self.tasks.work(done));
    }

    /// Marks attempts as wasted in the trace. The caller records their work.
    fn discard(&mut self, credits: Credits, is_cancelled: bool) {
        for (_, attempt) in credits {
            self.world.record(Record::Wasted { attempt: Some(attempt), work: 0.0 });
            if is_cancelled {
                self.world.record(Record::Cancelled(attempt));
            }
        }
    }

    fn discard_unreported(&mut self, hub: u32, is_cancelled: bool) {
        let state = &mut self.hubs[hub as usize];
        let ((_, work), credits) =
            (std::mem::take(&mut state.unreported), std::mem::take(&mut state.credits));
        self.world.record(Record::Wasted { attempt: None, work });
        self.discard(credits, is_cancelled);
    }

    pub(super) fn on_due(&mut self, hub: u32) {
        self.hubs[hub as usize].alarm = None;
        self.poll(hub);
    }

    /// Sends all that a hub's dispatcher has to say, and sets its timer.
    pub(super) fn poll(&mut self, hub: u32) {
        let (now, first) = (self.world.now(), self.layout.hubs[hub as usize].members.start);
        while let Ok(Some(message)) = self.hubs[hub as usize].dispatcher.poll(now) {
            match message {
                Dispatch::Run(lease) => self.grant(hub, first + lease.worker.0, lease),
                Dispatch::Cancel(lease) => {
                    self.correct(first + lease.worker.0, Order::Cancel(lease))
                }
                Dispatch::Recall(recall) => {
                    self.correct(first + recall.worker.0, Order::Recall(recall))
                }
                Dispatch::GaveUp(tasks) => record::count_given_up(&mut self.world, tasks),
                upward => self.pass_up(hub, upward),
            }
        }
        let state = &mut self.hubs[hub as usize];
        if let Some(at) = state.dispatcher.wake_at()
            && state.alarm.is_none_or(|(set_for, _)| at < set_for)
            && at <= LATEST_TIMER * state.last_chunk_at
        {
            let ticket = self.world.engine.at(at, Event::Due(hub));
            state.alarm.replace((at, ticket)).map(|(_, later)| self.world.engine.cancel(later));
        }
    }

    #[inline(always)]
    fn grant(&mut self, hub: u32, member: u32, lease: Lease) {
        let state = &mut self.hubs[hub as usize];
        state.last_chunk_at = state.last_chunk_at.max(lease.granted_at);
        if hub == ROOT {
            record::count_assignment(&mut self.world);
            self.largest_assignment = self.largest_assignment.max(lease.size);
        }
        let number = self.post(member, Order::Run(lease));
        if self.world.trace().is_some() {
            self.note_sizing(hub, number);
        }
    }

    /// Notes for the trace what was known when the chunk in a message was sized.
    #[cold]
    fn note_sizing(&mut self, hub: u32, number: u32) {
        let Downward { member, order: Order::Run(lease), .. } = self.downward[number] else {
            return;
        };
        let dispatcher = &self.hubs[hub as usize].dispatcher;
        let sizing = Sizing {
            stage: lease.stage,
            remaining: dispatcher.job().remaining + lease.size,
            // A supervised worker's chunks overlap, so their rates understate its speed.
            rate: (dispatcher.worker(lease.worker).filter(|worker| !worker.is_supervised))
                .and_then(|worker| worker.rate.average()),
            believed_speed: Some(self.members[member as usize].believed_speed),
        };
        self.sizings.insert(number, sizing);
        if hub == ROOT {
            let host = self.layout.members[member as usize].host;
            self.assignments.draw(&mut self.world, self.setting, host, lease.size, sizing);
        }
    }

    /// Sends a cancellation or a recall, off the path that chunks take.
    #[cold]
    fn correct(&mut self, member: u32, order: Order) {
        self.post(member, order);
    }

    #[cold]
    fn pass_up(&mut self, hub: u32, message: Dispatch) {
        let member =
            self.layout.hubs[hub as usize].member.expect("only a front-end has a level above");
        let Dispatch::Up(summary) = message else {
            self.discard_unreported(hub, false);
            let incarnation = self.end_incarnation(member);
            return self.send_up(Upward {
                member,
                incarnation,
                asks: false,
                content: Content::Gone,
            });
        };
        let mut done: Vec<_> =
            summary.reports.iter().flat_map(|it| it.done.iter().cloned()).collect();
        done.sort_unstable_by_key(|run| run.start);
        let (tasks, work) = self.total(done.iter().cloned());
        let state = &mut self.hubs[hub as usize];
        let left = state.unreported.0 - tasks;
        state.unreported = (left, if left > 0 { state.unreported.1 - work } else { 0.0 });
        let credits = state.credits.extract_if(.., |it| covers(&done, it.0)).collect();
        let (incarnation, asks) = (self.members[member as usize].incarnation, summary.asks);
        let content = Content::Bundle(self.bundles.insert(Bundle::Summary(summary, credits)));
        self.send_up(Upward { member, incarnation, asks, content });
    }

    /// Counts as waste the copies that are still running or unreported when the last result arrives.
    pub(super) fn write_off_losers(&mut self) {
        (0..self.members.len() as u32).for_each(|member| self.interrupt(member));
        (ROOT + 1..self.hubs.len() as u32).for_each(|hub| self.discard_unreported(hub, true));
        for number in self.upward.iter().map(|(number, _)| number).collect::<Vec<_>>() {
            let reports = match self.upward.remove(number).content {
                Content::Report(report) => vec![report],
                Content::Bundle(bundle) => match self.bundles.remove(bundle) {
                    Bundle::Reports(reports) => reports,
                    Bundle::Summary(summary, credits) => {
                        self.take_summary(ROOT, &summary, vec![], credits);
                        continue;
                    }
                },
                Content::Nothing | Content::Failure(_) | Content::Gone => continue,
            };
            for Report { attempt, work, .. } in reports {
                attempt.into_iter().for_each(|it| self.world.record(Record::Cancelled(it)));
                self.world.record(Record::Wasted { attempt, work });
            }
        }
    }
}

/// Whether `task` is in one of some sorted runs.
fn covers(runs: &[Range<u64>], task: u64) -> bool {
    runs.get(runs.partition_point(|run| run.end <= task)).is_some_and(|run| run.contains(&task))
}
