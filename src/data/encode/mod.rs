//! Learns how each column becomes a model's inputs, and encodes rows.
mod basis;
mod clock;
mod coders;
mod cycles;
mod encoder;
mod feature;
mod indexed;
mod inputs;
mod learn;
mod sparse;
mod spellings;
mod units;

pub(crate) use basis::{Basis, GatedBasis};
pub(crate) use clock::clock;
pub(crate) use coders::NOT_AN_EXPOSURE;
pub(crate) use cycles::{Cycle, DAYS_PER_YEAR};
pub(crate) use encoder::Encoder;
pub(crate) use feature::{Affine, Categorical, Date, Feature, Kind, Numeric, Scaling};
pub(crate) use indexed::Indexed;
pub(crate) use inputs::Input;
pub(crate) use learn::{learn_features, pooling_notices};
pub(crate) use units::{Output, Units};
