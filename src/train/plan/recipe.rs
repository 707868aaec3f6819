//! How one kind of model is trained, with every setting decided. `docs/training.md` gives the reasons.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::super::settings::{Schedule, Settings};
use super::stopping::Stopping;
use super::style::Style;
use crate::data::{Scaling, TINY};
use crate::error::{Error, Result};
use crate::message::message;
use crate::model::{Answer, Architecture, Init, Loss, Objective, Optimizer};
use crate::precision::Precision;
use crate::setting::Setting;

const BATCH: usize = 32;

/// Rows to train on in all, at the default batch size.
const ROWS_SEEN: usize = 500_000;

/// Hidden layers and tiny tables get at least this many steps.
const FEWEST_STEPS: usize = 2_000;

/// What keeps one step from undoing all before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Guard {
    None,
    /// Caps the gradient's norm.
    Clip(f64),
    /// Weighs down rows whose inputs are so large that a step would overshoot them. It never looks
    /// at the target, so unlike clipping it does not bias a regression.
    Leverage,
}

/// How a model is trained, apart from its rate and penalty.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) architecture: Architecture,
    pub(crate) objective: Objective,
    pub(crate) init: Init,
    pub(crate) optimizer: Optimizer,
    pub(crate) epochs: usize,
    pub(crate) batch: usize,
    pub(crate) schedule: Schedule,
    pub(crate) guard: Guard,
    pub(crate) stopping: Stopping,
    pub(crate) scaling: Scaling,
    pub(crate) shuffles: bool,
    /// Whether the result is the mean of the weights over the second half of training.
    pub(crate) averages: bool,
    pub(crate) balances: bool,
    /// Whether a category that training never saw is made to count as average.
    pub(crate) centers_categories: bool,
    /// Whether the history has the weights after each epoch.
    pub(crate) records_weights: bool,
    pub(crate) records_steps: bool,
    pub(crate) precision: Precision,
    pub(crate) seed: u64,
    style: Style,
}

/// A rate and a penalty to try. `None` is the default, which depends on the rows trained on.
#[derive(Clone, Copy, Debug)]
pub(in crate::train) struct Candidate {
    pub(in crate::train) rate: Option<f64>,
    pub(in crate::train) l2: Option<f64>,
}

impl Candidate {
    pub(super) fn all(settings: &Settings) -> Vec<Self> {
        let choices = |given: &[f64]| match given {
            [] => vec![None],
            _ => given.iter().copied().map(Some).collect(),
        };
        let pairs = |rate| choices(&settings.l2).into_iter().map(move |l2| Self { rate, l2 });
        choices(&settings.rates).into_iter().flat_map(pairs).collect()
    }
}

impl Recipe {
    pub(super) fn new(
        settings: &Settings,
        style: Style,
        answer: Answer,
        rows: usize,
    ) -> Result<Self> {
        let is_number = answer == Answer::Number;
        let loss =
            settings.loss.unwrap_or(if is_number { Loss::Squared } else { Loss::CrossEntropy });
        let objective = Objective::new(loss, answer)?;
        let (is_deep, is_plain) = (!settings.hidden.is_empty(), style.is_plain);
        let optimizer = settings.optimizer.unwrap_or(if is_deep && !is_plain {
            Optimizer::Adam
        } else {
            Optimizer::Sgd
        });
        let batch = settings.batch.unwrap_or(if is_plain { 1 } else { BATCH }).min(rows);
        let schedule = settings.schedule.unwrap_or(if is_plain {
            Schedule::Constant
        } else {
            Schedule::Linear
        });
        let guard = match settings.clip {
            Some(0.0) => Guard::None,
            Some(norm) => Guard::Clip(norm),
            // Adam bounds its own steps.
            None if is_plain || optimizer == Optimizer::Adam => Guard::None,
            None if is_number && !is_deep => Guard::Leverage,
            None => Guard::Clip(if is_number { 5.0 } else { 1.0 }),
        };
        let epochs = settings.epochs.unwrap_or_else(|| {
            let usual = (ROWS_SEEN / BATCH * batch.max(BATCH)).div_ceil(rows).clamp(5, 200);
            let fewest = if is_deep || rows < TINY { FEWEST_STEPS } else { 0 };
            usual.max(fewest.div_ceil(rows.div_ceil(batch.min(BATCH))))
        });
        if settings.balance && is_number {
            let problem = message![Setting::Balance, " weighs classes, but the target is a number"];
            return Err(Error::Settings(problem));
        }
        if settings.record_steps && batch > 1 {
            return Err(Error::Settings(message![
                Setting::RecordSteps,
                " writes one row of data for each update, so it needs ",
                Setting::Textbook,
                " or ",
                Setting::Batch.to(1),
            ]));
        }
        let stopping = Stopping {
            until: settings.until,
            patience: settings.patience,
            counts_mistakes: style.counts_mistakes,
        };
        let is_as_designed =
            settings.rates.is_empty() && !stopping.may_stop_early() && !settings.record_steps;
        // The mean of a short run would lag behind its end.
        let is_long = epochs > 1 && epochs * rows.div_ceil(batch) >= FEWEST_STEPS;
        Ok(Self {
            architecture: Architecture {
                hidden: settings.hidden.clone(),
                activation: settings.activation.unwrap_or_default(),
            },
            objective,
            init: settings.init.clone().unwrap_or(if is_deep { Init::Glorot } else { Init::Zeros }),
            optimizer,
            epochs,
            batch,
            schedule,
            guard,
            stopping,
            scaling: style.scaling,
            shuffles: style.shuffles,
            averages: guard == Guard::Leverage && is_as_designed && is_long,
            balances: settings.balance,
            centers_categories: !style.shows_weights,
            records_weights: style.shows_weights && !is_deep,
            records_steps: settings.record_steps,
            precision: style.precision,
            seed: settings.seed,
            style,
        })
    }

    pub(in crate::train) fn with_batch(&self, batch: usize) -> Self {
        Self { batch, ..self.clone() }
    }

    /// How many scores a row gets.
    pub(in crate::train) fn outputs(&self) -> usize {
        self.objective.answer.outputs()
    }

    /// Its settings by name, for a summary and for the model file.
    pub(in crate::train) fn record(&self) -> Map<String, Value> {
        let settings = [
            ("loss", json!(self.objective.loss)),
            ("hidden", json!(self.architecture.hidden)),
            ("activation", json!(self.architecture.activation)),
            ("optimizer", json!(self.optimizer)),
            ("epochs", json!(self.epochs)),
            ("batch", json!(self.batch)),
            ("schedule", json!(self.schedule)),
            ("guard", json!(self.guard)),
            ("scaling", json!(self.scaling)),
            ("average", json!(self.averages)),
            ("textbook", json!(self.style.is_textbook)),
            ("balance", json!(self.balances)),
            ("until", json!(self.stopping.until)),
            ("patience", json!(self.stopping.patience)),
            ("precision", json!(self.precision)),
            ("seed", json!(self.seed)),
        ];
        settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// `reach` is 1 + the mean of ‖x‖², which bounds the curvature of the loss.
    pub(in crate::train) fn default_rate(&self, reach: f64) -> f64 {
        if let Some(rate) = self.style.rate {
            return rate;
        }
        let is_deep = !self.architecture.is_single_layer();
        let for_sgd = match self.objective.answer {
            _ if is_deep => 0.1 * (self.batch.min(BATCH) as f64 / BATCH as f64).sqrt(),
            Answer::Number => self.regression_rate(reach),
            _ => self.batch.min(BATCH) as f64 / reach,
        };
        let rate = match self.optimizer {
            Optimizer::Sgd => for_sgd,
            Optimizer::Momentum => for_sgd / if is_deep { 5.0 } else { 10.0 },
            Optimizer::Adam => {
                let scale = (self.batch.min(BATCH) as f64 / BATCH as f64).sqrt();
                scale * ((if is_deep { 0.03 } else { 0.3 }) / reach.sqrt()).max(0.001)
            }
        };
        // A rate that never falls must be low enough to settle at.
        if self.schedule == Schedule::Constant { rate / 5.0 } else { rate }
    }

    /// Unclipped, descent on squared error is stable only below 2 / curvature.
    fn regression_rate(&self, reach: f64) -> f64 {
        (self.batch as f64 / 8.0).min(1.5) / reach
    }

    /// The weight under [`Guard::Leverage`] of a row with this ‖x‖²: a step at the default rate
    /// then moves its prediction no further than its target.
    pub(in crate::train) fn leverage_weight(&self, squared_norm: f64, reach: f64) -> f64 {
        (self.batch as f64 / (self.regression_rate(reach) * (1.0 + squared_norm))).min(1.0)
    }

    pub(in crate::train) fn default_l2(&self, rows: usize) -> f64 {
        match rows {
            _ if self.style.is_plain => 0.0,
            // With a handful of rows, 1/n would outweigh them: a truth table must be learned whole.
            ..TINY => 1e-3 / rows as f64,
            _ => 1.0 / rows as f64,
        }
    }
}
