//! Applies a model's features to the rows of any file that has them.

use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;

use super::block::Block;
use super::cell::{Cell, Decimal, Matching, among_numbers, number};
use super::encoding::{Feature, Kind};
use super::heading::Heading;
use super::limits;
use super::numbers::vectorised;
use super::schema::{Column, Role};
use crate::error::{Error, Place, Result};
use crate::matrix::Matrix;
use crate::precision::{Precision, Real};
use crate::shape::Shape;
use crate::text::{counted, listed, quoted};

/// Where the columns of the training table are in another file.
pub(crate) struct Binding {
    /// By position in the training table.
    positions: Vec<Option<usize>>,
    /// Whether this is the training table, whose stray words the schema has judged already.
    is_checked: bool,
    pub(crate) notices: Vec<String>,
}

impl Binding {
    /// For the training table itself.
    pub(crate) fn identity(width: usize) -> Self {
        Self { positions: (0..width).map(Some).collect(), is_checked: true, notices: Vec::new() }
    }

    /// Matches by name where both files have names, and otherwise by position.
    pub(crate) fn new(columns: &[Column], had_header: bool, heading: &Heading) -> Result<Self> {
        if had_header && heading.has_header {
            let positions: Vec<_> =
                columns.iter().map(|column| heading.named(&column.name)).collect();
            let missing = columns
                .iter()
                .zip(&positions)
                .filter(|(column, at)| column.is_feature() && at.is_none());
            let missing: Vec<&str> = missing.map(|(column, _)| column.name.as_str()).collect();
            if !missing.is_empty() {
                let problem = format!(
                    "the model needs {}, which this file lacks. It has {}",
                    listed(missing),
                    listed(&heading.names)
                );
                return Err(heading.place().error(problem));
            }
            return Ok(Self { positions, is_checked: false, notices: Vec::new() });
        }

        type IsPresent = fn(&Column) -> bool;
        let layouts: [(&str, IsPresent); 3] = [
            ("as in training", |_| true),
            ("as in training, without the target", |column| column.role != Role::Target),
            ("only the features", Column::is_feature),
        ];
        let count = |is_present: &IsPresent| columns.iter().filter(|c| is_present(c)).count();
        let Some((description, is_present)) =
            layouts.iter().find(|(_, is)| count(is) == heading.names.len())
        else {
            return Err(heading.place().error(format!(
                "without names, columns are matched by position, so there must be {} (or {} without the target), not {}",
                columns.len(),
                columns.len() - 1,
                heading.names.len()
            )));
        };
        let mut next = 0..;
        let positions =
            columns.iter().map(|column| is_present(column).then(|| next.next()).flatten());
        Ok(Self {
            positions: positions.collect(),
            is_checked: false,
            notices: vec![format!("Matched the columns by position: {description}")],
        })
    }

    /// Where the training table's column at `position` is, if the file has it.
    pub(crate) fn find(&self, position: usize) -> Option<usize> {
        self.positions[position]
    }
}

/// A block, with what it takes to find the model's columns in it.
#[derive(Clone, Copy)]
pub(crate) struct Bound<'a> {
    pub(crate) heading: &'a Heading,
    pub(crate) binding: &'a Binding,
    pub(crate) block: &'a Block,
}

/// Features, ready to encode with.
pub(crate) struct Encoder {
    features: Vec<Prepared>,
    matching: Matching,
    pub(crate) width: usize,
}

struct Prepared {
    feature: Feature,
    /// Its first input.
    start: usize,
    slots: HashMap<String, usize>,
    /// The input for values that training never saw.
    other: Option<usize>,
    unseen: AtomicUsize,
}

/// Numbers that are encoded at a time, so that the rows being written stay in the cache.
const TILE: usize = 64 << 10;

/// An input this far out decides a prediction anyway, and its square must fit in `f32`.
const LARGEST_SINGLE: f64 = 1e15;

impl Prepared {
    #[inline(always)]
    fn number(&self, value: f64) -> f64 {
        match self.feature.kind {
            Kind::Numeric { fill, affine, .. } => {
                affine.apply(if value.is_nan() { fill } else { value })
            }
            Kind::Categorical { .. } => 0.0,
        }
    }

    /// The input that is 1 for `cell`, which `rows` rows have.
    fn slot(&self, cell: Cell<'_>, matching: Matching, rows: usize) -> Option<usize> {
        let known = self.slots.get(&*matching.key(cell)).copied();
        if known.is_none() {
            self.unseen.fetch_add(rows, Ordering::Relaxed);
        }
        known.or(self.other)
    }
}

fn not_a_number(place: Place, word: &str) -> Error {
    if [Decimal::Point, Decimal::Comma].into_iter().any(|decimal| number(word, decimal).is_some()) {
        return place.error(format!(
            "{} has another decimal mark than the file is read with. Mend it, or use --decimal",
            quoted(word)
        ));
    }
    place.error(format!(
        "{} is not a number, though this column held numbers in training",
        quoted(word)
    ))
}

impl Encoder {
    pub(crate) fn new(features: &[Feature], matching: Matching) -> Self {
        let mut width = 0;
        let prepare = |feature: &Feature| {
            let start = width;
            width += feature.width();
            let (mut slots, mut other) = (HashMap::default(), None);
            if let Kind::Categorical { keys, rare, .. } = &feature.kind {
                other = (!rare.is_empty()).then_some(start + keys.len());
                slots.extend(keys.iter().cloned().zip(start..));
                slots.extend(rare.iter().map(|key| (key.clone(), start + keys.len())));
            }
            Prepared { feature: feature.clone(), start, slots, other, unseen: AtomicUsize::new(0) }
        };
        Self { features: features.iter().map(prepare).collect(), matching, width }
    }

    /// Encodes one row, given as a cell for each feature, into zeros.
    #[inline]
    pub(crate) fn row<'a>(
        &self,
        cells: impl Iterator<Item = Cell<'a>>,
        columns: &[Column],
        inputs: &mut [f64],
    ) -> Result<()> {
        for (prepared, cell) in self.features.iter().zip(cells) {
            let place = || Place::file("the row").column(&columns[prepared.feature.position].name);
            let value = match (&prepared.feature.kind, cell) {
                (Kind::Categorical { .. }, _) => {
                    prepared
                        .slot(cell, self.matching, 1)
                        .into_iter()
                        .for_each(|slot| inputs[slot] = 1.0);
                    continue;
                }
                (_, Cell::Number(value)) if value.abs() > limits::MAGNITUDE => {
                    return Err(not_a_number(place(), &format!("{value:e}")));
                }
                (_, Cell::Number(value)) => value,
                (_, Cell::Missing) => f64::NAN,
                (&Kind::Numeric { lenient, .. }, Cell::Word(word)) => among_numbers(word)
                    .or(lenient.then_some(f64::NAN))
                    .ok_or_else(|| not_a_number(place(), word))?,
            };
            inputs[prepared.start] = prepared.number(value);
        }
        Ok(())
    }

    /// Encodes `block` into zeros, row by row.
    pub(crate) fn block<T: Real>(
        &self,
        Bound { heading, binding, block }: Bound<'_>,
        inputs: &mut [T],
    ) -> Result<()> {
        let mut numeric = Vec::new();
        for prepared in &self.features {
            let Some(column) = binding.find(prepared.feature.position) else { continue };
            if let Kind::Numeric { lenient, .. } = prepared.feature.kind {
                if let Some((word, row)) =
                    block.stray_word(column).filter(|_| !lenient && !binding.is_checked)
                {
                    return Err(not_a_number(heading.at(block, row, column), word));
                }
                numeric.push((prepared, column));
                continue;
            }
            let levels = block.levels(column);
            let slots = levels.cells.iter().zip(levels.counts());
            let slots: Vec<_> =
                slots.map(|(&(cell, _), rows)| prepared.slot(cell, self.matching, rows)).collect();
            for (row, &code) in inputs.chunks_exact_mut(self.width).zip(&levels.codes) {
                slots[code as usize].into_iter().for_each(|slot| row[slot] = T::nearest(1.0));
            }
        }

        let largest = if T::PRECISION == Precision::F32 { LARGEST_SINGLE } else { f64::MAX };
        let tile_rows = (TILE / self.width).max(64);
        let mut numbers = vec![0.0; tile_rows.min(block.rows)];
        for (tile, rows) in inputs.chunks_mut(tile_rows * self.width).enumerate() {
            let numbers = &mut numbers[..rows.len() / self.width];
            for &(prepared, column) in &numeric {
                block.read_numbers(column, tile * tile_rows, numbers);
                vectorised(
                    #[inline(always)]
                    || {
                        for value in numbers.iter_mut() {
                            *value = prepared.number(*value).clamp(-largest, largest)
                        }
                    },
                );
                for (slot, &value) in
                    rows[prepared.start..].iter_mut().step_by(self.width).zip(&*numbers)
                {
                    *slot = T::nearest(value);
                }
            }
        }
        Ok(())
    }

    /// Refuses `rows` rows if they would be too many numbers.
    pub(crate) fn check_size(&self, heading: &Heading, rows: usize) -> Result<()> {
        if rows * self.width <= limits::CELLS {
            return Ok(());
        }
        Err(heading.place().error(format!(
            "{rows} rows of {} inputs are past the limit of {} numbers after encoding. \
             Leave out text columns with many values (--ignore)",
            self.width,
            limits::CELLS
        )))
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
    pub(crate) fn unseen_notices(&self, columns: &[Column]) -> Vec<String> {
        let notice = |prepared: &Prepared| {
            let rows = Some(prepared.unseen.load(Ordering::Relaxed)).filter(|&rows| rows > 0)?;
            let name = quoted(&columns[prepared.feature.position].name);
            let treatment =
                if prepared.other.is_some() { "as a rare value" } else { "as an average one" };
            Some(format!(
                "{} had a category of {name} unseen in training, taken {treatment}",
                counted(rows, "row")
            ))
        };
        self.features.iter().filter_map(notice).collect()
    }
}
