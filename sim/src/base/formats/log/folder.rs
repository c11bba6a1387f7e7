//! A folder of Snakemake's benchmark files, one for each job, as one text. Each file follows a line
//! `==> path <==`, which is how `tail -n +1` joins files too.

use super::{Entry, Format, Log, ReadOptions, rows};
use crate::{Diagnostic, Source};

/// Joins the files of the folder `name`, each named by its path within it.
pub(crate) fn join(name: &str, files: &[Source]) -> Source {
    let parts = files.iter().map(|file| format!("==> {} <==\n{}\n", file.name(), file.text()));
    Source::new(name, parts.collect::<String>())
}

pub(crate) fn is_benchmark(text: &str) -> bool {
    text.contains("h:m:s")
}

pub(super) fn is_folder(text: &str) -> bool {
    text.starts_with("==> ")
}

pub(super) fn read(
    source: &Source,
    options: &ReadOptions,
    log: &mut Log,
) -> Result<(), Diagnostic> {
    log.format = Format::Snakemake;
    let text = source.text().trim_start_matches('\u{feff}').trim_start();
    for part in text["==> ".len()..].split("\n==> ") {
        let (path, text) = part.split_once(" <==").unwrap_or((part, ""));
        if !is_benchmark(text) {
            log.remark("files that are no Snakemake benchmarks are not used");
            continue;
        }
        let file = Source::new(format!("{}/{path}", source.name()), text.trim_start());
        let mut job = Log::default();
        rows::read(&file, options, &mut job)?;
        job.remarks.into_iter().for_each(|remark| log.remark(remark));
        job.left_out.iter().for_each(|(reason, rows)| log.leave_out(*rows, reason));
        let Some(first) = job.entries.first() else { continue };
        if job.entries.len() > 1 {
            log.remark("a job that was repeated counts once, with its mean time");
        }
        let task = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
        let rule = job.types.list.first().map(String::as_str);
        let seconds = job.entries.iter().map(|entry| entry.seconds).sum::<f64>();
        log.entries.push(Entry {
            task: task.to_owned(),
            kind: rule.and_then(|rule| log.types.number(rule)),
            seconds: seconds / job.entries.len() as f64,
            ..first.clone()
        });
    }
    if log.entries.is_empty() {
        let message = format!("`{}` holds no Snakemake benchmark with a time", source.name());
        return Err(Diagnostic::new(message).help("name a log file in it"));
    }
    Ok(())
}
