//! What a user may ask of training. Whatever is left unset follows the default recipe.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::backend::Backend;
use crate::data::{ColumnOptions, MOST_FOLDS, Table};
use crate::error::{Error, Result};
use crate::model::{Activation, Init, Loss, Optimizer};
use crate::precision::Precision;

/// Options for [`fit`](crate::fit), which mirror those of `rosenblatt train`.
///
/// ```
/// use rosenblatt::{Settings, Validation};
///
/// let settings = Settings { hidden: vec![16], validation: Validation::Folds(10), ..Settings::target("species") };
/// assert!(settings.check().is_ok());
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The target, and any roles to overrule.
    pub columns: ColumnOptions,
    /// Which rows score the model.
    pub validation: Validation,
    /// By default, ordered where a date column runs in order.
    pub split: Option<Split>,
    /// By default, cross-entropy for classes and squared error for numbers.
    pub loss: Option<Loss>,
    /// The sizes of the hidden layers.
    pub hidden: Vec<usize>,
    /// That of the hidden layers. By default, ReLU.
    pub activation: Option<Activation>,
    /// By default, SGD for one layer and Adam for more.
    pub optimizer: Option<Optimizer>,
    /// Starting rates. Each is tried with each penalty, and the best is kept.
    pub rates: Vec<f64>,
    /// L2 penalties: the gradient of each weight, but not of a bias, gains this times the weight.
    pub l2: Vec<f64>,
    /// Passes over the training rows.
    pub epochs: Option<usize>,
    /// Rows for each update. A number beyond the rows means all of them.
    pub batch: Option<usize>,
    /// How the rate changes.
    pub schedule: Option<Schedule>,
    /// The largest norm of a gradient. 0 turns off every guard against large steps.
    pub clip: Option<f64>,
    /// By default, zeros for one layer and Glorot's range for more.
    pub init: Option<Init>,
    /// Stops once the mean training loss is at or below this.
    pub until: Option<f64>,
    /// Stops after this many epochs without a better validation loss, and keeps the best epoch.
    pub patience: Option<usize>,
    /// Weighs classes inversely to their size.
    pub balance: bool,
    /// Does only what a lecture does: file order, no scaling, batch 1, a constant rate, `f64`, and
    /// no clipping, penalty, refit or unasked validation.
    pub textbook: bool,
    /// Keeps every update, for [`Fit::write_steps`](crate::Fit::write_steps).
    pub record_steps: bool,
    /// Where to train. Its own precision is not used.
    pub backend: Backend,
    /// By default `f32`, or `f64` for a textbook run.
    pub precision: Option<Precision>,
    /// Decides the splits, shuffles and starting weights.
    pub seed: u64,
}

/// Which rows score a model.
#[derive(Clone, Debug, Default)]
pub enum Validation {
    /// 5 folds up to 50,000 rows, and a 20% hold-out above that or in time order.
    #[default]
    Auto,
    /// Trains on everything, once.
    None,
    /// Holds out this share of the rows.
    Fraction(f64),
    /// Cross-validates.
    Folds(usize),
    /// Another table, which is never trained on.
    Table(Arc<Table>),
}

/// How rows are chosen for validation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Split {
    /// Each class in proportion, with identical rows together
    Random,
    /// The last rows, never training on rows after them
    Ordered,
}

/// How the rate changes during training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// Falls to 0, step by step
    Linear,
    /// Stays as it starts
    Constant,
}

const MOST_EPOCHS: usize = 1_000_000;
const MOST_CANDIDATES: usize = 1_000;
const MOST_LAYERS: usize = 32;

impl Settings {
    /// The defaults, predicting `column`: a name, or a position from 1.
    pub fn target(column: &str) -> Self {
        let columns = ColumnOptions { target: Some(column.to_owned()), ..ColumnOptions::default() };
        Self { columns, ..Self::default() }
    }

    /// The precision that training will use.
    pub fn effective_precision(&self) -> Precision {
        let is_exact = self.textbook && self.backend.supports(Precision::F64);
        self.precision.unwrap_or(if is_exact { Precision::F64 } else { Precision::F32 })
    }

    /// Refuses settings that are wrong whatever the table. [`fit`](crate::fit) does this too.
    pub fn check(&self) -> Result<()> {
        let is_size = |value: &f64| (0.0..1e30).contains(value);
        let has_hidden = !self.hidden.is_empty();
        let refusals = [
            (
                !self.rates.iter().all(|rate| is_size(rate) && *rate > 0.0),
                "--rate must be a number above 0",
            ),
            (!self.l2.iter().all(is_size), "--l2 must be a number, 0 or more"),
            (!self.clip.iter().all(is_size), "--clip must be a number, 0 or more"),
            (!self.until.iter().all(is_size), "--until must be a number, 0 or more"),
            (
                self.rates.len().max(1) * self.l2.len().max(1) > MOST_CANDIDATES,
                "--rate and --l2 may make at most 1000 settings",
            ),
            (
                self.epochs.is_some_and(|epochs| !(1..=MOST_EPOCHS).contains(&epochs)),
                "--epochs must be from 1 to 1000000",
            ),
            (self.batch == Some(0), "--batch must be 1 or more, or all"),
            (self.patience == Some(0), "--patience must be 1 or more"),
            (
                self.hidden.contains(&0) || self.hidden.len() > MOST_LAYERS,
                "--hidden takes up to 32 sizes, each 1 or more",
            ),
            (
                self.activation.is_some() && !has_hidden,
                "--activation is for hidden layers, so it needs --hidden",
            ),
            (
                self.loss == Some(Loss::Perceptron) && has_hidden,
                "--loss perceptron is Rosenblatt's rule for a single layer: shrinking hidden layers to nothing would satisfy it. Use hinge with --hidden",
            ),
            (
                matches!(&self.init, Some(Init::Given(values)) if !values.iter().all(|value| is_size(&value.abs()))),
                "--init must be finite numbers",
            ),
            (
                matches!(self.validation, Validation::Fraction(share) if !(share > 0.0 && share < 1.0)),
                "--validation must be a file, or a fraction from 0 up to 1",
            ),
            (
                matches!(self.validation, Validation::Folds(count) if !(2..=MOST_FOLDS).contains(&count)),
                "--folds must be from 2 to 250",
            ),
            (
                self.split.is_some()
                    && matches!(self.validation, Validation::None | Validation::Table(_)),
                "--split chooses validation rows from the training file, which this --validation does not do",
            ),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|&(applies, _)| applies) {
            return Err(Error::Settings(reason.to_owned()));
        }
        self.backend
            .check(self.effective_precision())
            .map_err(|error| Error::Settings(error.to_string()))
    }
}
