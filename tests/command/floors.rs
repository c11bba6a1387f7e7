//! Inside the simulator, each floor imports only from those below it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::ROOT;

const FLOORS: [&str; 9] =
    ["base", "platform", "engine", "world", "model", "scenario", "study", "bindings", "cli"];

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The floor of each name at the crate's root.
fn root_names(lib: &str) -> BTreeMap<&str, usize> {
    let mut names: BTreeMap<_, _> = FLOORS.into_iter().zip(0..).collect();
    for export in lib.split("\npub use ").skip(1).map(|rest| rest.split(';').next().unwrap()) {
        let Some(&floor) = names.get(words(export).next().unwrap()) else { continue };
        words(export.rsplit("::").next().unwrap()).for_each(|name| _ = names.insert(name, floor));
    }
    names
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| words(path).next()).collect()
}

#[test]
fn imports_point_down() {
    let root = Path::new(ROOT).join("sim/src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let names = root_names(&lib);
    assert_eq!((names["Diagnostic"], names["Report"]), (0, 5));
    assert_eq!(
        imports("use crate::{Chart, cli::io}; crate::world::run"),
        ["Chart", "cli", "world"]
    );

    let is_product = |path: &&PathBuf| !path.to_string_lossy().ends_with("tests.rs");
    let mut upward = Vec::new();
    for (floor, folder) in FLOORS.iter().enumerate() {
        for path in sources(&root.join(folder)).iter().filter(is_product) {
            let text = fs::read_to_string(path).unwrap();
            let lines = text.lines().take_while(|line| !line.starts_with("mod tests {"));
            let code: String = lines.filter(|line| !line.trim().starts_with("//")).collect();
            let is_above = |name: &&str| names.get(name).is_some_and(|&other| other > floor);
            let above = imports(&code).into_iter().filter(is_above);
            upward.extend(above.map(|name| format!("{} uses {name}", path.display())));
        }
    }
    assert!(upward.is_empty(), "{}", upward.join("\n"));
}
