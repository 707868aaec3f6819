//! Learns from the out-of-fold errors of a number which rows are hard, for its intervals.
//!
//! The size of an error is taken to be a product of factors. They are added one at a time, each
//! from the prediction or one input, for as long as one explains more than luck would.

use foldhash::HashMap;
use rayon::prelude::*;

use super::importance::Reliance;
use crate::common::Result;
use crate::data::Feature;
use crate::numeric::{Moments, odd_stride};
use crate::score::{Outcome, Sampling, Tally, Unseen, student_factor};
use crate::train::context::FitContext;
use crate::train::plan::Plan;
use crate::trained::{BlankCost, ConformalIntervals, Covariate, ErrorFactor};

/// The numbers that it learns from, and bounds on the rows that those make.
const CELLS: usize = 1 << 19;
const ROWS: (usize, usize) = (500, 20_000);

/// The mean square of an input that many rows set.
const COMMON: f64 = 0.02;

const MOST_FACTORS: usize = 8;
const MOST_BINS: usize = 16;
const ROWS_PER_BIN: usize = 80;

/// Each bin is taken to have this many ordinary rows too, so that a small one stays near 1.
const PRIOR_ROWS: f64 = 10.0;

/// With this many blank cells of a column, the errors themselves show what a blank costs.
const BLANKS_TO_LEARN_FROM: f64 = 40.0;
/// A blank that adds less than this share to the variance of the errors is passed over.
const LEAST_BLANK_COST: f64 = 0.02;
/// The quantiles that are kept.
const QUANTILES: usize = 1001;

/// The rows, cut into about equal bins by one covariate.
struct Binned {
    covariate: Covariate,
    values: Vec<f64>,
    bins: Vec<u8>,
}

/// `None` without enough finite errors. `features` are those of the finished model.
pub(crate) fn spread(
    context: &FitContext<'_>,
    tally: &Tally,
    features: &[Feature],
    reliance: &Reliance,
) -> Result<Option<ConformalIntervals>> {
    let FitContext { dataset, plan: Plan { partition, .. }, .. } = context;
    let width = features.iter().map(Feature::width).sum::<usize>();
    let is_seldom_blank = |feature: &Feature| {
        feature.missing_share() * (dataset.labelled as f64) < BLANKS_TO_LEARN_FROM
    };
    let usable = usable_inputs(features, is_seldom_blank);
    let stride = odd_stride(tally.rows.len() / (CELLS / usable.len().max(1)).clamp(ROWS.0, ROWS.1));
    let mut outcomes: Vec<Outcome<'_>> = tally.outcomes().step_by(stride).collect();
    outcomes.sort_by_key(|outcome| outcome.row);
    let inputs = dataset
        .encode(&outcomes.iter().map(|outcome| outcome.row).collect::<Vec<_>>(), features)?;
    let binned = |covariate: Covariate| {
        let value = |(row, outcome): (usize, &Outcome<'_>)| {
            covariate.value(outcome.predicted, |input| inputs.at(row * width + input))
        };
        Binned::new(covariate, outcomes.iter().enumerate().map(value).collect())
    };
    let covariates: Vec<Covariate> = [Covariate::Prediction]
        .into_iter()
        .chain(usable.into_iter().map(Covariate::Input))
        .collect();
    let covariates: Vec<Binned> = covariates.into_par_iter().map(binned).collect();

    let mut errors: Vec<f64> =
        outcomes.iter().map(|outcome| outcome.actual - outcome.predicted).collect();
    let clusters = partition.clusters_of(outcomes.iter().map(|outcome| outcome.row));
    let mut weights =
        Vec::from_iter(outcomes.iter().map(|outcome| dataset.weights.of(outcome.row)));
    if partition.unseen == Unseen::OtherGroups {
        count_groups_alike(&mut weights, &clusters);
    }
    let sampling = Sampling { rows: errors.len(), weights: &weights, clusters: &clusters };
    let factors = std::iter::from_fn(|| next_factor(&covariates, &mut errors, sampling))
        .take(MOST_FACTORS)
        .collect();
    let mean_square = sampling.moments(errors.iter().map(|error| error * error)).mean();
    if !clusters.is_empty() {
        let independent = sampling.effective_rows(errors.iter().copied());
        errors
            .iter_mut()
            .for_each(|error| *error *= allowance(*error / mean_square.sqrt(), independent));
    }

    let mut weighed = Vec::from_iter(errors.into_iter().zip(weights));
    if partition.unseen == Unseen::Later {
        // Which way the latest rows strayed says little of the next, once they have been learned from.
        weighed.extend(weighed.clone().into_iter().map(|(error, weight)| (-error, weight)));
    }
    let blank = |&(position, variance): &(usize, f64)| {
        let cost = variance / mean_square;
        let is_telling = cost.is_finite() && cost >= LEAST_BLANK_COST;
        (is_telling && is_seldom_blank(Feature::find(features, position)?.1))
            .then_some(BlankCost { position, cost })
    };
    let blanks = reliance.variances.iter().filter_map(blank).collect();
    let spread =
        ConformalIntervals { factors, blanks, errors: quantiles(weighed), rows: outcomes.len() };
    Ok(Some(spread).filter(|spread| spread.fits(width)))
}

/// A new group is as likely to be like a small one as like a large one.
fn count_groups_alike(weights: &mut [f64], groups: &[u32]) {
    let mut sizes = HashMap::<u32, f64>::default();
    groups.iter().for_each(|&group| *sizes.entry(group).or_default() += 1.0);
    weights.iter_mut().zip(groups).for_each(|(weight, group)| *weight /= sizes[group]);
}

/// How much further out than `z` standard deviations a new error may lie, when only so many
/// `independent` ones are known. It turns a normal interval into Student's.
fn allowance(z: f64, independent: f64) -> f64 {
    student_factor(z.abs().min(3.0), independent - 1.0) * (1.0 + 1.0 / independent).sqrt()
}

/// Evenly spaced ones, from the least of some errors to the greatest, by their weights.
fn quantiles(mut weighed: Vec<(f64, f64)>) -> Vec<f64> {
    weighed.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    for (_, weight) in &mut weighed {
        total += *weight;
        *weight = total;
    }
    let count = weighed.len().min(QUANTILES);
    let quantile = |index: usize| {
        let below = total * index as f64 / (count - 1).max(1) as f64;
        weighed[weighed.partition_point(|&(_, passed)| passed <= below).min(weighed.len() - 1)].0
    };
    Vec::from_fn(count, quantile)
}

/// Of sparse rows, only those that many rows set. What a blank costs is known otherwise where it `is_seldom_blank`.
fn usable_inputs(features: &[Feature], is_seldom_blank: impl Fn(&Feature) -> bool) -> Vec<usize> {
    let is_sparse = Feature::are_sparse(features);
    let are_usable = |feature: &Feature| {
        let blank = feature.missing_input().filter(|_| is_seldom_blank(feature));
        let inputs = feature.inputs("").into_iter().enumerate();
        inputs.map(move |(place, input)| {
            Some(place) != blank && (!is_sparse || input.mean_square >= COMMON)
        })
    };
    features
        .iter()
        .flat_map(are_usable)
        .enumerate()
        .filter_map(|(place, is_usable)| is_usable.then_some(place))
        .collect()
}

/// The factor that best explains the size of `errors`, which it then divides, if one is clear.
fn next_factor(
    covariates: &[Binned],
    errors: &mut [f64],
    sampling: Sampling<'_>,
) -> Option<ErrorFactor> {
    let mean = errors.iter().map(|error| error.abs()).sum::<f64>() / errors.len() as f64;
    let sizes: Vec<f64> = errors.iter().map(|error| error.abs() / mean).collect();
    // Rows that err together would pass off one group's bad luck as a pattern.
    let rows_to_one = errors.len() as f64
        / Sampling { weights: &[], ..sampling }.effective_rows(errors.iter().copied());
    let variance = Moments::of(&sizes).variance() * rows_to_one;
    // The luckiest of many covariates gains about this much.
    let luck = 2.0 * (covariates.len() as f64).ln() + 2.0;
    let judged = covariates.par_iter().map(|covariate| {
        let (factor, gain) = covariate.factor(&sizes);
        (gain / variance - 2.0 * (factor.points.len() - 1) as f64 - luck, factor, covariate)
    });
    let clear: Vec<_> = judged.filter(|&(lead, ..)| lead > 0.0).collect();
    let (_, factor, covariate) = clear.into_iter().max_by(|a, b| a.0.total_cmp(&b.0))?;
    errors.iter_mut().zip(&covariate.values).for_each(|(error, &value)| *error /= factor.at(value));
    Some(factor)
}

impl Binned {
    fn new(covariate: Covariate, values: Vec<f64>) -> Self {
        let count = (values.len() / ROWS_PER_BIN).clamp(2, MOST_BINS);
        let mut sorted: Vec<f64> =
            values.iter().copied().step_by(odd_stride(values.len() / 1000)).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let mut edges: Vec<f64> =
            (1..count).filter_map(|bin| sorted.get(bin * sorted.len() / count).copied()).collect();
        edges.dedup();
        let bins =
            values.iter().map(|&value| edges.partition_point(|&edge| edge < value) as u8).collect();
        Self { covariate, values, bins }
    }

    /// The factor for errors of these `sizes`, whose mean is 1, and the deviance that it saves.
    fn factor(&self, sizes: &[f64]) -> (ErrorFactor, f64) {
        let mut sums = [[0.0; 3]; MOST_BINS];
        for ((&bin, value), size) in self.bins.iter().zip(&self.values).zip(sizes) {
            let [rows, values, sizes] = &mut sums[usize::from(bin)];
            (*rows, *values, *sizes) = (*rows + 1.0, *values + value, *sizes + size);
        }
        let mut points = Vec::new();
        let mut gain = 0.0;
        for [rows, values, sizes] in sums.into_iter().filter(|&[rows, ..]| rows > 0.0) {
            let factor = (sizes + PRIOR_ROWS) / (rows + PRIOR_ROWS);
            points.push((values / rows, factor));
            gain += 2.0 * (sizes - sizes / factor - rows * factor.ln());
        }
        (ErrorFactor { of: self.covariate, points }, gain)
    }
}
