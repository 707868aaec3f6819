//! Tries which uses of the time help: its trend on later rows, and flags for its periods on others.

use crate::common::Result;
use crate::data::{Role, Timeline, Treatment, period_edges};
use crate::train::dataset::Dataset;
use crate::train::plan::Partition;
use crate::train::select::{ScoredRows, Trial, quick_trial};
use crate::train::settings::Settings;

/// For later rows: a trend that goes on, one that stops at the last day, or none, by how they do on those of `partition`.
pub(super) fn for_later_rows(
    settings: &Settings,
    dataset: &Dataset<'_>,
    partition: &Partition,
    timeline: &Timeline,
) -> Result<Treatment> {
    let position = timeline.parts[0];
    if !matches!(dataset.schema.columns[position].role, Role::Numeric | Role::Date)
        || partition.folds.count == 0
    {
        return Ok(Treatment::Plain);
    }
    let trial = |treatment| {
        tried(settings, dataset, partition, position, treatment).map(|trial| trial.tally)
    };
    let without = trial(Treatment::WithoutTrend)?;
    let held = trial(Treatment::HeldTrend)?;
    let carried = trial(Treatment::Plain)?;
    let is_clear = carried.gain_over(&without).is_some_and(|gain| gain.low > 0.0);
    Ok(match () {
        _ if is_clear && carried.gain_over(&held).is_some_and(|gain| gain.value >= 0.0) => {
            Treatment::Plain
        }
        // A level that is held does little harm, so one standard error is enough for it.
        _ if held.gain_over(&without).is_some_and(|gain| gain.value + gain.low > 0.0) => {
            Treatment::HeldTrend
        }
        _ => Treatment::WithoutTrend,
    })
}

/// For other rows of the same period: flags for the days or the months, if either clearly help.
pub(super) fn for_the_same_period(
    settings: &Settings,
    dataset: &Dataset<'_>,
    partition: &Partition,
    timeline: &Timeline,
) -> Result<Treatment> {
    let position = timeline.parts[0];
    let mut best = Treatment::Plain;
    let cuts = if dataset.schema.columns[position].role == Role::Date {
        period_edges(timeline)
    } else {
        Vec::new()
    };
    let mut lead = None;
    // From the coarser, which a finer one must then clearly beat.
    for edges in cuts.into_iter().rev() {
        let leader = lead
            .map_or_else(|| tried(settings, dataset, partition, position, Treatment::Plain), Ok)?;
        let trial =
            tried(settings, dataset, partition, position, Treatment::Periods(edges.clone()))?;
        let is_better = trial.tally.gain_over(&leader.tally).is_some_and(|gain| gain.low > 0.0);
        if is_better {
            best = Treatment::Periods(edges);
        }
        lead = Some(if is_better { trial } else { leader });
    }
    Ok(best)
}

fn tried(
    settings: &Settings,
    dataset: &Dataset<'_>,
    partition: &Partition,
    position: usize,
    treatment: Treatment,
) -> Result<Trial> {
    let treated = dataset.with_schema(dataset.schema.treating(position, treatment));
    quick_trial(&settings.for_a_quick_trial(), &treated, partition, ScoredRows::All)
}
