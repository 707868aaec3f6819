//! What the curves do not show: the grounds for the verdict, what drives the model, and how far it errs.

mod importance;
mod intervals;
mod leaks;
mod periods;
mod relativities;
mod responses;
mod review;
mod rivals;
mod structure;
mod trends;
mod verification;

pub(crate) use importance::Reliance;
pub(crate) use intervals::spread;
pub(crate) use periods::Period;
pub use relativities::Relativity;
pub(crate) use relativities::relativities;
pub(crate) use review::Review;
pub(crate) use trends::carried_trends;
pub(crate) use verification::lives_up_to;
