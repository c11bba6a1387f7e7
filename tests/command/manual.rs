//! The manual's examples run, and its tables and links keep up with the code.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gridsched_tests::simulate;

use crate::{ROOT, succeeds};

pub(crate) fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|it| it.unwrap().path());
    let docs = docs.filter(|path| path.extension().unwrap() == "md");
    let all = docs.chain([Path::new(ROOT).join("README.md")]);
    all.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Each stretch of `text` from `open` to the next `close`.
fn between<'t>(text: &'t str, open: &'t str, close: &'t str) -> impl Iterator<Item = &'t str> {
    text.split(open).skip(1).filter_map(move |rest| Some(rest.split_once(close)?.0))
}

#[test]
fn each_kind_has_a_whole_example_that_runs() {
    let pages = pages();
    let examples = pages.iter().flat_map(|(_, text)| between(text, "```toml\n", "```"));
    let reports = examples.filter(|it| it.contains("version = 1")).map(|it| simulate(it, &[]));
    let kinds: Vec<_> = reports.inspect(|it| assert_eq!(it.warnings, [""; 0])).collect();
    for kind in gridsched::kinds() {
        assert!(kinds.iter().any(|report| report.kind == kind.name()), "{}", kind.name());
    }
}

#[test]
fn every_policy_and_preset_is_named() {
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    let policies = gridsched::kinds().iter().flat_map(|kind| kind.policies()).map(|it| it.name);
    let presets = gridsched::presets().map(|preset| preset.name.to_owned());
    let names = policies.map(|name| name.to_string()).chain(presets);
    let missing: Vec<_> = names.filter(|name| !manual.contains(&format!("`{name}`"))).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn no_table_leaves_a_meaning_blank() {
    for (page, text) in pages() {
        let rows = text.lines().filter(|line| line.starts_with('|'));
        let blank: Vec<_> = rows.filter(|row| row.contains("| |")).collect();
        assert_eq!(blank, [""; 0], "{page:?}");
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for (page, text) in pages() {
        for link in between(&text, "](", ")").filter(|link| !link.starts_with("http")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?}: {link}");
            let has_heading = || {
                let text = fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == heading)
            };
            assert!(heading.is_empty() || has_heading(), "{page:?}: {link}");
        }
    }
}

#[test]
fn the_functions_and_tests_of_the_papers_exist() {
    let code = succeeds(ROOT, "find kernel/src tests -name '*.rs' -exec cat {} +");
    let words: BTreeSet<_> = code.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let page = fs::read_to_string(Path::new(ROOT).join("docs/papers.md")).unwrap();
    let rows =
        page.split_once("## Load sharing").unwrap().1.lines().filter(|it| it.starts_with('|'));
    let names =
        rows.flat_map(|row| row.split('`').skip(1).step_by(2)).flat_map(|it| it.split("::"));
    assert_eq!(names.filter(|name| !words.contains(name)).collect::<Vec<_>>(), [""; 0]);
}
