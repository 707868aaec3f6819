//! Under a log link, what each value of a column multiplies the prediction by.

use serde::Serialize;

use super::responses::{InputChange, mean_scores};
use crate::common::{Result, figure};
use crate::data::{Categorical, Feature, Kind, Numeric, Output};
use crate::numeric::Matrix;
use crate::train::fold::FoldSummary;
use crate::trained::{Model, ModelKind};

/// The rows that a network's relativities are the geometric mean over. A single layer's are the same in all.
const ROWS: usize = 16;
/// The commonest values of one column that get one.
const MOST_VALUES: usize = 1_000;
/// The percentiles of a number that get one. The first is its base.
const PERCENTILES: [usize; 5] = [50, 10, 25, 75, 90];

/// What one value multiplies the prediction by, against its column's base level.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Relativity {
    /// Its name.
    pub column: String,
    /// A category, or a number in the column's own units.
    pub value: String,
    /// 1 for the base.
    pub relativity: f64,
    /// Whether it is the column's commonest category, or its median.
    pub is_base: bool,
}

/// One value of a column, and the place among the feature's inputs of the one that it sets.
struct TriedValue {
    name: String,
    place: usize,
    input: f64,
}

/// Those of the main expert, which was trained on `fold`. There are none without a log link.
pub(crate) fn relativities(model: &Model, fold: &FoldSummary) -> Result<Vec<Relativity>> {
    if model.parts.units.output != Output::Exponential {
        return Ok(Vec::new());
    }
    let expert = model.parts.main();
    let name = |feature: &Feature| &model.columns()[feature.position].name;
    let mut columns = Vec::new();
    let mut changes = Vec::new();
    let mut first = 0;
    for feature in &expert.features {
        let inputs = first..first + feature.width();
        let levels = match &feature.kind {
            Kind::Categorical(values) => of_categories(values),
            Kind::Numeric(numeric) if !numeric.transform.is_exposure() => {
                of_numbers(numeric, &fold.sample.x, first)
            }
            _ => Vec::new(),
        };
        changes.extend(levels.iter().map(|level| InputChange {
            inputs: inputs.clone(),
            entry: (first + level.place, level.input),
        }));
        columns.push((name(feature), levels));
        first = inputs.end;
    }
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let rows = if model.kind() == ModelKind::Linear { 1 } else { ROWS };
    let mut scores = mean_scores(&expert.paths, &fold.sample.x, rows, &changes)?.into_iter();
    let mut all = Vec::new();
    for (column, levels) in columns {
        let own = Vec::from_iter(scores.by_ref().take(levels.len()));
        all.extend(levels.into_iter().enumerate().map(|(place, level)| Relativity {
            column: column.clone(),
            value: level.name,
            relativity: (own[place] - own[0]).exp(),
            is_base: place == 0,
        }));
    }
    all.sort_by_cached_key(|own| {
        model.importance().iter().position(|other| other.column == own.column)
    });
    Ok(all)
}

/// From the commonest down.
fn of_categories(values: &Categorical) -> Vec<TriedValue> {
    let mut levels = Vec::from_iter(values.names().enumerate().map(|(place, name)| TriedValue {
        name: name.to_owned(),
        place,
        input: 1.0,
    }));
    // The pool of rare values is no level to compare with.
    let share = |level: &TriedValue| {
        if level.place < values.keys.len() { values.shares[level.place] } else { 0.0 }
    };
    levels.sort_by(|a, b| share(b).total_cmp(&share(a)));
    levels.truncate(MOST_VALUES);
    levels
}

/// From the `sample`, in which its input has the place `first`.
fn of_numbers(numeric: &Numeric, sample: &Matrix, first: usize) -> Vec<TriedValue> {
    let cells = (first..sample.shape().size()).step_by(sample.shape().columns);
    let mut inputs = Vec::from_iter(
        cells
            .filter(|at| numeric.missing_share.is_none() || sample.at(at + 1) == 0.0)
            .map(|at| sample.at(at)),
    );
    inputs.sort_unstable_by(f64::total_cmp);
    let mut levels = Vec::<TriedValue>::new();
    for &input in
        PERCENTILES.iter().filter_map(|percentile| inputs.get(inputs.len() * percentile / 100))
    {
        // An input is rounded to `f32`, which would make a trifle of a value of 0.
        let is_zero = (input - numeric.affine.apply(0.0)).abs() < 1e-5;
        let name = figure(if is_zero { 0.0 } else { numeric.value(input) });
        if levels.iter().all(|level| level.name != name) {
            levels.push(TriedValue { name, place: 0, input });
        }
    }
    levels
}
