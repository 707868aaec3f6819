//! Validates each search of a plan on the same folds, and keeps the first unless it is beaten.

use super::comparison::{Comparison, compare};
use super::ensembles::EnsembleTrainer;
use super::perceptrons::PerceptronTrainer;
use super::trainer::{Runs, Trainer};
use super::trial::Trial;
use crate::common::Result;
use crate::graph::Graph;
use crate::score::Diagnosis;
use crate::train::context::FitContext;
use crate::train::plan::{GridSearch, Refit};
use crate::train::run::Run;
use crate::train::seconds::Phase;

/// The best search, and what came of it.
pub(crate) struct Selection<'a> {
    pub(crate) search: &'a GridSearch,
    pub(crate) trials: Vec<Trial>,
    /// The place of the best among those, and among the search's candidates.
    pub(crate) chosen: usize,
    candidate: usize,
    /// That of the single layer's default, where it picked its own penalty.
    pub(crate) with_usual_penalty: Option<Diagnosis>,
    /// The training step, as it was compiled.
    pub(crate) graph: Option<Graph>,
    /// With the search that it beat, if there was one.
    pub(crate) comparison: Option<Comparison>,
    /// The best candidate, trained again on all rows.
    pub(crate) refit: Option<Run>,
}

impl<'a> Selection<'a> {
    pub(crate) fn new(context: &'a FitContext<'a>) -> Result<Self> {
        let (mut best, mut trainer) = Self::validated(context, &context.plan.searches[0])?;
        for search in &context.plan.searches[1..] {
            let challenger = Self::validated(context, search)?;
            let (comparison, challenger_wins) = compare(best.trial(), challenger.0.trial());
            if challenger_wins {
                (best, trainer) = challenger;
            }
            best.comparison = Some(comparison);
        }
        if best.search.refit != Refit::Never && !best.trial().has_diverged() {
            let epochs = best.trial().epochs_for_refit(&best.search.config);
            best.refit = Some(context.stopwatch.stage(|| trainer.refit(best.candidate, epochs))?);
        }
        Ok(best)
    }

    /// Keeps the first trial with the lowest validation loss or, without validation, training loss.
    fn validated(
        context: &'a FitContext<'a>,
        search: &'a GridSearch,
    ) -> Result<(Self, Box<dyn Trainer + 'a>)> {
        let stopwatch = context.stopwatch;
        let mut trainer: Box<dyn Trainer> = match search.config.ensemble() {
            Some(ensemble) => {
                Box::new(EnsembleTrainer { context, search, ensemble, mixtures: Vec::new() })
            }
            None => Box::new(PerceptronTrainer::new(context, search)?),
        };
        let Runs { by_candidate, graph } = stopwatch.stage(|| trainer.validate())?;
        let trial = |runs| Trial::new(runs, &search.config, context);
        let mut trials: Vec<Trial> =
            stopwatch.stage_of(Phase::Evaluate, || by_candidate.into_iter().map(trial).collect());
        let candidate = (0..trials.len()).min_by(|&a, &b| trials[a].rank(&trials[b])).unwrap_or(0);
        // A search for the penalty starts with the default, and only its best is shown.
        let with_usual_penalty = search.picks_its_penalty.then(|| trials[0].diagnosis.clone());
        if search.picks_its_penalty {
            trials = vec![trials.swap_remove(candidate)];
        }
        let chosen = if search.picks_its_penalty { 0 } else { candidate };
        let selection = Self {
            search,
            trials,
            chosen,
            candidate,
            with_usual_penalty,
            graph,
            comparison: None,
            refit: None,
        };
        Ok((selection, trainer))
    }

    pub(crate) fn trial(&self) -> &Trial {
        &self.trials[self.chosen]
    }
}
