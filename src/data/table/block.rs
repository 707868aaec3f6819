//! A run of a table's rows, column by column.

use foldhash::HashMap;

use super::cell::Cell;
use super::codes::Codes;
use super::convention::Convention;
use super::numerals::{Numeral, Numerals};
use super::spelled::Spelled;
use super::words::{SpelledWord, Words};

use super::numbers::{Keep, Numbers};
use super::pairs::Pairs;
use super::skipped::Skipped;

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) rows: usize,
    pub(crate) columns: Vec<Cells>,
    /// The text of the columns that the reader was asked to copy.
    pub(crate) copied: Vec<Vec<Box<str>>>,
    /// Each row that is not on the line after the row before, and its line.
    pub(crate) line_jumps: Vec<(usize, usize)>,
    /// Whether the file ends in this block, without a line end.
    pub(crate) lacks_line_end: bool,
    pub(crate) skipped: Skipped,
}

/// One column of a block.
#[derive(Clone)]
pub(crate) struct Cells {
    pub(crate) numbers: Numbers,
    pub(crate) codes: Codes,
    pub(crate) spellings: Vec<SpelledWord>,
    pub(crate) numerals: Numerals,
    /// Only where its cells are lists of pairs.
    pub(crate) pairs: Option<Pairs>,
}

impl Cells {
    /// `numbers` has a NaN for each word and each missing cell.
    pub(crate) fn new(numbers: &[f64], keep: Keep, words: Words) -> Self {
        let (codes, spellings) = words.finish(numbers.len());
        Self {
            numbers: Numbers::pack(numbers, keep),
            codes,
            spellings,
            numerals: Numerals::default(),
            pairs: None,
        }
    }

    pub(super) fn word(&self, row: usize) -> Option<&str> {
        Some(&self.spellings[self.codes.get(row)?].text)
    }
}

/// A column of a block as categories.
pub(crate) struct Levels<'a> {
    /// For each row, its place in `cells`.
    pub(crate) codes: Vec<u32>,
    /// Each distinct cell, and the first row that has it.
    pub(crate) cells: Vec<(Cell<'a>, usize)>,
}

impl Levels<'_> {
    /// How many rows have each of `cells`.
    pub(crate) fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.cells.len()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
    }
}

impl Block {
    pub(crate) fn line(&self, row: usize) -> usize {
        let (start, line) =
            self.line_jumps[self.line_jumps.partition_point(|&(at, _)| at <= row) - 1];
        line + row - start
    }

    /// A column's numbers, with NaN for its words and missing cells.
    pub(crate) fn numbers(&self, column: usize) -> Vec<f64> {
        let mut numbers = vec![0.0; self.rows];
        self.columns[column].numbers.unpack(0, &mut numbers);
        numbers
    }

    /// Fills `numbers` with a column of numbers from row `start` on. Missing values and stray words
    /// become NaN.
    pub(crate) fn read_numbers(
        &self,
        column: usize,
        convention: &Convention,
        start: usize,
        numbers: &mut [f64],
    ) {
        let cells = &self.columns[column];
        cells.numbers.unpack(start, numbers);
        for code in convention.missing_numbers.iter().filter(|&&code| cells.numbers.spans(code)) {
            numbers.iter_mut().filter(|value| *value == code).for_each(|value| *value = f64::NAN);
        }
        let meaning = |(word, _)| convention.known_number(word).unwrap_or(f64::NAN);
        let meanings: Vec<f64> = self.words(column).map(meaning).collect();
        if meanings.iter().any(|value| !value.is_nan()) {
            for (number, row) in numbers.iter_mut().zip(start..) {
                *number = cells.codes.get(row).map_or(*number, |word| meanings[word]);
            }
        }
    }

    /// [`Block::read_numbers`], for all rows.
    pub(crate) fn values(&self, column: usize, convention: &Convention) -> Vec<f64> {
        let mut values = vec![0.0; self.rows];
        self.read_numbers(column, convention, 0, &mut values);
        values
    }

    /// A number for each row's category, from 0, with NaN where the cell is missing.
    pub(crate) fn categories(&self, column: usize, convention: &Convention) -> Vec<f64> {
        let levels = self.levels(column);
        let mut numbers = HashMap::default();
        let number = |&(_, row): &(Cell<'_>, usize)| {
            let next = numbers.len() as f64;
            let key = convention.key(self.spelled(row, column));
            if key.is_empty() { f64::NAN } else { *numbers.entry(key).or_insert(next) }
        };
        let numbers = Vec::from_iter(levels.cells.iter().map(number));
        levels.codes.iter().map(|&code| numbers[code as usize]).collect()
    }

    /// One cell, as it is written.
    pub(crate) fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let cells = &self.columns[column];
        let mut number = [0.0];
        cells.numbers.unpack(row, &mut number);
        cells.word(row).map_or(number[0].into(), Cell::Word)
    }

    /// A column's distinct words, each with the first row that has it.
    pub(crate) fn words(&self, column: usize) -> impl Iterator<Item = (&str, usize)> {
        self.columns[column].spellings.iter().map(|word| (&*word.text, word.row))
    }

    /// One cell, with the spelling of its number.
    pub(crate) fn spelled(&self, row: usize, column: usize) -> Spelled<'_> {
        let cell = self.cell(row, column);
        Spelled { cell, numeral: self.columns[column].numerals.at(row) }
    }

    /// The cells are as they are written, so that `3` and `3.0` are two.
    pub(crate) fn levels(&self, column: usize) -> Levels<'_> {
        let source = &self.columns[column];
        let mut cells: Vec<_> =
            (source.spellings.iter()).map(|word| (Cell::Word(&word.text), word.row)).collect();
        let mut seen: HashMap<(u64, Option<Numeral<'_>>), u32> = HashMap::default();
        let is_varied = source.numerals.rule().is_none();
        let code = |(row, number): (usize, f64)| match source.codes.get(row) {
            Some(word) => word as u32,
            None => *seen
                .entry((number.to_bits(), is_varied.then(|| source.numerals.at(row))))
                .or_insert_with(|| {
                    cells.push((number.into(), row));
                    cells.len() as u32 - 1
                }),
        };
        let codes = self.numbers(column).into_iter().enumerate().map(code).collect();
        Levels { codes, cells }
    }
}
