//! A map worker's inner loop, and the cells of shared memory through which its parent takes tasks
//! back. `_map/local/claims.py` describes the cells.

use std::sync::atomic::{self, Ordering};
use std::time::Instant;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

/// The low bits of a claim or a limit count tasks, and the high bits number the chunk.
const COUNT_BITS: u32 = 32;

/// Orders this process's reads and writes of shared memory, which Python has no way to do.
#[pyfunction]
pub(crate) fn fence() {
    atomic::fence(Ordering::SeqCst);
}

/// The cells for the claim and its time, the cell of the chunk's limit, and its serial number.
#[derive(FromPyObject)]
pub(crate) struct Claims(PyBuffer<u64>, PyBuffer<u64>, u64);

impl Claims {
    /// Claims a task, and says whether it is still this worker's to run.
    fn take(&self, py: Python, task: usize, offset_s: f64) -> PyResult<bool> {
        let Self(written, read, serial) = self;
        let (claim, mut limit) = (serial << COUNT_BITS | (task as u64 + 1), [0]);
        written.copy_from_slice(py, &[claim, (offset_s * 1e9) as u64])?;
        fence();
        read.copy_to_slice(py, &mut limit)?;
        Ok(limit[0] >> COUNT_BITS == *serial && claim <= limit[0])
    }
}

/// Appends to `values` the results of the next `items`, until there are `stop` of them, the budget
/// is spent, or the rest are taken back. `spans` gets each task's seconds.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "a call for each chunk, from one place")]
pub(crate) fn run_tasks(
    function: &Bound<PyAny>,
    items: &Bound<PyList>,
    is_starred: bool,
    values: &Bound<PyList>,
    stop: usize,
    budget_s: f64,
    spans: Option<&Bound<PyList>>,
    claims: Option<Claims>,
) -> PyResult<()> {
    let (start, mut elapsed_s) = (Instant::now(), 0.0);
    for task in values.len()..stop {
        if let Some(claims) = &claims
            && !claims.take(function.py(), task, elapsed_s)?
        {
            break;
        }
        let item = items.get_item(task)?;
        let value = match is_starred {
            true => function.call1(item.cast::<PyTuple>()?),
            false => function.call1((item,)),
        };
        let began_s = std::mem::replace(&mut elapsed_s, start.elapsed().as_secs_f64());
        if let Some(spans) = spans {
            spans.append(elapsed_s - began_s)?;
        }
        values.append(value?)?;
        if elapsed_s > budget_s {
            break;
        }
    }
    Ok(())
}
