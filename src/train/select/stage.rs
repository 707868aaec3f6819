//! One search of a plan, validated, and ready to be trained on all rows.

use super::ensembles::EnsembleTrainer;
use super::perceptrons::PerceptronTrainer;
use super::trainer::{Runs, Trainer};
use super::trial::Trial;
use crate::common::Result;
use crate::graph::Graph;
use crate::score::Diagnosis;
use crate::train::context::FitContext;
use crate::train::fold::Encoding;
use crate::train::plan::{GridSearch, Refit};
use crate::train::run::Run;
use crate::train::seconds::Phase;
use crate::trained::Member;

pub(super) struct ValidatedSearch<'a> {
    context: &'a FitContext<'a>,
    pub(super) search: &'a GridSearch,
    trainer: Box<dyn Trainer + 'a>,
    pub(super) trials: Vec<Trial>,
    /// The place of the best among those, and among the search's candidates.
    pub(super) chosen: usize,
    candidate: usize,
    /// That of the single layer's default, where it picked its own penalty.
    pub(super) with_usual_penalty: Option<Diagnosis>,
    pub(super) graph: Option<Graph>,
}

impl<'a> ValidatedSearch<'a> {
    /// Chooses the first trial with the lowest validation loss or, without validation, training loss. Any `encoding` serves all folds.
    pub(super) fn new(
        context: &'a FitContext<'a>,
        search: &'a GridSearch,
        encoding: Option<Encoding>,
    ) -> Result<Self> {
        let stopwatch = context.stopwatch;
        let mut trainer: Box<dyn Trainer> = match search.config.ensemble() {
            Some(ensemble) => Box::new(EnsembleTrainer {
                context,
                search,
                ensemble,
                encoding,
                mixtures: Vec::new(),
            }),
            None => Box::new(PerceptronTrainer::new(context, search, encoding)),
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
        Ok(Self { context, search, trainer, trials, chosen, candidate, with_usual_penalty, graph })
    }

    pub(super) fn trial(&self) -> &Trial {
        &self.trials[self.chosen]
    }

    /// The best candidate as a model of all rows, unless the first fold's is that already.
    pub(super) fn of_all_rows(&mut self) -> Result<Option<Run>> {
        let config = &self.search.config;
        let runs = &self.trial().runs;
        if self.trial().has_diverged() {
            return Ok(None);
        }
        if config.ensemble().is_some() && self.context.plan.folds_cover_all_rows() {
            let part = |member: &Member| Member {
                share: member.share / runs.len() as f64,
                ..member.clone()
            };
            let mut paths = runs[0].paths.clone();
            paths[0].members =
                runs.iter().flat_map(|run| &run.paths[0].members).map(part).collect();
            return Ok(Some(runs[0].with_paths(paths, config)));
        }
        let epochs = self.trial().epochs_for_refit(config);
        let refit = || self.context.stopwatch.stage(|| self.trainer.refit(self.candidate, epochs));
        (self.search.refit != Refit::Never).then(refit).transpose()
    }
}
