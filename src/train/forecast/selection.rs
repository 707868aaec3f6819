//! Compares the ways to forecast on the rolling origins, keeps the best, and makes one `Fit` of it all.

use std::sync::Arc;

use super::backtest::Backtest;
use super::columns::fit_columns;
use super::lagged::Covariates;
use super::methods::{NaiveForecasts, tried};
use super::origins::Origins;
use super::recognition::notices;
use crate::common::{Result, Setting, Topic, counted, merged, message};
use crate::data::{FoundPanel, Lags, Units};
use crate::model::{Answer, Decision, Loss, Objective};
use crate::score::{AgainstNaive, Diagnosis, Tally, Verdict};
use crate::train::dataset::Dataset;
use crate::train::finish::unusable;
use crate::train::forecast_scores::{Forecast, ForecastMethod};
use crate::train::outcome::Fit;
use crate::train::predictions::HeldOut;
use crate::train::seconds::{Phase, Stopwatch};
use crate::train::select::trial::FOR_ANOTHER_MODEL;
use crate::train::settings::Settings;
use crate::trained::{Forecaster, Model, Parts, Predictions};

/// The most of the error that covariates may leave, to be kept.
const WITH_COVARIATES: f64 = 0.99;

/// The same for the experts, to answer instead of past values. They are scored from the first origin alone, which is
/// harder, so nearly as good is enough unless a forecast was asked for.
const BY_EXPERTS_IF_ASKED: f64 = 0.9;
const BY_EXPERTS_IF_GUESSED: f64 = 1.08;

/// A model keeps about this many values over all its series, or as many as its forecasts need.
const KEPT_VALUES: usize = 500_000;

/// Drift is looked for in the last of so many equal parts of the periods.
const LATEST_PART: i64 = 5;

pub(crate) fn fit_forecast(
    found: FoundPanel,
    dataset: &Dataset<'_>,
    settings: &Settings,
    stopwatch: &Stopwatch,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<Fit> {
    let panel = &found.panel;
    let origins = Origins::new(panel, settings);
    if origins.folds.is_empty() {
        let problem = message![
            "no series has values both before and in its last periods, so no forecast can be scored. Use a shorter ",
            Setting::Horizon,
            ", or ",
            Setting::Series.to("none")
        ];
        return Err(dataset.table().heading.place().error(problem));
    }
    let lags = &stopwatch.stage_of(Phase::Prepare, || Lags::new(panel));
    let backtest = &Backtest::new(panel, lags, &origins);
    let naive = &NaiveForecasts::best(backtest);

    let (plain, informed) = stopwatch.stage_of(Phase::Train, || {
        let informed = || {
            (!panel.covariates.is_empty())
                .then(|| tried(backtest, Covariates::Given, naive, settings))
        };
        rayon::join(|| tried(backtest, Covariates::Withheld, naive, settings), informed)
    });
    let mut plain = plain?;
    let mut informed = informed.transpose()?.filter(|own| {
        backtest.mae(&own.forecasts) < WITH_COVARIATES * backtest.mae(&plain.forecasts)
    });
    let plain_mae = backtest.mae(&plain.forecasts);
    let best = informed.as_mut().unwrap_or(&mut plain);
    let (by_the_past, lagged_fit) = (std::mem::take(&mut best.forecasts), best.fit.take());

    let (mut fit, predicted) =
        fit_columns(&found, origins.first(), dataset, settings, stopwatch, progress)?;
    let rows = Vec::from_iter(backtest.queries.iter().map(|query| found.placement.row(query.slot)));
    let by_experts = experts_forecasts(
        backtest,
        rows.iter().map(|&row| predicted[row]),
        &by_the_past,
        naive,
        settings,
    );
    let method = match &by_experts {
        Some(_) => ForecastMethod::Columns,
        None if backtest.mae(&by_the_past) < backtest.mae(&naive.forecasts) => {
            ForecastMethod::PastValues
        }
        None => ForecastMethod::Naive,
    };
    let forecasts = by_experts.as_ref().unwrap_or(&by_the_past);

    let mut kept = panel.clone();
    kept.retain_covariates(|_| informed.is_some());
    kept.trim(lags.reach(panel).max(KEPT_VALUES / panel.series.len()));
    let forecaster = Forecaster {
        panel: kept,
        plain: plain.method,
        informed: informed.map(|own| own.method),
        by_experts: by_experts
            .as_ref()
            .map(|own| backtest.step_errors(own).widened(FOR_ANOTHER_MODEL)),
    };
    let parts =
        Parts { forecaster: Some(Arc::new(forecaster)), ..Parts::clone(&fit.model()?.parts) };
    let model = Model::new(parts).map_err(|flaw| unusable(dataset, flaw))?;

    let summary = summary(backtest, forecasts, naive, &model, method, plain_mae);
    fit.notices = merged([fit.notices, notices(&found, &dataset.schema, settings)].concat());
    // Those are of the experts' own validation, which is not the one that is reported.
    fit.notices
        .retain(|notice| method == ForecastMethod::Columns || notice.topic != Topic::Training);
    fit.rows = dataset.labelled;
    if fit.diagnosis.verdict != Verdict::SuspectData {
        let against = against_naive(backtest, forecasts, naive, &summary);
        let is_noise = against.beats_naive() && !against.beats_guessing();
        fit.diagnosis = Diagnosis::of_forecast(against);
        // The other columns may have told of the target until lately. The origins reach too far back to show that.
        if is_noise && !panel.covariates.is_empty() {
            let origin = panel.end() - (panel.end() - panel.start() + 1) / LATEST_PART;
            let (lately, _) = fit_columns(&found, origin, dataset, settings, stopwatch, &|_| ())?;
            if lately.diagnosis.verdict == Verdict::Drift {
                fit.diagnosis = lately.diagnosis;
            }
        }
    }
    Ok(reported(fit, backtest, forecasts, rows, summary)?.with_forecasts(model, lagged_fit))
}

fn against_naive(
    backtest: &Backtest<'_>,
    forecasts: &[f64],
    naive: &NaiveForecasts,
    summary: &Forecast,
) -> AgainstNaive {
    AgainstNaive {
        mae: summary.mae,
        naive_mae: summary.naive_mae,
        naive: summary.naive.clone(),
        skill: backtest.skill(forecasts, &naive.forecasts),
        skill_over_guessing: backtest.skill(forecasts, &backtest.constant()),
    }
}

/// What the experts `predicted` of each query, if they are to answer.
fn experts_forecasts(
    backtest: &Backtest<'_>,
    predicted: impl Iterator<Item = f64> + Clone,
    by_the_past: &[f64],
    naive: &NaiveForecasts,
    settings: &Settings,
) -> Option<Vec<f64>> {
    let unscored = predicted.clone().filter(|answer| answer.is_nan()).count();
    let forecasts = Vec::from_iter(
        predicted
            .zip(by_the_past)
            .map(|(answer, &other)| if answer.is_nan() { other } else { answer }),
    );
    let most =
        if settings.asks_for_a_forecast() { BY_EXPERTS_IF_ASKED } else { BY_EXPERTS_IF_GUESSED };
    let mae = backtest.mae(&forecasts);
    let beats_naive =
        backtest.skill(&forecasts, &naive.forecasts).is_some_and(|skill| skill.low > 0.0);
    (10 * unscored < forecasts.len() && mae < most * backtest.mae(by_the_past) && beats_naive)
        .then_some(forecasts)
}

fn summary(
    backtest: &Backtest<'_>,
    forecasts: &[f64],
    naive: &NaiveForecasts,
    model: &Model,
    method: ForecastMethod,
    plain_mae: f64,
) -> Forecast {
    let panel = &model.parts.forecaster.as_ref().expect("it has just been given one").panel;
    let name = |position: usize| model.columns()[position].name.clone();
    let mut inputs = match method {
        ForecastMethod::PastValues => {
            Vec::from_iter(panel.covariates.iter().map(|covariate| name(covariate.source.position)))
        }
        ForecastMethod::Columns => model.parts.other_positions().map(name).collect(),
        ForecastMethod::Naive => Vec::new(),
    };
    inputs.dedup();
    let [mae, naive_mae] = [forecasts, &naive.forecasts].map(|forecasts| backtest.mae(forecasts));
    Forecast {
        series: panel.series.len(),
        series_columns: panel.keys.iter().map(|column| name(column.position)).collect(),
        period: panel.cadence.name(),
        horizon: panel.horizon,
        origins: backtest.origins.count,
        mae,
        naive_mae,
        relative_mae: if naive_mae > 0.0 { mae / naive_mae } else { 1.0 },
        naive: naive.season.map_or("the last value".into(), |season| {
            format!("the value of a {} before", season.kind)
        }),
        method,
        mae_without_inputs: (!inputs.is_empty()).then_some(plain_mae),
        inputs,
        by_step: backtest.by_step(forecasts, &naive.forecasts),
        by_series: backtest.by_series(forecasts, &naive.forecasts),
    }
}

/// The experts' `fit`, with the scores of the `forecasts` of these `rows` instead of its own.
fn reported(
    mut fit: Fit,
    backtest: &Backtest<'_>,
    forecasts: &[f64],
    rows: Vec<usize>,
    summary: Forecast,
) -> Result<Fit> {
    let mut tally =
        Tally::new(Objective::new(Loss::Absolute, Answer::Number)?, Decision::Likeliest);
    forecasts
        .iter()
        .zip(&backtest.actual)
        .for_each(|(&forecast, &actual)| tally.add(&[forecast], Units::PLAIN, actual, None));
    tally.clusters.clone_from(&backtest.stretches);
    fit.scores = tally.scores(&[]);
    fit.known_groups = fit.known_groups.map(|_| fit.scores.clone());
    fit.same_period = None;
    fit.validation = Some(format!(
        "{}, up to {} ahead",
        counted(summary.origins, "rolling origin"),
        counted(summary.horizon, "period")
    ));

    let mut order = Vec::from_iter(0..rows.len());
    order.sort_by_key(|&place| (rows[place], backtest.queries[place].step()));
    let in_order = |figures: &[f64]| order.iter().map(|&place| figures[place]).collect();
    fit.backtest = Some(HeldOut {
        rows: order.iter().map(|&place| rows[place]).collect(),
        steps: order.iter().map(|&place| backtest.queries[place].step() as usize).collect(),
        targets: in_order(&backtest.actual),
        predictions: Predictions { answers: in_order(forecasts), ..Predictions::default() },
    });
    fit.forecast = Some(summary);
    Ok(fit)
}
