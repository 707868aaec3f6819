//! Whether a near-perfect score rests on the columns that give the target away.

use crate::common::Result;
use crate::data::{Leak, is_truth_table};
use crate::model::Answer;
use crate::score::Scores;
use crate::train::context::FitContext;
use crate::train::select::{ScoredRows, quick_trial};
use crate::train::settings::Settings;

/// The other columns do about as well if they leave only this share of guessing's errors. A small
/// table cannot show a small gap.
const LEFT_BY_THE_OTHERS: f64 = 0.1;
const LEFT_IN_A_SMALL_TABLE: f64 = 1.0 / 3.0;
const SMALL_TABLE: usize = 200;
/// The same for a number's variance.
const VARIANCE_LEFT: f64 = 0.04;

/// Whether `leak` is to be suspected, since the other columns do far worse without it.
pub(super) fn is_suspect(
    leak: &Leak,
    settings: &Settings,
    context: &FitContext<'_>,
) -> Result<bool> {
    let FitContext { dataset, plan, .. } = context;
    let others = dataset.with_schema(dataset.schema.without(&leak.positions));
    let count = others.schema.features().count();
    if count == 0 || is_truth_table(dataset.table(), &dataset.schema) {
        return Ok(false);
    }
    // Balanced, so that the other columns get credit for a rare class.
    let plain =
        Settings { balance: dataset.answer() != Answer::Number, ..settings.for_a_quick_trial() };
    let trial = quick_trial(&plain, &others, &plan.partition, ScoredRows::Enough)?;
    let do_as_well = match &trial.scores {
        Scores::Numbers(scores) => scores.r2.is_some_and(|r2| 1.0 - r2 <= VARIANCE_LEFT),
        Scores::Classes(scores) => {
            let by_guessing = 1.0 - 1.0 / scores.per_class.len() as f64;
            let allowed = if dataset.labelled < SMALL_TABLE {
                LEFT_IN_A_SMALL_TABLE
            } else {
                LEFT_BY_THE_OTHERS
            };
            1.0 - scores.balanced_accuracy <= allowed * by_guessing
        }
    };
    // An experiment may record something that turns out not to matter, but seldom much.
    let are_bystanders =
        count <= leak.positions.len() && trial.skill.is_none_or(|skill| skill.low <= 0.0);
    Ok(!(do_as_well || leak.could_be_a_law() && are_bystanders))
}
