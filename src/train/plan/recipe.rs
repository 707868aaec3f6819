//! The default recipe: every setting, decided. `docs/training.md` gives the reasons.

use serde::{Deserialize, Serialize};

use super::settings::{Schedule, Settings};
use crate::data::{Scaling, TINY};
use crate::error::{Error, Result};
use crate::model::{Activation, Answer, Init, Loss, Objective, Optimizer};
use crate::precision::Precision;

const BATCH: usize = 32;

/// Rows to train on in all, at the default batch size.
const ROWS_SEEN: usize = 500_000;

/// Hidden layers and tiny tables get at least this many steps.
const FEWEST_STEPS: usize = 2_000;

const MOST_PARAMETERS: usize = 1 << 26;

/// What keeps one step from undoing all before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Recipe {
    pub(crate) loss: Loss,
    pub(crate) hidden: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) optimizer: Optimizer,
    pub(crate) epochs: usize,
    pub(crate) batch: usize,
    pub(crate) schedule: Schedule,
    pub(crate) guard: Guard,
    pub(crate) scaling: Scaling,
    /// Whether the result is the mean of the weights over the second half of training.
    pub(crate) average: bool,
    pub(crate) textbook: bool,
    pub(crate) balance: bool,
    pub(crate) until: Option<f64>,
    pub(crate) patience: Option<usize>,
    pub(crate) precision: Precision,
    pub(crate) seed: u64,
}

/// A rate and a penalty to try. `None` is the default, which depends on the rows trained on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub(super) rate: Option<f64>,
    pub(super) l2: Option<f64>,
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
        answer: Answer,
        rows: usize,
    ) -> Result<(Self, Objective)> {
        let is_number = answer == Answer::Number;
        let loss =
            settings.loss.unwrap_or(if is_number { Loss::Squared } else { Loss::CrossEntropy });
        let objective = Objective::new(loss, answer)?;
        let is_deep = !settings.hidden.is_empty();
        let is_plain = settings.textbook || loss == Loss::Perceptron;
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
            return Err(Error::Settings(
                "--balance weighs classes, but the target is a number".into(),
            ));
        }
        if settings.record_steps && batch > 1 {
            return Err(Error::Settings("--steps writes one row of data for each update, so it needs --textbook or --batch 1".into()));
        }
        let is_as_designed = settings.rates.is_empty()
            && settings.until.is_none()
            && settings.patience.is_none()
            && !settings.record_steps;
        let recipe = Self {
            loss,
            hidden: settings.hidden.clone(),
            activation: settings.activation.unwrap_or_default(),
            optimizer,
            epochs,
            batch,
            schedule,
            guard,
            scaling: if settings.textbook { Scaling::None } else { Scaling::Standard },
            // The mean of a short run would lag behind its end.
            average: guard == Guard::Leverage
                && is_as_designed
                && epochs > 1
                && epochs * rows.div_ceil(batch) >= FEWEST_STEPS,
            textbook: settings.textbook,
            balance: settings.balance,
            until: settings.until,
            patience: settings.patience,
            precision: settings.effective_precision(),
            seed: settings.seed,
        };
        Ok((recipe, objective))
    }

    /// The inputs, the hidden layers and the outputs.
    pub(crate) fn sizes(&self, inputs: usize, answer: Answer) -> Result<Vec<usize>> {
        let sizes = [&[inputs], &self.hidden[..], &[answer.outputs()]].concat();
        let weights = sizes.windows(2).map(|pair| pair[0].saturating_mul(pair[1]));
        let per_batch = self.batch.saturating_mul(sizes[1..].iter().copied().max().unwrap_or(1));
        if weights.fold(0, usize::saturating_add) > MOST_PARAMETERS
            || per_batch > 4 * MOST_PARAMETERS
        {
            return Err(Error::Settings(format!(
                "layers of sizes {sizes:?} are past the limit of {MOST_PARAMETERS} weights, or of 4 times that many values in a batch. Use a smaller --hidden or --batch, or fewer columns"
            )));
        }
        Ok(sizes)
    }

    pub(super) fn default_init(&self) -> Init {
        if self.hidden.is_empty() { Init::Zeros } else { Init::Glorot }
    }

    /// `reach` is 1 + the mean of ‖x‖², which bounds the curvature of the loss.
    pub(super) fn default_rate(&self, answer: Answer, reach: f64) -> f64 {
        if self.loss == Loss::Perceptron {
            return 1.0;
        }
        if self.textbook {
            return 0.1;
        }
        let is_deep = !self.hidden.is_empty();
        let for_sgd = match answer {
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
    pub(super) fn leverage_weight(&self, squared_norm: f64, reach: f64) -> f64 {
        (self.batch as f64 / (self.regression_rate(reach) * (1.0 + squared_norm))).min(1.0)
    }

    pub(super) fn default_l2(&self, rows: usize) -> f64 {
        match rows {
            _ if self.textbook || self.loss == Loss::Perceptron => 0.0,
            // With a handful of rows, 1/n would outweigh them: a truth table must be learned whole.
            ..TINY => 1e-3 / rows as f64,
            _ => 1.0 / rows as f64,
        }
    }
}
