//! From a model's score to the target's own units.

use serde::{Deserialize, Serialize};

use super::feature::Affine;

/// Part of the model file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Units {
    /// Undoing it gives the number or, under a log link, its logarithm.
    #[serde(flatten)]
    pub(crate) affine: Affine,
    pub(crate) output: Output,
}

/// The last step to a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Output {
    Plain,
    /// It is raised to 0, since no target was lower.
    NeverNegative,
    Exponential,
}

impl Units {
    pub(crate) const PLAIN: Self = Self { affine: Affine::IDENTITY, output: Output::Plain };

    /// Under a log link, where a score of 0 predicts `mean`.
    pub(crate) fn around(mean: f64) -> Self {
        Self { affine: Affine { center: mean.ln(), scale: 1.0 }, output: Output::Exponential }
    }

    #[inline]
    pub(crate) fn of_score(self, score: f64) -> f64 {
        match self.output {
            Output::Exponential => self.affine.undo(score).exp(),
            _ => self.floored(self.affine.undo(score)),
        }
    }

    /// What the loss is given for this `answer`.
    #[inline]
    pub(crate) fn target(self, answer: f64) -> f64 {
        if self.output == Output::Exponential {
            answer / self.size()
        } else {
            self.affine.apply(answer)
        }
    }

    /// What that is divided by.
    #[inline]
    pub(crate) fn size(self) -> f64 {
        if self.output == Output::Exponential {
            self.affine.center.exp()
        } else {
            self.affine.scale
        }
    }

    /// `value`, or 0 if it is lower and cannot be.
    #[inline]
    pub(crate) fn floored(self, value: f64) -> f64 {
        if self.output != Output::Plain && value < 0.0 { 0.0 } else { value }
    }
}
