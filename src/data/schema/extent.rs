//! About how large a column will be once it is encoded, which decides how to train.

use crate::data::table::{ByIndex, Role, Table};
use crate::numeric::SharedRows;

/// About how many terms a byte of text has, and how many bytes make one term of the vocabulary.
const TERMS_PER_BYTE: f64 = 2.0;
const BYTES_PER_NEW_TERM: usize = 15;

/// Rows are kept sparse if they are wider than this, and this many times wider than their entries.
const WIDEST_DENSE: usize = 256;
const ZEROS_PER_ENTRY: usize = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct Extent {
    /// Its inputs, and how many of them a row sets.
    pub(crate) width: usize,
    pub(crate) entries: usize,
}

impl std::iter::Sum for Extent {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            width: a.width + b.width,
            entries: a.entries + b.entries,
        })
    }
}

impl Extent {
    pub(crate) fn is_mostly_zeros(self) -> bool {
        self.width > WIDEST_DENSE.max(ZEROS_PER_ENTRY * self.entries)
    }

    /// Of the column at `index`, which has so many `distinct` values. Its vocabulary has at most `most_terms` of each sort.
    pub(super) fn of(
        table: &Table,
        index: usize,
        role: Role,
        distinct: usize,
        most_terms: usize,
    ) -> Self {
        let cells = || table.blocks.iter().map(|block| &block.columns[index]);
        let (width, entries) = match role {
            Role::Categorical => (distinct, 1),
            Role::Date => (12, 12),
            Role::Text => {
                let spellings = || cells().flat_map(|cells| &cells.spellings);
                let bytes: usize = spellings().map(|spelling| spelling.text.len()).sum();
                let entries = TERMS_PER_BYTE * bytes as f64 / spellings().count().max(1) as f64;
                ((bytes / BYTES_PER_NEW_TERM).min(2 * most_terms), entries as usize)
            }
            Role::Sparse => {
                let parts = || cells().flat_map(|cells| &cells.pairs).map(|pairs| &pairs.0);
                let count: usize = parts().map(SharedRows::entry_count).sum();
                let largest = parts().map(SharedRows::width).max().unwrap_or(0);
                (distinct_indices(table, index, largest), count / table.rows())
            }
            _ => (1, 1),
        };
        Self { width: width.max(1), entries: entries.max(1) }
    }
}

/// About how many the pairs at `column` have. Counting costs a pass, so a small `width` stands for them.
fn distinct_indices(table: &Table, column: usize, width: usize) -> usize {
    if width <= 1 << 17 {
        return width;
    }
    let mut seen = ByIndex::<bool>::default();
    for pairs in table.blocks.iter().flat_map(|block| &block.columns[column].pairs) {
        (0..pairs.0.rows())
            .for_each(|row| pairs.row(row).for_each(|(index, _)| *seen.at(index) = true));
    }
    seen.iter().filter(|&(_, is_seen)| is_seen).count()
}
