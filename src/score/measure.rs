//! What learning curves measure, and how to say that in a user's terms.

use crate::model::{Answer, Loss, Objective};
use crate::text::{figure, rough_figure};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Measure {
    Loss,
    ErrorRate,
    /// Half the mean squared error of a target that was divided by `scale`.
    HalfSquare {
        scale: f64,
    },
    /// The root of that mean.
    Root {
        scale: f64,
    },
}

impl Measure {
    /// `scale` is what a target that is a number was divided by.
    pub(crate) fn of(objective: Objective, scale: f64) -> Self {
        match (objective.answer, objective.loss) {
            (Answer::Number, Loss::Rmse) => Self::Root { scale },
            (Answer::Number, _) => Self::HalfSquare { scale },
            (_, Loss::Perceptron) => Self::ErrorRate,
            _ => Self::Loss,
        }
    }

    /// That of [`Measure::value`].
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Loss => "loss",
            Self::ErrorRate => "error rate",
            Self::HalfSquare { .. } | Self::Root { .. } => "RMSE",
        }
    }

    pub(crate) fn is_of_numbers(self) -> bool {
        matches!(self, Self::HalfSquare { .. } | Self::Root { .. })
    }

    /// A point of a curve, for a number as an error in the target's own units.
    pub(crate) fn value(self, point: f64) -> f64 {
        match self {
            Self::Loss | Self::ErrorRate => point,
            Self::HalfSquare { scale } => (2.0 * point).sqrt() * scale,
            Self::Root { scale } => point * scale,
        }
    }

    /// The point that another's `point` is on this measure's curves.
    pub(crate) fn converted(self, point: f64, other: Self) -> f64 {
        match (self, other) {
            (Self::HalfSquare { scale }, Self::HalfSquare { scale: own }) => {
                point * (own / scale).powi(2)
            }
            (Self::Root { scale }, Self::Root { scale: own }) => point * (own / scale),
            _ => point,
        }
    }

    pub(crate) fn figure(self, point: f64) -> String {
        figure(self.value(point))
    }

    /// "0.31 ± 0.02"
    pub(super) fn with_error(self, point: f64, error: f64) -> String {
        let reach = self.value(point + error) - self.value(point);
        format!("{} ± {}", self.figure(point), rough_figure(reach))
    }
}
