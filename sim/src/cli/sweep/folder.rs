//! A sweep on disk. Each file appears whole or not at all, and a point's file is the only record
//! that it is done, so a sweep can be killed at any moment and shards need no lock.

use std::collections::BTreeMap;
use std::fs;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::plan::{FORMAT_VERSION, Manifest};
use super::shard::Shard;
use crate::cli::{Failure, io};
use crate::study::sweep::MAX_POINTS;
use crate::{Diagnostic, Estimate, Report};

const MANIFEST: &str = "sweep.json";
const POINTS: &str = "points";
/// Holds the number of shards until all are merged.
const SHARDS: &str = "points/shards";
pub(super) const TABLE: &str = "results.csv";
pub(super) const PLOTS: &str = "plots";

pub(super) struct SweepFolder {
    pub(super) path: PathBuf,
    pub(super) manifest: Manifest,
    fingerprint: String,
}

#[derive(Serialize, Deserialize)]
struct PointFile<R> {
    version: u32,
    /// Tells this sweep's points from any that were copied here from another.
    sweep: String,
    point: usize,
    set: Vec<String>,
    report: R,
}

/// What the table and the plots need of a [`Report`].
#[derive(Deserialize)]
pub(super) struct StoredReport {
    pub(super) results: Vec<StoredResult>,
    pub(super) headline: String,
    pub(super) titles: BTreeMap<String, String>,
    pub(super) warnings: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct StoredResult {
    pub(super) policy: String,
    pub(super) label: String,
    pub(super) runs: usize,
    pub(super) metrics: BTreeMap<String, Estimate>,
    /// Each run's value of the headline metric. Release 0.1.0 stored none.
    #[serde(default)]
    pub(super) values: BTreeMap<String, Vec<Option<f64>>>,
}

impl SweepFolder {
    /// Makes `path` the folder of this sweep, unless it is another's.
    pub(super) fn claim(path: &Path, manifest: Manifest) -> Result<Self, Failure> {
        let refuse = |why: String| {
            let fault = Diagnostic::new(format!("`{}` {why}", path.display()));
            Err(fault.help("give --out a new folder").into())
        };
        // In this order, since a shard that starts meanwhile writes the manifest first.
        let in_the_way = [POINTS, TABLE, PLOTS].into_iter().find(|name| path.join(name).exists());
        if !path.join(MANIFEST).exists() {
            if let Some(name) = in_the_way {
                return refuse(format!("holds `{name}`, which no sweep wrote"));
            }
            io::make_folder(path)?;
            io::write_new(&path.join(MANIFEST), |out| {
                Ok(serde_json::to_writer_pretty(out, &manifest)?)
            })?;
        }
        let folder = Self::open(path)?;
        if let Some(what) = difference(&folder.manifest, &manifest) {
            return refuse(format!("belongs to another sweep, with {what}"));
        }
        io::make_folder(&path.join(POINTS))?;
        Ok(folder)
    }

    pub(super) fn open(path: &Path) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let file = io::read(&path.join(MANIFEST))
            .map_err(|fault| fault.help("name the folder that a sweep was given as --out"))?;
        let damaged = |cause: &dyn std::fmt::Display| {
            let message = format!("`{}` does not describe a sweep: {cause}", file.name());
            Diagnostic::new(message).help("restore it, or use a new folder")
        };
        let Versioned { version } = serde_json::from_str(file.text()).map_err(|e| damaged(&e))?;
        if version != FORMAT_VERSION {
            let message = format!("`{}` is a sweep of version {version}", path.display());
            return Err(Diagnostic::new(message).help("upgrade gridsched"));
        }
        let manifest: Manifest = serde_json::from_str(file.text()).map_err(|e| damaged(&e))?;
        if manifest.vary.is_empty() || !(1..=MAX_POINTS).contains(&manifest.points()) {
            return Err(damaged(&"it has no points, or too many"));
        }
        Ok(Self { path: path.to_owned(), fingerprint: manifest.fingerprint(), manifest })
    }

    fn point_path(&self, point: usize) -> PathBuf {
        self.path.join(POINTS).join(format!("{point}.json"))
    }

    /// A point's report. One that a crash of the machine has damaged counts as not yet made.
    pub(super) fn point(&self, point: usize) -> Option<StoredReport> {
        let bytes = fs::read(self.point_path(point)).ok()?;
        let file: PointFile<StoredReport> = serde_json::from_slice(&bytes).ok()?;
        (file.sweep == self.fingerprint && file.point == point).then_some(file.report)
    }

    pub(super) fn missing(&self, shard: Shard) -> impl Iterator<Item = usize> {
        shard.points(self.manifest.points()).filter(|&point| self.point(point).is_none())
    }

    pub(super) fn store(&self, point: usize, report: &Report) -> Result<(), Failure> {
        let (sweep, set) = (self.fingerprint.clone(), self.manifest.settings(point));
        let file = PointFile { version: FORMAT_VERSION, sweep, point, set, report };
        io::write(&self.point_path(point), |out| Ok(serde_json::to_writer(out, &file)?))
    }

    pub(super) fn expect_shards(&self, count: u32) -> Result<(), Failure> {
        io::write(&self.path.join(SHARDS), |out| write!(out, "{count}"))
    }

    pub(super) fn expected_shards(&self) -> Option<u32> {
        fs::read_to_string(self.path.join(SHARDS)).ok()?.parse().ok().map(NonZeroU32::get)
    }

    /// Removes what only an unfinished sweep needs. Another shard may have done so already.
    pub(super) fn tidy(&self) {
        _ = fs::remove_file(self.path.join(SHARDS));
    }
}

fn difference(old: &Manifest, new: &Manifest) -> Option<String> {
    let changed = old.files.iter().find(|(path, digest)| new.files.get(*path) != Some(digest));
    if old.scenario != new.scenario {
        Some("another scenario".to_owned())
    } else if old.vary != new.vary {
        Some("other keys or values in --vary".to_owned())
    } else if old.set != new.set {
        Some("other changes in --set".to_owned())
    } else {
        changed.map(|(path, _)| format!("other contents in `{path}`"))
    }
}
