//! Trains the model of past values, as a table of sampled forecasts.

use crate::common::Result;
use crate::data::{ColumnOptions, Lags, Panel, Pick, Query, SeriesPeriod, TINY, Task, Values};
use crate::model::Loss;
use crate::numeric::Random;
use crate::train::context::Progress;
use crate::train::dataset::Dataset;
use crate::train::outcome::Fit;
use crate::train::questions::expert_plans;
use crate::train::seconds::Stopwatch;
use crate::train::settings::{ModelChoice, Settings, Validation};
use crate::train::steps::carry_out;

/// Bounds on the forecasts that are learned from. Between them there is one for each value.
const ROWS: (usize, usize) = (10_000, 40_000);

/// Over the periods times the root of the series, which is about how much a panel has to tell.
const PENALTY: f64 = 40.0;

/// A large series counts for more, though for less than its errors do, so that a few cannot decide the weights.
const WEIGHT_POWER: f64 = 0.6;

const TARGET: &str = "(what the first guess missed)";
const WEIGHT: &str = "(weight)";

/// Whether a model is given the covariates of the period that it forecasts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Covariates {
    Given,
    Withheld,
}

impl Covariates {
    /// Those of each of `queries` in turn, whose periods `panel` has.
    pub(super) fn of(self, panel: &Panel, queries: &[Query]) -> Vec<f64> {
        queries
            .iter()
            .take_while(|_| self == Self::Given)
            .flat_map(|query| Lags::known_covariates(panel, query.slot))
            .collect()
    }
}

/// A model of the values up to the period `last`, unless they leave nothing to learn.
pub(super) fn fit_lagged(
    panel: &Panel,
    lags: &Lags,
    last: i64,
    covariates: Covariates,
    asked: &Settings,
) -> Result<Option<Fit>> {
    let periods = last - panel.start() + 1;
    let warm_up = warm_up(panel, periods);
    let queries = sample(panel, last, warm_up, &mut Random::stream(asked.seed, 0));
    if queries.len() < TINY {
        return Ok(None);
    }
    let rows = lags.rows(panel, &queries, &covariates.of(panel, &queries));
    let figures = queries.iter().zip(&rows.guesses).map(|(Query { slot, .. }, &guess)| {
        let scale = panel.scale(slot.series);
        let actual =
            panel.series[slot.series].at(slot.period).expect("only known values are sampled");
        (scale.apply(actual) - guess, scale.stretch(guess).powf(WEIGHT_POWER))
    });
    let (missed, weights): (Vec<f64>, Vec<f64>) = figures.unzip();
    if missed.iter().all(|&other| (other - missed[0]).abs() < 1e-9) {
        return Ok(None);
    }
    let table =
        rows.table([(TARGET, Values::numbers(missed)), (WEIGHT, Values::numbers(weights))])?;

    let begun = panel.series.iter().filter(|series| series.start < last).count();
    let settings = &settings(
        asked,
        &rows.names,
        PENALTY / ((periods - warm_up) as f64 * (begun as f64).sqrt()),
    );
    let dataset = &Dataset::new(&table, settings)?;
    let mut plans = expert_plans(settings, dataset)?;
    // The rolling origins judge it, and its inputs can hold no leak.
    plans[0].plan.probes = false;
    carry_out(
        settings,
        dataset,
        &plans,
        &Stopwatch::default(),
        &Progress::new(1, &|_| {}, &asked.cancel),
    )
    .map(Some)
}

/// The periods of a series that must pass before its inputs are like those of later origins: its longest season that leaves enough to learn from.
fn warm_up(panel: &Panel, periods: i64) -> i64 {
    let horizon = panel.horizon as i64;
    let longest = |leaves_enough: &dyn Fn(i64) -> bool| {
        panel
            .seasons
            .iter()
            .map(|season| season.length as i64)
            .rfind(|&length| leaves_enough(length))
    };
    longest(&|length| 2 * length + horizon < periods)
        .or_else(|| longest(&|length| length + 2 * horizon < periods))
        .unwrap_or(2)
        .min(periods - 1)
}

/// Forecasts of known values up to the period `last`: all of them, or as many as are enough, at random.
fn sample(panel: &Panel, last: i64, warm_up: i64, random: &mut Random) -> Vec<Query> {
    // The origins of all series, one series after another.
    let ends = panel.series.iter().scan(0, |total, series| {
        *total += (series.end().min(last) - series.start - warm_up).max(0) as usize;
        Some(*total)
    });
    let ends = Vec::from_iter(ends);
    let origins = ends[ends.len() - 1];
    let query = |number: usize| {
        let (place, step) = (number / panel.horizon, number % panel.horizon + 1);
        let series = ends.partition_point(|&end| end <= place);
        let own = &panel.series[series];
        let origin = own.end().min(last) - (ends[series] - place) as i64;
        let period = origin + step as i64;
        (period <= last && own.at(period).is_some())
            .then_some(Query { slot: SeriesPeriod { series, period }, origin })
    };
    let (all, wanted) = (origins * panel.horizon, origins.clamp(ROWS.0, ROWS.1));
    if all <= wanted {
        (0..all).filter_map(query).collect()
    } else {
        (0..wanted).map(|_| random.below(all)).filter_map(query).collect()
    }
}

/// The single layer with absolute error and this `penalty`, unless the user has `asked` for another model. Nothing is guessed of its `inputs`.
fn settings(asked: &Settings, inputs: &[String], penalty: f64) -> Settings {
    let columns = ColumnOptions {
        target: Some(TARGET.into()),
        weight: Some(WEIGHT.into()),
        task: Some(Task::Regression),
        numeric: inputs.to_vec(),
        keep: inputs.iter().cloned().chain([TARGET.into()]).collect(),
        missing: Some(Vec::new()),
        group: Pick::None,
        time: Pick::None,
        ..ColumnOptions::default()
    };
    let has_its_own_penalty = asked.model == ModelChoice::Network
        || !(asked.hidden.is_empty() && asked.l1.is_empty() && asked.l2.is_empty());
    Settings {
        columns,
        validation: Validation::None,
        split: None,
        horizon: None,
        patience: None,
        loss: asked.loss.or(Some(Loss::Absolute)),
        l2: if has_its_own_penalty { asked.l2.clone() } else { vec![penalty] },
        ..asked.clone()
    }
}
