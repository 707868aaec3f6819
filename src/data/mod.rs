//! From a file to a table, from a table to roles for its columns, and from those to a matrix.

mod block;
mod cell;
mod encoder;
mod encoding;
mod heading;
pub(crate) mod limits;
mod numbers;
mod read;
mod schema;
mod split;
mod table;

pub(crate) use block::Block;
pub use cell::{Cell, Decimal, Matching};
pub(crate) use encoder::{Binding, Bound, Encoder};
pub(crate) use encoding::{Affine, Feature, Kind, Moments, Scaling, learn, pooling_notices};
pub(crate) use heading::Heading;
pub(crate) use read::{Expected, Reader};
pub use read::{ReadOptions, Separator};
pub use schema::{Column, ColumnOptions, Role, Task};
pub(crate) use schema::{Schema, TINY, Target, labelled_answers};
pub(crate) use split::{Folds, MOST_FOLDS, Share, Use};
pub use table::Table;
pub(crate) use table::Tally;
