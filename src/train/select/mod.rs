//! Trains every candidate of a plan on every fold, and selects the best.

mod blend;
mod centering;
mod comparison;
mod ensembles;
mod experts;
mod mixture;
mod perceptrons;
mod quick;
mod selection;
mod stage;
mod trainer;
pub(crate) mod trial;

pub use comparison::Comparison;
pub(crate) use experts::{TrainedExpert, TrainedExperts};
pub(crate) use quick::{QUICK_ROWS, ScoredRows, quick_trial};
pub(crate) use selection::Selection;
pub use trial::Trial;
pub(crate) use trial::divergence;
