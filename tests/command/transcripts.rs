//! The commands in the manual run, and print what it shows.
//!
//! Each page has a folder of its own, which sees the repository's `examples/`, `sim/` and `tests/`.
//! A `toml` block that opens with `# NAME.toml` is saved there. In a `console` block, `$ ` starts a
//! command and a line of `…` stands for any lines. In an `sh` block, `gridsched` must succeed.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::manual::pages;
use crate::{PROGRAM, ROOT, bash};

/// The language and the text of each fenced block.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

fn shows(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((&"…", rest)) => (0..=printed.len()).any(|skip| shows(rest, &printed[skip..])),
        Some((line, rest)) => printed.first() == Some(line) && shows(rest, &printed[1..]),
    }
}

fn lines(text: &str) -> Vec<&str> {
    text.trim_end().lines().map(str::trim_end).collect()
}

/// Returns how many outputs it compared.
fn check(page: &Path, text: &str) -> usize {
    let folder = tempfile::tempdir().unwrap();
    for name in ["examples", "sim", "tests"] {
        symlink(Path::new(ROOT).join(name), folder.path().join(name)).unwrap();
    }
    symlink(PROGRAM, folder.path().join("gridsched")).unwrap();
    let run = |command: &str| {
        let output = bash(&folder, &format!("PATH=$PWD:$PATH; exec 2>&1; {command}"));
        assert_eq!(output.code, Some(0), "{page:?}: {command}\n{}", output.stdout);
        output.stdout
    };
    let mut compared = 0;
    for (language, block) in blocks(text) {
        let block = format!("\n{}", block.replace("\\\n", ""));
        let name = block.lines().nth(1).and_then(|line| line.strip_prefix("# "));
        match (language, name.filter(|name| name.ends_with(".toml"))) {
            ("toml", Some(name)) => fs::write(folder.path().join(name), &block[1..]).unwrap(),
            ("sh", _) => {
                block.lines().filter(|it| it.starts_with("gridsched ")).for_each(|it| _ = run(it));
            }
            ("console", _) => {
                for step in block.split("\n$ ").skip(1) {
                    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                    let printed = run(command);
                    let is_same = shows(&lines(shown), &lines(&printed));
                    assert!(is_same, "{page:?}: `{command}` prints\n{printed}\nand not\n{shown}");
                    compared += 1;
                }
            }
            _ => {}
        }
    }
    compared
}

#[test]
fn the_commands_of_the_manual_print_what_it_shows() {
    let compared: usize = pages().iter().map(|(page, text)| check(page, text)).sum();
    assert!(compared >= 15, "{compared}");
}

#[test]
fn an_ellipsis_stands_for_lines_and_nothing_else_does() {
    assert!(shows(&["a", "…", "d"], &["a", "b", "c", "d"]));
    assert!(!shows(&["a", "…", "c"], &["a", "b", "c", "d"]));
    assert!(!shows(&["a"], &["a", "b"]));
}
