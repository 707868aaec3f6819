//! Tries whether a nominated column is an id: whether the score would fall if its rows were kept together.

use crate::common::Result;
use crate::data::{
    Folds, GroupSums, Groups, MOST_INDICATORS, Nominee, Share, Use, indicate, nominees,
    ranks_by_value,
};
use crate::numeric::difference;
use crate::train::dataset::Dataset;
use crate::train::plan::Partition;
use crate::train::select::{QUICK_ROWS, ScoredRows, Trial, quick_trial};
use crate::train::settings::Settings;

/// The share of the target's variance that its groups must explain beyond all other columns, where the
/// table is laid out by them and where it is not.
const LEAST_SHARE_IF_LAID_OUT: f64 = 0.01;
const LEAST_SHARE: f64 = 0.05;
const LEAST_SIGNIFICANCE: f64 = 4.0;
/// A sample keeps whole groups, and at least this many.
const FEWEST_SAMPLED: usize = 100;

/// The groups of the first nominee that proves to be an id.
pub(crate) fn proven_groups(settings: &Settings, dataset: &Dataset<'_>) -> Result<Option<Groups>> {
    // The trial needs folds within the training table.
    let dataset = &dataset.without_validation();
    let Dataset { schema, .. } = dataset;
    for nominee in nominees(dataset.table(), schema) {
        let groups = Groups::in_table(
            dataset.table(),
            nominee.column,
            &schema.facts[nominee.column].convention,
        );
        let others = dataset.with_schema(schema.without(&[nominee.column]));
        let stride = (dataset.labelled / QUICK_ROWS).min(groups.count / FEWEST_SAMPLED).max(1);
        let folds = Folds::grouped(schema, &groups, Share::Folds(4), settings.seed);
        let folds = folds.only(|row| (groups.of_row[row] as usize).is_multiple_of(stride));
        if !(0..4).all(|fold| folds.rows(Some(fold), Use::Validation).next().is_some()) {
            continue;
        }
        let trial = quick_trial(
            &settings.for_a_quick_trial(),
            &others,
            &Partition::plain(folds),
            ScoredRows::All,
        )?;
        if is_left_to_the_groups(&nominee, &groups, &trial, dataset) {
            return Ok(Some(groups));
        }
    }
    Ok(None)
}

/// Whether the errors of a `trial` without the id go by its groups.
fn is_left_to_the_groups(
    nominee: &Nominee,
    groups: &Groups,
    trial: &Trial,
    dataset: &Dataset<'_>,
) -> bool {
    let classes = dataset.schema.target.classes.len();
    let ranks = ranks_by_value(groups, dataset.table());
    let [mut answers, mut errors] =
        [0; 2].map(|_| GroupSums::new(groups.count, classes.clamp(1, MOST_INDICATORS)));
    let origin = trial.tally.actual().mean();
    let [mut actual, mut predicted] = [Vec::new(), Vec::new()];
    for outcome in trial.tally.outcomes() {
        let group = ranks[groups.of_row[outcome.row] as usize];
        indicate(outcome.actual - origin, classes, &mut actual);
        match outcome.scores {
            [] => indicate(outcome.predicted - origin, classes, &mut predicted),
            _ => trial.tally.probabilities(outcome, &mut predicted),
        }
        answers.add(group, &actual);
        errors.add(group, &difference(&actual, &predicted));
    }
    let effect = errors.effect();
    let least = if nominee.is_laid_out { LEAST_SHARE_IF_LAID_OUT } else { LEAST_SHARE };
    effect.significance >= LEAST_SIGNIFICANCE
        && effect.variance >= least * answers.effect().total
        && (effect.is_erratic() || !nominee.may_be_an_amount)
}
