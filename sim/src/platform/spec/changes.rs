//! The failures, outages and profiles of a `[platform]` table.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::PlatformSpec;
use crate::Diagnostic;
use crate::base::document::Document;
use crate::base::formats::units::Seconds;
use crate::platform::profile::SHORTEST_PERIOD_S;
use crate::platform::{Aspect, Failures, Platform, Profile, Resource, Variation};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"mtbf": "1h", "mttr": "60s"}]))]
pub(super) struct FailuresSpec {
    /// Hosts or clusters by name. With neither these nor `links`, all hosts.
    hosts: Option<Vec<String>>,
    /// Links by name, or "*" for all.
    links: Option<Vec<String>>,
    /// The mean time that each stays up.
    mtbf: Seconds,
    /// The mean time to repair. Without it, what fails stays down.
    mttr: Option<Seconds>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"from": "10s", "until": "20s"}]))]
pub(super) struct OutageSpec {
    /// Hosts or clusters by name. With neither these nor `links`, all hosts.
    hosts: Option<Vec<String>>,
    /// Links by name, or "*" for all.
    links: Option<Vec<String>>,
    /// When they go down.
    from: Seconds,
    /// When they are back. Without it, they stay down.
    until: Option<Seconds>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"speed": [[0, 1], [10, 0.5]]}]))]
pub(super) struct ProfileSpec {
    /// Hosts or clusters by name. With neither these nor `links`, all hosts.
    hosts: Option<Vec<String>>,
    /// Links by name, or "*" for all.
    links: Option<Vec<String>>,
    /// Pairs of a time and the fraction of the hosts' speed from then on.
    speed: Option<Points>,
    /// Pairs of a time and the links' bandwidth from then on.
    bandwidth: Option<Points>,
    /// Pairs of a time and the links' latency from then on.
    latency: Option<Points>,
    /// Pairs of a time and 0 for off or 1 for on.
    state: Option<Points>,
    /// The time after which the profile starts over.
    period: Option<Seconds>,
}

type Points = Vec<(Seconds, Value)>;

pub(super) fn add(
    spec: &PlatformSpec,
    document: &Document,
    platform: &mut Platform,
) -> Result<(), Diagnostic> {
    let entry = |list, position| Entry { document, path: format!("platform.{list}.{position}") };
    for (position, failures) in spec.failures.iter().enumerate() {
        entry("failures", position).add_failures(failures, platform)?;
    }
    for (position, outage) in spec.outages.iter().enumerate() {
        entry("outages", position).add_outage(outage, platform)?;
    }
    for (position, profile) in spec.profiles.iter().enumerate() {
        entry("profiles", position).add_profiles(profile, platform)?;
    }
    Ok(())
}

/// A table in one of the three lists.
struct Entry<'d> {
    document: &'d Document<'d>,
    path: String,
}

impl Entry<'_> {
    /// Takes a message of the form "cause; remedy".
    fn error(&self, key: &str, message: impl std::fmt::Display) -> Diagnostic {
        self.document.error(&format!("{}.{key}", self.path), message).split_help()
    }

    fn select(
        &self,
        platform: &Platform,
        hosts: &Option<Vec<String>>,
        links: &Option<Vec<String>>,
    ) -> Result<Vec<Resource>, Diagnostic> {
        let at = |key, position| {
            move |fault| self.document.locate(&format!("{}.{key}.{position}", self.path), fault)
        };
        let mut resources = Vec::new();
        if hosts.is_none() && links.is_none() {
            resources.extend(platform.host_ids().map(Resource::Host));
        }
        for (position, name) in hosts.iter().flatten().enumerate() {
            let hosts = platform.select_hosts(name).map_err(at("hosts", position))?;
            resources.extend(hosts.into_iter().map(Resource::Host));
        }
        for (position, name) in links.iter().flatten().enumerate() {
            let links = platform.select_links(name).map_err(at("links", position))?;
            resources.extend(links.into_iter().map(Resource::Link));
        }
        resources.sort_by(Ord::cmp);
        resources.dedup();
        Ok(resources)
    }

    fn add_failures(&self, spec: &FailuresSpec, platform: &mut Platform) -> Result<(), Diagnostic> {
        if spec.mtbf.0 < SHORTEST_PERIOD_S {
            return Err(self.error("mtbf", r#"`mtbf` must be at least 1 ms; try "6h""#));
        }
        let resources = self.select(platform, &spec.hosts, &spec.links)?;
        let (mtbf_s, mttr_s) = (spec.mtbf.0, spec.mttr.map(|mttr| mttr.0));
        platform.failures.push(Failures { resources, mtbf_s, mttr_s });
        Ok(())
    }

    fn add_outage(&self, spec: &OutageSpec, platform: &mut Platform) -> Result<(), Diagnostic> {
        if spec.until.is_some_and(|until| until <= spec.from) {
            return Err(self.error(
                "until",
                "the outage ends before it has begun; make `until` later than `from`",
            ));
        }
        let points = [(spec.from.0, 0.0)].into_iter().chain(spec.until.map(|until| (until.0, 1.0)));
        let profile = Profile { points: points.collect(), period_s: None };
        let resources = self.select(platform, &spec.hosts, &spec.links)?;
        platform.variations.push(Variation { resources, aspect: Aspect::State, profile });
        Ok(())
    }

    fn add_profiles(&self, spec: &ProfileSpec, platform: &mut Platform) -> Result<(), Diagnostic> {
        let resources = self.select(platform, &spec.hosts, &spec.links)?;
        let (of_links, before) = (spec.links.is_some(), platform.variations.len());
        let only_links = of_links && spec.hosts.is_none();
        for (key, points, aspect, fits) in [
            ("speed", &spec.speed, Aspect::Capacity, !of_links),
            ("bandwidth", &spec.bandwidth, Aspect::Capacity, only_links),
            ("latency", &spec.latency, Aspect::Latency, only_links),
            ("state", &spec.state, Aspect::State, true),
        ] {
            let Some(points) = points else { continue };
            if !fits {
                let help =
                    "`speed` goes with `hosts` alone, `bandwidth` and `latency` with `links`";
                return Err(
                    self.error(key, format!("`{key}` does not fit what is selected; {help}"))
                );
            }
            let mut profile = Profile::default();
            for (position, (time, value)) in points.iter().enumerate() {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let pushed =
                    aspect.parse(of_links, &text).and_then(|value| profile.push(time.0, value));
                pushed.map_err(|message| self.error(&format!("{key}.{position}"), message))?;
            }
            if let Some(period) = spec.period {
                profile.repeat(period.0).map_err(|message| self.error("period", message))?;
            }
            platform.variations.push(Variation { resources: resources.clone(), aspect, profile });
        }
        if platform.variations.len() == before {
            return Err(self.error(
                "speed",
                "this profile changes nothing; give it `speed`, `bandwidth`, `latency` or `state`",
            ));
        }
        Ok(())
    }
}
