//! One fold's rows, encoded and ready for a step.

mod encoding;
mod feed;
mod norms;
mod relevance;
mod rows;
mod sample;
mod scoring;
mod sides;
mod summary;
mod targets;
mod windows;

pub(crate) use encoding::Encoding;
pub(crate) use feed::Feed;
pub(crate) use rows::Fold;
pub(crate) use sample::Sample;
pub(crate) use scoring::{FoldScoring, RowScores};
pub(crate) use sides::Sides;
pub(crate) use summary::FoldSummary;
