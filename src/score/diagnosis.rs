//! A verdict, with the figures behind it and what to try next.

use std::fmt;

use serde::Serialize;

use super::verdict::Verdict;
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

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Verdict: {}. {}", self.verdict, self.explanation)
    }
}
