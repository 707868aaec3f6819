//! Chooses the rolling origins, and the forecasts that are scored from them.

use crate::data::{Panel, Query, SeriesPeriod};
use crate::numeric::odd_stride;
use crate::train::settings::{Settings, Validation};

/// How many times the model is trained, each time up to a later origin.
const FOLDS: usize = 3;

/// The horizons that are scored, of many series and of few. A few series leave more to luck.
const HORIZONS: (usize, usize) = (3, 8);
const MANY_SERIES: usize = 10;

/// Bounds on the origins, and the forecasts that are enough. Past the most, only some series are scored.
const ORIGINS: (usize, usize) = (3, 24);
const ENOUGH_FORECASTS: usize = 30_000;
const MOST_FORECASTS: usize = 400_000;

/// The forecasts of one model, which is trained on the periods up to its first origin.
pub(super) struct OriginFold {
    pub(super) last_trained: i64,
    pub(super) queries: Vec<Query>,
}

pub(super) struct Origins {
    pub(super) count: usize,
    /// The earliest first.
    pub(super) folds: Vec<OriginFold>,
}

impl Origins {
    /// They cover some horizons or a fifth of the periods, and the last is one horizon before the end.
    pub(super) fn new(panel: &Panel, settings: &Settings) -> Self {
        let Panel { horizon, series, .. } = panel;
        let end = panel.end();
        let periods = (end - panel.start() + 1) as usize;
        let horizons = if series.len() < MANY_SERIES { HORIZONS.1 } else { HORIZONS.0 };
        let scored = (horizons * horizon).max(periods / 5).min(periods / 2).max(*horizon);
        let folds = if let Validation::Folds(count) = settings.validation { count } else { FOLDS };
        let room = scored - horizon;
        let count = (ENOUGH_FORECASTS / (series.len() * horizon))
            .clamp(ORIGINS.0, ORIGINS.1)
            .max(folds)
            .min(room + 1);
        let origins = Vec::from_fn(count, |number| {
            end - *horizon as i64 - (room * (count - 1 - number) / (count - 1).max(1)) as i64
        });

        let stride = odd_stride((count * horizon * series.len()).div_ceil(MOST_FORECASTS));
        let from = |origin: i64| {
            let begun = series
                .iter()
                .enumerate()
                .step_by(stride)
                .filter(move |(_, own)| own.start <= origin);
            begun.flat_map(move |(series, own)| {
                let known = (origin + 1..=origin + *horizon as i64)
                    .filter(|&period| own.at(period).is_some());
                known.map(move |period| Query { slot: SeriesPeriod { series, period }, origin })
            })
        };
        let fold = |fold: usize| {
            let own = &origins[fold * count / folds..(fold + 1) * count / folds];
            Some(OriginFold {
                last_trained: *own.first()?,
                queries: own.iter().copied().flat_map(from).collect(),
            })
        };
        Self {
            count,
            folds: (0..folds).filter_map(fold).filter(|fold| !fold.queries.is_empty()).collect(),
        }
    }

    pub(super) fn queries(&self) -> impl Iterator<Item = Query> + Clone {
        self.folds.iter().flat_map(|fold| &fold.queries).copied()
    }

    /// The period after which values are scored.
    pub(super) fn first(&self) -> i64 {
        self.folds[0].last_trained
    }
}
