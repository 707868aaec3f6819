//! Learning curves.

use serde::Serialize;

use super::uncertainty::{Estimate, Z_95};
use crate::numeric::Moments;

/// A mean loss for each row, before training and after each epoch.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Curve {
    /// The first is from before training.
    pub losses: Vec<f64>,
    /// The loss of the best constant prediction.
    pub baseline: f64,
    /// The standard error of the last loss. Only that of validation is used.
    pub standard_error: f64,
}

impl Curve {
    /// A curve with no points yet.
    pub fn against(baseline: f64) -> Self {
        Self { baseline, ..Self::default() }
    }

    /// Adds a point, from each row's loss.
    pub fn push(&mut self, losses: impl IntoIterator<Item = f64>) {
        let mut moments = Moments::default();
        losses.into_iter().for_each(|loss| moments.add(loss, 1.0));
        self.losses.push(moments.mean());
        self.standard_error = moments.standard_error();
    }

    pub(crate) fn last(&self) -> f64 {
        self.losses.last().copied().unwrap_or(f64::NAN)
    }

    /// The last loss, as a share of guessing's.
    pub(crate) fn share(&self) -> f64 {
        self.last() / self.baseline
    }

    /// The share of guessing's loss that the last one saves.
    pub(super) fn skill(&self) -> Option<Estimate> {
        let value = 1.0 - self.share();
        let reach = Z_95 * self.standard_error / self.baseline;
        value.is_finite().then_some(Estimate { value, low: value - reach, high: value + reach })
    }

    pub(crate) fn halfway(&self) -> f64 {
        self.losses.get(self.losses.len().saturating_sub(1) / 2).copied().unwrap_or(f64::NAN)
    }
}

/// The longest stretch over which the loss hardly moved, before it fell well below that.
pub(super) fn plateau(training: &Curve) -> Option<(usize, usize)> {
    let t = &training.losses;
    let guess = training.baseline;
    let mut longest = None::<(usize, usize)>;
    let mut from = 1;
    while from < t.len() {
        let level = t[from];
        let to = from
            + t[from + 1..].iter().take_while(|loss| (*loss - level).abs() <= 0.02 * level).count();
        // A slow, steady fall is no plateau: what follows must be much steeper.
        let next = &t[to..t.len().min(2 * to - from + 2)];
        let ends =
            next.iter().any(|&loss| loss < 0.85 * level) && training.last() < level - 0.2 * guess;
        if ends
            && to - from >= 4.max(t.len() / 20)
            && longest.is_none_or(|(a, b)| to - from > b - a)
        {
            longest = Some((from, to));
        }
        from = to + 1;
    }
    longest
}
