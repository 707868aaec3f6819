//! The perceptron, Theano-style.

mod backend;
mod buffer;
mod data;
mod error;
mod function;
mod graph;
mod matrix;
mod model;
mod output;
mod precision;
mod random;
#[cfg(feature = "report")]
pub mod report;
mod shape;
mod text;
mod train;

pub use burn;

pub use backend::Backend;
pub use data::{
    Cell, Column, ColumnOptions, Decimal, Matching, ReadOptions, Role, Separator, Table, Task,
};
pub use error::{Error, Place, Result};
pub use function::{
    Batches, Function, GradientCheck, Graphs, Outputs, Shared, SharedModule, Tracer,
    check_gradient, function,
};
pub use graph::Graph;
pub use matrix::Matrix;
pub use model::{Activation, Answer, Init, Layer, Loss, Objective, Optimizer, Perceptron, Updates};
pub use output::OutputFile;
pub use precision::{Precision, Real};
pub use random::Random;
pub use shape::Shape;
pub use train::{
    ClassScore, ClassScores, Curve, Diagnosis, Effect, Evaluation, Fit, Model, NumberScores,
    PredictOptions, Prediction, Predictor, Schedule, Scores, Seconds, Settings, Split, Trial,
    Validation, Verdict, fit, fit_with_progress,
};
