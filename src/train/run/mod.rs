//! Carries out a plan: every candidate on every fold, and the refit.

mod average;
mod examiner;
mod fold;
mod lanes;
mod learner;
mod norms;
mod progress;
mod record;
mod sample;
mod sides;
mod solver;
mod targets;
mod trainer;
mod windows;

use std::time::Instant;

use rayon::prelude::*;

use super::plan::{Candidate, Plan, Procedure, Refit};
use super::seconds::{Seconds, timed};
use super::study::Study;
use crate::data::{Affine, Feature};
use crate::error::Result;
use crate::graph::Graph;
use crate::message::Notice;
use fold::Fold;
use record::Purpose;
use solver::Solver;
use trainer::Trainer;

pub(super) use progress::Progress;
pub(super) use record::{Lane, Run};
pub(super) use sample::Sample;

pub(super) struct Runner<'a> {
    study: &'a Study<'a>,
    plan: &'a Plan,
    progress: Progress<'a>,
    /// A refit that did not wait for the choice.
    early_refit: Option<Trained>,
    pub(super) seconds: Seconds,
}

/// Some candidates, to train on one fold.
struct Assignment<'a> {
    fold: Option<usize>,
    candidates: &'a [Candidate],
    purpose: Purpose,
}

/// What is left of an assignment once its matrix is gone.
pub(super) struct Trained {
    /// One for each candidate.
    pub(super) runs: Vec<Run>,
    pub(super) features: Vec<Feature>,
    pub(super) target_scaling: Affine,
    /// Only of the first fold and of the refit, since a result shows one of those.
    pub(super) exhibit: Option<Exhibit>,
    pub(super) notices: Vec<Notice>,
    seconds: Vec<Seconds>,
}

pub(super) struct Exhibit {
    pub(super) sample: Sample,
    /// The training step, as it was compiled.
    pub(super) graph: Graph,
}

impl<'a> Runner<'a> {
    pub(super) fn new(study: &'a Study<'a>, plan: &'a Plan, progress: Progress<'a>) -> Self {
        let (read, prepare) = (study.table().seconds, study.started.elapsed().as_secs_f64());
        let seconds = Seconds { read, prepare, ..Seconds::default() };
        Self { study, plan, progress, early_refit: None, seconds }
    }

    /// Trains every candidate on every fold, and returns what is left of each fold.
    pub(super) fn validate(&mut self) -> Result<Vec<Trained>> {
        let (course, folds) = (&self.plan.course, self.plan.partition.folds.judged());
        let assign = |fold, purpose| Assignment { fold, candidates: &course.candidates, purpose };
        let mut assignments: Vec<_> =
            folds.iter().map(|&fold| assign(fold, Purpose::Judge)).collect();
        if self.plan.refit == Refit::AtOnce {
            assignments.push(assign(None, Purpose::Refit { epochs: course.recipe.epochs() }));
        }
        let mut trained = self.run_all(&assignments)?;
        self.early_refit = trained.split_off(folds.len()).pop();
        Ok(trained)
    }

    /// Trains one candidate on all rows for `epochs`, if the plan has a refit.
    pub(super) fn refit(&mut self, candidate: usize, epochs: usize) -> Result<Option<Trained>> {
        if self.plan.refit != Refit::AfterTheChoice {
            return Ok(self.early_refit.take());
        }
        let candidates = &self.plan.course.candidates[candidate..=candidate];
        Ok(self
            .run_all(&[Assignment { fold: None, candidates, purpose: Purpose::Refit { epochs } }])?
            .pop())
    }

    fn run_all(&mut self, assignments: &[Assignment<'_>]) -> Result<Vec<Trained>> {
        let (started, run) = (Instant::now(), |assignment| self.run(assignment));
        let trained: Vec<Result<Trained>> = match self.plan.folds_take_turns {
            true => assignments.iter().map(run).collect(),
            false => assignments.par_iter().with_max_len(1).map(run).collect(),
        };
        let trained: Vec<Trained> = trained.into_iter().collect::<Result<_>>()?;
        let mut spent: Vec<Seconds> =
            trained.iter().flat_map(|fold| fold.seconds.clone()).collect();
        self.seconds.add_parallel(&mut spent, started.elapsed().as_secs_f64());
        Ok(trained)
    }

    fn run(&self, assignment: &Assignment<'_>) -> Result<Trained> {
        self.progress.advance(0)?;
        let (course, mut prepare) = (&self.plan.course, 0.0);
        let fold =
            timed(&mut prepare, || Fold::new(self.study, self.plan, course, assignment.fold))?;
        let may_be_shown = assignment.fold.unwrap_or(0) == 0;
        let (backend, purpose) = (&self.plan.backend, assignment.purpose);
        let groups = assignment.candidates.par_chunks(course.lanes).enumerate().with_max_len(1);
        let groups: Vec<Result<_>> = match &course.recipe.procedure {
            Procedure::Descent(descent) => {
                let train = |(index, candidates)| {
                    let mut trainer =
                        Trainer::new(&fold, descent, candidates, backend, &self.progress)?;
                    let graph =
                        (index == 0 && may_be_shown).then(|| trainer.graph()).transpose()?;
                    Ok((trainer.run(purpose)?, graph, trainer.seconds))
                };
                groups.map(train).collect()
            }
            Procedure::Solver { .. } => {
                let mut solver = Solver::new(&fold, backend, &self.progress)?;
                let graph = may_be_shown.then(|| solver.graph()).transpose()?;
                let runs =
                    assignment.candidates.iter().map(|candidate| solver.run(candidate, purpose));
                vec![Ok((runs.collect::<Result<_>>()?, graph, solver.seconds))]
            }
        };

        let (mut runs, mut exhibit) = (Vec::new(), None);
        let mut seconds = vec![Seconds { prepare, ..Seconds::default() }];
        for group in groups {
            let (own_runs, graph, own_seconds) = group?;
            runs.extend(own_runs);
            seconds.push(own_seconds);
            if let Some(graph) = graph {
                exhibit = Some(Exhibit { sample: Sample::for_pictures(&fold)?, graph });
            }
        }
        let Fold { features, targets, notices, .. } = fold;
        Ok(Trained { runs, features, target_scaling: targets.scaling, exhibit, notices, seconds })
    }
}
