//! From the chosen run to a model that needs nothing of training.

use std::sync::Arc;

use super::adjust::adjusted_paths;
use super::assess::{Reliance, lives_up_to, spread};
use super::context::FitContext;
use super::dataset::Dataset;
use super::fold::FoldSummary;
use super::plan::{Hyperparameters, Partition, Procedure, TrainConfig};
use super::run::Run;
use super::select::{Selection, divergence};
use crate::common::{Error, Notice, Result, Setting, Topic, message};
use crate::data::{Metadata, Use};
use crate::model::Answer;
use crate::score::{Diagnosis, Unseen};
use crate::trained::{Expert, Model, Parts, Provenance};

/// The model that a `fit` gives, and the fold that it was trained on.
pub(super) struct Finished {
    pub(super) fold: Arc<FoldSummary>,
    /// The diagnosis, if training diverged.
    pub(super) model: Result<Model, Diagnosis>,
    /// Whether the solver converged on it, if that trained it.
    pub(super) has_converged: Option<bool>,
    pub(super) notices: Vec<Notice>,
}

impl Finished {
    /// The refit or, if that is worse than the score says, a fold's model.
    pub(super) fn new(
        context: &FitContext<'_>,
        selection: &Selection<'_>,
        reliance: &Reliance,
    ) -> Result<Self> {
        let config = &selection.search.config;
        let trial = selection.trial();
        let intended = selection.refit.as_ref().unwrap_or(&trial.runs[0]);
        if trial.has_diverged() {
            return Ok(Self::of(intended, config, Err(trial.diagnosis.clone())));
        }
        if let Some(diagnosis) = divergence(intended, config) {
            return Ok(Self::of(intended, config, Err(diagnosis)));
        }
        let Partition { folds, unseen, .. } = &context.plan.partition;
        // In time order, only the last fold says how a model of all rows should do.
        let is_ordered = *unseen == Unseen::Later;
        let spare = if is_ordered { trial.runs.len() - 1 } else { trial.best_fold() };
        let is_spares = |row| folds.use_of(row, Some(spare)) == Use::Validation;
        let first = model(context, selection, intended, reliance)?;
        if lives_up_to(&first, &trial.tally, context.dataset, |row| !is_ordered || is_spares(row))?
        {
            return Ok(Self::of(intended, config, Ok(first)));
        }
        let validated = model(context, selection, &trial.runs[spare], reliance)?;
        if selection.refit.is_none()
            || !lives_up_to(&validated, &trial.tally, context.dataset, is_spares)?
        {
            let problem = "the trained model predicts worse than it was scored, so it was not kept. Please report this";
            return Err(context.dataset.table().heading.place().error(problem));
        }
        let mut finished = Self::of(&trial.runs[spare], config, Ok(validated));
        let told = "Trained again on all rows, the model was worse than its score, so kept one that was validated";
        finished.notices.push(Topic::Training.notice(told));
        Ok(finished)
    }

    fn of(run: &Run, config: &TrainConfig, model: Result<Model, Diagnosis>) -> Self {
        let has_converged = matches!(config.procedure, Procedure::Solver { .. })
            .then_some(run.history.has_converged);
        let mut notices = run.fold.notices.clone();
        notices.extend((has_converged == Some(false)).then(|| {
            let stopped = format!(
                "The solver had not converged at its limit of {} epochs. A larger penalty (",
                config.epochs()
            );
            Topic::Training.notice(message![stopped, Setting::L2, ") converges sooner"])
        }));
        Self { fold: run.fold.clone(), model, has_converged, notices }
    }
}

fn model(
    context: &FitContext<'_>,
    selection: &Selection<'_>,
    run: &Run,
    reliance: &Reliance,
) -> Result<Model> {
    let dataset = context.dataset;
    let Run { fold, hyperparameters: Hyperparameters { rate, l2, l1, .. }, .. } = run;
    let config = &selection.search.config;
    let trial = selection.trial();
    let schema = &dataset.schema;
    let heading = &dataset.table().heading;
    let mut paths = adjusted_paths(context, selection, run, reliance)?;
    for path in &mut paths {
        let terms = path.terms(fold.sample.x.clone());
        path.typical =
            terms.column_sums().into_iter().map(|sum| sum / terms.shape().rows as f64).collect();
    }
    let has_errors = dataset.answer() == Answer::Number && trial.validation.is_some();
    let spread = has_errors.then(|| spread(context, &trial.tally, &fold.features, reliance));
    let expert = Expert {
        scope: Vec::new(),
        features: fold.features.to_vec(),
        paths,
        spread: spread.transpose()?.flatten(),
    };
    let mut settings = config.record();
    settings.extend((*l1 > 0.0).then(|| ("l1".into(), (*l1).into())));
    let parts = Parts {
        columns: schema.columns.clone(),
        had_header: heading.has_header,
        decimal: Some(heading.decimal),
        metadata: Metadata::All,

        target: schema.target.clone(),
        units: fold.targets.units,
        objective: config.objective,
        decision: config.decision.clone(),
        experts: vec![expert],
        main: 0,
        forecaster: None,
        importance: Vec::new(),
        provenance: Provenance { rows: dataset.labelled, rate: *rate, l2: *l2, settings },
    };
    Model::new(parts).map_err(|flaw| unusable(dataset, flaw))
}

pub(super) fn unusable(dataset: &Dataset<'_>, flaw: &str) -> Error {
    dataset.table().heading.place().error(format!("training gave an unusable model: {flaw}"))
}
