//! One fold's rows, encoded with the statistics of its own training rows.

use rayon::prelude::*;

use super::recipe::{Guard, Recipe};
use crate::data::{self, Affine, Binding, Encoder, Feature, Folds, Moments, Schema, Table, Use};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::model::{Answer, Loss, Objective};
use crate::precision::Real;
use crate::shape::Shape;

/// All rows of a run, and how they are dealt out.
pub(super) struct Rows<'a> {
    /// The training table, then the validation table if there is one.
    pub(super) tables: Vec<(&'a Table, Binding)>,
    pub(super) schema: &'a Schema,
    /// For the rows of all tables.
    pub(super) answers: Matrix,
    pub(super) folds: Folds,
}

/// Every row stays in place, and training visits only its own.
pub(super) struct Fold {
    /// `None` trains on every labelled row.
    pub(super) number: Option<usize>,
    pub(super) features: Vec<Feature>,
    pub(super) target: Affine,
    pub(super) x: Matrix,
    /// The target and, where rows are weighed, the weight.
    pub(super) t: Matrix,
    pub(super) training_rows: usize,
    /// 1 + the mean ‖x‖² of the training rows.
    pub(super) reach: f64,
    /// Empty unless classes are balanced.
    pub(super) class_weights: Vec<f64>,
    /// The learning curves' value for the best constant answer, in training and in validation.
    pub(super) baselines: [f64; 2],
    pub(super) notices: Vec<String>,
}

impl Fold {
    pub(super) fn new(
        rows: &Rows<'_>,
        number: Option<usize>,
        recipe: &Recipe,
        objective: Objective,
        needs_reach: bool,
    ) -> Result<Self> {
        let Rows { schema, answers, folds, .. } = rows;
        let is_training = |row: usize| folds.use_of(row, number) == Use::Training;
        let features = data::learn(rows.tables[0].0, schema, recipe.scaling, &is_training);
        let encoder = Encoder::new(&features, schema.matching);
        recipe.sizes(encoder.width, objective.answer)?;
        let tables: Vec<_> = rows.tables.iter().map(|(table, binding)| (*table, binding)).collect();
        let x = encoder.tables(&tables, recipe.precision)?;
        let training = || folds.rows(number, Use::Training);
        let training_rows = training().count();
        let answers_of = |wanted: Use| folds.rows(number, wanted).map(|row| answers.at(row));

        let (mut target, mut class_weights) = (Affine::IDENTITY, Vec::new());
        let baselines = if objective.answer == Answer::Number {
            let [known, met] =
                [Use::Training, Use::Validation].map(|wanted| Moments::of_all(answers_of(wanted)));
            target = known.affine(recipe.scaling);
            let half = if objective.loss == Loss::Rmse { 1.0 } else { 0.5 };
            [known, met].map(|rows| {
                half * (rows.variance() + (rows.mean - known.mean).powi(2)) / target.scale.powi(2)
            })
        } else {
            let counts = [Use::Training, Use::Validation].map(|wanted| {
                let mut counts = vec![0.0f64; schema.target.classes.len()];
                answers_of(wanted).for_each(|class| counts[class as usize] += 1.0);
                counts
            });
            if recipe.balance {
                let even = training_rows as f64
                    / counts[0].iter().filter(|&&count| count > 0.0).count() as f64;
                class_weights = counts[0].iter().map(|count| even / count.max(1.0)).collect();
            }
            let [known, met] = counts.map(|mut counts| {
                counts.iter_mut().zip(&class_weights).for_each(|(count, weight)| *count *= weight);
                let total: f64 = counts.iter().sum();
                counts.iter().map(|count| count / total).collect::<Vec<_>>()
            });
            [&known, &met].map(|shares| objective.of_guessing(&known, shares))
        };

        let mut reach = 1.0;
        if needs_reach || recipe.guard == Guard::Leverage {
            // Fixed parts, added in order, give the same sum on any number of threads.
            const PART: usize = 4096;
            let rows = x.shape().rows;
            let part = |index: usize| {
                (index * PART..rows.min((index + 1) * PART))
                    .filter(|&row| is_training(row))
                    .map(|row| squared_norm(&x, row))
                    .sum()
            };
            let parts: Vec<f64> = (0..rows.div_ceil(PART)).into_par_iter().map(part).collect();
            reach += parts.iter().sum::<f64>() / training_rows as f64;
        }
        let leverage = |row: usize| recipe.leverage_weight(squared_norm(&x, row), reach);
        let is_weighed = recipe.balance
            || recipe.guard == Guard::Leverage && training().any(|row| leverage(row) < 1.0);
        let entry = |row: usize, column: usize| match (column, recipe.balance) {
            (0, _) => target.apply(answers.at(row)).clamp(-1e15, 1e15),
            (_, true) => class_weights[answers.at(row) as usize],
            (_, false) => {
                if is_training(row) {
                    leverage(row)
                } else {
                    1.0
                }
            }
        };
        let t = match is_weighed || objective.answer == Answer::Number {
            true => Matrix::computed(
                Shape::new(x.shape().rows, 1 + usize::from(is_weighed)),
                recipe.precision,
                entry,
            ),
            false => answers.to_precision(recipe.precision),
        };
        Ok(Self {
            number,
            target,
            t,
            training_rows,
            reach,
            class_weights,
            baselines: baselines.map(|mean| objective.curve_value(mean)),
            notices: if rows.tables.len() > 1 {
                encoder.unseen_notices(&schema.columns)
            } else {
                Vec::new()
            },
            features,
            x,
        })
    }
}

fn squared_norm(x: &Matrix, row: usize) -> f64 {
    fn of<T: Real>(values: &[T]) -> f64 {
        let mut lanes = [0.0; 8];
        let (chunks, rest) = values.as_chunks::<8>();
        for chunk in chunks.iter().map(|chunk| &chunk[..]).chain([rest]) {
            lanes
                .iter_mut()
                .zip(chunk)
                .for_each(|(sum, &value)| *sum += value.into() * value.into());
        }
        lanes.iter().sum()
    }
    let cells = row * x.shape().columns..(row + 1) * x.shape().columns;
    match x.as_slice::<f32>() {
        Some(all) => of(&all[cells]),
        None => x.as_slice::<f64>().map_or(0.0, |all| of(&all[cells])),
    }
}
