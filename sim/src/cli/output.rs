//! Writes files whole or not at all, and never over an input or another output.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::Failure;
use crate::Diagnostic;

/// The longest chain of symbolic links that is followed, as on Linux.
const MAX_LINKS: usize = 40;

/// The files that the running commands use. Several run at once when Python calls them.
struct InUse {
    commands: usize,
    inputs: Vec<PathBuf>,
    /// Temporary files that have not been renamed yet.
    drafts: Vec<PathBuf>,
}

fn in_use() -> MutexGuard<'static, InUse> {
    static IN_USE: Mutex<InUse> =
        Mutex::new(InUse { commands: 0, inputs: Vec::new(), drafts: Vec::new() });
    IN_USE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// While this lives, no file that has been read is written over.
pub struct InputGuard(());

impl InputGuard {
    /// Starts to note the files that are read.
    pub fn start() -> Self {
        in_use().commands += 1;
        Self(())
    }
}

impl Drop for InputGuard {
    fn drop(&mut self) {
        let mut in_use = in_use();
        in_use.commands -= 1;
        if in_use.commands == 0 {
            in_use.inputs.clear();
        }
    }
}

pub(super) fn note_input(path: &Path) {
    let mut in_use = in_use();
    if in_use.commands > 0 {
        in_use.inputs.push(path.to_owned());
    }
}

/// Has Ctrl-C and `kill` delete the temporary files before they end the process.
pub(super) fn remove_drafts_on_signals() {
    #[cfg(unix)]
    if let Ok(mut signals) = signal_hook::iterator::Signals::new([
        signal_hook::consts::SIGINT,
        signal_hook::consts::SIGTERM,
    ]) {
        std::thread::spawn(move || {
            for signal in signals.forever() {
                // Holding the lock to the end keeps other threads from starting a new one.
                let in_use = in_use();
                in_use.drafts.iter().for_each(|draft| _ = fs::remove_file(draft));
                _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    }
}

/// Checks that each path can be written, and is neither an input nor another output. Call it after
/// reading the inputs, and before any long work.
pub(super) fn check_outputs<'p>(
    paths: impl IntoIterator<Item = &'p PathBuf>,
) -> Result<(), Failure> {
    let mut earlier: Vec<(&Path, PathBuf)> = Vec::new();
    for path in paths {
        spare_inputs(path)?;
        if path.is_dir() {
            return Err(unwritable(path, &io::ErrorKind::IsADirectory.into()));
        }
        if path.exists() && !path.is_file() {
            // A device or a pipe can take any number of outputs.
            continue;
        }
        let target = destination(path).map_err(|cause| unwritable(path, &cause))?;
        let twin = earlier.iter().find(|(_, other)| *other == target || is_same_file(other, path));
        if let Some((other, _)) = twin {
            return Err(overwrites(path, &format!("the output `{}`", other.display())));
        }
        if !path.is_symlink() && is_same_file(path, Path::new("/dev/stdout")) {
            return Err(overwrites(path, "standard output"));
        }
        let tried = if path.is_symlink() && path.exists() {
            File::options().append(true).open(path).map(drop)
        } else {
            with_draft(&target, |_| Ok(()), |_| Ok(()))
        };
        tried.map_err(|cause| unwritable(path, &cause))?;
        earlier.push((path, target));
    }
    Ok(())
}

/// The absolute path of the file that writing to `path` would make or change.
fn destination(path: &Path) -> io::Result<PathBuf> {
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(std::path::absolute(path)?), follow);
    let end = chain.take(MAX_LINKS).last().unwrap_or_default();
    let (folder, name) = end.parent().zip(end.file_name()).ok_or(io::ErrorKind::NotFound)?;
    Ok(folder.canonicalize()?.join(name))
}

/// Only regular files are compared, since opening a pipe may block.
fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

fn spare_inputs(path: &Path) -> Result<(), Failure> {
    if !path.is_file() {
        return Ok(());
    }
    match in_use().inputs.iter().find(|input| is_same_file(input, path)) {
        Some(input) => Err(overwrites(path, &format!("the input `{}`", input.display()))),
        None => Ok(()),
    }
}

fn overwrites(path: &Path, what: &str) -> Failure {
    let message = format!("writing `{}` would overwrite {what}", path.display());
    Diagnostic::new(message).help("give this output another name").into()
}

/// Writes a file whole or not at all.
pub(super) fn write(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    spare_inputs(path)?;
    // Renaming over a device, a pipe or a link would replace it.
    let written = if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        File::create(path).and_then(|file| buffered(&file, fill))
    } else {
        with_draft(path, fill, |draft| Ok(draft.persist(path).map(drop)?))
    };
    unless(io::ErrorKind::BrokenPipe, written).map_err(|cause| unwritable(path, &cause))
}

/// Like [`write`], but keeps a file that is there, even one that another process has just made.
pub(super) fn write_new(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Failure> {
    let written = with_draft(path, fill, |draft| Ok(draft.persist_noclobber(path).map(drop)?));
    unless(io::ErrorKind::AlreadyExists, written).map_err(|cause| unwritable(path, &cause))
}

pub(super) fn make_folder(path: &Path) -> Result<(), Failure> {
    fs::create_dir_all(path).map_err(|cause| unwritable(path, &cause))
}

/// Fills a temporary file beside `path`, which is deleted unless `keep` renames it.
fn with_draft(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    keep: impl FnOnce(NamedTempFile) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new(""));
    let draft = tempfile::Builder::new().make_in(folder, |name| {
        let mut in_use = in_use();
        File::create_new(name).inspect(|_| in_use.drafts.push(name.to_owned()))
    })?;
    let name = draft.path().to_owned();
    let kept = buffered(draft.as_file(), fill).and_then(|()| keep(draft));
    in_use().drafts.retain(|other| *other != name);
    kept
}

pub(super) fn buffered(
    out: impl Write,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    fill(&mut out).and_then(|()| out.flush())
}

pub(super) fn unless(harmless: io::ErrorKind, result: io::Result<()>) -> io::Result<()> {
    result.or_else(|cause| if cause.kind() == harmless { Ok(()) } else { Err(cause) })
}

fn unwritable(path: &Path, cause: &io::Error) -> Failure {
    // The whole error would name the draft.
    let why = match cause.kind() {
        io::ErrorKind::NotFound => "its folder does not exist".to_owned(),
        io::ErrorKind::AlreadyExists => "a file of that name is in the way".to_owned(),
        io::ErrorKind::IsADirectory => "it is a folder".to_owned(),
        other => other.to_string(),
    };
    Failure::Other(Diagnostic::new(format!("cannot write `{}`: {why}", path.display())))
}
