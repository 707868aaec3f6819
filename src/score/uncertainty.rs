//! How far a mean over some rows may be from that over all rows like them.

use crate::numeric::{Moments, dot};

/// Standard errors on each side of a 95% interval, where the rows are many.
pub(super) const Z_95: f64 = 1.96;

/// About how many rows' loss a model without skill gains or loses by luck.
const SECOND_ORDER: f64 = 2.0;

/// A figure, and the ends of its 95% interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) value: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Estimate {
    /// A share of a loss that is saved, with an interval that reaches so many `times` as far.
    pub(super) fn widened(self, times: f64) -> Self {
        let [low, high] =
            [self.low, self.high].map(|end| (self.value + times * (end - self.value)).min(1.0));
        Self { low, high, ..self }
    }
}

/// What keeps some rows from counting as that many independent ones.
#[derive(Clone, Copy)]
pub(crate) struct Sampling<'a> {
    pub(crate) rows: usize,
    /// Empty if all count alike.
    pub(crate) weights: &'a [f64],
    /// Rows of one cluster, such as a patient or a month, err together. Empty if there are none.
    pub(crate) clusters: &'a [u32],
}

impl Sampling<'_> {
    fn weight(self, row: usize) -> f64 {
        self.weights.get(row).copied().unwrap_or(1.0)
    }

    pub(crate) fn moments(self, values: impl Iterator<Item = f64>) -> Moments {
        Moments::of_weighed(values, self.weights)
    }

    /// The total of `values` in each cluster.
    fn totals(self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut totals = vec![0.0; self.clusters.iter().max().map_or(0, |&last| last as usize + 1)];
        values.zip(self.clusters).for_each(|(value, &cluster)| totals[cluster as usize] += value);
        totals
    }

    /// How many clusters or rows of equal weight these amount to, by Kish's rule.
    pub(crate) fn units(self) -> f64 {
        let kish = |sizes: &[f64]| sizes.iter().sum::<f64>().powi(2) / dot(sizes, sizes);
        match (self.clusters, self.weights) {
            ([], []) => self.rows as f64,
            ([], weights) => kish(weights),
            _ => kish(&self.totals((0..self.rows).map(|row| self.weight(row)))),
        }
    }

    /// How many independent rows of equal weight would tell as much of the mean of these `values`.
    pub(crate) fn effective_rows(self, values: impl Iterator<Item = f64> + Clone) -> f64 {
        let all = self.moments(values.clone());
        if all.variance() == 0.0 || self.weights.is_empty() && self.clusters.is_empty() {
            return self.units();
        }
        let pulls = values
            .enumerate()
            .map(|(row, value)| self.weight(row) * (value - all.mean()) / all.weight);
        let by_row: f64 = pulls.clone().map(|pull| pull * pull).sum();
        let by_cluster = self.totals(pulls);
        // Clusters lie nearer to their own mean than to the true one.
        let correction = self.units() / (self.units() - 1.0).max(0.5);
        all.variance() / by_row.max(correction * dot(&by_cluster, &by_cluster))
    }

    /// That of the mean of `values`.
    pub(crate) fn standard_error(self, values: impl Iterator<Item = f64> + Clone) -> f64 {
        (self.moments(values.clone()).variance() / self.effective_rows(values)).sqrt()
    }

    /// Standard errors on each side of a 95% interval.
    pub(crate) fn reach(self) -> f64 {
        if self.clusters.is_empty() {
            Z_95
        } else {
            Z_95 * student_factor(Z_95, self.units() - 1.0)
        }
    }

    /// The share of guessing's loss that a model saves, from each row's two `losses`: the model's and
    /// the guess's. The interval is by the delta method, on the logarithm of their ratio.
    pub(crate) fn skill(self, losses: impl Iterator<Item = [f64; 2]> + Clone) -> Option<Estimate> {
        let [own, guess] =
            [0, 1].map(|side| self.moments(losses.clone().map(|pair| pair[side])).mean());
        let influences = losses.map(|pair| pair[0] / own.max(f64::MIN_POSITIVE) - pair[1] / guess);
        // Near no skill the method finds hardly any error, since that is then of the second order.
        let error = self.standard_error(influences).hypot(SECOND_ORDER / self.rows as f64);
        let factor = (self.reach() * error).exp();
        let ratio = own / guess;
        (guess > 0.0).then_some(Estimate {
            value: 1.0 - ratio,
            low: 1.0 - ratio * factor,
            high: 1.0 - ratio / factor,
        })
    }
}

/// How many times further out than `z` Student's t has the same tail, with so many degrees of
/// `freedom`. These are the first terms of Fisher's expansion.
pub(crate) fn student_factor(z: f64, freedom: f64) -> f64 {
    let freedom = freedom.max(1.0);
    let square = z * z;
    1.0 + (square + 1.0) / (4.0 * freedom)
        + (5.0 * square * square + 16.0 * square + 3.0) / (96.0 * freedom * freedom)
}

#[cfg(test)]
mod tests {
    use super::{Sampling, student_factor};

    #[test]
    fn the_factor_gives_the_tables_values_of_t() {
        for (freedom, t) in [(5.0, 2.571), (10.0, 2.228), (30.0, 2.042)] {
            assert!((1.96 * student_factor(1.96, freedom) / t - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn copies_in_one_cluster_tell_no_more_than_one_row() {
        let sampling = Sampling { rows: 6, weights: &[], clusters: &[0, 0, 1, 1, 2, 2] };
        // That of 1, 2 and 6 is the root of 7 / 3.
        let error = sampling.standard_error([1.0, 1.0, 2.0, 2.0, 6.0, 6.0].into_iter());
        assert!((error - (7.0f64 / 3.0).sqrt()).abs() < 1e-12);
    }
}
