//! The script that runs a sweep as a Slurm job array.

use std::ffi::OsString;
use std::path::Path;

use super::{Arguments, Hear, Notice};
use crate::Diagnostic;
use crate::cli::{Failure, io};

pub(super) const SCRIPT: &str = "job.sbatch";
/// Slurm's default `MaxArraySize`.
const MAX_ARRAY_SIZE: u32 = 1001;

/// As many shards as were asked for, unless some would be empty or Slurm would refuse them.
pub(super) fn array_size(asked: u32, points: usize, hear: Hear) -> u32 {
    let size = asked.min(MAX_ARRAY_SIZE).min(points as u32);
    if size < asked {
        let why =
            if size == points as u32 { "one for each point" } else { "Slurm's default limit" };
        hear(Notice::Warning(format!("the array has {size} tasks, {why}, and not {asked}")));
    }
    size
}

/// The directive that puts the tasks' logs in `folder`, if `sbatch` can be told that name.
fn log_directive(folder: &Path) -> Option<String> {
    let is_special = |c: char| c.is_control() || ['"', '\\'].contains(&c);
    let folder = std::path::absolute(folder).ok()?;
    let folder = folder.to_str().filter(|name| !name.contains(is_special))?;
    Some(format!("#SBATCH --output=\"{}/slurm-%A_%a.out\"\n", folder.replace('%', "%%")))
}

/// Writes the script, and returns its path as a word for the shell.
pub(super) fn write_script(
    arguments: &Arguments,
    shards: u32,
    program: Option<&[OsString]>,
    hear: Hear,
) -> Result<String, Failure> {
    let lost =
        |cause| Failure::Other(Diagnostic::new(format!("cannot find this program: {cause}")));
    let here = word("", &std::env::current_dir().map_err(lost)?)?;
    let program = match program {
        Some(words) => words.to_vec(),
        None => vec![std::env::current_exe().map_err(lost)?.into()],
    };
    let program: Result<Vec<_>, _> = program.iter().map(|it| word("", Path::new(it))).collect();
    let mut command = vec![program?.join(" ") + " sweep"];
    for (flag, values) in [("--set=", &arguments.set), ("--vary=", &arguments.vary)] {
        for value in values {
            command.push(word(flag, Path::new(value))?);
        }
    }
    command.push(word("--out=", &arguments.out)?);
    command.push(format!("--shard \"$SLURM_ARRAY_TASK_ID/{shards}\""));
    command.push(format!("-- {}", word("", &arguments.scenario)?));
    let logs = log_directive(&arguments.out).unwrap_or_else(|| {
        let warning = "Slurm cannot take this folder's name, so logs go where you call sbatch";
        hear(Notice::Warning(warning.to_owned()));
        String::new()
    });
    let script = format!(
        "#!/bin/sh\n\
         #SBATCH --job-name=gridsched\n\
         #SBATCH --array=0-{last}\n\
         {logs}\
         # Give sbatch what your site needs besides, such as --time, --partition or --cpus-per-task.\n\
         # A task that is killed or requeued resumes. The last one to finish merges the results.\n\
         cd {here} || exit 1\n\
         export RAYON_NUM_THREADS=\"${{SLURM_CPUS_ON_NODE:-1}}\"\n\
         exec {command}\n",
        last = shards - 1,
        command = command.join(" \\\n    "),
    );
    let path = arguments.out.join(SCRIPT);
    io::write(&path, |out| out.write_all(script.as_bytes()))?;
    Ok(word("", &path)?)
}

/// Quotes a flag and its value, so that the shell takes them as they are.
pub(super) fn word(flag: &str, value: &Path) -> Result<String, Diagnostic> {
    let text = value.to_str().map(|value| format!("{flag}{value}"));
    text.and_then(|text| Some(shlex::try_quote(&text).ok()?.into_owned())).ok_or_else(|| {
        Diagnostic::new(format!("`{}` cannot be written in a script", value.display()))
            .help("use names that are valid UTF-8")
    })
}
