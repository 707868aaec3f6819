//! Predictions and scores for tables.

use std::fmt;
use std::io::Read;

use rayon::prelude::*;
use serde::Serialize;

use super::model::Model;
use crate::data::{self, Binding, Bound, Encoder, Expected, Heading, ReadOptions, Reader, Table};
use crate::error::Result;
use crate::message::Notice;
use crate::model::Answer;
use crate::score::{Scores, Tally};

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

/// A model's scores on a table. It serializes as one object, with its notices.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// On the rows that have a label.
    #[serde(flatten)]
    pub scores: Scores,
    /// Every guess, and every row that was left out.
    pub notices: Vec<Notice>,
}

pub(super) const OVERFLOW: &str = "its values are too large for this model to give a finite answer";

impl Model {
    /// The scores of `rows` rows, which `encode` writes into zeros.
    pub(crate) fn scores(
        &self,
        rows: usize,
        encode: impl FnOnce(&mut [f64]) -> Result<()>,
    ) -> Result<Vec<f64>> {
        self.scorers.scores(rows, encode)
    }

    /// What one row's scores answer: the number of a class, or a number in the target's units.
    #[inline]
    pub(crate) fn answer(&self, z: &[f64]) -> f64 {
        self.parts.target_scaling.undo(self.parts.objective.prediction(z))
    }

    pub(super) fn is_finite(&self, z: &[f64]) -> bool {
        z.iter().all(|&z| self.parts.target_scaling.undo(z).is_finite())
    }

    pub(super) fn block_scores(&self, encoder: &Encoder, bound: Bound<'_>) -> Result<Vec<f64>> {
        let Bound { heading, block, .. } = bound;
        let z = self.scores(block.rows, |inputs| encoder.block(bound, inputs))?;
        match z.chunks(self.parts.objective.answer.outputs()).position(|z| !self.is_finite(z)) {
            Some(row) => Err(heading.place().line(block.line(row)).error(OVERFLOW)),
            None => Ok(z),
        }
    }

    pub(super) fn encoder(&self) -> Encoder {
        Encoder::new(&self.parts.features, self.parts.matching)
    }

    pub(super) fn bind(&self, heading: &Heading) -> Result<Binding> {
        Binding::new(self.columns(), self.parts.had_header, heading)
    }

    /// The model's names help to tell a header from a row of text.
    pub(super) fn reader<'a>(
        &self,
        name: &str,
        bytes: impl Read + Send + 'a,
        options: ReadOptions,
    ) -> Result<Reader<'a>> {
        let named = self.columns().iter().filter(|_| self.parts.had_header);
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

    pub(super) fn prediction(&self, z: &[f64]) -> Prediction<'_> {
        if self.parts.objective.answer == Answer::Number {
            return Prediction::Number(self.answer(z));
        }
        let mut probabilities = Vec::new();
        self.parts.objective.probabilities(z, &mut probabilities);
        Prediction::Class { label: &self.classes()[self.parts.objective.class(z)], probabilities }
    }

    /// A prediction for each row. Columns are matched by name, or by position without a header.
    pub fn predict(&self, table: &Table) -> Result<Vec<Prediction<'_>>> {
        let blocks = self.table_scores(table, &self.bind(&table.heading)?, &self.encoder())?;
        let rows = blocks.iter().flat_map(|z| z.chunks(self.parts.objective.answer.outputs()));
        Ok(rows.map(|z| self.prediction(z)).collect())
    }

    /// Scores the model on a table that has its target.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let (binding, encoder) = (self.bind(&table.heading)?, self.encoder());
        let (answers, skipped) =
            data::labelled_answers(table, &binding, &self.parts.target, self.parts.matching)?;
        let mut tally = Tally::new(self.parts.objective);
        let blocks = self.table_scores(table, &binding, &encoder)?;
        let rows = blocks.iter().flat_map(|z| z.chunks(self.parts.objective.answer.outputs()));
        for (z, answer) in rows.zip(answers.iter()).filter(|(_, answer)| !answer.is_nan()) {
            tally.add(z, self.parts.target_scaling, answer);
        }
        let notices = [
            table.notices().to_vec(),
            binding.notices,
            Vec::from_iter(skipped),
            encoder.unseen_notices(self.columns()),
        ];
        Ok(Evaluation { scores: tally.scores(self.classes()), notices: notices.concat() })
    }
}
