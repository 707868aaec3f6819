//! Losses, written on the scores `z`, and what those scores mean.

use burn::tensor::activation::{log_sigmoid, log_softmax, relu, sigmoid, softmax};
use burn::tensor::{Bool, FloatDType, Tensor};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::message::message;
use crate::setting::Setting;

/// How a wrong answer is charged. `y` is the output: a probability, or the number itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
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
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::CrossEntropy => "cross-entropy",
            Self::Squared => "squared",
            Self::Rmse => "rmse",
            Self::Cosine => "cosine",
            Self::Hinge => "hinge",
            Self::Perceptron => "perceptron",
        }
    }
}

/// What a model answers with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// One score, which is the number.
    Number,
    /// One score, which is positive for class 1.
    TwoClasses,
    /// A score for each of this many classes.
    Classes(usize),
}

impl Answer {
    /// For a target of this many classes, or none.
    pub(crate) fn of(classes: usize) -> Self {
        match classes {
            0 => Self::Number,
            2 => Self::TwoClasses,
            _ => Self::Classes(classes),
        }
    }

    /// How many scores it takes.
    pub fn outputs(self) -> usize {
        if let Self::Classes(count) = self { count } else { 1 }
    }
}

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
}

/// 0 or 1, in the precision of `like`.
fn indicator(mask: Tensor<2, Bool>, like: &Tensor<2>) -> Tensor<2> {
    mask.cast(FloatDType::from(like.dtype()))
}

/// A 1 in each row of `z`'s shape, at the column that `classes` gives.
fn one_hot(classes: Tensor<2>, z: &Tensor<2>) -> Tensor<2> {
    let columns: Vec<f64> = (0..z.dims()[1]).map(|column| column as f64).collect();
    let columns = Tensor::<1>::from_data(columns.as_slice(), (&z.device(), z.dtype()));
    indicator(classes.expand(z.dims()).equal(columns.unsqueeze::<2>().expand(z.dims())), z)
}

/// The log loss of a row whose true class was given `probability`. One of 0 costs much, but not all.
#[inline]
pub(crate) fn surprise(probability: f64) -> f64 {
    -probability.max(1e-15).ln()
}

#[inline]
pub(super) fn first_largest(values: &[f64]) -> usize {
    (0..values.len()).fold(0, |best, at| if values[at] > values[best] { at } else { best })
}

impl Objective {
    /// Refuses a combination that makes no sense, with the reason.
    pub fn new(loss: Loss, answer: Answer) -> Result<Self> {
        let reason = match loss {
            _ if answer != Answer::Number => return Ok(Self { loss, answer }),
            Loss::Squared | Loss::Rmse => return Ok(Self { loss, answer }),
            Loss::CrossEntropy => "scores the probability of a class",
            Loss::Cosine => "compares directions, and one number has only a sign",
            Loss::Hinge | Loss::Perceptron => "separates classes",
        };
        Err(Error::Settings(message![
            Setting::Loss.to(loss.name()),
            format!(" {reason}, but the target is a number. Use squared or rmse, or "),
            Setting::Task.to("classification"),
        ]))
    }

    /// Each row's loss, `[rows, 1]`, from scores `[rows, outputs]` and targets `[rows, 1]`, which
    /// are numbers or class numbers. For [`Loss::Rmse`] it is the square, before the mean and root.
    ///
    /// Models with one output may stand side by side as columns of `z`, and so of the result.
    pub fn per_row(&self, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        match self.answer {
            Answer::Number if self.loss == Loss::Rmse => (z - t).square(),
            Answer::Number => (z - t).square() / 2,
            Answer::TwoClasses => {
                let margin = z.clone() * (t.clone() * 2 - 1);
                match self.loss {
                    Loss::CrossEntropy => -log_sigmoid(margin),
                    Loss::Squared | Loss::Rmse => (sigmoid(z) - t).square(),
                    Loss::Cosine => {
                        let (right, wrong) = (sigmoid(margin.clone()), sigmoid(-margin));
                        1 - right.clone() / (right.square() + wrong.square()).sqrt()
                    }
                    Loss::Hinge => relu(1 - margin),
                    // A comparison has no gradient, so this has that of Rosenblatt's rule, even at 0.
                    Loss::Perceptron => (self.choice(z.clone()) - t) * z,
                }
            }
            Answer::Classes(_) => {
                let t = one_hot(t, &z);
                let of_true_class = |scores: Tensor<2>| (scores * t.clone()).sum_dim(1);
                match self.loss {
                    Loss::CrossEntropy => -of_true_class(log_softmax(z, 1)),
                    Loss::Squared | Loss::Rmse => (softmax(z, 1) - t).square().sum_dim(1),
                    Loss::Cosine => {
                        let y = softmax(z, 1);
                        1 - of_true_class(y.clone()) / y.square().sum_dim(1).sqrt()
                    }
                    Loss::Hinge => (z.clone() + 1 - t.clone()).max_dim(1) - of_true_class(z),
                    Loss::Perceptron => ((one_hot(self.choice(z.clone()), &z) - t) * z).sum_dim(1),
                }
            }
        }
    }

    /// The cost to descend, from the sum of a batch's losses. A short last batch is divided by
    /// the full `batch` too, so that its rows count no more than others.
    pub fn cost(&self, sum: Tensor<2>, batch: usize) -> Tensor<2> {
        let mean = sum / batch as f64;
        // A perfect batch would otherwise have a gradient of 0/0.
        if self.loss == Loss::Rmse { (mean + 1e-30).sqrt() } else { mean }
    }

    /// What learning curves show for each row: the loss or, for Rosenblatt's rule, a mistake.
    pub(crate) fn measure(&self, z: Tensor<2>, t: Tensor<2>) -> Tensor<2> {
        if self.loss != Loss::Perceptron {
            return self.per_row(z, t);
        }
        let choice = self.choice(z);
        indicator(choice.clone().not_equal(t.expand(choice.dims())), &choice)
    }

    /// The point of a learning curve, from the mean of [`Objective::measure`].
    pub(crate) fn curve_value(&self, mean: f64) -> f64 {
        if self.loss == Loss::Rmse { mean.sqrt() } else { mean }
    }

    /// The lowest single score that chooses class 1. Rosenblatt's threshold unit fires at 0, and
    /// elsewhere a tie goes to the first class.
    #[inline]
    pub(super) fn cut(&self) -> f64 {
        if self.loss == Loss::Perceptron { 0.0 } else { 0f64.next_up() }
    }

    /// [`Objective::class`] within a graph.
    fn choice(&self, z: Tensor<2>) -> Tensor<2> {
        match self.answer {
            Answer::Classes(_) => z.clone().argmax(1).cast(FloatDType::from(z.dtype())),
            _ => indicator(z.clone().greater_equal_elem(self.cut()), &z),
        }
    }

    /// The class that one row's scores choose.
    #[inline]
    pub(crate) fn class(&self, z: &[f64]) -> usize {
        match *z {
            [z] => usize::from(z >= self.cut()),
            _ => first_largest(z),
        }
    }

    /// What one row's scores answer: the number of a class, or the score that is the number.
    #[inline]
    pub(crate) fn prediction(&self, z: &[f64]) -> f64 {
        if self.answer == Answer::Number { z[0] } else { self.class(z) as f64 }
    }

    pub(crate) fn has_probabilities(&self) -> bool {
        self.answer != Answer::Number && !matches!(self.loss, Loss::Hinge | Loss::Perceptron)
    }

    /// Replaces `probabilities` with each class's, if the loss gives any.
    #[inline]
    pub(crate) fn probabilities(&self, z: &[f64], probabilities: &mut Vec<f64>) {
        probabilities.clear();
        if !self.has_probabilities() {
            return;
        }
        // With one score, that of class 0 is 0.
        probabilities.extend((z.len() == 1).then_some(0.0).into_iter().chain(z.iter().copied()));
        let largest = probabilities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        probabilities
            .iter_mut()
            .for_each(|p| *p = if *p == largest { 1.0 } else { (*p - largest).exp() });
        let total: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|p| *p /= total);
    }

    /// The mean measure of the constant answer that is best for classes with the shares `known`,
    /// on rows whose classes have the shares `met`.
    pub(crate) fn of_guessing(&self, known: &[f64], met: &[f64]) -> f64 {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let commonest = first_largest(known);
        match self.loss {
            Loss::CrossEntropy => known.iter().zip(met).map(|(&p, q)| q * surprise(p)).sum(),
            // With two classes, only one of the two equal errors is counted.
            Loss::Squared | Loss::Rmse => {
                (1.0 - 2.0 * dot(known, met) + dot(known, known))
                    / if known.len() == 2 { 2.0 } else { 1.0 }
            }
            Loss::Cosine => 1.0 - dot(known, met) / dot(known, known).sqrt(),
            Loss::Hinge if known[commonest] > 0.5 => 2.0 * (1.0 - met[commonest]),
            Loss::Hinge => 1.0,
            Loss::Perceptron => 1.0 - met[commonest],
        }
    }
}
