//! A loss together with the kind of answer that it is used for.

use burn::tensor::Tensor;
use strum::VariantArray;

use super::loss::{
    Answer, CurveUnit, Link, Loss, LossFunction, Pooling, Tweedie, first_largest, relative_odds,
};
use super::targets::BatchTargets;
use crate::common::{Error, Result, Setting, message};
use crate::numeric::Moments;

/// A loss that suits an answer.
///
/// ```
/// use rosenblatt::burn::tensor::{Device, Tensor};
/// use rosenblatt::{Answer, Loss, Objective};
///
/// let hinge = Objective::new(Loss::Hinge, Answer::TwoClasses)?;
/// let [z, t] = [[[0.25]], [[1.0]]].map(|value| Tensor::from_data(value, &Device::flex()));
/// assert_eq!(hinge.per_row(z, t).into_scalar::<f32>(), 0.75);
/// assert!(Objective::new(Loss::Hinge, Answer::Number).is_err());
/// # Ok::<(), rosenblatt::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    pub(crate) loss: Loss,
    pub(crate) answer: Answer,
    pub(crate) link: Link,
    /// The lowest single score that chooses the second of two classes.
    pub(super) cut: f64,
    /// Stands in for the usual one of [`Loss::Tweedie`].
    tweedie: Option<Tweedie>,
}

impl Objective {
    /// Refuses a combination that makes no sense, with the reason.
    pub fn new(loss: Loss, answer: Answer) -> Result<Self> {
        let refuse = |reason| {
            let suited = Loss::VARIANTS.iter().filter(|loss| loss.function().link(answer).is_ok());
            let suited = Vec::from_iter(suited.map(|loss| loss.name())).join(" or ");
            let (target, other_task) = match answer {
                Answer::Number => ("is a number", "classification"),
                _ => ("has classes", "regression"),
            };
            let problem = format!(" {reason}, but the target {target}. Use {suited}, or ");
            Error::Settings(message![
                Setting::Loss.to(loss.name()),
                problem,
                Setting::Task.to(other_task)
            ])
        };
        let link = loss.function().link(answer).map_err(refuse)?;
        Ok(Self { loss, answer, link, cut: loss.function().lowest_positive_score(), tweedie: None })
    }

    /// The same with this `power`, if its loss is [`Loss::Tweedie`].
    pub(crate) fn with_power(self, power: Option<f64>) -> Self {
        Self {
            tweedie: power.filter(|_| self.loss == Loss::Tweedie).map(|power| Tweedie { power }),
            ..self
        }
    }

    /// The same for a number whose logarithm is the score, as an exposure needs whatever the loss.
    pub(crate) fn with_log_link(self) -> Self {
        Self { link: Link::Log, ..self }
    }

    /// That of its deviance, if it is one.
    pub(crate) fn power(&self) -> Option<f64> {
        match self.curve_unit() {
            CurveUnit::HalfDeviance { power } => Some(power),
            _ => None,
        }
    }

    fn function(&self) -> &dyn LossFunction {
        match &self.tweedie {
            Some(tweedie) => tweedie,
            None => self.loss.function(),
        }
    }

    /// Whether its loss takes the number itself, while the score is that one's logarithm.
    fn exponentiates(&self) -> bool {
        self.link == Link::Log && self.power().is_none()
    }

    fn as_its_loss_takes(&self, z: Tensor<2>) -> Tensor<2> {
        if self.exponentiates() { z.exp() } else { z }
    }

    /// Each row's loss, `[rows, 1]`, from scores `[rows, outputs]` and targets `[rows, 1]`, which
    /// are numbers or class numbers. For [`Loss::Rmse`] it is the square, before the mean and root.
    ///
    /// Models with one output may stand side by side as columns of `z`, and so of the result.
    pub fn per_row(&self, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        self.function().graph(self.answer, self.as_its_loss_takes(z), t)
    }

    /// What learning curves show for each row.
    pub(crate) fn curve_per_row(&self, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        self.function().curve_graph(self.answer, self.as_its_loss_takes(z), t)
    }

    pub(crate) fn curve_unit(&self) -> CurveUnit {
        self.function().curve_unit(self.answer)
    }

    /// Each lane's total loss.
    pub(crate) fn summed(&self, z: Tensor<2>, targets: &BatchTargets) -> Tensor<2> {
        let losses = self.per_row(targets.offset(z), targets.values());
        targets.weights().into_iter().fold(losses, |losses, weights| losses * weights).sum_dim(0)
    }

    /// The cost to descend, from the sum of a batch's losses. A short last batch is divided by
    /// the full `batch` too, so that its rows count no more than others.
    pub fn cost(&self, sum: Tensor<2>, batch: usize) -> Tensor<2> {
        match self.loss.function().pooling() {
            Pooling::Mean => sum / batch as f64,
            // A perfect batch would otherwise have a gradient of 0/0.
            Pooling::RootOfMean => (sum / batch as f64 + 1e-30).sqrt(),
        }
    }

    /// Whether it gives a probability for each class.
    pub fn has_probabilities(&self) -> bool {
        self.link == Link::Logit
    }

    /// What learning curves show for a row whose scores are `z`.
    pub(crate) fn of_row(&self, z: &[f64], t: f64) -> f64 {
        match self.exponentiates() {
            true => self.function().of_row(self.answer, &[z[0].exp()], t),
            false => self.function().of_row(self.answer, z, t),
        }
    }

    /// The scores that are best for all these `targets` at once, each with its weight.
    pub(crate) fn best_constant(&self, mut targets: impl Iterator<Item = (f64, f64)>) -> Vec<f64> {
        let best = self.function().best_constant(self.answer, &mut targets);
        if self.exponentiates() { vec![best[0].ln()] } else { best }
    }

    /// What a number's prediction is charged in scores and comparisons: its deviance, or its absolute or squared error.
    #[inline]
    pub(crate) fn of_prediction(&self, actual: f64, predicted: f64) -> f64 {
        self.function().of_prediction(actual, predicted)
    }

    /// The mean of that for guessing the mean of these `answers`. It is above 0, and 1 for classes.
    pub(crate) fn loss_unit(&self, answers: impl Iterator<Item = f64> + Clone) -> f64 {
        if self.answer != Answer::Number {
            return 1.0;
        }
        let mean = Moments::of_all(answers.clone()).mean();
        Moments::of_all(answers.map(|answer| self.of_prediction(answer, mean)))
            .mean()
            .max(f64::MIN_POSITIVE)
    }

    /// The point of a learning curve, from the mean over its rows.
    pub(crate) fn curve_value(&self, mean: f64) -> f64 {
        match self.loss.function().pooling() {
            Pooling::Mean => mean,
            Pooling::RootOfMean => mean.sqrt(),
        }
    }

    /// What a row is charged whichever loss trained the model: its log loss, a mistake if there are
    /// no probabilities, or the squared error of a number that `z` is.
    #[inline]
    pub(crate) fn scoring_loss(&self, z: &[f64], t: f64) -> f64 {
        match self.link {
            Link::Identity | Link::Log => Loss::Rmse.function().of_row(self.answer, z, t),
            Link::Logit => Loss::CrossEntropy.function().of_row(self.answer, z, t),
            Link::Margin => f64::from(self.prediction(z) != t),
        }
    }

    /// The class that one row's scores choose.
    #[inline]
    pub(crate) fn class(&self, z: &[f64]) -> usize {
        if let [z] = *z { usize::from(z >= self.cut) } else { first_largest(z) }
    }

    /// What one row's scores answer: the number of a class, or the score that is the number.
    #[inline]
    pub(crate) fn prediction(&self, z: &[f64]) -> f64 {
        if self.answer == Answer::Number { z[0] } else { self.class(z) as f64 }
    }

    /// Replaces `probabilities` with each class's, if the loss gives any.
    #[inline]
    pub(crate) fn probabilities(&self, z: &[f64], probabilities: &mut Vec<f64>) {
        probabilities.clear();
        if self.has_probabilities() {
            probabilities.extend(relative_odds(z));
            let total: f64 = probabilities.iter().sum();
            probabilities.iter_mut().for_each(|odds| *odds /= total);
        }
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{DType, Device};

    use super::*;
    use crate::numeric::Random;

    /// Every loss with every answer that it suits, and some targets for that.
    fn each_objective(mut check: impl FnMut(Objective, &[f64], &mut Random)) {
        for (answer, targets) in [
            (Answer::Number, [0.5, 2.0, 0.25, 7.0, 1.0]),
            (Answer::TwoClasses, [1.0, 0.0, 1.0, 1.0, 0.0]),
            (Answer::Classes(3), [2.0, 0.0, 1.0, 2.0, 2.0]),
            (Answer::Classes(4), [3.0, 0.0, 1.0, 2.0, 2.0]),
        ] {
            let suited =
                Loss::VARIANTS.iter().filter_map(|&loss| Objective::new(loss, answer).ok());
            let with_exposure = suited
                .clone()
                .filter(|_| answer == Answer::Number)
                .map(|plain| plain.with_log_link().with_power(Some(1.2)));
            suited
                .chain(with_exposure)
                .for_each(|objective| check(objective, &targets, &mut Random::new(1)));
        }
    }

    #[test]
    fn the_value_for_a_row_is_that_of_the_graph() {
        let tensor = |row: &[f64]| Tensor::<1>::from_data(row, (&Device::flex(), DType::F64));
        each_objective(|objective @ Objective { answer, .. }, targets, random| {
            for &t in targets.repeat(4).iter() {
                let z = Vec::from_fn(answer.outputs(), |_| random.uniform(-4.0, 4.0));
                let graph =
                    objective.curve_per_row(tensor(&z).unsqueeze(), tensor(&[t]).unsqueeze());
                let gap = graph.into_scalar::<f64>() - objective.of_row(&z, t);
                assert!(gap.abs() < 1e-12, "{objective:?} at {z:?} is off by {gap}");
            }
        });
    }

    #[test]
    fn no_other_constant_beats_the_best() {
        each_objective(|objective, targets, random| {
            let weighted = || targets.iter().copied().zip([1.0, 2.0, 0.5, 1.0, 1.5]);
            let total = |z: &[f64]| {
                weighted().map(|(t, weight)| weight * objective.of_row(z, t)).sum::<f64>()
            };
            let best = objective.best_constant(weighted());
            for reach in [0.01, 0.3, 3.0].repeat(50) {
                let other = Vec::from_iter(best.iter().map(|z| z + random.uniform(-reach, reach)));
                assert!(total(&best) <= total(&other) + 1e-12, "{objective:?}: {other:?}");
            }
        });
    }
}
