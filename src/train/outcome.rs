//! What `fit` found.

use std::io::Write;

use serde::Serialize;
use serde_json::json;

use super::assess::{Period, Relativity, Review};
use super::context::FitContext;
use super::dataset::Dataset;
use super::finish::Finished;
use super::fold::Sample;
use super::forecast_scores::Forecast;
use super::history;
use super::plan::TrainConfig;
use super::predictions::HeldOut;
use super::seconds::Seconds;
use super::select::{Comparison, Selection, TrainedExpert, TrainedExperts, Trial};
use crate::backend::Backend;
use crate::common::{Error, Notice, Result, Spelling, csv_cause, merged, message};
use crate::data::{Column, Task, pooling_notices};
use crate::graph::Graph;
use crate::score::{Curve, Diagnosis, Importance, Scores, Unseen};
use crate::trained::{Model, ModelKind};

/// A finished run: the model, its scores and its verdict. [`fit`](crate::fit) has an example.
///
/// It serializes as the summary that the command prints as JSON.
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
    /// Which model was kept.
    pub kind: ModelKind,
    /// How the single layer and the network compared, if both were trained.
    pub comparison: Option<Comparison>,
    /// Whether the validation rows also chose a model, a setting or an epoch.
    pub is_selected: bool,
    /// Whether the solver reached the best weights. `None` if it was trained by descent.
    pub has_converged: Option<bool>,
    /// Where it was trained.
    pub backend: Backend,
    /// Which rows gave the scores, in words. `None` if they are the training rows.
    pub validation: Option<String>,
    /// The id of the groups of rows that were validated on.
    pub group: Option<String>,
    /// The column whose latest rows were validated on.
    pub time: Option<String>,
    /// Those of the chosen setting. If there were several, they are a little optimistic.
    pub scores: Scores,
    /// With groups, those for more rows of the groups that it knows. They are later rows if there is a time too, and then also `scores`.
    pub known_groups: Option<Scores>,
    /// With groups, those for new ones. Without a time, they are also `scores`.
    pub new_groups: Option<Scores>,
    /// Where `scores` are of later rows, those for other rows of the period that it was trained on.
    pub same_period: Option<Scores>,
    /// For series over time, how well they are forecast. `scores` and `diagnosis` are then of the forecasts too,
    /// while `kind`, `importance` and `trials` are of the model of the table's own columns, which answers new series.
    pub forecast: Option<Forecast>,
    /// That of the chosen setting.
    pub diagnosis: Diagnosis,
    /// How much it relies on each column, the most first. Empty without validation.
    pub importance: Vec<Importance>,
    /// Under a log link, what each value multiplies the prediction by, for the most important column first.
    pub relativities: Vec<Relativity>,
    /// Each rate and penalty that was tried.
    pub trials: Vec<Trial>,
    /// The best of `trials`, which the model uses.
    pub chosen: usize,
    /// Every guess, and every row or column that was left out.
    pub notices: Vec<Notice>,
    /// Where the time went.
    pub seconds: Seconds,
    graph: Option<Graph>,
    /// The number in the dataset of the first row of the file that was scored.
    first_scored_row: usize,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(crate) sample: Sample,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(crate) periods: Vec<Period>,
    pub(crate) config: TrainConfig,
    /// For series over time: the forecasts from the rolling origins, and the fit of all past values.
    pub(super) backtest: Option<HeldOut>,
    #[cfg_attr(not(feature = "report"), allow(dead_code))]
    pub(crate) lagged: Option<Box<Fit>>,
    model: Option<Model>,
}

impl Fit {
    pub(super) fn new(
        whole: &Dataset<'_>,
        mut experts: TrainedExperts<'_>,
        review: Review,
        finished: Finished,
        relativities: Vec<Relativity>,
    ) -> Self {
        let [known_groups, new_groups, same_period] =
            [experts.known_groups(), experts.new_groups(), experts.same_period()]
                .map(|trial| Some(trial?.scores.clone()));
        let TrainedExpert { context, selection, .. } = experts.all.swap_remove(experts.main);
        let FitContext { dataset, plan, stopwatch, .. } = *context;
        let Selection { search, mut trials, chosen, comparison, graph, .. } = selection;
        let Finished { fold, model, has_converged, notices } = finished;
        let schema = &whole.schema;
        let name = |column: usize| schema.columns[column].name.clone();
        let columns = model
            .as_ref()
            .map_or_else(|_| schema.columns.clone(), |model| model.columns().to_vec());
        let config = &search.config;
        trials[chosen].diagnosis = review.diagnosis.clone();
        let pooled = pooling_notices(&fold.features, &schema.columns);
        Self {
            file: dataset.table().heading.file.clone(),
            task: schema.target.task(),
            target: schema.target.name.clone(),
            classes: schema.target.classes.clone(),
            columns,
            rows: dataset.labelled,
            kind: config.kind(),
            comparison,
            is_selected: search.candidates.len() > 1
                || config.stopping.watches_validation()
                || comparison.is_some(),
            has_converged,
            backend: plan.backend.clone(),
            validation: plan.partition.description.clone(),
            group: schema
                .structure
                .groups
                .as_ref()
                .filter(|_| new_groups.is_some())
                .map(|groups| name(groups.column)),
            time: schema
                .structure
                .timeline
                .as_ref()
                .filter(|_| plan.partition.unseen == Unseen::Later)
                .map(|timeline| name(timeline.parts[0])),
            known_groups,
            new_groups,
            same_period,
            scores: trials[chosen].scores.clone(),
            diagnosis: model.as_ref().err().cloned().unwrap_or(review.diagnosis),
            importance: review.importance,
            relativities,
            chosen,
            trials,
            notices: merged(
                [&dataset.notices[..], &plan.notices, &pooled, &notices, &review.notices].concat(),
            ),
            seconds: stopwatch.seconds(dataset.table().seconds),
            graph,
            first_scored_row: dataset.validation.as_ref().map_or(0, |_| dataset.table().rows()),
            sample: fold.sample.clone(),
            periods: review.periods,
            config: config.clone(),
            forecast: None,
            backtest: None,
            lagged: None,
            model: model.ok(),
        }
    }

    /// The same with a `model` that has a forecaster, whose past values were learned by the `lagged` fit.
    pub(super) fn with_forecasts(self, model: Model, lagged: Option<Self>) -> Self {
        Self { model: Some(model), lagged: lagged.map(Box::new), ..self }
    }

    /// The trained model, unless training diverged.
    pub fn model(&self) -> Result<&Model> {
        let Diagnosis { explanation, advice, .. } = &self.diagnosis;
        self.model
            .as_ref()
            .ok_or_else(|| Error::Diverged(message![explanation.as_str(), " ", advice.clone()]))
    }

    /// The training step, as it was compiled.
    pub fn graph(&self) -> Option<&Graph> {
        self.graph.as_ref()
    }

    /// The same result, with the settings in its notices and advice written by `spelling`.
    #[must_use]
    pub fn spelled(mut self, spelling: Spelling) -> Self {
        self.notices.iter_mut().for_each(|notice| *notice = notice.spelled(spelling));
        let diagnoses = self.trials.iter_mut().map(|trial| &mut trial.diagnosis);
        for diagnosis in diagnoses.chain([&mut self.diagnosis]) {
            diagnosis.advice = diagnosis.advice.spelled(spelling);
        }
        self
    }

    /// Writes CSV with a row for each setting, fold and epoch.
    pub fn write_history(&self, writer: impl Write) -> std::io::Result<()> {
        history::write_epochs(&self.trials, self.config.objective, writer).map_err(csv_cause)
    }

    /// The out-of-fold predictions, if any rows were validated on and there is a model.
    pub fn held_out(&self) -> Option<HeldOut> {
        let tally = &self.trials[self.chosen].tally;
        let has_any = self.validation.is_some() && self.model.is_some();
        self.backtest
            .clone()
            .or_else(|| has_any.then(|| HeldOut::new(tally, self.first_scored_row)))
    }

    /// Writes [`Fit::held_out`] as CSV, with each row's number from 1. It fails if there is none.
    pub fn write_predictions(&self, writer: impl Write) -> std::io::Result<()> {
        let problem = "no rows were validated on, so there are no predictions to write";
        self.held_out().ok_or_else(|| std::io::Error::other(problem))?.write(&self.classes, writer)
    }

    /// Writes CSV with a row for each update, if [`Settings::record_steps`](crate::Settings) was set.
    pub fn write_steps(&self, writer: impl Write) -> std::io::Result<()> {
        history::write_steps(&self.trials, self.config.objective, writer).map_err(csv_cause)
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
                "l1": trial.l1,
                "epochs": trial.median_epochs(),
                "verdict": trial.diagnosis.verdict,
                "train_loss": trial.training.last(),
                "validation_loss": trial.validation.as_ref().map(Curve::last),
                "score": (!trial.has_diverged()).then(|| trial.scores.headline()),
                "chosen": index == self.chosen && has_model,
            })
        };
        let summary = json!({
            "task": self.task,
            "target": self.target,
            "classes": self.classes,
            "rows": self.rows,
            "model": self.kind,
            "comparison": self.comparison,
            "backend": self.backend.name(),
            "precision": self.backend.precision(),
            "verdict": self.diagnosis.verdict,
            "explanation": self.diagnosis.explanation,
            "advice": json!(self.diagnosis)["advice"],
            "plateau": self.diagnosis.plateau,
            "notices": self.notices,
            "columns": self.columns,
            "validated_on": self.validation,
            "group": self.group,
            "time": self.time,
            "validation": scores(true),
            "validation_known_groups": self.known_groups.as_ref().filter(|_| has_model),
            "validation_new_groups": self.new_groups.as_ref().filter(|_| has_model),
            "validation_same_period": self.same_period.as_ref().filter(|_| has_model),
            "forecast": self.forecast,
        "training": scores(false),
            "importance": self.importance,
            "relativities": self.relativities,
            "telling_words": self.model.as_ref().map_or_default(|model| model.telling_words(10)),
            "selected": self.is_selected,
            "converged": self.has_converged,
            "trials": self.trials.iter().enumerate().map(trial).collect::<Vec<_>>(),
            "settings": self.config.record(),
            "seconds": self.seconds,
        });
        summary.serialize(serializer)
    }
}
