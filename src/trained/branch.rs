//! A model's networks, each cut after its first layer.
//!
//! That layer is a sum over columns, so one column's part can be changed, or weighed, without
//! going over the others again.

use burn::tensor::Tensor;

use super::body::Body;
use crate::backend::Backend;
use crate::error::Result;
use crate::function::{Batches, Function, Tracer, function};
use crate::matrix::Matrix;
use crate::model::{Network, Tensors};
use crate::shape::Shape;
use crate::vectorised::vectorised;
use crate::vectors::add_scaled;

/// Rows are padded to whole batches, so that one compiled shape serves any number of them.
const BATCH: usize = 64;

/// One network. A model's scores are the sum of its branches'.
pub(crate) struct Branch {
    share: f64,
    /// The first layer's: a row of units for each term.
    weights: Vec<f64>,
    bias: Vec<f64>,
    /// `None` for a single layer.
    deeper: Option<Deeper>,
}

/// The layers after the first.
struct Deeper {
    /// From the first layer's sums.
    scores: Function<'static, 1, Tensor<2>>,
}

impl Deeper {
    fn new(
        backend: &Backend,
        layers: impl Fn(&Tracer, Tensor<2>) -> Tensor<2> + Clone + Send + 'static,
    ) -> Self {
        Self { scores: function(backend, move |g, [sums]| layers(g, sums)) }
    }
}

/// `values`, in rows of so many `columns`, and then rows of zeros up to a whole batch.
fn padded(values: &[f64], columns: usize) -> Matrix {
    let rows = (values.len() / columns).next_multiple_of(BATCH);
    Matrix::build(Shape::new(rows, columns), |all: &mut [f32]| {
        all.iter_mut().zip(values).for_each(|(short, &value)| *short = value as f32);
    })
}

impl Branch {
    /// Those of `body`. They belong to one thread, and compile when they are first used.
    pub(crate) fn all(body: &Body, backend: &Backend) -> Vec<Self> {
        let precision = backend.precision();
        match body {
            Body::Perceptron { architecture, tensors } => {
                let deeper = (!architecture.is_single_layer()).then(|| {
                    let model = architecture.module(tensors, precision);
                    Deeper::new(backend, move |g, sums| g.module(&model).after_first_layer(sums))
                });
                vec![Self::new(1.0, tensors, deeper)]
            }
            Body::Ensemble(ensemble) => Vec::from_iter(ensemble.members.iter().map(|member| {
                let network = Network::shared(&member.tensors, precision);
                let deeper =
                    Deeper::new(backend, move |g, sums| g.module(&network).after_first_layer(sums));
                Self::new(member.share, &member.tensors, Some(deeper))
            })),
        }
    }

    fn new(share: f64, tensors: &Tensors, deeper: Option<Deeper>) -> Self {
        let first = &tensors.layers()[0];
        Self { share, weights: first.weights.to_vec(), bias: first.bias.to_vec(), deeper }
    }

    /// Of its first layer.
    pub(crate) fn units(&self) -> usize {
        self.bias.len()
    }

    #[inline(always)]
    fn weights_of(&self, term: usize) -> &[f64] {
        &self.weights[term * self.units()..][..self.units()]
    }

    /// The first layer's sums for rows of `terms`.
    pub(crate) fn sums(&self, terms: &[f64]) -> Vec<f64> {
        let rows = terms.chunks_exact(self.weights.len() / self.units());
        let mut all = self.bias.repeat(rows.len());
        for (sums, terms) in all.chunks_exact_mut(self.units()).zip(rows) {
            self.shift(sums, terms.iter().copied().enumerate());
        }
        all
    }

    /// Moves one row's `sums` as some of its terms change, each by so much.
    #[inline]
    pub(crate) fn shift(&self, sums: &mut [f64], changes: impl Iterator<Item = (usize, f64)>) {
        vectorised(
            #[inline(always)]
            || {
                for (term, change) in changes.filter(|&(_, change)| change != 0.0) {
                    add_scaled(sums, change, self.weights_of(term));
                }
            },
        );
    }

    /// Adds its part of the `scores` of rows whose first layer has these `sums`.
    pub(crate) fn add_scores(&mut self, sums: &[f64], scores: &mut [f64]) -> Result<()> {
        let units = self.units();
        match &mut self.deeper {
            Some(deeper) => {
                let own = deeper.scores.scan([&padded(sums, units)], Batches::of(BATCH))?;
                add_scaled(scores, self.share, &own.to_vec());
            }
            None => add_scaled(scores, self.share, sums),
        }
        Ok(())
    }
}
