//! Each row's class number or value.

use rayon::prelude::*;

use super::target::Target;
use crate::data::binding::Binding;
use crate::data::column::Task;
use crate::data::table::Table;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::message::{Notice, Topic};
use crate::precision::Real;
use crate::shape::Shape;
use crate::text::{counted, quoted};

/// Each row's answer, from the column at `position` of `table`. Class numbers fit in `f32`.
pub(super) fn answers(table: &Table, target: &Target, position: usize) -> Result<Matrix> {
    fn collect<T: Real>(
        table: &Table,
        answers: impl Fn(usize) -> Result<Vec<f64>> + Sync,
    ) -> Result<Matrix> {
        Matrix::try_build(Shape::new(table.rows(), 1), |all: &mut [T]| {
            let fill = |(index, part): (usize, &mut [T])| {
                part.iter_mut()
                    .zip(answers(index)?)
                    .for_each(|(slot, answer)| *slot = T::nearest(answer));
                Ok(())
            };
            let outcomes = table.split_by_block(all).into_par_iter().enumerate().map(fill);
            outcomes.collect::<Vec<_>>().into_iter().collect()
        })
    }
    let of_block = |index: usize| target.answers(&table.heading, &table.blocks[index], position);
    match target.task() {
        Task::Classification => collect::<f32>(table, of_block),
        Task::Regression => collect::<f64>(table, of_block),
    }
}

pub(super) fn unlabelled_notice(answers: &Matrix) -> Option<Notice> {
    let count = answers.iter().filter(|answer| answer.is_nan()).count();
    (count > 0)
        .then(|| Topic::Rows.notice(format!("Skipped {} with no label", counted(count, "row"))))
}

/// The answers of a table to score on, which must have some, and a notice of the rows without.
pub(crate) fn labelled_answers(
    table: &Table,
    binding: &Binding,
    target: &Target,
) -> Result<(Matrix, Option<Notice>)> {
    let (place, name) = (table.heading.place(), quoted(&target.name));
    let Some(position) = binding.find(target.position) else {
        return Err(place.error(format!("scoring needs the target, {name}, which this file lacks")));
    };
    let answers = answers(table, target, position)?;
    if answers.iter().all(f64::is_nan) {
        return Err(place.error(format!("no row has a value of the target, {name}")));
    }
    let notice = unlabelled_notice(&answers);
    Ok((answers, notice))
}
