//! Gives each row of a block to the expert that answers it.

use super::model::Model;
use super::scorer::BATCH;
use crate::common::Notice;
use crate::common::Result;
use crate::data::{Bound, Column, Encoder};
use crate::numeric::Matrix;

/// A block's rows, encoded.
pub(super) struct RoutedRows {
    /// For each expert up to the last that any row needs, the padded inputs of all rows.
    pub(super) inputs: Vec<Matrix>,
    /// Each row's expert.
    pub(super) experts: Vec<u8>,
}

impl RoutedRows {
    /// The places of the experts that answer any row, each with its inputs.
    pub(super) fn in_use(&self) -> impl Iterator<Item = (usize, &Matrix)> {
        self.inputs.iter().enumerate().filter(|&(place, _)| self.experts.contains(&(place as u8)))
    }

    /// For each row, what its own expert makes of it. `work` is given an expert's place and inputs, and answers for all rows.
    pub(super) fn gathered<T>(
        &self,
        work: impl Fn(usize, &Matrix) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for (place, inputs) in self.in_use() {
            let answers = work(place, inputs)?;
            if all.is_empty() {
                all = answers;
                continue;
            }
            let rows = all.iter_mut().zip(answers).zip(&self.experts);
            rows.filter(|&(_, &expert)| usize::from(expert) == place)
                .for_each(|((kept, answer), _)| *kept = answer);
        }
        Ok(all)
    }
}

/// One for each expert.
pub(super) struct Encoders(pub(super) Vec<Encoder>);

impl Encoders {
    /// Those of the first, which sees every row.
    pub(super) fn notices(&self, columns: &[Column]) -> Vec<Notice> {
        self.0[0].notices(columns)
    }
}

pub(super) const OVERFLOW: &str = "its values are too large for this model to give a finite answer";

impl Model {
    pub(super) fn encoders(&self) -> Encoders {
        Encoders(self.parts.experts.iter().map(|expert| Encoder::new(&expert.features)).collect())
    }

    pub(super) fn encode(&self, encoders: &Encoders, bound: Bound<'_>) -> Result<RoutedRows> {
        let mut routed = RoutedRows { inputs: Vec::new(), experts: vec![0; bound.block.rows] };
        for (place, (encoder, scorers)) in (0..).zip(encoders.0.iter().zip(&*self.scorers)) {
            if !routed.experts.contains(&place) {
                break;
            }
            let inputs = routed.inputs.push_mut(encoder.padded(bound, BATCH)?);
            for (row, expert) in routed.experts.iter_mut().enumerate() {
                *expert += u8::from(*expert == place && !scorers.covers(inputs, row));
            }
        }
        Ok(routed)
    }

    pub(super) fn is_finite(&self, z: &[f64]) -> bool {
        z.iter().all(|&z| z.is_finite() && self.parts.units.of_score(z).is_finite())
    }

    /// Calls `visit` with the place and the scores of each row of a block, in order.
    pub(super) fn each_row(
        &self,
        routed: &RoutedRows,
        bound: Bound<'_>,
        mut visit: impl FnMut(usize, &[f64]),
    ) -> Result<()> {
        let Bound { heading, block, .. } = bound;
        let outputs = self.parts.objective.answer.outputs();
        let mut scores = Vec::new();
        for (place, inputs) in routed.in_use() {
            let own = self.scorers[place].scores(inputs)?;
            if scores.is_empty() {
                scores = own;
                continue;
            }
            let rows = scores
                .chunks_exact_mut(outputs)
                .zip(own.chunks_exact(outputs))
                .zip(&routed.experts);
            rows.filter(|&(_, &expert)| usize::from(expert) == place)
                .for_each(|((kept, own), _)| kept.copy_from_slice(own));
        }
        for (row, z) in scores.chunks_exact(outputs).take(block.rows).enumerate() {
            if !self.is_finite(z) {
                return Err(heading.place().line(block.line(row)).error(OVERFLOW));
            }
            visit(row, z);
        }
        Ok(())
    }
}
