//! JUnit XML, as pytest, Maven, Jest, nextest and others write it.

use std::collections::HashMap;

use roxmltree::Node;

use super::cells::{self, SECONDS};
use super::{Entry, Format, Log, Outcome};
use crate::base::formats::workflow::Builder;
use crate::base::formats::xml;
use crate::{Diagnostic, Source, Workflow};

pub(crate) fn is_junit(text: &str) -> bool {
    text.contains("<testsuite") && !text.contains("<adag")
}

pub(super) fn read(source: &Source, log: &mut Log) -> Result<(), Diagnostic> {
    let document = xml::parse(source)?;
    let root = document.root_element();
    if !root.tag_name().name().starts_with("testsuite") {
        let help = "give a report that starts with <testsuites> or <testsuite>";
        return Err(xml::error(source, root, "this XML is no JUnit report").help(help));
    }
    log.format = Format::Junit;
    let time = |node: Node| {
        let text = node.attribute("time").filter(|text| !cells::is_missing(text.trim()));
        let parse = |text: &str| {
            // Maven groups thousands, and some locales write a decimal comma.
            let text = text.trim().replace(',', if text.contains('.') { "" } else { "." });
            cells::duration(&text, SECONDS)
                .map_err(|cause| xml::error(source, node, format!("`time`: {cause}")).split_help())
        };
        text.map(parse).transpose()
    };
    for case in root.descendants().filter(|node| node.has_tag_name("testcase")) {
        let has = |tag| case.children().any(|child| child.has_tag_name(tag));
        let seconds = time(case)?;
        if seconds.is_none() && !has("skipped") {
            log.remark("tests with no `time` count as instant");
        }
        let suite = case.parent_element().and_then(|suite| suite.attribute("name"));
        let class = case.attribute("classname").or(suite).unwrap_or_default();
        let name = case.attribute("name").unwrap_or("unnamed");
        log.entries.push(Entry {
            task: if class.is_empty() { name.to_owned() } else { format!("{class}::{name}") },
            kind: log.types.number(case.attribute("file").unwrap_or(class)),
            seconds: seconds.unwrap_or(0.0),
            outcome: match (has("failure") || has("error"), has("skipped")) {
                (true, _) => Outcome::Failed,
                (_, true) => Outcome::Stopped,
                _ => Outcome::Succeeded,
            },
            ..Entry::default()
        });
    }
    // The times of several suites say nothing of whether they overlapped.
    let mut suites = root.children().filter(|node| node.has_tag_name("testsuite"));
    let only = suites.next().filter(|_| suites.next().is_none());
    log.makespan_s = time(root)?.or(only.map(time).transpose()?.flatten());
    log.remark("read as a JUnit report; run times are from each test's `time`, in seconds");
    Ok(())
}

/// The tests as independent tasks. Those that failed or were skipped need a shard too.
pub(crate) fn read_as_workflow(source: &Source) -> Result<Workflow, Diagnostic> {
    let mut log = Log { name: source.name().to_owned(), ..Log::default() };
    read(source, &mut log)?;
    log.require_entries()?;
    let mut seen = HashMap::new();
    for Entry { task, .. } in &mut log.entries {
        let count = seen.entry(task.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            *task = format!("{task} #{count}");
        }
    }
    let mut builder = Builder::new(source);
    for Entry { task, seconds, outcome, .. } in &log.entries {
        let number = builder.add_task(task)?;
        builder.set_work(number, task, *seconds)?;
        if *outcome == Outcome::Failed {
            builder.warn("tests that failed may take longer when they pass", task);
        }
    }
    builder.finish()
}
