//! Predictions and scores, for tables and for single rows.

use std::fmt;
use std::io::Read;
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{Device, Tensor};
use rayon::prelude::*;
use serde::Serialize;

use super::Model;
use crate::data::{
    self, Binding, Bound, Cell, Encoder, Expected, Heading, ReadOptions, Reader, Table,
};
use crate::error::{Error, Place, Result};
use crate::function::{Batches, Function, SharedModule, function};
use crate::matrix::Matrix;
use crate::model::{Answer, Layer, Perceptron};
use crate::shape::Shape;
use crate::text::listed;
use crate::train::scores::{Scores, Tally};

/// Blocks are padded to whole batches, so that one compiled shape serves any number of rows.
const BATCH: usize = 64;

type Scorer = Function<'static, 1, Tensor<2>>;

/// Compiled forward passes that no thread is using.
#[derive(Clone, Default)]
pub(super) struct Scorers(Arc<Mutex<Vec<Scorer>>>);

/// A model's answer for one row. It displays as the label or the number.
#[derive(Clone, Debug, PartialEq)]
pub enum Prediction<'a> {
    /// From a classifier.
    Class {
        /// As spelled in training.
        label: &'a str,
        /// For each of [`Model::classes`]. Empty where the loss gives none.
        probabilities: Vec<f64>,
    },
    /// From a regression, in the target's units.
    Number(f64),
}

impl fmt::Display for Prediction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Class { label, .. } => label.fmt(f),
            Self::Number(value) => value.fmt(f),
        }
    }
}

/// A model's scores on a table. It serializes as what `rosenblatt evaluate --json` prints.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// On the rows that have a label.
    #[serde(flatten)]
    pub scores: Scores,
    /// Every guess, and every row that was left out.
    pub notices: Vec<String>,
}

const OVERFLOW: &str = "its values are too large for this model to give a finite answer";

impl Model {
    fn scorer(&self) -> Scorer {
        let layers: Vec<Layer> =
            self.layers.iter().map(|layer| layer.to_precision(self.backend.precision())).collect();
        let model = SharedModule::new(Perceptron::new(
            &layers,
            self.contents.settings.activation,
            &Device::flex(),
        ));
        function(&self.backend, move |g, [x]| g.module(&model).forward(x))
    }

    /// The scores of `rows` rows, which `encode` writes into zeros.
    pub(crate) fn scores(
        &self,
        rows: usize,
        encode: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<Vec<f64>> {
        let width = self.layers[0].weights.shape().rows;
        let shape = Shape::new(rows.max(1).next_multiple_of(BATCH), width);
        let x = Matrix::try_build(shape, |inputs: &mut [f64]| encode(&mut inputs[..rows * width]))?;
        let idle = || self.scorers.0.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let mut scorer = reused.unwrap_or_else(|| self.scorer());
        let mut z = Vec::new();
        scorer.scan([&x], Batches::of(BATCH))?.copy_into(&mut z);
        idle().push(scorer);
        z.truncate(rows * self.objective.answer.outputs());
        Ok(z)
    }

    fn is_finite(&self, z: &[f64]) -> bool {
        z.iter().all(|&z| self.contents.target_scaling.undo(z).is_finite())
    }

    pub(super) fn block_scores(&self, encoder: &Encoder, bound: Bound<'_>) -> Result<Vec<f64>> {
        let Bound { heading, block, .. } = bound;
        let z = self.scores(block.rows, |inputs| encoder.block(bound, inputs))?;
        match z.chunks(self.objective.answer.outputs()).position(|z| !self.is_finite(z)) {
            Some(row) => Err(heading.place().line(block.line(row)).error(OVERFLOW)),
            None => Ok(z),
        }
    }

    pub(super) fn encoder(&self) -> Encoder {
        Encoder::new(&self.contents.features, self.contents.matching)
    }

    pub(super) fn bind(&self, heading: &Heading) -> Result<Binding> {
        Binding::new(self.columns(), self.contents.had_header, heading)
    }

    /// The model's names help to tell a header from a row of text.
    pub(super) fn reader<'a>(
        &self,
        name: &str,
        bytes: impl Read + Send + 'a,
        options: ReadOptions,
    ) -> Result<Reader<'a>> {
        let named = self.columns().iter().filter(|_| self.contents.had_header);
        let expected =
            Expected::new(named.map(|column| column.name.as_str()), self.columns().len());
        Reader::new(name, bytes, options, Some(&expected))
    }

    /// Reads a table for this model. Unlike [`Table::from_reader`], it knows which names to expect.
    pub fn read_table(
        &self,
        name: &str,
        bytes: impl Read + Send,
        options: ReadOptions,
    ) -> Result<Table> {
        Table::collect(|| self.reader(name, bytes, options))
    }

    fn table_scores(
        &self,
        table: &Table,
        binding: &Binding,
        encoder: &Encoder,
    ) -> Result<Vec<Vec<f64>>> {
        let scores = table.blocks.par_iter().map(|block| {
            self.block_scores(encoder, Bound { heading: &table.heading, binding, block })
        });
        scores.collect::<Vec<_>>().into_iter().collect()
    }

    fn prediction(&self, z: &[f64]) -> Prediction<'_> {
        if self.objective.answer == Answer::Number {
            return Prediction::Number(self.contents.target_scaling.undo(z[0]));
        }
        let mut probabilities = Vec::new();
        self.objective.probabilities(z, &mut probabilities);
        Prediction::Class { label: &self.classes()[self.objective.class(z)], probabilities }
    }

    /// A prediction for each row. Columns are matched by name, or by position without a header.
    pub fn predict(&self, table: &Table) -> Result<Vec<Prediction<'_>>> {
        let blocks = self.table_scores(table, &self.bind(&table.heading)?, &self.encoder())?;
        let rows = blocks.iter().flat_map(|z| z.chunks(self.objective.answer.outputs()));
        Ok(rows.map(|z| self.prediction(z)).collect())
    }

    /// Scores the model on a table that has its target.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let (binding, encoder) = (self.bind(&table.heading)?, self.encoder());
        let (answers, skipped) =
            data::labelled_answers(table, &binding, &self.contents.target, self.contents.matching)?;
        let mut tally = Tally::new(self.objective);
        let blocks = self.table_scores(table, &binding, &encoder)?;
        let rows = blocks.iter().flat_map(|z| z.chunks(self.objective.answer.outputs()));
        for (z, answer) in rows.zip(answers.iter()).filter(|(_, answer)| !answer.is_nan()) {
            tally.add(z, self.contents.target_scaling, answer);
        }
        let notices = [
            table.notices().to_vec(),
            binding.notices,
            Vec::from_iter(skipped),
            encoder.unseen_notices(self.columns()),
        ];
        Ok(Evaluation { scores: tally.scores(self.classes()), notices: notices.concat() })
    }

    /// Something to predict single rows with, quickly. Keep it: its first call compiles.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor {
            model: self,
            encoder: self.encoder(),
            scorer: self.scorer(),
            count: self.features().count(),
            z: Vec::new(),
        }
    }
}

/// Predicts one row at a time. [`Model`] has an example.
pub struct Predictor<'a> {
    model: &'a Model,
    encoder: Encoder,
    scorer: Scorer,
    count: usize,
    z: Vec<f64>,
}

impl<'a> Predictor<'a> {
    /// The prediction for a value of each of [`Model::features`]: numbers, text or [`Cell`]s.
    pub fn predict<'c>(&mut self, row: &[impl Into<Cell<'c>> + Copy]) -> Result<Prediction<'a>> {
        if row.len() != self.count {
            let (count, names, given) = (self.count, listed(self.model.features()), row.len());
            return Err(Error::Settings(format!(
                "the model needs {count} values ({names}), not {given}"
            )));
        }
        let x = Matrix::try_build(Shape::new(1, self.encoder.width), |inputs: &mut [f64]| {
            self.encoder.row(row.iter().map(|&cell| cell.into()), self.model.columns(), inputs)
        })?;
        self.scorer.call([&x])?.copy_into(&mut self.z);
        if !self.model.is_finite(&self.z) {
            return Err(Place::file("the row").error(OVERFLOW));
        }
        Ok(self.model.prediction(&self.z))
    }
}
