//! The list of losses. Each has a file of its own, which is all that knows its formula.

mod cosine;
mod cross_entropy;
mod function;
mod hinge;
mod mistakes;
mod scores;
mod squared;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

use function::LossFunction;

pub(crate) use function::{CurveUnit, Link, Pooling, class_shares};
pub use scores::Answer;
pub(crate) use scores::{first_largest, relative_odds};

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
        }
    }

    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
