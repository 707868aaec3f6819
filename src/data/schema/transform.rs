//! What is done to a column's numbers before they are scaled, and the evidence for it.

use serde::{Deserialize, Serialize};

use crate::data::limits::TINY;
use crate::data::table::{Convention, Table};
use crate::numeric::{Matrix, Moments, odd_stride};

/// Rows that are looked at.
const SAMPLE: usize = 2_000;
/// The largest tenth of a column's values must be this many times its smallest tenth.
const LEAST_SPAN: f64 = 1e4;

/// Part of the model file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Transform {
    #[default]
    None,
    /// ln(1 + |value| / unit), with the value's sign. It is a logarithm that takes 0 too.
    Log { unit: f64 },
    /// ln(value / typical), which is added to the score as it is.
    Exposure { typical: f64 },
}

impl Transform {
    #[inline]
    pub(crate) fn apply(self, value: f64) -> f64 {
        match self {
            Self::None => value,
            Self::Log { unit } => (value.abs() / unit).ln_1p().copysign(value),
            Self::Exposure { typical } => (value / typical).ln(),
        }
    }

    pub(crate) fn undo(self, value: f64) -> f64 {
        match self {
            Self::None => value,
            Self::Log { unit } => (value.abs().exp_m1() * unit).copysign(value),
            Self::Exposure { typical } => value.exp() * typical,
        }
    }

    pub(crate) fn is_none(&self) -> bool {
        *self == Self::None
    }

    pub(crate) fn is_exposure(self) -> bool {
        matches!(self, Self::Exposure { .. })
    }

    pub(crate) fn is_valid(self) -> bool {
        self.apply(1.0).is_finite() && self.undo(1.0) > 0.0
    }

    pub(super) fn of_exposures(table: &Table, column: usize, convention: &Convention) -> Self {
        let values = table.blocks.iter().flat_map(|block| block.values(column, convention));
        Self::Exposure { typical: Moments::of_all(values.filter(|&value| value > 0.0)).mean() }
    }

    /// A logarithm, if the numbers in `column` span many decades, unless they follow the `amounts` of a numeric target better as they are.
    pub(super) fn of_numbers(
        table: &Table,
        column: usize,
        convention: &Convention,
        amounts: Option<&Matrix>,
    ) -> Self {
        let mut sample = Vec::new();
        let stride = odd_stride(table.rows() / SAMPLE);
        for (first, block) in table.numbered_blocks() {
            for row in (first.next_multiple_of(stride)..first + block.rows).step_by(stride) {
                let mut value = [0.0];
                block.read_numbers(column, convention, row - first, &mut value);
                sample.push([value[0], amounts.map_or(0.0, |amounts| amounts.at(row))]);
            }
        }
        sample.retain(|[value, amount]| (value + amount).is_finite());
        let mut sizes =
            Vec::from_iter(sample.iter().map(|[value, _]| value.abs()).filter(|&size| size > 0.0));
        if sizes.len() < TINY {
            return Self::None;
        }
        let count = sizes.len();
        let mut percentile = |hundredths: usize| {
            *sizes.select_nth_unstable_by(count * hundredths / 100, f64::total_cmp).1
        };
        if percentile(90) < LEAST_SPAN * percentile(10) {
            return Self::None;
        }
        let log = Self::Log { unit: percentile(1) };
        let is_a_line = log.correlation(&sample) < Self::None.correlation(&sample)
            && Self::None.correlation(&sample) > 0.5;
        if is_a_line || !log.is_valid() { Self::None } else { log }
    }

    /// The size of that between each value, once it is transformed, and its amount.
    fn correlation(self, pairs: &[[f64; 2]]) -> f64 {
        let pairs = || pairs.iter().map(|&[value, amount]| (self.apply(value), amount));
        let values = Moments::of_all(pairs().map(|(value, _)| value));
        let amounts = Moments::of_all(pairs().map(|(_, amount)| amount));
        let products =
            pairs().map(|(value, amount)| (value - values.mean()) * (amount - amounts.mean()));
        Moments::of_all(products).mean().abs()
            / values.variance().sqrt()
            / amounts.variance().sqrt()
    }
}
