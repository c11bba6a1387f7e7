//! `gridsched platform`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Failure, io};
use crate::base::document::Document;
use crate::platform::simgrid;
use crate::platform::{Cluster, Platform, PlatformSpec, read_recorded};
use crate::{Diagnostic, Estimate};

/// Describe a platform, and the route between two of its hosts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gridsched platform load-sharing --route a-1 b-3")]
pub(super) struct Arguments {
    /// A SimGrid .xml file, a WfFormat file that records its machines, a scenario, or the name of a preset
    file: PathBuf,
    /// The hosts at the two ends
    #[arg(long, num_args = 2, value_names = ["A", "B"], action = clap::ArgAction::Set)]
    route: Vec<String>,
    /// Print one JSON document instead of a table
    #[arg(long)]
    json: bool,
}

/// The platform of a SimGrid file, a recorded run, a scenario or a preset. `then` also gets the
/// scenario, if it is one.
pub(super) fn read<T>(
    path: &Path,
    then: impl FnOnce(Platform, Option<&Document>) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let (source, folder) = io::read_scenario(path)?;
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
        return then(simgrid::read(source, "", &folder)?, None);
    }
    if let Some(platform) = read_recorded(&source) {
        return then(platform?, None);
    }
    let document = Document::new(&source, &[], &folder)?;
    let spec: Option<PlatformSpec> = document.get("platform")?;
    let missing = || document.error("", "there is no [platform] table").help("add one");
    then(spec.ok_or_else(missing)?.build(&document)?, Some(&document))
}

pub(super) fn execute(arguments: &Arguments) -> Result<(), Failure> {
    let platform = read(&arguments.file, |platform, _| Ok(platform))?;
    io::warn(&platform.warnings);
    let mut summary = totals(&platform, platform.host_ids().collect::<Vec<_>>().as_slice());
    let describe = |cluster: &Cluster| {
        let mut totals = totals(&platform, &cluster.hosts);
        totals["name"] = json!(cluster.name);
        totals["front_end"] = json!(platform.host_name(cluster.hosts[0]));
        totals
    };
    summary["version"] = json!(1);
    summary["clusters"] = platform.clusters.iter().map(describe).collect();
    if let [from, to] = &arguments.route[..] {
        let mut links = Vec::new();
        let (from, to) = (platform.find_host(from)?, platform.find_host(to)?);
        let delay_s = platform.require_route(from, to, &mut links)?;
        let (latency_s, bandwidth) =
            platform.measure(crate::platform::Path { links: &links, delay_s });
        let names: Vec<_> = links.iter().map(|&link| platform.link_name(link)).collect();
        summary["route"] = json!({"latency_s": latency_s, "bandwidth": bandwidth, "links": names});
    }
    if arguments.json { io::print_json(&summary) } else { io::print(text(&summary)) }
}

fn totals(platform: &Platform, hosts: &[crate::platform::HostId]) -> Value {
    let hosts = hosts.iter().map(|&host| platform.host(host));
    let cores: u32 = hosts.clone().map(|host| host.cores).sum();
    let speed: f64 = hosts.clone().map(|host| host.speed * f64::from(host.cores)).sum();
    json!({"hosts": hosts.len(), "cores": cores, "total_speed": speed})
}

fn text(summary: &Value) -> String {
    let figure = |value: &Value| Estimate::new(value.as_f64().as_slice()).to_string();
    let row = |totals: &Value| {
        let name = totals["name"].as_str().unwrap_or("all").to_owned();
        [name]
            .into_iter()
            .chain(["hosts", "cores", "total_speed"].map(|key| figure(&totals[key])))
            .collect()
    };
    let rows = summary["clusters"].as_array().into_iter().flatten().chain([summary]).map(row);
    let table =
        io::table(["cluster", "hosts", "cores", "total speed"].map(String::from).to_vec(), rows);
    let Some(links) = summary["route"]["links"].as_array() else { return table };
    let links: Vec<_> = links.iter().filter_map(Value::as_str).collect();
    let [latency, bandwidth] = ["latency_s", "bandwidth"].map(|key| figure(&summary["route"][key]));
    if links.is_empty() {
        return format!(
            "{table}\nroute: no links, so nothing limits the bandwidth\nlatency: {latency} s\n"
        );
    }
    format!(
        "{table}\nroute: {}\nlatency: {latency} s\nbandwidth: {bandwidth} B/s\n",
        links.join(", ")
    )
}
