//! Every struct and trait that the release's `gridsched` exported is still there.
//!
//! `cargo-semver-checks` cannot follow an item that has moved to the kernel and is re-exported, so
//! its two checks for missing ones are off for this crate. This file must compile instead.

#![allow(unused_imports, clippy::type_complexity)]

use gridsched::deadline::{
    Database, ExactMonitor, Gauge, LastValue, Monitor, Offer, PerGauge, Plugins, Predictor,
    Request, RingDatabase, Samples, Scheduler, Setup,
};
use gridsched::solve::{Answer, Choice, HedgeAnswer, HedgeChoice, HedgeQuestion, Question};
use gridsched::trace::gantt::{Bar, Index};
use gridsched::trace::{Change, Decision, Lane, Span, TaskGraph, Trace};
use gridsched::{
    Chart, Diagnostic, Estimate, Files, Kind, NoFiles, OwnPolicies, Place, PolicyInfo,
    PolicyResult, Preset, Report, Scenario, Series, Source, Workflow,
};
use gridsched_kernel::deadline::{Demand, Fallback};

const _: fn(Request) -> ([f64; 2], [u32; 4], Demand) =
    |it| ([it.now_s, it.deadline_s], [it.job, it.task, it.tasks, it.rejections], it.demand);

const _: fn(Offer) -> ([u32; 4], [f64; 7]) = |it| {
    let Offer { speed, price, jobs, outside_load, send_rate, receive_rate, round_trip_s, .. } = it;
    let counts = [it.server, it.cores, it.unseen, it.siblings];
    (counts, [speed, price, jobs, outside_load, send_rate, receive_rate, round_trip_s])
};

const _: fn(&mut dyn Scheduler, f64, u32) -> Fallback = |scheduler, now_s, id| {
    scheduler.completed(now_s, id, id);
    scheduler.fallback()
};
