//! Controllers, which live on the heap behind a pointer.

use crate::memory::{item, output};
use crate::status::{GsStatus, Result, status};

/// Checks the output pointer `handle`, then moves what `make` returns to the heap.
pub(crate) unsafe fn create<T>(handle: *mut *mut T, make: impl FnOnce() -> Result<T>) -> GsStatus {
    status(|| {
        // SAFETY: by the contract.
        let handle = unsafe { output(handle) }?;
        handle.write(Box::into_raw(Box::new(make()?)));
        Ok(())
    })
}

pub(crate) unsafe fn with<T>(handle: *mut T, call: impl FnOnce(&mut T) -> Result<()>) -> GsStatus {
    // SAFETY: `item` refuses NULL, and by the contract `create` gave the pointer.
    status(|| unsafe { item(handle).map(drop).and_then(|()| call(&mut *handle)) })
}

pub(crate) unsafe fn free<T>(handle: *mut T) {
    if !handle.is_null() {
        // SAFETY: by the contract `create` gave the pointer, and it is not used again.
        drop(unsafe { Box::from_raw(handle) });
    }
}
