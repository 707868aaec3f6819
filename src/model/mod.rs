//! The perceptron family: the model, its losses, starting weights and update rules.
//!
//! Each is a forward expression. No derivative is written here: they all come from the graph.

mod init;
mod loss;
mod optimizer;
mod perceptron;

pub use init::{Init, Layer};
pub use loss::{Answer, Loss, Objective};
pub use optimizer::{Optimizer, Updates};
pub use perceptron::{Activation, Perceptron};
