//! All series of a table, on one cadence.

use serde::{Deserialize, Serialize};

use super::cadence::Cadence;
use super::history::{Series, SeriesPeriod, SeriesScale};
use super::layout::{Clock, CovariateColumn, SeriesNumbers, SourceColumn};
use super::seasons::Season;
use crate::common::{Result, on_one_line};
use crate::data::encode::Date;
use crate::data::limits;
use crate::data::table::{Binding, Bound, Calendar, Table};
use crate::numeric::Matrix;

/// Part of the model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Panel {
    pub(crate) clock: Clock,
    /// The columns that tell series apart. Empty if there is only one.
    pub(crate) keys: Vec<SourceColumn>,
    pub(crate) covariates: Vec<CovariateColumn>,
    pub(crate) cadence: Cadence,
    pub(crate) seasons: Vec<Season>,
    pub(crate) horizon: usize,
    /// It is, unless a value is negative.
    pub(crate) is_logged: bool,
    #[serde(serialize_with = "on_one_line")]
    pub(crate) series: Vec<Series>,
}

/// The rows of a table that have a time and a value, in the order of their slots.
pub(crate) struct Placement(pub(crate) Vec<(SeriesPeriod, usize)>);

impl Placement {
    fn by_series(&self) -> impl Iterator<Item = &[(SeriesPeriod, usize)]> {
        self.0.chunk_by(|a, b| a.0.series == b.0.series)
    }

    /// The first row of a `slot` that has any.
    pub(crate) fn row(&self, slot: SeriesPeriod) -> usize {
        self.0[self.0.partition_point(|&(own, _)| own < slot)].1
    }

    /// How many rows share the slot of an earlier one.
    pub(super) fn repeats(&self) -> usize {
        self.0.array_windows().filter(|[a, b]| a.0 == b.0).count()
    }

    /// For each series of `panel` that it has rows of, the first and the last period once those are added.
    fn spans<'a>(&'a self, panel: &'a Panel) -> impl Iterator<Item = (i64, i64)> {
        self.by_series().map(|rows| {
            let (first, last) = (rows[0].0, rows[rows.len() - 1].0);
            match &panel.series[first.series] {
                new if new.values.is_empty() => (first.period, last.period),
                old => (first.period.min(old.start), last.period.max(old.end())),
            }
        })
    }

    /// How many slots those series then have, gaps and all.
    pub(crate) fn slots(&self, panel: &Panel) -> f64 {
        self.spans(panel).map(|(start, end)| (end - start + 1) as f64).sum()
    }
}

fn blocks<'a>(table: &'a Table, binding: &'a Binding) -> impl Iterator<Item = (usize, Bound<'a>)> {
    table
        .numbered_blocks()
        .map(move |(first, block)| (first, Bound { heading: &table.heading, binding, block }))
}

impl Panel {
    /// Each row's period, if it has a time. Its dates are read as training has `learned` to.
    pub(crate) fn periods(
        &self,
        bound: Bound<'_>,
        learned: Option<&Date>,
    ) -> Result<Vec<Option<i64>>> {
        Ok(self
            .clock
            .moments(bound, learned)?
            .into_iter()
            .map(|moment| self.cadence.period(moment))
            .collect())
    }

    /// For each covariate, its values in a block.
    pub(crate) fn covariates_of(&self, bound: Bound<'_>) -> Vec<Vec<f64>> {
        self.covariates.iter().map(|covariate| covariate.values(bound)).collect()
    }

    /// Finds the slots of the rows of `table`, and makes room for any new series. [`Panel::add`] must follow.
    pub(crate) fn place(
        &mut self,
        table: &Table,
        binding: &Binding,
        answers: &Matrix,
        learned: Option<&Date>,
    ) -> Result<Placement> {
        let mut numbers = SeriesNumbers::of(&self.series);
        let mut rows = Vec::with_capacity(table.rows());
        for (first, bound) in blocks(table, binding) {
            let periods = self.periods(bound, learned)?;
            let is_wanted =
                |row: usize| periods[row].is_some() && !answers.at(first + row).is_nan();
            let series = numbers.find_or_add(&self.keys, bound, is_wanted, &mut self.series);
            let slots = series.into_iter().zip(periods).zip(first..);
            rows.extend(slots.filter_map(|((series, period), row)| {
                Some((SeriesPeriod { series: series?, period: period? }, row))
            }));
        }
        rows.sort_unstable();
        Ok(Placement(rows))
    }

    /// Takes in the `answers` and the covariates of the rows of `table`. Rows that share a slot give their mean, which replaces any older value.
    pub(crate) fn add(
        &mut self,
        placement: &Placement,
        table: &Table,
        binding: &Binding,
        answers: &Matrix,
    ) {
        let spans = Vec::from_iter(placement.spans(self));
        for (rows, (start, end)) in placement.by_series().zip(spans) {
            let series = &mut self.series[rows[0].0.series];
            let is_new = series.values.is_empty();
            series.span(start, end, self.covariates.len());
            for same in rows.chunk_by(|a, b| a.0 == b.0) {
                let total: f64 = same.iter().map(|&(_, row)| answers.at(row)).sum();
                series.values[(same[0].0.period - start) as usize] = total / same.len() as f64;
            }
            if is_new {
                series.measure();
            }
        }
        for (place, covariate) in self.covariates.iter().enumerate() {
            let values = Vec::from_iter(
                blocks(table, binding).flat_map(|(_, bound)| covariate.values(bound)),
            );
            for &(slot, row) in &placement.0 {
                let series = &mut self.series[slot.series];
                series.covariates
                    [place * series.values.len() + (slot.period - series.start) as usize] =
                    values[row];
            }
        }
    }

    /// Keeps only the covariates at the places that are wanted.
    pub(crate) fn retain_covariates(&mut self, is_wanted: impl Fn(usize) -> bool) {
        for series in &mut self.series {
            let kept = series.by_covariate().enumerate().filter(|&(place, _)| is_wanted(place));
            series.covariates = kept.flat_map(|(_, values)| values).copied().collect();
        }
        let mut places = 0..;
        self.covariates.retain(|_| places.next().is_some_and(&is_wanted));
    }

    /// Keeps about the latest so many `periods` of each series.
    pub(crate) fn trim(&mut self, periods: usize) {
        for series in self.series.iter_mut().filter(|series| series.values.len() > periods) {
            let known =
                (series.end() + 1 - periods as i64..).find(|&period| series.at(period).is_some());
            series.span(
                known.expect("its last value is known"),
                series.end(),
                self.covariates.len(),
            );
        }
    }

    /// The first period of any series.
    pub(crate) fn start(&self) -> i64 {
        self.series.iter().map(|series| series.start).min().unwrap_or(0)
    }

    /// The last period of any series.
    pub(crate) fn end(&self) -> i64 {
        self.series.iter().map(Series::end).max().unwrap_or(0)
    }

    pub(crate) fn scale(&self, series: usize) -> SeriesScale {
        SeriesScale { unit: self.series[series].unit, is_logged: self.is_logged }
    }

    /// In the training table, of the columns of its time and then of its keys.
    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> {
        self.clock.columns().iter().chain(&self.keys).map(|column| column.position)
    }

    /// Whether a `period` comes before the year 3000, past which no date is read.
    pub(crate) fn has_a_date(&self, period: i64) -> bool {
        self.cadence.days().is_none()
            || Some(self.cadence.moment(period)) < Calendar::Iso.day(3000, 1, 1)
                && !self.cadence.moment(period).is_nan()
    }

    /// A cell for each of the columns of its time.
    pub(crate) fn time_cells(&self, period: i64) -> Vec<String> {
        self.clock.cells(self.cadence, period)
    }

    /// The latest value up to `origin` that is a whole number of `season`s before `slot`, or else the latest of all.
    pub(crate) fn naive(&self, slot: SeriesPeriod, origin: i64, season: Option<Season>) -> f64 {
        let series = &self.series[slot.series];
        let seasonal = season.and_then(|season| {
            let earlier = (season.turns_behind(slot.period - origin)..)
                .map(|turns| slot.period - season.lag(turns));
            earlier
                .take_while(|&period| period >= series.start)
                .find_map(|period| series.at(period))
        });
        seasonal
            .or_else(|| (series.start..=origin).rev().find_map(|period| series.at(period)))
            .unwrap_or(0.0)
    }

    /// Whether it is whole and finite, for a table of so many `columns`.
    pub(crate) fn fits(&self, columns: usize) -> bool {
        let is_whole = |series: &Series| {
            series.start.unsigned_abs() < 1 << 41
                && series.at(series.start).and(series.at(series.end())).is_some()
                && series.unit > 0.0
                && series.names.len() == self.keys.len()
                && series.covariates.len() == series.values.len() * self.covariates.len()
        };
        let covariates = self.covariates.iter().map(|covariate| covariate.source.position);
        self.cadence.is_valid()
            && (1..=4).contains(&self.clock.columns().len())
            && self.positions().chain(covariates).all(|position| position < columns)
            && self.seasons.iter().all(Season::is_valid)
            && (1..=limits::FORECAST_STEPS).contains(&self.horizon)
            && !self.series.is_empty()
            && self.series.iter().all(is_whole)
    }
}
