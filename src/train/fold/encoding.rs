//! How a fold's rows become inputs.

use std::sync::Arc;

use super::targets::Targets;
use super::windows::{RowWindows, Window};
use crate::common::Result;
use crate::data::{Encoder, Feature, Use, learn_features};
use crate::train::context::FitContext;
use crate::train::plan::{GridSearch, check_model};

/// Features, how the target is scaled, and all rows as the features encode them if those are one window.
#[derive(Clone)]
pub(crate) struct Encoding {
    pub(super) features: Arc<[Feature]>,
    pub(super) encoder: Arc<Encoder>,
    pub(super) whole: Option<Window>,
    pub(super) windows: usize,
    pub(super) targets: Targets,
}

impl Encoding {
    /// From the training rows of the fold with this `number`.
    pub(crate) fn new(
        context: &FitContext<'_>,
        search: &GridSearch,
        number: Option<usize>,
    ) -> Result<Self> {
        let GridSearch { config, windows, .. } = search;
        let dataset = context.dataset;
        let folds = &context.plan.partition.folds;
        let table = dataset.table();
        let is_training = |row: usize| folds.use_of(row, number) == Use::Training;

        let features = learn_features(table, &dataset.schema, config.scaling, &is_training);
        let encoder = Encoder::new(&Vec::from_iter(features.iter().map(Feature::in_training)));
        if encoder.width == 0 {
            let problem = "no word or index is in enough training rows to learn from";
            return Err(table.heading.place().error(problem));
        }
        check_model(config, encoder.width, search.rows_in_all(folds))?;
        encoder.check_size(&table.heading, dataset.rows())?;
        let whole = (*windows == 1)
            .then(|| RowWindows { dataset, count: 1 }.encode(0, &encoder, config.precision));
        Ok(Self {
            features: features.into(),
            whole: whole.transpose()?,
            encoder: encoder.into(),
            windows: *windows,
            targets: Targets::new(dataset, folds.rows(number, Use::Training), config),
        })
    }
}
