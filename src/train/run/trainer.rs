//! Trains some settings on one fold, epoch by epoch, and decides when each stops.

use std::time::Instant;

use burn::tensor::Tensor;

use super::fold::Fold;
use super::history::{Epoch, Steps};
use super::recipe::{Candidate, Recipe};
use super::rows::Rows;
use super::scores::Tally;
use super::seconds::Seconds;
use super::step::Learner;
use crate::backend::Backend;
use crate::data::Use;
use crate::error::Result;
use crate::function::{Batches, Function};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::model::{Init, Layer, Loss, Objective};
use crate::random::Random;

/// Steps in one scan. Between scans, progress is reported and sums move to `f64`. A device
/// is not made to wait for that, and gets a whole epoch.
const STEPS_PER_SCAN: usize = 8192;

/// Rows that are scored in one step, and numbers that one scoring scan may return.
const SCORING_BATCH: usize = 128;
const SCORES_PER_SCAN: usize = 1 << 16;

/// What all runs of one `fit` share.
pub(super) struct Context<'a> {
    pub(super) rows: &'a Rows<'a>,
    pub(super) recipe: &'a Recipe,
    pub(super) objective: Objective,
    pub(super) backend: Backend,
    pub(super) init: Init,
    pub(super) records_steps: bool,
    /// Takes the number of rows just trained on.
    pub(super) progress: &'a (dyn Fn(usize) + Sync),
}

/// What a run is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// Its curves and scores are reported.
    Judge,
    /// Only its weights matter, after this many epochs at most.
    Refit { epochs: usize },
}

/// The outputs of the scoring function, in order.
#[derive(Clone, Copy)]
enum Scored {
    Measures,
    Scores,
}

/// One setting on one fold.
pub(super) struct Run {
    pub(super) rate: f64,
    pub(super) l2: f64,
    /// From epoch 0, before training.
    pub(super) epochs: Vec<Epoch>,
    /// The epoch whose weights are `layers`.
    pub(super) kept: usize,
    pub(super) layers: Vec<Layer>,
    /// Of the validation rows or, without any, of the training rows.
    pub(super) tally: Tally,
    pub(super) baselines: [f64; 2],
    pub(super) steps: Steps,
    is_running: bool,
}

impl Run {
    /// Adds `point` to the curves, applies the stopping rules, and says whether to keep its weights.
    fn add(&mut self, point: Epoch, recipe: &Recipe, objective: Objective, is_last: bool) -> bool {
        let loss = objective.curve_value(point.training.mean());
        let had_no_mistakes = recipe.loss == Loss::Perceptron
            && self.epochs.last().is_some_and(|before| before.training.mean() == 0.0);
        // With `--patience`, validation picks the epoch to keep; under Rosenblatt's rule, mistakes do.
        let merit = |epoch: &Epoch| match recipe.patience {
            Some(_) if epoch.validation.weight > 0.0 => Some(epoch.validation.mean()),
            _ => (recipe.loss == Loss::Perceptron).then(|| epoch.training.mean()),
        };
        let best = self.epochs.get(self.kept).filter(|_| self.kept > 0).and_then(merit);
        let is_best = merit(&point)
            .map(|now| best.is_none_or(|best| now < best || had_no_mistakes && now == best));
        let is_out_of_patience = is_best == Some(false)
            && point.validation.weight > 0.0
            && recipe.patience.is_some_and(|patience| point.number - self.kept >= patience);
        let stops = is_last
            || !loss.is_finite()
            || had_no_mistakes
            || is_out_of_patience
            || recipe.until.is_some_and(|until| loss <= until);
        let is_kept = point.number > 0 && is_best.unwrap_or(stops);
        if is_kept {
            self.kept = self.epochs.len();
        }
        self.is_running = point.number == 0 || !stops;
        self.epochs.push(point);
        is_kept
    }
}

pub(super) struct Trainer<'a> {
    context: &'a Context<'a>,
    fold: &'a Fold<'a>,
    learner: Learner,
    train: Function<'static, 2, Tensor<2>>,
    score: Function<'static, 2, [Tensor<2>; 2]>,
    runs: Vec<Run>,
    batch: usize,
    /// Each parameter's sum over the averaged steps, and their number.
    sums: (Vec<Vec<f64>>, usize),
    pub(super) seconds: Seconds,
}

/// Adds the time that `work` takes to `total`.
pub(super) fn timed<T>(total: &mut f64, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let outcome = work();
    *total += start.elapsed().as_secs_f64();
    outcome
}

/// Rows that follow one another are read where they lie.
fn batches(size: usize, rows: &[u32]) -> Batches<'_> {
    match rows.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
        true => Batches::of(size).range(rows[0] as usize..rows[0] as usize + rows.len()),
        false => Batches::of(size).rows(rows),
    }
}

impl<'a> Trainer<'a> {
    /// More than one candidate needs a model that can train in lanes.
    pub(super) fn new(
        context: &'a Context<'a>,
        fold: &'a Fold<'a>,
        candidates: &[Candidate],
    ) -> Result<Self> {
        let started = Instant::now();
        let Context { objective, backend, .. } = context;
        let batch = context.recipe.batch.min(fold.training_rows);
        let recipe = Recipe { batch, ..context.recipe.clone() };
        let sizes = recipe.sizes(fold.width(), objective.answer)?;
        let start = context.init.layers(&sizes, &mut Random::stream(recipe.seed, 2))?;
        let decided = |candidate: &Candidate| {
            let rate =
                candidate.rate.unwrap_or_else(|| recipe.default_rate(objective.answer, fold.reach));
            (rate, candidate.l2.unwrap_or_else(|| recipe.default_l2(fold.training_rows)))
        };
        let lanes: Vec<(f64, f64)> = candidates.iter().map(decided).collect();
        let learner = Learner::new(&recipe, *objective, &start, &lanes, context.records_steps);
        let run = |&(rate, l2): &(f64, f64)| Run {
            rate,
            l2,
            epochs: Vec::new(),
            kept: 0,
            layers: start.clone(),
            tally: Tally::new(*objective),
            baselines: fold.baselines,
            steps: Steps::default(),
            is_running: true,
        };
        let (mut train, mut score) = (learner.train(backend), learner.score(backend));
        for rows in [batch, fold.training_rows % batch].into_iter().filter(|&rows| rows > 0) {
            train.compile(fold.shapes(rows))?;
        }
        score.compile(fold.shapes(SCORING_BATCH.min(context.rows.count())))?;
        let sums = learner
            .parameters()
            .iter()
            .map(|p| vec![0.0; if recipe.average { p.shape().size() } else { 0 }]);
        Ok(Self {
            context,
            fold,
            train,
            score,
            runs: lanes.iter().map(run).collect(),
            batch,
            sums: (sums.collect(), 0),
            learner,
            seconds: Seconds { compile: started.elapsed().as_secs_f64(), ..Seconds::default() },
        })
    }

    /// The training step, as it was compiled.
    pub(super) fn graph(&self) -> Result<Graph> {
        Ok(self.train.graphs(self.fold.shapes(self.batch))?.optimized)
    }

    pub(super) fn run(&mut self, purpose: Purpose) -> Result<Vec<Run>> {
        let Context { rows, recipe, .. } = self.context;
        let mut orders: Vec<Vec<u32>> =
            (0..rows.windows).map(|window| rows.training_order(window, self.fold.number)).collect();
        let mut random =
            Random::stream(recipe.seed, self.fold.number.map_or(3, |fold| 4 + fold as u64));
        let (last, must_watch) = match purpose {
            Purpose::Judge => (recipe.epochs, true),
            Purpose::Refit { epochs } => {
                (epochs, recipe.until.is_some() || recipe.loss == Loss::Perceptron)
            }
        };

        let (mut training, mut evaluating) = (0.0, 0.0);
        timed(&mut evaluating, || self.record(0, &[], false))?;
        for epoch in 1..=last {
            let costs = timed(&mut training, || {
                // The order within a single batch changes nothing.
                if !recipe.textbook && self.batch < self.fold.training_rows {
                    orders.iter_mut().for_each(|order| random.shuffle(order));
                }
                self.epoch(epoch, &orders)
            })?;
            if must_watch || epoch == last {
                timed(&mut evaluating, || self.record(epoch, &costs, epoch == last))?;
            }
            if self.runs.iter().all(|run| !run.is_running) {
                (self.context.progress)((last - epoch) * self.fold.training_rows);
                break;
            }
        }
        drop(orders);
        match purpose {
            Purpose::Judge => {
                timed(&mut evaluating, || self.tally())?;
                (self.seconds.train, self.seconds.evaluate) = (training, evaluating);
            }
            Purpose::Refit { .. } => self.seconds.refit = training + evaluating,
        }
        Ok(std::mem::take(&mut self.runs))
    }

    /// Trains for one epoch, with an order for each window, and returns each lane's running cost.
    fn epoch(&mut self, epoch: usize, orders: &[Vec<u32>]) -> Result<Vec<f64>> {
        let Context { recipe, rows, backend, .. } = self.context;
        let steps_per_epoch: usize =
            orders.iter().map(|order| order.len().div_ceil(self.batch)).sum();
        let steps_per_scan = if backend.is_device() { steps_per_epoch } else { STEPS_PER_SCAN };
        let (mut step, mut costs) = ((epoch - 1) * steps_per_epoch, vec![0.0; self.runs.len()]);
        for (index, order) in orders.iter().enumerate() {
            let (window, t) = self.fold.window(index)?;
            for part in order.chunks(steps_per_scan * self.batch) {
                self.learner.seek(step, recipe.epochs * steps_per_epoch)?;
                step += part.len().div_ceil(self.batch);
                let outputs = self.train.scan([&window.x, &t], batches(self.batch, part))?;
                costs.iter_mut().zip(outputs.column_sums()).for_each(|(cost, sum)| *cost += sum);
                if self.context.records_steps {
                    let answers =
                        part.iter().map(|&row| rows.answers.at(window.number(row as usize)));
                    let targets = answers.map(|answer| self.fold.target.apply(answer));
                    self.runs[0].steps.extend(epoch, &outputs, targets);
                }
                let sums = self.learner.take_sums()?;
                if epoch > recipe.epochs / 2 {
                    for (totals, sum) in self.sums.0.iter_mut().zip(&sums) {
                        totals
                            .iter_mut()
                            .zip(sum.iter())
                            .for_each(|(total, value)| *total += value);
                    }
                    self.sums.1 += outputs.shape().rows;
                }
                (self.context.progress)(part.len());
            }
        }
        if recipe.average && epoch == recipe.epochs {
            for (parameter, totals) in self.learner.parameters().iter().zip(&self.sums.0) {
                let mean = |row, column| {
                    totals[row * parameter.shape().columns + column] / self.sums.1 as f64
                };
                parameter.set(Matrix::computed(parameter.shape(), recipe.precision, mean))?;
            }
        }
        Ok(costs)
    }

    /// Scores every row: `visit` gets its number and the `wanted` numbers, lane by lane.
    fn score_all(&mut self, wanted: Scored, mut visit: impl FnMut(usize, &[f64])) -> Result<()> {
        let outputs = self.context.objective.answer.outputs();
        let part = (SCORES_PER_SCAN / (outputs * self.runs.len())).next_multiple_of(SCORING_BATCH);
        let mut values = Vec::new();
        for index in 0..self.context.rows.windows {
            let (window, t) = self.fold.window(index)?;
            for start in (0..t.shape().rows).step_by(part) {
                let rows = start..t.shape().rows.min(start + part);
                let batches = Batches::of(SCORING_BATCH).range(rows.clone());
                self.score.scan([&window.x, &t], batches)?[wanted as usize].copy_into(&mut values);
                for (values, row) in values.chunks_exact(values.len() / rows.len()).zip(rows) {
                    visit(window.number(row), values);
                }
            }
        }
        Ok(())
    }

    /// Adds a point to each running lane's curves.
    fn record(&mut self, epoch: usize, costs: &[f64], is_last: bool) -> Result<()> {
        let (Context { rows, recipe, objective, .. }, fold) = (self.context, self.fold);
        let mut points = vec![Epoch::default(); self.runs.len()];
        self.score_all(Scored::Measures, |row, values| {
            let weight = match &fold.class_weights[..] {
                [] => 1.0,
                weights => weights[rows.answers.at(row) as usize],
            };
            let lanes = points.iter_mut().zip(values);
            match rows.folds.use_of(row, fold.number) {
                Use::Training => {
                    lanes.for_each(|(point, &value)| point.training.add(value, weight))
                }
                Use::Validation => {
                    lanes.for_each(|(point, &value)| point.validation.add(value, weight))
                }
                Use::Neither => {}
            }
        })?;

        for (lane, (run, mut point)) in
            self.runs.iter_mut().zip(points).enumerate().filter(|(_, (run, _))| run.is_running)
        {
            (point.number, point.running_cost) = (epoch, costs.get(lane).copied().unwrap_or(0.0));
            if recipe.textbook && recipe.hidden.is_empty() {
                point.weights = self.learner.layers(lane)[0].iter().collect();
            }
            if run.add(point, recipe, *objective, is_last) {
                run.layers = self.learner.layers(lane);
            }
        }
        Ok(())
    }

    /// Scores the kept weights of each lane.
    fn tally(&mut self) -> Result<()> {
        let (Context { rows, objective, .. }, fold) = (self.context, self.fold);
        self.learner.restore(&self.runs.iter().map(|run| &run.layers[..]).collect::<Vec<_>>())?;
        let wanted = if fold.number.is_some() { Use::Validation } else { Use::Training };
        let outputs = objective.answer.outputs();
        let mut tallies = vec![Tally::new(*objective); self.runs.len()];
        self.score_all(Scored::Scores, |row, scores| {
            if rows.folds.use_of(row, fold.number) == wanted {
                for (tally, z) in tallies.iter_mut().zip(scores.chunks_exact(outputs)) {
                    tally.add(z, fold.target, rows.answers.at(row));
                }
            }
        })?;
        self.runs.iter_mut().zip(tallies).for_each(|(run, tally)| run.tally = tally);
        Ok(())
    }
}
