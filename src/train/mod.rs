//! From checked settings and a table to a trained model, its history, scores and verdict.

mod fit;
mod fold;
mod history;
mod outcome;
mod recipe;
mod rows;
mod run;
mod scores;
mod seconds;
mod settings;
mod split;
mod step;
mod trained;
mod verdict;

pub use fit::{fit, fit_with_progress};
pub use outcome::{Fit, Trial};
#[cfg(feature = "report")]
pub(crate) use recipe::{Guard, Recipe};
pub use scores::{ClassScore, ClassScores, NumberScores, Scores};
pub use seconds::Seconds;
pub use settings::{Schedule, Settings, Split, Validation};
pub use trained::{Effect, Evaluation, Model, PredictOptions, Prediction, Predictor};
pub use verdict::{Curve, Diagnosis, Verdict};
