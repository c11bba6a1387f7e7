//! The keys of a data grid scenario, and their checks.

use std::collections::BTreeSet;

use gridsched_kernel::datagrid::{Elimination, registry};
use schemars::JsonSchema;
use serde::Deserialize;

use super::grid::{Grid, LowSpace, SitePlan, Storage};
use super::workload::{Access, Class, Dataset, Workload};
use super::{Contender, DataGrid, OwnPlacer};
use crate::base::diagnostic::suggest;
use crate::base::document::Document;
use crate::base::formats::units::{Bandwidth, Bytes, Fraction, Seconds, Speed, Work};
use crate::model::choice::PolicyChoice;
use crate::model::stream::{Arrivals, Spread};
use crate::platform::{Link, MAX_CORES, SHORTEST_PERIOD_S};
use crate::{Diagnostic, Registry};

const MAX_SITES: u32 = 1000;
/// The most datasets, and the most classes.
const MAX_ENTRIES: usize = 100;
/// The most that a run may expect of each.
const MAX_JOBS: f64 = 5e7;
const MAX_INPUT_FILES: f64 = 1e5;
const MAX_CHECKS: f64 = 1e8;

/// Jobs on large files, at sites that hold copies of them.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Spec {
    /// The sites and their links.
    grid: GridSpec,
    /// The datasets.
    data: Vec<DatasetSpec>,
    /// The jobs.
    jobs: JobsSpec,
    /// How spare copies are deleted.
    #[serde(default)]
    elimination: EliminationSpec,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GridSpec {
    /// The bandwidth of each site's outgoing link. By default 10 Gb/s.
    wan: Option<Bandwidth>,
    /// The latency from site to site.
    #[serde(default)]
    wan_latency: Seconds,
    /// Whether the transfers from a site share its link. By default they do.
    contention: Option<bool>,
    /// Tiers of equal sites.
    sites: Vec<TierSpec>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"name": "site", "speed": 1}]))]
struct TierSpec {
    /// With a `count` above 1, the sites are called NAME-0, NAME-1 and so on.
    name: String,
    /// How many such sites there are. By default 1.
    #[schemars(range(min = 1, max = MAX_SITES))]
    count: Option<u32>,
    /// Work per second, of all of a site's nodes together.
    speed: Speed,
    /// The nodes of each site, over which files and jobs are spread. By default 1.
    #[schemars(range(min = 1, max = MAX_CORES))]
    nodes: Option<u64>,
    /// The bandwidth of each node's disk. By default 100 MB/s.
    node_bandwidth: Option<Bandwidth>,
    /// What each site can store. Without it, there is no limit.
    disk: Option<Bytes>,
    /// Its own outgoing link, in place of the grid's.
    wan: Option<Bandwidth>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"name": "data", "size": "1GB", "files": 1}]))]
struct DatasetSpec {
    /// The name by which jobs read and write it.
    name: String,
    /// The size of each file.
    size: Bytes,
    /// How many files there are at the start.
    #[serde(default)]
    files: u32,
    /// Where those are. By default, at the first site.
    site: Option<String>,
    /// The time between further files that appear there, as from an instrument.
    every: Option<Seconds>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct JobsSpec {
    /// For how long jobs arrive. Those under way then run to their end.
    duration: Seconds,
    /// Which file of its dataset a job reads.
    #[serde(default)]
    access: Access,
    /// The kinds of job.
    classes: Vec<ClassSpec>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"name": "job", "work": 60, "mean_gap": "1h", "input": "data"}]))]
struct ClassSpec {
    /// Its name in the results.
    name: String,
    /// The work of a job: one value, { min, max } or { mean }.
    work: Spread<Work>,
    /// The mean time between jobs.
    mean_gap: Seconds,
    /// How the gaps vary.
    #[serde(default)]
    arrivals: Arrivals,
    /// The dataset of which a job reads one file.
    input: String,
    /// The dataset to which it adds one.
    output: Option<String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EliminationSpec {
    /// Once begun at a site, it goes on until this part of the disks is free.
    #[serde(default)]
    compactness: Fraction,
    /// How many of the least recently used copies are compared at a time. By default 10.
    #[schemars(range(min = 1))]
    batch: Option<u32>,
    /// Also delete, down to `free`, when the part `sites` of all sites has less than that free.
    when: Option<LowSpaceSpec>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LowSpaceSpec {
    /// A part of all sites.
    sites: Fraction,
    /// A part of a site's disks.
    free: Fraction,
}

/// What a policy may say besides the kernel's parameters.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    /// The speed of a single site that takes the grid's place.
    central: Option<Speed>,
}

pub(super) fn check(
    document: &Document,
    choices: &[PolicyChoice],
    own: &Registry,
) -> Result<DataGrid, Diagnostic> {
    let spec: Spec = document.spec()?;
    let sites = spec.grid.check(document)?;
    let workload = spec.workload(document)?;
    let home = |(position, dataset): (usize, &DatasetSpec)| {
        let Some(name) = &dataset.site else { return Ok(0) };
        let names = sites.iter().map(|site| site.name.as_str());
        find(document, &format!("data.{position}.site"), "site", name, names).map(|it| it as u32)
    };
    let homes = spec.data.iter().enumerate().map(home).collect::<Result<_, _>>()?;
    let grid = Grid::new(sites, spec.elimination.check(document)?, homes);
    let contenders =
        choices.iter().map(|choice| contender(document, choice, own, &grid, &workload));
    Ok(DataGrid { contenders: contenders.collect::<Result<_, _>>()?, grid, workload })
}

fn contender(
    document: &Document,
    choice: &PolicyChoice,
    own: &Registry,
    grid: &Grid,
    workload: &Workload,
) -> Result<Contender, Diagnostic> {
    let (placer, (policy, Options { central })) =
        match (own.choose(document, choice)?, registry::find(&choice.name)) {
            (Some((placer, options)), _) => (Some(placer), (registry::Policy::default(), options)),
            (None, Some(entry)) => (
                None,
                choice.build_timed(document, entry.params, &["period"], |it| entry.build(it))?,
            ),
            (None, None) => {
                let known = registry::ENTRIES.iter().map(|entry| entry.name);
                return Err(choice.unknown_among(
                    document,
                    "policy",
                    known.chain(own.names::<OwnPlacer>()),
                ));
            }
        };
    let checks = policy.replication_period_s.map_or(0.0, |it| workload.duration_s / it);
    at_most(document, &format!("{}.period", choice.path), checks, MAX_CHECKS, "checks")?;
    Ok(Contender { policy, own: placer, centre: central.map(|speed| grid.centre(speed.0)) })
}

fn at_most(
    document: &Document,
    path: &str,
    count: f64,
    limit: f64,
    noun: &str,
) -> Result<(), Diagnostic> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("a run would have {count:.3e} {noun}, and can have at most {limit:e}");
    Err(document.error(path, message).help("have fewer of them, or a shorter `jobs.duration`"))
}

/// The position of `name` among `names`, whatever its letter case.
fn find<'a>(
    document: &Document,
    path: &str,
    noun: &str,
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<usize, Diagnostic> {
    names.clone().position(|other| other.to_lowercase() == name.to_lowercase()).ok_or_else(|| {
        let message = format!("there is no {noun} called `{name}`");
        document.error(path, message).help(suggest(name, names))
    })
}

/// Refuses a name that cannot be shown, or whose `key` has been `seen`.
fn check_unique(
    document: &Document,
    path: &str,
    [name, key]: [&str; 2],
    seen: &mut BTreeSet<String>,
) -> Result<(), Diagnostic> {
    document.check_name(path, name)?;
    if seen.insert(key.to_lowercase()) {
        return Ok(());
    }
    Err(document.error(path, format!("the name `{name}` is taken")).help("rename one"))
}

fn check_length(document: &Document, path: &str, length: usize) -> Result<(), Diagnostic> {
    if (1..=MAX_ENTRIES).contains(&length) {
        return Ok(());
    }
    let message = format!("`{path}` has {length} entries");
    Err(document.error(path, message).help(format!("give from 1 to {MAX_ENTRIES}")))
}

impl GridSpec {
    fn check(&self, document: &Document) -> Result<Vec<SitePlan>, Diagnostic> {
        if self.sites.is_empty() {
            let help = "add a [[grid.sites]] table";
            return Err(document.error("grid.sites", "the grid has no sites").help(help));
        }
        let (mut sites, mut names) = (Vec::new(), BTreeSet::new());
        for (position, tier) in self.sites.iter().enumerate() {
            let path = |key| format!("grid.sites.{position}.{key}");
            let count = document.within(&path("count"), tier.count.unwrap_or(1), 1..=MAX_SITES)?;
            if sites.len() as u32 + count > MAX_SITES {
                let message = format!("a grid can have at most {MAX_SITES} sites");
                return Err(document.error(&path("count"), message).help("use fewer"));
            }
            if tier.disk == Some(Bytes(0.0)) {
                let help = "give a size, or remove `disk` for no limit";
                return Err(document.error(&path("disk"), "a disk cannot be empty").help(help));
            }
            let nodes = document.within(&path("nodes"), tier.nodes.unwrap_or(1), 1..=MAX_CORES)?;
            let wan = Link {
                bandwidth: tier.wan.or(self.wan).map_or(1.25e9, |it| it.0),
                latency_s: self.wan_latency.0,
                is_shared: self.contention.unwrap_or(true),
            };
            document.check_name(&path("name"), &tier.name)?;
            for number in 0..count {
                let suffix = if count == 1 { String::new() } else { format!("-{number}") };
                let name = format!("{}{suffix}", tier.name);
                check_unique(document, &path("name"), [&name; 2].map(String::as_str), &mut names)?;
                sites.push(SitePlan {
                    tier: tier.name.clone(),
                    name,
                    speed: tier.speed.0,
                    disk_bytes: tier.disk.map_or(f64::INFINITY, |it| it.0),
                    disk_bandwidth: nodes as f64 * tier.node_bandwidth.map_or(100e6, |it| it.0),
                    wan,
                });
            }
        }
        Ok(sites)
    }
}

impl EliminationSpec {
    fn check(&self, document: &Document) -> Result<Storage, Diagnostic> {
        let batch = document.within("elimination.batch", self.batch.unwrap_or(10), 1..=u32::MAX)?;
        let elimination = Elimination::new(self.compactness.0, batch).expect("both are in range");
        let low_space =
            self.when.as_ref().map(|it| LowSpace { sites: it.sites.0, free: it.free.0 });
        Ok(Storage { elimination, low_space })
    }
}

impl Spec {
    fn workload(&self, document: &Document) -> Result<Workload, Diagnostic> {
        let Seconds(duration_s) = self.jobs.duration;
        document.within("jobs.duration", duration_s, SHORTEST_PERIOD_S..=1e15)?;
        let mut datasets = self.datasets(document)?;
        let classes = self.classes(document, &datasets)?;
        classes.iter().for_each(|class| datasets[class.input].is_read = true);

        let jobs = |class: &Class| duration_s / class.gap.mean();
        let all_jobs = classes.iter().map(jobs).sum();
        at_most(document, "jobs.duration", all_jobs, MAX_JOBS, "jobs")?;
        let (mut recorded, mut input_files) = (0.0, 0.0);
        for (position, dataset) in datasets.iter().enumerate() {
            let given =
                f64::from(dataset.first_files) + dataset.every_s.map_or(0.0, |it| duration_s / it);
            let writers = classes.iter().filter(|class| class.output == Some(position));
            recorded += given;
            input_files += f64::from(dataset.is_read) * (given + writers.map(jobs).sum::<f64>());
            let path = format!("data.{position}");
            at_most(document, &path, recorded, MAX_JOBS, "files")?;
            at_most(document, &path, input_files, MAX_INPUT_FILES, "files that jobs read")?;
        }
        Ok(Workload { duration_s, access: self.jobs.access, datasets, classes })
    }

    fn datasets(&self, document: &Document) -> Result<Vec<Dataset>, Diagnostic> {
        check_length(document, "data", self.data.len())?;
        let mut names = BTreeSet::new();
        let dataset = |(position, spec): (usize, &DatasetSpec)| {
            let path = |key| format!("data.{position}.{key}");
            check_unique(document, &path("name"), [&spec.name; 2].map(String::as_str), &mut names)?;
            let every =
                |it: Seconds| document.within(&path("every"), it.0, SHORTEST_PERIOD_S..=1e15);
            Ok(Dataset {
                name: spec.name.clone(),
                bytes: spec.size.0.round() as i128,
                first_files: spec.files,
                every_s: spec.every.map(every).transpose()?,
                is_read: false,
            })
        };
        self.data.iter().enumerate().map(dataset).collect()
    }

    fn classes(&self, document: &Document, datasets: &[Dataset]) -> Result<Vec<Class>, Diagnostic> {
        check_length(document, "jobs.classes", self.jobs.classes.len())?;
        let (mut metrics, names) = (BTreeSet::new(), datasets.iter().map(|it| it.name.as_str()));
        let class = |(position, spec): (usize, &ClassSpec)| {
            let path = |key| format!("jobs.classes.{position}.{key}");
            let dataset =
                |key, name: &str| find(document, &path(key), "dataset", name, names.clone());
            // A metric's name becomes a file's in a sweep.
            let key = spec.name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "_");
            check_unique(document, &path("name"), [&spec.name, &key], &mut metrics)?;
            let input = dataset("input", &spec.input)?;
            if datasets[input].first_files == 0 {
                let message = format!("`{}` has no file for the first job to read", spec.input);
                return Err(document.error(&path("input"), message).help("give it `files = 1`"));
            }
            let gap_s = document.within(&path("mean_gap"), spec.mean_gap.0, 1e-9..=1e15)?;
            Ok(Class {
                name: spec.name.clone(),
                metric: format!("response_{key}_s"),
                work: spec.work.0,
                gap: spec.arrivals.gaps(gap_s),
                input,
                output: spec.output.as_ref().map(|name| dataset("output", name)).transpose()?,
            })
        };
        self.jobs.classes.iter().enumerate().map(class).collect()
    }
}
