//! What every part of training one expert shares.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::cancel::Cancel;
use super::dataset::Dataset;
use super::plan::Plan;
use super::seconds::Stopwatch;
use crate::common::Result;

pub(crate) struct FitContext<'a> {
    pub(crate) dataset: &'a Dataset<'a>,
    pub(crate) plan: &'a Plan,
    pub(crate) stopwatch: &'a Stopwatch,
    pub(crate) progress: &'a Progress<'a>,
}

/// Tells the caller how far training is, and stops it if the caller asks.
pub(crate) struct Progress<'a> {
    report: &'a (dyn Fn(f64) + Sync),
    cancel: &'a Cancel,
    total: usize,
    done: AtomicUsize,
}

impl<'a> Progress<'a> {
    /// For `total` rows of training.
    pub(crate) fn new(total: usize, report: &'a (dyn Fn(f64) + Sync), cancel: &'a Cancel) -> Self {
        Self { report, cancel, total, done: AtomicUsize::new(0) }
    }

    /// Counts `rows` more as done. It fails if the `fit` has been cancelled.
    pub(crate) fn advance(&self, rows: usize) -> Result<()> {
        let done = self.done.fetch_add(rows, Ordering::Relaxed) + rows;
        (self.report)((done as f64 / self.total as f64).min(1.0));
        self.cancel.check()
    }
}
