//! The forecasts from the rolling origins, beside what happened.

use rayon::prelude::*;

use super::lagged::{Covariates, fit_lagged};
use super::origins::{OriginFold, Origins};
use crate::backend::Backend;
use crate::common::Result;
use crate::data::{Lags, Panel, Query};
use crate::numeric::Moments;
use crate::score::{Estimate, Sampling};
use crate::train::outcome::Fit;
use crate::train::settings::Settings;
use crate::trained::{ForecastRule, LagModel, NaiveShare};

/// The scored periods count as at most so many stretches, within each of which errors go together.
const MOST_STRETCHES: i64 = 12;

pub(super) struct Backtest<'a> {
    pub(super) panel: &'a Panel,
    pub(super) lags: &'a Lags,
    pub(super) origins: &'a Origins,
    pub(super) queries: Vec<Query>,
    /// For each of those, its true value and its stretch.
    pub(super) actual: Vec<f64>,
    pub(super) stretches: Vec<u32>,
}

/// The rule of a `fit` of past values, if there was one.
pub(super) fn rule_of(fit: Option<&Fit>) -> Result<ForecastRule> {
    let model = fit.map(Fit::model).transpose()?;
    let model = model
        .map(|model| LagModel { expert: model.parts.main().clone(), units: model.parts.units });
    Ok(ForecastRule { model, naive: NaiveShare::NONE })
}

impl<'a> Backtest<'a> {
    pub(super) fn new(panel: &'a Panel, lags: &'a Lags, origins: &'a Origins) -> Self {
        let queries = Vec::from_iter(origins.queries());
        let first = origins.first();
        let stretch = ((panel.end() - first) / MOST_STRETCHES).max(panel.horizon as i64 / 2).max(1);
        Self {
            panel,
            lags,
            origins,
            actual: queries
                .iter()
                .filter_map(|Query { slot, .. }| panel.series[slot.series].at(slot.period))
                .collect(),
            stretches: queries
                .iter()
                .map(|query| ((query.slot.period - first - 1) / stretch) as u32)
                .collect(),
            queries,
        }
    }

    /// Those of models of past values, each of which has seen nothing after its origins.
    pub(super) fn lagged(&self, covariates: Covariates, settings: &Settings) -> Result<Vec<f64>> {
        let Self { panel, lags, .. } = *self;
        let of_fold = |OriginFold { last_trained, queries }: &OriginFold| {
            let rule =
                rule_of(fit_lagged(panel, lags, *last_trained, covariates, settings)?.as_ref())?;
            rule.forecasts(
                panel,
                lags,
                queries,
                &covariates.of(panel, queries),
                &Backend::default(),
            )
        };
        let all: Vec<Vec<f64>> =
            self.origins.folds.par_iter().with_max_len(1).map(of_fold).collect::<Result<_>>()?;
        Ok(all.concat())
    }

    /// For each query, the median of all values up to the first origin.
    pub(super) fn constant(&self) -> Vec<f64> {
        let first = self.origins.first();
        let mut known = Vec::from_iter(
            self.panel
                .series
                .iter()
                .flat_map(|series| (series.start..=first).filter_map(|period| series.at(period))),
        );
        let middle = known.len() / 2;
        let (_, &mut median, _) = known.select_nth_unstable_by(middle, f64::total_cmp);
        vec![median; self.actual.len()]
    }

    /// The first guesses, which nothing has been learned for.
    pub(super) fn guesses(&self) -> Result<Vec<f64>> {
        rule_of(None)?.forecasts(self.panel, self.lags, &self.queries, &[], &Backend::default())
    }

    pub(super) fn errors(&self, forecasts: &[f64]) -> impl Iterator<Item = f64> + Clone {
        self.actual.iter().zip(forecasts).map(|(actual, forecast)| (actual - forecast).abs())
    }

    pub(super) fn mae(&self, forecasts: &[f64]) -> f64 {
        Moments::of_all(self.errors(forecasts)).mean()
    }

    pub(super) fn sampling(&self) -> Sampling<'_> {
        Sampling { rows: self.queries.len(), weights: &[], clusters: &self.stretches }
    }

    /// The share of the `naive` forecasts' error that `forecasts` save.
    pub(super) fn skill(&self, forecasts: &[f64], naive: &[f64]) -> Option<Estimate> {
        self.sampling().skill(self.errors(forecasts).zip(self.errors(naive)).map(Into::into))
    }
}
