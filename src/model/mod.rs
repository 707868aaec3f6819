//! The perceptron family: the model, its losses, starting weights and update rules.
//!
//! Each is a forward expression. No derivative is written here: they all come from the graph.

mod decision;
mod init;
mod loss;
mod network;
mod objective;
mod optimizer;
mod perceptron;
mod targets;

pub(crate) use decision::{Decision, log_odds};
pub use init::{Init, Layer};
pub use loss::{Answer, Loss};
pub(crate) use loss::{CurveUnit, Link, class_shares};
pub(crate) use network::{Network, ParameterKind};
pub use objective::Objective;
pub(crate) use optimizer::clipped;
pub use optimizer::{Optimizer, Updates};
pub use perceptron::{Activation, Perceptron};
pub(crate) use targets::BatchTargets;
