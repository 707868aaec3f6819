//! What learning curves measure, and how to say that in a user's terms.

use crate::common::{figure, rough_figure};
use crate::model::{Answer, CurveUnit, Objective};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Measure {
    unit: CurveUnit,
    /// What the target was divided by, if it is a number.
    scale: Option<f64>,
}

impl Measure {
    /// That of curves of which nothing more is known.
    pub(super) const LOSS: Self = Self { unit: CurveUnit::Named("loss"), scale: None };

    pub(crate) fn of(objective: Objective, scale: f64) -> Self {
        Self {
            unit: objective.curve_unit(),
            scale: (objective.answer == Answer::Number).then_some(scale),
        }
    }

    /// That of [`Measure::value`].
    pub(crate) fn name(self) -> &'static str {
        match self.unit {
            CurveUnit::Named(name) => name,
            CurveUnit::HalfSquare => "RMSE",
            CurveUnit::HalfDeviance { .. } => "deviance",
        }
    }

    pub(crate) fn is_of_numbers(self) -> bool {
        self.scale.is_some()
    }

    /// A point of a curve, for a number as an error in the target's own units.
    pub(crate) fn value(self, point: f64) -> f64 {
        match self.unit {
            CurveUnit::Named(_) => point * self.scale.unwrap_or(1.0),
            CurveUnit::HalfSquare => (2.0 * point).sqrt() * self.scale.unwrap_or(1.0),
            CurveUnit::HalfDeviance { power } => {
                2.0 * point * self.scale.unwrap_or(1.0).powf(2.0 - power)
            }
        }
    }

    /// The point on its curves that `point` is, where the target was divided by `other_scale`.
    pub(crate) fn converted(self, point: f64, other_scale: f64) -> f64 {
        let ratio = self.scale.map_or(1.0, |scale| other_scale / scale);
        match self.unit {
            CurveUnit::Named(_) => point * ratio,
            CurveUnit::HalfSquare => point * ratio.powi(2),
            CurveUnit::HalfDeviance { power } => point * ratio.powf(2.0 - power),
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
