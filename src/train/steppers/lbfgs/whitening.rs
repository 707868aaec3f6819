//! Undoes the correlation between inputs, which is what makes descent slow on spectra and the like.

use burn::tensor::{Device, Tensor};

use crate::backend::{dtype, to_data};
use crate::common::Result;
use crate::numeric::{Matrix, Precision, add_scaled, dot};
use crate::train::fold::{Fold, Sample};

/// Past this many inputs, factoring their products would cost more than it saves.
const MOST_INPUTS: usize = 1024;

/// Keeps inputs that repeat one another, as categories and the bias do, from dividing by 0.
const JITTER: f64 = 1e-6;

/// The mean products of a fold's inputs, with a last input of 1 for the bias.
pub(crate) struct GramMatrix {
    /// Each input with those before it. Empty if there are too many.
    below: Vec<Vec<f64>>,
    squares: Vec<f64>,
}

impl GramMatrix {
    pub(crate) fn of(fold: &Fold<'_>) -> Result<Self> {
        let squares = fold
            .features
            .iter()
            .flat_map(|feature| feature.inputs(""))
            .map(|input| input.mean_square)
            .chain([1.0]);
        let mut squares = squares.collect::<Vec<f64>>();
        for (square, scale) in squares.iter_mut().zip(fold.scales.as_deref().unwrap_or_default()) {
            *square *= scale * scale;
        }
        let width = fold.width();
        if width > MOST_INPUTS || fold.dataset.schema.is_sparse() {
            return Ok(Self { below: Vec::new(), squares });
        }
        let sample = Sample::of(fold, (4 * width).max(1000))?.x;
        let rows = sample.shape().rows;
        let input =
            |row, column| if column < width { sample.at(row * width + column) } else { 1.0 };
        let x = to_data(&Matrix::from_fn(rows, width + 1, input));
        let x = Tensor::<2>::from_data(x, (&Device::flex(), dtype(Precision::F64)));
        let means: Vec<f64> =
            (x.clone().transpose().matmul(x) / rows as f64).into_data().iter().collect();
        let mut below = Vec::new();
        for (input, row) in means.chunks(width + 1).enumerate() {
            // A sample that lacks the rows of a rare flag would invite a step far too long in it.
            if row[input] > squares[input] / 4.0 {
                squares[input] = row[input];
            }
            below.push(row[..input].to_vec());
        }
        Ok(Self { below, squares })
    }

    pub(crate) fn without_correlation(&self) -> Self {
        Self { below: Vec::new(), squares: self.squares.clone() }
    }

    /// For a loss whose curvature is about `curvature` times these products, plus the penalty `l2`.
    pub(super) fn whitening(&self, curvature: f64, l2: f64) -> Whitening {
        let mut below = Vec::<Vec<f64>>::new();
        let mut diagonal = Vec::<f64>::new();
        for (input, square) in self.squares.iter().enumerate() {
            let mut row = Vec::with_capacity(self.below.get(input).map_or(0, Vec::len));
            for (other, product) in self.below.get(input).into_iter().flatten().enumerate() {
                row.push((curvature * product - dot(&row, &below[other])) / diagonal[other]);
            }
            let penalty = if input + 1 < self.squares.len() { l2 } else { 0.0 };
            diagonal
                .push(((curvature * square - dot(&row, &row) + penalty).max(0.0) + JITTER).sqrt());
            below.push(row);
        }
        Whitening { below, diagonal }
    }
}

/// The Cholesky factor of a guess at the loss's curvature.
pub(super) struct Whitening {
    below: Vec<Vec<f64>>,
    diagonal: Vec<f64>,
}

impl Whitening {
    /// Divides a gradient, laid out one output after another, by the curvature.
    pub(super) fn apply(&self, gradient: &mut [f64]) {
        let rows = || self.below.iter().zip(&self.diagonal).enumerate();
        for values in gradient.chunks_exact_mut(self.diagonal.len()) {
            for (input, (row, diagonal)) in rows() {
                values[input] = (values[input] - dot(row, &values[..row.len()])) / diagonal;
            }
            for (input, (row, diagonal)) in rows().rev() {
                values[input] /= diagonal;
                let solved = values[input];
                add_scaled(values, -solved, row);
            }
        }
    }
}
