//! Trains the experts of a model of series, on the table's own columns. They answer a series that is
//! new, and all series where past values add nothing.

use crate::common::Result;
use crate::data::{FoundPanel, Pick};
use crate::numeric::Random;
use crate::train::dataset::Dataset;
use crate::train::outcome::Fit;
use crate::train::seconds::{Phase, Stopwatch};
use crate::train::settings::{ModelChoice, Settings, Validation};
use crate::train::steps::{fit_dataset, with_any_groups};

/// A larger table's experts learn from a sample.
const MOST_ROWS: usize = 100_000;

/// Their fit, and for each row of the table what they predicted of it from the periods up to `first_origin`, or else NaN.
pub(super) fn fit_columns(
    found: &FoundPanel,
    first_origin: i64,
    whole: &Dataset<'_>,
    asked: &Settings,
    stopwatch: &Stopwatch,
    progress: &(dyn Fn(f64) + Sync),
) -> Result<(Fit, Vec<f64>)> {
    let FoundPanel { panel, placement, .. } = found;
    let schema = &whole.schema;
    let later = placement.0.iter().filter(|(slot, _)| slot.period > first_origin).count();
    // A date, a series and a flag or two leave networks little to learn that past values do not tell.
    let mut others =
        schema.features().filter(|&(position, ..)| !panel.positions().any(|own| own == position));
    let has_more_to_learn = others.any(|(_, _, facts)| facts.distinct > 2)
        && !panel.covariates.is_empty()
        || schema.has_text();
    let mut settings = Settings {
        columns: asked.column_options(),
        validation: Validation::Fraction((later as f64 / whole.labelled as f64).min(0.8)),
        model: if has_more_to_learn && asked.model != ModelChoice::Linear {
            ModelChoice::Auto
        } else {
            ModelChoice::Linear
        },
        backend: asked.backend.clone(),
        precision: asked.precision,
        ..asked.for_a_quick_trial()
    };
    settings.columns.time =
        Pick::Column(schema.columns[panel.clock.columns()[0].position].name.clone());
    settings.columns.task = Some(schema.target.task());

    let mut random = Random::stream(asked.seed, 1);
    let share = MOST_ROWS as f64 / whole.rows() as f64;
    let sample = (share < 1.0).then(|| {
        whole
            .table()
            .select(&Vec::from_iter((0..whole.rows()).filter(|_| random.uniform(0.0, 1.0) < share)))
    });
    let dataset = stopwatch.stage_of(Phase::Prepare, || {
        let dataset = match &sample {
            None if schema.structure.timeline.is_some() => whole.clone(),
            sample => Dataset {
                notices: whole.notices.clone(),
                ..Dataset::new(sample.as_ref().unwrap_or(whole.table()), &settings)?
            },
        };
        with_any_groups(dataset, &settings)
    })?;
    let fit = fit_dataset(&settings, &dataset, stopwatch, progress)?;

    let mut predicted = vec![f64::NAN; whole.rows()];
    if let Some(held) = fit.held_out().filter(|_| sample.is_none() && fit.time.is_some()) {
        held.rows
            .into_iter()
            .zip(held.predictions.answers)
            .for_each(|(row, answer)| predicted[row] = answer);
    }
    Ok((fit, predicted))
}
