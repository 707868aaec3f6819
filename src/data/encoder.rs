//! Applies a model's features to the rows of any file that has them.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::binding::Bound;
use super::cell::{Cell, Decimal, Matching, among_numbers, number};
use super::column::Column;
use super::feature::{Affine, Feature, Kind};
use super::heading::Heading;
use super::limits;
use crate::error::{Place, Result};
use crate::matrix::Matrix;
use crate::message::{Message, Notice, Topic, message};
use crate::precision::{Precision, Real};
use crate::setting::Setting;
use crate::shape::Shape;
use crate::text::{counted, quoted};
use crate::vectorised::vectorised;

/// Features, ready to encode with. A single row and a block differ only in where their cells are.
pub(crate) struct Encoder {
    features: Vec<Prepared>,
    pub(crate) width: usize,
}

struct Prepared {
    /// Its column in the training file.
    position: usize,
    coder: Coder,
}

enum Coder {
    Numbers(NumberCoder),
    Categories(CategoryCoder),
}

struct NumberCoder {
    input: usize,
    fill: f64,
    affine: Affine,
    is_lenient: bool,
}

struct CategoryCoder {
    matching: Matching,
    /// By key.
    inputs: HashMap<String, usize>,
    /// The input for values that training never saw.
    other: Option<usize>,
    unseen: AtomicUsize,
}

/// Numbers that are encoded at a time, so that the rows being written stay in the cache.
const TILE: usize = 64 << 10;

/// An input this far out decides a prediction anyway, and its square must fit in `f32`.
const LARGEST_SINGLE: f64 = 1e15;

impl NumberCoder {
    /// The number that `cell` stands for, NaN if it is missing, or why it cannot be used.
    #[inline]
    fn read(&self, cell: Cell<'_>) -> Result<f64, Message> {
        match cell {
            Cell::Number(value) if value.abs() > limits::MAGNITUDE => {
                Err(not_a_number(&format!("{value:e}")))
            }
            Cell::Number(value) => Ok(value),
            Cell::Missing => Ok(f64::NAN),
            Cell::Word(word) => among_numbers(word)
                .or(self.is_lenient.then_some(f64::NAN))
                .ok_or_else(|| not_a_number(word)),
        }
    }

    /// Encodes `numbers` into as many `rows`, each `width` long.
    #[inline(always)]
    fn write<T: Real>(&self, numbers: &mut [f64], rows: &mut [T], width: usize) {
        let largest = if T::PRECISION == Precision::F32 { LARGEST_SINGLE } else { f64::MAX };
        for value in numbers.iter_mut() {
            let filled = if value.is_nan() { self.fill } else { *value };
            *value = self.affine.apply(filled).clamp(-largest, largest);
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

impl CategoryCoder {
    /// The input that is 1 for `cell`, which `rows` rows have.
    fn read(&self, cell: Cell<'_>, rows: usize) -> Option<usize> {
        let known = self.inputs.get(&*self.matching.key(cell)).copied();
        if known.is_none() {
            self.unseen.fetch_add(rows, Ordering::Relaxed);
        }
        known.or(self.other)
    }

    fn write<T: Real>(input: Option<usize>, row: &mut [T]) {
        if let Some(input) = input {
            row[input] = T::nearest(1.0);
        }
    }
}

impl Encoder {
    pub(crate) fn new(features: &[Feature], matching: Matching) -> Self {
        let mut width = 0;
        let prepare = |feature: &Feature| {
            let start = width;
            width += feature.width();
            let coder = match &feature.kind {
                &Kind::Numeric { fill, affine, lenient } => {
                    Coder::Numbers(NumberCoder { input: start, fill, affine, is_lenient: lenient })
                }
                Kind::Categorical { keys, rare, .. } => {
                    let pool = start + keys.len();
                    let pooled = rare.iter().map(|key| (key.clone(), pool));
                    Coder::Categories(CategoryCoder {
                        matching,
                        inputs: keys.iter().cloned().zip(start..).chain(pooled).collect(),
                        other: (!rare.is_empty()).then_some(pool),
                        unseen: AtomicUsize::new(0),
                    })
                }
            };
            Prepared { position: feature.position, coder }
        };
        Self { features: features.iter().map(prepare).collect(), width }
    }

    /// Encodes one row, given as a cell for each feature, into zeros.
    #[inline]
    pub(crate) fn row<'a>(
        &self,
        cells: impl Iterator<Item = Cell<'a>>,
        columns: &[Column],
        inputs: &mut [f64],
    ) -> Result<()> {
        for (Prepared { position, coder }, cell) in self.features.iter().zip(cells) {
            let refuse = |why| Place::file("the row").column(&columns[*position].name).error(why);
            match coder {
                Coder::Numbers(coder) => {
                    coder.write(&mut [coder.read(cell).map_err(refuse)?], inputs, self.width)
                }
                Coder::Categories(coder) => CategoryCoder::write(coder.read(cell, 1), inputs),
            }
        }
        Ok(())
    }

    /// Encodes a block into zeros, row by row.
    pub(crate) fn block<T: Real>(&self, bound: Bound<'_>, inputs: &mut [T]) -> Result<()> {
        let Bound { heading, binding, block } = bound;
        let mut numeric = Vec::new();
        for Prepared { position, coder } in &self.features {
            let Some(column) = binding.find(*position) else { continue };
            match coder {
                Coder::Numbers(coder) => {
                    for (word, row) in block.words(column).filter(|_| !binding.is_checked) {
                        let refuse = |why| heading.at(block, row, column).error(why);
                        coder.read(Cell::Word(word)).map_err(refuse)?;
                    }
                    numeric.push((coder, column));
                }
                Coder::Categories(coder) => {
                    let levels = block.levels(column);
                    let read: Vec<_> = (levels.cells.iter().zip(levels.counts()))
                        .map(|(&(cell, _), rows)| coder.read(cell, rows))
                        .collect();
                    for (row, &code) in inputs.chunks_exact_mut(self.width).zip(&levels.codes) {
                        CategoryCoder::write(read[code as usize], row);
                    }
                }
            }
        }

        let tile_rows = (TILE / self.width).max(64);
        let mut numbers = vec![0.0; tile_rows.min(block.rows)];
        for (tile, rows) in inputs.chunks_mut(tile_rows * self.width).enumerate() {
            let numbers = &mut numbers[..rows.len() / self.width];
            for &(coder, column) in &numeric {
                block.read_numbers(column, tile * tile_rows, numbers);
                vectorised(
                    #[inline(always)]
                    || coder.write(numbers, rows, self.width),
                );
            }
        }
        Ok(())
    }

    /// Refuses `rows` rows if they would be too many numbers.
    pub(crate) fn check_size(&self, heading: &Heading, rows: usize) -> Result<()> {
        let (width, limit) = (self.width, limits::CELLS);
        if rows * width <= limit {
            return Ok(());
        }
        Err(heading.place().error(message![
            format!("{rows} rows of {width} inputs are past the limit of {limit} numbers"),
            " after encoding. Leave out text columns with many values (",
            Setting::Ignore,
            ")",
        ]))
    }

    /// Encodes blocks, one below the other.
    pub(crate) fn blocks(&self, blocks: &[Bound<'_>], precision: Precision) -> Result<Matrix> {
        match precision {
            Precision::F32 => self.fill::<f32>(blocks),
            Precision::F64 => self.fill::<f64>(blocks),
        }
    }

    fn fill<T: Real>(&self, blocks: &[Bound<'_>]) -> Result<Matrix> {
        let shape = Shape::new(blocks.iter().map(|bound| bound.block.rows).sum(), self.width);
        Matrix::try_build(shape, |mut inputs: &mut [T]| {
            let part = |bound: &Bound<'_>| inputs.split_off_mut(..bound.block.rows * self.width);
            let parts: Vec<&mut [T]> = blocks.iter().filter_map(part).collect();
            let outcomes =
                parts.into_par_iter().zip(blocks).map(|(part, &bound)| self.block(bound, part));
            outcomes.collect::<Vec<_>>().into_iter().collect()
        })
    }

    /// Counts the cells encoded so far whose category training never saw.
    pub(crate) fn unseen_notices(&self, columns: &[Column]) -> Vec<Notice> {
        let notice = |Prepared { position, coder }: &Prepared| {
            let Coder::Categories(coder) = coder else { return None };
            let rows = Some(coder.unseen.load(Ordering::Relaxed)).filter(|&rows| rows > 0)?;
            let (rows, name) = (counted(rows, "row"), quoted(&columns[*position].name));
            let taken = if coder.other.is_some() { "a rare value" } else { "an average one" };
            Some(Topic::Values.notice(format!(
                "{rows} had a category of {name} unseen in training, taken as {taken}"
            )))
        };
        self.features.iter().filter_map(notice).collect()
    }
}
