//! What each task takes and needs.

use alloc::vec::Vec;

use crate::control::backfill::Demands;
use crate::control::coordinator::NewTask;
use crate::control::{Planner, ProblemData};

#[derive(Debug, Clone)]
pub(crate) struct Tasks {
    work: Vec<f64>,
    /// Empty, or a row of run times for each task, in place of `work`.
    table: Vec<f64>,
    columns: usize,
    releases: Vec<f64>,
    users: Vec<Option<u32>>,
    /// Cores first, then the other kinds of resource.
    demands: Demands,
}

impl Tasks {
    pub(super) fn new(planner: &Planner) -> Self {
        let (data, count) = (planner.data(), planner.problem().tasks());
        let mut demands = Demands::new(1 + data.kinds);
        for task in 0..count {
            let cores = data.cores.get(task).map_or(1.0, |&cores| cores.into());
            demands.push(cores, &data.amounts[task * data.kinds..][..data.kinds]);
        }
        let (mut releases, mut users) = (data.releases.clone(), data.users.clone());
        releases.resize(count, 0.0);
        users.resize(count, None);
        let (work, table) = (data.work.clone(), data.table.clone());
        Self { work, table, columns: data.speeds.len(), releases, users, demands }
    }

    pub(super) fn describe(&self, data: &mut ProblemData) {
        (data.work, data.table) = (self.work.clone(), self.table.clone());
        (data.releases, data.kinds) = (self.releases.clone(), self.demands.kinds() - 1);
        for task in 0..self.releases.len() as u32 {
            data.cores.push(self.demands.of(task)[0] as u32);
            data.amounts.extend(&self.demands.of(task)[1..]);
        }
    }

    pub(crate) fn add(&mut self, task: &NewTask) {
        self.work.push(task.work);
        self.releases.push(task.release_s);
        self.users.push(task.user);
        self.demands.push(task.cores.into(), &task.amounts);
    }

    /// Makes room for `kinds` kinds of resource beside cores.
    pub(crate) fn widen(&mut self, kinds: usize) {
        self.demands.widen(1 + kinds);
    }

    pub(crate) fn has_table(&self) -> bool {
        !self.table.is_empty()
    }

    /// Its work, unless there is a table.
    pub(crate) fn work(&self, task: u32) -> Option<f64> {
        (!self.has_table()).then(|| self.work[task as usize])
    }

    /// Its run time on each processor. There must be a table.
    pub(crate) fn row(&self, task: u32) -> &[f64] {
        &self.table[task as usize * self.columns..][..self.columns]
    }

    pub(crate) fn release_s(&self, task: u32) -> f64 {
        self.releases[task as usize]
    }

    pub(crate) fn user(&self, task: u32) -> Option<u32> {
        self.users[task as usize]
    }

    pub(crate) fn demands(&self) -> &Demands {
        &self.demands
    }
}
