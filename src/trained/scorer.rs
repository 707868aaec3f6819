//! An expert's forward pass, compiled once for each thread that needs it.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;

use super::expert::{Expert, LinearTest};
use super::parts::Parts;
use crate::backend::Backend;
use crate::common::Result;
use crate::function::{Batches, Function};
use crate::numeric::Matrix;

/// Rows are padded to whole batches, so that one compiled shape serves any number of them.
pub(super) const BATCH: usize = 64;

const SCORES_AT_ONCE: usize = 1 << 16;
const INPUTS_AT_ONCE: usize = 1 << 19;

/// From encoded rows to their scores.
pub(super) type Scorer = Function<'static, 1, Tensor<2>>;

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
        self.expert().ensemble.forward(&self.backend)
    }

    /// Calls `visit` with the scores of each of the first `rows` rows of padded `inputs`.
    pub(super) fn each_row(
        &self,
        inputs: &Matrix,
        rows: usize,
        visit: impl FnMut(usize, &[f64]) -> Result<()>,
    ) -> Result<()> {
        self.each_row_of_terms(&self.expert().ensemble.terms(inputs.clone()), rows, visit)
    }

    /// The scores of rows of dense `terms`.
    #[cfg(feature = "report")]
    pub(super) fn of_terms(&self, terms: &[f64]) -> Result<Vec<f64>> {
        let width = self.expert().typical.len();
        let mut scores = Vec::new();
        let shape = crate::common::Shape::new((terms.len() / width).next_multiple_of(BATCH), width);
        let x = Matrix::build(shape, |all: &mut [f64]| all[..terms.len()].copy_from_slice(terms));
        self.each_row_of_terms(&x, terms.len() / width, |_, z| {
            scores.extend(z);
            Ok(())
        })?;
        Ok(scores)
    }

    pub(super) fn each_row_of_terms(
        &self,
        x: &Matrix,
        rows: usize,
        mut visit: impl FnMut(usize, &[f64]) -> Result<()>,
    ) -> Result<()> {
        let outputs = self.parts.objective.answer.outputs();
        let padded = x.shape().rows;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut scorer = reused.unwrap_or_else(|| self.scorer());
        let part = SCORES_AT_ONCE.div_ceil(outputs).next_multiple_of(BATCH);
        let mut z = Vec::new();
        for first in (0..rows).step_by(part) {
            scorer
                .scan([x], Batches::of(BATCH).range(first..padded.min(first + part)))?
                .copy_into(&mut z);
            (first..rows).zip(z.chunks(outputs)).try_for_each(|(row, z)| visit(row, z))?;
        }
        idle().push(scorer);
        Ok(())
    }

    /// How many rows a block may have, for its inputs and its scores to stay small.
    pub(super) fn most_block_rows(&self) -> usize {
        let by_scores = SCORES_AT_ONCE / self.parts.objective.answer.outputs();
        let inputs = if self.expert().is_sparse() {
            self.expert().features.len()
        } else {
            self.expert().width()
        };
        (by_scores.min(INPUTS_AT_ONCE / self.expert().ensemble.row_size(inputs)) / BATCH).max(1)
            * BATCH
            - 1
    }
}
