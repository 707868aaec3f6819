//! What was predicted and what happened, period by period, where the latest rows were validated on.

use crate::common::figure;
use crate::data::date_text;
use crate::model::{Answer, Objective};
use crate::score::{Outcome, Tally};
use crate::train::dataset::Dataset;

const MOST_PERIODS: usize = 300;

/// A class's share of fewer rows than this is mostly luck.
const ROWS_FOR_A_SHARE: usize = 30;

/// Means over some rows: of a number, or of whether they have the last class.
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub(crate) struct Period {
    pub(crate) start: String,
    pub(crate) rows: usize,
    pub(crate) actual: f64,
    pub(crate) predicted: f64,
}

/// In order of time or, without any, of the file. Rows of one moment share a period.
pub(super) fn of(dataset: &Dataset<'_>, tally: &Tally, objective: Objective) -> Vec<Period> {
    let timeline = dataset.schema.structure.timeline.as_ref();
    let last_class = dataset.schema.target.classes.len().saturating_sub(1);
    let mut probabilities = Vec::new();
    let figures = |outcome: Outcome<'_>| {
        let moment =
            timeline.map_or(outcome.row as f64 + 1.0, |timeline| timeline.moments[outcome.row]);
        if objective.answer == Answer::Number {
            return [moment, outcome.actual, outcome.predicted];
        }
        tally.probabilities(outcome, &mut probabilities);
        let [actual, predicted] =
            [outcome.actual, outcome.predicted].map(|class| f64::from(class == last_class as f64));
        [moment, actual, probabilities.get(last_class).copied().unwrap_or(predicted)]
    };
    let mut rows: Vec<[f64; 3]> =
        tally.outcomes().map(figures).filter(|[moment, ..]| !moment.is_nan()).collect();
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));

    let size = rows.len().div_ceil(MOST_PERIODS).max(if objective.answer == Answer::Number {
        1
    } else {
        ROWS_FOR_A_SHARE
    });
    let mut rest = &rows[..];
    let mut periods = Vec::new();
    while let Some(&[start, ..]) = rest.first() {
        // A short remainder joins the last period.
        let [end, ..] = rest[if rest.len() < 2 * size { rest.len() } else { size } - 1];
        let own;
        (own, rest) = rest.split_at(rest.partition_point(|&[moment, ..]| moment <= end));
        let [actual, predicted] =
            [1, 2].map(|figure| own.iter().map(|row| row[figure]).sum::<f64>() / own.len() as f64);
        let start = if timeline.is_some_and(|timeline| timeline.is_in_days) {
            date_text(start)
        } else {
            figure(start)
        };
        periods.push(Period { start, rows: own.len(), actual, predicted });
    }
    periods
}
