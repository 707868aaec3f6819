//! Quick trials on some of the rows, for choices and checks that need no more.

use super::selection::Selection;
use super::trial::Trial;
use crate::common::Result;
use crate::data::{Folds, Use};
use crate::numeric::Random;
use crate::train::context::{FitContext, Progress};
use crate::train::dataset::Dataset;
use crate::train::plan::{Partition, Plan};
use crate::train::seconds::Stopwatch;
use crate::train::settings::Settings;

/// Rows that a trial uses, and rows that are enough to score it on.
pub(crate) const QUICK_ROWS: usize = 4_000;
const SCORED_ROWS: usize = 400;

/// How many of a sample's folds are scored.
#[derive(Clone, Copy)]
pub(crate) enum ScoredRows {
    Enough,
    All,
}

/// What `settings` give on a sample of `dataset`, within the folds of `partition`. Its rows keep their numbers in `dataset`.
pub(crate) fn quick_trial(
    settings: &Settings,
    dataset: &Dataset<'_>,
    partition: &Partition,
    scored: ScoredRows,
) -> Result<Trial> {
    let folds = &partition.folds;
    let rows = sample(folds, settings.seed);
    let tables = dataset.select(&rows);
    let part = dataset.part(&rows, &tables);
    let count = match scored {
        ScoredRows::Enough => (SCORED_ROWS * folds.count).div_ceil(rows.len()).min(folds.count),
        ScoredRows::All => folds.count,
    };
    let plan = Plan::of_a_quick_trial(settings, &part, folds.select(&rows, count))?;
    let progress = &Progress::new(1, &|_| {}, &settings.cancel);
    let context =
        FitContext { dataset: &part, plan: &plan, stopwatch: &Stopwatch::default(), progress };
    let mut selection = Selection::new(&context)?;
    let mut trial = selection.trials.swap_remove(selection.chosen);
    trial.tally.rows.iter_mut().for_each(|row| *row = rows[*row as usize] as u32);
    trial.tally.clusters = partition.clusters_of(trial.tally.rows.iter().map(|&row| row as usize));
    Ok(trial)
}

/// About [`QUICK_ROWS`] labelled rows, in order, with some on each side of the first fold.
fn sample(folds: &Folds, seed: u64) -> Vec<usize> {
    let all = folds.rows(None, Use::Training).count();
    let first = folds.scored()[0];
    let mut random = Random::stream(seed, 0);
    let share = |side: Use| {
        (QUICK_ROWS as f64 / all as f64)
            .max(SCORED_ROWS as f64 / folds.rows(first, side).count() as f64)
    };
    let training = share(Use::Training);
    let validation = share(Use::Validation);
    let is_taken = |&row: &usize| {
        random.uniform(0.0, 1.0)
            < if folds.use_of(row, first) == Use::Validation { validation } else { training }
    };
    folds.rows(None, Use::Training).filter(is_taken).collect()
}
