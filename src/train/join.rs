//! Makes one model of a `fit`'s experts, and gives each its scope.

use super::dataset::Dataset;
use super::finish::unusable;
use super::plan::{AskedGroups, AskedTime, Question};
use super::select::{TrainedExpert, TrainedExperts};
use crate::common::Result;
use crate::data::{Column, Feature, Structure, Timeline, clock};
use crate::numeric::Range;
use crate::score::Importance;
use crate::trained::{Condition, Model, Parts};

/// One model of `models`, which has one for each of the `trained` experts. `columns` are those of the whole table.
pub(super) fn joined(
    trained: &TrainedExperts<'_>,
    models: Vec<Model>,
    columns: &[Column],
    importance: Vec<Importance>,
) -> Result<Model> {
    let main = &models[trained.main].parts;
    let has_a_later = |own: &TrainedExpert<'_>| {
        trained
            .all
            .iter()
            .any(|other| other.question == Question { time: AskedTime::Later, ..own.question })
    };
    let mut experts = Vec::new();
    for (own, model) in trained.all.iter().zip(&models) {
        let mut expert = model.parts.main().clone();
        expert.rescale(model.parts.units.affine, main.units.affine);
        let dataset = own.context.dataset;
        let Structure { groups, timeline, .. } = &dataset.schema.structure;
        if experts.len() + 1 < trained.all.len() {
            let groups = groups.as_ref().filter(|_| own.question.groups == AskedGroups::Known);
            expert.scope.extend(groups.map(|groups| Condition::Known { position: groups.column }));
            if let Some(timeline) = timeline
                .as_ref()
                .filter(|_| own.question.time == AskedTime::Same && has_a_later(own))
            {
                expert.scope.extend(within_training(dataset, &expert.features, timeline)?);
            }
        }
        experts.push(expert);
    }
    let is_read = |position: usize| {
        experts.iter().any(|expert| Feature::find(&expert.features, position).is_some())
    };
    let column = |(position, (own, whole)): (usize, (&Column, &Column))| {
        if is_read(position) || !whole.is_feature() { whole.clone() } else { own.clone() }
    };
    let columns = main.columns.iter().zip(columns).enumerate().map(column).collect();
    let parts = Parts { columns, experts, main: trained.main, importance, ..Parts::clone(main) };
    Model::new(parts).map_err(|flaw| unusable(trained.main().context.dataset, flaw))
}

/// The condition that a row's time lies between those of the first and the last training row.
fn within_training(
    dataset: &Dataset<'_>,
    features: &[Feature],
    timeline: &Timeline,
) -> Result<Option<Condition>> {
    let Some(weights) = clock(features, timeline) else { return Ok(None) };
    let dated = || {
        (0..timeline.moments.len())
            .filter(|&row| !(timeline.moments[row] + dataset.answers.at(row)).is_nan())
    };
    let by_time = |&a: &usize, &b: &usize| timeline.moments[a].total_cmp(&timeline.moments[b]);
    let mut ends =
        Vec::from_iter(dated().min_by(by_time).into_iter().chain(dated().max_by(by_time)));
    ends.sort_unstable();
    let inputs = dataset.encode(&ends, features)?;
    let time = |row: usize| {
        weights
            .iter()
            .map(|&(input, weight)| weight * inputs.at(row * inputs.shape().columns + input))
            .sum()
    };
    let Range { low, high } = Range::EMPTY.including(&Vec::from_fn(ends.len(), time));
    let rounding = 1e-9 * (high - low);
    Ok(Some(Condition::Within {
        weights,
        range: Range { low: low - rounding, high: high + rounding },
    }))
}
