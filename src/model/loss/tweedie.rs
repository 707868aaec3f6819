//! Half the deviance of a Tweedie distribution whose mean is exp(z). Poisson's and the gamma are its two ends.

use burn::tensor::Tensor;

use super::function::{CurveUnit, Link, LossFunction, WeightedTargets, weighted_mean};
use super::scores::Answer;

/// A score counts as no further from 0 than this, so that its exponential is finite in `f32`.
const LARGEST_SCORE: f64 = 40.0;
/// Stands in for a target of 0 under a logarithm, whose result is then multiplied by that 0.
const SMALLEST_TARGET: f64 = 1e-30;

/// The variance of the target grows as its mean to this `power`, from 1 to 2.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tweedie {
    pub(crate) power: f64,
}

impl Tweedie {
    pub(super) const POISSON: Self = Self { power: 1.0 };
    pub(super) const USUAL: Self = Self { power: 1.5 };
    pub(super) const GAMMA: Self = Self { power: 2.0 };
}

impl LossFunction for Tweedie {
    fn link(&self, answer: Answer) -> Result<Link, &'static str> {
        if answer == Answer::Number { Ok(Link::Log) } else { Err("is for counts and amounts") }
    }

    fn graph(&self, _: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        let z = z.clamp(-LARGEST_SCORE, LARGEST_SCORE);
        let log_t = t.clone().clamp_min(SMALLEST_TARGET).log();
        match self.power {
            1.0 => z.clone().exp() - (z - log_t + 1) * t,
            2.0 => (-z.clone()).exp() * t + z - log_t - 1,
            power => {
                let [lower, upper] = [1.0 - power, 2.0 - power];
                let at_best = (log_t * lower).exp() * t.clone() / (lower * upper);
                (z.clone() * upper).exp() / upper - (z * lower).exp() * t / lower + at_best
            }
        }
    }

    fn of_row(&self, _: Answer, z: &[f64], t: f64) -> f64 {
        let z = z[0].clamp(-LARGEST_SCORE, LARGEST_SCORE);
        self.of_prediction(t, z.exp()) / 2.0
    }

    fn of_prediction(&self, actual: f64, predicted: f64) -> f64 {
        let ratio = actual / predicted;
        let half = match self.power {
            1.0 if actual == 0.0 => 1.0,
            1.0 => ratio * ratio.ln() - ratio + 1.0,
            2.0 => ratio - ratio.ln() - 1.0,
            power => {
                let [lower, upper] = [1.0 - power, 2.0 - power];
                ratio.powf(upper) / (lower * upper) - ratio / lower + 1.0 / upper
            }
        };
        2.0 * half * predicted.powf(2.0 - self.power)
    }

    fn best_constant(&self, _: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
        vec![weighted_mean(targets).ln()]
    }

    fn curve_unit(&self, _: Answer) -> CurveUnit {
        CurveUnit::HalfDeviance { power: self.power }
    }
}
