//! One fold's rows, encoded with the statistics of its own training rows.

use super::super::plan::{Course, Descent, Guard, Plan, Procedure, Recipe, limits};
use super::super::study::Study;
use super::norms::{Norms, squared_norm};
use super::targets::Targets;
use super::windows::{Window, Windows};
use crate::data::{self, Encoder, Feature, Folds, Use};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::message::Notice;
use crate::shape::Shape;

/// Every row stays in place, and training visits only its own.
pub(super) struct Fold<'a> {
    pub(super) study: &'a Study<'a>,
    pub(super) recipe: &'a Recipe,
    /// `None` trains on every labelled row.
    pub(super) number: Option<usize>,
    pub(super) features: Vec<Feature>,
    pub(super) targets: Targets,
    pub(super) training_rows: usize,
    /// 1 + the mean ‖x‖² of the training rows.
    pub(super) reach: f64,
    pub(super) notices: Vec<Notice>,
    folds: &'a Folds,
    windows: Windows<'a>,
    encoder: Encoder,
    /// The only window, where there is only one.
    whole: Option<Encoded>,
    weighing: Option<Weighing<'a>>,
}

/// What the weight beside each target says.
#[derive(Clone, Copy)]
enum Weighing<'a> {
    Class,
    Leverage(&'a Descent),
    /// That of its class in training, minus that in validation, and otherwise 0.
    Side,
}

/// A window, ready for a step.
#[derive(Clone)]
pub(super) struct Encoded {
    pub(super) window: Window,
    /// For each of its rows the target and, where rows are weighed, the weight.
    pub(super) targets: Matrix,
}

impl Encoded {
    pub(super) fn inputs(&self) -> [&Matrix; 2] {
        [&self.window.x, &self.targets]
    }
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        study: &'a Study<'a>,
        plan: &'a Plan,
        course: &'a Course,
        number: Option<usize>,
    ) -> Result<Self> {
        let (recipe, folds, schema) = (&course.recipe, &plan.partition.folds, &study.schema);
        let is_training = |row: usize| folds.use_of(row, number) == Use::Training;
        let features = data::learn(study.table(), schema, recipe.scaling, &is_training);
        let encoder = Encoder::new(&features);
        limits::check_model(recipe, encoder.width, plan.rows_in_all)?;
        encoder.check_size(&study.table().heading, study.rows())?;

        let windows = Windows { study, count: course.windows };
        let needs_norms = recipe.descent().is_some();
        let (mut norms, mut whole) = (Norms::default(), None);
        for index in 0..windows.count {
            let window = windows.encode(index, &encoder, recipe.precision)?;
            if needs_norms {
                norms = norms.merge(Norms::of(&window, is_training));
            }
            whole = (windows.count == 1).then_some(window);
        }
        let training_rows = folds.rows(number, Use::Training).count();
        let reach = 1.0 + norms.sum / training_rows as f64;
        let weighing = match &recipe.procedure {
            Procedure::Solver { .. } => Some(Weighing::Side),
            _ if recipe.balances => Some(Weighing::Class),
            Procedure::Descent(descent) => (descent.guard == Guard::Leverage
                && descent.leverage_weight(norms.largest, reach) < 1.0)
                .then_some(Weighing::Leverage(descent)),
        };
        let mut fold = Self {
            study,
            recipe,
            number,
            features,
            targets: Targets::new(study, folds, number, recipe),
            training_rows,
            reach,
            notices: encoder.notices(&schema.columns),
            folds,
            windows,
            encoder,
            whole: None,
            weighing,
        };
        fold.whole = whole.map(|window| fold.with_targets(window));
        Ok(fold)
    }

    /// What it does with the row that has this number.
    #[inline]
    pub(super) fn use_of(&self, row: usize) -> Use {
        self.folds.use_of(row, self.number)
    }

    /// The numbers of the rows that it uses so.
    pub(super) fn rows(&self, wanted: Use) -> impl Iterator<Item = usize> {
        self.folds.rows(self.number, wanted)
    }

    /// For each window, where in it the training rows are.
    pub(super) fn training_places(&self) -> Vec<Vec<u32>> {
        let places = |window| self.windows.places(window, |row| self.use_of(row) == Use::Training);
        (0..self.windows.count).map(places).collect()
    }

    /// The model's inputs for each row.
    pub(super) fn width(&self) -> usize {
        self.encoder.width
    }

    /// Of the inputs and the targets of a batch.
    pub(super) fn shapes(&self, rows: usize) -> [Shape; 2] {
        [self.width(), 1 + usize::from(self.weighing.is_some())]
            .map(|columns| Shape::new(rows, columns))
    }

    /// Each window in turn. Where there are several, each is encoded as it is reached.
    pub(super) fn windows(&self) -> impl Iterator<Item = Result<Encoded>> {
        (0..self.windows.count).map(|index| match &self.whole {
            Some(whole) => Ok(whole.clone()),
            None => Ok(self.with_targets(self.windows.encode(
                index,
                &self.encoder,
                self.recipe.precision,
            )?)),
        })
    }

    fn with_targets(&self, window: Window) -> Encoded {
        let (Study { answers, schema, .. }, recipe) = (self.study, self.recipe);
        let entry = |row: usize, column: usize| {
            let number = window.number(row);
            let (answer, side) = (answers.at(number), self.use_of(number));
            match (self.weighing.filter(|_| column == 1), side) {
                (_, Use::Neither) => 0.0,
                (None, _) => self.targets.scaled(answer).clamp(-1e15, 1e15),
                (Some(Weighing::Side), Use::Validation) => -self.targets.weight(answer),
                (Some(Weighing::Leverage(descent)), Use::Training) => {
                    descent.leverage_weight(squared_norm(&window.x, row), self.reach)
                }
                (Some(_), _) => self.targets.weight(answer),
            }
        };
        let [_, shape] = self.shapes(window.x.shape().rows);
        let targets = match shape == answers.shape() && !schema.target.classes.is_empty() {
            true => answers.to_precision(recipe.precision),
            false => Matrix::computed(shape, recipe.precision, entry),
        };
        Encoded { window, targets }
    }
}
