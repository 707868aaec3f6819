//! Gradient descent in batches, with every setting decided. `docs/training.md` gives the reasons.

use serde::Serialize;

use super::stopping::Stopping;
use super::style::Style;
use crate::common::{Error, Result, Setting, message};
use crate::data::TINY;
use crate::model::{Answer, Init, Link, Objective, Optimizer};
use crate::train::dataset::Dataset;
use crate::train::settings::{Schedule, Settings};

const BATCH: usize = 32;

/// Rows to train on in all, at the default batch size.
const ROWS_SEEN: usize = 500_000;

/// Hidden layers and tiny tables get at least this many steps.
const FEWEST_STEPS: usize = 2_000;

/// For text or pairs: the passes, and for classes the rate times a row's squared length.
const STREAMED_EPOCHS: usize = 8;
const STREAMED_RATE: f64 = 6.0;

/// The same rate for numbers, with and without a log link. With one, a step that overshoots could never be undone.
const STREAMED_SQUARED_RATE: f64 = 0.8;
const STREAMED_LOG_RATE: f64 = 0.5;
const STREAMED_CLIP: f64 = 10.0;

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

#[derive(Clone)]
pub(crate) struct Descent {
    pub(crate) init: Init,
    pub(crate) optimizer: Optimizer,
    pub(crate) epochs: usize,
    pub(crate) batch: usize,
    pub(crate) schedule: Schedule,
    pub(crate) guard: Guard,
    pub(crate) shuffles: bool,
    /// Whether the result is the mean of the weights over the second half of training.
    pub(crate) averages: bool,
    pub(crate) records_steps: bool,
    /// Whether it learns from text or pairs, whose many small inputs each come seldom.
    pub(crate) streams: bool,
    /// These three decide the default rate.
    fixed_rate: Option<f64>,
    is_deep: bool,
    answer: Answer,
}

/// Whether descent on single rows learns it about as well as the solver does, and much sooner. Numbers
/// from pairs are solved, since those may well be correlated measurements.
pub(super) fn suits_streaming(dataset: &Dataset<'_>) -> bool {
    dataset.schema.has_text() || dataset.schema.has_lists() && dataset.answer() != Answer::Number
}

impl Descent {
    pub(super) fn new(
        settings: &Settings,
        style: Style,
        stopping: Stopping,
        objective: Objective,
        dataset: &Dataset<'_>,
    ) -> Result<Self> {
        let answer = dataset.answer();
        let rows = dataset.labelled;
        let is_number = answer == Answer::Number;
        let is_deep = !settings.hidden.is_empty();
        let is_plain = style.is_plain;
        let optimizer = settings.optimizer.unwrap_or(if is_deep && !is_plain {
            Optimizer::Adam
        } else {
            Optimizer::Sgd
        });
        let streams =
            suits_streaming(dataset) && !is_deep && optimizer == Optimizer::Sgd && !is_plain;
        let batch = settings.batch.unwrap_or(if is_plain || streams { 1 } else { BATCH }).min(rows);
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
            None if streams && !is_number => Guard::None,
            None if streams && objective.link == Link::Log => Guard::Clip(STREAMED_CLIP),
            None if objective.link == Link::Identity && !is_deep => Guard::Leverage,
            None => Guard::Clip(if is_number { 5.0 } else { 1.0 }),
        };
        let epochs = settings.epochs.unwrap_or_else(|| {
            if streams && batch == 1 {
                // Other columns take their share of each step, which leaves less of it for rare words.
                let others = dataset
                    .schema
                    .features()
                    .filter(|(_, column, _)| !column.role.is_a_list())
                    .count();
                let more = if is_number { (2 * others).min(2 * STREAMED_EPOCHS) } else { 0 };
                return (STREAMED_EPOCHS + more).max(FEWEST_STEPS / rows);
            }
            let usual = (ROWS_SEEN / BATCH * batch.max(BATCH)).div_ceil(rows).clamp(5, 200);
            let fewest = if is_deep || rows < TINY { FEWEST_STEPS } else { 0 };
            usual.max(fewest.div_ceil(rows.div_ceil(batch.min(BATCH))))
        });
        if settings.record_steps && batch > 1 {
            return Err(Error::Settings(message![
                Setting::RecordSteps,
                " writes one row of data for each update, so it needs ",
                Setting::Textbook,
                " or ",
                Setting::Batch.to(1),
            ]));
        }
        let is_as_designed =
            settings.rates.is_empty() && !stopping.may_stop_early() && !settings.record_steps;
        // A mean would cost a sparse step its whole width, and would blur the zeros of an L1 penalty.
        let may_average = !dataset.schema.is_sparse() && settings.l1.is_empty();
        // The mean of a short run would lag behind its end.
        let is_long = epochs > 1 && epochs * rows.div_ceil(batch) >= FEWEST_STEPS;
        Ok(Self {
            init: settings.init.clone().unwrap_or(if is_deep { Init::Glorot } else { Init::Zeros }),
            optimizer,
            epochs,
            batch,
            schedule,
            guard,
            shuffles: style.shuffles,
            averages: guard == Guard::Leverage && is_as_designed && is_long && may_average,
            records_steps: settings.record_steps,
            streams,
            fixed_rate: style.rate,
            is_deep,
            answer,
        })
    }

    pub(crate) fn with_batch(&self, batch: usize) -> Self {
        Self { batch, ..self.clone() }
    }

    /// `reach` is 1 + the mean of ‖x‖², which bounds the curvature of the loss.
    pub(crate) fn default_rate(&self, reach: f64) -> f64 {
        if let Some(rate) = self.fixed_rate {
            return rate;
        }
        let is_deep = self.is_deep;
        let for_sgd = match self.answer {
            _ if is_deep => 0.1 * (self.batch.min(BATCH) as f64 / BATCH as f64).sqrt(),
            Answer::Number => self.regression_rate(reach),
            _ if self.streams => STREAMED_RATE * self.batch.min(BATCH) as f64 / reach,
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
        let per_row = match self.guard {
            Guard::Leverage if self.streams => STREAMED_SQUARED_RATE,
            _ if self.streams => STREAMED_LOG_RATE,
            _ => 0.125,
        };
        (self.batch as f64 * per_row).min(1.5) / reach
    }

    /// The most weight under [`Guard::Leverage`] of a row with this ‖x‖²: a step at the default rate
    /// then moves its prediction no further than its target.
    pub(crate) fn most_weight(&self, squared_norm: f64, reach: f64) -> f64 {
        self.batch as f64 / (self.regression_rate(reach) * (1.0 + squared_norm))
    }
}
