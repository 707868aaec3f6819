//! How much each row counts.

use crate::common::Result;
use crate::data::table::{Convention, Table};
use crate::numeric::Matrix;
use std::sync::Arc;

/// A weight for each row, with a mean of 1 over the rows that count. Empty if all count alike.
#[derive(Clone, Default)]
pub(crate) struct Weights(Arc<[f64]>);

impl Weights {
    /// Those in `column` of `table`. A row that weighs 0 loses its place in `answers`.
    pub(super) fn read(table: &Table, column: usize, answers: &mut Matrix) -> Result<Self> {
        let mut weights = Vec::with_capacity(table.rows());
        for (first, block) in table.numbered_blocks() {
            for (row, weight) in
                block.values(column, &Convention::default()).into_iter().enumerate()
            {
                let is_labelled = !answers.at(first + row).is_nan();
                if is_labelled && (weight.is_nan() || weight < 0.0) {
                    let place = table.heading.at(block, row, column);
                    return Err(place.error("a weight must be a number, 0 or more"));
                }
                weights.push(if is_labelled { weight } else { 0.0 });
            }
        }
        let count = weights.iter().filter(|&&weight| weight > 0.0).count();
        if count == 0 {
            let place = table.heading.place().column(&table.heading.names[column]);
            return Err(place.error("every weight is zero, so no row counts"));
        }
        let answer = |row: usize, _| if weights[row] > 0.0 { answers.at(row) } else { f64::NAN };
        *answers = Matrix::computed(answers.shape(), answers.precision(), answer);
        let mean = weights.iter().sum::<f64>() / count as f64;
        weights.iter_mut().for_each(|weight| *weight /= mean);
        let are_alike = weights.iter().all(|&weight| weight == 0.0 || (weight - 1.0).abs() < 1e-9);
        Ok(if are_alike { Self::default() } else { Self(weights.into()) })
    }

    pub(crate) fn are_alike(&self) -> bool {
        self.0.is_empty()
    }

    /// That of `row`, unless all are alike.
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Option<f64> {
        self.0.get(row).copied()
    }

    #[inline]
    pub(crate) fn of(&self, row: usize) -> f64 {
        self.get(row).unwrap_or(1.0)
    }

    /// Those of so many `rows`, and then those of so many `more` that are `below` them.
    pub(crate) fn stacked(&self, rows: usize, below: &Self, more: usize) -> Self {
        if self.are_alike() && below.are_alike() {
            return Self::default();
        }
        Self((0..rows).map(|row| self.of(row)).chain((0..more).map(|row| below.of(row))).collect())
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        Self(rows.iter().filter_map(|&row| self.get(row)).collect())
    }
}
