//! SimGrid's profiles, in files or in `<trace>` tags: lines of a time and a value, and perhaps a
//! line that loops them.

use super::links::resources;
use super::{Element, ROOT, Reader};
use crate::base::diagnostic::suggest;
use crate::base::formats::units::Seconds;
use crate::platform::{Aspect, HostId, Profile, Resource, Variation};
use crate::{Diagnostic, Source};

const KINDS: [&str; 5] = ["HOST_AVAIL", "SPEED", "LINK_AVAIL", "BANDWIDTH", "LATENCY"];
const STOCHASTIC_WORDS: [&str; 10] = [
    "STOCHASTIC",
    "DET",
    "UNIF",
    "UNIFORM",
    "EXP",
    "EXPONENTIAL",
    "NORM",
    "NORMAL",
    "GAUSS",
    "GAUSSIAN",
];

impl<'x> Reader<'x> {
    /// Reads the file that an attribute names, if it does.
    pub(super) fn read_profile(
        &mut self,
        element: Element,
        attribute: &str,
        aspect: Aspect,
        resources: &[Resource],
    ) -> Result<(), Diagnostic> {
        let Some(name) = element.get(attribute).filter(|_| !resources.is_empty()) else {
            return Ok(());
        };
        let source =
            self.files.read(&self.folder.join(name).to_string_lossy()).map_err(|cause| {
                element
                    .error_at(attribute, format!("cannot read `{name}`: {cause}"))
                    .help("paths are relative to the platform file")
            })?;
        let text = source.text().trim_start_matches('\u{feff}');
        let profile = parse(&source, [text], aspect, resources, None)?;
        let empty =
            || source.error(0..0, "the profile is empty").help("write lines of `TIME VALUE`");
        self.vary(element, resources, aspect, profile.ok_or_else(empty)?)
    }

    pub(super) fn read_trace(&mut self, element: Element<'x>) -> Result<(), Diagnostic> {
        element.allow("id file periodicity")?;
        let name = element.text("id")?;
        if self.traces.insert(name, element).is_some() {
            let message = format!("two traces are called `{name}`");
            return Err(element.error_at("id", message).help("rename one"));
        }
        self.skip_children(element)
    }

    pub(super) fn read_trace_connect(&mut self, element: Element<'x>) -> Result<(), Diagnostic> {
        element.allow("kind trace element")?;
        let (kind, name) = (element.choice("kind", &KINDS)?, element.text("trace")?);
        let &trace = self.traces.get(name).ok_or_else(|| {
            let help = suggest(name, self.traces.keys().copied().take(10_000));
            element.error_at("trace", format!("there is no trace called `{name}`")).help(help)
        })?;
        let resources = if matches!(kind, "HOST_AVAIL" | "SPEED") {
            let node = self.find_node(element, "element", |it| !self.zones.is_zone(it), ROOT)?;
            let host = self.zones.host_nodes.binary_search(&node);
            Vec::from_iter(host.ok().map(|host| Resource::Host(HostId(host as u32))))
        } else {
            resources(self.find_link(element, "element")?)
        };
        let aspect = match kind {
            "SPEED" | "BANDWIDTH" => Aspect::Capacity,
            "LATENCY" => Aspect::Latency,
            _ => Aspect::State,
        };
        if resources.is_empty() {
            self.ignore("a <trace_connect> to a router");
            return Ok(());
        }
        if !self.connected.insert((name, kind)) {
            self.ignore(format!(
                "a second {kind} <trace_connect> of `{name}`: as in SimGrid, the first holds"
            ));
            return Ok(());
        }
        let period_s = trace.get("periodicity").map(|text| {
            duration(text).map_err(|cause| trace.error_at("periodicity", cause).split_help())
        });
        let period_s = period_s.transpose()?.filter(|&seconds| seconds > 0.0);
        if trace.get("file").is_some() {
            if period_s.is_some() {
                self.ignore(
                    "`periodicity` beside `file`: as in SimGrid, only the file can loop itself",
                );
            }
            return self.read_profile(trace, "file", aspect, &resources);
        }
        let period = period_s.map(|seconds| (trace.excerpt("periodicity"), seconds));
        let profile = parse(trace.source, trace.texts(), aspect, &resources, period)?;
        let empty = || trace.error("the trace is empty").help("write lines of `TIME VALUE`");
        self.vary(element, &resources, aspect, profile.ok_or_else(empty)?)
    }

    fn vary(
        &mut self,
        element: Element,
        resources: &[Resource],
        aspect: Aspect,
        profile: Profile,
    ) -> Result<(), Diagnostic> {
        if !resources.iter().all(|&resource| self.varied.insert((resource, aspect))) {
            return Err(element
                .error("this is a second profile of the same thing")
                .help("remove one"));
        }
        self.platform.variations.push(Variation { resources: resources.to_vec(), aspect, profile });
        Ok(())
    }
}

/// The profile in `texts`, which are parts of `source`, unless it is empty. `period` is one that
/// was stated elsewhere, with the place of that.
fn parse<'t>(
    source: &Source,
    texts: impl IntoIterator<Item = &'t str>,
    aspect: Aspect,
    resources: &[Resource],
    mut period: Option<(&'t str, f64)>,
) -> Result<Option<Profile>, Diagnostic> {
    let of_link = matches!(resources, [Resource::Link(_), ..]);
    let (mut profile, mut pause) = (Profile::default(), None);
    for line in texts.into_iter().flat_map(|text| text.split(['\r', '\n'])).map(str::trim) {
        let fault = |message: String| source.error_in(line, message).split_help();
        let content = line.split(['#', '%']).next().unwrap_or_default();
        let words: Vec<_> = content.split_whitespace().collect();
        if words.iter().any(|word| STOCHASTIC_WORDS.contains(word)) {
            return Err(fault(
                "stochastic profiles are not supported; write lines of `TIME VALUE`, or use `[[platform.failures]]`".into(),
            ));
        }
        match words[..] {
            [] => {}
            [word, time] if word.eq_ignore_ascii_case("LOOPAFTER") => {
                pause = Some((line, seconds(time).map_err(fault)?));
            }
            [word, time] if word.eq_ignore_ascii_case("PERIODICITY") => {
                // Without a positive period, SimGrid starts over at the last point.
                period = Some((line, duration(time).map_err(fault)?)).filter(|it| it.1 > 0.0);
                pause = pause.or(period.is_none().then_some((line, 0.0)));
            }
            [time, text] => {
                let value = match (aspect, text.parse::<f64>()) {
                    (Aspect::State, Ok(state)) if state.is_finite() => f64::from(state > 0.0),
                    _ => aspect.parse(of_link, text).map_err(fault)?,
                };
                profile.push(seconds(time).map_err(fault)?, value).map_err(fault)?;
            }
            _ => {
                return Err(fault(
                    "this line is not supported; write `TIME VALUE` or `LOOPAFTER SECONDS`".into(),
                ));
            }
        }
    }
    if profile.points.is_empty() {
        return Ok(None);
    }
    if let (Some(_), Some((line, f64::MIN_POSITIVE..))) = (period, pause) {
        return Err(source.error_in(line, "the profile has a period already").help("remove one"));
    }
    let pause = pause.map(|(line, seconds)| (line, profile.last_time_s() + seconds));
    // A profile that sets everything at time 0 has nothing to repeat.
    if let Some((line, period_s)) = period.or(pause).filter(|it| it.1 > 0.0) {
        profile.repeat(period_s).map_err(|message| source.error_in(line, message).split_help())?;
    }
    Ok(Some(profile))
}

fn seconds(text: &str) -> Result<f64, String> {
    text.parse().map(|Seconds(seconds)| seconds)
}

/// A time that may be negative, which is how SimGrid's files say that there is none.
fn duration(text: &str) -> Result<f64, String> {
    text.trim().strip_prefix('-').map_or_else(|| seconds(text), |rest| seconds(rest).map(|it| -it))
}
