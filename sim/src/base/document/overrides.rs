//! Changes to a scenario, written `dotted.key=value`.

use std::ops::Range;

use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

use super::Node;

const MAX_DEPTH: usize = 32;

/// Setting `file` in one of these tables replaces what the table said inline, and the reverse.
const REPLACED_BY_FILE: [(&str, &[&str]); 4] = [
    ("platform", &["clusters", "lan", "wan"]),
    ("workload", &["tasks", "pattern", "mean_work", "ramp"]),
    ("workflow", &["tasks", "generate"]),
    ("jobs", &["count", "mean_gap", "arrivals", "work", "input", "output", "tasks"]),
];

pub(super) struct Override<'t> {
    path: Vec<&'t str>,
    /// None removes the key.
    value: Option<DeValue<'t>>,
    span: Range<usize>,
}

impl<'t> Override<'t> {
    /// Reads the value as TOML, or else as a string (as names between commas for `policies`).
    /// All that it writes gets the span `mark`.
    pub(super) fn parse(text: &'t str, mark: usize) -> Result<Self, String> {
        let malformed =
            || "this is not of the form key=value; try `workload.tasks=1000`".to_owned();
        let (path, value) = text.split_once('=').ok_or_else(malformed)?;
        let path: Vec<_> = path.split('.').map(str::trim).collect();
        if path.contains(&"") || path.len() > MAX_DEPTH {
            return Err(malformed());
        }
        let (span, value) = (mark..mark, value.trim());
        let value = match DeValue::parse(value) {
            _ if value.is_empty() => None,
            Ok(parsed) => Some(marked(parsed.into_inner(), &span)),
            Err(error) if value.starts_with(['[', '{', '"']) => {
                return Err(format!("{}; write the value as TOML", error.message()));
            }
            Err(_) if path == ["policies"] => {
                let name = |name: &'t str| DeValue::String(name.trim().into());
                let names = value.split(',').map(|each| Spanned::new(span.clone(), name(each)));
                Some(DeValue::Array(names.collect()))
            }
            Err(_) => Some(DeValue::String(value.into())),
        };
        Ok(Self { path, value, span })
    }

    pub(super) fn apply(self, root: &mut Node<'t>) -> Result<(), String> {
        let Self { path, value, span } = self;
        let spanned = |value| Spanned::new(span.clone(), value);
        let key = |key: &str| Spanned::new(span.clone(), key.to_owned().into());
        if let (["platform", "file"], DeValue::Table(top)) = (&path[..], root.get_mut()) {
            // The scenario's own gaps name hosts that are about to go; an override has no span.
            let is_inline = top.get("platform").is_some_and(|p| p.get_ref().get("file").is_none());
            if is_inline && top.get("gaps").is_some_and(|gaps| !gaps.span().is_empty()) {
                top.remove("gaps");
            }
        }
        let mut node = root;
        for (depth, &name) in path.iter().enumerate() {
            let above = path[..depth].join(".");
            let removes = value.is_none() && depth + 1 == path.len();
            // A policy written as its bare name grows into a table when it is given a parameter.
            if depth == 2 && path[0] == "policies" && node.get_ref().is_str() {
                *node =
                    spanned(DeValue::Table([(key("name"), node.clone())].into_iter().collect()));
            }
            node = match node.get_mut() {
                DeValue::Table(table) if removes => {
                    let missing = || format!("there is no `{name}` to remove; give it a value");
                    return table.remove(name).map(drop).ok_or_else(missing);
                }
                DeValue::Table(table) => {
                    drop_replaced(table, &above, name);
                    let is_list = path.get(depth + 1).is_some_and(|next| *next == "0");
                    let list = is_list.then(|| DeValue::Array(DeArray::new()));
                    let empty = list.unwrap_or(DeValue::Table(DeTable::new()));
                    table.entry(key(name)).or_insert(spanned(empty))
                }
                DeValue::Array(list) => {
                    let end = list.len() + usize::from(!removes);
                    let position =
                        name.parse().ok().filter(|&at: &usize| at < end).ok_or_else(|| {
                            format!(
                                "`{above}` has no entry `{name}`; its {} count from 0",
                                list.len()
                            )
                        })?;
                    if removes {
                        let kept = list.iter().enumerate().filter(|(at, _)| *at != position);
                        *list = kept.map(|(_, item)| item.clone()).collect();
                        return Ok(());
                    }
                    if position == list.len() {
                        list.push(spanned(DeValue::Table(DeTable::new())));
                    }
                    &mut list.as_mut()[position]
                }
                _ => return Err(format!("`{above}` is a single value; set it as a whole")),
            };
        }
        value.into_iter().for_each(|value| *node = spanned(value));
        Ok(())
    }
}

fn drop_replaced(table: &mut DeTable, path: &str, key: &str) {
    for (_, inline) in REPLACED_BY_FILE.iter().filter(|(section, _)| *section == path) {
        if key == "file" {
            inline.iter().for_each(|&key| _ = table.remove(key));
        } else if key == inline[0] {
            table.remove("file");
        }
    }
}

/// Gives all within a value the span `mark`, in place of its span in the text that it came from.
fn marked<'t>(value: DeValue<'t>, mark: &Range<usize>) -> DeValue<'t> {
    let node = |node: Node<'t>| Spanned::new(mark.clone(), marked(node.into_inner(), mark));
    let key = |key: Spanned<_>| Spanned::new(mark.clone(), key.into_inner());
    match value {
        DeValue::Array(list) => DeValue::Array(list.into_iter().map(node).collect()),
        DeValue::Table(table) => {
            DeValue::Table(table.into_iter().map(|(k, v)| (key(k), node(v))).collect())
        }
        scalar => scalar,
    }
}
