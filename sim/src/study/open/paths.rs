//! Which of the attached files a scenario means by each of its paths.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use toml::de::{DeTable, DeValue};

use crate::platform::simgrid::profile_paths;
use crate::{Files, Source};

/// The keys, in any table, whose value is a path.
const PATH_KEYS: [&str; 3] = ["file", "costs", "estimates"];

/// The folders and the name in `path`, with `..` only at the start.
pub(super) fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(&last) if part == ".." && last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The path by which the file `from` would name `path`.
pub(super) fn relative(from: &str, path: &str) -> String {
    let (mut folders, path) = (parts(from), parts(path));
    folders.pop();
    let shared = folders.iter().zip(&path).take_while(|(a, b)| a == b).count();
    "../".repeat(folders.len() - shared) + &path[shared..].join("/")
}

/// Each dotted key that holds a path, and that path. A faulty scenario gives those that can be read.
pub(super) fn named_in(text: &str) -> Vec<(String, String)> {
    fn walk(key: &str, value: &DeValue, found: &mut Vec<(String, String)>) {
        let mut enter = |name: &str, value| walk(&format!("{key}.{name}"), value, found);
        match value {
            DeValue::Table(table) => {
                table.iter().for_each(|(k, v)| enter(k.get_ref(), v.get_ref()))
            }
            DeValue::Array(list) => {
                list.iter().enumerate().for_each(|(at, v)| enter(&at.to_string(), v.get_ref()));
            }
            DeValue::String(path)
                if key.rsplit('.').next().is_some_and(|it| PATH_KEYS.contains(&it)) =>
            {
                found.push((key[1..].to_owned(), path.to_string()));
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    walk("", &DeValue::Table(DeTable::parse_recoverable(text).0.into_inner()), &mut found);
    found
}

/// Pairs each path in the scenario or its platform with the name, among `names`, of the file that
/// it refers to. `files` reads files by those names.
///
/// A browser does not reveal the folder of a picked file, so a path with no exact match takes the
/// file that shares the longest suffix with it. If two files or two paths tie, none is chosen.
pub fn files_in_use(text: &str, names: &[String], files: &dyn Files) -> Vec<(String, String)> {
    pair(&paths_in(text, names, files), names)
}

fn paths_in(text: &str, names: &[String], files: &dyn Files) -> BTreeSet<String> {
    let named = named_in(text);
    let mut paths: BTreeSet<_> = named.iter().map(|(_, path)| path.clone()).collect();
    let platform = named.iter().find(|(key, _)| key == "platform.file").and_then(|(_, path)| {
        let (_, name) = pair(&paths, names).into_iter().find(|(other, _)| other == path)?;
        Some((path, files.read(&name).ok()?))
    });
    paths.extend(platform.iter().flat_map(|(path, source)| profile_paths(source, path)));
    paths
}

fn pair(paths: &BTreeSet<String>, names: &[String]) -> Vec<(String, String)> {
    let exact: HashMap<_, _> = names.iter().map(|name| (parts(name), name)).collect();
    let mut namesakes: HashMap<_, Vec<_>> = HashMap::new();
    names.iter().for_each(|name| namesakes.entry(base_name(name)).or_default().push(name));
    let nearest = |path: &str| match exact.get(&parts(path)) {
        Some(&name) => Some((usize::MAX, name)),
        None => {
            sole_best(namesakes.get(base_name(path))?.iter().map(|&it| (shared_end(path, it), it)))
        }
    };
    let wishes: Vec<_> = paths.iter().filter_map(|path| Some((path, nearest(path)?))).collect();
    let mut claims: HashMap<_, BTreeSet<_>> = HashMap::new();
    for &(path, (likeness, name)) in &wishes {
        claims.entry(name).or_default().insert((likeness, parts(path)));
    }
    let granted = wishes.into_iter().filter(|(path, (_, name))| {
        sole_best(claims[name].iter().cloned()).is_some_and(|(_, best)| best == parts(path))
    });
    granted.map(|(path, (_, name))| (path.clone(), name.clone())).collect()
}

/// The entry with the highest score, unless another has it too.
fn sole_best<T>(scored: impl Iterator<Item = (usize, T)>) -> Option<(usize, T)> {
    let mut all: Vec<_> = scored.collect();
    all.sort_by_key(|entry| Reverse(entry.0));
    let is_tied = all.get(1).is_some_and(|second| second.0 == all[0].0);
    all.into_iter().next().filter(|_| !is_tied)
}

/// The path of `path` within `folder`, if it is there.
pub(super) fn within(folder: &str, path: &str) -> Option<String> {
    let path = parts(path);
    let rest = path.strip_prefix(&parts(folder)[..])?;
    (!rest.is_empty()).then(|| rest.join("/"))
}

fn shared_end(a: &str, b: &str) -> usize {
    parts(a).iter().rev().zip(parts(b).iter().rev()).take_while(|(a, b)| a == b).count()
}

/// Whether the two paths name different folders at the same level, counted from the end.
pub(super) fn contradict(a: &str, b: &str) -> bool {
    let depth = |path| parts(path).iter().filter(|part| **part != "..").count();
    shared_end(a, b) < depth(a).min(depth(b))
}

/// Files by name.
pub(super) struct Attached<'a>(pub(super) &'a [Source]);

impl Attached<'_> {
    pub(super) fn in_use(&self, text: &str) -> Vec<(String, String)> {
        files_in_use(text, &self.names(), self)
    }

    pub(super) fn names_in_use(&self, text: &str) -> BTreeSet<String> {
        self.in_use(text).into_iter().map(|(_, name)| name).collect()
    }

    /// Each path that the scenario or its platform names, attached or not.
    pub(super) fn paths_in(&self, text: &str) -> BTreeSet<String> {
        paths_in(text, &self.names(), self)
    }

    fn names(&self) -> Vec<String> {
        self.0.iter().map(|file| file.name().to_owned()).collect()
    }
}

impl Files for Attached<'_> {
    fn read(&self, name: &str) -> std::io::Result<Source> {
        let file = self.0.iter().find(|file| file.name() == name);
        file.cloned().ok_or(std::io::ErrorKind::NotFound.into())
    }
}
