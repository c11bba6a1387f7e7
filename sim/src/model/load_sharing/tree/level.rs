//! The policy at one level of the tree, and how each hub there gets its own instance.

use gridsched_kernel::Error;
use gridsched_kernel::chunk::registry::{self, AnyMemory, AnyPolicy, Entry};
use gridsched_kernel::chunk::{Decision, Job, Lease, Options, Outcome, Policy, Verdict, Worker};

use super::Event;
use super::layout::{Hub, Layout, Role};
use crate::engine::Engine;
use crate::model::load_sharing::Setting;
use crate::model::load_sharing::own::{Boxed, Maker};
use crate::platform::Resource;

#[derive(Clone)]
pub(in crate::model::load_sharing) enum Recipe {
    BuiltIn { entry: &'static Entry, given: Vec<(String, f64)> },
    Own(Maker),
}

impl Recipe {
    pub(in crate::model::load_sharing) fn built_in(
        entry: &'static Entry,
        params: &[(&str, f64)],
    ) -> Result<Self, Error> {
        entry.build(params)?;
        let given = params.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        Ok(Self::BuiltIn { entry, given })
    }
}

#[derive(Clone)]
pub(in crate::model::load_sharing) struct Level {
    recipe: Recipe,
    pub(super) options: Options,
    /// Whether the policy plans for one chunk to be sent while the one before computes.
    pub(in crate::model::load_sharing) is_pipelined: bool,
}

impl Level {
    pub(in crate::model::load_sharing) fn new(recipe: Recipe, options: Options) -> Self {
        let is_pipelined = matches!(&recipe, Recipe::BuiltIn { entry, .. } if matches!(entry.name, "umr" | "rumr"));
        Self { recipe, options, is_pipelined }
    }

    pub(in crate::model::load_sharing) fn one_at_a_time() -> Self {
        let entry = registry::find("ss").expect("it is built in");
        Self::new(Recipe::BuiltIn { entry, given: Vec::new() }, Options::default())
    }

    /// A parameter that describes the tasks or the platform, and was not given, gets its true value.
    pub(super) fn policy(
        &self,
        layout: &Layout,
        hub: &Hub,
        setting: &Setting,
        engine: &Engine<Event>,
    ) -> HubPolicy {
        let (entry, given) = match &self.recipe {
            Recipe::BuiltIn { entry, given } => (entry, given),
            Recipe::Own(make) => return HubPolicy::Own(make(&())),
        };
        let profiled = entry.params.iter().filter_map(|param| {
            let value = profile(param.name, layout, hub, setting, engine)?;
            (!value.is_nan()).then(|| (param.name, value.clamp(param.min, param.max)))
        });
        let params: Vec<_> =
            profiled.chain(given.iter().map(|(name, value)| (&**name, *value))).collect();
        HubPolicy::BuiltIn(entry.build(&params).expect("the parameters have been checked"))
    }
}

/// What a profiling run would find for a parameter, as a mean over the hub's members.
fn profile(
    name: &str,
    layout: &Layout,
    hub: &Hub,
    Setting { workload, service_time_s, .. }: &Setting,
    engine: &Engine<Event>,
) -> Option<f64> {
    let members = || hub.members.clone().map(|member| &layout.members[member as usize]);
    let routes = || members().map(|member| layout.routes.links(member.down));
    let count = hub.members.len() as f64;
    let speed = || total_speed(layout, hub, engine) / count;
    let latency_s = || routes().map(|route| engine.latency_s(route)).sum::<f64>() / count;
    let seconds_per_byte = || {
        let per_byte = |&link| 1.0 / engine.capacity(Resource::Link(link));
        routes().map(|route| route.iter().map(per_byte).fold(0.0, f64::max)).sum::<f64>() / count
    };
    Some(match name {
        "mean" => workload.mean_work / speed(),
        "deviation" => workload.deviation() / speed(),
        "overhead" => 2.0 * latency_s() + service_time_s,
        "speed" => speed() / workload.mean_work,
        "link_rate" => 1.0 / (seconds_per_byte() * workload.bytes_per_task),
        "send_overhead" => latency_s(),
        _ => return None,
    })
}

fn total_speed(layout: &Layout, hub: &Hub, engine: &Engine<Event>) -> f64 {
    let (mut hubs, mut total) = (vec![hub], 0.0);
    while let Some(hub) = hubs.pop() {
        for member in hub.members.clone().map(|member| &layout.members[member as usize]) {
            match member.role {
                Role::Worker(_) => total += engine.nominal_speed(member.host),
                Role::Hub(below) => hubs.push(&layout.hubs[below as usize]),
            }
        }
    }
    total
}

pub(super) enum HubPolicy {
    BuiltIn(AnyPolicy),
    Own(Boxed),
}

/// Makes a call on either kind of policy, with the memory that it takes.
macro_rules! either {
    ($policy:expr, $memory:ident, $method:ident($($argument:expr),*)) => {
        match $policy {
            HubPolicy::BuiltIn(policy) => policy.$method($($argument),*),
            HubPolicy::Own(policy) => {
                let $memory = &mut ();
                policy.$method($($argument),*)
            }
        }
    };
}

impl Policy for HubPolicy {
    type Memory = AnyMemory;

    #[inline]
    fn decide(&mut self, job: &Job, worker: &Worker, memory: &mut AnyMemory) -> Decision {
        either!(self, memory, decide(job, worker, memory))
    }

    fn started(&mut self, job: &Job) {
        either!(self, _none, started(job));
    }

    fn joined(&mut self, worker: &Worker, memory: &mut AnyMemory) {
        either!(self, memory, joined(worker, memory));
    }

    fn left(&mut self, worker: &Worker, memory: &mut AnyMemory) {
        either!(self, memory, left(worker, memory));
    }

    #[inline]
    fn granted(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut AnyMemory,
        lease: &Lease,
    ) -> Option<f64> {
        either!(self, memory, granted(job, worker, memory, lease))
    }

    #[inline]
    fn ended(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut AnyMemory,
        lease: &Lease,
        how: Outcome,
    ) {
        either!(self, memory, ended(job, worker, memory, lease, how));
    }

    fn review(
        &mut self,
        job: &Job,
        worker: &Worker,
        memory: &mut AnyMemory,
        lease: &Lease,
    ) -> Verdict {
        either!(self, memory, review(job, worker, memory, lease))
    }

    fn copy_gain(
        &self,
        job: &Job,
        idle: (&Worker, &AnyMemory),
        holder: (&Worker, &AnyMemory),
        lease: &Lease,
    ) -> f64 {
        match self {
            Self::BuiltIn(policy) => policy.copy_gain(job, idle, holder, lease),
            Self::Own(policy) => policy.copy_gain(job, (idle.0, &()), (holder.0, &()), lease),
        }
    }
}
