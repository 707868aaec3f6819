//! The rows of a `fit`, with a role for each column and an answer for each row.

use std::sync::Arc;

use super::settings::{Settings, Validation};
use crate::common::{Notice, Result, message};
use crate::data::{Binding, Bound, Encoder, Feature, Labels, Schema, Table, Weights};
use crate::model::Answer;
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
        let mut notices = table.notices().to_vec();
        let schema = Schema::infer(table, &settings.columns, &mut notices)?;
        let mut dataset = Self {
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

    /// The blocks of both tables, each with the number of its first row.
    pub(super) fn blocks(&self) -> impl Iterator<Item = (usize, Bound<'_>)> {
        let all = self.sources().flat_map(|BoundTable { table, binding }| {
            table.blocks.iter().map(move |block| Bound { heading: &table.heading, binding, block })
        });
        all.scan(0, |next, bound| Some((std::mem::replace(next, *next + bound.block.rows), bound)))
    }
}
