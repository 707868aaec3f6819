//! Trains the default networks for each candidate and fold, and mixes them.

use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::prelude::*;

use super::mixture::{FoldMembers, Mixture};
use super::trainer::{Runs, Trainer};
use crate::common::Result;
use crate::graph::Graph;
use crate::train::context::FitContext;
use crate::train::fold::{Encoding, Feed, Fold};
use crate::train::plan::{Candidate, EnsembleConfig, GridSearch, Hyperparameters};
use crate::train::run::{EvalSet, Evaluator, Purpose, Run, run};
use crate::train::seconds::Phase;
use crate::train::steppers::{CompiledStep, NetworkStepper};

pub(super) struct EnsembleTrainer<'a> {
    pub(super) context: &'a FitContext<'a>,
    pub(super) search: &'a GridSearch,
    pub(super) ensemble: &'a EnsembleConfig,
    /// That of every fold, if they share one.
    pub(super) encoding: Option<Encoding>,
    /// What validation chose for each candidate.
    pub(super) mixtures: Vec<Mixture>,
}

/// Folds that share an encoding and a basis, so that their networks can be one model.
struct FoldGroup<'a> {
    feed: Feed,
    folds: Vec<Fold<'a>>,
}

impl<'a> EnsembleTrainer<'a> {
    /// The folds with these `numbers`, with the encoding of the fold `encoded_for`.
    fn group(
        &self,
        encoded_for: Option<usize>,
        numbers: &[Option<usize>],
    ) -> Result<FoldGroup<'a>> {
        let Self { context, search, .. } = *self;
        context.stopwatch.time(Phase::Prepare, || {
            let fold = Fold::new(
                context,
                search,
                encoded_for,
                self.encoding
                    .clone()
                    .map_or_else(|| Encoding::new(context, search, encoded_for), Ok)?,
            )?;
            let folds = numbers.iter().map(|&number| fold.renumbered(number)).collect();
            Ok(FoldGroup { feed: Feed::with_basis(&fold)?, folds })
        })
    }

    fn decided(&self, candidate: &Candidate) -> Hyperparameters {
        candidate.decided(&self.search.config, self.ensemble.rate, self.context.dataset.labelled)
    }

    /// Trains each kind that has a purpose on each of a group's `sets`. The first leaves its step in `graph`.
    fn train(
        &self,
        sets: &[EvalSet<'_>],
        candidate: &Candidate,
        purposes: &[Option<Purpose>],
        graph: &OnceLock<Graph>,
    ) -> Result<Vec<FoldMembers>> {
        let EnsembleConfig { copies, kinds, .. } = self.ensemble;
        let stopwatch = self.context.stopwatch;

        let mut jobs = Vec::new();
        for (kind, &purpose) in purposes.iter().enumerate() {
            let folds = (0..sets.len()).flat_map(|fold| std::iter::repeat_n(fold, *copies));
            jobs.extend(folds.filter_map(|fold| Some((kind, fold, purpose?))));
        }
        // For each kind, the compiled functions that no thread is using.
        let idle =
            Vec::from_fn(purposes.len(), |_| Mutex::<Vec<(CompiledStep, Evaluator)>>::default());
        let train = |number: usize, (kind, fold, purpose): (usize, usize, Purpose)| {
            let set = &sets[fold];
            let idle = || idle[kind].lock().unwrap_or_else(PoisonError::into_inner);
            let reused = idle().pop();
            let compile = || {
                let step = CompiledStep::new(set, self.ensemble, kind, candidate);
                step.evaluator(set, purpose).map(|evaluator| (step, evaluator))
            };
            let (mut step, mut evaluator) = reused.map_or_else(compile, Ok)?;
            let mut stepper = stopwatch.time(Phase::Compile, || {
                NetworkStepper::new(set, &mut step, kinds[kind].batch, number)
            })?;
            if number == 0 && purpose == Purpose::Score && graph.get().is_none() {
                let _ = graph.set(stepper.graph()?);
            }
            let lanes = run(&mut stepper, &mut evaluator, set, purpose)?;
            idle().push((step, evaluator));
            Result::Ok(lanes)
        };
        let numbered = jobs.iter().enumerate().par_bridge();
        let mut trained: Vec<_> =
            numbered.map(|(number, &job)| (number, train(number, job))).collect();
        trained.sort_by_key(|&(number, _)| number);
        let mut members = vec![vec![Vec::new(); purposes.len()]; sets.len()];
        for (&(kind, fold, _), (_, lanes)) in jobs.iter().zip(trained) {
            members[fold][kind].extend(lanes?);
        }
        Ok(members)
    }
}

impl FoldGroup<'_> {
    fn sets(&self, purpose: Purpose) -> Vec<EvalSet<'_>> {
        self.folds.iter().map(|fold| EvalSet::for_networks(fold, &self.feed, purpose)).collect()
    }
}

impl Trainer for EnsembleTrainer<'_> {
    fn validate(&mut self) -> Result<Runs> {
        let plan = self.context.plan;
        let folds = plan.partition.folds.scored();
        // An encoding never looks at the target, so one can serve all folds, unless they are in order.
        let groups: Vec<FoldGroup<'_>> = match plan.folds_cover_all_rows() {
            true => vec![self.group(None, &folds)?],
            false => folds.iter().map(|&fold| self.group(fold, &[fold])).collect::<Result<_>>()?,
        };
        let groups = Vec::from_iter(groups.iter().map(|group| group.sets(Purpose::Score)));
        let graph = OnceLock::new();
        let mut by_candidate = Vec::new();
        for candidate in &self.search.candidates {
            let mut folds = Vec::new();
            for sets in &groups {
                folds.extend(sets.iter().zip(self.train(
                    sets,
                    candidate,
                    &vec![Some(Purpose::Score); self.ensemble.kinds.len()],
                    &graph,
                )?));
            }
            let mixture = Mixture::best_for(&folds);
            let runs = folds
                .par_iter()
                .map(|(set, members)| mixture.run(set, members, self.decided(candidate)));
            by_candidate.push(runs.collect::<Result<_>>()?);
            self.mixtures.push(mixture);
        }
        Ok(Runs { by_candidate, graph: graph.into_inner() })
    }

    /// Each kind trains for its own number of epochs.
    fn refit(&mut self, candidate: usize, epochs: usize) -> Result<Run> {
        let mixture = &self.mixtures[candidate];
        let purpose = |kind: usize| {
            (mixture.shares[kind] > 0.0).then_some(Purpose::Refit { epochs: mixture.epochs[kind] })
        };
        let candidate = &self.search.candidates[candidate];
        let group = self.group(None, &[None])?;
        let sets = group.sets(Purpose::Refit { epochs });
        let members = self.train(
            &sets,
            candidate,
            &Vec::from_fn(mixture.shares.len(), purpose),
            &OnceLock::new(),
        )?;
        mixture.run(&sets[0], &members[0], self.decided(candidate))
    }
}
