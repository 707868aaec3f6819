//! How far from its prediction a number may lie: conformal intervals, scaled by how hard each row is.

use serde::{Deserialize, Serialize};

use crate::common::{Error, Result, Setting, counted, message};
use crate::data::{Bound, Feature, Units};
use crate::numeric::Matrix;

/// Where a number is likely to lie.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// At most the prediction.
    pub lower: f64,
    /// At least the prediction.
    pub upper: f64,
}

/// Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ConformalIntervals {
    /// A row's hardness is the product of these.
    pub(crate) factors: Vec<ErrorFactor>,
    pub(crate) blanks: Vec<BlankCost>,
    /// Evenly spaced quantiles of the out-of-fold errors, each over its row's hardness.
    pub(crate) errors: Vec<f64>,
    /// How many rows those are from.
    pub(crate) rows: usize,
}

/// What a blank cell adds to the square of a row's hardness.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct BlankCost {
    /// Of its column, in the training table.
    pub(crate) position: usize,
    pub(crate) cost: f64,
}

/// How errors grow or shrink with one thing that is known of a row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ErrorFactor {
    pub(crate) of: Covariate,
    /// Rising values of that, and the factor at each. It is straight between them, and level beyond.
    pub(crate) points: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Covariate {
    Prediction,
    Input(usize),
}

impl Covariate {
    #[inline]
    pub(crate) fn value(self, prediction: f64, inputs: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Prediction => prediction,
            Self::Input(input) => inputs(input),
        }
    }
}

impl ErrorFactor {
    pub(crate) fn at(&self, value: f64) -> f64 {
        let next = self.points.partition_point(|point| point.0 <= value);
        match (self.points[..next].last(), self.points.get(next)) {
            (Some(a), Some(b)) => a.1 + (b.1 - a.1) * (value - a.0) / (b.0 - a.0),
            (a, b) => a.or(b).map_or(1.0, |end| end.1),
        }
    }
}

/// A spread at one level.
pub(super) struct Band<'a> {
    spread: &'a ConformalIntervals,
    /// The errors at its two ends.
    ends: [f64; 2],
    units: Units,
}

impl ConformalIntervals {
    /// Whether it is whole and finite, for so many `inputs`.
    pub(crate) fn fits(&self, inputs: usize) -> bool {
        let fits = |ErrorFactor { of, points }: &ErrorFactor| {
            !matches!(*of, Covariate::Input(input) if input >= inputs)
                && points.is_sorted_by(|a, b| a.0 <= b.0)
                && points
                    .iter()
                    .all(|&(value, factor)| value.is_finite() && factor.is_finite() && factor > 0.0)
        };
        self.rows.min(self.errors.len()) > 1
            && self.errors.is_sorted()
            && self.errors.iter().all(|error| error.is_finite())
            && self.factors.iter().all(fits)
            && self.blanks.iter().all(|blank| blank.cost >= 0.0)
    }

    /// The band that holds the share `level` of new rows, with as many above it as below.
    pub(super) fn band(&self, level: f64, units: Units) -> Result<Band<'_>> {
        Ok(Band { spread: self, ends: self.ends(level)?, units })
    }

    /// The highest level that it has rows enough for.
    pub(super) fn highest_level(&self) -> f64 {
        1.0 - 2.0 / (self.rows as f64 + 1.0)
    }

    /// The errors at the two ends of that band.
    pub(super) fn ends(&self, level: f64) -> Result<[f64; 2]> {
        if !(level > 0.0 && level < 1.0) {
            return Err(Error::Settings(message![
                Setting::Interval,
                " must be a share between 0 and 1, such as 0.9"
            ]));
        }
        // A new error is as likely to fall in any of the gaps between and beyond the known ones.
        let gaps_below = (self.rows as f64 + 1.0) * (1.0 - level) / 2.0;
        if gaps_below < 1.0 - 1e-9 {
            let rows = counted(self.rows, "row");
            let needed = (2.0 / (1.0 - level) - 1.0).round();
            let problem = format!(
                " needs the errors of {needed} validated rows, and this model has those of {rows}"
            );
            return Err(Error::Settings(message![Setting::Interval.to(level), problem]));
        }
        let tail = ((gaps_below - 1.0) / (self.rows - 1) as f64).max(0.0);
        Ok([self.quantile(tail).min(0.0), self.quantile(1.0 - tail).max(0.0)])
    }

    fn quantile(&self, share: f64) -> f64 {
        let place = share * (self.errors.len() - 1) as f64;
        let [below, above] = [place.floor(), place.ceil()].map(|place| self.errors[place as usize]);
        below + (above - below) * place.fract()
    }
}

impl Band<'_> {
    /// Those of a block's rows, which have these `predictions` and the `inputs` that `features` make.
    pub(super) fn around(
        &self,
        predictions: &[f64],
        inputs: &Matrix,
        features: &[Feature],
        bound: Bound<'_>,
    ) -> Vec<Interval> {
        let mut costs = vec![0.0; predictions.len()];
        for &BlankCost { position, cost } in &self.spread.blanks {
            let blanks = Feature::find(features, position)
                .map_or_default(|(_, feature)| feature.blanks(bound));
            costs
                .iter_mut()
                .zip(blanks)
                .filter(|&(_, is_blank)| is_blank)
                .for_each(|(total, _)| *total += cost);
        }
        let interval = |(row, &prediction): (usize, &f64)| {
            let input = |input| inputs.at(row * inputs.shape().columns + input);
            let hardness: f64 = self
                .spread
                .factors
                .iter()
                .map(|factor| factor.at(factor.of.value(prediction, input)))
                .product();
            let hardness = hardness.hypot(f64::sqrt(costs[row]));
            let [lower, upper] =
                self.ends.map(|error| self.units.floored(prediction + error * hardness));
            Interval { lower, upper }
        };
        predictions.iter().enumerate().map(interval).collect()
    }
}
