//! What happened in one run: its epochs, its steps and the weights that it kept.

use std::sync::Arc;

use crate::common::Shape;
use crate::data::Feature;
use crate::model::{Activation, Layer, Objective};
use crate::numeric::{Matrix, Moments, Precision};
use crate::score::Tally;
use crate::train::fold::{FoldSummary, RowScores, Sides};
use crate::train::plan::{EpochLosses, Hyperparameters, TrainConfig};
use crate::train::seconds::Phase;
use crate::trained::Ensemble;

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its curves and scores are reported.
    Score,
    /// Only its weights matter, after this many epochs at most.
    Refit { epochs: usize },
}

impl Purpose {
    /// What its work in the `usual` phase counts as.
    pub(crate) fn phase(self, usual: Phase) -> Phase {
        if self == Self::Score { usual } else { Phase::Refit }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Epoch {
    pub(crate) number: usize,
    /// The sum of each row's loss just before its update.
    pub(crate) running_cost: f64,
    /// Of each row's measure after the epoch.
    pub(crate) losses: Sides<Moments>,
    /// Empty unless the config records them.
    pub(crate) weights: Vec<f64>,
}

impl Epoch {
    pub(crate) fn curve_point(&self, objective: Objective) -> EpochLosses {
        let Sides { training, validation } =
            self.losses.map(|losses| objective.curve_value(losses.mean()));
        let is_validated = self.losses.validation.weight > 0.0;
        EpochLosses { epoch: self.number, training, validation: is_validated.then_some(validation) }
    }
}

/// One update on one row.
pub(crate) struct StepRecord {
    pub(crate) epoch: usize,
    pub(crate) target: f64,
    pub(crate) loss: f64,
    pub(crate) scores: Vec<f64>,
    /// These two go through the parameters in order.
    pub(crate) gradients: Vec<f64>,
    pub(crate) weights: Vec<f64>,
}

/// A model's epochs.
#[derive(Clone, Default)]
pub(crate) struct History {
    /// From epoch 0, before training.
    pub(crate) epochs: Vec<Epoch>,
    /// The place among those of the one whose weights were kept.
    pub(crate) kept: usize,
    /// Whether the solver found that nothing was left to gain.
    pub(crate) has_converged: bool,
}

impl History {
    pub(crate) fn kept_epoch(&self) -> &Epoch {
        &self.epochs[self.kept]
    }
}

/// One candidate on one fold.
pub(crate) struct Run {
    pub(crate) fold: Arc<FoldSummary>,
    pub(crate) hyperparameters: Hyperparameters,
    pub(crate) history: History,
    /// Their scores add up.
    pub(crate) paths: Vec<Ensemble>,
    /// Of the validation rows or, without any, of the training rows.
    pub(crate) tally: Tally,
    /// Of the [sampled rows](crate::train::fold::FoldScoring::sampled_rows) in order, if it may be blended with another.
    pub(crate) scores: RowScores,
    pub(crate) steps: Vec<StepRecord>,
}

impl Run {
    /// One with no outcomes, whose model has these `paths`, and which is otherwise like this one.
    pub(crate) fn with_paths(&self, paths: Vec<Ensemble>, config: &TrainConfig) -> Self {
        Self {
            fold: self.fold.clone(),
            hyperparameters: self.hyperparameters,
            history: self.history.clone(),
            paths,
            tally: config.tally(),
            scores: RowScores::default(),
            steps: Vec::new(),
        }
    }

    /// Makes its model add the logarithm of any exposure to its score, which training was given as an offset.
    pub(crate) fn take_in_exposure(&mut self, position: usize, precision: Precision) {
        let features = &self.fold.features;
        let Some((exposure, _)) = Feature::find(features, position) else { return };
        let shape = Shape::new(features.iter().map(Feature::width).sum(), 1);
        let weights = Matrix::computed(shape, precision, |input, _| f64::from(input == exposure));
        let layer = Layer { weights, bias: Matrix::zeroed(Shape::new(1, 1), precision) };
        // The weights of an input that was always 0 are still as they started.
        self.paths.iter_mut().for_each(|path| {
            path.change_input_weights(|input, weight| if input == exposure { 0.0 } else { weight })
        });
        Ensemble::join(&mut self.paths, Ensemble::of_one(Activation::default(), vec![layer]));
    }

    /// Those of its first member.
    pub(crate) fn layers(&self) -> &[Layer] {
        &self.paths[0].members[0].layers
    }
}

/// The middle one of some runs' `epochs`.
pub(crate) fn median_epoch(epochs: impl Iterator<Item = usize>) -> usize {
    let mut epochs: Vec<usize> = epochs.collect();
    epochs.sort_unstable();
    epochs[epochs.len() / 2]
}
