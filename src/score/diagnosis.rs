//! A verdict, its explanation and its advice, which all follow from one finding.

use std::fmt;

use serde::Serialize;

use super::advice::advice;
use super::curve::{Curve, plateau};
use super::explanation::explanation;
use super::finding::Finding;
use super::grounds::{Checks, Grounds, OpenOptions};
use super::measure::Measure;
use super::verdict::{Circumstances, Depth, Unseen, Verdict};
use crate::common::Message;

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
    /// What to try next. It is empty, and serializes as `null`, if there is nothing to try.
    #[serde(serialize_with = "null_if_empty")]
    pub advice: Message,
    /// The first and last epoch of a plateau that training passed through.
    pub plateau: Option<(usize, usize)>,
}

fn null_if_empty<S: serde::Serializer>(advice: &Message, serializer: S) -> Result<S::Ok, S::Error> {
    (!advice.is_empty()).then_some(advice).serialize(serializer)
}

impl Diagnosis {
    /// Reads the curves of a single-layer model. Without `validation`, overfitting is not checked.
    pub fn of(training: &Curve, validation: Option<&Curve>) -> Self {
        Self::from_grounds(&Grounds {
            circumstances: Circumstances {
                measure: Measure::LOSS,
                has_finished: false,
                depth: Depth::SingleLayer,
                unseen: Unseen::Alike,
                can_memorise: true,
            },
            training,
            validation,
            scores: None,
            skill: validation.and_then(Curve::skill),
            options: &OpenOptions { richer_model: Some("a hidden layer".into()) },
            checks: &Checks::default(),
        })
    }

    pub(crate) fn from_grounds(grounds: &Grounds<'_>) -> Self {
        let finding = Finding::of(grounds);
        let verdict = finding.verdict();
        let mut explanation = explanation(finding, grounds);
        let plateau = plateau(grounds.training).filter(|_| verdict != Verdict::Diverged);
        if let Some((from, to)) = plateau {
            let level = grounds.circumstances.measure.figure(grounds.training.losses[from]);
            explanation +=
                &format!(" It passed through a plateau near {level} in epochs {from} to {to}.");
        }
        Self { verdict, explanation, advice: advice(finding, grounds), plateau }
    }
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}. {}", self.verdict, self.explanation)
    }
}
