//! A folder of Snakemake's benchmarks or of JUnit reports, as one text. Each file follows a line
//! `==> path <==`, which is how `tail -n +1` joins files too.

use super::tools::{junit, snakemake};
use super::{Log, ReadOptions, is_benchmark, is_junit};
use crate::{Diagnostic, Source};

/// Joins the files of the folder `name`, each named by its path within it.
pub(crate) fn join(name: &str, files: &[Source]) -> Source {
    let parts = files.iter().map(|file| format!("==> {} <==\n{}\n", file.name(), file.text()));
    Source::new(name, parts.collect::<String>())
}

/// Whether a file is one of many that a tool writes for a single run.
pub(crate) fn belongs_to_folder(text: &str) -> bool {
    is_benchmark(text) || is_report(text)
}

fn is_report(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim_start().starts_with('<') && is_junit(text)
}

pub(super) fn is_folder(text: &str) -> bool {
    text.starts_with("==> ")
}

/// Each file's path and text.
fn split(text: &str) -> Vec<(&str, &str)> {
    let (mut files, mut from, mut end) = (Vec::<(&str, &str)>::new(), 0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        match line.strip_prefix("==> ").and_then(|rest| rest.trim_end().strip_suffix(" <==")) {
            Some(path) => {
                files.push((path, ""));
                from = end;
            }
            None => files.last_mut().into_iter().for_each(|file| file.1 = &text[from..end]),
        }
    }
    files
}

pub(super) fn read(
    source: &Source,
    options: &ReadOptions,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    let files = split(source.text().trim_start_matches('\u{feff}').trim_start());
    let file =
        |path, text: &str| Source::new(format!("{}/{path}", source.name()), text.trim_start());
    let has_reports = files.iter().any(|(_, text)| is_report(text));
    if has_reports {
        let reports = files.iter().filter(|(_, text)| is_report(text));
        return junit::read_all(reports.map(|&(path, text)| file(path, text)), log);
    }
    for (path, text) in files {
        match is_benchmark(text) {
            true => snakemake::add_benchmark(path, &file(path, text), options, log)?,
            false => log.remark("files that are no Snakemake benchmarks are not used"),
        }
    }
    if log.entries.is_empty() {
        let message = format!(
            "`{}` holds no JUnit report, and no Snakemake benchmark with a time",
            source.name()
        );
        return Err(Diagnostic::new(message).help("name a log file in it"));
    }
    Ok(())
}
