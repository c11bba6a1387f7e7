//! The time of a task, from the chunks that have ended lately.

use libm::sqrt;

/// Old samples fade only while the history holds more than this many tasks times their squared
/// coefficient of variation. That keeps the error of the mean near 1/8 when chunks get small.
const WINDOW: f64 = 64.0;
/// A chunk that is this many times longer or shorter than chance explains restarts the history.
/// Smaller changes are followed within a few chunks, as old samples fade.
pub(super) const SURPRISE: f64 = 2.0;

/// Tasks that are done, their time summed over slots, and how many start-ups that time includes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Sample {
    pub(super) tasks: f64,
    pub(super) seconds: f64,
    pub(super) startups: f64,
}

impl Sample {
    /// The seconds less start-ups. It stays positive even if the start-up cost is overestimated.
    pub(super) fn work_s(&self, startup_s: f64) -> f64 {
        (self.seconds - self.startups * startup_s).max(self.seconds / WINDOW)
    }

    /// The time of one task on one slot.
    pub(super) fn task_s(&self, startup_s: f64) -> f64 {
        self.work_s(startup_s) / self.tasks
    }
}

/// A sum of samples, in which old ones fade.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct History {
    pub(super) sum: Sample,
    /// The shorter time of a task in the last two samples, or 0 while there are fewer.
    pub(super) best_task_s: f64,
    last_task_s: f64,
}

impl History {
    /// Adds a sample. `noise` is the squared coefficient of variation of task times. Returns the
    /// sample's own estimate of `noise`, or `None` if the sample restarted the history.
    pub(super) fn add(&mut self, new: Sample, noise: f64, startup_s: f64) -> Option<f64> {
        let (old, task_s) = (self.sum, new.task_s(startup_s));
        let (mean_s, best_s) = (old.task_s(startup_s), self.best_task_s);
        self.best_task_s = task_s.min(core::mem::replace(&mut self.last_task_s, task_s));
        let surprise = SURPRISE * (1.0 + 4.0 * sqrt(noise / new.tasks));
        // Very short tasks are common, so a speed-up must show in two of the last three samples.
        let is_faster = best_s > 0.0 && task_s.max(best_s) * surprise < mean_s;
        if old.tasks == 0.0 || task_s > mean_s * surprise || is_faster {
            self.sum = new;
            return None;
        }
        let kept = (WINDOW * noise / old.tasks).clamp(0.5, 1.0);
        self.sum = Sample {
            tasks: kept * old.tasks + new.tasks,
            seconds: kept * old.seconds + new.seconds,
            startups: kept * old.startups + new.startups,
        };
        let error = (task_s - mean_s) / (mean_s * old.tasks + task_s * new.tasks);
        Some(error * error * old.tasks * new.tasks * (old.tasks + new.tasks))
    }
}
