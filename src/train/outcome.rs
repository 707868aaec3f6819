//! What `fit` found.

use std::io::Write;

use serde::Serialize;
use serde_json::json;

use super::fold::Fold;
use super::history::{self, Epoch, Sums};
use super::recipe::Recipe;
use super::rows::Rows;
use super::run::Run;
use super::scores::{Scores, Tally};
use super::seconds::Seconds;
use super::trained::Model;
use super::verdict::{Circumstances, Curve, Diagnosis, Verdict};
use crate::backend::Backend;
use crate::data::{Column, Task, Use};
use crate::error::{Error, Result};
use crate::graph::Graph;
use crate::matrix::Matrix;
use crate::model::{Loss, Objective};

/// A finished run: the model, its scores and its verdict. [`fit`](crate::fit) has an example.
///
/// It serializes as the object that `rosenblatt train --json` prints.
pub struct Fit {
    /// The name of the training table.
    pub file: String,
    /// Classification or regression.
    pub task: Task,
    /// The name of the target column.
    pub target: String,
    /// The labels, as first spelled. Of two, the second is the positive one.
    pub classes: Vec<String>,
    /// Every column, with its role.
    pub columns: Vec<Column>,
    /// How many rows had a label.
    pub rows: usize,
    /// Where it was trained.
    pub backend: Backend,
    /// Which rows gave the scores, in words. `None` if they are the training rows.
    pub validation: Option<String>,
    /// Those of the chosen setting. If there were several, they are a little optimistic.
    pub scores: Scores,
    /// That of the chosen setting.
    pub diagnosis: Diagnosis,
    /// Each rate and penalty that was tried.
    pub trials: Vec<Trial>,
    /// The best of `trials`, which the model uses.
    pub chosen: usize,
    /// Every guess, and every row or column that was left out.
    pub notices: Vec<String>,
    /// Where the time went.
    pub seconds: Seconds,
    pub(crate) graph: Option<Graph>,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(crate) sample: Sample,
    pub(crate) recipe: Recipe,
    pub(crate) objective: Objective,
    pub(super) model: Option<Model>,
}

impl Fit {
    /// The trained model, unless training diverged.
    pub fn model(&self) -> Result<&Model> {
        let Diagnosis { explanation, advice, .. } = &self.diagnosis;
        self.model.as_ref().ok_or_else(|| Error::Diverged(format!("{explanation} {advice}")))
    }

    /// The training step, as it was compiled.
    pub fn graph(&self) -> Option<&Graph> {
        self.graph.as_ref()
    }

    /// Writes CSV with a row for each setting, fold and epoch.
    pub fn write_history(&self, writer: impl Write) -> std::io::Result<()> {
        history::write_history(&self.runs(), self.objective, writer)
            .map_err(crate::output::csv_cause)
    }

    /// Writes CSV with a row for each update, if [`Settings::record_steps`](crate::Settings) was set.
    pub fn write_steps(&self, writer: impl Write) -> std::io::Result<()> {
        history::write_steps(&self.runs(), self.objective, writer).map_err(crate::output::csv_cause)
    }

    fn runs(&self) -> Vec<(usize, &Run)> {
        self.trials.iter().flat_map(|trial| (1..).zip(&trial.runs)).collect()
    }
}

impl Serialize for Fit {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let has_model = self.model.is_some();
        let scores = |wanted: bool| {
            (has_model && wanted == self.validation.is_some()).then_some(&self.scores)
        };
        let trial = |(index, trial): (usize, &Trial)| {
            json!({
                "rate": trial.rate,
                "l2": trial.l2,
                "epochs": trial.median_epochs(),
                "verdict": trial.diagnosis.verdict,
                "train_loss": trial.training.last(),
                "validation_loss": trial.validation.as_ref().map(Curve::last),
                "score": (trial.diagnosis.verdict != Verdict::Diverged).then(|| trial.scores.headline()),
                "chosen": index == self.chosen && has_model,
            })
        };
        let summary = json!({
            "task": self.task,
            "target": self.target,
            "classes": self.classes,
            "rows": self.rows,
            "backend": self.backend.name(),
            "precision": self.backend.precision(),
            "verdict": self.diagnosis.verdict,
            "explanation": self.diagnosis.explanation,
            "advice": self.diagnosis.advice,
            "plateau": self.diagnosis.plateau,
            "notices": self.notices,
            "columns": self.columns,
            "validated_on": self.validation,
            "validation": scores(true),
            "training": scores(false),
            "selected": self.trials.len() > 1 || self.recipe.patience.is_some(),
            "trials": self.trials.iter().enumerate().map(trial).collect::<Vec<_>>(),
            "settings": self.recipe,
            "seconds": self.seconds,
        });
        summary.serialize(serializer)
    }
}

/// One rate and penalty, over all folds.
pub struct Trial {
    /// The starting rate. A default differs a little between folds, and this is their mean.
    pub rate: f64,
    /// The L2 penalty, likewise.
    pub l2: f64,
    /// The mean of the folds' curves, up to the epoch that was kept.
    pub training: Curve,
    /// Likewise, if any rows were validated on.
    pub validation: Option<Curve>,
    /// On all folds' validation rows or, without any, on the training rows.
    pub scores: Scores,
    /// What the curves show.
    pub diagnosis: Diagnosis,
    pub(super) runs: Vec<Run>,
}

/// The mean of `runs`' training or validation curves. One that stopped early stays where it was.
fn mean_curve(runs: &[Run], objective: Objective, side: Use) -> Curve {
    let sums =
        |epoch: &Epoch| if side == Use::Training { epoch.training } else { epoch.validation };
    let mean = |of: &dyn Fn(&Run) -> f64| runs.iter().map(of).sum::<f64>() / runs.len() as f64;
    let point = |index: usize| {
        mean(&|run| objective.curve_value(sums(&run.epochs[index.min(run.kept)]).mean()))
    };
    let last =
        runs.iter().map(|run| sums(&run.epochs[run.kept])).fold(Sums::default(), Sums::merge);
    Curve {
        losses: (0..=runs.iter().map(|run| run.kept).max().unwrap_or(0)).map(point).collect(),
        baseline: mean(&|run| run.baselines[usize::from(side == Use::Validation)]),
        standard_error: objective.curve_value(last.mean() + last.standard_error())
            - objective.curve_value(last.mean()),
    }
}

fn circumstances(runs: &[Run], recipe: &Recipe, objective: Objective) -> Circumstances {
    let was_past_its_best = |run: &Run| run.kept + 1 < run.epochs.len();
    let is_perfect =
        |run: &Run| recipe.loss == Loss::Perceptron && run.epochs[run.kept].training.total == 0.0;
    Circumstances {
        measure: objective.curve_name(),
        has_finished: runs.iter().any(was_past_its_best) || runs.iter().all(is_perfect),
        has_hidden_layers: !recipe.hidden.is_empty(),
    }
}

impl Trial {
    pub(super) fn new(
        mut runs: Vec<Run>,
        recipe: &Recipe,
        objective: Objective,
        classes: &[String],
    ) -> Self {
        let training = mean_curve(&runs, objective, Use::Training);
        let validation = (runs[0].epochs[0].validation.weight > 0.0)
            .then(|| mean_curve(&runs, objective, Use::Validation));
        let mut tally = std::mem::replace(&mut runs[0].tally, Tally::new(objective));
        runs[1..]
            .iter_mut()
            .for_each(|run| tally.merge(std::mem::replace(&mut run.tally, Tally::new(objective))));
        // Averaging equal numbers would round a rate that the user typed.
        let mean = |of: fn(&Run) -> f64| {
            of(&runs[0])
                + runs.iter().map(|run| of(run) - of(&runs[0])).sum::<f64>() / runs.len() as f64
        };
        Self {
            rate: mean(|run| run.rate),
            l2: mean(|run| run.l2),
            diagnosis: Diagnosis::given(
                &training,
                validation.as_ref(),
                circumstances(&runs, recipe, objective),
            ),
            scores: tally.scores(classes),
            training,
            validation,
            runs,
        }
    }

    /// The diagnosis of a single run, if it diverged.
    pub(super) fn divergence(
        run: &Run,
        recipe: &Recipe,
        objective: Objective,
    ) -> Option<Diagnosis> {
        let runs = std::slice::from_ref(run);
        let mut curve = mean_curve(runs, objective, Use::Training);
        if !run.layers.iter().flat_map(|layer| layer.iter()).all(f64::is_finite) {
            curve.losses.push(f64::NAN);
        }
        Some(Diagnosis::given(&curve, None, circumstances(runs, recipe, objective)))
            .filter(|d| d.verdict == Verdict::Diverged)
    }

    /// The first with the lowest validation loss or, without validation, training loss.
    pub(super) fn best(trials: &[Self]) -> usize {
        let loss = |index: &usize| {
            let trial = &trials[*index];
            let loss = trial.validation.as_ref().unwrap_or(&trial.training).last();
            (
                trial.diagnosis.verdict == Verdict::Diverged,
                if loss.is_nan() { f64::INFINITY } else { loss },
            )
        };
        (0..trials.len())
            .min_by(|a, b| loss(a).partial_cmp(&loss(b)).unwrap_or(std::cmp::Ordering::Equal))
            .unwrap_or(0)
    }

    /// The median over the folds of the epoch that was kept.
    pub fn median_epochs(&self) -> usize {
        let mut epochs: Vec<usize> =
            self.runs.iter().map(|run| run.epochs[run.kept].number).collect();
        epochs.sort_unstable();
        epochs[epochs.len() / 2]
    }
}

/// Some encoded training rows, for pictures.
#[cfg_attr(not(feature = "report"), allow(dead_code))]
pub(crate) struct Sample {
    pub(crate) x: Matrix,
    pub(crate) answers: Vec<f64>,
}

impl Sample {
    pub(super) fn of(fold: &Fold<'_>, rows: &Rows<'_>) -> Result<Self> {
        let width = fold.width();
        let wanted = (500_000 / width).clamp(50, 1000);
        // An odd stride does not keep to one class where two alternate.
        let stride =
            if fold.training_rows <= wanted { 1 } else { fold.training_rows.div_ceil(wanted) | 1 };
        let chosen: Vec<usize> =
            rows.folds.rows(fold.number, Use::Training).step_by(stride).collect();
        let mut x = vec![0.0; chosen.len() * width];
        for index in 0..rows.windows {
            let (window, _) = fold.window(index)?;
            for (inputs, &number) in x.chunks_exact_mut(width).zip(&chosen) {
                let Some(row) = window.find(number) else { continue };
                inputs.iter_mut().zip(row * width..).for_each(|(x, at)| *x = window.x.at(at));
            }
        }
        Ok(Self {
            x: Matrix::new(chosen.len(), width, &x)?,
            answers: chosen.iter().map(|&row| rows.answers.at(row)).collect(),
        })
    }
}
