//! The tasks, as lines of text.
//!
//! `NAME SECONDS PARENT... : COMMAND` is a task, and comes after its parents. `NAME < PARENT...`
//! gives more parents to a task that has not started.

use std::collections::HashMap;

use gridsched_kernel::control::Coordinator;
use gridsched_kernel::control::coordinator::NewTask;
use gridsched_kernel::dag::Edge;

use crate::Result;

#[derive(Default)]
pub(crate) struct Tasks {
    pub(crate) names: Vec<String>,
    pub(crate) commands: Vec<String>,
    numbers: HashMap<String, u32>,
}

impl Tasks {
    pub(crate) fn number(&self, name: &str) -> Result<u32> {
        Ok(*self.numbers.get(name).ok_or(format!("no earlier task is called `{name}`"))?)
    }

    /// Gives the coordinator all that `text` holds.
    pub(crate) fn add(&mut self, text: &str, coordinator: &mut Coordinator) -> Result<()> {
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                self.add_line(line, coordinator).map_err(|it| format!("line {number}: {it}"))?;
            }
        }
        Ok(())
    }

    fn add_line(&mut self, line: &str, coordinator: &mut Coordinator) -> Result<()> {
        let (head, command) = line.split_once(':').unzip();
        let words: Vec<_> = head.unwrap_or(line).split_whitespace().collect();
        let [name, seconds, parents @ ..] = &words[..] else {
            return Err("a name and a time in seconds must come first".into());
        };
        let parents = parents.iter().map(|it| self.number(it)).collect::<Result<Vec<_>>>()?;
        if *seconds == "<" {
            for from in parents {
                coordinator.add_edge(Edge { from, to: self.number(name)?, bytes: 0.0 })?;
            }
            return Ok(());
        }
        let command = command.ok_or("a `:` must come before the command")?;
        let seconds = seconds.parse().map_err(|_| format!("`{seconds}` is not a number"))?;
        if self.numbers.contains_key(*name) {
            return Err(format!("two tasks are called `{name}`").into());
        }
        let task = coordinator.add_task(&NewTask::new(seconds).after(parents))?;
        self.numbers.insert((*name).to_owned(), task);
        self.names.push((*name).to_owned());
        self.commands.push(command.to_owned());
        Ok(())
    }
}
