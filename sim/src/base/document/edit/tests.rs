use proptest::prelude::*;
use serde_json::Value;

use super::{edit, path_at};
use crate::base::document::Document;
use crate::{NoFiles, Source};

const TEXT: &str = r#"# What it shows.
seed = 1 # lucky
policies = [
  "ss", # one at a time
  { name = "css", chunk = 8 }, # fixed
]
gaps.hosts = ["a", "b"]

[platform]
lan = { latency = "1ms", bandwidth = "1Gb/s" }
wan.latency = "30ms"

[[platform.clusters]]
nodes = 4

[[platform.clusters]] # the slow one
nodes = 2
[platform.clusters.speed]
min = 1

[workload]
tasks = 10 # few
ramp = { at.start = 1 }
"#;

fn edited(text: &str, overrides: &[&str]) -> String {
    let overrides: Vec<_> = overrides.iter().map(|&it| it.to_owned()).collect();
    edit(&Source::new("a.toml", text), &overrides).unwrap()
}

#[test]
fn a_change_touches_only_its_own_place() {
    for (change, from, to) in [
        ("seed=22", "seed = 1", "seed = 22"),
        ("workload.tasks=1e6", "= 10", "= 1e6"),
        ("workload.tasks=inf", "= 10", "= inf"),
        ("workload.tasks=", "tasks = 10", "# tasks = 10"),
        ("seed=", "seed = 1", "# seed = 1"),
        ("platform.clusters.0.nodes=", "nodes = 4\n", ""),
        ("platform.clusters.0=", "\n[[platform.clusters]]\nnodes = 4\n", ""),
        ("platform.lan.shared=true", "\"1Gb/s\" }", "\"1Gb/s\", shared = true }"),
        ("platform.lan.bandwidth=", ", bandwidth = \"1Gb/s\"", ""),
        ("platform.wan.latency=2 s", "30ms", "2 s"),
        ("policies.0.min_chunk=2", "\"ss\",", "{ name = \"ss\", min_chunk = 2 },"),
        ("policies.0=", "  \"ss\", # one at a time\n", ""),
        ("policies.1=", "  { name = \"css\", chunk = 8 }, # fixed\n", ""),
        ("policies.2=gss", "# fixed\n", "# fixed\n  \"gss\",\n"),
        ("gaps.hosts.0=", "\"a\", ", ""),
        ("gaps.hosts.2=c", "\"b\"]", "\"b\", \"c\"]"),
        (
            "platform.clusters.2.nodes=1",
            "min = 1\n",
            "min = 1\n\n[[platform.clusters]]\nnodes = 1\n",
        ),
        ("dispatch.mode=central", "= 1 }\n", "= 1 }\n\n[dispatch]\nmode = \"central\"\n"),
    ] {
        assert_eq!(edited(TEXT, &[change]), TEXT.replacen(from, to, 1), "{change}");
    }
}

#[test]
fn line_ends_stay() {
    assert_eq!(edited("a = 1\r\nb = 2\r\n", &["a=3"]), "a = 3\r\nb = 2\r\n");
}

#[test]
fn a_fault_leads_to_its_key() {
    let source = Source::new("a.toml", TEXT);
    let document = Document::new(&source, &[], &NoFiles).unwrap();
    for path in
        ["seed", "policies.1.chunk", "platform.wan.latency", "platform.clusters.1", "workload"]
    {
        let span = document.error(path, "").place.unwrap().span;
        assert_eq!(path_at(&source, span).unwrap().join("."), path);
    }
}

fn values(source: &Source, overrides: &[String]) -> Option<Value> {
    Document::new(source, overrides, &NoFiles).ok()?.get("").unwrap()
}

fn paths(value: &Value, above: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(table) => table.iter().map(|(name, value)| (name.clone(), value)).collect(),
        Value::Array(list) => list.iter().zip(0..).map(|(it, at)| (format!("{at}"), it)).collect(),
        _ => return Vec::new(),
    };
    let mut found = vec![format!("{above}file"), format!("{above}{}.new", children.len())];
    for (name, value) in children {
        found.extend(paths(value, &format!("{above}{name}.")));
        found.push(format!("{above}{name}"));
    }
    found
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn the_text_means_what_the_overrides_mean(
        changes in prop::collection::vec((any::<prop::sample::Index>(), 0..9_usize), 1..4),
    ) {
        let source = Source::new("a.toml", TEXT);
        let paths = paths(&values(&source, &[]).unwrap(), "");
        let given = ["", "", "", "2.5", "a \"b\"", "[]", "{}", "{ x = [1] }", "[{ y = 1 }, {}]"];
        let write = |&(path, value): &(prop::sample::Index, usize)| {
            format!("{}={}", path.get(&paths), given[value])
        };
        let overrides: Vec<_> = changes.iter().map(write).collect();
        let text = edit(&source, &overrides).ok();
        let found = text.as_ref().map(|text| values(&Source::new("b.toml", text), &[]));
        prop_assert_eq!(found, values(&source, &overrides).map(Some), "{:?} {:?}", overrides, text);
    }
}
