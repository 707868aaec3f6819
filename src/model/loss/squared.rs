//! (y - t)², where y is the number or the classes' probabilities, and the root of its mean.

use burn::tensor::Tensor;
use burn::tensor::activation::{sigmoid, softmax};

use super::function::{
    CurveUnit, Link, LossFunction, Pooling, WeightedTargets, scores_of_shares, weighted_mean,
};
use super::scores::{Answer, one_hot, probability, squared_length};

/// For a number it is halved, so that its gradient is the error itself.
pub(super) struct Squared;

impl LossFunction for Squared {
    fn link(&self, answer: Answer) -> Result<Link, &'static str> {
        RootMeanSquared.link(answer)
    }

    fn graph(&self, answer: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        let squares = RootMeanSquared.graph(answer, z, t);
        if answer == Answer::Number { squares / 2 } else { squares }
    }

    fn of_row(&self, answer: Answer, z: &[f64], t: f64) -> f64 {
        RootMeanSquared.of_row(answer, z, t) / if answer == Answer::Number { 2.0 } else { 1.0 }
    }

    fn best_constant(&self, answer: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
        RootMeanSquared.best_constant(answer, targets)
    }

    fn curve_unit(&self, answer: Answer) -> CurveUnit {
        if answer == Answer::Number { CurveUnit::HalfSquare } else { CurveUnit::Named("loss") }
    }
}

pub(super) struct RootMeanSquared;

impl LossFunction for RootMeanSquared {
    fn link(&self, answer: Answer) -> Result<Link, &'static str> {
        Ok(if answer == Answer::Number { Link::Identity } else { Link::Logit })
    }

    fn graph(&self, answer: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        match answer {
            Answer::Number => (z - t).square(),
            Answer::TwoClasses => (sigmoid(z) - t).square(),
            Answer::Classes(_) => (softmax(z.clone(), 1) - one_hot(t, &z)).square().sum_dim(1),
        }
    }

    fn of_row(&self, answer: Answer, z: &[f64], t: f64) -> f64 {
        match answer {
            Answer::Number => (z[0] - t).powi(2),
            Answer::TwoClasses => (1.0 - probability(z, t)).powi(2),
            Answer::Classes(_) => 1.0 - 2.0 * probability(z, t) + squared_length(z),
        }
    }

    fn best_constant(&self, answer: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
        if answer != Answer::Number {
            return scores_of_shares(answer, targets);
        }
        vec![weighted_mean(targets)]
    }

    fn pooling(&self) -> Pooling {
        Pooling::RootOfMean
    }

    fn curve_unit(&self, answer: Answer) -> CurveUnit {
        CurveUnit::Named(if answer == Answer::Number { "RMSE" } else { "loss" })
    }
}
