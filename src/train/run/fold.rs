//! One fold's rows, encoded with the statistics of its own training rows.

use rayon::prelude::*;

use super::recipe::{Guard, Recipe};
use super::rows::{Rows, Window};
use crate::data::{self, Affine, Encoder, Feature, Moments, Use};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::model::{Answer, Loss, Objective};
use crate::precision::Real;
use crate::shape::Shape;

/// Every row stays in place, and training visits only its own.
pub(super) struct Fold<'a> {
    rows: &'a Rows<'a>,
    recipe: &'a Recipe,
    encoder: Encoder,
    /// The only window and its targets, where there is only one.
    whole: Option<(Window, Matrix)>,
    /// Whether targets have a weight beside them.
    is_weighed: bool,
    /// `None` trains on every labelled row.
    pub(super) number: Option<usize>,
    pub(super) features: Vec<Feature>,
    pub(super) target: Affine,
    pub(super) training_rows: usize,
    /// 1 + the mean ‖x‖² of the training rows.
    pub(super) reach: f64,
    /// Empty unless classes are balanced.
    pub(super) class_weights: Vec<f64>,
    /// The learning curves' value for the best constant answer, in training and in validation.
    pub(super) baselines: [f64; 2],
    pub(super) notices: Vec<String>,
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        rows: &'a Rows<'a>,
        number: Option<usize>,
        recipe: &'a Recipe,
        objective: Objective,
        needs_reach: bool,
    ) -> Result<Self> {
        let Rows { schema, answers, folds, .. } = rows;
        let is_training = |row: usize| folds.use_of(row, number) == Use::Training;
        let features = data::learn(rows.tables[0].0, schema, recipe.scaling, &is_training);
        let encoder = Encoder::new(&features, schema.matching);
        recipe.sizes(encoder.width, objective.answer)?;
        encoder.check_size(&rows.tables[0].0.heading, rows.count())?;
        let training_rows = folds.rows(number, Use::Training).count();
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

        let (mut norms, mut whole) = (Norms::default(), None);
        for index in 0..rows.windows {
            let window = rows.encode(index, &encoder, recipe.precision)?;
            if needs_reach || recipe.guard == Guard::Leverage {
                norms = norms.merge(Norms::of(&window, is_training));
            }
            whole = (rows.windows == 1).then_some(window);
        }
        let reach = 1.0 + norms.sum / training_rows as f64;
        let mut fold = Self {
            rows,
            recipe,
            whole: None,
            is_weighed: recipe.balance
                || recipe.guard == Guard::Leverage
                    && recipe.leverage_weight(norms.largest, reach) < 1.0,
            number,
            target,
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
            encoder,
        };
        fold.whole = whole.map(|window| fold.with_targets(window));
        Ok(fold)
    }

    /// The model's inputs for each row.
    pub(super) fn width(&self) -> usize {
        self.encoder.width
    }

    /// Of the inputs and the targets of a batch.
    pub(super) fn shapes(&self, rows: usize) -> [Shape; 2] {
        [self.width(), 1 + usize::from(self.is_weighed)].map(|columns| Shape::new(rows, columns))
    }

    /// A window, and for each of its rows the target and, where rows are weighed, the weight.
    pub(super) fn window(&self, index: usize) -> Result<(Window, Matrix)> {
        if let Some(whole) = &self.whole {
            return Ok(whole.clone());
        }
        Ok(self.with_targets(self.rows.encode(index, &self.encoder, self.recipe.precision)?))
    }

    fn with_targets(&self, window: Window) -> (Window, Matrix) {
        let (Rows { answers, folds, schema, .. }, recipe) = (self.rows, self.recipe);
        let entry = |row: usize, column: usize| {
            let number = window.number(row);
            match column {
                0 => self.target.apply(answers.at(number)).clamp(-1e15, 1e15),
                _ if recipe.balance => self.class_weights[answers.at(number) as usize],
                _ if folds.use_of(number, self.number) == Use::Training => {
                    recipe.leverage_weight(squared_norm(&window.x, row), self.reach)
                }
                _ => 1.0,
            }
        };
        let [_, shape] = self.shapes(window.x.shape().rows);
        let targets = match shape == answers.shape() && !schema.target.classes.is_empty() {
            true => answers.to_precision(recipe.precision),
            false => Matrix::computed(shape, recipe.precision, entry),
        };
        (window, targets)
    }
}

/// The sum and the largest of some rows' ‖x‖².
#[derive(Clone, Copy, Default)]
struct Norms {
    sum: f64,
    largest: f64,
}

impl Norms {
    fn of(window: &Window, is_training: impl Fn(usize) -> bool + Sync) -> Self {
        // Fixed parts, added in order, give the same sum on any number of threads.
        const PART: usize = 4096;
        let rows = window.x.shape().rows;
        let part = |index: usize| {
            (index * PART..rows.min((index + 1) * PART))
                .filter(|&row| is_training(window.number(row)))
                .map(|row| squared_norm(&window.x, row))
                .fold(Self::default(), |norms, sum| norms.merge(Self { sum, largest: sum }))
        };
        let parts: Vec<Self> = (0..rows.div_ceil(PART)).into_par_iter().map(part).collect();
        parts.into_iter().fold(Self::default(), Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, largest: self.largest.max(other.largest) }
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
