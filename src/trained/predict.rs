//! Predictions for tables.

use std::fmt;
use std::io::Read;

use rayon::prelude::*;

use super::explain::{Explainer, Explanation};
use super::intervals::{Band, Interval};
use super::model::Model;
use super::parts::Parts;
use super::routing::RoutedRows;
#[cfg(feature = "report")]
use super::scorer::BATCH;
use super::scorer::Scorers;
use crate::common::{Error, Notice, Result, Setting, Topic, listed, message, quoted};
use crate::data::{Binding, Bound, Expected, Heading, ReadOptions, Reader, Spreading, Table};
use crate::model::Answer;
#[cfg(feature = "report")]
use crate::numeric::Matrix;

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

/// A model's answers for many rows, as plain numbers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Predictions {
    /// For each row, its number, or the place of its class in [`Model::classes`].
    pub answers: Vec<f64>,
    /// Those of each class, row by row. Empty where there are none.
    pub probabilities: Vec<f64>,
    /// What was odd in the rows, such as a category that training never saw.
    pub notices: Vec<Notice>,
}

impl Model {
    /// The main expert's scores of rows of encoded `inputs`.
    #[cfg(feature = "report")]
    pub(crate) fn scores(&self, inputs: &[f64]) -> Result<Vec<f64>> {
        let width = self.parts.main().width();
        let rows = inputs.len() / width;
        let shape = crate::common::Shape::new(rows.next_multiple_of(BATCH), width);
        let padded =
            Matrix::build(shape, |all: &mut [f64]| all[..inputs.len()].copy_from_slice(inputs));
        let mut scores = self.scorers[self.parts.main].scores(&padded)?;
        scores.truncate(rows * self.parts.objective.answer.outputs());
        Ok(scores)
    }

    /// What one row's scores answer: the number of a class, or a number in the target's units.
    #[inline]
    pub(crate) fn answer(&self, z: &[f64]) -> f64 {
        let Parts { objective, decision, units, .. } = &*self.parts;
        match objective.answer {
            Answer::Number => units.of_score(z[0]),
            _ => decision.class(*objective, z) as f64,
        }
    }

    /// `table` with a column for each index, if it is LIBSVM's and the training table had those.
    pub(super) fn spread(&self, table: &Table) -> Option<Table> {
        Spreading::like(self.columns(), &table.heading).map(|spreading| spreading.table(table))
    }

    pub(super) fn bind(&self, heading: &Heading) -> Result<Binding> {
        if let Some(binding) = self.bind_for_a_forecast(heading) {
            return Ok(binding);
        }
        let mut binding = Binding::new(self.columns(), self.parts.had_header, heading)?;
        for position in self.parts.feature_positions() {
            if binding.find(position).is_none() {
                let id = quoted(&self.columns()[position].name);
                binding.notices.push(
                    Topic::Columns
                        .notice(format!("Without {id}, took each row for one of a new group")),
                );
            }
        }
        Ok(binding)
    }

    /// Where `heading` names the time and the keys of its series, every other column may be absent.
    fn bind_for_a_forecast(&self, heading: &Heading) -> Option<Binding> {
        let panel = &self.parts.forecaster.as_ref().filter(|_| heading.has_header)?.panel;
        let mut binding = Binding::by_name(self.columns(), heading);
        panel.positions().try_for_each(|position| binding.find(position).map(drop))?;
        let absent =
            self.parts.other_positions().filter(|&position| binding.find(position).is_none());
        let absent = listed(absent.map(|position| &self.columns()[position].name));
        if !absent.is_empty()
            && (!panel.covariates.is_empty()
                || self.parts.forecaster.as_ref()?.by_experts.is_some())
        {
            let told =
                format!("Forecast without {absent}. A file of the future rows can give those");
            binding.notices.push(Topic::Columns.notice(told));
        }
        Some(binding)
    }

    /// What it knows of its files. Its names, for one, help to tell a header from a row of text.
    pub(super) fn expected(&self) -> Expected {
        let named = self.columns().iter().filter(|_| self.parts.had_header);
        let mut expected =
            Expected::new(named.map(|column| column.name.as_str()), self.columns().len());
        expected.decimal = self.parts.decimal;
        expected.metadata = self.parts.metadata;
        expected.most_block_rows =
            self.scorers.iter().map(Scorers::most_block_rows).fold(usize::MAX, usize::min);
        expected
    }

    /// Reads a table for this model. Unlike [`Table::from_reader`], it knows which names to expect.
    pub fn read_table(
        &self,
        name: &str,
        bytes: impl Read + Send,
        options: ReadOptions,
    ) -> Result<Table> {
        Table::collect(|| Reader::new(name, bytes, options, Some(&self.expected())))
    }

    /// What `work` makes of each block of `table`, given the number of its first row.
    pub(super) fn each_block<T: Send>(
        table: &Table,
        binding: &Binding,
        work: impl Fn(usize, Bound<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let blocks: Vec<_> = table.numbered_blocks().collect();
        let work = |(first, block)| work(first, Bound { heading: &table.heading, binding, block });
        blocks.into_par_iter().map(work).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn prediction(&self, z: &[f64]) -> Prediction<'_> {
        if self.parts.objective.answer == Answer::Number {
            return Prediction::Number(self.answer(z));
        }
        let mut probabilities = Vec::new();
        self.parts.objective.probabilities(z, &mut probabilities);
        Prediction::Class { label: &self.classes()[self.answer(z) as usize], probabilities }
    }

    /// What `work` makes of each block of `table` and its inputs, and what was odd in those.
    fn for_each_block<T: Send>(
        &self,
        table: &Table,
        work: impl Fn(&RoutedRows, Bound<'_>) -> Result<T> + Sync,
    ) -> Result<(Vec<T>, Vec<Notice>)> {
        let spread = self.spread(table);
        let table = spread.as_ref().unwrap_or(table);
        let binding = self.bind(&table.heading)?;
        let encoders = self.encoders();
        let blocks = Self::each_block(table, &binding, |_, bound| {
            work(&self.encode(&encoders, bound)?, bound)
        })?;
        Ok((blocks, encoders.notices(self)))
    }

    /// Joins the lists that `work` makes of each block of `table` and its inputs.
    fn for_each_row<T: Send>(
        &self,
        table: &Table,
        work: impl Fn(&RoutedRows, Bound<'_>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        Ok(self.for_each_block(table, work)?.0.into_iter().flatten().collect())
    }

    /// For each of [`Model::features`], the place of its column among `names`. An id that they lack is left out.
    pub fn find_features(&self, names: &[String]) -> Result<Vec<usize>> {
        let binding = self.bind(&Heading::in_memory(names))?;
        Ok(self
            .parts
            .feature_positions()
            .into_iter()
            .filter_map(|position| binding.find(position))
            .collect())
    }

    /// [`Model::predict`], in the form that suits large tables.
    pub fn predict_all(&self, table: &Table) -> Result<Predictions> {
        let (blocks, notices) = self.for_each_block(table, |routed, bound| {
            let mut block = Predictions::default();
            let mut probabilities = Vec::new();
            self.each_row(routed, bound, |_, z| {
                self.parts.objective.probabilities(z, &mut probabilities);
                block.probabilities.extend(&probabilities);
                block.answers.push(self.answer(z));
            })?;
            Ok(block)
        })?;
        let mut all = Predictions { notices, ..Predictions::default() };
        for block in blocks {
            all.answers.extend(block.answers);
            all.probabilities.extend(block.probabilities);
        }
        Ok(all)
    }

    /// A prediction for each row. Columns are matched by name, or by position without a header.
    pub fn predict(&self, table: &Table) -> Result<Vec<Prediction<'_>>> {
        self.for_each_row(table, |routed, bound| {
            let mut predictions = Vec::with_capacity(bound.block.rows);
            self.each_row(routed, bound, |_, z| predictions.push(self.prediction(z)))?;
            Ok(predictions)
        })
    }

    /// Each row's scores, before any sigmoid or softmax: one for a number or for two classes, where
    /// it speaks for the second, and otherwise one for each class. A number's is standardised or, under a log link, its logarithm less a constant.
    pub fn raw_scores(&self, table: &Table) -> Result<Vec<f64>> {
        self.for_each_row(table, |routed, bound| {
            let mut scores = Vec::new();
            self.each_row(routed, bound, |_, z| scores.extend(z))?;
            Ok(scores)
        })
    }

    /// For each row, where its number lies with the probability `level`, such as 0.9.
    pub fn intervals(&self, table: &Table, level: f64) -> Result<Vec<Interval>> {
        let bands = self.bands(level)?;
        self.for_each_row(table, |routed, bound| self.intervals_of(&bands, level, routed, bound))
    }

    pub(super) fn intervals_of(
        &self,
        bands: &[Band<'_>],
        level: f64,
        routed: &RoutedRows,
        bound: Bound<'_>,
    ) -> Result<Vec<Interval>> {
        let mut answers = Vec::with_capacity(bound.block.rows);
        self.each_row(routed, bound, |_, z| answers.push(self.answer(z)))?;
        let mut intervals = routed.gathered(|place, inputs| {
            Ok(bands[place].around(&answers, inputs, &self.parts.experts[place].features, bound))
        })?;
        if let Some((forecasts, forecaster)) =
            routed.forecasts.as_ref().zip(self.parts.forecaster.as_deref())
        {
            forecasts.bound(forecaster, &answers, level, &mut intervals)?;
        }
        Ok(intervals)
    }

    /// For each expert.
    pub(super) fn bands(&self, level: f64) -> Result<Vec<Band<'_>>> {
        let band = |place: usize| {
            let problem = match (&self.parts.experts[place].spread, self.parts.objective.answer) {
                // The experts of a short series have few errors, and must not keep its forecasts from their intervals.
                (Some(spread), _) if self.parts.forecaster.is_some() && level < 1.0 => {
                    return spread.band(level.min(spread.highest_level()), self.parts.units);
                }
                (Some(spread), Answer::Number) => return spread.band(level, self.parts.units),
                (None, Answer::Number) => {
                    " needs the errors of validated rows, which this model does not hold. Train it again, with validation"
                }
                _ => " is for a number, and this model predicts classes",
            };
            Err(Error::Settings(message![Setting::Interval, problem]))
        };
        (0..self.parts.experts.len()).map(band).collect()
    }

    /// For each row, how far each column moved its answer from a typical row's.
    ///
    /// ```
    /// use rosenblatt::{Settings, Table, fit};
    ///
    /// let table = Table::read("datasets/iris.csv")?;
    /// let fit = fit(&table, &Settings::default())?;
    /// let why = &fit.model()?.explain(&table)?[0];
    /// assert!(why.typical < 0.1 && why.typical + why.effects.iter().sum::<f64>() > 0.9);
    /// # Ok::<(), rosenblatt::Error>(())
    /// ```
    pub fn explain(&self, table: &Table) -> Result<Vec<Explanation>> {
        let explainers = Explainer::all(self)?;
        self.for_each_row(table, |routed, bound| {
            // A row that has no finite answer is refused by its line.
            self.each_row(routed, bound, |_, _| {})?;
            self.explanations_of(&explainers, routed, bound)
        })
    }

    /// What a series' past adds to the experts' answer counts as the effect of its time.
    pub(super) fn explanations_of(
        &self,
        explainers: &[Explainer<'_>],
        routed: &RoutedRows,
        bound: Bound<'_>,
    ) -> Result<Vec<Explanation>> {
        let mut all =
            routed.gathered(|place, inputs| explainers[place].explain(inputs, bound.block.rows))?;
        let time = self
            .parts
            .forecaster
            .as_ref()
            .and_then(|forecaster| forecaster.panel.positions().next());
        if let Some(time) =
            time.and_then(|time| self.parts.feature_positions().binary_search(&time).ok())
        {
            for (row, Explanation { typical, effects, .. }) in all.iter_mut().enumerate() {
                let explained = *typical + effects.iter().sum::<f64>();
                effects[time] += routed.forecast(row).map_or(0.0, |forecast| forecast - explained);
            }
        }
        Ok(all)
    }
}
