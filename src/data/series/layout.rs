//! Which columns give a row its time, its series and its covariates, and how to read them.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::cadence::{Cadence, days_and_seconds};
use super::history::Series;
use crate::common::Result;
use crate::data::encode::Date;
use crate::data::schema::part_value;
use crate::data::table::{
    Bound, Calendar, Cell, Convention, DateFormat, civil_date, unsettled_order,
};

/// Stands between the cells of a key. No cell's own key has it.
const SEPARATOR: char = '\u{1f}';

/// A column of the training table. Part of the model file, as all of these are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SourceColumn {
    pub(crate) position: usize,
    pub(super) cells: Convention,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Clock {
    Dates(SourceColumn, DateFormat),
    Numbers(SourceColumn),
    /// A year, a month, and perhaps a day and an hour.
    Parts(Vec<SourceColumn>),
}

/// A number that changes within a series: a column's own, or whether it has one category.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CovariateColumn {
    pub(crate) name: String,
    pub(crate) source: SourceColumn,
    /// The key of that category.
    pub(super) category: Option<String>,
}

impl SourceColumn {
    /// What `read` makes of the key of each row of a block. All are `None` if it lacks the column.
    fn by_key<T: Clone>(
        &self,
        Bound { binding, block, .. }: Bound<'_>,
        read: impl Fn(&str) -> T,
    ) -> Option<(Vec<T>, Vec<u32>)> {
        let column = binding.find(self.position)?;
        let levels = block.levels(column);
        let meanings =
            levels.cells.iter().map(|&(_, row)| read(&self.cells.key(block.spelled(row, column))));
        Some((meanings.collect(), levels.codes))
    }

    /// For each row of a block, what `read` makes of its cell, or NaN.
    fn by_cell(
        &self,
        Bound { binding, block, .. }: Bound<'_>,
        read: impl Fn(Cell<'_>) -> Option<f64>,
    ) -> Vec<f64> {
        let Some(column) = binding.find(self.position) else { return vec![f64::NAN; block.rows] };
        let levels = block.levels(column);
        let meanings = Vec::from_iter(
            levels.cells.iter().map(|&(cell, _)| read(self.cells.cell(cell)).unwrap_or(f64::NAN)),
        );
        levels.codes.iter().map(|&code| meanings[code as usize]).collect()
    }

    fn numbers(&self, bound: Bound<'_>) -> Vec<f64> {
        self.by_cell(bound, |cell| match cell {
            Cell::Number(value) => Some(value),
            Cell::Word(word) => part_value(word, &self.cells),
            Cell::Missing => None,
        })
    }
}

impl Clock {
    pub(crate) fn columns(&self) -> &[SourceColumn] {
        match self {
            Self::Dates(column, _) | Self::Numbers(column) => std::slice::from_ref(column),
            Self::Parts(parts) => parts,
        }
    }

    /// Each row's moment, or NaN. Times go by their own clock, as shops do, so an hour repeats each autumn.
    /// Another file's dates are read as training has `learned` to.
    pub(super) fn moments(&self, bound: Bound<'_>, learned: Option<&Date>) -> Result<Vec<f64>> {
        Ok(match (self, learned) {
            (Self::Dates(column, _), Some(date)) => {
                let format = format_for(column, date, bound)?;
                column.by_cell(bound, |cell| date.days(cell, format))
            }
            (Self::Dates(column, format), None) => column.by_cell(bound, |cell| format.days(cell)),
            (Self::Numbers(column), _) => column.numbers(bound),
            (Self::Parts(parts), _) => {
                let parts = Vec::from_iter(parts.iter().map(|part| part.numbers(bound)));
                Vec::from_fn(bound.block.rows, |row| {
                    let part = |place: usize, usual: f64| {
                        parts.get(place).map_or(usual, |values| values[row])
                    };
                    let day = Calendar::Iso.day(
                        part(0, 0.0) as u32,
                        part(1, 1.0) as u32,
                        part(2, 1.0) as u32,
                    );
                    day.filter(|_| !part(0, 0.0).is_nan()).unwrap_or(f64::NAN) + part(3, 0.0) / 24.0
                })
            }
        })
    }

    /// A `period`, as a cell of each of its columns.
    pub(super) fn cells(&self, cadence: Cadence, period: i64) -> Vec<String> {
        let Self::Parts(parts) = self else { return vec![cadence.text(period)] };
        let (days, seconds) = days_and_seconds(cadence.moment(period));
        let all = civil_date(days).map(|date| {
            [date.year().into(), date.month().into(), date.day().into(), seconds / 3600]
        });
        Vec::from_fn(parts.len(), |place| {
            all.map_or_default(|all: [i64; 4]| all[place].to_string())
        })
    }
}

fn format_for(
    source: &SourceColumn,
    date: &Date,
    Bound { heading, binding, block }: Bound<'_>,
) -> Result<DateFormat> {
    let Some(column) = binding.find(source.position) else { return Ok(date.format) };
    let levels = block.levels(column);
    date.format_for(&Vec::from_iter(levels.cells.iter().map(|&(cell, _)| cell))).map_err(|place| {
        let (_, row) = levels.cells[place];
        heading.at(block, row, column).error(unsettled_order(&block.spelled(row, column).text()))
    })
}

impl CovariateColumn {
    /// For each row of a block, with NaN where it is not given.
    pub(super) fn values(&self, bound: Bound<'_>) -> Vec<f64> {
        let values = match &self.category {
            None => bound
                .binding
                .find(self.source.position)
                .map(|column| bound.block.values(column, &self.source.cells)),
            Some(category) => {
                let flag =
                    |key: &str| if key.is_empty() { f64::NAN } else { f64::from(key == category) };
                self.source
                    .by_key(bound, flag)
                    .map(|(flags, codes)| codes.iter().map(|&code| flags[code as usize]).collect())
            }
        };
        values.unwrap_or_else(|| vec![f64::NAN; bound.block.rows])
    }
}

/// Finds a series by its key.
pub(crate) struct SeriesNumbers(HashMap<String, usize>);

/// Calls `visit` with each row of a block and its key, unless the block lacks one of the `columns`.
fn each_key(columns: &[SourceColumn], bound: Bound<'_>, mut visit: impl FnMut(usize, &str)) {
    let Some(cells) = columns
        .iter()
        .map(|column| column.by_key(bound, str::to_owned))
        .collect::<Option<Vec<_>>>()
    else {
        return;
    };
    let mut key = String::new();
    for row in 0..bound.block.rows {
        key.clear();
        for (keys, codes) in &cells {
            key += &keys[codes[row] as usize];
            key.push(SEPARATOR);
        }
        key.pop();
        visit(row, &key);
    }
}

impl SeriesNumbers {
    pub(crate) fn of(all: &[Series]) -> Self {
        Self(all.iter().map(|series| series.key.clone()).zip(0..).collect())
    }

    /// The series of each row of a block, if it is a known one.
    pub(crate) fn find(&self, columns: &[SourceColumn], bound: Bound<'_>) -> Vec<Option<usize>> {
        let mut found = vec![None; bound.block.rows];
        each_key(columns, bound, |row, key| found[row] = self.0.get(key).copied());
        found
    }

    /// The same for the rows that are wanted, where a series that is new is added to `all`.
    pub(super) fn find_or_add(
        &mut self,
        columns: &[SourceColumn],
        bound: Bound<'_>,
        is_wanted: impl Fn(usize) -> bool,
        all: &mut Vec<Series>,
    ) -> Vec<Option<usize>> {
        let mut found = vec![None; bound.block.rows];
        each_key(columns, bound, |row, key| {
            if is_wanted(row) {
                found[row] = self.0.get(key).copied().or_else(|| {
                    let own =
                        columns.iter().filter_map(|column| bound.binding.find(column.position));
                    let names =
                        own.map(|column| bound.block.spelled(row, column).text().into_owned());
                    self.0.insert(key.to_owned(), all.len());
                    all.push(Series::new(key.to_owned(), names.collect()));
                    Some(all.len() - 1)
                });
            }
        });
        found
    }
}
