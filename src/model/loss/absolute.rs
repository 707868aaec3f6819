//! |z - t|, which is lowest at the median.

use burn::tensor::Tensor;

use super::function::{CurveUnit, Link, LossFunction, WeightedTargets};
use super::scores::Answer;

pub(super) struct Absolute;

impl LossFunction for Absolute {
    fn link(&self, answer: Answer) -> Result<Link, &'static str> {
        if answer == Answer::Number {
            Ok(Link::Identity)
        } else {
            Err("is the distance between two numbers")
        }
    }

    fn graph(&self, _: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        (z - t).abs()
    }

    fn of_row(&self, _: Answer, z: &[f64], t: f64) -> f64 {
        self.of_prediction(t, z[0])
    }

    fn of_prediction(&self, actual: f64, predicted: f64) -> f64 {
        (actual - predicted).abs()
    }

    fn best_constant(&self, _: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
        let mut targets = Vec::from_iter(targets);
        targets.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut left = targets.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
        let median = targets.iter().find(|(_, weight)| {
            left -= weight;
            left <= 0.0
        });
        vec![median.map_or(0.0, |&(target, _)| target)]
    }

    fn curve_unit(&self, _: Answer) -> CurveUnit {
        CurveUnit::Named("absolute error")
    }
}
