//! Permutation importance: how much worse each fold's model does on its validation rows when one
//! column's values are shuffled among them.

mod draw;

use rayon::prelude::*;

use crate::backend::Backend;
use crate::common::Result;
use crate::data::{Units, Use, related_columns};
use crate::model::Answer;
use crate::numeric::{Matrix, Moments, Random, add_scaled, difference};
use crate::score::{Importance, Sampling};
use crate::train::context::FitContext;
use crate::train::plan::TrainConfig;
use crate::train::run::Run;
use crate::train::select::Trial;
use crate::trained::{Branch, Ensemble, Member};
use draw::Draw;

/// The cells that are shuffled: this many, or in a large table half as many as it has rows.
const CELLS: usize = 100_000;

/// Bounds on the rows that are drawn. The terms of all are held at once, and each score of each cell costs an exponential.
const FEWEST_ROWS: usize = 200;
const MOST_TERMS: usize = 1 << 22;
/// Text must be cut into its terms again.
const MOST_LISTED_TERMS: usize = 1 << 18;
const OUTPUTS_AT_FULL_BUDGET: usize = 20;

/// A small table is shuffled several times, to average out the luck of one shuffle, as long as
/// that costs little beside training on its rows.
const MOST_SHUFFLES: usize = 3;
const CELLS_PER_ROW: usize = 40;

const FIRST_STREAM: u64 = 100_000;

/// One fold's model, and some rows that it has not seen.
struct HeldOutRows<'a> {
    config: &'a TrainConfig,
    paths: Vec<PathTerms<'a>>,
    units: Units,
    draw: Draw,
    answers: Vec<f64>,
    /// What errors of a number are divided by, so that their squares stay finite.
    scale: f64,
}

/// One path of a fold's model, and its terms for the rows that were drawn.
struct PathTerms<'a> {
    members: &'a [Member],
    terms: Matrix,
    by_feature: Vec<Vec<usize>>,
}

/// What shuffling shows of each column that an expert uses. It is empty without validation.
#[derive(Default)]
pub(crate) struct Reliance {
    /// The most important first.
    pub(crate) importance: Vec<Importance>,
    /// For a number, the variance that each column on its own gives the answers, with its position in the table.
    pub(crate) variances: Vec<(usize, f64)>,
}

pub(crate) fn reliance(
    context: &FitContext<'_>,
    config: &TrainConfig,
    trial: &Trial,
) -> Result<Reliance> {
    let dataset = context.dataset;
    let first = &trial.runs[0].fold;
    if trial.validation.is_none() || trial.has_diverged() {
        return Ok(Reliance::default());
    }
    let folds = held_out(context, config, trial)?;
    let positions = Vec::from_iter(first.features.iter().map(|feature| feature.position));
    let mut sets = related_columns(dataset.table(), &dataset.schema, &positions);
    let related = sets.len();
    if dataset.answer() == Answer::Number {
        sets.extend(Vec::from_iter(
            sets.iter().filter(|set| set.len() > 1).flatten().map(|&place| vec![place]),
        ));
    }
    // Each share of the sets compiles the model anew, so there are no more than threads can use.
    let share = sets.len().div_ceil(rayon::current_num_threads().div_ceil(folds.len()));
    let of_fold = |fold: &HeldOutRows<'_>| {
        let mut parts: Vec<Losses> =
            sets.par_chunks(share).map(|sets| fold.losses(sets)).collect::<Result<_>>()?;
        let increases =
            parts.iter_mut().flat_map(|part| std::mem::take(&mut part.increases)).collect();
        Ok(Losses { increases, ..parts.swap_remove(0) })
    };
    let losses: Vec<Losses> =
        folds.par_iter().with_max_len(1).map(of_fold).collect::<Result<_>>()?;

    let rows = || folds.iter().flat_map(|fold| &fold.draw.rows);
    let clusters = context.plan.partition.clusters_of(rows().copied());
    let sampling = Sampling { rows: rows().count(), weights: &[], clusters: &clusters };
    let usual = Moments::of_all(losses.iter().flat_map(|fold| fold.usual.iter().copied())).mean();
    let value = |mean: f64| match dataset.answer() {
        Answer::Number => mean.max(0.0).sqrt() * folds[0].scale,
        _ => mean,
    };
    let increases =
        |set: usize| losses.iter().flat_map(move |fold| fold.increases[set].iter().copied());
    let name = |place: usize| dataset.schema.columns[positions[place]].name.clone();
    let mut reliance = Reliance::default();
    for (set, places) in sets.iter().enumerate() {
        let increase = sampling.moments(increases(set)).mean();
        // A shuffled value is twice as far from the true one, in squares, as the mean is.
        if let ([place], Answer::Number) = (&places[..], dataset.answer()) {
            reliance.variances.push((positions[*place], value(increase / 2.0).powi(2)));
        }
        let shuffled = usual + increase;
        let loss_increase = value(shuffled) - value(usual);
        let standard_error =
            value(shuffled + sampling.standard_error(increases(set))) - value(shuffled);
        if set < related && (loss_increase + standard_error).is_finite() {
            reliance.importance.extend(places.iter().map(|&place| {
                Importance {
                    column: name(place),
                    loss_increase,
                    standard_error,
                    with: places
                        .iter()
                        .filter(|&&other| other != place)
                        .map(|&other| name(other))
                        .collect(),
                }
            }));
        }
    }
    reliance.importance.sort_by(|a, b| b.loss_increase.total_cmp(&a.loss_increase));
    Ok(reliance)
}

fn held_out<'a>(
    context: &FitContext<'_>,
    config: &'a TrainConfig,
    trial: &'a Trial,
) -> Result<Vec<HeldOutRows<'a>>> {
    let FitContext { dataset, plan, .. } = context;
    let first = &trial.runs[0].fold;
    let cells = CELLS.max(dataset.rows() / 2) / config.outputs().div_ceil(OUTPUTS_AT_FULL_BUDGET);
    let row_size = trial.runs[0].paths[0].row_size(dataset.schema.row_size());
    let most_terms = if dataset.schema.has_lists() { MOST_LISTED_TERMS } else { MOST_TERMS };
    let wanted = (cells / first.features.len()).min(most_terms / row_size).max(FEWEST_ROWS);
    let shuffles = (wanted / trial.scores.rows())
        .min(CELLS_PER_ROW / first.features.len())
        .clamp(1, MOST_SHUFFLES);
    let ordinary = dataset.schema.facts[dataset.schema.target.position].ordinary();
    let rows = |fold| plan.partition.folds.rows(Some(fold), Use::Validation);

    let of_fold = |(number, run @ Run { fold, .. }): (usize, &'a Run)| {
        let mut random = Random::stream(config.seed, FIRST_STREAM + number as u64);
        let draw = Draw::new(
            dataset,
            rows(number),
            wanted.div_ceil(trial.runs.len()),
            shuffles,
            &mut random,
        );
        let inputs = dataset.encode(&draw.rows, &fold.features)?;
        let with_terms = |path: &'a Ensemble| {
            let mut by_feature = vec![Vec::new(); fold.features.len()];
            for (term, owner) in path.owners(&fold.features).into_iter().enumerate() {
                by_feature[owner].push(term);
            }
            PathTerms { members: &path.members, terms: path.terms(inputs.clone()), by_feature }
        };
        Ok(HeldOutRows {
            config,
            paths: run.paths.iter().map(with_terms).collect(),
            answers: draw.rows.iter().map(|&row| ordinary.clamp(dataset.answers.at(row))).collect(),
            units: fold.targets.units,
            scale: first.targets.units.size(),
            draw,
        })
    };
    let has_rows = |&(number, _): &(usize, &Run)| rows(number).next().is_some();
    trial.runs.par_iter().enumerate().filter(has_rows).map(of_fold).collect()
}

/// For each of a fold's rows, times its weight.
struct Losses {
    usual: Vec<f64>,
    /// For each set of columns.
    increases: Vec<Vec<f64>>,
}

impl HeldOutRows<'_> {
    /// Each of `sets` has the places of some features, which are shuffled together.
    fn losses(&self, sets: &[Vec<usize>]) -> Result<Losses> {
        let mut branches = Vec::new();
        for path in &self.paths {
            for member in path.members {
                let branch = Branch::new(member, &Backend::default());
                branches.push((path, branch.sums(&path.terms), branch));
            }
        }
        let mut losses = |features: &[usize], donors: &[usize]| {
            let mut scores = vec![0.0; self.answers.len() * self.config.outputs()];
            for (path, sums, branch) in &mut branches {
                let mut sums = sums.clone();
                for (row, (sums, &donor)) in
                    sums.chunks_exact_mut(branch.units()).zip(donors).enumerate()
                {
                    features
                        .iter()
                        .for_each(|&feature| path.swap(branch, sums, feature, [row, donor]));
                }
                branch.add_scores(&sums, &mut scores)?;
            }
            Result::Ok(self.of_scores(&scores))
        };
        let usual: Vec<f64> = losses(&[], &[])?;
        let increase = |set: &Vec<usize>| {
            let mut mean = vec![0.0; usual.len()];
            for donors in &self.draw.shuffles {
                let shuffled = difference(&losses(set, donors)?, &usual);
                add_scaled(&mut mean, 1.0 / self.draw.shuffles.len() as f64, &shuffled);
            }
            Ok(mean)
        };
        Ok(Losses { increases: sets.iter().map(increase).collect::<Result<_>>()?, usual })
    }

    /// Each row's loss, times its weight.
    fn of_scores(&self, scores: &[f64]) -> Vec<f64> {
        let objective = self.config.objective;
        let loss = |(z, &answer): (&[f64], &f64)| match objective.answer {
            Answer::Number => objective
                .scoring_loss(&[self.units.of_score(z[0]) / self.scale], answer / self.scale),
            _ => objective.scoring_loss(z, answer),
        };
        let losses = scores.chunks_exact(self.config.outputs()).zip(&self.answers).map(loss);
        losses.zip(&self.draw.weights).map(|(loss, weight)| loss * weight).collect()
    }
}

impl PathTerms<'_> {
    /// Moves the `sums` of one of two `rows`, as it takes the other's values of one `feature`.
    fn swap(&self, branch: &Branch, sums: &mut [f64], feature: usize, rows: [usize; 2]) {
        let terms = &self.by_feature[feature];
        if let Some(all) = self.terms.as_slice::<f64>() {
            let [own, given] = rows.map(|row| &all[row * self.terms.shape().columns..]);
            return branch.shift(sums, terms.iter().map(|&term| (term, given[term] - own[term])));
        }
        // Sparse terms are inputs, of which a feature's are neighbours.
        let (Some(&first), Some(&last)) = (terms.first(), terms.last()) else { return };
        let [own, given] = rows.map(|row| {
            self.terms.entries(row).filter(move |(term, _)| (first..=last).contains(term))
        });
        branch.shift(sums, given.chain(own.map(|(term, value)| (term, -value))));
    }
}
