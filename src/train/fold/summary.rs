//! What outlives a fold's matrix.

use std::sync::Arc;

use super::rows::Fold;
use super::sample::Sample;
use super::sides::Sides;
use super::targets::Targets;
use crate::common::{Notice, Result};
use crate::data::{Feature, Use};

pub(crate) struct FoldSummary {
    pub(crate) features: Arc<[Feature]>,

    pub(crate) number: Option<usize>,
    pub(crate) targets: Targets,
    /// The loss of guessing.
    pub(crate) baselines: Sides<f64>,
    /// For pictures, and for the typical row.
    pub(crate) sample: Sample,
    pub(crate) notices: Vec<Notice>,
}

impl FoldSummary {
    /// Its learning curves are of the `evaluated` rows, or of all if those are none.
    pub(crate) fn of(fold: &Fold<'_>, evaluated: &[usize]) -> Result<Arc<Self>> {
        let Fold { dataset, targets, config, .. } = fold;
        let guess = targets.guess(dataset, fold.rows(Use::Training), config.objective);
        let baselines = Sides::USES.map(|side| {
            let sample = evaluated.iter().copied().filter(|&row| fold.use_of(row) == side);
            let rows = sample.chain(fold.rows(side).take_while(|_| evaluated.is_empty()));
            targets.baseline(&guess, dataset, rows, config.objective)
        });
        let mut sample =
            Sample::of(fold, (500_000 / fold.dataset.schema.row_size()).clamp(50, 1000))?;
        if let Some(scales) = &fold.scales {
            sample.x = sample
                .x
                .with_scaled_columns(&Vec::from_iter(scales.iter().map(|scale| scale.recip())));
        }
        Ok(Arc::new(Self {
            features: fold.features.clone(),

            number: fold.number,
            targets: targets.clone(),
            baselines,
            notices: fold.notices(),
            sample,
        }))
    }
}
