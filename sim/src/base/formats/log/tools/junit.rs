//! Reports on tests: JUnit XML, as pytest, Maven, Jest, nextest and others write it, and the
//! `.test_durations` of pytest-split.

use std::collections::{BTreeMap, HashSet};

use roxmltree::Node;

use super::{Details, Format, Paste, Tool, shell_word};
use crate::base::formats::log::cells::{self, SECONDS};
use crate::base::formats::log::{Change, Entry, Log, Mark, Outcome, WHAT_IS_READ};
use crate::base::formats::{json, xml};
use crate::{Diagnostic, Source};

pub(super) struct Tests;

/// What ran the tests. A test's type is the largest part that its runner selects by name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Runner {
    /// Tests are named by their node ids, and their type is their file.
    Pytest,
    Surefire,
    Jest,
    Go,
    Unknown,
}

impl Runner {
    /// Whether a shard can name some of a type's tests.
    pub(crate) fn selects_tests(self) -> bool {
        matches!(self, Self::Pytest | Self::Unknown)
    }
}

impl Log {
    pub(crate) fn runner(&self) -> Runner {
        match self.details {
            Details::Tests(runner) => runner,
            Details::Durations => Runner::Pytest,
            _ => Runner::Unknown,
        }
    }

    /// Whether its tests are listed in the order in which they ran.
    pub(crate) fn is_in_order_of_run(&self) -> bool {
        !matches!(self.details, Details::Durations)
    }
}

impl Tool for Tests {
    fn title(&self) -> &'static str {
        "a JUnit report"
    }

    fn fuller_log(&self) -> &'static str {
        "a run on one worker"
    }

    fn paste(&self, log: &Log, change: &Change) -> Result<Paste, String> {
        let words =
            |names: &[String]| Vec::from_iter(names.iter().map(|it| shell_word(it))).join(" ");
        let command = |names: &Vec<String>| {
            Some(match log.runner() {
                Runner::Pytest => format!("pytest {}\n", words(names)),
                Runner::Surefire => format!("mvn test -Dtest={}\n", shell_word(&names.join(","))),
                Runner::Jest => format!("jest --runInBand --runTestsByPath {}\n", words(names)),
                Runner::Go => format!("go test -p 1 {}\n", words(names)),
                Runner::Unknown => return None,
            })
        };
        let text = change.shards.iter().map(command).collect::<Option<String>>();
        Ok(Paste {
            place: "Run each line on a worker of its own, with your usual options:",
            text: text.ok_or("the report does not show which runner wrote it")?,
        })
    }
}

pub(crate) fn is_junit(text: &str) -> bool {
    text.contains("<testsuite") && !text.contains("<adag")
}

pub(crate) fn read(source: &Source, log: &mut Log) -> Result<(), Diagnostic> {
    add_report(source, log, true)
}

/// The reports of one run, which are taken to follow each other.
pub(crate) fn read_all(
    reports: impl Iterator<Item = Source>,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    for report in reports {
        add_report(&report, log, true)?;
    }
    Ok(())
}

fn runner_of(root: Node) -> Runner {
    let first = root.descendants().find(|node| node.has_tag_name("testcase"));
    let of_case = |key| first.and_then(|case| case.attribute(key)).unwrap_or_default();
    let suite = first.and_then(|case| case.parent_element()?.attribute("name")).unwrap_or_default();
    let (class, name) = (of_case("classname"), of_case("name"));
    let is_script =
        |path: &str| [".js", ".jsx", ".ts", ".tsx", ".mjs"].iter().any(|it| path.ends_with(it));
    let is_python_module = |part: &str| part.starts_with("test_") || part.ends_with("_test");
    if suite == "pytest" || name.starts_with("test") && class.split('.').any(is_python_module) {
        Runner::Pytest
    } else if root.attribute("name") == Some("jest tests") && is_script(suite) {
        Runner::Jest
    } else if suite == class
        && name.starts_with("Test")
        && (class.contains('/') || !class.contains(char::is_uppercase))
    {
        Runner::Go
    } else if suite == class
        && root.has_tag_name("testsuite")
        && class.rsplit('.').next().is_some_and(|it| it.starts_with(char::is_uppercase))
    {
        Runner::Surefire
    } else {
        Runner::Unknown
    }
}

/// The file and the node id of a pytest test. Its report joins folders, module and classes by dots.
fn node_id(case: Node, class: &str, name: &str) -> (String, String) {
    // A module that is skipped or cannot be imported is one case, with no class.
    let (dotted, name) = if class.is_empty() { (name, None) } else { (class, Some(name)) };
    let stated = case.attribute("file").and_then(|file| {
        let rest = dotted.strip_prefix(&file.strip_suffix(".py")?.replace('/', "."))?;
        Some((file.to_owned(), rest.strip_prefix('.').or(rest.is_empty().then_some(rest))?))
    });
    let (file, classes) = stated.unwrap_or_else(|| {
        let (mut module, mut classes) = (dotted, "");
        while let Some((outer, last)) = module.rsplit_once('.')
            && last.starts_with(char::is_uppercase)
        {
            (module, classes) = (outer, &dotted[outer.len() + 1..]);
        }
        (format!("{}.py", module.replace('.', "/")), classes)
    });
    let parts = [&*file].into_iter().chain(classes.split_terminator('.')).chain(name);
    let id = Vec::from_iter(parts).join("::");
    (file, id)
}

fn add_report(source: &Source, log: &mut Log, uses_node_ids: bool) -> Result<(), Diagnostic> {
    let document = xml::parse(source)?;
    let root = document.root_element();
    if !root.tag_name().name().starts_with("testsuite") {
        return Err(xml::error(source, root, "this XML is no JUnit report").help(WHAT_IS_READ));
    }
    let runner = runner_of(root);
    if log.entries.is_empty() {
        (log.format, log.details) = (Format::Junit, Details::Tests(runner));
    }
    // Maven groups thousands with a comma, and some locales mark decimals with one.
    let has_points =
        root.descendants().any(|it| it.attribute("time").is_some_and(|it| it.contains('.')));
    let time = |node: Node| {
        let text = node.attribute("time").filter(|text| !cells::is_missing(text.trim()));
        let parse = |text: &str| {
            let text = text.trim().replace(',', if has_points { "" } else { "." });
            cells::duration(&text, SECONDS)
                .map_err(|cause| xml::error(source, node, format!("`time`: {cause}")).split_help())
        };
        text.map(parse).transpose()
    };
    let mut suites_s = 0.0;
    for suite in root.descendants().filter(|node| node.tag_name().name().starts_with("testsuite")) {
        let cases = || suite.children().filter(|node| node.has_tag_name("testcase"));
        let names: HashSet<_> = cases().filter_map(|case| case.attribute("name")).collect();
        let (first, suite_name) = (log.entries.len(), suite.attribute("name"));
        for case in cases() {
            let name = case.attribute("name").unwrap_or("unnamed");
            // The time of a Go test includes that of its subtests.
            if name.split_once('/').is_some_and(|(parent, _)| names.contains(parent)) {
                log.leave_out(1, "for subtests, whose time is in that of their test");
                continue;
            }
            let class = case.attribute("classname").or(suite_name).unwrap_or_default();
            let joined = |class: &str| {
                if class.is_empty() { name.to_owned() } else { format!("{class}::{name}") }
            };
            let (group, task) = match runner {
                _ if !uses_node_ids => (String::new(), joined(class)),
                Runner::Pytest => node_id(case, class, name),
                Runner::Unknown => {
                    (case.attribute("file").unwrap_or(class).to_owned(), joined(class))
                }
                Runner::Jest => (
                    suite_name.unwrap_or_default().to_owned(),
                    joined(suite_name.unwrap_or_default()),
                ),
                _ => (suite_name.unwrap_or_default().to_owned(), joined(class)),
            };
            let has = |tag| case.children().any(|child| child.has_tag_name(tag));
            let seconds = time(case)?;
            if seconds.is_none() && !has("skipped") {
                log.remark("tests with no `time` count as instant");
            }
            let (outcome, mark) = match (has("failure") || has("error"), has("skipped")) {
                (true, _) => (Outcome::Failed, None),
                (_, true) => (Outcome::Stopped, Some(Mark::Skipped)),
                _ => (Outcome::Succeeded, None),
            };
            let (kind, seconds) = (log.types.number(&group), seconds.unwrap_or(0.0));
            log.entries.push(Entry { task, kind, seconds, outcome, mark, ..Entry::default() });
        }
        let tests = &log.entries[first..];
        let Some(kind) = tests.first().map(|test| test.kind) else { continue };
        let tests_s: f64 = tests.iter().map(|test| test.seconds).sum();
        let suite_s = time(suite)?.unwrap_or(tests_s);
        suites_s += suite_s;
        // pytest's one suite is the whole run, and so what lies outside its tests is start-up.
        let is_one_type = runner != Runner::Pytest && tests.iter().all(|test| test.kind == kind);
        log.setup_s.resize(log.types.list.len(), 0.0);
        if let Some(kind) = kind.filter(|_| is_one_type) {
            log.setup_s[kind as usize] += (suite_s - tests_s).max(0.0);
        }
    }
    *log.makespan_s.get_or_insert(0.0) += time(root)?.filter(|&it| it > 0.0).unwrap_or(suites_s);
    log.remark("read as a JUnit report; run times are from each test's `time`, in seconds");
    Ok(())
}

/// Whether a text is a JSON object whose first key is a pytest node id.
pub(crate) fn is_durations(text: &str) -> bool {
    let key = text.strip_prefix('{').and_then(|rest| rest.trim_start().strip_prefix('"'));
    key.and_then(|key| key.split_once('"')).is_some_and(|(key, _)| key.contains("::"))
}

pub(crate) fn read_durations(source: &Source, text: &str, log: &mut Log) -> Result<(), Diagnostic> {
    let help = "give each test's node id and its seconds, as `pytest --store-durations` does";
    let durations: BTreeMap<String, f64> = serde_json::from_str(text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or(text);
        source
            .error_in(line, format!("this is no `.test_durations`: {}", json::cause(&error)))
            .help(help)
    })?;
    (log.format, log.details) = (Format::Junit, Details::Durations);
    log.remark("read as the durations of pytest-split, in seconds; the run is taken as their sum");
    for (task, seconds) in durations {
        if !(0.0..=1e15).contains(&seconds) {
            return Err(source.error(0..0, format!("`{task}` cannot take {seconds} s")).help(help));
        }
        *log.makespan_s.get_or_insert(0.0) += seconds;
        let kind = log.types.number(task.split("::").next().unwrap_or_default());
        log.entries.push(Entry { task, kind, seconds, ..Entry::default() });
    }
    Ok(())
}

/// The test cases of a report, each with its own time.
pub(crate) fn read_tests(source: &Source) -> Result<Log, Diagnostic> {
    let mut log = Log { name: source.name().to_owned(), ..Log::default() };
    add_report(source, &mut log, false)?;
    log.require_entries().map(|()| log)
}
