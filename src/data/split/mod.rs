//! Deals rows into validation folds, in ways that do not flatter.
mod folds;
mod repeats;

pub(crate) use folds::{Folds, MOST_FOLDS, Share, Use};
pub(crate) use repeats::is_truth_table;
