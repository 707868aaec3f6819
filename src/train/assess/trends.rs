//! Carries a steady trend on past the values that training saw, where the networks would level off.

use super::importance::Reliance;
use super::responses::{InputChange, mean_scores};
use crate::common::Result;
use crate::data::{Basis, Feature, Kind, Numeric, Schema};
use crate::model::{Activation, Layer};
use crate::numeric::{Matrix, Range};
use crate::train::fold::FoldSummary;
use crate::trained::{Ensemble, Member};

/// A column must give this share of the variance that all give.
const LEAST_SHARE: f64 = 0.1;
/// The rows that a column is tried in.
const ROWS: usize = 8;
/// Where it is tried, in widths of its range outwards from an end. The first three show the trend.
const STEPS: [f64; 8] = [-0.5, -0.25, 0.0, 0.125, 0.25, 0.5, 1.0, 3.0];
const AT_THE_END: usize = 2;

/// A path that is 0 within training's ranges, and that beyond them makes up what `paths` fall short of their own trend. `None` if none has one.
pub(crate) fn carried_trends(
    paths: &[Ensemble],
    fold: &FoldSummary,
    schema: &Schema,
    reliance: &Reliance,
) -> Result<Option<Ensemble>> {
    let total: f64 = reliance.variances.iter().map(|(_, variance)| variance).sum();
    // Whether a trend in time goes on has been tried on later rows.
    let is_time = |position| {
        schema.structure.timeline.iter().any(|timeline| timeline.parts.contains(&position))
    };
    let mut changes = Vec::new();
    for &(position, _) in reliance
        .variances
        .iter()
        .filter(|&&(position, variance)| variance >= LEAST_SHARE * total && !is_time(position))
    {
        let Some((
            first,
            feature @ Feature {
                kind: Kind::Numeric(Numeric { affine, seen: Some(seen), .. }), ..
            },
        )) = Feature::find(&fold.features, position)
        else {
            continue;
        };
        let Range { low, high } = *seen;
        for (end, outwards) in
            [(high, high - low), (low, low - high)].into_iter().filter(|_| high > low)
        {
            changes.extend(STEPS.map(|step| InputChange {
                inputs: first..first + feature.width(),
                entry: (first, affine.apply(end + step * outwards)),
            }));
        }
    }
    if changes.is_empty() {
        return Ok(None);
    }
    let scores = mean_scores(paths, &fold.sample.x, ROWS, &changes)?;
    let (mut sources, mut origins, mut slopes, mut weights) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (changes, scores) in changes.chunks(STEPS.len()).zip(scores.chunks(STEPS.len())) {
        let slope =
            |step: usize| (scores[step + 1] - scores[step]) / (STEPS[step + 1] - STEPS[step]);
        // The gentler of the last two slopes, so that a curve that is levelling off is not carried far.
        let trend = if slope(0).abs() < slope(1).abs() { slope(0) } else { slope(1) };
        for step in (AT_THE_END..STEPS.len() - 1).filter(|_| slope(0) * slope(1) > 0.0) {
            let [(source, from), (_, to)] = [changes[step].entry, changes[step + 1].entry];
            sources.push(source);
            origins.push(from);
            slopes.push((to - from).recip());
            weights.push((trend - slope(step)) * (STEPS[step + 1] - STEPS[step]));
        }
    }
    if weights.is_empty() {
        return Ok(None);
    }
    let layer =
        Layer { weights: Matrix::new(weights.len(), 1, &weights)?, bias: Matrix::zeros(1, 1) };
    let member = Member { share: 1.0, activation: Activation::default(), layers: vec![layer] };
    Ok(Some(Ensemble::new(Some(Basis::of_ramps(sources, origins, slopes)), vec![member])))
}
