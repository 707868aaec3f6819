//! One fold's rows, encoded with the statistics of its own training rows.

use std::sync::Arc;

use super::encoding::Encoding;
use super::norms::{Norms, squared_norm};
use super::relevance::term_scales;
use super::scoring::FoldScoring;
use super::targets::Targets;
use super::windows::{RowWindows, Window};
use crate::common::{Notice, Result, Shape};
use crate::data::{Encoder, Feature, Folds, Use};
use crate::function::Form;
use crate::model::BatchTargets;
use crate::numeric::Matrix;
use crate::train::context::FitContext;
use crate::train::dataset::Dataset;
use crate::train::plan::{Descent, GridSearch, Guard, Procedure, TrainConfig};

/// Every row stays in place, and training visits only its own.
#[derive(Clone)]
pub(crate) struct Fold<'a> {
    pub(crate) context: &'a FitContext<'a>,
    pub(crate) dataset: &'a Dataset<'a>,
    pub(crate) config: &'a TrainConfig,
    /// `None` trains on every labelled row.
    pub(crate) number: Option<usize>,
    pub(crate) features: Arc<[Feature]>,
    pub(crate) targets: Targets,
    pub(crate) training_rows: usize,
    /// 1 + the mean ‖x‖² of the training rows.
    pub(crate) reach: f64,

    folds: &'a Folds,

    windows: RowWindows<'a>,
    encoder: Arc<Encoder>,
    /// The only window, where there is only one.
    whole: Option<Encoded>,
    weighing: Option<Weighing<'a>>,
    /// What each input of `whole` has been multiplied by, if any has.
    pub(crate) scales: Option<Vec<f64>>,
}

/// What the weight beside each target says.
#[derive(Clone, Copy)]
enum Weighing<'a> {
    /// Its own, and that of its class.
    Plain,
    Leverage(&'a Descent),
    /// The plain one in training, minus that in validation, and otherwise 0.
    Side,
}

/// A window, ready for a step.
#[derive(Clone)]
pub(crate) struct Encoded {
    pub(crate) window: Window,
    /// Laid out as [`BatchTargets`].
    pub(crate) targets: Matrix,
}

impl Encoded {
    pub(crate) fn inputs(&self) -> [&Matrix; 2] {
        [&self.window.x, &self.targets]
    }
}

impl<'a> Fold<'a> {
    pub(crate) fn new(
        context: &'a FitContext<'a>,
        search: &'a GridSearch,
        number: Option<usize>,
        Encoding { features, encoder, whole, windows, targets }: Encoding,
    ) -> Result<Self> {
        let FitContext { dataset, plan, .. } = *context;
        let config = &search.config;
        let folds = &plan.partition.folds;
        let is_training = |row: usize| folds.use_of(row, number) == Use::Training;
        let windows = RowWindows { dataset, count: windows };
        let scales_terms = search.picks_its_penalty && dataset.schema.has_text();
        let scales = whole.as_ref().filter(|_| scales_terms).map(|whole| {
            term_scales(&whole.x, &features, dataset, &targets, folds.rows(number, Use::Training))
        });
        let whole = match (whole, &scales) {
            (Some(whole), Some(scales)) => Some(whole.scaled(scales)),
            (whole, _) => whole,
        };
        let mut norms = Norms::default();
        for index in (0..windows.count).filter(|_| config.descent().is_some()) {
            let window = whole
                .clone()
                .map_or_else(|| windows.encode(index, &encoder, config.precision), Ok)?;
            norms = norms.merge(Norms::of(&window, is_training));
        }
        let training_rows = folds.rows(number, Use::Training).count();
        let reach = 1.0 + norms.sum / training_rows as f64;
        // Offsets stand after the weight, so they need one.
        let is_weighed =
            config.weighs_classes() || !dataset.weights.are_alike() || !dataset.offsets.is_empty();
        let weighing = match &config.procedure {
            Procedure::Solver { .. } => Some(Weighing::Side),
            Procedure::Descent(descent)
                if descent.guard == Guard::Leverage
                    && (is_weighed || descent.most_weight(norms.largest, reach) < 1.0) =>
            {
                Some(Weighing::Leverage(descent))
            }
            _ => is_weighed.then_some(Weighing::Plain),
        };
        let mut fold = Self {
            context,
            dataset,
            config,
            number,
            features,
            targets,
            training_rows,
            reach,

            folds,

            windows,
            encoder,
            whole: None,
            weighing,
            scales,
        };
        fold.whole = whole.map(|window| fold.with_targets(window));
        Ok(fold)
    }

    /// Another fold, which shares this one's encoding.
    pub(crate) fn renumbered(&self, number: Option<usize>) -> Self {
        Self {
            number,
            training_rows: self.folds.rows(number, Use::Training).count(),
            ..self.clone()
        }
    }

    /// What was odd in the rows of a table to validate on.
    pub(crate) fn notices(&self) -> Vec<Notice> {
        self.encoder.notices(&self.dataset.schema.columns)
    }

    /// What it does with the row that has this number.
    #[inline]
    pub(crate) fn use_of(&self, row: usize) -> Use {
        self.folds.use_of(row, self.number)
    }

    /// The numbers of the rows that it uses so.
    pub(crate) fn rows(&self, wanted: Use) -> impl Iterator<Item = usize> + Clone {
        self.folds.rows(self.number, wanted)
    }

    /// For each window, where in it the rows are whose numbers are wanted.
    pub(crate) fn places(&self, mut is_wanted: impl FnMut(usize) -> bool) -> Vec<Vec<u32>> {
        Vec::from_fn(self.windows.count, |window| self.windows.places(window, &mut is_wanted))
    }

    pub(crate) fn training_places(&self) -> Vec<Vec<u32>> {
        self.places(|row| self.use_of(row) == Use::Training)
    }

    /// What judges the scores that its models give.
    pub(crate) fn scoring(&self) -> FoldScoring<'_> {
        FoldScoring {
            context: self.context,
            config: self.config,
            number: self.number,
            targets: &self.targets,
        }
    }

    /// How much the row with this number counts.
    #[inline]
    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.targets.class_weight(self.dataset.answers.at(row)) * self.dataset.weights.of(row)
    }

    /// The model's inputs for each row.
    pub(crate) fn width(&self) -> usize {
        self.encoder.width
    }

    /// Of the inputs and the targets of a batch.
    pub(crate) fn forms(&self, rows: usize) -> [Form; 2] {
        [
            Form { shape: Shape::new(rows, self.width()), is_sparse: self.encoder.is_sparse },
            Form::dense(Shape::new(
                rows,
                1 + usize::from(self.weighing.is_some()) + self.dataset.offsets_of(0).len(),
            )),
        ]
    }

    /// All rows, if they are encoded at once.
    pub(crate) fn whole(&self) -> Option<&Encoded> {
        self.whole.as_ref()
    }

    /// Each window in turn. Where there are several, each is encoded as it is reached.
    pub(crate) fn windows(&self) -> impl Iterator<Item = Result<Encoded>> {
        (0..self.windows.count).map(|index| match &self.whole {
            Some(whole) => Ok(whole.clone()),
            None => Ok(self.with_targets(self.windows.encode(
                index,
                &self.encoder,
                self.config.precision,
            )?)),
        })
    }

    fn with_targets(&self, window: Window) -> Encoded {
        let Self { dataset: Dataset { answers, schema, .. }, config, .. } = *self;
        let entry = |row: usize, column: usize| {
            let number = window.number(row);
            let answer = answers.at(number);
            let side = self.use_of(number);
            match (self.weighing.filter(|_| column == BatchTargets::WEIGHT_COLUMN), side) {
                _ if let Some(output) = column.checked_sub(BatchTargets::FIRST_OFFSET_COLUMN) => {
                    self.dataset.offsets_of(number)[output]
                }
                (_, Use::Neither) => 0.0,
                (None, _) => self.targets.scaled(answer).clamp(-1e15, 1e15),
                (Some(Weighing::Side), Use::Validation) => -self.weight(number),
                (Some(Weighing::Leverage(descent)), Use::Training) => descent
                    .most_weight(squared_norm(&window.x, row), self.reach)
                    .min(self.weight(number)),
                (Some(_), _) => self.weight(number),
            }
        };
        let [_, Form { shape, .. }] = self.forms(window.x.shape().rows);
        let targets = match shape == answers.shape() && !schema.target.classes.is_empty() {
            true => answers.to_precision(config.precision),
            false => Matrix::computed(shape, config.precision, entry),
        };
        Encoded { window, targets }
    }
}
