//! The last changes to a model's weights: trends past the data, totals that add up, and rounding.

use super::assess::{Reliance, carried_trends};
use super::context::FitContext;
use super::run::Run;
use super::select::Selection;
use crate::common::Result;
use crate::data::{Feature, Role};
use crate::model::{Answer, Link};
use crate::score::Unseen;
use crate::trained::{Ensemble, ModelKind};

/// A single layer for classes with more weights than this has those of its words and flags rounded.
const MOST_EXACT_WEIGHTS: usize = 1 << 18;
/// To a multiple of this, which moves a probability by under half a percent of itself.
const STEP: f64 = 1.0 / 128.0;

/// The paths of `run`, as its model is to have them.
pub(super) fn adjusted_paths(
    context: &FitContext<'_>,
    selection: &Selection<'_>,
    run: &Run,
    reliance: &Reliance,
) -> Result<Vec<Ensemble>> {
    let config = &selection.search.config;
    let mut paths = run.paths.clone();
    match config.objective.link {
        Link::Identity if config.ensemble().is_some() => {
            paths.extend(carried_trends(&paths, &run.fold, &context.dataset.schema, reliance)?)
        }
        Link::Log => paths[0].shift(balance(context, selection)),
        _ => {}
    }
    let width: usize = run.fold.features.iter().map(Feature::width).sum();
    if matches!(config.objective.answer, Answer::Classes(count) if count * width > MOST_EXACT_WEIGHTS)
    {
        paths
            .iter_mut()
            .filter(|path| path.kind() == ModelKind::Linear)
            .for_each(|path| round(path, &run.fold.features));
    }
    Ok(paths)
}

/// What to add to the score, so that the out-of-fold predictions add up to their targets.
fn balance(FitContext { dataset, plan, .. }: &FitContext<'_>, selection: &Selection<'_>) -> f64 {
    let config = &selection.search.config;
    // A model that was set by hand stays the one that was asked for, and a gap on other data is drift.
    let is_default = selection.search.picks_its_penalty || config.ensemble().is_some();
    let has_own_rows = selection.trial().validation.is_some()
        && matches!(plan.partition.unseen, Unseen::Alike | Unseen::OtherGroups);
    if !(is_default
        && has_own_rows
        && plan.folds_cover_all_rows()
        && config.objective.power().is_some())
    {
        return 0.0;
    }
    let ordinary = dataset.schema.facts[dataset.schema.target.position].ordinary();
    let (mut actual, mut predicted) = (0.0, 0.0);
    for outcome in selection.trial().tally.outcomes() {
        let weight = dataset.weights.of(outcome.row);
        actual += weight * ordinary.clamp(outcome.actual);
        predicted += weight * ordinary.clamp(outcome.predicted);
    }
    // A wider gap is that of a few wild predictions, which the others should not pay for.
    (actual / predicted).ln().clamp(-0.05, 0.1)
}

/// Rounded weights pack to a quarter of the size. Those of numbers stay exact, since their inputs may be large.
fn round(path: &mut Ensemble, features: &[Feature]) {
    let is_small = |feature: &Feature| {
        std::iter::repeat_n(
            matches!(feature.role(), Role::Text | Role::Categorical),
            feature.width(),
        )
    };
    let is_small = Vec::from_iter(features.iter().flat_map(is_small));
    path.change_input_weights(|input, weight| {
        if is_small[input] { (weight / STEP).round() * STEP + 0.0 } else { weight }
    });
}
