//! The perceptron, Theano-style.

mod backend;
mod buffer;
mod error;
mod function;
mod graph;
mod matrix;
mod random;

pub use burn;

pub use backend::Backend;
pub use error::{Error, Result};
pub use function::{
    Batches, Function, GradientCheck, Graphs, Outputs, Shared, SharedModule, Tracer,
    check_gradient, function,
};
pub use graph::Graph;
pub use matrix::{Matrix, Precision, Real, Shape};
pub use random::Random;
