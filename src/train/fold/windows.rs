//! The parts in which a fold's rows are encoded. Most tables are one window.

use crate::common::Result;
use crate::data::{Bound, Encoder};
use crate::numeric::{Matrix, Precision};
use crate::train::dataset::Dataset;

/// One window's rows, encoded.
#[derive(Clone)]
pub(crate) struct Window {
    pub(super) x: Matrix,
    /// Each row's number among all rows. Empty where this window has them all.
    numbers: Vec<u32>,
}

impl Window {
    /// The same sparse rows, with each input times its scale.
    pub(super) fn scaled(&self, scales: &[f64]) -> Self {
        Self { x: self.x.with_scaled_columns(scales), numbers: self.numbers.clone() }
    }

    /// The number among all rows of this window's `row`.
    #[inline]
    pub(crate) fn number(&self, row: usize) -> usize {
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

#[derive(Clone, Copy)]
pub(super) struct RowWindows<'a> {
    pub(super) dataset: &'a Dataset<'a>,
    pub(super) count: usize,
}

impl RowWindows<'_> {
    /// A window's blocks, and the number of each one's first row. RowWindows take blocks in turn,
    /// so each spans the whole table.
    fn blocks(&self, window: usize) -> impl Iterator<Item = (usize, Bound<'_>)> {
        self.dataset.blocks().skip(window).step_by(self.count)
    }

    fn numbers(&self, window: usize) -> impl Iterator<Item = usize> {
        self.blocks(window).flat_map(|(first, bound)| first..first + bound.block.rows)
    }

    /// Where in `window` the rows are whose numbers are wanted.
    pub(super) fn places(
        &self,
        window: usize,
        mut is_wanted: impl FnMut(usize) -> bool,
    ) -> Vec<u32> {
        let mut places = Vec::with_capacity(self.dataset.rows() / self.count);
        (self.numbers(window).zip(0..))
            .for_each(|(number, row)| places.extend(is_wanted(number).then_some(row)));
        places
    }

    pub(super) fn encode(
        &self,
        window: usize,
        encoder: &Encoder,
        precision: Precision,
    ) -> Result<Window> {
        let blocks: Vec<Bound<'_>> = self.blocks(window).map(|(_, bound)| bound).collect();
        let numbers = match self.count {
            1 => Vec::new(),
            _ => self.numbers(window).map(|number| number as u32).collect(),
        };
        Ok(Window { x: encoder.blocks(&blocks, precision)?, numbers })
    }
}
