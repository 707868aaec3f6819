//! A finished model: its file, its weights in the user's terms, and predicting with it.

mod branch;
pub(crate) mod cells;
mod effects;
mod ensemble;
mod evaluate;
mod expert;
mod explain;
mod file;
mod intervals;
mod model;
mod onnx;
mod output_columns;
mod parts;
mod predict;
mod predictor;
mod routing;
mod scorer;
mod stream;
mod telling;

pub(crate) use branch::Branch;
pub use effects::Effect;
pub(crate) use ensemble::Ensemble;
pub use ensemble::{Member, ModelKind};
pub use evaluate::Evaluation;
pub(crate) use expert::{Condition, Expert};
pub use explain::Explanation;
pub use intervals::Interval;
pub(crate) use intervals::{BlankCost, ConformalIntervals, Covariate, ErrorFactor};
pub use model::Model;
pub use output_columns::PredictOptions;
pub(crate) use parts::{Parts, Provenance};
pub use predict::{Prediction, Predictions};
pub use predictor::{OwnedPredictor, Predictor};
pub(crate) use scorer::Scorer;
pub use telling::TellingWord;
