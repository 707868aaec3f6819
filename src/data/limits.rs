//! Sizes beyond which input is refused. `docs/tables.md` lists them.

/// One row of text, quoted line breaks included.
pub(crate) const ROW_BYTES: usize = 16 << 20;

/// One cell, or one name.
pub(crate) const CELL_BYTES: usize = 1 << 20;

pub(crate) const COLUMNS: usize = 100_000;

/// Rows are numbered in 32 bits.
pub(crate) const ROWS: usize = 200_000_000;

/// Cells of a table that is held in memory, and numbers in its encoded matrix.
pub(crate) const CELLS: usize = 1 << 31;

pub(crate) const CLASSES: usize = 1_000;

/// The default networks see a value or a word that at least one in this many rows have.
pub(crate) const NETWORK_CATEGORIES: usize = 400;

/// The networks see this many of the commonest words of a text.
pub(crate) const NETWORK_WORDS: usize = 150;

/// A column with more values than this has some that the networks learn poorly, or not at all.
pub(crate) const MANY_VALUES: usize = 50;

/// Weights of a single layer for one column of text, which bounds its vocabulary.
pub(crate) const TEXT_WEIGHTS: usize = 1 << 23;

/// Compressed input may grow to this size plus [`EXPANSION`] times its own.
pub(crate) const EXPANSION_ALLOWANCE: u64 = 128 << 20;

/// Real tables shrink 3 to 100 times, and a run of one byte 1,000 times.
pub(crate) const EXPANSION: u64 = 200;

/// A workbook, after decompression.
pub(crate) const WORKBOOK_BYTES: u64 = 1 << 30;

/// Beyond this, a sum of squares could overflow.
pub(crate) const MAGNITUDE: f64 = 1e140;

/// Below this many rows, a table is too small to judge columns by or to validate on.
pub(crate) const TINY: usize = 20;

/// The longest horizon, and the most periods that are forecast at once.
pub(crate) const FORECAST_STEPS: usize = 100_000;

/// The most rows that are forecast at once, over all series.
pub(crate) const FORECAST_ROWS: usize = 20_000_000;
