//! Reads learning curves, and says in words whether the model overfits.

use std::fmt;

use serde::Serialize;

use super::curve::{Curve, plateau};
use crate::message::{Message, message};
use crate::setting::Setting;
use crate::text::{figure, rough_figure};

/// What learning curves show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    /// The training loss blew up.
    Diverged,
    /// The loss was still falling steadily when training ended.
    StillLearning,
    /// Training is stuck, at a loss worse than that of guessing.
    Stalled,
    /// The model does little better than guessing, even on its training rows.
    Underfitting,
    /// The model does much better on its training rows than on others.
    Overfitting,
    /// None of the above.
    GoodFit,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Diverged => "diverged",
            Self::StillLearning => "still-learning",
            Self::Stalled => "stalled",
            Self::Underfitting => "underfitting",
            Self::Overfitting => "overfitting",
            Self::GoodFit => "good-fit",
        })
    }
}

/// A verdict, with the figures behind it and what to try next.
///
/// ```
/// use rosenblatt::{Curve, Diagnosis, Verdict};
///
/// let curve = |losses: &[f64]| Curve { losses: losses.to_vec(), ..Curve::against(0.69) };
/// let diagnosis = Diagnosis::of(&curve(&[0.69, 0.1, 0.01]), Some(&curve(&[0.69, 0.8, 0.9])));
/// assert_eq!(diagnosis.verdict, Verdict::Overfitting);
/// ```
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// In a word.
    pub verdict: Verdict,
    /// In a sentence or two, with figures.
    pub explanation: String,
    /// What to try next.
    pub advice: Message,
    /// The first and last epoch of a plateau that training passed through.
    pub plateau: Option<(usize, usize)>,
}

/// What the wording depends on, besides the curves.
#[derive(Clone, Copy)]
pub(crate) struct Circumstances {
    /// "loss" or "error rate".
    pub(crate) measure: &'static str,
    /// Whether training ended by choice, so that more of it would not help.
    pub(crate) has_finished: bool,
    pub(crate) has_hidden_layers: bool,
}

impl Diagnosis {
    /// Reads the curves of a single-layer model. Without `validation`, overfitting is not checked.
    pub fn of(training: &Curve, validation: Option<&Curve>) -> Self {
        Self::given(
            training,
            validation,
            Circumstances { measure: "loss", has_finished: false, has_hidden_layers: false },
        )
    }

    pub(crate) fn given(
        training: &Curve,
        validation: Option<&Curve>,
        circumstances: Circumstances,
    ) -> Self {
        let verdict = judge(training, validation, circumstances.has_finished);
        let measure = circumstances.measure;
        let first = figure(training.losses.first().copied().unwrap_or(f64::NAN));
        let [half, last, guess] =
            [training.halfway(), training.last(), training.baseline].map(figure);
        let mut explanation = match (verdict, validation) {
            (Verdict::Diverged, _) if !training.last().is_finite() => {
                format!("The training {measure} went from {first} to no finite number.")
            }
            (Verdict::Diverged, _) => format!(
                "The training {measure} rose from {first} to {last}; guessing gives {guess}."
            ),
            (Verdict::StillLearning, _) => format!(
                "The training {measure} was still falling at the end: {first} at the start, {half} halfway and {last} last."
            ),
            (Verdict::Stalled, _) => format!(
                "The training {measure} is stuck at {last}, worse than the {guess} of guessing."
            ),
            (Verdict::Underfitting, _) => format!(
                "Even on its training rows the {measure} is {last}, against {guess} for guessing: there is little signal, or this model cannot draw its shape."
            ),
            (Verdict::Overfitting, Some(validation)) => format!(
                "The {measure} is {last} on training rows but {} ± {} on rows that it has not seen, where guessing gives {}.",
                figure(validation.last()),
                rough_figure(validation.standard_error),
                figure(validation.baseline)
            ),
            (_, Some(validation)) => format!(
                "The {measure} is {last} on training rows and {} ± {} on rows that it has not seen, against {guess} for guessing.",
                figure(validation.last()),
                rough_figure(validation.standard_error)
            ),
            (_, None) => format!("The training {measure} is {last}, against {guess} for guessing."),
        };
        let plateau = plateau(training).filter(|_| verdict != Verdict::Diverged);
        if let Some((from, to)) = plateau {
            explanation += &format!(
                " It passed through a plateau near {} in epochs {from} to {to}.",
                figure(training.losses[from])
            );
        }
        if validation.is_none() && verdict != Verdict::Diverged {
            explanation += " With no validation rows, overfitting was not checked.";
        }
        let advice = advice(verdict, validation.is_some(), circumstances.has_hidden_layers);
        Self { verdict, explanation, advice, plateau }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}. {}", self.verdict, self.explanation)
    }
}

/// The first rule that applies wins. `docs/verdict.md` explains them.
fn judge(training: &Curve, validation: Option<&Curve>, has_finished: bool) -> Verdict {
    let (t, guess, last) = (&training.losses, training.baseline, training.last());
    if !last.is_finite() || last > 2.0 * guess.max(t[0]) {
        return Verdict::Diverged;
    }
    let (drop, noise) = (t[0] - last, 1e-6 * t[0]);
    let is_falling = drop > 0.0
        && t.windows(2).all(|pair| pair[1] <= pair[0] + noise)
        && validation.is_none_or(|v| v.last() <= v.halfway() + noise)
        && training.halfway() - last > 0.05 * drop
        && t[0] - t[1] < 0.5 * drop;
    // Written so that a validation loss of NaN is not a good fit.
    let generalises = |v: &Curve| {
        v.last() < v.baseline && v.last() - last <= (0.15 * guess).max(2.0 * v.standard_error)
    };
    match () {
        _ if is_falling && !has_finished => Verdict::StillLearning,
        _ if last > 1.1 * guess => Verdict::Stalled,
        _ if last > 0.9 * guess => Verdict::Underfitting,
        _ if !validation.is_none_or(generalises) => Verdict::Overfitting,
        _ => Verdict::GoodFit,
    }
}

fn advice(verdict: Verdict, is_validated: bool, has_hidden_layers: bool) -> Message {
    use Setting::{Clip, Epochs, Hidden, Init, L2, Patience, Rates};
    match verdict {
        Verdict::Diverged => message![
            "Try a rate 10 times lower (",
            Rates,
            "), or clip the gradient (",
            Clip.to(1),
            ")."
        ],
        Verdict::StillLearning => {
            message!["Try more epochs (", Epochs, "), or a higher rate (", Rates, ")."]
        }
        Verdict::Stalled => message![
            "Try a lower rate (",
            Rates,
            "), smaller starting weights (",
            Init,
            "), or scaled inputs."
        ],
        Verdict::Underfitting if has_hidden_layers => message![
            "Try larger hidden layers (",
            Hidden,
            "), a smaller penalty (",
            L2,
            "), or more telling columns."
        ],
        Verdict::Underfitting => {
            message!["Try a hidden layer (", Hidden.to(16), "), or more telling columns."]
        }
        Verdict::Overfitting => message![
            "Try more rows, fewer columns, a larger penalty (",
            L2.to("0.01,0.1,1"),
            "), or stopping early (",
            Patience.to(10),
            ")."
        ],
        Verdict::GoodFit if !is_validated => {
            "Score it on rows that it has not seen before you trust it.".into()
        }
        Verdict::GoodFit if has_hidden_layers => {
            "Use it, or see whether a smaller model does as well.".into()
        }
        Verdict::GoodFit => {
            message!["Use it, or see whether a hidden layer does better (", Hidden.to(16), ")."]
        }
    }
}
