//! What has happened so far, kept so that a run which is killed can go on.
//!
//! Each record is a line `started NAME`, `failed NAME` or `finished NAME`. The tasks that NAME
//! found stand before its `finished`, each after a `+`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use gridsched_kernel::control::Coordinator;
use gridsched_kernel::control::coordinator::{History, Standing};

use crate::Result;
use crate::tasks::Tasks;

/// With no file, it keeps nothing.
#[derive(Default)]
pub(crate) struct Journal(Option<File>);

impl Journal {
    /// Opens or makes the journal, and tells the coordinator all that it holds.
    pub(crate) fn resume(
        path: &str,
        tasks: &mut Tasks,
        coordinator: &mut Coordinator,
    ) -> Result<Self> {
        let mut file = File::options().read(true).append(true).create(true).open(path)?;
        if file.try_lock().is_err() {
            println!("waiting for the commands of an earlier run to end");
            file.lock()?;
        }
        let mut text = String::new();
        file.read_to_string(&mut text)?;

        let (mut histories, mut whole) = (BTreeMap::new(), 0);
        let (mut found, mut read) = (String::new(), 0);
        for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            read += line.len();
            if let Some(task) = line.strip_prefix('+') {
                found += task;
                continue;
            }
            let unknown = || format!("{path} is no journal: it has the line {line:?}");
            let (event, name) = line.trim_end().split_once(' ').ok_or_else(unknown)?;
            let history =
                histories.entry(tasks.number(name)?).or_insert(History::new(Standing::Waiting, 0));
            match event {
                "started" => history.attempts += 1,
                "failed" => history.failures += 1,
                "finished" => history.standing = Standing::Finished { host: None },
                _ => return Err(unknown().into()),
            }
            tasks.add(&std::mem::take(&mut found), coordinator)?;
            whole = read;
        }
        // A kill may have cut the last record short.
        file.set_len(whole as u64)?;
        for (task, history) in histories {
            coordinator.restore(0.0, task, history)?;
        }
        Ok(Self(Some(file)))
    }

    pub(crate) fn note(&mut self, event: &str, name: &str, found: &str) -> Result<()> {
        let Some(file) = &mut self.0 else { return Ok(()) };
        let found: String = found.lines().flat_map(|line| ["+", line, "\n"]).collect();
        file.write_all(format!("{found}{event} {name}\n").as_bytes())?;
        Ok(file.sync_data()?)
    }

    /// The standard input for a command. It is at its end, and shares the journal's lock. So a
    /// later run starts no task while a command that has outlived this run is still at work.
    pub(crate) fn lease(&self) -> Result<Stdio> {
        Ok(self.0.as_ref().map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from))
    }
}
