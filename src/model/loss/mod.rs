//! The list of losses. Each has a file of its own, which is all that knows its formula.

mod absolute;
mod cosine;
mod cross_entropy;
mod function;
mod hinge;
mod mistakes;
mod scores;
mod squared;
mod tweedie;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub(crate) use function::{CurveUnit, Link, LossFunction, Pooling, class_shares};
pub use scores::Answer;
pub(crate) use scores::{first_largest, relative_odds};
pub(crate) use tweedie::Tweedie;

/// How a wrong answer is charged. `y` is the output: a probability, or the number itself.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// -log of the true class's probability
    CrossEntropy,
    /// (y - t)², and half of that for regression
    Squared,
    /// The root of each batch's mean (y - t)²
    Rmse,
    /// 1 - the cosine between the probabilities and the true class
    Cosine,
    /// How far the true class falls short of winning by 1
    Hinge,
    /// Rosenblatt's rule: a threshold unit that learns only from its mistakes
    Perceptron,
    /// The Poisson deviance, for counts
    Poisson,
    /// The gamma deviance, for amounts above 0 whose errors grow with their size
    Gamma,
    /// The Tweedie deviance, for amounts that are often 0, such as the cost of claims
    Tweedie,
    /// |y - t|, which predicts the median instead of the mean
    Absolute,
}

impl Loss {
    pub(crate) fn function(self) -> &'static dyn LossFunction {
        match self {
            Self::CrossEntropy => &cross_entropy::CrossEntropy,
            Self::Squared => &squared::Squared,
            Self::Rmse => &squared::RootMeanSquared,
            Self::Cosine => &cosine::Cosine,
            Self::Hinge => &hinge::Hinge,
            Self::Perceptron => &mistakes::RosenblattsRule,
            Self::Poisson => &Tweedie::POISSON,
            Self::Gamma => &Tweedie::GAMMA,
            Self::Tweedie => &Tweedie::USUAL,
            Self::Absolute => &absolute::Absolute,
        }
    }

    /// Whether it suits only numbers, and so says that the target is one.
    pub(crate) fn is_for_amounts(self) -> bool {
        self.function().link(Answer::TwoClasses).is_err()
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
