//! Rows that are mostly zeros, which hold only their other entries.

use std::ops::Range;

use rayon::prelude::*;

use crate::buffer::Buffer;
use crate::precision::{Precision, Real};

/// A column's number, in the bits of the first, and its value. Side by side, they are read together.
pub(crate) type Entry<T> = [T; 2];

/// Where a row's entries start and end among all.
pub(crate) type Span = [usize; 2];

/// Sparse rows that are being written, each entry by entry and in any order of its columns.
pub(crate) struct SparseRows<T> {
    ends: Vec<usize>,
    entries: Vec<Entry<T>>,
}

impl<T: Real> SparseRows<T> {
    pub(crate) fn with_capacity(entries: usize) -> Self {
        Self { ends: Vec::new(), entries: Vec::with_capacity(entries) }
    }

    /// A row may have each column once.
    #[inline]
    pub(crate) fn push(&mut self, column: usize, value: f64) {
        if value != 0.0 {
            self.entries.push([T::holding(column), T::nearest(value)]);
        }
    }

    pub(crate) fn end_row(&mut self) {
        self.ends.push(self.entries.len());
    }

    /// Adds empty rows, up to a multiple of `batch`.
    pub(crate) fn pad(&mut self, batch: usize) {
        self.ends.resize(self.ends.len().next_multiple_of(batch), self.entries.len());
    }
}

pub(super) struct Sparse {
    pub(super) spans: Vec<Span>,
    pub(super) entries: Buffer,
}

impl Sparse {
    /// `parts`, one below the other.
    pub(super) fn new<T: Real>(parts: Vec<SparseRows<T>>) -> Self {
        let (mut spans, mut count) = (Vec::new(), 0);
        for part in &parts {
            let starts = [&0].into_iter().chain(&part.ends);
            spans.extend(starts.zip(&part.ends).map(|(start, end)| [count + start, count + end]));
            count += part.entries.len();
        }
        let mut entries = Buffer::zeroed(count * size_of::<Entry<T>>());
        let mut rest: &mut [Entry<T>] = entries.values_mut();
        let rooms: Vec<_> =
            parts.iter().filter_map(|part| rest.split_off_mut(..part.entries.len())).collect();
        rooms
            .into_par_iter()
            .zip(parts)
            .for_each(|(room, part)| room.copy_from_slice(&part.entries));
        Self { spans, entries }
    }

    fn of<T: Real>(
        &self,
        wanted: Range<usize>,
        precision: Precision,
    ) -> impl Iterator<Item = (usize, f64)> + Clone {
        let all: &[Entry<T>] =
            if precision == T::PRECISION { &self.entries.values()[wanted] } else { &[] };
        all.iter().map(|&[column, value]| (column.held(), value.into()))
    }

    pub(super) fn row(
        &self,
        row: usize,
        precision: Precision,
    ) -> impl Iterator<Item = (usize, f64)> + Clone {
        let [start, end] = self.spans[row];
        self.of::<f32>(start..end, precision).chain(self.of::<f64>(start..end, precision))
    }
}
