//! How well a model did on some rows.

use serde::{Deserialize, Serialize};

/// A model's scores on some rows.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Scores {
    /// Of a classifier.
    Classes(ClassScores),
    /// Of a regression.
    Numbers(NumberScores),
}

/// A classifier's scores. Where rows have weights, those count in every share. They count in the confusion
/// matrix, the cuts and the bins too, scaled to a mean of 1 and rounded.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// How many rows were scored.
    pub rows: usize,
    /// The share of them that were right.
    pub accuracy: f64,
    /// Wilson's 95% interval for the accuracy.
    pub accuracy_interval: [f64; 2],
    /// The mean recall of the classes that occur.
    pub balanced_accuracy: f64,
    /// The mean of -log of the true class's probability, where the loss gives probabilities.
    pub log_loss: Option<f64>,
    /// The accuracy of always guessing the commonest class.
    pub baseline: f64,
    /// For two classes: the chance that a positive row scores above a negative one.
    pub roc_auc: Option<f64>,
    /// For two classes: the precision among the rows that score at least as high as a positive
    /// one, on average. Guessing gives the positives' share.
    pub average_precision: Option<f64>,
    /// For two classes with probabilities: that from which the positive is predicted.
    pub threshold: Option<f64>,
    /// What that and other thresholds would catch and cost, from the lowest up.
    pub thresholds: Vec<Cut>,
    /// How often rows of each probability were positive, from the lowest up.
    pub calibration: Vec<CalibrationBin>,
    /// In the order of the model's classes.
    pub per_class: Vec<ClassScore>,
    /// Rows counted by actual class, then by predicted class.
    pub confusion: Vec<Vec<usize>>,
    /// False and true positive rates.
    #[serde(skip)]
    pub roc: Vec<(f64, f64)>,
    /// Recalls and their precisions.
    #[serde(skip)]
    pub precision_recall: Vec<(f64, f64)>,
}

/// What comes of predicting the positive class from a probability up.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Cut {
    /// That probability.
    pub threshold: f64,
    /// Positive rows that reach it.
    pub caught: usize,
    /// Positive rows that do not.
    pub missed: usize,
    /// Negative rows that reach it.
    pub false_alarms: usize,
    /// The share of positive rows that are caught.
    pub recall: f64,
    /// The share of the rows that reach it that are positive, if any do.
    pub precision: Option<f64>,
}

/// Rows that were given about the same probability.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct CalibrationBin {
    /// How many.
    pub rows: usize,
    /// Their mean probability.
    pub predicted: f64,
    /// The share of them that were positive.
    pub observed: f64,
}

/// One class's scores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ClassScore {
    /// As spelled in training.
    pub label: String,
    /// How many rows have it.
    pub rows: usize,
    /// The share of its predictions that were right, if it was ever predicted.
    pub precision: Option<f64>,
    /// The share of its rows that were found, if it has any.
    pub recall: Option<f64>,
}

/// A regression's scores, in the target's units.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NumberScores {
    /// How many rows were scored.
    pub rows: usize,
    /// The share of these rows' variance that is explained. `None` if they are all the same.
    pub r2: Option<f64>,
    /// A 95% interval for R², by the delta method.
    pub r2_interval: Option<[f64; 2]>,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The R² of always guessing these rows' mean, which is 0.
    pub baseline: f64,
    /// The RMSE of always guessing these rows' mean.
    pub baseline_rmse: f64,
    /// The mean deviance, if the loss is one and these targets allow it.
    pub deviance: Option<f64>,
    /// That of always guessing these rows' mean. In validation, the guess follows any exposure.
    pub baseline_deviance: Option<f64>,
    /// The total of the predictions over that of the targets, if the model has a log link.
    pub total_ratio: Option<f64>,
    /// Some actual values and their predictions.
    #[serde(skip)]
    pub points: Vec<(f64, f64)>,
}

/// How much a model relies on one column.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Importance {
    /// Its name.
    pub column: String,
    /// How far the validation loss rises when its values are shuffled among the rows. That is the
    /// log loss, the RMSE of a number, or without probabilities the error rate.
    pub loss_increase: f64,
    /// That of the increase.
    pub standard_error: f64,
    /// The other columns that were shuffled with it, since they nearly determine each other. The increase is that of all together.
    pub with: Vec<String>,
}

impl ClassScores {
    /// What the rows of its first two classes weigh.
    pub(crate) fn class_totals(&self) -> [f64; 2] {
        [0, 1].map(|class| self.confusion[class].iter().sum::<usize>() as f64)
    }
}

impl Scores {
    /// The accuracy, or R² (NaN where there is none).
    pub fn headline(&self) -> f64 {
        match self {
            Self::Classes(scores) => scores.accuracy,
            Self::Numbers(scores) => scores.r2.unwrap_or(f64::NAN),
        }
    }

    /// How many rows were scored.
    pub fn rows(&self) -> usize {
        match self {
            Self::Classes(scores) => scores.rows,
            Self::Numbers(scores) => scores.rows,
        }
    }
}
