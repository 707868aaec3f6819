//! Gives each index of a LIBSVM file a column of its own. With few indices it is then an ordinary
//! table, which gets all that one gets.

use foldhash::HashSet;
use rayon::prelude::*;

use super::block::{Block, Cells};
use super::column::{Column, Role};
use super::heading::Heading;
use super::numbers::Keep;
use super::rows::Table;
use super::words::Words;

const MOST_COLUMNS: usize = 1024;

/// A table may have this many cells, and so many more for each of its pairs.
const FREE_CELLS: usize = 1 << 16;
const CELLS_PER_PAIR: usize = 16;

const PREFIX: &str = "feature ";

/// What the column or the input of a LIBSVM `index` is called.
pub(crate) fn index_name(index: u32) -> String {
    format!("{PREFIX}{index}")
}

/// The indices that become columns, in order.
pub(crate) struct Spreading(Vec<u32>);

impl Spreading {
    /// That of a training table, if it has pairs, and few indices among them.
    pub(crate) fn of(table: &Table) -> Option<Self> {
        let mut seen = HashSet::default();
        let mut count = 0;
        for block in &table.blocks {
            let pairs = block.columns[0].pairs.as_ref()?;
            seen.extend((0..block.rows).flat_map(|row| pairs.row(row)).map(|(index, _)| index));
            count += pairs.0.entry_count();
            if seen.len() > MOST_COLUMNS {
                return None;
            }
        }
        let mut indices = Vec::from_iter(seen);
        indices.sort_unstable();
        let is_full_enough = table.rows() * indices.len() <= FREE_CELLS + CELLS_PER_PAIR * count;
        (is_full_enough && count > 0).then_some(Self(indices))
    }

    /// What a file with this `heading` needs, to have the `columns` that training had.
    pub(crate) fn like(columns: &[Column], heading: &Heading) -> Option<Self> {
        let others = columns.iter().filter(|column| {
            ![Role::Target, Role::Group, Role::Weight].contains(&column.role)
                && column.name != "qid"
        });
        let mut indices: Vec<u32> = others
            .map(|column| column.name.strip_prefix(PREFIX)?.parse().ok())
            .collect::<Option<_>>()?;
        indices.sort_unstable();
        heading.has_pairs.then_some(Self(indices))
    }

    pub(crate) fn heading(&self, own: &Heading) -> Heading {
        let names: Vec<String> = self
            .0
            .iter()
            .map(|index| index_name(*index))
            .chain(own.names[1..].iter().cloned())
            .collect();
        let mut heading = Heading::new(&own.file, Some(&names), names.len(), own.decimal);
        heading.has_queries = own.has_queries;
        heading
    }

    pub(crate) fn block(&self, block: &Block) -> Block {
        let mut numbers = vec![0.0; block.rows * self.0.len()];
        for (pairs, row) in block.columns[0]
            .pairs
            .iter()
            .flat_map(|pairs| std::iter::repeat(pairs).zip(0..block.rows))
        {
            for (index, value) in pairs.row(row) {
                if let Ok(column) = self.0.binary_search(&index) {
                    numbers[column * block.rows + row] = value;
                }
            }
        }
        let columns = numbers
            .chunks(block.rows)
            .map(|numbers| Cells::new(numbers, Keep::Exact, Words::default()));
        Block {
            rows: block.rows,
            columns: columns.chain(block.columns[1..].iter().cloned()).collect(),
            copied: block.copied.clone(),
            line_jumps: block.line_jumps.clone(),
            ..Block::default()
        }
    }

    pub(crate) fn table(&self, table: &Table) -> Table {
        Table {
            heading: self.heading(&table.heading),
            blocks: table.blocks.par_iter().map(|block| self.block(block)).collect(),
            notices: table.notices.clone(),
            seconds: table.seconds,
        }
    }
}
