//! All that is trained on each fold with one config, and how it shares memory.

use super::candidate::{Candidate, Penalty};
use super::config::{Procedure, TrainConfig};
use crate::data::{Folds, Use};
use crate::model::Answer;
use crate::train::dataset::Dataset;
use crate::train::settings::Settings;

/// Settings that train side by side in one weight matrix.
const LANES: usize = 16;

/// RowWindows for a table that is too large to keep beside its whole encoding.
pub(crate) const WINDOWS: usize = 8;

/// No batch spans two windows, which matters little with this many in an epoch.
const FEWEST_BATCHES: usize = 64 * WINDOWS;

/// With fewer blocks than this, a window of a sorted table would not resemble the whole.
const FEWEST_BLOCKS: usize = 128 * WINDOWS;

/// For a row's answer, target, fold and place in the shuffled order.
const BYTES_PER_ROW: usize = 16;

/// How far all else may outweigh the encoded matrix before windows are worth their time.
const SPARE_BYTES: usize = 32 << 20;

pub(crate) struct GridSearch {
    pub(crate) config: TrainConfig,
    pub(crate) candidates: Vec<Candidate>,
    /// How many candidates may share a weight matrix, a column each.
    pub(crate) lanes: usize,
    /// How many parts the rows are encoded in. With more than one, each is encoded anew for
    /// every visit, which trades time for memory.
    pub(crate) windows: usize,
    /// Whether the candidates are the single layer's own search, of which only the best is shown.
    pub(crate) picks_its_penalty: bool,
    pub(crate) refit: Refit,
}

/// When the model is trained again on all rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refit {
    Never,
    /// With nothing to choose, it need not wait for the folds.
    AtOnce,
    AfterTheChoice,
}

impl GridSearch {
    pub(super) fn new(
        settings: &Settings,
        config: TrainConfig,
        dataset: &Dataset<'_>,
        refit: Refit,
    ) -> Self {
        let candidates = Candidate::all(settings);
        let is_one_column = config.outputs() == 1 && config.hidden.is_empty();
        let shares_steps = config.descent().is_some_and(|descent| !descent.records_steps);
        let lanes = if is_one_column && shares_steps { LANES } else { 1 };
        let visits_rows_freely = config.descent().is_none_or(|descent| {
            descent.shuffles && descent.batch <= dataset.labelled / FEWEST_BATCHES
        });
        // A device gets its data once, and runs side by side share one matrix.
        let is_alone = !settings.backend.is_device() && candidates.len() <= lanes;
        let needs_windows =
            visits_rows_freely && is_alone && outweighs_its_encoding(dataset, &config);
        let windows = if needs_windows { WINDOWS } else { 1 };
        let has_a_choice = candidates.len() > 1 || config.stopping.watches_validation();
        Self {
            config,
            candidates,
            lanes,
            windows,
            picks_its_penalty: false,
            refit: refit.waiting_if(has_a_choice),
        }
    }

    /// Makes it try as many penalties as the table's size makes cheap. The default comes first.
    pub(super) fn pick_the_penalty(&mut self, dataset: &Dataset<'_>) {
        let outputs = self.config.outputs();
        // Many classes take about ten times the epochs.
        let work = dataset.labelled
            * dataset.schema.row_size()
            * if outputs > 1 { 10 * outputs } else { 1 };
        let streams = self.config.descent().is_some_and(|descent| descent.streams);
        // With few rows for each weight, the penalty matters too much to be taken on trust.
        let is_wide = dataset.labelled < 20 * dataset.schema.extent().width * outputs;
        let factors: &[f64] = match work {
            // One output's candidates share their steps, and eight cost little more than one.
            _ if streams && self.config.objective.answer == Answer::Number => {
                &[1.0, 0.01, 0.1, 0.3, 2.0, 5.0, 15.0, 100.0]
            }
            _ if streams && outputs == 1 => &[0.3, 0.003, 0.03, 0.1, 0.55, 1.0, 2.5, 10.0],
            ..100_000_000 if streams => &[0.1, 0.003, 0.025, 0.4, 1.6],
            // Among many classes, a word that tells one apart is seldom there by luck.
            _ if streams && outputs > 20 => &[0.05, 0.003, 0.5],
            _ if streams => &[0.15, 0.015, 1.2],
            _ if !matches!(self.config.procedure, Procedure::Solver { .. }) && !is_wide => return,
            ..20_000_000 if dataset.schema.is_sparse() => &[1.0, 0.03, 0.2, 5.0, 30.0],
            ..300_000 => &[1.0, 0.001, 0.01, 0.1, 3.0, 10.0, 30.0, 100.0, 1000.0],

            300_000..20_000_000 if self.config.objective.answer == Answer::Number => {
                &[1.0, 0.001, 30.0]
            }
            300_000..2_000_000 => &[1.0, 0.1, 10.0, 100.0],
            2_000_000.. if is_wide => &[1.0, 10.0, 100.0],
            2_000_000..20_000_000 => &[1.0, 10.0],
            _ => return,
        };
        let candidate =
            |&factor: &f64| Candidate { rate: None, l2: Penalty::TimesDefault(factor), l1: 0.0 };
        self.candidates = factors.iter().map(candidate).collect();
        self.picks_its_penalty = true;
        self.refit = self.refit.waiting_if(true);
    }

    /// How many rows it trains on, over all epochs of all runs.
    pub(crate) fn rows_in_all(&self, folds: &Folds) -> usize {
        let rows = |fold| folds.rows(fold, Use::Training).count();
        let scored: usize = folds.scored().into_iter().map(rows).sum();
        let refitted = if self.refit == Refit::Never { 0 } else { rows(None) };
        let networks =
            self.config.ensemble().map_or(1, |ensemble| ensemble.kinds.len() * ensemble.copies);
        self.config.epochs()
            * networks
            * (scored * self.candidates.len().div_ceil(self.lanes) + refitted)
    }
}

impl Refit {
    pub(super) fn waiting_if(self, has_a_choice: bool) -> Self {
        if self == Self::AtOnce && has_a_choice { Self::AfterTheChoice } else { self }
    }
}

/// Whether a whole encoded matrix would bring memory past twice its own size.
fn outweighs_its_encoding(dataset: &Dataset<'_>, config: &TrainConfig) -> bool {
    let tables: usize = dataset.sources().map(|source| source.table.bytes()).sum();
    let matrix = dataset.rows() * dataset.schema.row_size() * config.precision.size();
    !dataset.schema.is_sparse()
        && dataset.table().blocks.len() >= FEWEST_BLOCKS
        && tables + dataset.rows() * BYTES_PER_ROW > matrix + SPARE_BYTES
}
