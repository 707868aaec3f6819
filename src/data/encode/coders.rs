//! Turns one column's cells into its inputs, and counts what a user should hear of.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use foldhash::HashMap;
use smallvec::SmallVec;

use super::feature::{Categorical, Date, Numeric};
use crate::common::{Message, Setting, message, quoted};
use crate::data::limits;
use crate::data::table::{Block, Cell, Convention, Decimal, Digits, Spelled, number};
use crate::numeric::{Precision, Range, Real};

/// An input this far out decides a prediction anyway, and its square must fit in `f32`.
const LARGEST_SINGLE: f64 = 1e15;

/// Beyond its bounds, a value is worth a notice if it is also this many deviations out.
const FAR: f64 = 6.0;

pub(crate) const NOT_AN_EXPOSURE: &str =
    "an exposure must be a number above 0, since the target is proportional to it";

/// Cells of each kind that have been encoded.
#[derive(Default)]
pub(super) struct Counts {
    pub(super) missing: AtomicUsize,
    /// Cells that were no number, or no date, and were taken as missing.
    pub(super) words: AtomicUsize,
    pub(super) far: AtomicUsize,
    /// Categories that training never saw.
    pub(super) unseen: AtomicUsize,
}

#[inline]
fn count(counter: &AtomicUsize, cells: usize) {
    if cells > 0 {
        counter.fetch_add(cells, Relaxed);
    }
}

pub(super) struct NumberCoder {
    /// Its first input.
    input: usize,
    pub(super) convention: Convention,
    numeric: Numeric,
    /// What is not worth a notice.
    near: Range,
}

impl NumberCoder {
    pub(super) fn new(input: usize, convention: &Convention, numeric: &Numeric) -> Self {
        let near = numeric.bounds.filter(|_| !numeric.transform.is_exposure()).map_or(
            Range::ALL,
            |bounds| {
                let Range { low, high } =
                    bounds.including(&[-FAR, FAR].map(|z| numeric.affine.undo(z)));
                Range { low: numeric.transform.undo(low), high: numeric.transform.undo(high) }
            },
        );
        Self { input, convention: convention.clone(), numeric: numeric.clone(), near }
    }

    /// The number that `cell` stands for, NaN if it is missing, or why it cannot be used.
    #[inline]
    pub(super) fn read(&self, cell: Cell<'_>, counts: &Counts) -> Result<f64, Message> {
        match self.convention.cell(cell) {
            Cell::Number(value) if value.abs() > limits::MAGNITUDE => {
                Err(not_a_number(&format!("{value:e}")))
            }
            Cell::Number(value) => Ok(value),
            Cell::Missing => Ok(f64::NAN),
            Cell::Word(word) if let Some(value) = self.convention.known_number(word) => Ok(value),
            Cell::Word(word) if self.convention.forgives(word) => {
                count(&counts.words, 1);
                Ok(f64::NAN)
            }
            Cell::Word(word) => Err(not_a_number(word)),
        }
    }

    /// The place among `numbers` of the first that cannot be an exposure, if that is what they are.
    #[inline]
    pub(super) fn bad_exposure(&self, numbers: &[f64]) -> Option<usize> {
        let exposures = if self.numeric.transform.is_exposure() { numbers } else { &[] };
        exposures.iter().position(|&value| value.is_nan() || value <= 0.0)
    }

    #[inline(always)]
    pub(super) fn count(&self, numbers: &[f64], counts: &Counts) {
        let is_far = |value: &&f64| **value < self.near.low || **value > self.near.high;
        count(&counts.missing, numbers.iter().filter(|value| value.is_nan()).count());
        count(&counts.far, numbers.iter().filter(is_far).count());
    }

    /// Encodes `numbers` into as many `rows`, each `width` long.
    #[inline(always)]
    pub(super) fn write<T: Real>(&self, numbers: &mut [f64], rows: &mut [T], width: usize) {
        let Numeric { transform, fill, affine, bounds, missing_share, .. } = self.numeric;
        if !transform.is_none() {
            numbers.iter_mut().for_each(|value| *value = transform.apply(*value));
        }
        if missing_share.is_some() {
            for (input, value) in rows[self.input + 1..].iter_mut().step_by(width).zip(&*numbers) {
                *input = T::nearest(f64::from(value.is_nan()));
            }
        }
        let bounds = bounds.unwrap_or(Range::ALL);
        let largest = if T::PRECISION == Precision::F32 { LARGEST_SINGLE } else { f64::MAX };
        for value in numbers.iter_mut() {
            let filled = if value.is_nan() { fill } else { bounds.clamp(*value) };
            *value = affine.apply(filled).clamp(-largest, largest);
        }
        for (input, &value) in rows[self.input..].iter_mut().step_by(width).zip(&*numbers) {
            *input = T::nearest(value);
        }
    }
}

fn not_a_number(word: &str) -> Message {
    let shown = quoted(word);
    if [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| number(word, decimal).is_some()) {
        let problem = " has another decimal mark than the file is read with. Mend it, or use ";
        return message![shown, problem, Setting::Decimal];
    }
    message![shown, " is not a number, though this column held numbers in training"]
}

pub(super) struct DateCoder {
    pub(super) trend: NumberCoder,
    pub(super) date: Date,
}

impl DateCoder {
    pub(super) fn new(input: usize, convention: &Convention, date: &Date) -> Self {
        Self { trend: NumberCoder::new(input, convention, &date.trend), date: date.clone() }
    }

    /// The days that each of `cells` stands for, or the place of one whose order is in doubt. One that
    /// is no date is missing, as it is in training.
    pub(super) fn read(
        &self,
        cells: &[Cell<'_>],
        is_checked: bool,
        counts: &Counts,
    ) -> Result<SmallVec<f64, 1>, usize> {
        let format = if is_checked { self.date.format } else { self.date.format_for(cells)? };
        let read = |&cell: &Cell<'_>| {
            let cell = self.trend.convention.cell(cell);
            let days = self.date.days(cell, format);
            count(&counts.words, usize::from(days.is_none() && cell != Cell::Missing));
            days.unwrap_or(f64::NAN)
        };
        Ok(cells.iter().map(read).collect())
    }

    /// Encodes `days` into as many `rows`, each `width` long.
    pub(super) fn write<T: Real>(&self, days: &mut [f64], rows: &mut [T], width: usize) {
        let first = self.trend.input + self.date.trend.width();
        let first_period = first + self.date.waves().count();
        for (row, &days) in rows.chunks_exact_mut(width).zip(&*days) {
            for (value, (cycle, input)) in row[first..].iter_mut().zip(self.date.waves()) {
                *value = T::nearest(cycle.value(input, days));
            }
            let passed = self.date.periods.partition_point(|&edge| edge <= days);
            if (1..self.date.periods.len()).contains(&passed) {
                row[first_period + passed - 1] = T::nearest(1.0);
            }
        }
        self.trend.write(days, rows, width);
    }
}

pub(super) struct CategoryCoder {
    convention: Convention,
    /// By key.
    inputs: HashMap<String, usize>,
    /// By a code's digits after any leading zeros, where those name only one.
    by_digits: HashMap<String, Option<usize>>,
    /// The input for values that training never saw.
    pub(super) other: Option<usize>,
}

/// A code without its leading zeros, if `key` is one.
pub(super) fn significant_digits(key: &str) -> Option<&str> {
    (!key.is_empty() && key.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| key.trim_start_matches('0'))
}

impl CategoryCoder {
    pub(super) fn new(
        first: usize,
        convention: &Convention,
        Categorical { keys, rare, .. }: &Categorical,
    ) -> Self {
        let pool = first + keys.len();
        let pooled = rare.iter().flatten().map(|key| (key.clone(), pool));
        let inputs: HashMap<String, usize> =
            keys.iter().cloned().zip(first..).chain(pooled).collect();
        let mut by_digits = HashMap::default();
        for (key, &input) in inputs.iter().filter(|_| convention.digits == Digits::Code) {
            if let Some(digits) = significant_digits(key) {
                by_digits
                    .entry(digits.to_owned())
                    .and_modify(|only| *only = None)
                    .or_insert(Some(input));
            }
        }
        Self {
            convention: convention.clone(),
            inputs,
            by_digits,
            other: rare.is_some().then_some(pool),
        }
    }

    /// The input that is 1 for `cell`, which `rows` rows have.
    pub(super) fn read(&self, cell: Spelled<'_>, rows: usize, counts: &Counts) -> Option<usize> {
        let key = self.convention.key(cell);
        let known = self
            .inputs
            .get(&*key)
            .copied()
            .or_else(|| *self.by_digits.get(significant_digits(&key)?)?);
        count(&counts.missing, if key.is_empty() { rows } else { 0 });
        count(&counts.unseen, if known.is_none() { rows } else { 0 });
        known.or(self.other)
    }

    /// That of each row of a block's `column`.
    pub(super) fn read_all(
        &self,
        block: &Block,
        column: usize,
        counts: &Counts,
    ) -> impl Iterator<Item = Option<usize>> + use<> {
        let levels = block.levels(column);
        let cells = levels.cells.iter().zip(levels.counts());
        let read: Vec<_> = cells
            .map(|(&(_, row), rows)| self.read(block.spelled(row, column), rows, counts))
            .collect();
        levels.codes.into_iter().map(move |code| read[code as usize])
    }

    pub(super) fn write<T: Real>(input: Option<usize>, row: &mut [T]) {
        if let Some(input) = input {
            row[input] = T::nearest(1.0);
        }
    }
}
