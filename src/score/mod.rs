//! Scores, learning curves and the verdict, however a model was trained or stored.

mod curve;
mod scores;
mod tally;
mod verdict;

pub use curve::Curve;
pub use scores::{ClassScore, ClassScores, NumberScores, Scores};
pub(crate) use tally::Tally;
pub(crate) use verdict::Circumstances;
pub use verdict::{Diagnosis, Verdict};
