//! From a file to a table, from a table to roles for its columns, and from those to a matrix.

mod binding;
mod block;
mod cell;
mod column;
mod encoder;
mod feature;
mod heading;
mod learn;
pub(crate) mod limits;
mod numbers;
mod read;
mod schema;
mod skipped;
mod split;
mod table;
mod typed;

pub(crate) use binding::{Binding, Bound};
pub(crate) use block::Block;
pub use cell::{Cell, Decimal, Matching};
pub use column::{Column, ColumnOptions, Role, Task};
pub(crate) use encoder::Encoder;
pub(crate) use feature::{Affine, Feature, Kind, Scaling};
pub(crate) use heading::Heading;
pub(crate) use learn::{learn, pooling_notices};
pub(crate) use read::{Expected, Reader};
pub use read::{ReadOptions, Separator};
pub(crate) use schema::{Schema, TINY, Target, labelled_answers};
pub(crate) use split::{Folds, MOST_FOLDS, Share, Use};
pub use table::Table;
pub use typed::Values;
