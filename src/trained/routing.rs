//! Gives each row of a block to the expert that answers it.

use super::forecasting::{BlockForecasts, Forecasting};
use super::model::Model;
use super::scorer::BATCH;
use crate::common::Notice;
use crate::common::Result;
use crate::data::{Bound, Encoder};
use crate::numeric::Matrix;

/// A block's rows, encoded.
pub(super) struct RoutedRows {
    /// For each expert up to the last that any row needs, the padded inputs of all rows.
    pub(super) inputs: Vec<Matrix>,
    /// Each row's expert.
    pub(super) experts: Vec<u8>,
    /// Where the model has series, whose forecasts overrule the experts.
    pub(super) forecasts: Option<BlockForecasts>,
}

impl RoutedRows {
    /// That of a `row`, if its series' past answers it.
    pub(super) fn forecast(&self, row: usize) -> Option<f64> {
        self.forecasts.as_ref()?.rows[row]?.value
    }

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

/// What it takes to read the rows of one file.
pub(super) struct Encoders {
    pub(super) by_expert: Vec<Encoder>,
    forecasting: Option<Forecasting>,
}

impl Encoders {
    /// What was odd in the rows. The first expert's encoder has seen them all.
    pub(super) fn notices(&self, model: &Model) -> Vec<Notice> {
        let Some((forecasting, forecaster)) =
            self.forecasting.as_ref().zip(model.parts.forecaster.as_deref())
        else {
            return self.by_expert[0].notices(model.columns());
        };
        // The forecaster knows better which dates and series are odd.
        let is_other = |position: usize| !forecaster.panel.positions().any(|own| own == position);
        [self.by_expert[0].notices_of(model.columns(), is_other), forecasting.notices(forecaster)]
            .concat()
    }

    /// Starts its counts afresh.
    pub(super) fn forget(&mut self) {
        self.by_expert.iter_mut().for_each(Encoder::forget);
        self.forecasting.iter_mut().for_each(|forecasting| forecasting.counts = Default::default());
    }
}

pub(super) const OVERFLOW: &str = "its values are too large for this model to give a finite answer";

impl Model {
    pub(super) fn encoders(&self) -> Encoders {
        Encoders {
            by_expert: self
                .parts
                .experts
                .iter()
                .map(|expert| Encoder::new(&expert.features))
                .collect(),
            forecasting: self.parts.forecaster.as_deref().map(Forecasting::new),
        }
    }

    pub(super) fn encode(&self, encoders: &Encoders, bound: Bound<'_>) -> Result<RoutedRows> {
        let mut routed =
            RoutedRows { inputs: Vec::new(), experts: vec![0; bound.block.rows], forecasts: None };
        for (place, (encoder, scorers)) in (0..).zip(encoders.by_expert.iter().zip(&*self.scorers))
        {
            if !routed.experts.contains(&place) {
                break;
            }
            let inputs = routed.inputs.push_mut(encoder.padded(bound, BATCH)?);
            for (row, expert) in routed.experts.iter_mut().enumerate() {
                *expert += u8::from(*expert == place && !scorers.covers(inputs, row));
            }
        }
        if let Some((forecasting, forecaster)) =
            encoders.forecasting.as_ref().zip(self.parts.forecaster.as_deref())
        {
            routed.forecasts = Some(forecasting.of_block(
                &self.parts,
                forecaster,
                bound,
                &self.scorers[0].backend,
            )?);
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
        for (row, z) in scores.iter_mut().enumerate().take(block.rows) {
            if let Some(forecast) = routed.forecast(row) {
                *z = self.parts.units.target(forecast);
            }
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
