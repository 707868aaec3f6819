//! All that training, scoring and predicting ask of a loss.

use burn::tensor::Tensor;

use super::scores::{Answer, log_loss};
use crate::numeric::Moments;

/// A loss on scores `z` and targets `t`, which are numbers or the numbers of classes.
pub(crate) trait LossFunction: Sync {
    /// What the scores mean under it, or why it does not suit this `answer`.
    fn link(&self, answer: Answer) -> Result<Link, &'static str>;

    /// Each row's loss, `[rows, 1]`, from `z` of `[rows, outputs]` and `t` of `[rows, 1]`.
    /// Models with one output may stand side by side as columns of `z`, and so of the result.
    fn graph(&self, answer: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2>;

    /// What learning curves show for each row.
    fn curve_graph(&self, answer: Answer, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        self.graph(answer, z, t)
    }

    /// [`LossFunction::curve_graph`] for one row.
    fn of_row(&self, answer: Answer, z: &[f64], t: f64) -> f64;

    /// What a number's prediction is charged in scores and comparisons, in the target's own units.
    #[inline]
    fn of_prediction(&self, actual: f64, predicted: f64) -> f64 {
        (actual - predicted).powi(2)
    }

    /// The scores that are best for all these `targets` at once: guessing.
    fn best_constant(&self, answer: Answer, targets: WeightedTargets<'_>) -> Vec<f64>;

    fn pooling(&self) -> Pooling {
        Pooling::Mean
    }

    fn curve_unit(&self, _: Answer) -> CurveUnit {
        CurveUnit::Named("loss")
    }

    /// The lowest single score that chooses the second of two classes. A tie goes to the first.
    fn lowest_positive_score(&self) -> f64 {
        0f64.next_up()
    }
}

/// How scores become an answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    /// The score is the number.
    Identity,
    /// The score is the logarithm of the number.
    Log,
    /// The sigmoid or softmax of the scores gives probabilities.
    Logit,
    /// The scores only choose a class.
    Margin,
}

/// How the losses of many rows become one figure.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pooling {
    Mean,
    RootOfMean,
}

/// What a point of a learning curve is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CurveUnit {
    /// Shown as it is. For a number, it grows in step with the target's scale.
    Named(&'static str),
    /// Half the mean squared error, which is shown as the RMSE.
    HalfSquare,
    /// Half the mean Tweedie deviance, which is shown whole.
    HalfDeviance { power: f64 },
}

/// Each target, and how much it counts.
pub(crate) type WeightedTargets<'a> = &'a mut dyn Iterator<Item = (f64, f64)>;

pub(super) fn weighted_mean(targets: WeightedTargets<'_>) -> f64 {
    let mut moments = Moments::default();
    targets.for_each(|(target, weight)| moments.add(target, weight));
    moments.mean()
}

/// Each class's share of the `targets`.
pub(crate) fn class_shares(answer: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
    let mut weights = vec![0.0; answer.outputs().max(2)];
    targets.for_each(|(class, weight)| weights[class as usize] += weight);
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// The scores whose probabilities are the classes' shares of the `targets`.
pub(super) fn scores_of_shares(answer: Answer, targets: WeightedTargets<'_>) -> Vec<f64> {
    let scores =
        Vec::from_iter(class_shares(answer, targets).into_iter().map(|share| -log_loss(share)));
    if let [negative, positive] = scores[..] { vec![positive - negative] } else { scores }
}
