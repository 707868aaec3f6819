//! How the default networks are trained. `docs/training.md` gives the reasons.

use crate::model::{Loss, Objective};
use crate::train::settings::{Schedule, Settings};

/// At its peak. A small table gets a lower one, or its networks would grow too sure.
const RATE: f64 = 0.06;
const ROWS_FOR_FULL_RATE: f64 = 1_500.0;
const LEAST_SHARE_OF_RATE: f64 = 0.6;

const MOST_EPOCHS: f64 = 96.0;
const ROWS_FOR_MOST_EPOCHS: f64 = 3_000.0;
const FEWEST_STEPS: usize = 400;

/// Over the number of rows. It keeps a class's odds to what so many rows can show.
const SCORE_PENALTY: f64 = 0.15;

/// Where a table stops being small, and where it starts being large.
const SMALL: usize = 2_000;
const LARGE: usize = 8_000;

/// A layer has a unit for each class, up to this many.
const MOST_UNITS_FOR_CLASSES: usize = 96;

/// Each greater effort: how many times the usual epochs it has, and the units of each of its layers.
const GREATER_EFFORTS: [(usize, usize); 2] = [(3, 96), (8, 128)];

/// One kind of network. Each fold trains one of each.
#[derive(Clone)]
pub(crate) struct MlpConfig {
    /// The sizes of its hidden layers.
    pub(crate) hidden: Vec<usize>,
    pub(crate) batch: usize,
    /// At its peak, unless a candidate has its own.
    pub(crate) rate: f64,
    /// How fast the weights fade, and how fast the gates close, for a rate of 1.
    pub(crate) decay: f64,
    pub(crate) closing: f64,
    /// How far open the ramps' gates start. With less, it starts as a smoother function.
    pub(crate) ramps: f64,
}

#[derive(Clone)]
pub(crate) struct EnsembleConfig {
    /// The slowest to train comes first, so that threads finish together.
    pub(crate) kinds: Vec<MlpConfig>,
    /// Of each kind on one fold. Several make up for having only one fold.
    pub(crate) copies: usize,
    pub(crate) epochs: usize,
    /// What the kinds' own batches and rates are multiples of.
    pub(crate) batch: usize,
    pub(crate) rate: f64,
    /// By default, the rate warms up and then falls.
    pub(crate) schedule: Option<Schedule>,
    pub(crate) clip: Option<f64>,
    /// What a row's squared scores are multiplied by, and added to its loss.
    pub(crate) score_penalty: Option<f64>,
    /// Whether it has all the epochs that its rows call for.
    pub(crate) has_usual_epochs: bool,
}

/// The usual kinds for so many `rows`, each a variation on `plain`.
fn usual_kinds(plain: &MlpConfig, rows: usize, outputs: usize) -> Vec<MlpConfig> {
    let &MlpConfig { batch, rate, .. } = plain;
    let layers =
        |count: usize, units: usize| vec![units.max(outputs.min(MOST_UNITS_FOR_CLASSES)); count];
    // For smooth rules with little noise.
    let smooth =
        MlpConfig { hidden: layers(3, 48), decay: 0.06, closing: 0.01, ramps: 0.3, batch, rate };
    // For a few telling inputs among many.
    let selective = MlpConfig { hidden: layers(2, 32), closing: 0.1, ..plain.clone() };
    if rows >= LARGE {
        return vec![smooth, selective];
    }
    let mut kinds = vec![
        MlpConfig { closing: 0.2, batch: batch.div_ceil(2), ..selective },
        MlpConfig { hidden: layers(3, 32), closing: 0.04, rate: 0.7 * rate, ..smooth },
        MlpConfig { hidden: layers(3, 32), decay: 0.04, closing: 0.1, ramps: 0.5, batch, rate },
    ];
    // Without hidden layers, it only adds up a curve for each column, which few rows can pin down.
    let additive = MlpConfig { rate: 1.5 * rate, ..plain.clone() };
    kinds.extend((rows < SMALL).then_some(additive));
    kinds
}

impl EnsembleConfig {
    pub(super) fn new(
        settings: &Settings,
        objective: Objective,
        rows: usize,
        folds: usize,
    ) -> Self {
        let usual_batch = match rows {
            ..4_000 => 64,
            4_000..100_000 => 128,
            _ => 256,
        };
        let batch = settings.batch.unwrap_or(usual_batch).min(rows);
        let rate = RATE * (rows as f64 / ROWS_FOR_FULL_RATE).sqrt().clamp(LEAST_SHARE_OF_RATE, 1.0);
        let plain =
            MlpConfig { hidden: Vec::new(), batch, rate, decay: 0.02, closing: 0.02, ramps: 1.0 };
        let mut kinds = usual_kinds(&plain, rows, objective.answer.outputs());
        for kind in &mut kinds {
            if !settings.hidden.is_empty() {
                kind.hidden.clone_from(&settings.hidden);
            }
            if settings.batch.is_some() {
                kind.batch = batch;
            }
        }
        // More rows need fewer visits each.
        let epochs =
            (MOST_EPOCHS * (ROWS_FOR_MOST_EPOCHS / rows as f64).powf(0.6)).clamp(2.0, MOST_EPOCHS);
        Self {
            kinds,
            copies: if folds <= 1 { (50_000 / rows).clamp(1, 3) } else { 1 },
            epochs: settings
                .epochs
                .unwrap_or((epochs as usize).max(FEWEST_STEPS.div_ceil(rows.div_ceil(batch)))),
            batch,
            rate,
            schedule: settings.schedule,
            clip: settings.clip.filter(|&norm| norm > 0.0),
            has_usual_epochs: settings.epochs.is_none(),
            // It would keep the loss from falling as far as one may ask.
            score_penalty: (objective.loss == Loss::CrossEntropy && settings.until.is_none())
                .then(|| SCORE_PENALTY / rows as f64),
        }
    }

    /// Step by step, one wider kind with more epochs and little to hold it back. Only a large table can pin down a rule that needs it.
    pub(super) fn with_more_effort(&self, rows: usize) -> Vec<Self> {
        let (batch, rate) = (2 * self.batch, 1.5 * self.rate);
        let step = |(times, units): (usize, usize)| Self {
            kinds: vec![MlpConfig {
                hidden: vec![units; 3],
                batch,
                rate,
                decay: 0.01,
                closing: 0.0,
                ramps: 1.0,
            }],
            copies: 1,
            epochs: times * self.epochs,
            batch,
            rate,
            ..self.clone()
        };
        GREATER_EFFORTS.into_iter().filter(|_| rows >= LARGE).map(step).collect()
    }
}
