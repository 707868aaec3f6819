//! An expert's forward pass, compiled once for each thread that needs it.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;

use super::ensemble::Ensemble;
use super::expert::{Expert, LinearTest};
use super::parts::Parts;
use crate::backend::Backend;
use crate::common::Result;
use crate::function::{Batches, Function};
use crate::numeric::{Matrix, add_scaled};

/// Rows are padded to whole batches, so that one compiled shape serves any number of them.
pub(super) const BATCH: usize = 64;

const SCORES_AT_ONCE: usize = 1 << 16;
const INPUTS_AT_ONCE: usize = 1 << 19;

/// From encoded rows to their scores, on one thread. Each of some paths has a function.
pub(crate) struct Scorer {
    functions: Vec<Function<'static, 1, Tensor<2>>>,
    /// One path's scores.
    own: Vec<f64>,
}

impl Scorer {
    pub(crate) fn new(paths: &[Ensemble], backend: &Backend) -> Self {
        Self {
            functions: paths.iter().map(|path| path.forward(backend)).collect(),
            own: Vec::new(),
        }
    }

    /// Replaces `scores` with those of one row, given its terms on each path.
    #[inline]
    pub(super) fn of_terms(
        &mut self,
        terms: impl Iterator<Item = Matrix>,
        scores: &mut Vec<f64>,
    ) -> Result<()> {
        for (place, (function, terms)) in self.functions.iter_mut().zip(terms).enumerate() {
            function.call([&terms])?.copy_into(if place == 0 {
                &mut *scores
            } else {
                &mut self.own
            });
            add_scaled(scores, 1.0, if place == 0 { &[] } else { &self.own });
        }
        Ok(())
    }

    /// Those of all rows of `inputs`, along the `paths` that it was made for.
    pub(crate) fn of_rows(&mut self, paths: &[Ensemble], inputs: &Matrix) -> Result<Vec<f64>> {
        let mut scores = Vec::new();
        for (function, path) in self.functions.iter_mut().zip(paths) {
            function
                .scan([&path.terms(inputs.clone())], Batches::of(BATCH))?
                .copy_into(&mut self.own);
            scores.resize(self.own.len(), 0.0);
            add_scaled(&mut scores, 1.0, &self.own);
        }
        Ok(scores)
    }
}

pub(super) struct Scorers {
    parts: Arc<Parts>,
    /// Of its expert, among the model's.
    place: usize,
    /// Those of that expert's scope.
    tests: Vec<LinearTest>,
    pub(super) backend: Backend,
    /// Those that no thread is using.
    idle: Mutex<Vec<Scorer>>,
}

impl Scorers {
    /// For each expert of checked `parts`.
    pub(super) fn all(parts: &Arc<Parts>, backend: &Backend) -> Arc<[Self]> {
        let of_expert = |(place, expert): (usize, &Expert)| Self {
            parts: parts.clone(),
            place,
            tests: expert.tests().unwrap_or_default(),
            backend: backend.clone().most_precise(),
            idle: Mutex::default(),
        };
        parts.experts.iter().enumerate().map(of_expert).collect()
    }

    fn expert(&self) -> &Expert {
        &self.parts.experts[self.place]
    }

    /// Whether a `row` of its expert's `inputs` is within that one's scope.
    #[inline]
    pub(super) fn covers(&self, inputs: &Matrix, row: usize) -> bool {
        self.tests.iter().all(|test| test.passes(inputs, row))
    }

    /// One for the caller to keep.
    pub(super) fn scorer(&self) -> Scorer {
        Scorer::new(&self.expert().paths, &self.backend)
    }

    /// Those of all rows of padded `inputs`.
    pub(super) fn scores(&self, inputs: &Matrix) -> Result<Vec<f64>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut scorer = reused.unwrap_or_else(|| self.scorer());
        let scores = scorer.of_rows(&self.expert().paths, inputs)?;
        idle().push(scorer);
        Ok(scores)
    }

    /// How many rows a block may have, for its inputs and its scores to stay small.
    pub(super) fn most_block_rows(&self) -> usize {
        let by_scores = SCORES_AT_ONCE / self.parts.objective.answer.outputs();
        let inputs = if self.expert().is_sparse() {
            self.expert().features.len()
        } else {
            self.expert().width()
        };
        (by_scores.min(INPUTS_AT_ONCE / self.expert().paths[0].row_size(inputs)) / BATCH).max(1)
            * BATCH
            - 1
    }
}
