//! Input files and the terminal.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use comfy_table::{CellAlignment, Table};
use flate2::read::MultiGzDecoder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use walkdir::{DirEntry, WalkDir};

use super::Failure;
use super::output::{buffered, note_input, unless};
pub(super) use super::output::{check_outputs, make_folder, write, write_new};
use crate::base::diagnostic::suggest;
use crate::base::formats::log;
use crate::{Diagnostic, Files, Source, presets};

const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_BENCHMARK_BYTES: u64 = 1 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The files on disk, with paths relative to a folder.
#[derive(Default)]
pub struct Folder(pub(super) PathBuf);

impl Files for Folder {
    fn read(&self, path: &str) -> io::Result<Source> {
        read_any(&if path == "-" { path.into() } else { self.0.join(path) })
    }
}

/// Reads a file, standard input for `-`, or a folder of reports or benchmarks as one text.
fn read_any(path: &Path) -> io::Result<Source> {
    // A sweep loads its scenario for every point, and standard input can be read only once.
    static STDIN: OnceLock<Result<String, String>> = OnceLock::new();
    let name = path.display().to_string();
    note_input(if name == "-" { Path::new("/dev/stdin") } else { path });
    if name == "-" {
        let text = STDIN.get_or_init(|| read_text(io::stdin()).map_err(|cause| cause.to_string()));
        return Ok(Source::new("standard input", text.clone().map_err(io::Error::other)?));
    }
    if path.is_dir() {
        let (mut files, mut bytes) = (Vec::new(), 0);
        for file in files_in(path)? {
            let within = file.strip_prefix(path).unwrap_or(&file).display().to_string();
            // A benchmark is small, and its folder may hold the job's results too.
            let is_report = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("xml"));
            let is_read = is_report || file.metadata()?.len() <= MAX_BENCHMARK_BYTES;
            let text = if is_read { read_text(File::open(&file)?)? } else { String::new() };
            if log::belongs_to_folder(&text) {
                note_input(&file);
            }
            bytes += text.len() as u64;
            check_size(bytes)?;
            files.push(Source::new(within, text));
        }
        if !files.iter().any(|file| log::belongs_to_folder(file.text())) {
            return Err(io::Error::other(
                "it is a folder, with no JUnit reports or Snakemake benchmarks in it",
            ));
        }
        return Ok(log::join(name.trim_end_matches('/'), &files));
    }
    let file = File::open(path)?;
    check_size(file.metadata()?.len())?;
    Ok(Source::new(name, read_text(file)?))
}

/// The files in a folder and below it, by name, without hidden ones.
pub(super) fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_shown = |it: &DirEntry| it.depth() == 0 || it.file_name().as_encoded_bytes()[0] != b'.';
    let found = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
    let paths = found.map(|entry| entry.map(DirEntry::into_path)).collect::<Result<Vec<_>, _>>()?;
    Ok(paths.into_iter().filter(|path| path.is_file()).collect())
}

fn check_size(bytes: u64) -> io::Result<()> {
    (bytes <= MAX_FILE_BYTES).then_some(()).ok_or(io::Error::other("a file can be at most 1 GiB"))
}

fn read_bytes(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    check_size(input.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

fn read_text(input: impl Read) -> io::Result<String> {
    let mut bytes = read_bytes(input)?;
    if bytes.starts_with(&GZIP_MAGIC) {
        bytes = read_bytes(MultiGzDecoder::new(&bytes[..]))?;
    }
    // A text that decoding leaves as it is keeps its buffer, so a large file is in memory once.
    Ok(match encoding_rs::UTF_8.decode(&bytes).0 {
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(io::Error::other)?
        }
        text => text.into_owned(),
    })
}

/// Reads a file that the command line names.
pub(super) fn read(path: &Path) -> Result<Source, Diagnostic> {
    read_any(path)
        .map_err(|cause| Diagnostic::new(format!("cannot read `{}`: {cause}", path.display())))
}

/// The scenario file or preset called `name`, and the folder that its paths are relative to.
pub fn read_scenario(name: &Path) -> Result<(Source, Folder), Diagnostic> {
    let folder = Folder(name.parent().unwrap_or(Path::new("")).to_owned());
    match presets().find(|preset| name == Path::new(preset.name) && !name.is_file()) {
        Some(preset) => Ok((Source::new(preset.name, preset.text), folder)),
        None if name.exists() || name == "-" || name.extension().is_some() => {
            Ok((read(name)?, folder))
        }
        None => {
            let name = name.to_string_lossy();
            let help = suggest(&name, presets().map(|preset| preset.name));
            Err(Diagnostic::new(format!("there is no file or preset called `{name}`")).help(help))
        }
    }
}

/// Writes to standard output. A reader that has seen enough and gone is no failure.
pub(super) fn print(text: impl Display) -> Result<(), Failure> {
    unless(io::ErrorKind::BrokenPipe, buffered(io::stdout().lock(), |out| write!(out, "{text}")))
        .map_err(|cause| {
            Failure::Other(Diagnostic::new(format!("cannot write the output: {cause}")))
        })
}

pub(super) fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(serde_json::to_string_pretty(value).expect("all keys are strings") + "\n")
}

pub(super) fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| note(format_args!("warning: {warning}")));
}

/// Writes a line to standard error, if that can be done.
pub(super) fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// A bar on standard error, shown only on a terminal and only while it lives.
pub(super) fn progress_bar(template: &str, length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(length as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_millis(120));
    bar.with_finish(ProgressFinish::AndClear)
}

/// A table with names in its first column and figures in the rest, ending in a new line.
pub(super) fn table(header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header).add_rows(rows);
    table
        .column_iter_mut()
        .skip(1)
        .for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.column_iter_mut().take(1).for_each(|column| _ = column.set_padding((0, 1)));
    table.trim_fmt() + "\n"
}
