//! Scores, learning curves and the verdict, however a model was trained or stored.

mod advice;
mod curve;
mod diagnosis;
mod findings;
mod measure;
mod ranking;
mod rare;
mod scores;
mod tally;
mod verdict;

pub use curve::Curve;
pub use diagnosis::Diagnosis;
pub(crate) use findings::{Findings, Rival};
pub(crate) use measure::Measure;
pub use scores::{CalibrationBin, ClassScore, ClassScores, Cut, Importance, NumberScores, Scores};
pub(crate) use tally::{Outcome, Tally, design_effect};
pub use verdict::Verdict;
pub(crate) use verdict::{Circumstances, Depth, Unseen};
