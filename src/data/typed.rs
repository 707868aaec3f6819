//! Columns that are typed already, and become blocks without being written as text.

use foldhash::HashMap;
use rayon::prelude::*;

use super::block::{Block, Cells, Words};
use super::cell::trimmed;
use super::heading::Heading;
use super::limits;
use super::numbers::Keep;
use crate::error::Result;

/// About as many cells as a block of a file has.
const BLOCK_CELLS: usize = 1 << 15;

/// One column's values, for [`Table::from_columns`](crate::Table::from_columns).
#[derive(Clone, Debug)]
pub struct Values(Typed);

#[derive(Clone, Debug)]
enum Typed {
    Numbers(Vec<f64>),
    /// For each row, the place of its word.
    Text {
        rows: Vec<Option<u32>>,
        words: Vec<String>,
    },
}

impl Values {
    /// Numbers, with NaN for a missing one.
    pub fn numbers(values: impl IntoIterator<Item: Into<f64>>) -> Self {
        // Adding 0 turns -0 into 0, as reading does.
        Self(Typed::Numbers(values.into_iter().map(|value| value.into() + 0.0).collect()))
    }

    /// Labels or categories, with `None` or a blank for a missing one.
    pub fn text(values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        let (mut words, mut places) = (Vec::new(), HashMap::<String, u32>::default());
        let mut place = |word: &str| {
            places.get(word).copied().unwrap_or_else(|| {
                places.insert(word.to_owned(), words.len() as u32);
                words.push(word.to_owned());
                words.len() as u32 - 1
            })
        };
        let rows = (values.into_iter())
            .map(|value| {
                Some(trimmed(value?.as_ref())).filter(|word| !word.is_empty()).map(&mut place)
            })
            .collect();
        Self(Typed::Text { rows, words })
    }

    pub(super) fn rows(&self) -> usize {
        match &self.0 {
            Typed::Numbers(numbers) => numbers.len(),
            Typed::Text { rows, .. } => rows.len(),
        }
    }

    fn cells(&self, range: std::ops::Range<usize>) -> Cells {
        let mut found = Words::default();
        match &self.0 {
            Typed::Numbers(numbers) => Cells::new(&numbers[range], Keep::Exact, found),
            Typed::Text { rows, words } => {
                for (row, place) in rows[range.clone()].iter().enumerate() {
                    let Some(word) = place.map(|place| &words[place as usize]) else { continue };
                    found.add(word, row);
                }
                Cells::new(&vec![f64::NAN; range.len()], Keep::Exact, found)
            }
        }
    }
}

pub(super) fn blocks(heading: &Heading, columns: &[Values]) -> Result<Vec<Block>> {
    let rows = columns.first().map_or(0, Values::rows);
    if rows == 0 || columns.len() > limits::COLUMNS {
        let problem = format!("a table needs a row, and from 1 to {} columns", limits::COLUMNS);
        return Err(heading.place().error(problem));
    }
    for (name, column) in heading.names.iter().zip(columns) {
        let place = || heading.place().column(name);
        if column.rows() != rows {
            let own = column.rows();
            return Err(place().error(format!("it has {own} rows, but the first has {rows}")));
        }
        if let Typed::Numbers(numbers) = &column.0
            && let Some(row) = numbers.iter().position(|value| value.abs() > limits::MAGNITUDE)
        {
            let (value, limit) = (numbers[row], limits::MAGNITUDE);
            return Err(place()
                .line(row + 1)
                .error(format!("{value:e} is past the limit of {limit:e}")));
        }
    }
    let size = (BLOCK_CELLS / columns.len()).max(256);
    let block = |first: usize| {
        let range = first..rows.min(first + size);
        Block {
            rows: range.len(),
            columns: columns.iter().map(|column| column.cells(range.clone())).collect(),
            line_jumps: vec![(0, first + 1)],
            ..Block::default()
        }
    };
    Ok((0..rows).into_par_iter().step_by(size).map(block).collect())
}
