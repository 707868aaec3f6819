//! The out-of-fold predictions, as CSV.

use std::io::{BufWriter, Result, Write};

use crate::model::Objective;
use crate::score::{Outcome, Tally};
use crate::trained::cells;

/// A line for each row of `tally`, in order. The study's row `first` is the first of its file.
pub(super) fn write(
    tally: &Tally,
    first: usize,
    objective: Objective,
    classes: &[String],
    writer: impl Write,
) -> Result<()> {
    let mut outcomes: Vec<Outcome<'_>> = tally.outcomes().collect();
    outcomes.sort_by_key(|outcome| outcome.row);
    let has_scores = outcomes.first().is_some_and(|outcome| !outcome.scores.is_empty());
    let has_probabilities = has_scores && objective.has_probabilities();
    let (mut writer, mut line) = (BufWriter::new(writer), "row,target,prediction".to_owned());
    for label in classes.iter().filter(|_| has_probabilities) {
        line = line + "," + &cells::text(&format!("p_{label}"), true);
    }
    writeln!(writer, "{line}")?;

    let labels: Vec<_> = classes.iter().map(|label| cells::text(label, true)).collect();
    let mut probabilities = Vec::new();
    for Outcome { row, actual, predicted, scores } in outcomes {
        line.clear();
        for answer in [actual, predicted] {
            line.push(',');
            match labels.get(answer as usize) {
                Some(label) => line += label,
                None => cells::push_number(&mut line, answer),
            }
        }
        if has_probabilities {
            let scores: Vec<f64> = scores.iter().map(|&score| score.into()).collect();
            objective.probabilities(&scores, &mut probabilities);
            cells::push_probabilities(&mut line, &probabilities);
        }
        writeln!(writer, "{}{line}", row - first + 1)?;
    }
    writer.flush()
}
