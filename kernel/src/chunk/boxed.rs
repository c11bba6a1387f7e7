//! A policy whose type is not known at compile time.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::forward::forward_hooks;
use super::{Policy, Worker};

/// Any policy behind a pointer, with its memory of the workers.
pub struct BoxedPolicy(Box<dyn Policy<Memory = ()>>);

impl BoxedPolicy {
    /// Boxes `policy`.
    pub fn new(policy: impl Policy + 'static) -> Self {
        Self(Box::new(WithMemory { policy, by_worker: Vec::new() }))
    }
}

impl fmt::Debug for BoxedPolicy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoxedPolicy").finish_non_exhaustive()
    }
}

macro_rules! unboxed {
    ($boxed:expr, $($first:ident, $($second:ident)+,)? |$policy:ident| $call:expr) => {{
        let BoxedPolicy($policy) = $boxed;
        $call
    }};
}

impl Policy for BoxedPolicy {
    type Memory = ();
    forward_hooks!(unboxed);
}

struct WithMemory<P: Policy> {
    policy: P,
    by_worker: Vec<P::Memory>,
}

impl<P: Policy> WithMemory<P> {
    fn view<'a>(&'a self, worker: &'a Worker) -> Option<(&'a Worker, &'a P::Memory)> {
        Some((worker, self.by_worker.get(worker.id.0 as usize)?))
    }
}

#[cold]
fn grow<M: Clone + Default>(memories: &mut Vec<M>, len: usize) {
    memories.resize(len, M::default());
}

macro_rules! with_memory {
    ($outer:expr, |$policy:ident| $call:expr) => {{
        let WithMemory { policy: $policy, .. } = $outer;
        $call
    }};
    ($outer:expr, $worker:ident, mut $memory:ident, |$policy:ident| $call:expr) => {{
        let (WithMemory { policy: $policy, by_worker }, ()) = ($outer, $memory);
        let index = $worker.id.0 as usize;
        if index >= by_worker.len() {
            grow(by_worker, index + 1);
        }
        let $memory = &mut by_worker[index];
        $call
    }};
    ($outer:expr, $a:ident, $b:ident, |$policy:ident| $call:expr) => {
        match (&$outer.policy, $outer.view($a.0), $outer.view($b.0)) {
            ($policy, Some($a), Some($b)) => $call,
            _ => Default::default(),
        }
    };
}

impl<P: Policy> Policy for WithMemory<P> {
    type Memory = ();
    forward_hooks!(with_memory);
}
