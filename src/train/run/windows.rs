//! The rows of a `fit`, and the windows in which they are encoded.

use crate::data::{Binding, Bound, Encoder, Folds, Schema, Table, Use};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::precision::Precision;

/// All rows of a run, and how they are dealt out.
pub(super) struct Rows<'a> {
    /// The training table, then the validation table if there is one.
    pub(super) tables: Vec<(&'a Table, Binding)>,
    pub(super) schema: &'a Schema,
    /// For the rows of all tables.
    pub(super) answers: Matrix,
    pub(super) folds: Folds,
    /// How many parts the rows are encoded in. With more than one, each is encoded anew for
    /// every visit, which trades time for memory.
    pub(super) windows: usize,
}

/// Windows for a table that is too large to keep beside its whole encoding.
pub(super) const WINDOWS: usize = 8;

/// With fewer blocks than this, a window of a sorted table would not resemble the whole.
const FEWEST_BLOCKS: usize = 128 * WINDOWS;

/// For a row's answer, target, fold and place in the shuffled order.
const BYTES_PER_ROW: usize = 16;

/// How far all else may outweigh the encoded matrix before windows are worth their time.
const SPARE_BYTES: usize = 32 << 20;

/// One window's rows, encoded.
#[derive(Clone)]
pub(super) struct Window {
    pub(super) x: Matrix,
    /// Each row's number among all rows. Empty where this window has them all.
    numbers: Vec<u32>,
}

impl Window {
    /// The number among all rows of this window's `row`.
    #[inline]
    pub(super) fn number(&self, row: usize) -> usize {
        self.numbers.get(row).map_or(row, |&number| number as usize)
    }

    /// Where the row with this `number` is, if this window has it.
    pub(super) fn find(&self, number: usize) -> Option<usize> {
        match self.numbers.is_empty() {
            true => (number < self.x.shape().rows).then_some(number),
            false => self.numbers.binary_search(&(number as u32)).ok(),
        }
    }
}

impl Rows<'_> {
    pub(super) fn count(&self) -> usize {
        self.answers.shape().rows
    }

    /// Whether a whole encoded matrix would bring memory past twice its own size.
    pub(super) fn outweigh_their_encoding(&self, precision: Precision) -> bool {
        let tables: usize = self.tables.iter().map(|(table, _)| table.bytes()).sum();
        let matrix = self.count() * self.schema.estimated_width() * precision.size();
        self.tables[0].0.blocks.len() >= FEWEST_BLOCKS
            && tables + self.count() * BYTES_PER_ROW > matrix + SPARE_BYTES
    }

    /// A window's blocks, and the number of each one's first row. Windows take blocks in turn,
    /// so each spans the whole table.
    fn blocks(&self, window: usize) -> impl Iterator<Item = (usize, Bound<'_>)> {
        let all = self.tables.iter().flat_map(|(table, binding)| {
            table.blocks.iter().map(move |block| Bound { heading: &table.heading, binding, block })
        });
        all.scan(0, |next, bound| Some((std::mem::replace(next, *next + bound.block.rows), bound)))
            .skip(window)
            .step_by(self.windows)
    }

    fn numbers(&self, window: usize) -> impl Iterator<Item = usize> {
        self.blocks(window).flat_map(|(first, bound)| first..first + bound.block.rows)
    }

    /// Where in `window` the rows are that `fold` trains on.
    pub(super) fn training_order(&self, window: usize, fold: Option<usize>) -> Vec<u32> {
        let mut order = Vec::with_capacity(self.count() / self.windows);
        self.numbers(window).zip(0..).for_each(|(number, row)| {
            order.extend((self.folds.use_of(number, fold) == Use::Training).then_some(row))
        });
        order
    }

    pub(super) fn encode(
        &self,
        window: usize,
        encoder: &Encoder,
        precision: Precision,
    ) -> Result<Window> {
        let blocks: Vec<Bound<'_>> = self.blocks(window).map(|(_, bound)| bound).collect();
        let numbers = match self.windows {
            1 => Vec::new(),
            _ => self.numbers(window).map(|number| number as u32).collect(),
        };
        Ok(Window { x: encoder.blocks(&blocks, precision)?, numbers })
    }
}
