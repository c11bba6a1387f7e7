//! What a WfFormat file says about the run that it came from.

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Recording {
    /// Absent if the file gives none, or 0, as generated files do.
    pub(crate) makespan_s: Option<f64>,
    /// Such as `Pegasus` or `Nextflow`.
    pub(crate) engine: Option<String>,
    pub(crate) machines: Vec<RecordedMachine>,
    /// By task.
    pub(crate) tasks: Vec<RecordedTask>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RecordedMachine {
    pub(crate) name: String,
    pub(crate) cores: Option<u32>,
    /// In bytes.
    pub(crate) memory: Option<f64>,
    /// The clock rate at one moment. Equal machines differ in it by a factor of two.
    pub(crate) speed_mhz: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct RecordedTask {
    /// The place in [`Recording::machines`] of the first machine that it names.
    pub(crate) machine: Option<u32>,
    /// Its `executedAt`, as written.
    pub(crate) started: Option<String>,
    /// 100 for each core that it kept busy.
    pub(crate) cpu_percent: Option<f64>,
}
