//! Scales each term of a text by how much it says of the target, so that a penalty spares the telling ones.
//!
//! This follows the naive Bayes ratios of Wang and Manning (2012), for any number of classes.

use super::targets::Targets;
use crate::data::{Feature, Role};
use crate::model::{Answer, Link};
use crate::numeric::{Matrix, dot};
use crate::train::dataset::Dataset;

/// A scale for each input of `x`, learned from its training `rows`. Inputs that are no terms of a text get 1.
pub(super) fn term_scales(
    x: &Matrix,
    features: &[Feature],
    dataset: &Dataset<'_>,
    targets: &Targets,
    rows: impl Iterator<Item = usize>,
) -> Vec<f64> {
    let classes = dataset.schema.target.classes.len().max(2);
    let mut counts = vec![0f32; x.shape().columns * classes];
    let mut squares = vec![0.0; x.shape().columns];
    for row in rows {
        let class = class_of(row, dataset, targets);
        for (input, value) in x.entries(row) {
            counts[input * classes + class] += 1.0;
            squares[input] += value * value;
        }
    }
    let mut scales = Vec::with_capacity(x.shape().columns);
    for feature in features {
        let own = scales.len()..scales.len() + feature.width();
        match feature.role() {
            Role::Text => scales.extend(of_one_text(
                &counts[own.start * classes..own.end * classes],
                &squares[own],
                classes,
            )),
            _ => scales.resize(own.end, 1.0),
        }
    }
    scales
}

/// Numbers make two classes: those above what their scores start from, and the rest.
fn class_of(row: usize, dataset: &Dataset<'_>, targets: &Targets) -> usize {
    let answer = dataset.answers.at(row);
    if dataset.answer() != Answer::Number {
        return answer as usize;
    }
    let offset = dataset.offsets_of(row).first().copied().unwrap_or(0.0);
    let expected = if dataset.objective.link == Link::Log { offset.exp() } else { offset };
    usize::from(targets.scaled(answer) > expected)
}

/// From the `counts` of each term in each class. Rows keep their mean squared length, of which each term has its `squares`.
fn of_one_text(counts: &[f32], squares: &[f64], classes: usize) -> Vec<f64> {
    let mut totals = vec![1.0; classes];
    for counts in counts.chunks_exact(classes) {
        totals.iter_mut().zip(counts).for_each(|(total, &count)| *total += f64::from(count));
    }
    let all: f64 = totals.iter().sum();
    let advantages =
        Vec::from_iter(totals.iter().map(|total| (all / total / classes as f64) as f32));
    // The variance over the classes of the log of how much commoner the term is in each. Every term
    // starts with one text for each class, shared out by the classes' sizes.
    let relevance = |counts: &[f32]| {
        let seen = counts.iter().zip(&advantages).filter(|&(&count, _)| count > 0.0);
        let logs = seen.map(|(count, advantage)| f64::from((count * advantage).ln_1p()));
        let (sum, squares) =
            logs.fold((0.0, 0.0), |(sum, squares), log| (sum + log, squares + log * log));
        (squares / classes as f64 - (sum / classes as f64).powi(2)).max(0.0)
    };
    let relevances = Vec::from_iter(counts.chunks_exact(classes).map(relevance));
    let typical = dot(&relevances, squares) / squares.iter().sum::<f64>();

    let scale = |relevance: &f64| match typical > 0.0 {
        true => ((1.0 + relevance / typical) / 2.0).sqrt(),
        false => 1.0,
    };
    relevances.iter().map(scale).collect()
}
