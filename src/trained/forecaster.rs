//! The part of a model that answers rows of known series from those series' past.

use serde::{Deserialize, Serialize};

use super::expert::Expert;
use super::intervals::{ConformalIntervals, Interval};
use crate::common::Result;
use crate::data::{Panel, Season, SeriesScale, Units};

/// A series that has lately been calm is still taken to have this share of the typical noise.
const LEAST_NOISE: f64 = 0.15;

/// Past the horizon, errors are taken to grow at least as a random walk's do.
const GROWTH_PAST_THE_HORIZON: f64 = 0.5;

#[derive(Clone)]
pub(crate) struct Forecaster {
    pub(crate) panel: Panel,
    /// From the past values alone.
    pub(crate) plain: Method,
    /// With the covariates too, if those help.
    pub(crate) informed: Option<Method>,
    /// The errors of the model's experts, if those forecast as well as past values do, and so answer instead.
    pub(crate) by_experts: Option<StepErrors>,
}

#[derive(Clone)]
pub(crate) struct Method {
    pub(crate) rule: ForecastRule,
    pub(crate) errors: StepErrors,
}

/// A mixture of the naive forecast, and the first guess with what a model adds to it.
#[derive(Clone)]
pub(crate) struct ForecastRule {
    /// `None` where there was nothing to learn.
    pub(crate) model: Option<LagModel>,
    pub(crate) naive: NaiveShare,
}

/// Part of the model file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct NaiveShare {
    pub(crate) share: f64,
    /// It repeats the value of this season before, or else the last value.
    pub(crate) season: Option<Season>,
}

impl NaiveShare {
    pub(crate) const NONE: Self = Self { share: 0.0, season: None };

    pub(crate) fn mixed(self, own: f64, naive: f64) -> f64 {
        (1.0 - self.share) * own + self.share * naive
    }
}

#[derive(Clone)]
pub(crate) struct LagModel {
    pub(crate) expert: Expert,
    pub(crate) units: Units,
}

/// How large a forecast's errors are, by its step and its series' noise. Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StepErrors {
    /// The power of the step that they grow as.
    pub(crate) growth: f64,
    pub(crate) typical_noise: f64,
    /// On each series' scale, and each over its [`StepErrors::reach`].
    pub(crate) errors: ConformalIntervals,
}

impl StepErrors {
    /// What the errors of a row are proportional to.
    pub(crate) fn reach(&self, noise: f64, step: i64, horizon: usize) -> f64 {
        let within = (step as f64).min(horizon as f64);
        let beyond = (step as f64 / within).powf(self.growth.max(GROWTH_PAST_THE_HORIZON));
        (noise + LEAST_NOISE * self.typical_noise) * within.powf(self.growth) * beyond
    }

    /// The same, with errors so many `times` as large.
    pub(crate) fn widened(mut self, times: f64) -> Self {
        self.errors.errors.iter_mut().for_each(|error| *error *= times);
        self
    }

    /// The bounds at this `level` around a `forecast` that has this `reach`.
    pub(super) fn around(
        &self,
        forecast: f64,
        scale: SeriesScale,
        reach: f64,
        level: f64,
    ) -> Result<Interval> {
        let [lower, upper] =
            self.errors.ends(level)?.map(|error| scale.undo(scale.apply(forecast) + error * reach));
        Ok(Interval { lower: lower.min(forecast), upper: upper.min(f64::MAX).max(forecast) })
    }

    pub(super) fn is_valid(&self) -> bool {
        (0.0..=1.0).contains(&self.growth) && self.typical_noise >= 0.0 && self.errors.fits(0)
    }
}

impl Forecaster {
    pub(super) fn methods(&self) -> impl Iterator<Item = &Method> {
        std::iter::once(&self.plain).chain(&self.informed)
    }
}
