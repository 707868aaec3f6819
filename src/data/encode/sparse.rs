//! Encodes rows that are mostly zeros.

use super::coders::Counts;
use super::encoder::{Coder, Encoder, Prepared};
use crate::common::{Place, Result, quoted};
use crate::data::read::libsvm;
use crate::data::table::{Bound, Convention, PairList, Spelled, indexed};
use crate::numeric::{Matrix, Real, SharedRows, SparseRows};

/// Adds one feature's entries for a row of a block, which it is given in order.
type Writer<'a, T> = Box<dyn FnMut(usize, &mut SparseRows<T>) + 'a>;

impl Encoder {
    /// From a cell for each feature, and the row's `dense` inputs.
    pub(super) fn sparse_row<'a>(
        &self,
        cells: impl Iterator<Item = Spelled<'a>>,
        dense: &Matrix,
    ) -> Result<Matrix> {
        let mut row = SparseRows::<f64>::with_capacity(0);
        let mut dense = dense.iter();
        for (Prepared { inputs, coder, counts, .. }, cell) in self.features.iter().zip(cells) {
            let put = |input: usize, value| row.push(inputs.start + input, value);
            match coder {
                Coder::Numbers(_) | Coder::Dates(_) => {
                    inputs.clone().zip(&mut dense).for_each(|(input, value)| row.push(input, value))
                }
                Coder::Categories(coder) => {
                    coder.read(cell, 1, counts).into_iter().for_each(|input| row.push(input, 1.0))
                }
                Coder::Text(convention, coder) => {
                    coder.writer().write(&convention.text(cell.cell), put)
                }
                Coder::Pairs(coder) => {
                    let mut list = PairList::with_capacity(0);
                    let text = Convention::default().text(cell.cell);
                    libsvm::read(&text, &mut list)
                        .map_err(|problem| Place::file("the row").error(problem))?;
                    coder.write(list.row(0).map(indexed), put);
                }
            }
        }
        row.end_row();
        Ok(Matrix::of_sparse(self.width, row))
    }

    /// A block's rows, which are the table's own where those need no change.
    pub(super) fn part<T: Real>(&self, bound: Bound<'_>) -> Result<SharedRows> {
        let shared = || {
            let [Prepared { position, coder: Coder::Pairs(coder), .. }] = &self.features[..] else {
                return None;
            };
            coder.shared(
                bound.block.columns[bound.binding.find(*position)?].pairs.as_ref()?,
                T::PRECISION,
            )
        };
        shared().map_or_else(|| self.sparse_block::<T>(bound).map(SparseRows::finished), Ok)
    }

    pub(super) fn sparse_block<T: Real>(&self, bound: Bound<'_>) -> Result<SparseRows<T>> {
        let Bound { heading, binding, block } = bound;
        let uncounted = Counts::default();
        let mut dense = vec![T::nearest(0.0); block.rows * self.dense_width];
        self.block(bound, &mut dense)?;
        let mut writers = Vec::<Writer<'_, T>>::new();
        let mut dense_end = 0;
        let mut pair_count = 0;
        for Prepared { position, inputs, coder, counts } in &self.features {
            let own = &dense[dense_end..];
            dense_end +=
                if matches!(coder, Coder::Numbers(_) | Coder::Dates(_)) { inputs.len() } else { 0 };
            let Some(column) = binding.find(*position) else { continue };
            let start = inputs.start;
            writers.push(match coder {
                Coder::Numbers(_) | Coder::Dates(_) => Box::new(move |row, rows| {
                    inputs
                        .clone()
                        .zip(&own[row * self.dense_width..])
                        .for_each(|(input, &value)| rows.push(input, value.into()))
                }),
                Coder::Categories(coder) => {
                    let mut all = coder.read_all(
                        block,
                        column,
                        if binding.is_checked { &uncounted } else { counts },
                    );
                    Box::new(move |_, rows| {
                        all.next().flatten().into_iter().for_each(|input| rows.push(input, 1.0))
                    })
                }
                Coder::Text(convention, coder) => {
                    let mut writer = coder.writer();
                    Box::new(move |row, rows| {
                        writer.write(&convention.text(block.cell(row, column)), |input, value| {
                            rows.push(start + input, value)
                        })
                    })
                }
                Coder::Pairs(coder) => {
                    let Some(pairs) = &block.columns[column].pairs else {
                        let name = quoted(&heading.names[column]);
                        return Err(heading.place().error(format!(
                            "the model needs LIBSVM's rows, and {name} is a column of a table"
                        )));
                    };
                    pair_count += pairs.0.entry_count();
                    Box::new(move |row, rows| {
                        coder.write(pairs.row(row), |input, value| rows.push(start + input, value))
                    })
                }
            });
        }
        let mut rows = SparseRows::with_capacity(pair_count + block.rows * writers.len());
        for row in 0..block.rows {
            writers.iter_mut().for_each(|write| write(row, &mut rows));
            rows.end_row();
        }
        Ok(rows)
    }
}
