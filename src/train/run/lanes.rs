//! Models with one output and one layer train side by side, each in a column of the same tensors.

use crate::matrix::Matrix;
use crate::model::Tensors;

/// The tensors of one or more `lanes`, which have the same names and shapes, side by side.
pub(super) fn joined(lanes: &[&Tensors]) -> Tensors {
    lanes[0].map(|name, first| {
        let all: Vec<&Matrix> = lanes.iter().filter_map(|lane| lane.get(name)).collect();
        match all.len() {
            1 => first.clone(),
            count => Matrix::from_fn(first.shape().rows, count, |row, lane| all[lane].at(row)),
        }
    })
}

/// One of the `count` lanes in `all`.
pub(super) fn one(all: &Tensors, lane: usize, count: usize) -> Tensors {
    all.map(|_, matrix| match count {
        1 => matrix.clone(),
        _ => Matrix::from_fn(matrix.shape().rows, 1, |row, _| matrix.at(row * count + lane)),
    })
}
