//! What a sweep is: a scenario, its files, and a grid of values.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cli::io::{self, Folder};
use crate::study::sweep::{Axis, MAX_POINTS};
use crate::{Diagnostic, Files, Scenario, Source};

pub(super) const FORMAT_VERSION: u32 = 1;

/// All that decides the results of a sweep.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) version: u32,
    pub(super) scenario: String,
    pub(super) set: Vec<String>,
    pub(super) vary: Vec<Axis>,
    /// The SHA-256 of the text of each file that the scenario names.
    pub(super) files: BTreeMap<String, String>,
}

impl Manifest {
    /// How many combinations of values there are.
    pub(super) fn points(&self) -> usize {
        self.vary.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    /// Each key's value at a point. The last key changes fastest.
    pub(super) fn values(&self, mut point: usize) -> Vec<&str> {
        let mut values = Vec::new();
        for axis in self.vary.iter().rev() {
            values.insert(0, axis.values[point % axis.values.len()].as_str());
            point /= axis.values.len();
        }
        values
    }

    /// The same, as `key=value`.
    pub(super) fn settings(&self, point: usize) -> Vec<String> {
        let pairs = self.vary.iter().zip(self.values(point));
        pairs.map(|(axis, value)| format!("{}={value}", axis.key)).collect()
    }

    pub(super) fn fingerprint(&self) -> String {
        digest(&serde_json::to_string(self).expect("all keys are strings"))
    }
}

fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) struct Plan {
    pub(super) manifest: Manifest,
    source: Source,
    files: ReadOnce,
}

impl Plan {
    /// Checks the scenario with every value, so that a slip shows before any work is done.
    pub(super) fn new(name: &Path, set: &[String], vary: &[String]) -> Result<Self, Diagnostic> {
        let (source, folder) = io::read_scenario(name)?;
        let manifest = Manifest {
            version: FORMAT_VERSION,
            scenario: source.text().to_owned(),
            set: set.to_vec(),
            vary: vary.iter().map(|axis| axis.parse()).collect::<Result<_, _>>()?,
            files: BTreeMap::new(),
        };
        check_grid(&manifest)?;
        let mut plan = Self { manifest, source, files: ReadOnce(folder, Mutex::default()) };
        let (mut stride, mut each_value_once) = (1, vec![0]);
        for axis in plan.manifest.vary.iter().rev() {
            each_value_once.extend((1..axis.values.len()).map(|value| value * stride));
            stride *= axis.values.len();
        }
        let fault = each_value_once.into_par_iter().find_map_first(|at| plan.scenario(at).err());
        fault.map_or(Ok(()), Err)?;
        let read = plan.files.1.get_mut().expect("no reader panicked").iter();
        plan.manifest.files =
            read.map(|(path, file)| (path.clone(), digest(file.text()))).collect();
        Ok(plan)
    }

    pub(super) fn scenario(&self, point: usize) -> Result<Scenario, Diagnostic> {
        let settings = self.manifest.settings(point);
        let overrides = [&self.manifest.set[..], &settings].concat();
        Scenario::load(&self.source, &overrides, &self.files).map_err(|mut fault| {
            let is_varied = |place: &crate::Place| settings.iter().any(|s| place.is_override(s));
            match &mut fault.place {
                Some(place) if is_varied(place) => place.file = "--vary".to_owned(),
                _ => fault.message += &format!(" (with {})", settings.join(", ")),
            }
            fault
        })
    }
}

fn check_grid(manifest: &Manifest) -> Result<(), Diagnostic> {
    if manifest.vary.is_empty() {
        return Err(Diagnostic::new("a sweep varies at least one key").help("name one in `vary`"));
    }
    for (position, Axis { key, .. }) in manifest.vary.iter().enumerate() {
        if manifest.vary[..position].iter().any(|earlier| earlier.key == *key) {
            let help = "give all of its values in one --vary";
            return Err(Diagnostic::new(format!("`{key}` is varied twice")).help(help));
        }
    }
    if manifest.points() > MAX_POINTS {
        let message = format!("a sweep has at most {MAX_POINTS} points");
        return Err(Diagnostic::new(message).help("vary fewer keys, or over fewer values"));
    }
    Ok(())
}

/// Keeps what it reads, so that every point meets the files that the manifest describes.
struct ReadOnce(Folder, Mutex<BTreeMap<String, Source>>);

impl Files for ReadOnce {
    fn read(&self, path: &str) -> std::io::Result<Source> {
        let mut kept = self.1.lock().expect("no reader panicked");
        if !kept.contains_key(path) {
            kept.insert(path.to_owned(), self.0.read(path)?);
        }
        Ok(kept[path].clone())
    }
}
