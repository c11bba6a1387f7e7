//! Forwards all hooks of [`Policy`](super::Policy), for types that wrap another policy.

/// Implements every hook through the macro `$inner`, which calls the inner policy. `$inner` has
/// three forms: with no worker memory, with one worker's (mutable), and with two workers'
/// (read-only).
macro_rules! forward_hooks {
    ($inner:ident) => {
        forward_hooks!($inner, super::Job, super::Worker, super::Lease);
    };
    ($inner:ident, $job:ty, $worker:ty, $lease:ty) => {
        fn needs(&self) -> super::Needs {
            $inner!(self, |p| p.needs())
        }

        fn started(&mut self, job: &$job) {
            $inner!(self, |p| p.started(job))
        }

        forward_hooks! { $inner, worker, memory:
            decide(job: &$job, worker: &$worker;) -> super::Decision;
            joined(worker: &$worker;) -> ();
            left(worker: &$worker;) -> ();
            granted(job: &$job, worker: &$worker; lease: &$lease) -> Option<f64>;
            ended(job: &$job, worker: &$worker; lease: &$lease, outcome: super::Outcome) -> ();
            review(job: &$job, worker: &$worker; lease: &$lease) -> super::Verdict;
        }

        fn copy_gain(
            &self,
            job: &$job,
            idle: (&$worker, &Self::Memory),
            holder: (&$worker, &Self::Memory),
            lease: &$lease,
        ) -> f64 {
            $inner!(self, idle, holder, |p| p.copy_gain(job, idle, holder, lease))
        }

        fn outlook(
            &self,
            job: &$job,
            worker: &$worker,
            memory: &Self::Memory,
        ) -> Option<super::Outlook> {
            let (own, _same) = ((worker, memory), (worker, memory));
            $inner!(self, own, _same, |p| p.outlook(job, own.0, own.1))
        }
    };
    ($inner:ident, $worker:ident, $memory:ident: $(
        $hook:ident($($before:ident: $b:ty),*; $($after:ident: $a:ty),*) -> $output:ty;
    )*) => {$(
        #[inline]
        fn $hook(&mut self, $($before: $b,)* $memory: &mut Self::Memory, $($after: $a),*) -> $output {
            $inner!(self, $worker, mut $memory, |p| p.$hook($($before,)* $memory, $($after),*))
        }
    )*};
}

pub(super) use forward_hooks;
