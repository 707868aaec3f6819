//! The rows that a model is scored on after each epoch.

use super::record::Purpose;
use crate::train::fold::{Feed, Fold, RowScores};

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
        let is_taken = fold.scoring().sampled_rows(needs_all_rows);
        let mut kept_rows = Vec::new();
        let places = fold.places(|row| {
            kept_rows.extend(is_taken[row].then_some(row));
            is_taken[row]
        });
        Self { fold, feed, places, batch: 32, kept_rows, floor: fold.targets.floor() }
    }

    /// The scores of a model that answers 0.
    pub(crate) fn untrained_scores(&self) -> RowScores {
        let mut values = Vec::from_iter(
            self.kept_rows.iter().flat_map(|&row| self.fold.dataset.offsets_of(row)).copied(),
        );
        values.resize(self.kept_rows.len() * self.fold.config.outputs(), 0.0);
        RowScores { rows: self.kept_rows.clone(), values }
    }
}
