//! The file of tasks. Each line is `NAME SECONDS PARENT... : COMMAND`, with parents first.

use gridsched_kernel::dag::Edge;

#[derive(Default)]
pub(crate) struct Tasks {
    pub(crate) names: Vec<String>,
    pub(crate) commands: Vec<String>,
    /// Estimated run times.
    pub(crate) seconds: Vec<f64>,
    pub(crate) edges: Vec<Edge>,
}

impl Tasks {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let mut tasks = Self::default();
        for (number, line) in (1..).zip(text.lines().map(str::trim)) {
            if !line.is_empty() && !line.starts_with('#') {
                tasks.add(line).map_err(|error| format!("line {number}: {error}"))?;
            }
        }
        Ok(tasks)
    }

    fn add(&mut self, line: &str) -> Result<(), String> {
        let (head, command) = line.split_once(':').ok_or("a `:` must come before the command")?;
        let [name, seconds, parents @ ..] = &head.split_whitespace().collect::<Vec<_>>()[..] else {
            return Err("a name and a time in seconds must come first".into());
        };
        for parent in parents {
            let from = self.names.iter().position(|name| name == parent);
            let from = from.ok_or(format!("no earlier task is called `{parent}`"))?;
            self.edges.push(Edge { from: from as u32, to: self.names.len() as u32, bytes: 0.0 });
        }
        self.seconds.push(seconds.parse().map_err(|_| format!("`{seconds}` is not a number"))?);
        self.names.push((*name).to_owned());
        self.commands.push(command.to_owned());
        Ok(())
    }
}
