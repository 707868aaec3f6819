//! Why a row gets its answer: integrated gradients (Sundararajan, Taly and Yan, 2017).
//!
//! The path from the typical row is straight in the terms, where it meets no edge of a bin.

use std::sync::{Mutex, PoisonError};

use super::branch::Branch;
use super::ensemble::Member;
use super::expert::Expert;
use super::model::Model;
use super::scorer::Scorers;
use crate::common::Result;
use crate::model::Answer;
use crate::numeric::{Matrix, Precision, add_scaled, difference, dot};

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
    /// Where the model takes sparse rows as one column: each LIBSVM index that the row has, with its own
    /// part of that column's effect, from the largest down. The rest is owed to the indices that it lacks.
    pub by_index: Vec<(u32, f64)>,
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
    expert: &'a Expert,
    scorers: &'a Scorers,
    /// How many features the model has, and for each path's terms the places of their own among them.
    features: usize,
    owners: Vec<Vec<usize>>,
    /// The typical row's terms on each path, and its scores.
    typical: Vec<Matrix>,
    start: Vec<f64>,
    /// Those that no thread is using.
    idle: Mutex<Vec<Vec<BranchBaseline>>>,
}

/// A branch, and where the typical row puts its first layer.
struct BranchBaseline {
    /// The place of the path that it is on.
    path: usize,
    branch: Branch,
    start: Vec<f64>,
    /// Each feature's part of `start`.
    parts: Vec<Vec<f64>>,
}

/// What is explained of one row.
struct AnswerChange {
    from: f64,
    to: f64,
    /// What a change in each score adds to it, such that all of them add up to `to - from`.
    worths: Vec<f64>,
}

impl<'a> Explainer<'a> {
    /// One for each expert.
    pub(super) fn all(model: &'a Model) -> Result<Vec<Self>> {
        let positions = model.parts.feature_positions();
        let of_expert = |(expert, scorers): (&'a Expert, &'a Scorers)| {
            let typical: Vec<Matrix> = expert
                .paths
                .iter()
                .map(|path| Matrix::new(1, path.typical.len(), &path.typical))
                .collect::<Result<_>>()?;
            let mut start = Vec::new();
            scorers.scorer().of_terms(typical.iter().cloned(), &mut start)?;
            let place = |own: usize| {
                positions.partition_point(|&position| position < expert.features[own].position)
            };
            Ok(Self {
                model,
                expert,
                scorers,
                features: positions.len(),
                owners: expert
                    .paths
                    .iter()
                    .map(|path| path.owners(&expert.features).into_iter().map(place).collect())
                    .collect(),
                start,
                typical,
                idle: Mutex::default(),
            })
        };
        model.parts.experts.iter().zip(&*model.scorers).map(of_expert).collect()
    }

    fn baselines(&self) -> Vec<BranchBaseline> {
        let backend = self.scorers.backend.clone().with_precision(Precision::F32);
        let baseline = |path: usize, member: &Member| {
            let branch = Branch::new(member, &backend);
            let mut parts = vec![vec![0.0; branch.units()]; self.features];
            for (term, mean) in self.typical[path].entries(0) {
                add_scaled(&mut parts[self.owners[path][term]], mean, branch.weights_of(term));
            }
            BranchBaseline { path, start: branch.sums(&self.typical[path]), parts, branch }
        };
        let paths = self.expert.paths.iter().enumerate();
        paths
            .flat_map(|(place, path)| {
                path.members.iter().map(move |member| baseline(place, member))
            })
            .collect()
    }

    /// The typical row's own answer, unless that depends on which class a row is given.
    pub(super) fn typical(&self) -> Option<f64> {
        (self.start.len() == 1).then(|| self.change(&self.start).from)
    }

    /// For each of the first so many `rows` of the encoded `inputs`.
    pub(super) fn explain(&self, inputs: &Matrix, rows: usize) -> Result<Vec<Explanation>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut baselines = reused.unwrap_or_else(|| self.baselines());
        let terms = Vec::from_iter(self.expert.paths.iter().map(|path| path.terms(inputs.clone())));
        let scores = self.scorers.scores(inputs)?;
        let changes = Vec::from_iter(
            scores.chunks_exact(self.start.len()).take(rows).map(|z| self.change(z)),
        );
        let mut all = Vec::with_capacity(rows);
        for changes in changes.chunks(ROWS_AT_ONCE) {
            let rows = Vec::from_iter(all.len()..all.len() + changes.len());
            let terms = Vec::from_iter(terms.iter().map(|terms| terms.select(&rows)));
            all.extend(self.of_terms(&mut baselines, &terms, changes)?);
        }
        idle().push(baselines);
        Ok(all)
    }

    /// Of rows that have these `terms` on each path.
    fn of_terms(
        &self,
        baselines: &mut [BranchBaseline],
        terms: &[Matrix],
        changes: &[AnswerChange],
    ) -> Result<Vec<Explanation>> {
        let worths: Vec<f64> =
            changes.iter().flat_map(|change| change.worths.iter().copied()).collect();
        let mut effects = vec![vec![0.0; self.features]; changes.len()];
        // The last path is on the inputs themselves, wherever there are any sparse ones.
        let last = terms.len() - 1;
        let indices = self.model.indices();
        let own_terms = |row| {
            terms[last]
                .entries(row)
                .take_while(|_| !indices.is_empty())
                .filter(|&(term, value)| term < indices.len() && value != 0.0)
        };
        let mut by_index = Vec::from_fn(changes.len(), |row| {
            Vec::from_iter(own_terms(row).map(|(term, _)| (indices[term], 0.0)))
        });
        for BranchBaseline { path, branch, start, parts } in baselines {
            let terms = &terms[*path];
            let slopes = branch.mean_slopes(start, &branch.sums(terms), &worths)?;
            for (row, (effects, slopes)) in
                effects.iter_mut().zip(slopes.chunks(branch.units())).enumerate()
            {
                for (term, value) in terms.entries(row).filter(|&(_, value)| value != 0.0) {
                    effects[self.owners[*path][term]] +=
                        value * dot(branch.weights_of(term), slopes);
                }
                effects
                    .iter_mut()
                    .zip(&*parts)
                    .for_each(|(effect, part)| *effect -= dot(part, slopes));
                for ((_, effect), (term, value)) in
                    by_index[row].iter_mut().zip(own_terms(row)).filter(|_| *path == last)
                {
                    *effect += (value - self.typical[last].at(term))
                        * dot(branch.weights_of(term), slopes);
                }
            }
        }
        by_index.iter_mut().for_each(|row| row.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs())));
        let explanation = |((effects, by_index), change): (_, &AnswerChange)| Explanation {
            typical: change.from,
            effects: adding_up_to(effects, change.to - change.from),
            by_index,
        };
        Ok(effects.into_iter().zip(by_index).zip(changes).map(explanation).collect())
    }

    /// From the typical row to one whose scores are `z`.
    fn change(&self, z: &[f64]) -> AnswerChange {
        let objective = self.model.parts.objective;
        let moves = difference(z, &self.start);
        if objective.answer == Answer::Number {
            let [from, to] = [&self.start[..], z].map(|z| self.model.answer(z));
            // Less than the scale, where an answer was raised to 0.
            let worth = if moves[0] == 0.0 {
                self.model.parts.units.size()
            } else {
                (to - from) / moves[0]
            };
            return AnswerChange { from, to, worths: vec![worth] };
        }
        let output = if z.len() == 1 { 0 } else { self.model.answer(z) as usize };
        if !objective.has_probabilities() {
            let worths = (0..z.len()).map(|other| f64::from(other == output)).collect();
            return AnswerChange { from: self.start[output], to: z[output], worths };
        }
        let [mut before, mut after] = [Vec::new(), Vec::new()];
        objective.probabilities(&self.start, &mut before);
        objective.probabilities(z, &mut after);
        // Of two classes, the first has no score of its own.
        let unscored = after.len() - z.len();
        let moves = [vec![0.0; unscored], moves].concat();
        let class = output + unscored;
        let worths = probability_worths(class, &before, &after, &moves).split_off(unscored);
        AnswerChange { from: before[class], to: after[class], worths }
    }
}

/// Shares out the change in the probability of `class` among the `moves` of all scores. As
/// probabilities sum to 1, it is the sum over other classes of what each has ceded to this one.
fn probability_worths(class: usize, before: &[f64], after: &[f64], moves: &[f64]) -> Vec<f64> {
    let worth = |other: usize| {
        let gap = moves[class] - moves[other];
        let ceded = after[class] * before[other] - before[class] * after[other];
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
