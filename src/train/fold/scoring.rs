//! Turns the scores of a fold's rows into their losses and outcomes.

use super::sides::Sides;
use super::targets::Targets;
use crate::data::Use;
use crate::numeric::{Moments, odd_stride};
use crate::score::Tally;
use crate::train::context::FitContext;
use crate::train::plan::TrainConfig;

/// With validation, a network's training curve is of about this many rows, or a quarter as many as that has.
const TRAINING_ROWS: usize = 128;

/// The scores of some rows, with their offsets.
#[derive(Clone, Default)]
pub(crate) struct RowScores {
    pub(crate) rows: Vec<usize>,
    /// Row by row.
    pub(crate) values: Vec<f64>,
}

impl RowScores {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.rows
            .iter()
            .copied()
            .zip(self.values.chunks_exact((self.values.len() / self.rows.len().max(1)).max(1)))
    }

    /// The same, in the order of the rows' numbers.
    pub(crate) fn sorted(self) -> Self {
        if self.rows.is_sorted() {
            return self;
        }
        let mut all = Vec::from_iter(self.iter());
        all.sort_unstable_by_key(|&(row, _)| row);
        Self {
            rows: all.iter().map(|&(row, _)| row).collect(),
            values: all.iter().flat_map(|&(_, z)| z).copied().collect(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct FoldScoring<'a> {
    pub(crate) context: &'a FitContext<'a>,
    pub(crate) config: &'a TrainConfig,
    pub(crate) number: Option<usize>,
    pub(crate) targets: &'a Targets,
}

impl FoldScoring<'_> {
    #[inline]
    fn use_of(self, row: usize) -> Use {
        self.context.plan.partition.folds.use_of(row, self.number)
    }

    /// For each row, whether it is validated on, or is one of a few training rows that stand for the rest.
    pub(crate) fn sampled_rows(self, needs_all: bool) -> Vec<bool> {
        let rows = |side| self.context.plan.partition.folds.rows(self.number, side);
        let wanted = TRAINING_ROWS.max(rows(Use::Validation).count() / 4);
        let stride = if needs_all { 1 } else { odd_stride(rows(Use::Training).count() / wanted) };
        let mut is_taken = vec![false; self.context.dataset.rows()];
        rows(Use::Training)
            .step_by(stride)
            .chain(rows(Use::Validation))
            .for_each(|row| is_taken[row] = true);
        is_taken
    }

    /// Adds the outcome of a `row` whose scores are `z`, if it is a validation row or there are none.
    #[inline]
    pub(crate) fn add(self, row: usize, z: &[f64], tally: &mut Tally) {
        if self.use_of(row) != if self.number.is_some() { Use::Validation } else { Use::Training } {
            return;
        }
        let FitContext { dataset, plan, .. } = self.context;
        tally.add(z, self.targets.units, dataset.answers.at(row), dataset.weights.get(row));
        tally.rows.push(row as u32);
        tally.clusters.extend(plan.partition.clusters.get(row));
        tally.exposures.extend(dataset.exposures.get(row));
    }

    pub(crate) fn tally(self, scores: &RowScores) -> Tally {
        let mut tally = self.config.tally();
        scores.iter().for_each(|(row, z)| self.add(row, z, &mut tally));
        tally
    }

    /// A score below the floor counts as that, as it will in a prediction.
    pub(crate) fn losses(self, scores: &RowScores) -> Sides<Moments> {
        let dataset = self.context.dataset;
        let floor = self.targets.floor();
        let mut losses = Sides::<Moments>::default();
        for (row, z) in scores.iter() {
            let floored = floor.filter(|&floor| z[0] < floor);
            let z = if floored.is_some() { floored.as_slice() } else { z };
            let answer = dataset.answers.at(row);
            let loss = self.config.objective.of_row(z, self.targets.scaled(answer));
            losses
                .of_mut(self.use_of(row))
                .add(loss, self.targets.class_weight(answer) * dataset.weights.of(row));
        }
        losses
    }
}
