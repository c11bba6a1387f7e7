//! Deadline scheduling and the data grid, against their slides, queueing theory and hand
//! calculations.

mod charts;
mod datagrid;
mod datagrid_kernel;
mod deadline;
mod deadline_kernel;
mod forecast;
mod own;
