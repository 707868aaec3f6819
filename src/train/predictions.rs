//! The out-of-fold predictions.

use std::io::{BufWriter, Result, Write};

use crate::score::{Outcome, Tally};
use crate::trained::{Predictions, cells};

/// What was predicted for each validated row, by a model that had not seen it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HeldOut {
    /// Their places in their table, from 0 and in order.
    pub rows: Vec<usize>,
    /// For a forecast, how many periods ahead each was forecast. A row then comes once for each origin.
    pub steps: Vec<usize>,
    /// Their true answers, in the form of the predicted ones.
    pub targets: Vec<f64>,
    /// With over 20 classes, they have no probabilities.
    pub predictions: Predictions,
}

impl HeldOut {
    /// The rows of `tally`. The dataset's row `first` is the first of their table.
    pub(super) fn new(tally: &Tally, first: usize) -> Self {
        let mut outcomes: Vec<Outcome<'_>> = tally.outcomes().collect();
        outcomes.sort_by_key(|outcome| outcome.row);
        let mut all = Self::default();

        let mut probabilities = Vec::new();
        for outcome @ Outcome { row, actual, predicted, .. } in outcomes {
            all.rows.push(row - first);
            all.targets.push(actual);
            all.predictions.answers.push(predicted);
            tally.probabilities(outcome, &mut probabilities);
            all.predictions.probabilities.extend(&probabilities);
        }
        all
    }

    /// As CSV, with a line for each row.
    pub(super) fn write(&self, classes: &[String], writer: impl Write) -> Result<()> {
        let Predictions { answers, probabilities, .. } = &self.predictions;
        let mut writer = BufWriter::new(writer);
        let mut line = "row,target,prediction".to_owned();
        for label in classes.iter().filter(|_| !probabilities.is_empty()) {
            line = line + "," + &cells::text(&format!("p_{label}"), true);
        }
        line.extend((!self.steps.is_empty()).then_some(",step"));
        writeln!(writer, "{line}")?;
        let mut steps = self.steps.iter();
        let labels: Vec<_> = classes.iter().map(|label| cells::text(label, true)).collect();
        let mut probabilities = probabilities.chunks(classes.len().max(1));
        for ((row, &actual), &predicted) in self.rows.iter().zip(&self.targets).zip(answers) {
            line.clear();
            for answer in [actual, predicted] {
                line.push(',');
                match labels.get(answer as usize) {
                    Some(label) => line += label,
                    None => cells::push_number(&mut line, answer),
                }
            }
            cells::push_probabilities(&mut line, probabilities.next().unwrap_or_default());
            line.extend(steps.next().map(|step| format!(",{step}")));
            writeln!(writer, "{}{line}", row + 1)?;
        }
        writer.flush()
    }
}
