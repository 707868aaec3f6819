//! One series' values, period by period.

use serde::{Deserialize, Deserializer, Serialize};

use crate::numeric::Moments;

/// A series is measured by the mean size of its first so many values, which no later value changes.
const VALUES_FOR_THE_UNIT: usize = 24;

/// The units that are added before a logarithm is taken, so that it allows zeros and does not stretch small values.
const OFFSET: f64 = 0.2;

/// Where a row belongs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SeriesPeriod {
    pub(crate) series: usize,
    pub(crate) period: i64,
}

/// Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Series {
    /// Its cell in each column that tells series apart, as first spelled.
    pub(crate) names: Vec<String>,
    /// Those cells, as they are matched.
    pub(super) key: String,
    pub(crate) start: i64,
    pub(super) unit: f64,
    /// NaN in a gap. The first and the last are known.
    #[serde(deserialize_with = "with_gaps")]
    pub(crate) values: Vec<f64>,
    /// The same periods of each covariate, one covariate after another.
    #[serde(deserialize_with = "with_gaps")]
    pub(super) covariates: Vec<f64>,
}

/// JSON writes a NaN as `null`.
fn with_gaps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<f64>, D::Error> {
    let values = Vec::<Option<f64>>::deserialize(deserializer)?;
    Ok(values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect())
}

/// The scale on which all series are alike.
#[derive(Clone, Copy)]
pub(crate) struct SeriesScale {
    pub(super) unit: f64,
    pub(super) is_logged: bool,
}

impl SeriesScale {
    pub(crate) fn apply(self, value: f64) -> f64 {
        if self.is_logged { (value.max(0.0) / self.unit + OFFSET).ln() } else { value / self.unit }
    }

    pub(crate) fn undo(self, scaled: f64) -> f64 {
        self.unit * if self.is_logged { (scaled.exp() - OFFSET).max(0.0) } else { scaled }
    }

    /// How much a small error counts in the target's own units, near a `scaled` value.
    pub(crate) fn stretch(self, scaled: f64) -> f64 {
        self.unit * if self.is_logged { scaled.exp() } else { 1.0 }
    }
}

impl Series {
    pub(super) fn new(key: String, names: Vec<String>) -> Self {
        Self { names, key, start: 0, unit: 1.0, values: Vec::new(), covariates: Vec::new() }
    }

    /// The last period that it has.
    pub(crate) fn end(&self) -> i64 {
        self.start + self.values.len() as i64 - 1
    }

    /// Its value in a `period`, if it has one.
    pub(crate) fn at(&self, period: i64) -> Option<f64> {
        self.values
            .get(usize::try_from(period - self.start).ok()?)
            .copied()
            .filter(|value| !value.is_nan())
    }

    /// Each covariate's values, in the periods of its own.
    pub(super) fn by_covariate(&self) -> impl Iterator<Item = &[f64]> {
        self.covariates.chunks(self.values.len().max(1))
    }

    /// Makes it run from `start` to `end`, with so many `covariates`.
    pub(super) fn span(&mut self, start: i64, end: i64, covariates: usize) {
        let moved = |old: &[f64]| {
            let at = |period: i64| old.get(usize::try_from(period - self.start).ok()?).copied();
            Vec::from_iter((start..=end).map(|period| at(period).unwrap_or(f64::NAN)))
        };
        let old = self.by_covariate().chain(std::iter::repeat(&[][..]));
        let all = old.take(covariates).flat_map(moved).collect();
        (self.values, self.covariates, self.start) = (moved(&self.values), all, start);
    }

    pub(super) fn measure(&mut self) {
        let sizes = self.values.iter().map(|value| value.abs()).filter(|&size| size > 0.0);
        let mean = Moments::of_all(sizes.take(VALUES_FOR_THE_UNIT)).mean();
        self.unit = if mean.is_normal() { mean } else { 1.0 };
    }
}
