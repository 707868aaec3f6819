//! Why a row gets its answer: integrated gradients (Sundararajan, Taly and Yan, 2017).
//!
//! The path from the typical row is straight in the terms, where it meets no edge of a bin.

use std::sync::{Mutex, PoisonError};

use super::branch::Branch;
use super::model::Model;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::model::Answer;
use crate::precision::Precision;
use crate::vectors::difference;

/// Rows that are explained at a time, so that their sums stay in the cache.
const ROWS_AT_ONCE: usize = 256;

/// Why a row got its answer: a number, or the probability of the positive of two classes or of the
/// predicted one of more. Where the loss gives no probabilities, it is that class's score.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The same figure for a typical row, whose inputs are all at their means.
    pub typical: f64,
    /// How far each of [`Model::features`] moved it from there. They add up to the whole distance.
    pub effects: Vec<f64>,
}

impl Explanation {
    /// The places in `effects` of the `most` largest, from the largest down.
    pub fn largest(&self, most: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.effects.len()).collect();
        order.sort_by(|&a, &b| self.effects[b].abs().total_cmp(&self.effects[a].abs()));
        order.truncate(most);
        order
    }
}

pub(super) struct Explainer<'a> {
    model: &'a Model,
    terms_by_feature: Vec<Vec<usize>>,
    /// The typical row's scores.
    start: Vec<f64>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Vec<Branch>>>,
}

/// What is explained of one row.
struct Journey {
    from: f64,
    to: f64,
    /// What a change in each score adds to it, such that all of them add up to `to - from`.
    worths: Vec<f64>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(model: &'a Model) -> Result<Self> {
        let parts = &model.parts;
        Ok(Self {
            model,
            terms_by_feature: parts.body.terms_by_feature(&parts.features),
            start: model.scorers.of_terms(&parts.typical)?,
            idle: Mutex::default(),
        })
    }

    /// The typical row's own answer, unless that depends on which class a row is given.
    pub(super) fn typical(&self) -> Option<f64> {
        (self.start.len() == 1).then(|| self.journey(&self.start).from)
    }

    /// For each of the first so many `rows` of the encoded `inputs`.
    pub(super) fn explain(&self, inputs: &Matrix, rows: usize) -> Result<Vec<Explanation>> {
        let (body, typical) = (&self.model.parts.body, &self.model.parts.typical);
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let backend = self.model.scorers.backend.clone().with_precision(Precision::F32);
        let mut branches = reused.unwrap_or_else(|| Branch::all(body, &backend));
        let mut all = Vec::with_capacity(rows);
        for terms in body.terms(inputs.clone()).to_vec()[..rows * typical.len()]
            .chunks(ROWS_AT_ONCE * typical.len())
        {
            all.extend(self.of_terms(&mut branches, terms)?);
        }
        idle().push(branches);
        Ok(all)
    }

    fn of_terms(&self, branches: &mut [Branch], terms: &[f64]) -> Result<Vec<Explanation>> {
        let typical = &self.model.parts.typical;
        let scores = self.model.scorers.of_terms(terms)?;
        let journeys: Vec<Journey> =
            scores.chunks(self.start.len()).map(|z| self.journey(z)).collect();
        let worths: Vec<f64> =
            journeys.iter().flat_map(|journey| journey.worths.iter().copied()).collect();
        // What a change of 1 in each term of each row is worth.
        let mut slopes = vec![0.0; terms.len()];
        for branch in branches {
            branch.add_mean_slopes(typical, terms, &worths, &mut slopes)?;
        }
        let rows = terms.chunks(typical.len()).zip(slopes.chunks(typical.len()));
        let explanation =
            |((terms, slopes), Journey { from, to, .. }): ((&[f64], &[f64]), Journey)| {
                let effect = |own: &Vec<usize>| {
                    own.iter().map(|&term| (terms[term] - typical[term]) * slopes[term]).sum()
                };
                Explanation {
                    typical: from,
                    effects: adding_up_to(
                        self.terms_by_feature.iter().map(effect).collect(),
                        to - from,
                    ),
                }
            };
        Ok(rows.zip(journeys).map(explanation).collect())
    }

    /// From the typical row to one whose scores are `z`.
    fn journey(&self, z: &[f64]) -> Journey {
        let (objective, moves) = (self.model.parts.objective, difference(z, &self.start));
        if objective.answer == Answer::Number {
            let [from, to] = [&self.start[..], z].map(|z| self.model.answer(z));
            // Less than the scale, where an answer was raised to 0.
            let worth = if moves[0] == 0.0 {
                self.model.parts.units.affine.scale
            } else {
                (to - from) / moves[0]
            };
            return Journey { from, to, worths: vec![worth] };
        }
        let output = if z.len() == 1 { 0 } else { self.model.answer(z) as usize };
        if !objective.has_probabilities() {
            let worths = (0..z.len()).map(|other| f64::from(other == output)).collect();
            return Journey { from: self.start[output], to: z[output], worths };
        }
        let [mut before, mut after] = [Vec::new(), Vec::new()];
        objective.probabilities(&self.start, &mut before);
        objective.probabilities(z, &mut after);
        // Of two classes, the first has no score of its own.
        let unscored = after.len() - z.len();
        let moves = [vec![0.0; unscored], moves].concat();
        let class = output + unscored;
        let worths = probability_worths(class, &before, &after, &moves).split_off(unscored);
        Journey { from: before[class], to: after[class], worths }
    }
}

/// Shares out the change in the probability of `class` among the `moves` of all scores. As
/// probabilities sum to 1, it is the sum over other classes of what each has ceded to this one.
fn probability_worths(class: usize, before: &[f64], after: &[f64], moves: &[f64]) -> Vec<f64> {
    let worth = |other: usize| {
        let (gap, ceded) = (
            moves[class] - moves[other],
            after[class] * before[other] - before[class] * after[other],
        );
        if gap.abs() < 1e-9 { -after[class] * before[other] } else { -ceded / gap }
    };
    let mut worths: Vec<f64> = (0..moves.len()).map(worth).collect();
    worths[class] -= worths.iter().sum::<f64>();
    worths
}

/// `effects`, with the small error of the integral shared out by size.
fn adding_up_to(mut effects: Vec<f64>, distance: f64) -> Vec<f64> {
    let (sum, size) =
        effects.iter().fold((0.0, 0.0), |(sum, size), effect| (sum + effect, size + effect.abs()));
    if size > 0.0 {
        effects.iter_mut().for_each(|effect| *effect += (distance - sum) * effect.abs() / size);
    }
    effects
}
