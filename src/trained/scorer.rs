//! A model's forward pass, compiled once for each thread that needs it.

use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;

use super::parts::Parts;
use crate::backend::Backend;
use crate::error::Result;
use crate::function::{Batches, Function, function};
use crate::matrix::Matrix;
use crate::shape::Shape;

/// Rows are padded to whole batches, so that one compiled shape serves any number of them.
const BATCH: usize = 64;

/// From encoded rows to their scores.
pub(super) type Scorer = Function<'static, 1, Tensor<2>>;

#[derive(Clone)]
pub(super) struct Scorers {
    parts: Arc<Parts>,
    backend: Backend,
    /// Those that no thread is using.
    idle: Arc<Mutex<Vec<Scorer>>>,
}

impl Scorers {
    pub(super) fn new(parts: Arc<Parts>, backend: &Backend) -> Self {
        Self { parts, backend: backend.clone().most_precise(), idle: Arc::default() }
    }

    /// One for the caller to keep.
    pub(super) fn scorer(&self) -> Scorer {
        let model = self.parts.architecture.module(&self.parts.tensors, self.backend.precision());
        function(&self.backend, move |g, [x]| g.module(&model).forward(x))
    }

    /// The scores of `rows` rows, which `encode` writes into zeros.
    pub(super) fn scores(
        &self,
        rows: usize,
        encode: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let width = self.parts.width();
        let shape = Shape::new(rows.max(1).next_multiple_of(BATCH), width);
        let x = Matrix::try_build(shape, |inputs: &mut [f64]| encode(&mut inputs[..rows * width]))?;
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut scorer = reused.unwrap_or_else(|| self.scorer());
        let mut z = scorer.scan([&x], Batches::of(BATCH))?.to_vec();
        idle().push(scorer);
        z.truncate(rows * self.parts.objective.answer.outputs());
        Ok(z)
    }
}
