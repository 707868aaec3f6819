//! Holds a finished model against the score that is reported for it, through the code that predicts.

use crate::common::Result;
use crate::numeric::{Moments, odd_stride};
use crate::score::Tally;
use crate::train::dataset::Dataset;
use crate::trained::Model;

/// The cells that are predicted, and bounds on the rows that those make.
const CELLS: usize = 1 << 15;
const ROWS: (usize, usize) = (100, 400);
/// A model may lose this share of the reported loss, this much more, and these standard errors.
const SHARE: f64 = 0.1;
const MARGIN: f64 = 0.005;
const ERRORS: f64 = 3.0;

/// Whether `model` does about as well as `reported` says, on some of its rows that are wanted. A refit
/// has trained on them, and so should do better.
pub(crate) fn lives_up_to(
    model: &Model,
    reported: &Tally,
    dataset: &Dataset<'_>,
    is_wanted: impl Fn(usize) -> bool,
) -> Result<bool> {
    let wanted = (CELLS / dataset.schema.columns.len()).clamp(ROWS.0, ROWS.1);
    // The scored rows may all have one value, which the training table never does.
    let unit = model.parts.objective.loss_unit(dataset.schema.answers.iter());
    let all = reported.rows.iter().map(|&row| row as usize).zip(reported.losses(unit));
    let all = all.filter(|&(row, _)| is_wanted(row));
    let mut sample = Vec::from_iter(all.clone().step_by(odd_stride(all.count() / wanted)));
    sample.sort_by_key(|&(row, _)| row);
    let tables = dataset.select(&Vec::from_iter(sample.iter().map(|&(row, _)| row)));
    // Rows are scored from one table: the last.
    let (found, _) = model.outcomes(&tables[tables.len() - 1])?;
    let [mut claimed, mut excess] = [Moments::default(); 2];
    for (&(row, reported), found) in sample.iter().zip(found.losses(unit)) {
        claimed.add(reported, dataset.weights.of(row));
        excess.add(found - reported, dataset.weights.of(row));
    }
    // A loss too large to compare is the verdict's to tell.
    let allowed = SHARE * claimed.mean() + MARGIN + ERRORS * excess.standard_error();
    Ok(!allowed.is_finite() || excess.mean() <= allowed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Layer;
    use crate::train::{ModelChoice, Settings, fit};
    use crate::trained::Parts;

    #[test]
    fn a_model_of_zeros_does_not_live_up_to_a_good_score() {
        let table = crate::Table::read("datasets/iris.csv").unwrap();
        for target in ["species", "petal_width"] {
            let settings = Settings { model: ModelChoice::Linear, ..Settings::target(target) };
            let fit = fit(&table, &settings).unwrap();
            let dataset = Dataset::new(&table, &settings).unwrap();
            let holds = |model: &Model| {
                lives_up_to(model, &fit.trials[0].tally, &dataset, |_| true).unwrap()
            };
            let mut parts = Parts::clone(&fit.model().unwrap().parts);
            assert!(holds(&Model::new(parts.clone()).unwrap()));
            let Layer { weights, .. } = &mut parts.experts[0].paths[0].members[0].layers[0];
            *weights = crate::Matrix::zeros(weights.shape().rows, weights.shape().columns);
            assert!(!holds(&Model::new(parts).unwrap()), "{target}");
        }
    }
}
