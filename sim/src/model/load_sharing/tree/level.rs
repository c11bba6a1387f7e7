//! The policy at one level of the tree, and how each hub there gets its own instance.

use std::ops::RangeInclusive;

use gridsched_kernel::chunk::registry::AnyPolicy;
use gridsched_kernel::chunk::{BoxedPolicy, Options, Policy};
use gridsched_kernel::{Entry, Error};

use super::layout::{Hub, Layout, ROOT, Role};
use super::{Event, Tree};
use crate::base::random::Streams;
use crate::engine::Engine;
use crate::model::load_sharing::Setting;
use crate::model::registry::Maker;
use crate::platform::Resource;

#[derive(Clone)]
pub(in crate::model::load_sharing) enum Recipe {
    BuiltIn { entry: &'static Entry<AnyPolicy>, given: Vec<(String, f64)> },
    Own(Maker<BoxedPolicy>),
}

impl Recipe {
    pub(in crate::model::load_sharing) fn built_in(
        entry: &'static Entry<AnyPolicy>,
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
    chunk_sizes: RangeInclusive<u64>,
}

impl Level {
    pub(in crate::model::load_sharing) fn new(
        recipe: Recipe,
        chunk_sizes: RangeInclusive<u64>,
    ) -> Self {
        Self { recipe, chunk_sizes }
    }

    pub(super) fn limit_chunks(&self, options: Options) -> Options {
        options.min_chunk(*self.chunk_sizes.start()).max_chunk(*self.chunk_sizes.end())
    }

    pub(super) fn policy(
        &self,
        layout: &Layout,
        hub: &Hub,
        setting: &Setting,
        engine: &Engine<Event>,
    ) -> BoxedPolicy {
        let (entry, given) = match &self.recipe {
            Recipe::BuiltIn { entry, given } => (entry, given),
            Recipe::Own(make) => return make(&()),
        };
        let mut params: Vec<(&str, f64)> = self.told(layout, hub, setting, engine);
        params.extend(given.iter().map(|(name, value)| (&**name, *value)));
        BoxedPolicy::new(entry.build(&params).expect("the parameters have been checked"))
    }

    /// The true values of the parameters that the policy needs from a profile, and was not given.
    fn told(
        &self,
        layout: &Layout,
        hub: &Hub,
        setting: &Setting,
        engine: &Engine<Event>,
    ) -> Vec<(&'static str, f64)> {
        let Recipe::BuiltIn { entry, given } = &self.recipe else { return Vec::new() };
        let missing =
            entry.profiled.iter().filter(|param| given.iter().all(|it| it.0 != param.name));
        let told = missing.filter_map(|param| {
            let value = profile(param.name, layout, hub, setting, engine)?;
            (!value.is_nan()).then(|| (param.name, value.clamp(param.min, param.max)))
        });
        told.collect()
    }
}

impl Tree {
    /// Whether the policy of any level may supervise its workers.
    pub(in crate::model::load_sharing) fn supervises(&self) -> bool {
        self.levels.iter().any(|level| match &level.recipe {
            Recipe::BuiltIn { entry, .. } => {
                entry.build(&[]).is_ok_and(|it| it.needs().supervision)
            }
            Recipe::Own(_) => true,
        })
    }

    /// What the master's policy is told in a run.
    pub(in crate::model::load_sharing) fn told(
        &self,
        setting: &Setting,
        streams: Streams,
    ) -> Vec<(&'static str, f64)> {
        match &self.levels[0] {
            level @ Level { recipe: Recipe::BuiltIn { entry, .. }, .. }
                if !entry.profiled.is_empty() =>
            {
                let engine = Engine::new(&setting.platform, streams);
                level.told(&self.layout, &self.layout.hubs[ROOT as usize], setting, &engine)
            }
            _ => Vec::new(),
        }
    }
}

/// What a profiling run would find for a parameter, as a mean over the hub's members.
fn profile(
    name: &str,
    layout: &Layout,
    hub: &Hub,
    Setting { workload, service_time_s, chunk_cost_s, startup_s, .. }: &Setting,
    engine: &Engine<Event>,
) -> Option<f64> {
    let members = || hub.members.clone().map(|member| &layout.members[member as usize]);
    let routes = || members().map(|member| layout.routes.path(member.down));
    let count = hub.members.len() as f64;
    let speed = || total_speed(layout, hub, engine) / count;
    let latency_s = || routes().map(|route| engine.latency_s(route)).sum::<f64>() / count;
    let seconds_per_byte = || {
        let per_byte = |&link| 1.0 / engine.capacity(Resource::Link(link));
        routes().map(|route| route.links.iter().map(per_byte).fold(0.0, f64::max)).sum::<f64>()
            / count
    };
    Some(match name {
        "mean" => workload.mean_work / speed(),
        "deviation" => workload.deviation() / speed(),
        "overhead" => 2.0 * latency_s() + service_time_s + chunk_cost_s + startup_s,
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
