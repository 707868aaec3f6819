//! A model's scores on a table that has its target.

use serde::Serialize;

use super::model::Model;
use crate::common::{Notice, Result};
use crate::data::{Labels, Table};
use crate::score::{Scores, Tally};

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

impl Model {
    /// Scores the model on a table that has its target.
    pub fn evaluate(&self, table: &Table) -> Result<Evaluation> {
        let (tally, notices) = self.outcomes(table)?;
        Ok(Evaluation { scores: tally.scores(self.classes()), notices })
    }

    /// Those of the rows of `table` that have a label, and what was odd in it.
    pub(crate) fn outcomes(&self, table: &Table) -> Result<(Tally, Vec<Notice>)> {
        let empty = || Tally::new(self.parts.objective, self.parts.decision.clone());
        let spread = self.spread(table);
        let table = spread.as_ref().unwrap_or(table);
        let binding = self.bind(&table.heading)?;
        let encoders = self.encoders();
        let Labels { answers, weights, notice: skipped } =
            Labels::of(table, &binding, self.columns(), &self.parts.target)?;
        let mut blocks = Self::each_block(table, &binding, |first, bound| {
            let mut tally = empty();
            self.each_row(&self.encode(&encoders, bound)?, bound, |row, z| {
                let answer = answers.at(first + row);
                if !answer.is_nan() {
                    tally.add(z, self.parts.units, answer, weights.get(first + row));
                }
            })?;
            Ok(tally)
        })?;
        let mut tally = empty();
        blocks.iter_mut().for_each(|block| tally.take(block));
        let notices = [
            table.notices().to_vec(),
            binding.notices,
            Vec::from_iter(skipped),
            encoders.notices(self),
        ];
        Ok((tally, notices.concat()))
    }
}
