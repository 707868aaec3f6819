//! All that is trained on each fold with one recipe, and how it shares memory.

use super::super::settings::Settings;
use super::super::study::Study;
use super::recipe::{Candidate, Recipe};

/// Settings that train side by side in one weight matrix.
const LANES: usize = 16;

/// Windows for a table that is too large to keep beside its whole encoding.
pub(in crate::train) const WINDOWS: usize = 8;

/// No batch spans two windows, which matters little with this many in an epoch.
const FEWEST_BATCHES: usize = 64 * WINDOWS;

/// With fewer blocks than this, a window of a sorted table would not resemble the whole.
const FEWEST_BLOCKS: usize = 128 * WINDOWS;

/// For a row's answer, target, fold and place in the shuffled order.
const BYTES_PER_ROW: usize = 16;

/// How far all else may outweigh the encoded matrix before windows are worth their time.
const SPARE_BYTES: usize = 32 << 20;

pub(in crate::train) struct Course {
    pub(in crate::train) recipe: Recipe,
    pub(in crate::train) candidates: Vec<Candidate>,
    /// How many candidates may share a weight matrix, a column each.
    pub(in crate::train) lanes: usize,
    /// How many parts the rows are encoded in. With more than one, each is encoded anew for
    /// every visit, which trades time for memory.
    pub(in crate::train) windows: usize,
}

impl Course {
    pub(super) fn new(settings: &Settings, recipe: Recipe, study: &Study<'_>) -> Self {
        let candidates = Candidate::all(settings);
        let is_one_column = recipe.outputs() == 1 && recipe.architecture.is_single_layer();
        let shares_steps = recipe.descent().is_some_and(|descent| !descent.records_steps);
        let lanes = if is_one_column && shares_steps { LANES } else { 1 };
        let visits_rows_freely = recipe.descent().is_none_or(|descent| {
            descent.shuffles && descent.batch <= study.labelled / FEWEST_BATCHES
        });
        // A device gets its data once, and runs side by side share one matrix.
        let is_alone = !settings.backend.is_device() && candidates.len() <= lanes;
        let needs_windows =
            visits_rows_freely && is_alone && outweighs_its_encoding(study, &recipe);
        Self { recipe, candidates, lanes, windows: if needs_windows { WINDOWS } else { 1 } }
    }

    /// How many times an epoch goes through a fold's rows, for all candidates together.
    pub(super) fn passes(&self) -> usize {
        self.candidates.len().div_ceil(self.lanes)
    }
}

/// Whether a whole encoded matrix would bring memory past twice its own size.
fn outweighs_its_encoding(study: &Study<'_>, recipe: &Recipe) -> bool {
    let tables: usize = study.sources().map(|source| source.table.bytes()).sum();
    let matrix = study.rows() * study.schema.estimated_width() * recipe.precision.size();
    study.table().blocks.len() >= FEWEST_BLOCKS
        && tables + study.rows() * BYTES_PER_ROW > matrix + SPARE_BYTES
}
