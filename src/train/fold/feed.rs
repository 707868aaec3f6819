//! Gives a step a fold's rows: as they are encoded, or as the terms of a basis.

use super::rows::{Encoded, Fold};
use super::sample::Sample;
use crate::common::{Result, Shape};
use crate::data::{Basis, GatedBasis};
use crate::function::{Batches, Form};
use crate::numeric::Matrix;

/// A basis has many more terms than the table has inputs. Past this many in all, rows are
/// expanded a few at a time, as they are needed.
const MOST_TERMS_AT_ONCE: usize = 1 << 24;
const ROWS_IN_A_PART: usize = 512;

/// The numbers, and the most rows, that the basis is learned from.
const SAMPLE_CELLS: usize = 1 << 20;
const SAMPLE_ROWS: usize = 1 << 14;

/// The default gives the inputs themselves.
#[derive(Default)]
pub(crate) struct Feed {
    pub(crate) basis: Option<Basis>,
    /// What each term's gate starts at.
    gates: Vec<f64>,
    /// The terms of all rows, if they are few enough.
    whole: Option<Matrix>,
}

impl Feed {
    pub(crate) fn with_basis(fold: &Fold<'_>) -> Result<Self> {
        let sample = Sample::of(
            fold,
            (SAMPLE_CELLS / fold.dataset.schema.row_size()).clamp(1000, SAMPLE_ROWS),
        )?;
        let GatedBasis { basis, gates } =
            GatedBasis::new(&fold.features, &sample.x, fold.training_rows);
        let rows = fold.dataset.rows();
        let whole = fold.whole().filter(|_| rows * basis.width() <= MOST_TERMS_AT_ONCE);
        let whole = whole.map(|all| basis.expand(&all.window.x, &Vec::from_iter(0..rows as u32)));
        Ok(Self { basis: Some(basis), gates, whole })
    }

    /// What each term's gate starts at, with those of the ramps only this far `open`.
    pub(crate) fn gates(&self, open: f64) -> Vec<f64> {
        let ramps = self.basis.as_ref().map_or(0, |basis| basis.ramp_means.len());
        let mut gates = self.gates.clone();
        gates.iter_mut().rev().take(ramps).for_each(|gate| *gate *= open);
        gates
    }

    /// Of the terms and the targets of a batch.
    pub(crate) fn forms(&self, fold: &Fold<'_>, rows: usize) -> [Form; 2] {
        let [inputs, targets] = fold.forms(rows);
        let terms = |basis: &Basis| Form::dense(Shape::new(rows, basis.width()));
        [self.basis.as_ref().map_or(inputs, terms), targets]
    }

    /// Cuts the rows at `places` into parts of about `most_rows`, and calls `scan` with each one's terms
    /// and targets, its batches and its places. With a basis, a short batch is filled up with the first rows.
    pub(crate) fn each_part(
        &self,
        encoded: &Encoded,
        places: &[u32],
        batch: usize,
        most_rows: usize,
        mut scan: impl FnMut([&Matrix; 2], Batches<'_>, &[u32]) -> Result<()>,
    ) -> Result<()> {
        let is_expanded_in_parts = self.basis.is_some() && self.whole.is_none();
        let size = if is_expanded_in_parts { ROWS_IN_A_PART } else { most_rows };
        for part in places.chunks(size.next_multiple_of(batch)) {
            let Some(basis) = &self.basis else {
                scan(encoded.inputs(), batches(batch, part), part)?;
                continue;
            };
            // A short batch would be compiled apart.
            let rows = part.iter().chain(places.iter().cycle()).copied();
            let padded = Vec::from_iter(rows.take(part.len().next_multiple_of(batch)));
            if let Some(whole) = &self.whole {
                scan([whole, &encoded.targets], Batches::of(batch).rows(&padded), part)?;
            } else {
                let targets =
                    encoded.targets.select(&Vec::from_iter(padded.iter().map(|&row| row as usize)));
                scan(
                    [&basis.expand(&encoded.window.x, &padded), &targets],
                    Batches::of(batch),
                    part,
                )?;
            }
        }
        Ok(())
    }
}

/// Rows that follow one another are read where they lie.
fn batches(size: usize, places: &[u32]) -> Batches<'_> {
    match places.array_windows().all(|&[place, next]| place + 1 == next) {
        true => Batches::of(size).range(places[0] as usize..places[0] as usize + places.len()),
        false => Batches::of(size).rows(places),
    }
}
