//! The rows of a `fit`, with a role for each column and an answer for each row.

use std::sync::Arc;

use super::amounts;
use super::settings::{Settings, Validation};
use crate::common::{Notice, Result, message};
use crate::data::{
    Binding, Bound, ColumnOptions, Encoder, Feature, Labels, Schema, Table, Weights,
};
use crate::model::{Answer, Objective};
use crate::numeric::{Matrix, Precision};

#[derive(Clone)]
pub(crate) struct Dataset<'a> {
    pub(super) training: BoundTable<'a>,
    /// Its rows are numbered after those of `training`.
    pub(super) validation: Option<BoundTable<'a>>,
    pub(super) schema: Arc<Schema>,
    /// For the rows of both tables.
    pub(super) answers: Matrix,
    pub(super) weights: Weights,
    /// Each row's exposure over the typical one. Empty if they have none.
    pub(super) exposures: Arc<[f64]>,
    /// What each row's scores start from, row by row: the logarithm of its exposure, or what another model gives it. Empty if they start from 0.
    pub(super) offsets: Arc<[f64]>,
    /// What is minimised, unless the settings of a trial name another loss.
    pub(super) objective: Objective,
    /// How many rows of the training table have an answer.
    pub(super) labelled: usize,
    pub(super) notices: Vec<Notice>,
}

#[derive(Clone)]
pub(super) struct BoundTable<'a> {
    pub(super) table: &'a Table,
    binding: Binding,
}

impl<'a> Dataset<'a> {
    pub(super) fn new(table: &'a Table, settings: &'a Settings) -> Result<Self> {
        Self::with_columns(table, settings, &settings.column_options())
    }

    /// With other `options` for its columns than those of `settings`.
    pub(super) fn with_columns(
        table: &'a Table,
        settings: &'a Settings,
        options: &ColumnOptions,
    ) -> Result<Self> {
        let mut notices = table.notices().to_vec();
        let schema = Schema::infer(table, options, &mut notices)?;
        let objective = amounts::objective(settings, &schema)?;
        let mut dataset = Self {
            objective,
            exposures: Arc::default(),
            offsets: Arc::default(),
            training: BoundTable { table, binding: Binding::identity(schema.columns.len()) },
            validation: None,
            answers: schema.answers.clone(),
            weights: schema.weights.clone(),
            labelled: schema.answers.iter().filter(|answer| !answer.is_nan()).count(),
            schema: Arc::new(schema),
            notices,
        };
        if let Validation::Table(other) = &settings.validation {
            dataset.add_validation(other)?;
        }
        amounts::check_targets(objective, &dataset.schema, dataset.labelled_blocks())?;
        dataset.exposures = amounts::exposures(&dataset.schema, dataset.labelled_blocks())?.into();
        dataset.offsets = dataset.exposures.iter().map(|exposure| exposure.ln()).collect();
        Ok(dataset)
    }

    fn add_validation(&mut self, table: &'a Table) -> Result<()> {
        let schema = &self.schema;
        let file = table.heading.place();
        let binding =
            Binding::new(&schema.columns, self.table().heading.has_header, &table.heading)?;
        let Labels { answers, weights, notice: skipped } =
            Labels::of(table, &binding, &schema.columns, &schema.target)?;
        let notices = table.notices().iter().chain(&binding.notices).chain(&skipped);
        let of_file = |notice: &Notice| {
            notice.topic.notice(message![format!("{file}: "), notice.message.clone()])
        };
        self.notices.extend(notices.map(of_file));
        self.weights = self.weights.stacked(self.rows(), &weights, table.rows());
        self.answers = self.answers.stacked(&answers);
        self.validation = Some(BoundTable { table, binding });
        Ok(())
    }

    /// Each table with only those of `rows` that are its own. They are in order.
    pub(super) fn select(&self, rows: &[usize]) -> Vec<Table> {
        let first = self.table().rows();
        let (own, others) = rows.split_at(rows.partition_point(|&row| row < first));
        let others: Vec<usize> = others.iter().map(|row| row - first).collect();
        self.sources().zip([own, &others]).map(|(source, rows)| source.table.select(rows)).collect()
    }

    /// The same dataset of only `rows`, whose `tables` are from [`Dataset::select`].
    pub(super) fn part<'b>(&self, rows: &[usize], tables: &'b [Table]) -> Dataset<'b> {
        let source =
            |whole: &BoundTable<'_>, table| BoundTable { table, binding: whole.binding.clone() };
        Dataset {
            training: source(&self.training, &tables[0]),
            validation: self.validation.as_ref().map(|whole| source(whole, &tables[1])),
            schema: self.schema.clone(),
            answers: Matrix::from_fn(rows.len(), 1, |row, _| self.answers.at(rows[row])),
            weights: self.weights.select(rows),
            exposures: rows.iter().filter_map(|&row| self.exposures.get(row).copied()).collect(),
            offsets: rows.iter().flat_map(|&row| self.offsets_of(row)).copied().collect(),
            objective: self.objective,
            labelled: tables[0].rows(),
            notices: Vec::new(),
        }
    }

    /// The same rows, with other uses of their columns.
    pub(super) fn with_schema(&self, schema: Schema) -> Self {
        Self { schema: Arc::new(schema), ..self.clone() }
    }

    /// Only the training table.
    pub(super) fn without_validation(&self) -> Self {
        Self {
            validation: None,
            answers: self.schema.answers.clone(),
            weights: self.schema.weights.clone(),
            ..self.clone()
        }
    }

    /// The inputs that `features` make of `rows`, which are in order.
    pub(super) fn encode(&self, rows: &[usize], features: &[Feature]) -> Result<Matrix> {
        let tables = self.select(rows);
        let part = self.part(rows, &tables);
        let blocks: Vec<Bound<'_>> = part.blocks().map(|(_, bound)| bound).collect();
        Encoder::new(features).blocks(&blocks, Precision::F64)
    }

    /// One for each score, or none.
    #[inline]
    pub(super) fn offsets_of(&self, row: usize) -> &[f64] {
        let outputs = self.objective.answer.outputs();
        self.offsets.get(row * outputs..(row + 1) * outputs).unwrap_or_default()
    }

    #[inline]
    pub(super) fn exposure(&self, row: usize) -> f64 {
        self.exposures.get(row).copied().unwrap_or(1.0)
    }

    /// The training table.
    pub(super) fn table(&self) -> &'a Table {
        self.training.table
    }

    /// Of both tables.
    pub(super) fn rows(&self) -> usize {
        self.answers.shape().rows
    }

    pub(super) fn answer(&self) -> Answer {
        Answer::of(self.schema.target.classes.len())
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &BoundTable<'a>> {
        [&self.training].into_iter().chain(&self.validation)
    }

    /// The blocks of both tables, each with its rows' answers.
    fn labelled_blocks(&self) -> impl Iterator<Item = (Bound<'_>, Vec<f64>)> {
        self.blocks().map(|(first, bound)| {
            (bound, Vec::from_fn(bound.block.rows, |row| self.answers.at(first + row)))
        })
    }

    /// The blocks of both tables, each with the number of its first row.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (usize, Bound<'_>)> {
        let all = self.sources().flat_map(|BoundTable { table, binding }| {
            table.blocks.iter().map(move |block| Bound { heading: &table.heading, binding, block })
        });
        all.scan(0, |next, bound| Some((std::mem::replace(next, *next + bound.block.rows), bound)))
    }
}
