//! Tries whether columns of short phrases, such as job titles, say more as text than as categories.

use crate::common::{Result, Setting, Topic, listed};
use crate::data::{Folds, Share, phrase_columns};
use crate::train::dataset::Dataset;
use crate::train::plan::Partition;
use crate::train::select::{ScoredRows, quick_trial};
use crate::train::settings::Settings;

/// The share of the loss that their words must save. A model with text is larger, and cannot be exported.
const LEAST_GAIN: f64 = 0.02;

/// The same table with its phrases read as text, if that is clearly better than `dataset`.
pub(crate) fn with_phrases_as_text<'a>(
    dataset: &Dataset<'a>,
    settings: &'a Settings,
) -> Result<Option<Dataset<'a>>> {
    if settings.hand_set().next().is_some() {
        return Ok(None);
    }
    let table = dataset.table();
    let mut options = settings.column_options();
    let names = phrase_columns(table, &dataset.schema, &options);
    if names.is_empty() {
        return Ok(None);
    }
    let folds =
        Folds::stratified(table, &dataset.schema, Share::Folds(3), settings.seed, &mut Vec::new());
    if folds.count == 0 {
        return Ok(None);
    }
    options.text.extend(names.iter().cloned());
    let mut as_text = Dataset::with_columns(table, settings, &options)?;
    if let Some(groups) = dataset
        .schema
        .structure
        .groups
        .as_deref()
        .filter(|_| as_text.schema.structure.groups.is_none())
    {
        as_text = as_text.with_schema(as_text.schema.grouped_by(groups.clone()));
    }

    let partition = Partition::plain(folds);
    let trial = |dataset: &Dataset<'_>| {
        quick_trial(
            &settings.for_a_quick_trial(),
            &dataset.without_validation(),
            &partition,
            ScoredRows::All,
        )
    };
    let (without, with) = rayon::join(|| trial(dataset), || trial(&as_text));
    let gain = with?.tally.gain_over(&without?.tally);

    if !gain.is_some_and(|gain| gain.low > 0.0 && gain.value >= LEAST_GAIN) {
        return Ok(None);
    }
    let took =
        format!("Took {} as text, since words told more than whole values did", listed(&names));
    as_text.notices.push(Topic::Columns.guess(took, Setting::Categorical));
    Ok(Some(as_text))
}
