//! Trains a single perceptron for each candidate and fold, by descent or by the solver.

use std::sync::Arc;

use rayon::prelude::*;

use super::centering::center_categories;
use super::trainer::{Runs, Trainer};
use crate::common::Result;
use crate::function::SharedModule;
use crate::model::{Layer, Perceptron};
use crate::score::Tally;
use crate::train::context::FitContext;
use crate::train::fold::{Encoding, Feed, Fold, FoldSummary, RowScores};
use crate::train::plan::{Candidate, Descent, GridSearch, Hyperparameters, Refit};
use crate::train::run::{EvalSet, Evaluator, Purpose, Run, TrainedLane, run};
use crate::train::seconds::Phase;
use crate::train::steppers::{FullBatchObjective, GramMatrix, LbfgsStepper, SgdStepper, joined};
use crate::trained::Ensemble;

pub(super) struct PerceptronTrainer<'a> {
    context: &'a FitContext<'a>,
    search: &'a GridSearch,
    /// That of every fold, if they share one.
    encoding: Option<Encoding>,
    /// A refit that did not wait for the choice.
    early_refit: Option<Run>,
}

impl<'a> PerceptronTrainer<'a> {
    pub(super) fn new(
        context: &'a FitContext<'a>,
        search: &'a GridSearch,
        encoding: Option<Encoding>,
    ) -> Self {
        Self { context, search, encoding, early_refit: None }
    }

    /// Trains `candidates` on the fold with this `number`.
    fn train(
        &self,
        number: Option<usize>,
        candidates: &[Candidate],
        purpose: Purpose,
    ) -> Result<Runs> {
        let Self { context, search, .. } = *self;
        context.progress.advance(0)?;
        let fold = context.stopwatch.time(Phase::Prepare, || {
            let own = || Encoding::new(context, search, number);
            Fold::new(context, search, number, self.encoding.clone().map_or_else(own, Ok)?)
        })?;
        let feed = Feed::default();
        let job = FoldJob {
            set: EvalSet::all_rows(&fold, &feed),
            summary: FoldSummary::of(&fold, &[])?,
            purpose,
        };
        let shows_graph = purpose == Purpose::Score && number.unwrap_or(0) == 0;
        let Some(descent) = search.config.descent() else {
            return job.solve(candidates, shows_graph);
        };
        let groups = candidates.par_chunks(search.lanes).enumerate().with_max_len(1);
        let descend = |(index, group)| job.descend(descent, group, shows_graph && index == 0);
        let groups: Vec<Result<Runs>> = groups.map(descend).collect();
        groups.into_iter().try_fold(Runs::default(), |all, group| Ok(all.with_candidates(group?)))
    }
}

impl Trainer for PerceptronTrainer<'_> {
    fn validate(&mut self) -> Result<Runs> {
        let GridSearch { config, candidates, refit, .. } = self.search;
        let plan = self.context.plan;
        let mut jobs = Vec::from_iter(
            plan.partition.folds.scored().into_iter().map(|fold| (fold, Purpose::Score)),
        );
        let folds = jobs.len();
        jobs.extend(
            (*refit == Refit::AtOnce).then(|| (None, Purpose::Refit { epochs: config.epochs() })),
        );
        let train =
            |&(fold, purpose): &(Option<usize>, Purpose)| self.train(fold, candidates, purpose);
        let trained: Vec<Result<Runs>> = match plan.folds_take_turns {
            true => jobs.iter().map(train).collect(),
            false => jobs.par_iter().with_max_len(1).map(train).collect(),
        };
        let mut trained: Vec<Runs> = trained.into_iter().collect::<Result<_>>()?;
        self.early_refit = trained.split_off(folds).pop().map(Runs::only);
        Ok(trained.into_iter().fold(Runs::default(), Runs::with_folds))
    }

    fn refit(&mut self, candidate: usize, epochs: usize) -> Result<Run> {
        let candidates = &self.search.candidates[candidate..=candidate];
        match self.early_refit.take() {
            Some(run) => Ok(run),
            None => Ok(self.train(None, candidates, Purpose::Refit { epochs })?.only()),
        }
    }
}

/// One fold to train on.
struct FoldJob<'a> {
    set: EvalSet<'a>,
    summary: Arc<FoldSummary>,
    purpose: Purpose,
}

impl FoldJob<'_> {
    /// Trains `candidates` side by side.
    fn descend(
        &self,
        descent: &Descent,
        candidates: &[Candidate],
        shows_graph: bool,
    ) -> Result<Runs> {
        let fold = self.set.fold;
        let stopwatch = fold.context.stopwatch;
        let mut stepper =
            stopwatch.time(Phase::Compile, || SgdStepper::new(fold, descent, candidates))?;
        let mut evaluator = self.evaluator(stepper.model(), candidates.len())?;
        let lanes = run(&mut stepper, &mut evaluator, &self.set, self.purpose)?;
        let mut by_candidate = self.runs(lanes, &stepper.lanes, stepper.model(), &mut evaluator)?;
        by_candidate[0][0].steps = std::mem::take(&mut stepper.records);
        Ok(Runs { by_candidate, graph: shows_graph.then(|| stepper.graph()).transpose()? })
    }

    /// Solves for one of `candidates` after another.
    fn solve(&self, candidates: &[Candidate], shows_graph: bool) -> Result<Runs> {
        let fold = self.set.fold;
        let stopwatch = fold.context.stopwatch;
        let mut objective = stopwatch.time(Phase::Compile, || FullBatchObjective::new(fold))?;
        let mut evaluator = self.evaluator(&objective.model, 1)?;
        let gram = stopwatch.time(Phase::Prepare, || GramMatrix::of(fold))?;
        let diagonal = gram.without_correlation();
        let mut by_candidate = Vec::new();
        for candidate in candidates {
            // Each step is first tried at its full length, which is a rate of 1.
            let decided = candidate.decided(fold.config, 1.0, fold.training_rows);
            // How inputs go together says little of how those do whose weights are free to move.
            let gram = if decided.l1 > 0.0 { &diagonal } else { &gram };
            let mut stepper = stopwatch.time(self.purpose.phase(Phase::Train), || {
                LbfgsStepper::new(&mut objective, gram, decided)
            })?;
            let lanes = run(&mut stepper, &mut evaluator, &self.set, self.purpose)?;
            by_candidate.extend(self.runs(lanes, &[decided], &objective.model, &mut evaluator)?);
        }
        Ok(Runs { by_candidate, graph: shows_graph.then(|| objective.graph()).transpose()? })
    }

    fn evaluator(&self, model: &SharedModule<Perceptron>, lanes: usize) -> Result<Evaluator> {
        let model = model.clone();
        Evaluator::new(&self.set, self.purpose, lanes, move |g, x| g.module(&model).forward(x))
    }

    /// A run for each of `lanes`, which is scored by giving `model` the weights that it kept.
    fn runs(
        &self,
        mut lanes: Vec<TrainedLane>,
        decided: &[Hyperparameters],
        model: &SharedModule<Perceptron>,
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Vec<Run>>> {
        let fold = self.set.fold;
        if fold.config.centers_categories {
            lanes
                .iter_mut()
                .for_each(|lane| center_categories(&mut lane.parameters, &fold.features));
        }
        let mut tallies = vec![fold.config.tally(); lanes.len()];
        let mut kept = vec![RowScores::default(); lanes.len()];
        if self.purpose == Purpose::Score {
            let is_kept = fold
                .context
                .plan
                .trains_networks()
                .then(|| fold.scoring().sampled_rows(fold.number.is_none()));
            model.set_values(&joined(&Vec::from_iter(
                lanes.iter().map(|lane| &lane.parameters[..]),
            )))?;
            let mut score = |row, scores: &[f64]| {
                let lanes = scores.chunks_exact(fold.config.outputs()).zip(&mut tallies);
                for ((z, tally), kept) in lanes.zip(&mut kept) {
                    fold.scoring().add(row, z, tally);
                    if is_kept.as_ref().is_some_and(|is_kept| is_kept[row]) {
                        kept.rows.push(row);
                        kept.values.extend(z);
                    }
                }
            };
            let evaluate = || evaluator.evaluate(&self.set, Some(&mut score));
            let losses = fold.context.stopwatch.time(Phase::Evaluate, evaluate)?;
            // The solver knew only their means.
            for (TrainedLane { history, .. }, losses) in lanes.iter_mut().zip(losses) {
                history.epochs[history.kept].losses = losses;
            }
        }
        let run = |((lane, (tally, scores)), &hyperparameters): (
            (TrainedLane, (Tally, RowScores)),
            &Hyperparameters,
        )| {
            let layers = Layer::all_of(&lane.parameters);
            let mut path = Ensemble::of_one(fold.config.activation, layers);
            if let Some(scales) = &fold.scales {
                path.change_input_weights(|input, weight| weight * scales[input]);
            }
            let paths = vec![path];
            vec![Run {
                fold: self.summary.clone(),
                hyperparameters,
                history: lane.history,
                paths,
                tally,
                scores: scores.sorted(),
                steps: Vec::new(),
            }]
        };
        Ok(lanes.into_iter().zip(tallies.into_iter().zip(kept)).zip(decided).map(run).collect())
    }
}
