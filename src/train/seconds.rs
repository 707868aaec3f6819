//! Where the time of a `fit` went.

use std::time::Instant;

use serde::Serialize;

/// Seconds of wall-clock time. Folds run at once, so their shared time is divided between the
/// kinds of work in proportion to what the threads spent on each.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Seconds {
    /// Reading the table.
    pub read: f64,
    /// Inferring roles, splitting, scaling and encoding.
    pub prepare: f64,
    /// Tracing and compiling.
    pub compile: f64,
    /// Shuffling and every update step, apart from those of a refit.
    pub train: f64,
    /// Scoring between and after epochs.
    pub evaluate: f64,
    /// Training on all rows, after validation.
    pub refit: f64,
}

impl Seconds {
    /// All of it.
    pub fn total(&self) -> f64 {
        self.read + self.prepare + self.compile + self.train + self.evaluate + self.refit
    }

    fn work(&mut self) -> [&mut f64; 5] {
        [&mut self.prepare, &mut self.compile, &mut self.train, &mut self.evaluate, &mut self.refit]
    }

    pub(super) fn add(&mut self, mut other: Self) {
        self.work().into_iter().zip(other.work()).for_each(|(total, more)| *total += *more);
    }

    /// Adds jobs that ran side by side, and together took `wall` seconds.
    pub(super) fn add_parallel(&mut self, jobs: &mut [Self], wall: f64) {
        let busy: f64 = jobs.iter_mut().flat_map(Self::work).map(|seconds| *seconds).sum();
        for job in jobs {
            for (total, seconds) in self.work().into_iter().zip(job.work()) {
                *total += *seconds * wall / busy.max(f64::MIN_POSITIVE);
            }
        }
    }
}

/// Adds the time that `work` takes to `total`.
pub(super) fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    *total += start.elapsed().as_secs_f64();
    outcome
}
