//! Tries the forecasts from past values against the naive one, and falls back on that as far as is needed.

use super::backtest::{Backtest, rule_of};
use super::lagged::{Covariates, fit_lagged};
use crate::common::Result;
use crate::data::Season;
use crate::train::outcome::Fit;
use crate::train::settings::Settings;
use crate::trained::{ForecastRule, Method, NaiveShare};

/// The naive forecast gets the least of these shares with which the mixture beats it.
const NAIVE_SHARES: [f64; 4] = [0.0, 0.25, 0.5, 0.75];

/// One way to forecast, and what it gave from the rolling origins.
pub(super) struct TriedMethod {
    pub(super) method: Method,
    pub(super) forecasts: Vec<f64>,
    /// That of its model, on all periods.
    pub(super) fit: Option<Fit>,
}

/// The best naive way, and what it gave.
pub(super) struct NaiveForecasts {
    pub(super) season: Option<Season>,
    pub(super) forecasts: Vec<f64>,
}

impl NaiveForecasts {
    /// The last value, or that of the season which is best to repeat.
    pub(super) fn best(backtest: &Backtest<'_>) -> Self {
        let Backtest { panel, queries, .. } = backtest;
        let of_season = |season| Self {
            season,
            forecasts: queries
                .iter()
                .map(|query| panel.naive(query.slot, query.origin, season))
                .collect(),
        };
        let all =
            std::iter::once(None).chain(panel.seasons.iter().copied().map(Some)).map(of_season);
        all.min_by(|a, b| backtest.mae(&a.forecasts).total_cmp(&backtest.mae(&b.forecasts)))
            .expect("there is always a last value")
    }

    /// The least share of it that makes some `forecasts` beat it, and that mixture's forecasts.
    fn least_help(
        &self,
        forecasts: &[f64],
        backtest: &Backtest<'_>,
    ) -> Option<(NaiveShare, Vec<f64>)> {
        let mixed = |share: f64| {
            let part = NaiveShare { share, season: self.season };
            (
                part,
                Vec::from_iter(
                    forecasts
                        .iter()
                        .zip(&self.forecasts)
                        .map(|(&own, &naive)| part.mixed(own, naive)),
                ),
            )
        };
        NAIVE_SHARES
            .into_iter()
            .map(mixed)
            .find(|(_, forecasts)| backtest.mae(forecasts) < backtest.mae(&self.forecasts))
    }
}

/// The model of past values. If that cannot beat the `naive` forecast, it is the first guess alone, or else naive itself.
pub(super) fn tried(
    backtest: &Backtest<'_>,
    covariates: Covariates,
    naive: &NaiveForecasts,
    settings: &Settings,
) -> Result<TriedMethod> {
    let Backtest { panel, lags, .. } = *backtest;
    let (forecasts, fit) = rayon::join(
        || backtest.lagged(covariates, settings),
        || fit_lagged(panel, lags, panel.end(), covariates, settings),
    );
    let (fit, (share, forecasts)) = match naive.least_help(&forecasts?, backtest) {
        Some(mixture) => (fit?, mixture),
        None => {
            let alone =
                || (NaiveShare { share: 1.0, season: naive.season }, naive.forecasts.clone());
            (None, naive.least_help(&backtest.guesses()?, backtest).unwrap_or_else(alone))
        }
    };
    let rule = ForecastRule { naive: share, ..rule_of(fit.as_ref())? };
    Ok(TriedMethod {
        method: Method { rule, errors: backtest.step_errors(&forecasts) },
        forecasts,
        fit,
    })
}
