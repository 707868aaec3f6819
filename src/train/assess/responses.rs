//! How a model's score moves as one feature is set, and the others are left as they are.

use std::ops::Range;

use crate::backend::Backend;
use crate::common::Result;
use crate::numeric::Matrix;
use crate::trained::{Ensemble, Scorer};

/// A feature's inputs, and the one of them that is not 0, with its value.
pub(super) struct InputChange {
    pub(super) inputs: Range<usize>,
    pub(super) entry: (usize, f64),
}

/// For each of `changes`, the mean of the single score that `paths` give about so many `rows` of the encoded `sample`.
pub(super) fn mean_scores(
    paths: &[Ensemble],
    sample: &Matrix,
    rows: usize,
    changes: &[InputChange],
) -> Result<Vec<f64>> {
    let rows = (0..sample.shape().rows).step_by(sample.shape().rows.div_ceil(rows));
    let count = rows.len();
    let changed = changes.iter().flat_map(|InputChange { inputs, entry }| {
        rows.clone().map(move |row| {
            sample
                .entries(row)
                .filter(|(input, value)| *value != 0.0 && !inputs.contains(input))
                .chain([*entry])
        })
    });
    let scores = Scorer::new(paths, &Backend::default())
        .of_rows(paths, &Matrix::sparse(sample.shape().columns, changed)?)?;
    Ok(scores.chunks_exact(count).map(|scores| scores.iter().sum::<f64>() / count as f64).collect())
}
