//! Learns from the rolling origins how a forecast's errors grow with its step, and sums them up by step and by series.

use std::collections::BTreeMap;

use super::backtest::Backtest;
use crate::data::Query;
use crate::numeric::Moments;
use crate::train::forecast_scores::{SeriesScore, StepScore};
use crate::trained::{ConformalIntervals, StepErrors};

/// Bounds on the power of the step that errors grow as. A random walk's is a half.
const GROWTH: (f64, f64) = (0.05, 0.8);

/// The quantiles that are kept.
const QUANTILES: usize = 1001;

/// Later errors are larger than the few horizons that were scored show, by about this over their number.
const ALLOWANCE: f64 = 0.5;

impl Backtest<'_> {
    pub(super) fn step_errors(&self, forecasts: &[f64]) -> StepErrors {
        let panel = self.panel;
        let noises =
            Vec::from_iter(self.queries.iter().map(|&query| self.lags.noise(panel, query)));
        let mut errors = StepErrors {
            growth: 0.0,
            typical_noise: Moments::of(&noises).mean().max(1e-9),
            errors: ConformalIntervals {
                factors: Vec::new(),
                blanks: Vec::new(),
                errors: Vec::new(),
                rows: self.queries.len().max(2),
            },
        };
        let sizes = |errors: &StepErrors| {
            Vec::from_iter(self.queries.iter().enumerate().map(|(place, query)| {
                let scale = panel.scale(query.slot.series);
                (scale.apply(self.actual[place]) - scale.apply(forecasts[place])).abs()
                    / errors.reach(noises[place], query.step(), panel.horizon)
            }))
        };
        errors.growth = self.growth(&sizes(&errors));

        let mut sizes = sizes(&errors);
        sizes.sort_unstable_by(f64::total_cmp);
        let periods = self.queries.iter().map(|query| query.slot.period);
        let scored = panel.end() + 1 - periods.min().unwrap_or(0);
        let widening = 1.0 + ALLOWANCE * panel.horizon as f64 / scored as f64;
        // Which way so few origins erred is mostly luck, so both sides get the same quantiles.
        errors.errors.errors = Vec::from_fn(QUANTILES, |place| {
            let signed = 2.0 * place as f64 / (QUANTILES - 1) as f64 - 1.0;
            (widening * sizes[(signed.abs() * (sizes.len() - 1) as f64).round() as usize])
                .copysign(signed)
        });
        errors
    }

    /// The slope of the logarithm of the mean of `sizes` against that of the step.
    fn growth(&self, sizes: &[f64]) -> f64 {
        let by_step = self.means_by(Query::step, sizes.iter().copied());
        let points = Vec::from_iter(
            by_step
                .into_iter()
                .filter(|&(_, mean)| mean > 0.0)
                .map(|(step, mean)| ((step as f64).ln(), mean.ln())),
        );
        let steps = Moments::of_all(points.iter().map(|point| point.0));
        let slope = Moments::of_all(points.iter().map(|(step, size)| (step - steps.mean()) * size))
            .mean()
            / steps.variance();
        if slope.is_finite() { slope.clamp(GROWTH.0, GROWTH.1) } else { GROWTH.0 }
    }

    /// The mean of `figures`, one for each query, over the queries that have each `key`.
    fn means_by<K: Ord>(
        &self,
        key: impl Fn(Query) -> K,
        figures: impl Iterator<Item = f64>,
    ) -> Vec<(K, f64)> {
        let mut all = BTreeMap::<K, Moments>::new();
        self.queries
            .iter()
            .zip(figures)
            .for_each(|(&query, figure)| all.entry(key(query)).or_default().add(figure, 1.0));
        all.into_iter().map(|(key, moments)| (key, moments.mean())).collect()
    }

    pub(super) fn by_step(&self, forecasts: &[f64], naive: &[f64]) -> Vec<StepScore> {
        let [own, naive] =
            [forecasts, naive].map(|forecasts| self.means_by(Query::step, self.errors(forecasts)));
        own.into_iter()
            .zip(naive)
            .map(|((step, mae), (_, naive_mae))| StepScore { step: step as usize, mae, naive_mae })
            .collect()
    }

    /// From the largest error down.
    pub(super) fn by_series(&self, forecasts: &[f64], naive: &[f64]) -> Vec<SeriesScore> {
        let zeros = vec![0.0; naive.len()];
        let [own, naive, sizes] = [forecasts, naive, &zeros]
            .map(|forecasts| self.means_by(|query| query.slot.series, self.errors(forecasts)));
        let mut all = Vec::from_fn(own.len(), |place| {
            let (number, mae) = own[place];
            SeriesScore {
                names: self.panel.series[number].names.clone(),
                size: sizes[place].1,
                mae,
                naive_mae: naive[place].1,
                number,
            }
        });
        all.sort_by(|a, b| b.mae.total_cmp(&a.mae));
        all
    }
}
