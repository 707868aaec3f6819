//! Applies a model's features to the rows of any file that has them.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::coders::{CategoryCoder, Counts, DateCoder, NOT_AN_EXPOSURE, NumberCoder};
use super::feature::{Feature, Kind};
use super::indexed::PairCoder;
use crate::common::{
    Notice, Place, Result, Setting, Shape, Topic, counted, merged, message, quoted,
};
use crate::data::limits;
use crate::data::table::{
    Bound, Cell, Column, Convention, Heading, Role, Spelled, unsettled_order,
};
use crate::data::text::TextCoder;
use crate::numeric::{Matrix, Precision, Real, vectorised};

/// Features, ready to encode with. A single row and a block differ only in where their cells are.
pub(crate) struct Encoder {
    pub(super) features: Vec<Prepared>,
    pub(crate) width: usize,
    /// Whether its rows are sparse. Their numbers and dates are first encoded apart, in `dense_width` inputs.
    pub(crate) is_sparse: bool,
    pub(super) dense_width: usize,
    /// How many rows the features' counts are of.
    rows: AtomicUsize,
}

pub(super) struct Prepared {
    /// Its column in the training file.
    pub(super) position: usize,
    pub(super) inputs: Range<usize>,
    pub(super) coder: Coder,
    pub(super) counts: Counts,
}

pub(super) enum Coder {
    Numbers(NumberCoder),
    Categories(CategoryCoder),
    Dates(DateCoder),
    Text(Convention, Box<TextCoder>),
    Pairs(PairCoder),
}

/// Numbers that are encoded at a time, so that the rows being written stay in the cache.
const TILE: usize = 64 << 10;

impl Encoder {
    pub(crate) fn new(features: &[Feature]) -> Self {
        let is_sparse = Feature::are_sparse(features);
        let mut width = 0;
        let mut dense_width = 0;
        let prepare = |feature: &Feature| {
            let inputs = width..width + feature.width();
            let dense_start = dense_width;
            width = inputs.end;
            dense_width += if feature.is_dense() || !is_sparse { inputs.len() } else { 0 };
            let coder = match &feature.kind {
                Kind::Numeric(numeric) => {
                    Coder::Numbers(NumberCoder::new(dense_start, &feature.cells, numeric))
                }
                Kind::Date(date) => Coder::Dates(DateCoder::new(dense_start, &feature.cells, date)),
                Kind::Categorical(values) => {
                    Coder::Categories(CategoryCoder::new(inputs.start, &feature.cells, values))
                }
                Kind::Text(text) => Coder::Text(feature.cells.clone(), TextCoder::new(text).into()),
                Kind::Sparse(indexed) => Coder::Pairs(PairCoder::new(indexed)),
            };
            Prepared { position: feature.position, inputs, coder, counts: Counts::default() }
        };
        let features = features.iter().map(prepare).collect();
        Self { features, width, is_sparse, dense_width, rows: AtomicUsize::new(0) }
    }

    /// Encodes one row, given as a cell for each feature.
    #[inline]
    pub(crate) fn row<'a>(
        &self,
        cells: impl Iterator<Item = Spelled<'a>> + Clone,
        columns: &[Column],
    ) -> Result<Matrix> {
        let dense = Matrix::try_build(Shape::new(1, self.dense_width), |inputs: &mut [f64]| {
            for (Prepared { position, coder, counts, .. }, cell) in
                self.features.iter().zip(cells.clone())
            {
                let refuse =
                    |why| Place::file("the row").column(&columns[*position].name).error(why);
                match coder {
                    Coder::Numbers(coder) => {
                        let mut number = [coder.read(cell.cell, counts).map_err(refuse)?];
                        if coder.bad_exposure(&number).is_some() {
                            return Err(refuse(NOT_AN_EXPOSURE.into()));
                        }
                        coder.count(&number, counts);
                        coder.write(&mut number, inputs, self.dense_width)
                    }
                    Coder::Dates(coder) => {
                        let days = coder.read(&[cell.cell], false, counts);
                        let mut days = days.map_err(|_| refuse(unsettled_order(&cell.text())))?;
                        coder.write(&mut days, inputs, self.dense_width)
                    }
                    Coder::Categories(coder) if !self.is_sparse => {
                        CategoryCoder::write(coder.read(cell, 1, counts), inputs)
                    }
                    _ => {}
                }
            }
            Ok(())
        })?;
        if self.is_sparse { self.sparse_row(cells, &dense) } else { Ok(dense) }
    }

    /// A block's rows, and then rows of zeros up to a multiple of `batch`.
    pub(crate) fn padded(&self, bound: Bound<'_>, batch: usize) -> Result<Matrix> {
        if self.is_sparse {
            let mut rows = self.sparse_block::<f64>(bound)?;
            rows.pad(batch);
            return Ok(Matrix::of_sparse(self.width, rows));
        }
        let rows = bound.block.rows;
        Matrix::try_build(
            Shape::new(rows.next_multiple_of(batch), self.width),
            |all: &mut [f64]| self.block(bound, &mut all[..rows * self.width]),
        )
    }

    /// Encodes the dense inputs of a block into zeros, row by row.
    pub(super) fn block<T: Real>(&self, bound: Bound<'_>, inputs: &mut [T]) -> Result<()> {
        let Bound { heading, binding, block } = bound;
        let mut numeric = Vec::new();
        // The training table has been looked over already.
        let is_news = !binding.is_checked;
        let uncounted = Counts::default();
        self.rows.fetch_add(if is_news { block.rows } else { 0 }, Ordering::Relaxed);
        for Prepared { position, coder, counts, .. } in &self.features {
            let counts = if is_news { counts } else { &uncounted };
            let Some(column) = binding.find(*position) else { continue };
            match coder {
                Coder::Numbers(coder) => {
                    for (word, row) in block.words(column).filter(|_| is_news) {
                        let refuse = |why| heading.at(block, row, column).error(why);
                        coder.read(Cell::Word(word), counts).map_err(refuse)?;
                    }
                    numeric.push((coder, column, counts));
                }
                Coder::Dates(coder) => {
                    let levels = block.levels(column);
                    let cells = Vec::from_iter(levels.cells.iter().map(|&(cell, _)| cell));
                    let read = coder.read(&cells, binding.is_checked, counts).map_err(|place| {
                        let (_, row) = levels.cells[place];
                        heading
                            .at(block, row, column)
                            .error(unsettled_order(&block.spelled(row, column).text()))
                    })?;
                    let mut days: Vec<f64> =
                        levels.codes.iter().map(|&code| read[code as usize]).collect();
                    coder.trend.count(&days, counts);
                    coder.write(&mut days, inputs, self.dense_width);
                }
                Coder::Categories(coder) if !self.is_sparse => {
                    let rows = inputs
                        .chunks_exact_mut(self.width)
                        .zip(coder.read_all(block, column, counts));
                    rows.for_each(|(row, input)| CategoryCoder::write(input, row));
                }
                _ => {}
            }
        }

        let tile_rows = (TILE / self.dense_width.max(1)).max(64);
        let mut numbers = vec![0.0; tile_rows.min(block.rows)];
        for (tile, rows) in inputs.chunks_mut(tile_rows * self.dense_width.max(1)).enumerate() {
            let numbers = &mut numbers[..rows.len() / self.dense_width];
            for &(coder, column, counts) in &numeric {
                block.read_numbers(column, &coder.convention, tile * tile_rows, numbers);
                if let Some(row) = coder.bad_exposure(numbers).filter(|_| is_news) {
                    return Err(heading
                        .at(block, tile * tile_rows + row, column)
                        .error(NOT_AN_EXPOSURE));
                }
                vectorised(
                    #[inline(always)]
                    || {
                        if is_news {
                            coder.count(numbers, counts);
                        }
                        coder.write(numbers, rows, self.dense_width)
                    },
                );
            }
        }
        Ok(())
    }

    /// Refuses `rows` rows if they would be too many numbers.
    pub(crate) fn check_size(&self, heading: &Heading, rows: usize) -> Result<()> {
        let width = self.width;
        let limit = limits::CELLS;
        if self.is_sparse || rows * width <= limit {
            return Ok(());
        }
        Err(heading.place().error(message![
            format!("{rows} rows of {width} inputs are past the limit of {limit} numbers"),
            " after encoding. Leave out columns with many values (",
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
        if self.is_sparse {
            let parts: Vec<_> = blocks.par_iter().map(|&bound| self.part::<T>(bound)).collect();
            return Ok(Matrix::of_parts(
                self.width,
                T::PRECISION,
                parts.into_iter().collect::<Result<_>>()?,
            ));
        }
        let shape = Shape::new(blocks.iter().map(|bound| bound.block.rows).sum(), self.width);
        Matrix::try_build(shape, |mut inputs: &mut [T]| {
            let part = |bound: &Bound<'_>| inputs.split_off_mut(..bound.block.rows * self.width);
            let parts: Vec<&mut [T]> = blocks.iter().filter_map(part).collect();
            let outcomes =
                parts.into_par_iter().zip(blocks).map(|(part, &bound)| self.block(bound, part));
            outcomes.collect::<Vec<_>>().into_iter().collect()
        })
    }

    /// Starts its counts for [`Encoder::notices`] afresh.
    pub(crate) fn forget(&mut self) {
        self.features.iter_mut().for_each(|feature| feature.counts = Counts::default());
    }

    /// What was odd in the blocks of other files than the training table, column by column.
    pub(crate) fn notices(&self, columns: &[Column]) -> Vec<Notice> {
        self.notices_of(columns, |_| true)
    }

    /// The same for only the columns whose positions are wanted.
    pub(crate) fn notices_of(
        &self,
        columns: &[Column],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Notice> {
        let total = self.rows.load(Ordering::Relaxed);
        let mut notices = Vec::new();
        for Prepared { position, coder, counts, .. } in
            self.features.iter().filter(|own| is_wanted(own.position))
        {
            let column = &columns[*position].name;
            let [missing, words, far, unseen] =
                [&counts.missing, &counts.words, &counts.far, &counts.unseen]
                    .map(|cells| cells.load(Ordering::Relaxed));
            // `alone` stands for `before` where no other column has the same to report.
            let mut report = |alone: &str, before, after: &str| {
                let notice = Topic::Values.notice(format!("{alone}{}{after}", quoted(column)));
                notices.push(notice.or_among(before, column, after));
            };
            if missing == total && total > 0 {
                let before = "The answers do without ";
                report(before, before, ": missing in every row");
                continue;
            }
            if words > 0 {
                let (before, after) = match coder {
                    Coder::Dates(_) => (
                        "Took cells of ",
                        " that are not dates, as training wrote them, as missing",
                    ),
                    _ => ("Took words among the numbers of ", " as missing values"),
                };
                report(before, before, after);
            }
            if far > 0 {
                let after = " far out of its range in training, whose effect was capped. Are the units the same?";
                report(
                    &format!("{} had a value of ", counted(far, "row")),
                    "Some rows had a value of ",
                    after,
                );
            }
            if let (Coder::Categories(coder), 1..) = (coder, unseen) {
                let after = match coder.other {
                    _ if columns[*position].role == Role::Group => {
                        " unseen in training, or seen once, taken as a new group"
                    }
                    Some(_) => " unseen in training, or seen once, taken as a rare value",
                    None => " unseen in training, taken as an average one",
                };
                report(
                    &format!("{} had a category of ", counted(unseen, "row")),
                    "Some rows had a category of ",
                    after,
                );
            }
        }
        merged(notices)
    }
}
