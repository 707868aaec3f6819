//! Scores, learning curves and the verdict, however a model was trained or stored.

mod advice;
mod curve;
mod decide;
mod diagnosis;
mod explanation;
mod finding;
mod grounds;
mod measure;
mod ranking;
mod rare;
mod scores;
mod tally;
mod uncertainty;
mod verdict;

pub use curve::Curve;
pub use diagnosis::Diagnosis;
pub(crate) use finding::least_gain;
pub(crate) use grounds::{
    AgainstNaive, Checks, Grounds, OnlyKnownGroups, OpenOptions, Rival, RivalChange,
};
pub(crate) use measure::Measure;
pub use scores::{CalibrationBin, ClassScore, ClassScores, Cut, Importance, NumberScores, Scores};
pub(crate) use tally::{Outcome, Tally};
pub(crate) use uncertainty::{Estimate, Sampling, student_factor};
pub use verdict::Verdict;
pub(crate) use verdict::{Circumstances, Depth, Unseen};
