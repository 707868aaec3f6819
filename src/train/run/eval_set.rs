//! The rows that a model is scored on after each epoch.

use super::record::Purpose;
use crate::data::Use;
use crate::numeric::{Moments, odd_stride};
use crate::score::Tally;
use crate::train::fold::{Feed, Fold, Sides};

/// With validation, a network's training curve is of about this many rows, or a quarter as many as that has.
const TRAINING_ROWS: usize = 128;

pub(crate) struct EvalSet<'a> {
    pub(crate) fold: &'a Fold<'a>,
    pub(crate) feed: &'a Feed,
    /// For each window, where its rows are.
    pub(super) places: Vec<Vec<u32>>,
    /// Rows that are scored in one step.
    pub(super) batch: usize,
    /// The numbers of its rows, if their scores are kept with an epoch's weights.
    pub(crate) kept_rows: Vec<usize>,
    /// A lower score counts as this one, as it will in a prediction.
    pub(super) floor: Option<f64>,
}

impl<'a> EvalSet<'a> {
    /// Every row, so that they can be read where they lie.
    pub(crate) fn all_rows(fold: &'a Fold<'a>, feed: &'a Feed) -> Self {
        // Sparse rows must be enough for threads to share.
        let batch = fold.dataset.rows().min(if fold.forms(1)[0].is_sparse { 1024 } else { 128 });
        Self {
            fold,
            feed,
            places: fold.places(|_| true),
            batch,
            kept_rows: Vec::new(),
            floor: None,
        }
    }

    /// The rows that are scored, and only some of the others. Their scores are kept, to be mixed.
    pub(crate) fn for_networks(fold: &'a Fold<'a>, feed: &'a Feed, purpose: Purpose) -> Self {
        let scores_training_rows = purpose == Purpose::Score && fold.number.is_none();
        let needs_all_rows = scores_training_rows || fold.config.stopping.watches_training();
        let wanted = TRAINING_ROWS.max(fold.rows(Use::Validation).count() / 4);
        let stride = if needs_all_rows { 1 } else { odd_stride(fold.training_rows / wanted) };
        let mut turns = (0..stride).cycle();
        let mut kept_rows = Vec::new();
        let places = fold.places(|row| {
            let side = fold.use_of(row);
            let is_taken =
                side == Use::Validation || side == Use::Training && turns.next() == Some(0);
            kept_rows.extend(is_taken.then_some(row));
            is_taken
        });
        Self { fold, feed, places, batch: 32, kept_rows, floor: fold.targets.floor() }
    }

    /// The kept scores of a model that answers 0.
    pub(crate) fn zero_scores(&self) -> Vec<f64> {
        vec![0.0; self.kept_rows.len() * self.fold.config.outputs()]
    }

    fn rows<'b>(&'b self, scores: &'b [f64]) -> impl Iterator<Item = (usize, &'b [f64])> {
        self.kept_rows.iter().copied().zip(scores.chunks_exact(self.fold.config.outputs()))
    }

    /// Those of kept `scores`.
    pub(crate) fn losses(&self, scores: &[f64]) -> Sides<Moments> {
        let Fold { targets, dataset, config, .. } = self.fold;
        let mut losses = Sides::<Moments>::default();
        for (row, z) in self.rows(scores) {
            let floored = self.floor.filter(|&floor| z[0] < floor);
            let z = if floored.is_some() { floored.as_slice() } else { z };
            let loss = config.objective.of_row(z, targets.scaled(dataset.answers.at(row)));
            losses.of_mut(self.fold.use_of(row)).add(loss, self.fold.weight(row));
        }
        losses
    }

    /// The outcomes of kept `scores`.
    pub(crate) fn tally(&self, scores: &[f64]) -> Tally {
        let mut tally = self.fold.config.tally();
        self.rows(scores).for_each(|(row, z)| self.fold.score(row, z, &mut tally));
        tally
    }
}
