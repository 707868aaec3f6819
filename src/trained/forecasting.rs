//! Makes forecasts: for any queries, and for the rows of a block.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::forecaster::{ForecastRule, Forecaster, LagModel, StepErrors};
use super::intervals::Interval;
use super::parts::Parts;
use super::scorer::Scorer;
use crate::backend::Backend;
use crate::common::{Notice, Place, Result, Setting, Topic, counted, message, quoted};
use crate::data::{
    Binding, Bound, Encoder, LagRows, Lags, Panel, Query, SeriesNumbers, SeriesPeriod, SeriesScale,
};
use crate::numeric::Precision;

/// Queries whose inputs are held at a time.
const QUERIES_AT_ONCE: usize = 1 << 15;

impl LagModel {
    /// What it adds to the first guess of each of `rows`.
    fn corrections(&self, rows: &LagRows, backend: &Backend) -> Result<Vec<f64>> {
        let Self { expert, units } = self;
        if expert.features.iter().any(|feature| feature.position >= rows.names.len()) {
            return Err(Place::file("the model").error("its forecasts do not fit its series"));
        }
        let table = rows.table([])?;
        let binding = &Binding::identity(rows.names.len());
        let blocks = Vec::from_iter(table.blocks.iter().map(|block| Bound {
            heading: &table.heading,
            binding,
            block,
        }));
        let inputs = Encoder::new(&expert.features).blocks(&blocks, Precision::F64)?;
        let scores = Scorer::new(&expert.paths, backend).of_rows(&expert.paths, &inputs)?;
        Ok(scores.into_iter().map(|score| units.affine.undo(score)).collect())
    }
}

impl ForecastRule {
    /// For each of `queries`. `given` has each one's covariates in turn, if this rule takes any.
    pub(crate) fn forecasts(
        &self,
        panel: &Panel,
        lags: &Lags,
        queries: &[Query],
        given: &[f64],
        backend: &Backend,
    ) -> Result<Vec<f64>> {
        let Self { model, naive } = self;
        let count = given.len() / queries.len().max(1);
        let mut all = Vec::with_capacity(queries.len());
        for queries in queries.chunks(QUERIES_AT_ONCE) {
            let rows =
                lags.rows(panel, queries, &given[all.len() * count..][..queries.len() * count]);
            let corrections = model.as_ref().map_or_else(
                || Ok(vec![0.0; queries.len()]),
                |model| model.corrections(&rows, backend),
            )?;
            let scaled =
                rows.guesses.iter().zip(corrections).map(|(guess, correction)| guess + correction);
            all.extend(queries.iter().zip(scaled).map(|(&Query { slot, origin }, scaled)| {
                naive.mixed(
                    panel.scale(slot.series).undo(scaled),
                    panel.naive(slot, origin, naive.season),
                )
            }));
        }
        Ok(all)
    }
}

/// The forecasts of a block's rows.
pub(super) struct BlockForecasts {
    source: ForecastSource,
    /// `None` for a row that is left to the experts, such as one of a new series.
    pub(super) rows: Vec<Option<RowForecast>>,
}

#[derive(Clone, Copy)]
pub(super) struct RowForecast {
    /// `None` if the experts answer, and only the interval is a forecast's.
    pub(super) value: Option<f64>,
    scale: SeriesScale,
    reach: f64,
}

/// Which of a [`Forecaster`]'s ways answers a file.
#[derive(Clone, Copy, PartialEq)]
enum ForecastSource {
    Plain,
    Informed,
    Experts,
}

impl ForecastSource {
    /// Its errors, and its rule unless the experts answer.
    fn of(self, forecaster: &Forecaster) -> (&StepErrors, Option<&ForecastRule>) {
        match (self, &forecaster.by_experts, &forecaster.informed) {
            (Self::Experts, Some(errors), _) => (errors, None),
            (Self::Informed, _, Some(method)) => (&method.errors, Some(&method.rule)),
            _ => (&forecaster.plain.errors, Some(&forecaster.plain.rule)),
        }
    }
}

impl BlockForecasts {
    /// Replaces the `intervals` of its rows, which have these `answers`.
    pub(super) fn bound(
        &self,
        forecaster: &Forecaster,
        answers: &[f64],
        level: f64,
        intervals: &mut [Interval],
    ) -> Result<()> {
        let (errors, _) = self.source.of(forecaster);
        for ((forecast, &answer), interval) in self.rows.iter().zip(answers).zip(intervals) {
            if let &Some(RowForecast { scale, reach, .. }) = forecast {
                *interval = errors.around(answer, scale, reach, level)?;
            }
        }
        Ok(())
    }
}

/// A model's forecaster, ready for the blocks of one file. It counts the rows that are worth a notice.
pub(super) struct Forecasting {
    lags: Lags,
    numbers: SeriesNumbers,
    /// The last period of any series.
    end: i64,
    pub(super) counts: ForecastCounts,
}

#[derive(Default)]
pub(super) struct ForecastCounts {
    undated: AtomicUsize,
    of_new_series: AtomicUsize,
    of_stopped_series: AtomicUsize,
    past_the_horizon: AtomicUsize,
    within_the_past: AtomicUsize,
}

impl Forecasting {
    pub(super) fn new(Forecaster { panel, .. }: &Forecaster) -> Self {
        Self {
            lags: Lags::new(panel),
            numbers: SeriesNumbers::of(&panel.series),
            end: panel.end(),
            counts: ForecastCounts::default(),
        }
    }

    pub(super) fn of_block(
        &self,
        parts: &Parts,
        forecaster: &Forecaster,
        bound: Bound<'_>,
        backend: &Backend,
    ) -> Result<BlockForecasts> {
        let panel = &forecaster.panel;
        let is_bound = |position: usize| bound.binding.find(position).is_some();
        if let Some(absent) = panel.clock.columns().iter().find(|column| !is_bound(column.position))
        {
            let name = quoted(&parts.columns[absent.position].name);
            return Err(bound
                .heading
                .place()
                .error(format!("a forecast needs {name}, which it lacks")));
        }
        let source = match () {
            _ if forecaster.by_experts.is_some() && parts.other_positions().all(is_bound) => {
                ForecastSource::Experts
            }
            _ if panel.covariates.iter().any(|covariate| is_bound(covariate.source.position)) => {
                ForecastSource::Informed
            }
            _ => ForecastSource::Plain,
        };
        let (errors, rule) = source.of(forecaster);

        let periods = panel.periods(bound, parts.learned_dates())?;
        self.counts
            .undated
            .fetch_add(periods.iter().filter(|period| period.is_none()).count(), Relaxed);
        let slots = self.numbers.find(&panel.keys, bound).into_iter().zip(periods);
        let queries = slots.enumerate().filter_map(|(row, (series, period))| {
            Some((row, self.query(panel, series, period?, source)?))
        });
        let (rows, queries): (Vec<usize>, Vec<Query>) = queries.unzip();

        let columns = if source == ForecastSource::Informed && forecaster.informed.is_some() {
            panel.covariates_of(bound)
        } else {
            Vec::new()
        };
        let given = Vec::from_iter(
            rows.iter().flat_map(|&row| columns.iter().map(move |values| values[row])),
        );
        let values = rule
            .map(|rule| rule.forecasts(panel, &self.lags, &queries, &given, backend))
            .transpose()?;
        let mut all = vec![None; bound.block.rows];
        for (place, (row, query)) in rows.into_iter().zip(queries).enumerate() {
            all[row] = Some(RowForecast {
                value: values.as_ref().map(|values| values[place]),
                scale: panel.scale(query.slot.series),
                reach: errors.reach(self.lags.noise(panel, query), query.step(), panel.horizon),
            });
        }
        Ok(BlockForecasts { source, rows: all })
    }

    /// A later period is forecast from its series' last value, and an earlier one from the period before it.
    fn query(
        &self,
        panel: &Panel,
        series: Option<usize>,
        period: i64,
        source: ForecastSource,
    ) -> Option<Query> {
        let count =
            |counter: &AtomicUsize, happens: bool| counter.fetch_add(usize::from(happens), Relaxed);
        count(&self.counts.of_new_series, series.is_none());
        let own = &panel.series[series?];
        let is_later = period > own.end();
        if period <= own.start || !is_later && source == ForecastSource::Experts {
            return None;
        }
        let horizon = panel.horizon as i64;
        count(&self.counts.within_the_past, !is_later);
        count(&self.counts.past_the_horizon, period > self.end + horizon);
        count(&self.counts.of_stopped_series, is_later && own.end() + horizon <= self.end);
        Some(Query {
            slot: SeriesPeriod { series: series?, period },
            origin: own.end().min(period - 1),
        })
    }

    pub(super) fn notices(&self, Forecaster { panel, .. }: &Forecaster) -> Vec<Notice> {
        let ForecastCounts {
            undated,
            of_new_series,
            of_stopped_series,
            past_the_horizon,
            within_the_past,
        } = &self.counts;
        let horizon = panel.horizon;
        let all = [
            (undated, " without a time that could be read, from the other columns alone".into()),
            (
                of_new_series,
                message![
                    " of a new series from the date and the other columns alone. To forecast from its past, give that with ",
                    Setting::Recent
                ],
            ),
            (of_stopped_series, " of a series that had stopped, as if it had gone on".into()),
            (
                past_the_horizon,
                message![
                    format!(
                        " past the horizon of {horizon}, where nothing was validated. To validate further, train with "
                    ),
                    Setting::Horizon
                ],
            ),
            (within_the_past, " within the known periods, each from the values before it".into()),
        ];
        let notice = |(counter, rest): (&AtomicUsize, _)| match counter.load(Relaxed) {
            0 => None,
            rows => Some(
                Topic::Rows.notice(message![format!("Answered {}", counted(rows, "row")), rest]),
            ),
        };
        all.into_iter().filter_map(notice).collect()
    }
}
